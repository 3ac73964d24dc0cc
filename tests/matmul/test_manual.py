"""The manual's example, run as a reader would run it."""

import re
import runpy
from pathlib import Path

import numpy as np


def test_the_example_multiplies(device, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/reference/matmul.md").read_text()
    (source,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    (script := tmp_path / "example.py").write_text(source)
    np.testing.assert_array_equal(runpy.run_path(str(script))["c"], np.full((100, 300), 70))
    assert not [finding for finding in device.findings if finding.severity != "note"]
