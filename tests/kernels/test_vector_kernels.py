"""The kernels built on the vector library: any shape, no finding, with automatic sync off."""

import attrs
import numpy as np
import pytest
from library_support import assert_close, uniform
from scipy import special

from ascemu import host
from ascemu.emulator.hardware.chip import load_chip
from ascemu.kernels.digamma import digamma
from ascemu.kernels.gelu import gelu
from ascemu.kernels.rmsnorm import rmsnorm
from ascemu.kernels.softmax import softmax
from ascemu.kernels.total import total
from support import findings

FLOATS = pytest.mark.parametrize("dtype", [np.float16, np.float32])
SHAPES = pytest.mark.parametrize("shape", [(1,), (3, 0), (7, 5), (2, 90, 33), (3, 3001)], ids=str)


@pytest.fixture(autouse=True)
def small_device():
    """Few cores and little UB, so that small inputs take several tiles and rows of 3001 do not fit."""
    chip = attrs.evolve(load_chip("Ascend910B1"), cube_cores=1, vector_cores=2, ub_bytes=16384)
    with host.Device(chip, auto_sync=False) as device:
        yield device
        assert not findings(device, ("error", "warning", "note"))


@FLOATS
@SHAPES
def test_digamma_and_gelu(shape, dtype):
    x = uniform(shape, 0.1, 9, dtype)
    assert_close(digamma(x), special.digamma(x.astype(np.float64)))
    wide = (x - 4).astype(np.float64)
    assert_close(gelu(x - 4), 0.5 * wide * (1 + np.tanh(np.sqrt(2 / np.pi) * (wide + 0.044715 * wide**3))))


@pytest.mark.parametrize("scratch_bytes", [1792, 1793, 2800, 15000])
def test_digamma_in_any_scratch(scratch_bytes):
    x = uniform(301, -0.9, -0.1)
    assert_close(digamma(x, scratch_bytes=scratch_bytes), special.digamma(x.astype(np.float64)))


@FLOATS
@SHAPES
def test_softmax(shape, dtype):
    x = uniform(shape, -1, 1, dtype)
    expected = special.softmax(x.astype(np.float64), -1) if x.size else x
    np.testing.assert_allclose(softmax(x), expected, rtol=1e-3 if dtype == np.float16 else 3e-6)


def test_softmax_of_a_long_row_that_starts_masked():
    x = uniform(3001)
    x[:2000] = -np.inf
    np.testing.assert_allclose(softmax(x), special.softmax(x.astype(np.float64)), rtol=3e-6)


@FLOATS
@SHAPES
def test_rmsnorm(shape, dtype):
    x, gamma = uniform(shape, dtype=dtype), uniform(shape[-1], dtype=dtype, seed=1)
    squares = np.square(x, dtype=np.float64).sum(-1, keepdims=True) / max(shape[-1], 1)
    assert_close(rmsnorm(x, gamma, 0.25), x / np.sqrt(squares + 0.25) * gamma)


@FLOATS
@SHAPES
def test_total(shape, dtype):
    x = uniform(shape, -99, 99).round().astype(dtype)
    assert total(x) == x.sum(dtype=np.float64)


def test_every_core_of_a_real_chip():
    x = uniform((50, 1000))
    with host.Device() as device:
        assert_close(softmax(x), special.softmax(x.astype(np.float64), -1))
        assert total(x.round()) == x.round().sum(dtype=np.float64)
        assert [launch.block_dim for launch in device.launches] == [48, 48] and not device.findings


def test_scalars_and_strided_arrays():
    assert_close(digamma(np.float32(1)), -np.euler_gamma)
    x = uniform((5, 9)).T[::2]
    assert_close(softmax(x), special.softmax(x.astype(np.float64), -1))


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: gelu(np.ones(4)), "not float64"),
        (lambda: softmax(np.float32(1)), "last axis"),
        (lambda: rmsnorm(uniform(8), uniform(7)), "gamma must be 8 float32"),
        (lambda: digamma(uniform(8), scratch_bytes=1791), "from 1792"),
    ],
)
def test_bad_input(misuse, message):
    with pytest.raises(host.UsageError, match=message):
        misuse()
