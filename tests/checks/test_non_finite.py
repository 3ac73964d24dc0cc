"""`non-finite`: each way to make an infinity or NaN that counts, and its near twin that does not."""

import numpy as np
import pytest
from bench_support import COUNT, run

import ascemu.lang as asc
from ascemu.kernels.basic_matmul import basic_matmul

RINT = asc.RoundMode.CAST_RINT


def full(value, dtype=np.float32):
    """Ones, with `value` in element 100."""
    array = np.ones(COUNT, dtype)
    array[100] = value
    return array


def notes(device):
    return [finding.message for finding in device.findings if finding.kind == "non-finite"]


def exp(b):
    asc.exp(b.z, b.x, COUNT)


def in_place(function, *others):
    def body(b):
        function(b.x, b.x, *(getattr(b, name) for name in others), COUNT)
        asc.adds(b.z, b.x, 1.0, COUNT)

    return body


def to_integer(b):
    asc.exp(b.y, b.x, COUNT)
    asc.cast(b.z, b.y, RINT, COUNT)


def through_a_scalar(b):
    asc.reduce_sum(b.z, b.x, b.y, COUNT)
    b.z_gm.set_value(3, b.z.get_value(0))


def as_a_factor(b):
    asc.exp(b.x, b.x, COUNT)
    asc.muls(b.z, b.y, b.x.get_value(100), COUNT)


def reduced(b):
    asc.exp(b.x, b.x, COUNT)
    asc.duplicate(b.z, 0.0, COUNT)
    asc.whole_reduce_sum(b.z, b.x, 64, 2, 1, 1, 8)


def atomic(b):
    asc.set_atomic_add(asc.float32)
    asc.data_copy(b.z_gm, b.x, COUNT)
    asc.set_atomic_none()


def add(b):
    asc.add(b.z, b.x, b.x, COUNT)


MADE = {
    "exp": (exp, {"x": full(100)}, "Exp", "overflows float32", "stores inf in z[100]"),
    "half": (add, {"x": full(4e4, np.float16), "dtype": np.float16}, "Add", "overflows float16", "z[100]"),
    "cast": (lambda b: asc.cast(b.z, b.x, RINT, COUNT), {"x": full(1e5), "dtype": np.float16}, "Cast", "float16"),
    "zero": (lambda b: asc.div(b.z, b.y, b.x, COUNT), {"x": full(0)}, "Div", "meets a zero"),
    "root in place": (in_place(asc.sqrt), {"x": full(-4)}, "Sqrt", "makes nan", "z[100]"),
    "0/0 in place": (in_place(asc.div, "y"), {"x": full(0), "y": full(0)}, "Div", "makes nan"),
    "exp in place": (in_place(asc.exp), {"x": full(100)}, "Exp", "z[100]"),
    "integer": (to_integer, {"x": full(100), "dtype": np.int32}, "Exp", "Cast converts it to int32"),
    "scalar": (through_a_scalar, {"x": np.full(COUNT, 1e37, np.float32), "stored": 0}, "ReduceSum", "SetValue", "z[3]"),
    "factor": (as_a_factor, {"x": full(100)}, "Exp", "z[0]"),
    "reduced": (reduced, {"x": full(100)}, "Exp", "z[1]"),
    "atomic": (atomic, {"x": full(3e38), "stored": 0, "blocks": 2}, "DataCopy", "z[100]"),
}


@pytest.mark.parametrize("name", MADE)
def test_it_names_the_instruction(name, device):
    body, options, operation, *words = MADE[name]
    run(body, **options)
    (message,) = notes(device)
    assert message.startswith(f"{operation} in") and all(word in message for word in words), message


def absorbed(b):
    asc.exp(b.x, b.x, COUNT)
    asc.reciprocal(b.z, b.x, COUNT)


def overwritten(b):
    asc.exp(b.z, b.x, COUNT)
    asc.adds(b.z, b.y, 0.0, COUNT)


def replaced_by_the_scalar_unit(b):
    asc.exp(b.z, b.x, COUNT)
    b.z.set_value(100, -np.inf)


def selected_away(b):
    bits = b.local(asc.uint8)
    asc.exp(b.x, b.x, COUNT)
    asc.compare_scalar(bits, b.x, 1e30, asc.CMPMODE.LT, COUNT)
    asc.select(b.z, bits, b.x, b.y, asc.SelMode.VSEL_TENSOR_TENSOR_MODE, COUNT)


def masked(b):
    asc.duplicate(b.z, 0.0, COUNT)
    asc.exp(b.z, b.x, mask=32, repeat_times=2, repeat_params=asc.UnaryRepeatParams())


SILENT = {
    "finite": (exp, {"x": full(80)}),
    "never stored": (exp, {"x": full(100), "stored": 96}),
    "infinite input": (exp, {"x": full(np.inf)}),
    "inf - inf": (lambda b: asc.sub(b.z, b.x, b.x, COUNT), {"x": full(np.inf)}),
    "inf - inf in place": (in_place(asc.sub, "x"), {"x": full(np.inf)}),
    "inf * 0 in place": (in_place(asc.mul, "y"), {"x": full(np.inf), "y": full(0)}),
    "infinite scalar": (lambda b: asc.muls(b.z, b.x, np.inf, COUNT), {"x": full(0)}),
    "a stored input beside it": (exp, {"x": np.r_[np.inf, full(100)[1:]].astype(np.float32), "stored": 96}),
    "poison": (lambda b: asc.div(b.z, b.local(asc.float32), b.x, COUNT), {"x": full(0)}),
    "absorbed": (absorbed, {"x": full(100)}),
    "overwritten": (overwritten, {"x": full(100), "y": full(np.inf)}),
    "replaced": (replaced_by_the_scalar_unit, {"x": full(100)}),
    "selected away": (selected_away, {"x": full(100)}),
    "masked": (masked, {"x": full(100)}),
    "an input made an integer": (to_integer, {"x": full(np.inf), "dtype": np.int32}),
}


@pytest.mark.parametrize("name", SILENT)
def test_it_is_silent(name, device):
    body, options = SILENT[name]
    run(body, **options)
    assert not notes(device)


def test_the_cube(device):
    a = np.ones((16, 16), np.float32)
    basic_matmul(a * 1e18, a * 1e18)
    assert not notes(device)
    basic_matmul(a * 1e20, a * 1e20)
    (message,) = notes(device)
    assert message.startswith("Mmad") and "Fixpipe stores inf in c[0]" in message
