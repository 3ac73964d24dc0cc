"""The element-wise functions against SciPy and NumPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from library_support import Out, Scratch, assert_close, call, uniform
from scipy import special

from ascemu.host import digamma_tmp_size, library_tiling
from ascemu.lang import adv

FLOATS = pytest.mark.parametrize("dtype", [np.float16, np.float32])


def tanh_gelu(x):
    return 0.5 * x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))


UNARY = {
    "acos": (np.arccos, -1, 1),
    "acosh": (np.arccosh, 1, 9),
    "asin": (np.arcsin, -1, 1),
    "asinh": (np.arcsinh, -9, 9),
    "atan": (np.arctan, -9, 9),
    "atanh": (np.arctanh, -0.9, 0.9),
    "ceil": (np.ceil, -9, 9),
    "cos": (np.cos, -9, 9),
    "cosh": (np.cosh, -4, 4),
    "digamma": (special.digamma, 0.1, 9),
    "erf": (special.erf, -3, 3),
    "erfc": (special.erfc, -3, 3),
    "floor": (np.floor, -9, 9),
    "frac": (lambda x: np.modf(x)[0], -9, 9),
    "gelu": (tanh_gelu, -6, 6),
    "lgamma": (special.gammaln, -3, 9),
    "log": (np.log, 0.1, 9),
    "log2": (np.log2, 0.1, 9),
    "log10": (np.log10, 0.1, 9),
    "round": (np.round, -9, 9),
    "sigmoid": (special.expit, -9, 9),
    "sign": (np.sign, -9, 9),
    "silu": (lambda x: x * special.expit(x), -9, 9),
    "sin": (np.sin, -9, 9),
    "sinh": (np.sinh, -4, 4),
    "tan": (np.tan, -1.5, 1.5),
    "tanh": (np.tanh, -60, 60),
    "trunc": (np.trunc, -9, 9),
}


@FLOATS
@pytest.mark.parametrize("name", UNARY)
def test_values_in_the_least_scratch(name, dtype):
    reference, low, high = UNARY[name]
    x, y = uniform(200, low, high, dtype), Out(200, dtype)
    least = library_tiling.tmp_size(name, 200, x.itemsize).min_bytes
    call(getattr(adv, name), y, x, 200, Scratch(least or 32))
    assert_close(y.value, reference(x.astype(np.float64)))


@pytest.mark.parametrize(
    ("function", "reference"),
    [
        (adv.fmod, np.fmod),
        (adv.geglu, lambda a, b: a * tanh_gelu(b)),
        (adv.reglu, lambda a, b: a * b * (b > 0)),
        (adv.power, np.power),
        (lambda y, a, b: adv.swiglu(y, a, b, 2), lambda a, b: a * b * special.expit(2 * b)),
        (lambda y, a, b: adv.power(y, a, 2.5), lambda a, b: a**2.5),
        (lambda y, a, b: adv.power(y, 2.5, b), lambda a, b: 2.5**b),
        (lambda y, a, b: adv.swish(y, b, 3), lambda a, b: b * special.expit(3 * b)),
        (lambda y, a, b: adv.clamp_max(y, b, 1), lambda a, b: b.clip(None, 1)),
        (lambda y, a, b: adv.clamp_min(y, b, 1), lambda a, b: b.clip(1, None)),
        (lambda y, a, b: adv.exp(y, b, 40, 0), lambda a, b: np.exp(b)),
        (lambda y, a, b: adv.exp(y, b, 40, 1), lambda a, b: np.exp(b // 1) * (1 + b % 1)),
        (lambda y, a, b: adv.exp(y, b, 40, 12), lambda a, b: np.exp(b)),
        (lambda y, a, b: adv.faster_gelu(y, b), lambda a, b: b * special.expit(1.702 * b)),
        (lambda y, a, b: adv.gelu(y, b, high_performance=True), lambda a, b: tanh_gelu(b)),
    ],
)
def test_functions_of_two_operands(function, reference):
    a, b, y = uniform(40, 0.5, 4), uniform(40, seed=1), Out(40)
    call(function, y, a, b)
    assert_close(y.value, reference(a.astype(np.float64), b.astype(np.float64)))


def test_polynomial_gelu_is_near_the_exact_one():
    x, y = uniform(256), Out(256)
    call(adv.faster_gelu_v2, y, x)
    np.testing.assert_allclose(y.value, x * special.ndtr(x), atol=0.02)


def test_integers():
    power, xor = Out(8, np.int32), Out(4, np.int16)
    call(adv.power, power, np.int32([2, -3, 5, 1, -1, 0, 7, 2]), np.int32([10, 3, -1, -5, -5, 0, 0, 31]))
    assert power.value.tolist() == [1024, -27, 0, 1, -1, 1, 1, -(2**31)]
    call(adv.xor, xor, np.int16([12, -1, 0, 5]), np.int16([10, 1, 0, 5]))
    assert xor.value.tolist() == [6, -2, 0, 0]


def test_axpy_widens_and_accumulates():
    y = np.float32([1, 2, 3, 70000])
    call(adv.axpy, y, np.float16([1, 1, -1, 0.5]), 2)
    assert y.tolist() == [3, 4, 1, 70001]


def test_edges():
    y = Out(4)
    call(adv.round, y, np.float32([0.5, 1.5, 2.5, -2.5]))
    assert y.value.tolist() == [0, 2, 2, -2]
    call(adv.lgamma, y, np.float32([0, -2, np.inf, 1]))
    assert y.value.tolist() == [np.inf, np.inf, np.inf, 0]
    call(adv.sin, y, np.float32([65504, 65505, -65505, 0]))
    assert np.isnan(y.value).tolist() == [False, True, True, False]
    call(adv.tanh, y, np.float32([np.inf, -np.inf, 0, np.nan]))
    np.testing.assert_array_equal(y.value, [1, -1, 0, np.nan])
    call(adv.gelu, y, np.float32([1e30, -1e30, 0, -20]))
    assert_close(y.value, np.float32([1e30, 0, 0, 0]))


def test_gelu_of_float16_in_place_and_in_high_precision():
    x = uniform(300, dtype=np.float16)
    expected = tanh_gelu(x.astype(np.float64))
    call(adv.gelu, x, x, 300, Scratch(768), high_precision=True)
    np.testing.assert_allclose(x, expected, rtol=5e-4, atol=1e-7)


def test_digamma_is_within_1e_5_of_scipy_away_from_the_poles():
    magnitudes = np.geomspace(1e-6, 1e30, 3000)
    x = np.concatenate([magnitudes, uniform(4000, -100, 30), -np.geomspace(1e-3, 4e6, 3000)]).astype(np.float32)
    x = x[(x > 0) | (np.abs(x - np.round(x)) >= 1e-3)][: 8 * 1200]
    y = Out(len(x))
    call(adv.digamma, y, x, len(x))
    expected = special.digamma(x.astype(np.float64))
    assert (np.abs(y.value - expected) <= 1e-5 * np.maximum(1, np.abs(expected))).all()


@FLOATS
def test_digamma_special_values(dtype):
    far = -(2.0**23) if dtype == np.float32 else -2048
    y = Out(8, dtype)
    call(adv.digamma, y, np.array([0.0, -0.0, np.inf, np.nan, -1, -7, far, -np.inf], dtype), 8)
    np.testing.assert_array_equal(y.value, [-np.inf, np.inf, np.inf, *[np.nan] * 5])


def test_digamma_documented_values():
    y = Out(8)
    call(adv.digamma, y, np.float32([5.3675685, 0.26528683, -2.872628, 1, 1, 1, 1, 1]))
    assert_close(y.value[:3], [1.5843406, -3.978809, -6.2081366])


@settings(max_examples=15)
@given(st.sampled_from([np.float16, np.float32]), st.integers(1, 60), st.floats(0, 1), st.booleans())
def test_digamma_stays_inside_any_scratch_from_least_to_most(dtype, blocks, share, reuse):
    x, y = uniform(8 * blocks, 0.1, 20, dtype), Out(8 * blocks, dtype)
    before, (most, least) = x.copy(), digamma_tmp_size(len(x), x.itemsize, reuse)
    call(adv.digamma, y, x, len(x), Scratch(least + int(share * (most - least))), reuse)
    assert_close(y.value, special.digamma(before.astype(np.float64)))
    assert (x == before).all() == (not reuse or dtype == np.float16)
