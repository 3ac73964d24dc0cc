"""activation(A x B + bias) in one mixed kernel: the cube core runs ahead, and the vector cores finish each tile."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import ascemu.lang as asc
from ascemu import host
from ascemu.host import matmul_tiling as mt
from ascemu.lang.adv import matmul as mm
from ascemu.lang.scalar.system import SYSTEM_WORKSPACE_BYTES

__all__ = ["matmul_activation", "matmul_activation_kernel", "matmul_activation_tiling"]

ACTIVATIONS = ("relu", "leaky_relu")
FLOATS_PER_BLOCK = 8


@asc.jit
def matmul_activation_kernel(
    a: Any,
    b: Any,
    bias: Any,
    c: Any,
    slope: float,
    tiling: Any,
    tiles: Any,
    workspace: Any,
    activation: asc.ConstExpr[str],
) -> None:
    """Each vector core takes one share of C. `tiles` holds its tiles on their way from the cube core."""
    pipe = asc.TPipe()
    operand = mm.MatmulType(asc.TPosition.GM, mt.CubeFormat.ND, a.dtype)
    result = mm.MatmulType(asc.TPosition.VECIN, mt.CubeFormat.ND_ALIGN, asc.float32)
    matmul = mm.Matmul(operand, operand, result, mm.MatmulType(asc.TPosition.GM, mt.CubeFormat.ND, asc.float32))
    mm.register_matmul(pipe, workspace, matmul, tiling)
    core = asc.get_block_idx()
    if core < tiling.used_core_num:
        shares = asc.ceildiv(tiling.m, tiling.single_core_m)
        top = core % shares * tiling.single_core_m
        left = core // shares * tiling.single_core_n
        tile_size = tiling.base_m * tiling.base_n
        tile_count = asc.ceildiv(tiling.single_core_m, tiling.base_m) * asc.ceildiv(tiling.single_core_n, tiling.base_n)
        a_gm, b_gm, bias_gm, c_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
        a_gm.set_global_buffer(a + top * tiling.k_a)
        b_gm.set_global_buffer(b + left)
        bias_gm.set_global_buffer(bias + left)
        c_gm.set_global_buffer(c + top * tiling.n + left)
        products, results = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
        pipe.init_buffer(products, 1, tile_size * 4)
        pipe.init_buffer(results, 1, tile_size * 4)

        matmul.set_workspace(tiles + core * tile_count * tile_size, tile_count * tile_size)
        m, n = min(tiling.single_core_m, tiling.m - top), min(tiling.single_core_n, tiling.n - left)
        matmul.set_tail(m, n)
        matmul.set_tensor_a(a_gm)
        matmul.set_tensor_b(b_gm)
        matmul.set_bias(bias_gm)
        down, across = asc.ceildiv(m, tiling.base_m), asc.ceildiv(n, tiling.base_n)
        for index in matmul.iterate(sync=False):
            along_n = tiling.iterate_order == 1
            row = (index // across if along_n else index % down) * tiling.base_m
            column = (index % across if along_n else index // down) * tiling.base_n
            height, width = min(tiling.base_m, m - row), min(tiling.base_n, n - column)
            count = height * asc.ceildiv(width, FLOATS_PER_BLOCK) * FLOATS_PER_BLOCK
            product = products.alloc_tensor(asc.float32)
            matmul.get_tensor_c(product, sync=False)
            products.enque(product)

            product = products.deque(asc.float32)
            tile = results.alloc_tensor(asc.float32)
            if activation == "relu":
                asc.relu(tile, product, count)
            else:
                asc.leaky_relu(tile, product, slope, count)
            results.enque(tile)
            products.free_tensor(product)

            tile = results.deque(asc.float32)
            rows = asc.DataCopyExtParams(height, width * 4, 0, (tiling.n - width) * 4)
            asc.data_copy_pad(c_gm[row * tiling.n + column :], tile, rows)
            results.free_tensor(tile)
        matmul.end()


def matmul_activation_tiling(m: int, n: int, k: int, dtype: mt.DataType = mt.DataType.DT_FLOAT16) -> mt.TCubeTiling:
    """A tiling over all vector cores of the current device."""
    platform, tiling = mt.get_ascendc_platform(), mt.TCubeTiling()
    tiler = mt.MultiCoreMatmulTiling(platform)
    tiler.set_dim(platform.vector_cores)
    tiler.set_a_type(mt.TPosition.GM, mt.CubeFormat.ND, dtype)
    tiler.set_b_type(mt.TPosition.GM, mt.CubeFormat.ND, dtype)
    tiler.set_c_type(mt.TPosition.VECIN, mt.CubeFormat.ND_ALIGN, mt.DataType.DT_FLOAT)
    tiler.enable_bias(True)
    if tiler.set_shape(m, n, k) or tiler.get_tiling(tiling):
        raise ValueError(tiler.failure)
    return tiling


def matmul_activation(
    a: NDArray[Any], b: NDArray[Any], bias: NDArray[Any] | None = None, activation: str = "relu", slope: float = 0.01
) -> NDArray[np.float32]:
    """`activation(a @ b + bias)` in float32, for matrices of float16, bfloat16 or float32. `slope` is leaky_relu's."""
    types = {"float16": mt.DataType.DT_FLOAT16, "bfloat16": mt.DataType.DT_BFLOAT16, "float32": mt.DataType.DT_FLOAT}
    a, b = np.asarray(a), np.asarray(b)
    if activation not in ACTIVATIONS:
        raise ValueError(f"activation must be one of {', '.join(ACTIVATIONS)}, not {activation!r}")
    if a.dtype != b.dtype or a.dtype.name not in types:
        raise TypeError(f"a and b must both be {' or '.join(types)}, not {a.dtype} and {b.dtype}")
    if a.ndim != 2 or b.ndim != 2 or a.shape[1] != b.shape[0] or not (a.size and b.size):
        raise ValueError(f"cannot multiply matrices of shapes {a.shape} and {b.shape}")
    (m, k), n = a.shape, b.shape[1]
    bias = np.zeros(n, np.float32) if bias is None else np.asarray(bias, np.float32)
    if bias.shape != (n,):
        raise ValueError(f"bias must have the shape {(n,)}, not {bias.shape}")

    device, t = host.current_device(), matmul_activation_tiling(m, n, k, types[a.dtype.name])
    padded = -(-t.single_core_m // t.base_m) * t.base_m * -(-t.single_core_n // t.base_n) * t.base_n
    c, tiles = device.empty((m, n), np.float32), device.empty(t.used_core_num * padded, np.float32)
    workspace = device.empty(SYSTEM_WORKSPACE_BYTES, np.uint8)
    inputs = [device.to_device(array) for array in (a, b, bias)]
    matmul_activation_kernel[(t.used_core_num + 1) // 2](*inputs, c, float(slope), t, tiles, workspace, activation)
    return c.numpy()
