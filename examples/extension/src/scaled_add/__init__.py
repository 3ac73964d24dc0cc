"""`scaled_add(x, y, alpha)` is `x + alpha * y` for float32 tensors on npu, with its gradient."""

from pathlib import Path

import torch
import torch_npu  # noqa: F401

torch.ops.load_library(Path(__file__).with_name("_binding.so"))
scaled_add = torch.ops.example.scaled_add


def _keep_alpha(ctx, inputs, output):
    ctx.alpha = inputs[2]


def _backward(ctx, grad):
    return grad, scaled_add(torch.zeros_like(grad), grad, ctx.alpha), None


torch.library.register_autograd("example::scaled_add", _backward, setup_context=_keep_alpha)
