"""A small run of each kernel that ships."""

import numpy as np

from ascemu.kernels.add import classic_add_kernel, tiled_add_kernel
from ascemu.kernels.add_any import add
from ascemu.kernels.basic_matmul import basic_matmul
from ascemu.kernels.digamma import digamma
from ascemu.kernels.flash_attention import flash_attention
from ascemu.kernels.gelu import gelu
from ascemu.kernels.matmul_activation import matmul_activation
from ascemu.kernels.rmsnorm import rmsnorm
from ascemu.kernels.softmax import softmax
from ascemu.kernels.total import total


def ones(*shape, dtype=np.float32):
    return np.ones(shape, dtype)


SMALL_RUNS = {
    "classic add": lambda: classic_add_kernel[1](ones(128), ones(128), ones(128), 128),
    "tiled add": lambda: tiled_add_kernel[2](ones(77), ones(77), ones(77), 77, 8, 2),
    "any-length add": lambda: add(ones(100, dtype=np.int8), ones(100, dtype=np.int8), cores=2),
    "digamma": lambda: digamma(ones(8)),
    "gelu": lambda: gelu(ones(20)),
    "softmax": lambda: softmax(ones(2, 20)),
    "rmsnorm": lambda: rmsnorm(ones(2, 20), ones(20)),
    "total": lambda: total(ones(20)),
    "matmul with activation": lambda: matmul_activation(ones(16, 32, dtype=np.float16), ones(32, 16, dtype=np.float16)),
    "flash attention": lambda: flash_attention(*[ones(16, 16, dtype=np.float16)] * 3),
    "basic matmul": lambda: basic_matmul(ones(20, 600, dtype=np.float16), ones(600, 20, dtype=np.float16)),
}
