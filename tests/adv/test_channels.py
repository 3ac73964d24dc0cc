"""BatchNorm, GroupNorm, the first SoftmaxFlash and ReduceXorSum against NumPy and SciPy."""

import numpy as np
import pytest
from library_support import Out, Scratch, assert_close, call, run, uniform
from scipy import special

from ascemu.host import library_tiling as sizes
from ascemu.lang import adv
from support import kinds

FLOATS = pytest.mark.parametrize("dtype", [np.float16, np.float32])
BOUND = pytest.mark.parametrize("bound", [0, 1], ids=["most", "least"])


def standardised(x, axes):
    x = x.astype(np.float64)
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 0.25)


@FLOATS
@BOUND
def test_batchnorm(bound, dtype):
    x, (gamma, beta) = uniform((6, 3, 16), dtype=dtype), uniform((2, 6), -1, 1, dtype, seed=1)
    y, mean, variance = Out(x.shape, dtype), Out((3, 16), dtype), Out((3, 16), dtype)
    scratch = sizes.batchnorm_tmp_size(x.shape, x.itemsize)[bound]
    tiling = sizes.batchnorm_tiling(x.shape, x.itemsize, scratch)
    call(adv.batchnorm, y, mean, variance, x, gamma, beta, 0.25, tiling, Scratch(scratch))
    assert_close(y.value, standardised(x, 0) * gamma[:, None, None] + beta[:, None, None])
    assert_close(mean.value, x.mean(0, np.float64))
    assert_close(variance.value, x.var(0, np.float64))


@pytest.mark.parametrize("columns", [2048, 1984])
def test_a_basic_batchnorm_cannot_stride_over_256_blocks(columns):
    x, weights, statistics = uniform((8, columns), dtype=np.float16), uniform(8, dtype=np.float16), [columns] * 2
    tiling = sizes.batchnorm_tiling((8, 1, columns), 2, 24576, basic_block=True)
    outputs = [Out(shape, np.float16) for shape in (x.shape, *statistics)]
    result = run(adv.batchnorm, *outputs, x, weights, weights, 0.25, tiling, basic_block=True)
    assert kinds(result) == ["narrowing"] * (columns == 2048)


@FLOATS
@BOUND
def test_groupnorm_of_padded_planes(bound, dtype):
    data, (gamma, beta) = uniform((3, 6, 10), dtype=dtype), uniform((2, 6), -1, 1, dtype, seed=1)
    x, shape = np.pad(data, ((0, 0), (0, 0), (0, 6))), (3, 6, 2, 5)
    y, mean, variance = Out(x.shape, dtype), Out((3, 2), dtype), Out((3, 2), dtype)
    scratch = sizes.groupnorm_tmp_size(shape, x.itemsize, 2)[bound]
    tiling = sizes.groupnorm_tiling(shape, x.itemsize, scratch, 2)
    call(adv.groupnorm, y, mean, variance, x, gamma, beta, 0.25, tiling, Scratch(scratch))
    groups = data.reshape(3, 2, 30)
    assert_close(y.value[..., :10], standardised(groups, 2).reshape(3, 6, 10) * gamma[:, None] + beta[:, None])
    assert_close(mean.value, groups.mean(2, np.float64))
    assert_close(variance.value, groups.var(2, np.float64))


@FLOATS
def test_two_flash_tiles_make_one_softmax(dtype):
    x, lanes = uniform((2, 5, 32), dtype=dtype), 32 // np.dtype(dtype).itemsize
    first, second, share = Out((5, 32), dtype), Out((5, 32), dtype), Out((5, lanes), dtype)

    def both(first, second, share, total, top, x0, x1):
        for y, tile in ((first, x0), (second, x1)):
            shape = adv.SoftMaxShapeInfo(5, 32, 5, 32)
            tensors = y, total, top, tile, share, total, top
            adv.softmax_flash(*tensors, adv.SoftmaxTiling(), is_update=tile is x1, shape_info=shape)

    call(both, first, second, share, Out((5, 8)), Out((5, 8)), *x, auto_sync=True)
    joined = np.hstack([first.value * share.value[:, :1], second.value])
    assert_close(joined, special.softmax(np.hstack(x).astype(np.float64), 1))


@pytest.mark.parametrize("basic", [True, False])
def test_a_basic_float32_flash_update_leaves_its_result_in_the_source(basic):
    x, y, total, top = uniform((8, 64)), np.zeros((8, 64), np.float32), *np.zeros((2, 8, 8), np.float32)
    expected, shape = special.softmax(x, 1), adv.SoftMaxShapeInfo(8, 64, 8, 64)
    tensors = y, total, top, x, Out((8, 8)), total, top
    call(adv.softmax_flash, *tensors, adv.SoftmaxTiling(), is_update=True, basic_block=basic, shape_info=shape)
    assert_close(x if basic else y, expected)
    assert y.any() != basic


@pytest.mark.parametrize("packed", [True, False])
def test_flash_v2_gives_a_tiles_own_maximum_only_when_packed(packed):
    x, own, (total, top) = uniform((8, 32)), np.zeros(64, np.float32), np.full((2, 64), 9, np.float32)
    tensors = Out((8, 32)), total, top, x, total.copy(), total, top
    options = {"shape_info": adv.SoftMaxShapeInfo(8, 32, 8, 32), "packed_statistics": packed, "tile_max": own}
    result = run(adv.softmax_flash_v2, *tensors, adv.SoftmaxTiling(), is_update=True, **options)
    assert kinds(result) == ["bad-argument"] * (not packed)
    assert (own[:8] == x.max(1)).all() == packed


@pytest.mark.parametrize("high", [100, 3000])
def test_xor_sum_saturates(high):
    (a, b), y = uniform((2, 200), 0, high, np.int16), Out(1, np.int16)
    call(adv.reduce_xor_sum, y, a, b, 200, Scratch(1200))
    assert y.value[0] == min(int((a ^ b).sum()), 32767)
