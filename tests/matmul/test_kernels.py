"""The shipped mixed kernels match NumPy and SciPy, and draw no finding."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.special import softmax

from ascemu import host
from ascemu.kernels.flash_attention import flash_attention
from ascemu.kernels.matmul_activation import matmul_activation
from support import findings


def normal(seed, *shape, dtype=np.float16):
    return np.random.default_rng(seed).standard_normal(shape).astype(dtype)


@settings(max_examples=6)
@given(
    st.integers(1, 120),
    st.integers(1, 120),
    st.integers(1, 200),
    st.sampled_from(["float16", "float32"]),
    st.booleans(),
)
@example(1400, 1100, 24, "float16", True)
def test_matmul_activation(m, n, k, dtype, leaky):
    a, b, bias = normal(1, m, k, dtype=dtype), normal(2, k, n, dtype=dtype), normal(3, n, dtype=np.float32)
    with host.Device(collect=True) as device:
        c = matmul_activation(a, b, bias, "leaky_relu" if leaky else "relu", slope=0.25)
    exact = a.astype(float) @ b.astype(float) + bias
    np.testing.assert_allclose(c, np.where(exact > 0, exact, exact * 0.25 * leaky), atol=1e-4, rtol=1e-5)
    assert not findings(device)


@settings(max_examples=6)
@given(st.integers(1, 3), st.integers(1, 140), st.integers(1, 200), st.sampled_from([16, 48, 128]))
@example(2, 65, 129, 256)
@example(50, 3, 5, 16)
def test_flash_attention(heads, queries, keys, size):
    q, k, v = normal(1, heads, queries, size) * 3, normal(2, heads, keys, size), normal(3, heads, keys, size)
    with host.Device(collect=True) as device:
        out = flash_attention(q, k, v)
    weights = softmax(q.astype(float) @ k.astype(float).swapaxes(1, 2) / np.sqrt(size), axis=-1)
    np.testing.assert_allclose(out, weights @ v.astype(float), atol=3e-3)
    assert not findings(device)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: matmul_activation(normal(1, 2, 3), normal(1, 2, 3)), ValueError, "cannot multiply"),
        (lambda: matmul_activation(np.ones((2, 2)), np.ones((2, 2))), TypeError, "float64"),
        (lambda: matmul_activation(normal(1, 2, 2), normal(1, 2, 2), np.ones(3)), ValueError, "bias"),
        (lambda: matmul_activation(normal(1, 2, 2), normal(1, 2, 2), activation="tanh"), ValueError, "tanh"),
        (lambda: flash_attention(*[normal(1, 4, 24)] * 3), ValueError, "multiple of 16"),
        (lambda: flash_attention(normal(1, 4, 16), normal(1, 4, 16), normal(1, 5, 16)), ValueError, "may differ only"),
        (lambda: flash_attention(*[np.ones((4, 16))] * 3), TypeError, "float16"),
    ],
)
def test_bad_input(call, error, words):
    with pytest.raises(error, match=words):
        call()
