"""Run-time numbers compute as C does, and compile-time ones as Python does."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascemu.lang as asc
from ascemu.lang.values.numbers import OPERATORS, runtime_class

SEVEN = 7
WRAPPED = asc.ConstExpr(7)


@asc.jit
def evaluate(expression: asc.ConstExpr, out: asc.ConstExpr, a, b):
    out.append(expression(a, b))


def value_of(expression, a=0, b=0):
    out = []
    evaluate[1](expression, out, a, b)
    return out[0]


CASES = [
    (lambda a, b: a / b, -7, 2, -3, "int32"),
    (lambda a, b: a // b, -7, 2, -3, "int32"),
    (lambda a, b: a // b, 7, -2, -3, "int32"),
    (lambda a, b: 7 / b, 0, 2, 3, "int32"),
    (lambda a, b: a % b, -7, 2, -1, "int32"),
    (lambda a, b: a % b, 7, -2, 1, "int32"),
    (lambda a, b: a + b, 2**31 - 1, 1, -(2**31), "int32"),
    (lambda a, b: a * b, 65536, 65537, 65536, "int32"),
    (lambda a, b: a << b, 1, 31, -(2**31), "int32"),
    (lambda a, b: a >> b, -8, 1, -4, "int32"),
    (lambda a, b: -a, -(2**31), 0, -(2**31), "int32"),
    (lambda a, b: a * 0.5, 10, 0, 0, "int32"),
    (lambda a, b: a + b, 1, 2.75, 3, "int32"),
    (lambda a, b: b + a, 1, 2.75, 3.75, "float32"),
    (lambda a, b: a + b, 1, np.int64(2**32 + 5), 6, "int32"),
    (lambda a, b: b + a, 1, np.int64(2**32 + 5), 2**32 + 6, "int64"),
    (lambda a, b: a // b, 7.0, 2.0, 3.5, "float32"),
    (lambda a, b: a + b, 16777216.0, 1.0, 16777216.0, "float32"),
    (lambda a, b: a / b, -1.0, 0.0, -math.inf, "float32"),
    (lambda a, b: a * b, 3e38, 10.0, math.inf, "float32"),
    (lambda a, b: a + b, np.float16(2048), np.float16(1), 2048.0, "float16"),
    (lambda a, b: a + 127, True, 0, -128, "int8"),
    (lambda a, b: a - b, np.uint8(1), np.uint8(2), 255, "uint8"),
    (lambda a, b: a < 0.5, 0, 0, False, "int1"),
    (lambda a, b: a + (a < b), 3, 4, 4, "int32"),
    (lambda a, b: not a, 0, 0, True, "int1"),
    (lambda a, b: a.ceildiv(b), 7, 2, 4, "int32"),
    (lambda a, b: asc.ceildiv(a, b), 7, 2, 4, "int32"),
    (lambda a, b: a.cast(asc.float32) / 2, 7, 0, 3.5, "float32"),
    (lambda a, b: a.cast(asc.int8), 200, 0, -56, "int8"),
    (lambda a, b: min(a, 7) / 2, 100, 0, 3, "int32"),
    (lambda a, b: a & 0xFFFFFFFF, -1, 0, 2**32 - 1, "int64"),
    (lambda a, b: asc.number(7, asc.int16) / 2, 0, 0, 3, "int16"),
    (lambda a, b: asc.array(asc.int8, [1, 7])[a] / 2, 1, 0, 3, "int8"),
    (lambda a, b: asc.get_block_num() / 2, 0, 0, 0, "int32"),
    (lambda a, b: asc.get_sub_block_idx(), 0, 0, 0, "int64"),
]


@pytest.mark.parametrize(("expression", "a", "b", "expected", "type_name"), CASES)
def test_value_and_type(device, expression, a, b, expected, type_name):
    result = value_of(expression, a, b)
    assert (result, result.dtype.name) == (expected, type_name)


def test_compile_time_values_keep_pythons_arithmetic(device):
    @asc.jit
    def kernel(out: asc.ConstExpr, n: asc.ConstExpr[int]):
        out.extend([n / 2, -n // 2, SEVEN / 2, WRAPPED / 2, n << 40])
        for i in asc.static_range(7, 8):
            out.append(i / 2)

    kernel[1](out := [], 7)
    assert out == [3.5, -4, 3.5, 3.5, 7 << 40, 3.5]
    assert not device.findings


def test_division_by_zero_points_at_the_line(device):
    with pytest.raises(ZeroDivisionError) as error:
        value_of(lambda a, b: a / b, 1, 0)
    assert any("a / b" in str(entry.statement) for entry in error.traceback if entry.name == "<lambda>")


def test_augmented_assignment_is_cs_on_numbers_and_in_place_on_lists(device):
    def next_index(calls):
        calls.append(None)
        return 0

    @asc.jit
    def kernel(out: asc.ConstExpr, n):
        n /= 2
        cells = asc.array(asc.int32, 1, fill_value=-9)
        cells[next_index(out)] //= 2
        out += [n, cells[0]]

    kernel[1](out := [], 7)
    assert out == [None, 3, -4]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.data())
def test_integer_operators_agree_with_numpy(data):
    dtype = np.dtype(data.draw(st.sampled_from(["int8", "int16", "int32", "int64", "uint8", "uint32", "uint64"])))
    a, b = (data.draw(st.integers(np.iinfo(dtype).min, np.iinfo(dtype).max)) for _ in range(2))
    x, y, kind = np.array([a], dtype), np.array([b], dtype), runtime_class(dtype.name)
    expected = {"add": x + y, "sub": x - y, "mul": x * y, "and": x & y, "xor": x ^ y, "lt": x < y}
    if b not in (0, -1):
        expected |= {"mod": np.fmod(x, y), "floordiv": (x - np.fmod(x, y)) // y}
    assert {name: OPERATORS[name](kind(a), kind(b)) for name in expected} == {k: v[0] for k, v in expected.items()}


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.floats(width=32), st.floats(width=32))
def test_float_operators_agree_with_numpy(a, b):
    x, y, kind = np.float32(a), np.float32(b), runtime_class("float32")
    with np.errstate(all="ignore"):
        expected = {"add": x + y, "sub": x - y, "mul": x * y, "truediv": x / y}
    np.testing.assert_equal({name: float(OPERATORS[name](kind(a), kind(b))) for name in expected}, expected)
