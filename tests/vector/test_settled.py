"""Integer results that do not depend on their unwritten sources are not garbage. Each has a near twin that is."""

import numpy as np
import pytest

import ascemu.lang as asc
from ascemu import host
from support import fence, kinds, launch, ub

H, F, I16, U16, I32, U32 = asc.float16, asc.float32, asc.int16, asc.uint16, asc.int32, asc.uint32
N = 64
GARBAGE = ["uninitialized"]


def stored(dtype, body, to=None, count=N, **options):
    """Runs `body(z, x, y)` on unwritten tensors. Returns the kinds of finding, and the values stored from z."""
    to = to or dtype
    out = np.full(count, 7, to.numpy)

    def kernel(memory):
        z, x, y = ub(dtype, 4 * N, 4 * N, 4 * N)
        z = z.reinterpret_cast(to)
        body(z, x, y)
        fence()
        asc.data_copy_pad(memory, z, asc.DataCopyExtParams(1, out.nbytes, 0, 0, 0))

    return kinds(launch(kernel, out, device=host.Device(collect=True, **options))), np.unique(out).tolist()


@pytest.mark.parametrize(
    ("function", "dtype", "to", "floats"),
    [
        (asc.sub, I16, I16, (H, H)),
        (asc.sub, I32, I32, (F, F)),
        (asc.sub_relu, I16, I16, (H, H)),
        (asc.sub_relu_cast, I16, asc.int8, (H, asc.int8)),
    ],
)
def test_an_integer_minus_itself(function, dtype, to, floats):
    assert stored(dtype, lambda z, x, y: function(z, x, x, N), to) == ([], [0])
    assert stored(dtype, lambda z, x, y: function(z, x, y, N), to)[0] == GARBAGE
    assert stored(floats[0], lambda z, x, y: function(z, x, x, N), floats[1])[0] == GARBAGE


def test_subtracting_in_place_clears_a_tensor_but_adding_does_not():
    assert stored(I32, lambda z, x, y: asc.sub(z, z, z, N)) == ([], [0])
    assert stored(I32, lambda z, x, y: asc.add(z, z, z, N))[0] == GARBAGE


def test_a_replayed_call_is_judged_by_its_own_tensors():
    def body(z, x, y):
        asc.sub(z, x, x, N)
        asc.sub(z, x, y, N)

    assert stored(I32, body)[0] == GARBAGE


@pytest.mark.parametrize(("count", "expected"), [(N, []), (N + 1, GARBAGE)])
def test_only_the_lanes_that_meet_themselves_cancel(count, expected):
    """The sources start together, and part after the first repeat."""
    strides = asc.BinaryRepeatParams(1, 1, 1, 8, 8, 16)
    assert stored(I32, lambda z, x, y: asc.sub(z, x, x, N, 2, strides), count=count)[0] == expected


def test_lanes_that_the_mask_leaves_out_stay_unwritten():
    def body(z, x, y):
        asc.sub(z, z, z, [2**N - 1 - 2**9, 0], 1, asc.BinaryRepeatParams())

    assert stored(I32, body, count=9) == ([], [0])
    assert stored(I32, body, count=10)[0] == GARBAGE


@pytest.mark.parametrize(
    ("function", "dtype", "decisive", "near", "result"),
    [
        (asc.muls, I16, 0, 1, 0),
        (asc.muls, I32, 0, 2, 0),
        (asc.maxs, I16, 32767, 32766, 32767),
        (asc.mins, I32, -(2**31), 1 - 2**31, -(2**31)),
        (asc.shift_left, U16, 16, 15, 0),
        (asc.shift_right, U32, 32, 31, 0),
    ],
)
def test_a_scalar_that_decides_the_result(function, dtype, decisive, near, result):
    assert stored(dtype, lambda z, x, y: function(z, x, decisive, N)) == ([], [result])
    assert stored(dtype, lambda z, x, y: function(z, x, near, N))[0] == GARBAGE


@pytest.mark.parametrize(
    ("function", "dtype", "scalar"),
    [(asc.muls, H, 0), (asc.muls, F, 0), (asc.maxs, F, np.inf), (asc.shift_left, I16, 16), (asc.shift_right, I32, 32)],
)
def test_a_nan_or_a_sign_survives_any_scalar(function, dtype, scalar):
    assert stored(dtype, lambda z, x, y: function(z, x, scalar, N))[0] == GARBAGE


def with_filled(function, value, first=False):
    def body(z, x, y):
        asc.duplicate(y, value, N)
        function(z, *((y, x) if first else (x, y)), N)

    return body


@pytest.mark.parametrize("first", [False, True])
@pytest.mark.parametrize(
    ("function", "dtype", "decisive", "near"),
    [
        (asc.mul, I32, 0, 1),
        (asc.max, I32, 2**31 - 1, 2**31 - 2),
        (asc.min, I16, -32768, -32767),
        (asc.bitwise_and, U16, 0, 0x0100),
        (asc.bitwise_or, I16, -1, -2),
    ],
)
def test_a_written_source_that_decides_the_result(function, dtype, decisive, near, first):
    assert stored(dtype, with_filled(function, decisive, first)) == ([], [decisive])
    assert stored(dtype, with_filled(function, near, first))[0] == GARBAGE


def test_a_float_times_a_written_zero_is_garbage():
    assert stored(F, with_filled(asc.mul, 0))[0] == GARBAGE


def test_an_unwritten_source_decides_nothing_whatever_it_holds():
    """Fresh bytes are all ones here, which would decide an Or."""
    assert stored(U16, lambda z, x, y: asc.bitwise_or(z, x, y, N))[0] == GARBAGE


@pytest.mark.parametrize(("keep", "expected"), [(10, []), (11, GARBAGE)])
def test_and_clears_the_padding_of_a_row(keep, expected):
    def body(z, x, y):
        asc.duplicate(x, 5, 10)
        asc.duplicate(y, 0, N)
        asc.duplicate(y, 0xFFFF, keep)
        asc.bitwise_and(z, x, y, N)

    assert stored(U16, body)[0] == expected


def test_timing_only_mode_trusts_a_fill_but_not_bytes_whose_arithmetic_it_skipped():
    def skipped(z, x, y):
        asc.duplicate(y, 0, N)
        asc.adds(y, y, 1, N)
        asc.mul(z, x, y, N)

    assert stored(I32, with_filled(asc.mul, 0), timing_only=True)[0] == []
    assert stored(I32, skipped, timing_only=True)[0] == GARBAGE


def test_an_integer_equals_itself():
    def bits(dtype, pick):
        return stored(dtype, lambda z, x, y: asc.compare(z, x, pick(x, y), asc.CMPMODE.EQ, N), asc.uint8, N // 8)

    assert bits(I32, lambda x, y: x) == ([], [0xFF])
    assert bits(I32, lambda x, y: y)[0] == bits(F, lambda x, y: x)[0] == GARBAGE
