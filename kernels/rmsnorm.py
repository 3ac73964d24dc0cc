"""RMSNorm along the last axis. Rows that fit in UB go whole; longer ones are read twice, a piece at a time."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

import ascemu.lang as asc
from ascemu.host import Device, UsageError, current_device, library_tiling
from ascemu.host.tiling import largest_tile
from ascemu.kernels._tiles import (
    MOST_ROWS,
    TileReader,
    TileWriter,
    after_vector,
    as_float32,
    floats,
    order,
    own_tiles,
    padded,
    pieces,
    scratch_tensor,
)

__all__ = ["long_rmsnorm_kernel", "rmsnorm", "rmsnorm_kernel"]


@asc.jit
def rmsnorm_kernel(
    x: asc.GlobalAddress,
    gamma: asc.GlobalAddress,
    y: asc.GlobalAddress,
    rows: int,
    epsilon: float,
    tiling: asc.adv.RmsNormTiling,
    scratch_bytes: int,
) -> None:
    """The tiling describes a full tile."""
    length, tile_rows = tiling.original_h_length, tiling.s_length
    pipe = asc.TPipe()
    source = TileReader(pipe, x, tile_rows * tiling.h_length)
    target = TileWriter(pipe, y, tile_rows * tiling.h_length)
    weights = TileReader(pipe, gamma, tiling.h_length, 1)
    scratch = scratch_tensor(pipe, asc.uint8, scratch_bytes)
    gamma_local = weights.load(0, length)
    for first, count in own_tiles(rows, tile_rows):
        x_local = source.load(first * length, length, count)
        y_local = target.take()
        tiling.s_length = count
        asc.adv.rmsnorm(y_local, x_local, gamma_local, epsilon, tiling, scratch)
        source.free(x_local)
        target.store(y_local, first * length, length, count)
    weights.free(gamma_local)


@asc.jit
def long_rmsnorm_kernel(
    x: asc.GlobalAddress,
    gamma: asc.GlobalAddress,
    y: asc.GlobalAddress,
    rows: int,
    epsilon: float,
    length: int,
    tile: int,
) -> None:
    """For rows that do not fit in UB. Each is read in pieces of `tile` elements."""
    pipe = asc.TPipe()
    source = TileReader(pipe, x, tile)
    weights = TileReader(pipe, gamma, tile)
    target = TileWriter(pipe, y, tile)
    sums = scratch_tensor(pipe, asc.float32, tile)
    work = scratch_tensor(pipe, asc.float32, tile)
    scale = scratch_tensor(pipe, asc.float32, 8)
    for row, _ in own_tiles(rows, 1):
        asc.duplicate(sums, 0.0, tile)
        after_vector()
        for start, count in pieces(length, tile):
            x_local = source.load(row * length + start, count)
            values = as_float32(x_local, work, count)
            asc.mul_add_dst(sums, values, values, count)
            after_vector()
            source.free(x_local)
        asc.reduce_sum(scale, sums, work, tile)
        after_vector()
        asc.muls(scale, scale, _reciprocal(length), 1)
        after_vector()
        asc.adds(scale, scale, epsilon, 1)
        after_vector()
        asc.sqrt(scale, scale, 1)
        asc.duplicate(work, 1.0, 1)
        after_vector()
        asc.div(scale, work, scale, 1)
        order(pipe, asc.HardEvent.V_S)
        inverse = scale.get_value(0)
        order(pipe, asc.HardEvent.S_V)
        for start, count in pieces(length, tile):
            x_local = source.load(row * length + start, count)
            gamma_local = weights.load(start, count)
            y_local = target.take()
            asc.muls(sums, as_float32(x_local, sums, count), inverse, count)
            after_vector()
            if y.dtype is asc.float32:
                asc.mul(y_local, sums, gamma_local, count)
            else:
                asc.mul(sums, sums, as_float32(gamma_local, work, count), count)
                after_vector()
                asc.cast(y_local, sums, asc.RoundMode.CAST_NONE, count)
            after_vector()
            source.free(x_local)
            weights.free(gamma_local)
            target.store(y_local, row * length + start, count)


def _reciprocal(length: int) -> float:
    """Outside the kernel, where dividing by a run-time integer would be integer division."""
    return 1 / length


def rmsnorm(x: ArrayLike, gamma: ArrayLike, epsilon: float = 1e-6, *, device: Device | None = None) -> NDArray[Any]:
    """x / sqrt(mean(x^2) + epsilon) x gamma. `epsilon` is rounded to the type of `x`, as the library takes it."""
    array, weights, device = floats("rmsnorm", x, 1), floats("rmsnorm", gamma), device or current_device()
    length, size, ub_bytes = array.shape[-1], array.itemsize, device.chip.ub_bytes
    if weights.shape != (length,) or weights.dtype != array.dtype:
        raise UsageError(f"gamma must be {length} {array.dtype}, not {weights.dtype} of shape {weights.shape}")
    if not array.size:
        return array.copy()
    rows, pitch = array.size // length, padded(length, size)
    blocks = min(device.chip.vector_cores, rows)
    y = device.empty(array.shape, array.dtype)
    arguments = device.to_device(array), device.to_device(weights), y, rows, float(array.dtype.type(epsilon))

    row_bytes = 4 * pitch * size + library_tiling.rmsnorm_tmp_size((1, 1, pitch), size).max_bytes
    tile = min(max(ub_bytes - pitch * size, 0) // row_bytes, -(-rows // blocks), MOST_ROWS)
    if tile:
        scratch_bytes = library_tiling.rmsnorm_tmp_size((1, tile, pitch), size).max_bytes
        tiling = library_tiling.rmsnorm_tiling((1, tile, pitch), size, scratch_bytes, length)
        rmsnorm_kernel[blocks, device.default_stream](*arguments, tiling, scratch_bytes)
    else:
        tile = largest_tile(ub_bytes - 32, [array.dtype] * 6 + [np.dtype(np.float32)] * 2)
        long_rmsnorm_kernel[blocks, device.default_stream](*arguments, length, tile)
    return y.numpy()
