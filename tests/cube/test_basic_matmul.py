"""The shipped matmul from basic instructions, which takes every route from GM to the cube."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascemu import host
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.kernels.basic_matmul import basic_matmul
from support import findings

TYPES = [np.float16, ml_dtypes.bfloat16, np.float32, np.int8]


def sizes(limit):
    return st.one_of(st.integers(1, 40), st.integers(1, limit))


def check(m, n, k, dtype, transpose_a=False, transpose_b=False):
    """Small whole numbers make every type's product exact."""
    rng, limit = np.random.default_rng(0), 128 if dtype == np.int8 else 8
    a, b = rng.integers(-limit, limit, (m, k)), rng.integers(-limit, limit, (k, n))
    stored = [(x.T if turned else x).astype(dtype, order="C") for x, turned in ((a, transpose_a), (b, transpose_b))]
    with host.Device(collect=True) as device:
        c = basic_matmul(*stored, transpose_a=transpose_a, transpose_b=transpose_b)
        assert findings(device) == []
    np.testing.assert_array_equal(c, a.astype(float) @ b)


@pytest.mark.parametrize("transpose_b", [False, True])
@pytest.mark.parametrize("transpose_a", [False, True])
@pytest.mark.parametrize("dtype", TYPES)
@settings(max_examples=8)
@given(m=sizes(200), n=sizes(300), k=sizes(700))
def test_ragged_shapes_match_numpy(m, n, k, dtype, transpose_a, transpose_b):
    check(m, n, k, dtype, transpose_a, transpose_b)


def test_rows_longer_than_a_copy_can_stride():
    check(2, 65537, 3, np.float16)


def test_fractions_are_accumulated_in_float32(device):
    a, b = np.random.default_rng(1).standard_normal((2, 300, 300)).astype(np.float16)
    np.testing.assert_allclose(basic_matmul(a, b), a.astype(float) @ b.astype(float), atol=1e-4)


def test_double_buffering_is_faster():
    cycles = []
    for double_buffer in (True, False):
        with host.Device() as device:
            basic_matmul(
                np.ones((128, 2048), np.float16), np.ones((2048, 256), np.float16), double_buffer=double_buffer
            )
            cycles.append(device.launches[-1].cycles)
    assert cycles[0] < 0.7 * cycles[1]


def test_an_empty_sum_is_zero(device):
    np.testing.assert_array_equal(basic_matmul(np.ones((2, 0), np.int8), np.ones((0, 3), np.int8)), np.zeros((2, 3)))


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        (np.ones(3, "f2"), np.ones((3, 3), "f2"), "two matrices"),
        (np.ones((2, 3), "f2"), np.ones((4, 2), "f2"), "3 columns and B has 4 rows"),
        (np.ones((2, 2), "f2"), np.ones((2, 2), "f4"), "not float16 and float32"),
        (np.ones((2, 2)), np.ones((2, 2)), "not float64"),
    ],
)
def test_bad_arguments(a, b, message):
    with pytest.raises(UsageError, match=message):
        basic_matmul(a, b)
