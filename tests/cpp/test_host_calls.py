"""The toolkit's small host headers, and pinned memory that C++ writes unseen."""

import ml_dtypes
import numpy as np
import pytest

from ascemu import cpp, host
from support import findings


@pytest.fixture
def run(source, capfd):
    def run(*arguments):
        assert cpp.run([source("host_calls.asc").path], list(map(str, arguments))) == 0
        return capfd.readouterr().out.splitlines()

    return run


@pytest.mark.parametrize("how", ["store", "system call"])
@pytest.mark.parametrize(
    ("mode", "value", "count", "index", "expected", "severities"),
    [
        ("poison", -1, 2048, 2047, -1, []),
        ("poison", -1, 5, 4, -1, []),
        ("poison", 3, 5, 5, -1, ["error"]),
        ("zero", 0, 2048, 2047, 0, []),
        ("zero", 3, 1024, 1023, 3, []),
        ("zero", 3, 1024, 1024, 0, ["warning"]),
    ],
)
def test_unwritten_pinned_bytes_reach_the_kernel(run, source, how, mode, value, count, index, expected, severities):
    with host.Device(collect=True, fresh_memory=mode) as device:
        assert run(how, value, count, index) == [str(expected)]
    found = [(f.kind, f.severity, f.sites[0].line) for f in findings(device)]
    assert found == [("uninitialized", severity, source("host_calls.asc").line("read")) for severity in severities]


def test_facts(device, run):
    values = [float(line.rpartition(" = ")[2]) for line in run("facts")]
    acl, types, strings = values[:4], values[4:9], values[9:16]
    assert acl == [0, 1, 100000, 2]
    assert types == [27 + 3, 1, 6, 3, -6]
    assert strings == [ord("y"), 162, 162, 3, -1, -1, 12]
    assert values[16:] == [2, 12 + ord("c"), -1, 1 + 0x1F, 207000]  # sscanf_s, then aclsysGetVersionNum
    assert [f.kind for f in device.findings] == ["bad-argument", "not-modelled"]


def test_host_halves_round_as_numpy_does(device, run):
    x = np.float32([*np.random.default_rng(0).normal(0, 60, 40), 2.5, -3.5, 1e-7, 65520, 1 + 2**-8])
    printed = np.array([line.split() for line in run("numbers", *map(float, x))], int).T
    with np.errstate(over="ignore"):
        h, b = x.astype(np.float16), x.astype(ml_dtypes.bfloat16)
        expected = [value.view(np.uint16) for value in (h, h * h + h, b, b * b + b)]
    np.testing.assert_array_equal(printed, [*expected, np.clip(np.rint(h), -128, 127)])
