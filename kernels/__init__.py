"""Kernels that ship, each with its tiling and a NumPy-in, NumPy-out function."""

__all__ = [
    "add",
    "basic_matmul",
    "digamma",
    "flash_attention",
    "gelu",
    "matmul_activation",
    "rmsnorm",
    "softmax",
    "total",
]
