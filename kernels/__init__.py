"""Kernels that ship, each with its tiling and a NumPy-in, NumPy-out function."""
