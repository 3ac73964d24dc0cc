"""DataCopy and DataCopyPad against row-by-row slicing."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ascemu.lang as asc
from ascemu.emulator.hardware.dtypes import data_type
from support import E, fence, kinds, launch, ub

dtypes = st.sampled_from([np.int8, np.int16, np.int32, np.float16, np.float32])
small = st.integers(0, 3)


def through_ub(source, move):
    """UB after `move(tensor, source)`, when it held zeros before."""

    def kernel(x, z):
        tensor = ub(x.dtype, source.size)
        asc.data_copy(tensor, z, source.size)
        fence()
        move(tensor, x)
        fence()
        asc.data_copy(z, tensor, source.size)

    result = np.zeros_like(source)
    return result, kinds(launch(kernel, source, result))


def numbers(dtype):
    return (1 + np.arange(2048 // np.dtype(dtype).itemsize) % 101).astype(dtype)


@given(dtypes, small, small, small, small, small)
def test_strided_copies_count_blocks_and_gaps(dtype, rows, length, src_gap, dst_gap, offset):
    source, per_block = numbers(dtype), 32 // np.dtype(dtype).itemsize
    expected = np.zeros_like(source)
    for row in range(rows):
        to, start = row * (length + dst_gap) * per_block, offset + row * (length + src_gap) * per_block
        expected[to : to + length * per_block] = source[start : start + length * per_block]
    params = asc.DataCopyParams(rows, length, src_gap, dst_gap)
    result, found = through_ub(source, lambda tensor, x: asc.data_copy(tensor, x[offset:], repeat_params=params))
    assert np.array_equal(result, expected) and found == []


@given(dtypes, small, st.integers(1, 40), small, small, small, small)
def test_padded_loads(dtype, rows, count, src_gap, dst_gap, left, right):
    source, size = numbers(dtype), np.dtype(dtype).itemsize
    expected, width = np.zeros_like(source), -(-(left + count + right) * size // 32) * 32 // size
    for row in range(rows):
        data, to = source[row * (count + src_gap) :][:count], row * (width + dst_gap * 32 // size)
        expected[to : to + width] = -3 if left or right else data[0]
        expected[to + left : to + left + count] = data
    params = asc.DataCopyExtParams(rows, count * size, src_gap * size, dst_gap)
    padding = asc.DataCopyPadExtParams(data_type(dtype), True, left, right, -3)
    result, found = through_ub(source, lambda tensor, x: asc.data_copy_pad(tensor, x, params, padding))
    assert np.array_equal(result, expected)
    assert found == ["uninitialized"] * bool(rows and width > count and not (left or right))


@pytest.mark.parametrize(("register", "expected"), [(True, []), (False, ["uninitialized"])])
def test_padding_without_a_value_comes_from_the_register_or_is_garbage(register, expected):
    def move(tensor, x):
        register and asc.set_pad_value(9)
        asc.data_copy_pad(tensor, x, asc.DataCopyParams(1, 20), asc.DataCopyPadParams(False, 1, 0))

    result, found = through_ub(numbers(np.int32), move)
    assert found == expected and result[:8].tolist() == [pad := 9 if register else -1, 1, 2, 3, 4, 5, pad, pad]


@given(dtypes, small, st.integers(1, 40), small, small)
def test_padded_stores_write_exact_bytes(dtype, rows, count, src_gap, dst_gap):
    source, size = numbers(dtype), np.dtype(dtype).itemsize
    expected, result = np.zeros_like(source), np.zeros_like(source)
    for row in range(rows):
        start = row * (-(-count * size // 32) + src_gap) * 32 // size
        expected[row * (count + dst_gap) :][:count] = source[start : start + count]

    def kernel(x, z):
        tensor = ub(x.dtype, source.size)
        asc.data_copy(tensor, x, source.size)
        fence(E.MTE2_MTE3)
        asc.data_copy_pad(z, tensor, asc.DataCopyExtParams(rows, count * size, src_gap, dst_gap * size))

    assert kinds(launch(kernel, source, result)) == [] and np.array_equal(result, expected)


@pytest.mark.parametrize(
    "move",
    [
        lambda t, x: asc.data_copy(t, x, 8.0),
        lambda t, x: asc.data_copy(x, x, 8),
        lambda t, x: asc.data_copy(t, x[0:8], 8),
        lambda t, x: asc.data_copy(t, x, length=8),
        lambda t, x: asc.data_copy_pad(t, x, asc.DataCopyExtParams(1, 6), asc.DataCopyPadParams()),
        lambda t, x: asc.data_copy_pad(t, x, asc.DataCopyExtParams(1, 8), asc.DataCopyPadParams(True, 9)),
        lambda t, x: asc.data_copy_pad(t, x, asc.DataCopyExtParams(1, 8)),
    ],
)
def test_what_the_chip_rejects(move):
    assert through_ub(numbers(np.int32), move)[1] == ["bad-argument"]


@pytest.mark.parametrize(
    ("mode", "combine"),
    [(asc.set_atomic_add, np.add), (asc.set_atomic_max, np.maximum), (asc.set_atomic_min, np.minimum)],
)
@pytest.mark.parametrize("dtype", [np.int16, np.float32])
def test_atomic_stores(mode, combine, dtype):
    def kernel(x, z):
        tensor = ub(x.dtype, 16)
        asc.data_copy(tensor, x[16 * asc.get_block_idx()], 16)
        fence()
        mode(x.dtype)
        asc.data_copy(z, tensor, 16)
        asc.set_atomic_none()

    rows = np.random.default_rng(0).integers(-99, 99, (6, 16)).astype(dtype)
    z = rows[5].copy()
    assert kinds(launch(kernel, rows, z, blocks=5)) == [] and np.array_equal(z, combine.reduce(rows))


@pytest.mark.parametrize(("written", "stored", "severity"), [(1, 8, "warning"), (0, 8, "error"), (9, 16, "error")])
def test_a_lone_block_that_carries_a_short_result_is_only_a_warning(written, stored, severity):
    def kernel(z):
        result = ub(asc.float32, 16)
        asc.duplicate(result, 1, written)
        fence()
        asc.data_copy(z, result, stored)

    assert kinds(launch(kernel, np.zeros(stored, np.float32)), [severity]) == ["uninitialized"]
