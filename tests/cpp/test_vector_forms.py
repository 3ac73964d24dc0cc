"""Vector calls as function pointers, the vendor's internal names, and the calls that move elements."""

import numpy as np
import pytest

from support import findings

X = np.arange(1, 65, dtype=np.float32)
W = X[::-1]


@pytest.fixture(scope="module")
def module(source):
    with source("vector_forms.cpp").load() as loaded:
        yield loaded


def check(kernel, device, *rows):
    """A row that is short leaves the rest at -1."""
    y, expected = np.zeros((48, 64), np.float32), np.full((48, 64), -1, np.float32)
    kernel[1](np.concatenate([X, W]), y)
    for target, row in zip(expected, rows, strict=False):
        target[: len(row)] = row
    assert not findings(device)
    np.testing.assert_allclose(y, expected, rtol=1e-6)


def test_calls_convert_to_function_pointers(module, device):
    relu = np.maximum(W - X, 0)
    check(
        module.Pointers,
        device,
        *(X, np.log(X), X**0.5, X**-0.5, 1 / X, X, np.exp(X)),
        *(X + W, X - W, X * W, X / W, np.maximum(X, W), np.minimum(X, W), X + W, np.maximum(X - W, 0)),
        *(X * W - 1, W - X, relu, relu),
        *(X + 3, X * 3, np.maximum(X, 3), np.minimum(X, 3), X, 3 * X - 1),
        *((X / W)[:10], np.where(X % 2, -1, X**0.5), 2 * X, X[:5]),
    )


def test_internal_names(module, device):
    blocks = X.reshape(8, 8)
    turned = np.tile(blocks, (2, 1)).T.reshape(2, 64)
    scalars = [X.sum(), X.sum(), 16, W[49], 49, 2, 90, 5]
    check(module.Internals, device, [7] * 16, blocks[:3].sum(1), blocks[:3].max(1), X[:3] + 1, *turned, scalars)


def test_moves_and_reductions(module, device):
    blocks = X.reshape(8, 8)
    check(
        module.Moves,
        device,
        *(X[:8].repeat(8), X[2:62], np.tile(W[:8], 8), W.reshape(8, 8).min(1), X[:8].reshape(4, 2).sum(1)),
        *(blocks[:2].sum(1), [40], np.minimum(X, W), W, W - 1),
    )


def test_a_saturation_flag_of_later_chips(module, device):
    module.EightBitFlag[1]().wait()
    (finding,) = findings(device)
    assert "not FLOAT8" in finding.message
