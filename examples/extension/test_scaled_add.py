import pytest
import torch
from scaled_add import scaled_add

# Tensors made here stay usable in every test.
X, Y = torch.rand(2, 100, 101, device="npu")


@pytest.mark.parametrize("rows", [0, 1, 100])
def test_values(rows):
    x, y = X[:rows], Y[:rows]
    torch.testing.assert_close(scaled_add(x, y, 3.0).cpu(), x.cpu() + 3 * y.cpu())


def test_strided_inputs():
    torch.testing.assert_close(scaled_add(X.T, Y.T, -1.0), (X - Y).T)


def test_gradient():
    y = Y.clone().requires_grad_()
    scaled_add(X, y, 3.0).sum().backward()
    assert (y.grad == 3).all()


def test_on_another_stream():
    side = torch.npu.Stream()
    side.wait_stream(torch.npu.current_stream())
    with torch.npu.stream(side):
        z = scaled_add(X, Y, 2.0)
    torch.npu.current_stream().wait_stream(side)
    torch.testing.assert_close(z, X + 2 * Y)
