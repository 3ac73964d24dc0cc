"""An operator project under test: `pytest examples/operators`."""

from pathlib import Path

import numpy as np
import pytest

from ascemu import cpp


@pytest.fixture(scope="module")
def leaky_relu():
    return cpp.load_operator(Path(__file__).with_name("leaky_relu"))


@pytest.mark.parametrize("shape", [(8, 1024), (3, 1001), (1,)])
def test_it_matches_numpy(leaky_relu, shape):
    x = np.random.default_rng(0).standard_normal(shape, np.float32)
    np.testing.assert_allclose(leaky_relu(x, slope=0.25), np.where(x > 0, x, 0.25 * x))


def test_a_small_input_takes_one_core(leaky_relu):
    assert leaky_relu.tiling(np.zeros(1000, np.float16)).block_dim == 1


def test_a_negative_slope_is_refused(leaky_relu):
    with pytest.raises(cpp.OperatorError, match="slope must not be negative"):
        leaky_relu(np.zeros(8, np.float32), slope=-1)
