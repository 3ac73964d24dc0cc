"""The library and its calculators, called from Ascend C."""

from pathlib import Path

import numpy as np
import pytest
from scipy import special

from ascemu import cpp
from support import findings

pytestmark = pytest.mark.usefixtures("cpp_compiler")
PROGRAM = Path(__file__).with_name("library.asc")


def test_values(device, capfd):
    assert cpp.run(PROGRAM, []) == 0
    sizes, *values = capfd.readouterr().out.splitlines()
    rms = np.sqrt(np.mean(np.arange(1, 33) ** 2))
    assert sizes == "1792 1 1"
    expected = [-np.euler_gamma, 3, np.tanh(1), 1 / 32, 1 / rms, 2.5, 528, 9, special.expit(1.702)]
    np.testing.assert_allclose([float(value) for value in values], expected, rtol=1e-5)
    assert not findings(device)


def test_too_little_scratch_is_reported_at_the_call(device):
    cpp.run(PROGRAM, ["short"])
    marks = [(finding.kind, finding.sites[0].text.partition("// @")[2]) for finding in findings(device, ("error",))]
    assert marks == [("capacity", "digamma")]
