"""The examples on the pages about the cube and the library, run as a reader would run them."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest


def test_the_example_multiplies(device, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/reference/matmul.md").read_text()
    (source,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    (script := tmp_path / "example.py").write_text(source)
    np.testing.assert_array_equal(runpy.run_path(str(script))["c"], np.full((100, 300), 70))
    assert not [finding for finding in device.findings if finding.severity != "note"]


@pytest.mark.parametrize("page", ["cube.md", "library.md"])
def test_the_assertions_on_a_page_hold(device, page):
    examples = re.findall(r"(?s)```python\n(.*?)```", (Path(__file__).parents[2] / "docs/reference" / page).read_text())
    assert examples and all("assert " in example for example in examples)
    exec("\n".join(examples), {})
    assert not [finding for finding in device.findings if finding.severity != "note"]
