"""The softmax family and the normalisations against SciPy and NumPy."""

import numpy as np
import pytest
from library_support import Out, Scratch, assert_close, call, uniform
from scipy import special

from ascemu.host import library_tiling as sizes
from ascemu.lang import adv, vector
from ascemu.lang.adv._rows import Rows

FLOATS = pytest.mark.parametrize("dtype", [np.float16, np.float32])
SCRATCH = pytest.mark.parametrize("share", [0, 0.4, 1], ids=["least", "some", "most"])
# Rows, their stored length and their data: one strip, several, a ragged one, more than a stride can span, many rows.
SHAPES = pytest.mark.parametrize(
    ("rows", "pitch", "length"), [(5, 16, 9), (11, 208, 200), (2, 4400, 4391), (260, 16, 16)], ids=str
)


def between(bounds, share):
    return bounds.min_bytes + int(share * max(bounds.max_bytes - bounds.min_bytes, 0))


def blocks(values, dtype=np.float32):
    return np.repeat(np.reshape(values, (-1, 1)), 32 // np.dtype(dtype).itemsize, 1).astype(dtype)


@FLOATS
@SCRATCH
@SHAPES
def test_softmax(rows, pitch, length, share, dtype):
    x, y = uniform((rows, pitch), dtype=dtype), Out((rows, pitch), dtype)
    x[:, length:] = 100
    total, top = (Out((rows, 32 // x.itemsize), dtype) for _ in range(2))
    scratch = between(sizes.softmax_tmp_size(x.shape, x.itemsize), share)
    tiling, shape = sizes.softmax_tiling(x.shape, x.itemsize, scratch), adv.SoftMaxShapeInfo(rows, pitch, rows, length)
    call(adv.softmax, y, total, top, x, tiling, Scratch(scratch), shape_info=shape)
    data = x[:, :length].astype(np.float64)
    assert_close(y.value[:, :length] * y.value.dtype.type(8), 8 * special.softmax(data, 1))
    assert_close(top.value, data.max(1, keepdims=True))
    assert_close(total.value, np.exp(data - data.max(1, keepdims=True)).sum(1, keepdims=True))


def test_softmax_in_the_nz_format():
    x, y, total, top = uniform((16, 48)), Out((3, 16, 16)), Out((16, 8)), Out((16, 8))
    strips, shape = np.stack(np.hsplit(x, 3)), adv.SoftMaxShapeInfo(16, 48, 16, 40)
    call(adv.softmax, y, total, top, strips, adv.SoftmaxTiling(), data_format_nz=True, shape_info=shape)
    assert_close(np.hstack(y.value)[:, :40], special.softmax(x[:, :40].astype(np.float64), 1))
    assert_close(top.value, blocks(x[:, :40].max(1)))


def test_log_softmax_is_to_base_10():
    x, y, shape = uniform((3, 72)), Out((3, 72)), adv.SoftMaxShapeInfo(3, 72, 3, 72)
    call(adv.log_softmax, y, Out((3, 8)), Out((3, 8)), x, adv.SoftmaxTiling(), shape_info=shape)
    assert_close(y.value, special.log_softmax(x.astype(np.float64), 1) / np.log(10))


def test_flash_tiles_add_up_to_softmax():
    x, shape, tiling = uniform((4, 128)), adv.SoftMaxShapeInfo(4, 64, 4, 64), adv.SoftmaxTiling()
    left, right, total, top, rescale = x[:, :64].copy(), x[:, 64:].copy(), Out((4, 8)), Out((4, 8)), Out((4, 8))
    call(lambda a, s, m: adv.softmax_flash_v2(a, s, m, a, None, None, None, tiling, shape_info=shape), left, total, top)
    total, top = total.value, top.value
    call(adv.softmax_flash_v2, right, total, top, right, rescale, total, top, tiling, is_update=True, shape_info=shape)
    expected = special.softmax(x.astype(np.float64), 1)
    assert_close(np.hstack([left * rescale.value[:, :1], right]) / total[:, :1], expected)
    y = Out((4, 128))
    call(adv.simple_softmax, y, total, top, x, tiling, shape_info=adv.SoftMaxShapeInfo(4, 128, 4, 128))
    assert_close(y.value, expected)


def test_flash_v3_with_no_shift_is_softmax():
    x, tiling = uniform((8, 1024), dtype=np.float16), adv.SoftmaxTiling()
    left, right, rescale = x[:, :512].copy(), x[:, 512:].copy(), Out((8, 16), np.float16)
    mean, total, top = (np.zeros((8, 8), np.float32) for _ in range(3))
    for loop, tile in enumerate((left, right), 1):
        params, factor = adv.SoftMaxParams(8, 512, 8, 512, loop, alpha=0), rescale if loop > 1 else None
        call(
            adv.softmax_flash_v3,
            tile,
            mean,
            total,
            top,
            tile,
            factor,
            mean,
            total,
            top,
            tiling,
            params,
            is_update=loop > 1,
        )
    result = np.hstack([left * rescale.value[:, :1], right]) / total[:, :1]
    np.testing.assert_allclose(result, special.softmax(x.astype(np.float64), 1), rtol=3e-3)
    assert_close(mean, x.mean(1, np.float64, keepdims=True))


def test_softmax_grad_is_the_jacobian_times_the_gradient():
    y, grad = special.softmax(uniform((2, 16)), 1), uniform((2, 16), seed=1)
    result, front, shape = Out((2, 16)), Out((2, 8)), adv.SoftMaxShapeInfo(2, 16, 2, 16)
    call(adv.softmax_grad, result, grad, y, adv.SoftmaxTiling(), shape_info=shape)
    assert_close(result.value, [(np.diag(p) - np.outer(p, p)) @ g for p, g in zip(y, grad, strict=True)])
    call(adv.softmax_grad, front, grad, y, adv.SoftmaxTiling(), is_front=True, shape_info=shape)
    assert_close(front.value, blocks([p @ g for p, g in zip(y, grad, strict=True)]))


@pytest.mark.parametrize("masked", [False, True])
def test_adjust_softmax_res(masked):
    y, answers = np.ones((3, 8), np.float32), []
    top = blocks([1, np.finfo(np.float32).min if masked else 2, 3])
    call(lambda *t: answers.append(adv.adjust_softmax_res(*t, 0xFF7FFFFF, 0, adv.SoftMaxShapeInfo(3, 8, 3, 8))), y, top)
    assert (answers, y.sum(1).tolist()) == ([masked], [8, 0 if masked else 8, 8])


@FLOATS
@SCRATCH
@SHAPES
def test_rmsnorm(rows, pitch, length, share, dtype):
    x, gamma, y = uniform((rows, pitch), dtype=dtype), uniform(pitch, dtype=dtype, seed=1), Out((rows, pitch), dtype)
    scratch = between(sizes.rmsnorm_tmp_size((1, rows, pitch), x.itemsize), share)
    tiling = sizes.rmsnorm_tiling((1, rows, pitch), x.itemsize, scratch, length)
    call(adv.rmsnorm, y, x, gamma, 0.25, tiling, Scratch(scratch))
    data = x[:, :length].astype(np.float64)
    assert_close(y.value[:, :length], data / np.sqrt((data**2).mean(1, keepdims=True) + 0.25) * gamma[:length])


def normal(data):
    data = data.astype(np.float64)
    return (data - data.mean(1, keepdims=True)) / np.sqrt(data.var(1, keepdims=True) + 0.25)


@FLOATS
@SCRATCH
@pytest.mark.parametrize(
    ("rows", "pitch", "length"), [(5, 16, 9), (27, 208, 200), (2, 2208, 2201), (260, 16, 16)], ids=str
)
@pytest.mark.parametrize("form", ["variance", "rstd"])
def test_layernorm(form, rows, pitch, length, share, dtype):
    x, y = uniform((rows, pitch), dtype=dtype), Out((rows, pitch), dtype)
    gamma, beta = uniform((2, pitch), -1, 1, dtype, seed=1)
    data, size = x[:, :length].astype(np.float64), x.itemsize
    if form == "variance":
        x[:, length:] = 0  # each of these zeros still adds the square of the mean to the sum of squares
        expected = variance = data.var(1) + data.mean(1) ** 2 * (pitch - length) / length
        mean, spread = Out(rows, dtype), Out(rows, dtype)
        scratch = between(sizes.layernorm_tmp_size((1, rows, pitch), size), share)
        tiling = sizes.layernorm_tiling((1, rows, pitch), size, scratch, length)
        call(adv.layernorm, y, mean, spread, x, gamma, beta, 0.25, tiling, Scratch(scratch))
    else:
        pitch = -(-length * size // 32) * 32 // size
        x, y, gamma, beta = x[:, :pitch].copy(), Out((rows, pitch), dtype), gamma[:pitch], beta[:pitch]
        mean, spread, variance = Out(rows), Out(rows), data.var(1)
        expected = (variance + 0.25) ** -0.5
        scratch = min(between(sizes.layernorm_rstd_tmp_size((rows, length), size), share), 100_000)
        para, tiling = (
            adv.LayerNormPara(rows, length, pitch),
            sizes.layernorm_rstd_tiling((rows, length), size, scratch),
        )
        call(adv.layernorm_rstd, y, mean, spread, x, gamma, beta, 0.25, para, tiling, Scratch(scratch))
    scaled = (data - data.mean(1, keepdims=True)) / np.sqrt(variance + 0.25)[:, None]
    assert_close(y.value[:, :length], scaled * gamma[:length] + beta[:length])
    assert_close(mean.value, data.mean(1))
    assert_close(spread.value, expected)


@pytest.mark.parametrize("rows", [1, 20])
def test_layernorm_may_overwrite_its_source(rows):
    x, y, (gamma, beta) = uniform((rows, 64)), Out((rows, 64)), uniform((2, 64), seed=1)
    before, scratch = x.copy(), sizes.layernorm_tmp_size((1, rows, 64), 4, True).min_bytes
    tiling = sizes.layernorm_tiling((1, rows, 64), 4, scratch, reuse_source=True)
    call(adv.layernorm, y, Out(rows), Out(rows), x, gamma, beta, 0.25, tiling, Scratch(scratch), True)
    assert_close(y.value, normal(before) * gamma + beta)
    assert (x != before).any()


def test_deepnorm_and_normalize():
    (x, gx), (gamma, beta) = uniform((2, 3, 16)), uniform((2, 16), seed=1)
    y, mean, variance, rstd = Out((3, 16)), Out(3), Out(3), Out(3)
    call(adv.deepnorm, y, mean, variance, x, gx, beta, gamma, 2, 0.25, sizes.deepnorm_tiling((1, 3, 16), 4, 4096))
    assert_close(y.value, normal(2 * x + gx) * gamma + beta)
    assert_close(variance.value, (2 * x + gx).var(1))
    call(adv.normalize, y, rstd, x.mean(1), x.var(1), x, None, beta, 0.25, adv.LayerNormPara(3, 16, 16))
    assert_close(y.value, normal(x) + beta)
    assert_close(rstd.value, (x.var(1) + 0.25) ** -0.5)


def test_layernorm_gradients_match_finite_differences():
    (x, dy), gamma = uniform((2, 3, 8)), uniform(8, seed=1)
    pd_x, normalised, pd_gamma, pd_beta = Out((3, 8)), Out((3, 8)), Out(8), Out(8)
    tiling = sizes.layernorm_grad_tiling((1, 3, 8), 4, 4096)
    call(adv.layernorm_grad, pd_x, normalised, dy, x, x.var(1), x.mean(1), gamma, 0.25, tiling)
    steps = 1e-5 * np.eye(24).reshape(24, 3, 8)
    slopes = [((normal(x + step) - normal(x - step)) * gamma * dy).sum() / 2e-5 for step in steps]
    assert_close(pd_x.value.ravel(), slopes)
    tiling = sizes.layernorm_grad_beta_tiling((1, 3, 8), 4, 4096)
    call(adv.layernorm_grad_beta, pd_gamma, pd_beta, normalised.value, dy, tiling)
    assert_close(pd_gamma.value, (normal(x) * dy).sum(0))
    assert_close(pd_beta.value, dy.sum(0))


@pytest.mark.parametrize(("count", "counted"), [(48, False), (43, False), (43, True)])
def test_welford_gives_the_mean_and_variance(count, counted):
    samples, means, squares = uniform(48), np.zeros(16, np.float32), np.zeros(16, np.float32)
    for step, tile in enumerate(samples.reshape(3, 16)):
        para = adv.WelfordUpdateParam(1, 16, min(16, count - 16 * step), 1 / (step + 1))
        call(adv.welford_update, means, squares, means, squares, tile, para, is_inplace=True)
    head, mean, variance = count - 32, Out(8), Out(8)
    para = adv.WelfordFinalizePara(3, 16, 3, head, 2 * (head < 16), 16 - head, 1 / 16, 1 / count)
    counts = np.int32([3] * head + [2] * (16 - head)) if counted else None
    call(adv.welford_finalize, mean, variance, means, squares, para, counts)
    assert_close(mean.value, [samples[:count].mean(), *[0] * 7])
    assert_close(variance.value, [samples[:count].var(), *[0] * 7])


@pytest.mark.parametrize("name", ["sub", "mul", "add", "div"])
def test_a_number_for_each_row_is_applied_rightly_or_refused(name):
    x, y, numbers = uniform((2, 8)), Out((2, 8)), [2.0, 4.0]
    rows = Rows(lambda instruction, *arguments: instruction(*arguments), 2, 8, 8)
    if name in ("sub", "mul"):
        call(rows.apply, getattr(vector, name), y, x, numbers)
        assert_close(y.value, {"sub": np.subtract, "mul": np.multiply}[name](x, np.c_[numbers]))
    else:
        with pytest.raises(ValueError, match="can only subtract or multiply"):
            call(rows.apply, getattr(vector, name), y, x, numbers)
