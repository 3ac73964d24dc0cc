"""softmax(Q K^T x scale) V without the whole score matrix: two Matmul objects, and a running softmax between them."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

import ascemu.lang as asc
from ascemu import host
from ascemu.host import matmul_tiling as mt
from ascemu.kernels._tiles import scratch_tensor
from ascemu.lang.adv import matmul as mm
from ascemu.lang.scalar.system import SYSTEM_WORKSPACE_BYTES

__all__ = ["flash_attention", "flash_attention_kernel", "flash_attention_tiling"]

TILE = 64
"""Queries and keys in a step. A row of 64 float32 scores is one repeat of a vector instruction."""

BLOCK = 8
"""float32 in 32 bytes. A number for each row is kept as a block full of it, which an instruction can reuse."""

MAX_HEAD_SIZE = 256


@asc.jit
def _by_rows(operation: asc.ConstExpr[Any], matrix: Any, numbers: Any, rows: int, columns: int, pitch: int) -> None:
    """Combines each row of `matrix` with that row's block of `numbers`, in place."""
    strides = asc.BinaryRepeatParams(1, 1, 0, pitch // BLOCK, pitch // BLOCK, 1)
    for left in range(0, columns, TILE):
        part = matrix[left:]
        operation(part, part, numbers, mask=min(TILE, columns - left), repeat_times=rows, repeat_params=strides)


@asc.jit
def flash_attention_kernel(
    q: Any, k: Any, v: Any, out: Any, heads: int, queries: int, keys: int, scale: float,
    score_tiling: Any, value_tiling: Any, weights: Any, workspace: Any,
) -> None:  # fmt: skip
    """Vector cores take turns at the tiles of queries. `weights` holds a tile of probabilities for each core."""
    pipe = asc.TPipe()
    plain = mm.MatmulType(asc.TPosition.GM, mt.CubeFormat.ND, asc.float16)
    turned = mm.MatmulType(asc.TPosition.GM, mt.CubeFormat.ND, asc.float16, True)
    result = mm.MatmulType(asc.TPosition.VECIN, mt.CubeFormat.ND, asc.float32)
    scoring, mixing = mm.Matmul(plain, turned, result), mm.Matmul(plain, plain, result)
    mm.register_matmul(pipe, workspace, scoring, score_tiling)
    mm.register_matmul(pipe, workspace, mixing, value_tiling)
    size = score_tiling.k_a
    scoring.set_org_shape(queries, keys, size, size, TILE)

    q_gm, k_gm, v_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    out_gm, weights_gm = asc.GlobalTensor(), asc.GlobalTensor()
    q_gm.set_global_buffer(q)
    k_gm.set_global_buffer(k)
    v_gm.set_global_buffer(v)
    out_gm.set_global_buffer(out)
    weights_gm.set_global_buffer(weights + asc.get_block_idx() * TILE * TILE)
    products, halves = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(products, 1, TILE * max(TILE, size) * 4)
    pipe.init_buffer(halves, 1, TILE * max(TILE, size) * 2)
    total, per_row = scratch_tensor(pipe, asc.float32, TILE * size), scratch_tensor(pipe, asc.float32, TILE)
    peak, new_peak = scratch_tensor(pipe, asc.float32, TILE * BLOCK), scratch_tensor(pipe, asc.float32, TILE * BLOCK)
    mass, new_mass = scratch_tensor(pipe, asc.float32, TILE * BLOCK), scratch_tensor(pipe, asc.float32, TILE * BLOCK)
    spread = asc.BrcbRepeatParams(1, BLOCK)
    asc.duplicate(per_row, 0.0, TILE)

    tiles = asc.ceildiv(queries, TILE)
    for task in range(asc.get_block_idx(), heads * tiles, asc.get_block_num() * asc.get_task_ratio()):
        head, top = task // tiles, task % tiles * TILE
        rows = min(TILE, queries - top)
        asc.duplicate(peak, -math.inf, rows * BLOCK)
        asc.duplicate(mass, 0.0, rows * BLOCK)
        asc.duplicate(total, 0.0, rows * size)
        for first in range(0, keys, TILE):
            columns = min(TILE, keys - first)
            scores = products.alloc_tensor(asc.float32)
            scoring.set_single_shape(rows, columns, size)
            scoring.set_tensor_a(q_gm[(head * queries + top) * size :])
            scoring.set_tensor_b(k_gm[(head * keys + first) * size :], True)
            for _ in scoring.iterate():
                scoring.get_tensor_c(scores)
            scoring.end()

            # The weights are exp(score - the greatest score so far); sums under an older peak are scaled down.
            same = asc.UnaryRepeatParams(1, 1, BLOCK, BLOCK)
            asc.muls(scores, scores, scale, mask=columns, repeat_times=rows, repeat_params=same)
            asc.whole_reduce_max(per_row, scores, columns, rows, 1, 1, BLOCK, asc.ReduceOrder.ORDER_ONLY_VALUE)
            asc.brcb(new_peak, per_row, TILE // BLOCK, spread)
            asc.max(new_peak, new_peak, peak, rows * BLOCK)
            _by_rows(asc.sub, scores, new_peak, rows, columns, TILE)
            asc.exp(scores, scores, mask=columns, repeat_times=rows, repeat_params=same)
            asc.whole_reduce_sum(per_row, scores, columns, rows, 1, 1, BLOCK)
            asc.brcb(new_mass, per_row, TILE // BLOCK, spread)
            rounded = halves.alloc_tensor(asc.float16)
            narrowing = asc.UnaryRepeatParams(1, 1, asc.ceildiv(columns, 2 * BLOCK), BLOCK)
            asc.cast(rounded, scores, asc.RoundMode.CAST_RINT, mask=columns, repeat_times=rows, repeat_params=narrowing)
            products.free_tensor(scores)
            halves.enque(rounded)
            rounded = halves.deque(asc.float16)
            asc.data_copy_pad(weights_gm, rounded, asc.DataCopyExtParams(rows, columns * 2, 0, (TILE - columns) * 2))
            halves.free_tensor(rounded)

            mixing.set_single_shape(rows, size, columns)
            mixing.set_tensor_a(weights_gm)
            mixing.set_tensor_b(v_gm[(head * keys + first) * size :])
            for _ in mixing.iterate():
                asc.sub(peak, peak, new_peak, rows * BLOCK)  # while the cube core multiplies
                asc.exp(peak, peak, rows * BLOCK)
                asc.mul(mass, mass, peak, rows * BLOCK)
                asc.add(mass, mass, new_mass, rows * BLOCK)
                _by_rows(asc.mul, total, peak, rows, size, size)
                asc.adds(peak, new_peak, 0.0, rows * BLOCK)
                values = products.alloc_tensor(asc.float32)
                mixing.get_tensor_c(values, en_sequential_write=True)
                asc.add(total, total, values, rows * size)
                products.free_tensor(values)
            mixing.end()

        _by_rows(asc.div, total, mass, rows, size, size)
        rounded = halves.alloc_tensor(asc.float16)
        asc.cast(rounded, total, asc.RoundMode.CAST_RINT, rows * size)
        halves.enque(rounded)
        rounded = halves.deque(asc.float16)
        asc.data_copy(out_gm[(head * queries + top) * size :], rounded, rows * size)
        halves.free_tensor(rounded)


def _one_tile(n: int, k: int, b_transposed: bool) -> mt.TCubeTiling:
    tiler, tiling = mt.MatmulApiTiling(), mt.TCubeTiling()
    tiler.set_a_type(mt.TPosition.GM, mt.CubeFormat.ND, mt.DataType.DT_FLOAT16)
    tiler.set_b_type(mt.TPosition.GM, mt.CubeFormat.ND, mt.DataType.DT_FLOAT16, b_transposed)
    tiler.set_c_type(mt.TPosition.VECIN, mt.CubeFormat.ND, mt.DataType.DT_FLOAT)
    tiler.set_shape(TILE, n, k)
    tiler.set_fix_split(TILE, n)
    if tiler.get_tiling(tiling):
        raise ValueError(tiler.failure)
    return tiling


def flash_attention_tiling(head_size: int) -> tuple[mt.TCubeTiling, mt.TCubeTiling]:
    """The tilings of one step's two products: the scores, and the weighted values."""
    return _one_tile(TILE, head_size, True), _one_tile(head_size, TILE, False)


def flash_attention(
    q: NDArray[Any], k: NDArray[Any], v: NDArray[Any], scale: float | None = None
) -> NDArray[np.float16]:
    """Attention over float16 arrays of shape [..., length, head size]. `scale` defaults to 1 / sqrt(head size).

    The head size is a multiple of 16, at most 256. The lengths are free, and that of `q` may differ from the others'.
    """
    q, k, v = np.asarray(q), np.asarray(k), np.asarray(v)
    if not q.dtype == k.dtype == v.dtype == np.float16:
        raise TypeError(f"q, k and v must be float16, not {q.dtype}, {k.dtype} and {v.dtype}")
    if min(q.ndim, k.ndim) < 2 or k.shape != v.shape or q.shape[:-2] + q.shape[-1:] != k.shape[:-2] + k.shape[-1:]:
        raise ValueError(f"the shapes {q.shape}, {k.shape} and {v.shape} may differ only in the length of q")
    (queries, size), keys, heads = q.shape[-2:], k.shape[-2], math.prod(q.shape[:-2])
    if size % 16 or size > MAX_HEAD_SIZE or not (q.size and k.size):
        raise ValueError(f"the head size must be a multiple of 16 up to {MAX_HEAD_SIZE}, and no axis empty: {q.shape}")

    device = host.current_device()
    block_dim = min((heads * -(-queries // TILE) + 1) // 2, device.chip.cube_cores)
    out, weights = device.empty(q.shape, np.float16), device.empty((2 * block_dim, TILE, TILE), np.float16)
    workspace = device.empty(SYSTEM_WORKSPACE_BYTES, np.uint8)
    inputs = [device.to_device(array) for array in (q, k, v)]
    scale = size**-0.5 if scale is None else float(scale)
    tilings = flash_attention_tiling(size)
    flash_attention_kernel[block_dim](*inputs, out, heads, queries, keys, scale, *tilings, weights, workspace)
    return out.numpy()
