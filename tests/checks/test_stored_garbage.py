"""Garbage that passes through GM on its way, or not, to a result."""

import numpy as np
import pytest

import ascemu.lang as asc
from support import fence, findings, launch, marks, ub


def verdicts(good, read, kept, mended=False):
    """Stores 32 floats in a workspace, of which `good` are written, loads `read` of them, and stores `kept`."""

    def kernel(x, workspace, z):
        row, back = ub(asc.float32, 32, 32)
        asc.data_copy(row, x, good)
        fence()
        asc.data_copy(workspace, row, 32)  # padded
        fence()
        if mended:
            asc.data_copy(workspace[16:], row, 16)
            fence()
        asc.data_copy(back, workspace, read)
        fence()
        asc.data_copy(z, back, kept)  # result

    result = launch(kernel, *np.ones((3, 32), np.float32))
    assert {f.kind for f in findings(result)} <= {"uninitialized"}
    return {marks(f)[0]: f.severity for f in findings(result)}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((32, 32, 32), {}),
        ((16, 16, 16), {"padded": "warning"}),
        ((16, 32, 16), {"padded": "warning"}),
        ((16, 32, 32, True), {"padded": "warning"}),
        ((16, 32, 32), {"padded": "warning", "result": "error"}),
        ((16, 0, 0), {"padded": "error"}),
        ((0, 32, 0), {"padded": "error"}),
    ],
)
def test_padding_in_a_workspace_is_an_error_only_where_it_reaches_a_result(arguments, expected):
    assert verdicts(*arguments) == expected


def test_a_result_that_replaces_its_input_is_no_workspace():
    def kernel(x):
        row = ub(asc.float32, 32)
        for start in (0, 32):
            asc.data_copy(row, x[start:], 16)
            fence()
            asc.data_copy(x[start:], row, 32)
            fence()

    (finding,) = findings(launch(kernel, np.ones(64, np.float32)))
    assert (finding.kind, finding.severity, finding.count) == ("uninitialized", "error", 2)


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("name", ["bitwise_and", "bitwise_or", "bitwise_not"])
@pytest.mark.parametrize(("kept", "expected"), [(8, []), (16, ["uninitialized"])])
def test_an_unwritten_byte_of_a_comparison_does_not_spoil_its_neighbour(name, masked, kept, expected):
    def kernel(x, z):
        row, result = ub(asc.float32, 64, 64)
        bits = asc.LocalTensor(asc.uint8, asc.TPosition.VECCALC, 4096, 32)
        words = bits.reinterpret_cast(asc.uint16)
        asc.data_copy(row, x, 8)
        asc.duplicate(result, 5.0, 64)
        fence()
        asc.compare_scalar(bits, row, 3.0, asc.CMPMODE.LT, 64)
        fence()
        tensors, params = (2, asc.UnaryRepeatParams()) if name == "bitwise_not" else (3, asc.BinaryRepeatParams())
        getattr(asc, name)(*[words] * tensors, *([[0b1101, 0], 1, params] if masked else [4]))
        fence()
        asc.select(result, bits, result, 7.0, asc.SelMode.VSEL_TENSOR_SCALAR_MODE, 64)
        fence()
        asc.data_copy(z, result, kept)

    z = np.zeros(kept, np.float32)
    assert [f.kind for f in findings(launch(kernel, np.arange(8, dtype=np.float32), z))] == expected
    assert list(z[:8]) == ([7] * 3 + [5] * 5 if name == "bitwise_not" else [5] * 3 + [7] * 5)
