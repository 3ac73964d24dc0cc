"""Cases for the tiled Add: `ascemu sweep examples/sweep_add.py`, or `ascemu tune examples/sweep_add.py`."""

import numpy as np

from ascemu import host
from ascemu.kernels.add import tiled_add_kernel

SWEEP = {"n": range(1, 100), "dtype": ["float16", "float32"], "block_dim": [1, 7], "tile": 32}
TUNE = {
    "n": 8192 * 8192,
    "dtype": "float16",
    "tile": [2048, 4096, 6144, 8192, 12288, 16384, 24576, 32768],
    "buffers": [1, 2, 3, 4],
    "block_dim": [8, 16, 24, 32, 40, 48, 96],
}


def inputs(n, dtype):
    x, y = np.random.standard_normal((2, min(n, 10_007))).astype(dtype)
    return np.resize(x, n), np.resize(y, n)


def run(x, y, tile, block_dim, buffers=2):
    device = host.current_device()
    z = device.empty(x.shape, x.dtype)
    tiled_add_kernel[block_dim](device.to_device(x), device.to_device(y), z, x.size, tile, buffers)
    return z


def reference(x, y):
    return x + y
