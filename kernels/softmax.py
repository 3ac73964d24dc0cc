"""Softmax along the last axis. Rows that fit in UB go whole; longer ones are read twice, a piece at a time."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

import ascemu.lang as asc
from ascemu.host import Device, current_device, library_tiling
from ascemu.host.tiling import largest_tile
from ascemu.kernels._tiles import (
    MOST_ROWS,
    TileReader,
    TileWriter,
    after_vector,
    floats,
    own_tiles,
    padded,
    pieces,
    scratch_tensor,
)

__all__ = ["long_softmax_kernel", "softmax", "softmax_kernel"]

_LOWEST = float(np.finfo(np.float32).min)


@asc.jit
def softmax_kernel(
    x: asc.GlobalAddress, y: asc.GlobalAddress, rows: int, length: int, tile_rows: int, scratch_bytes: int
) -> None:
    """For rows that fit in UB. A tile is `tile_rows` whole rows."""
    pitch = padded(length, x.dtype.sizeof())
    pipe = asc.TPipe()
    source = TileReader(pipe, x, tile_rows * pitch)
    target = TileWriter(pipe, y, tile_rows * pitch)
    scratch = scratch_tensor(pipe, asc.uint8, scratch_bytes)
    for first, count in own_tiles(rows, tile_rows):
        x_local = source.load(first * length, length, count)
        y_local = target.take()
        shape = asc.adv.SoftMaxShapeInfo(count, pitch, count, length)
        asc.adv.softmax(y_local, None, None, x_local, asc.adv.SoftmaxTiling(), scratch, shape_info=shape)
        source.free(x_local)
        target.store(y_local, first * length, length, count)


@asc.jit
def long_softmax_kernel(
    x: asc.GlobalAddress, y: asc.GlobalAddress, rows: int, length: int, tile: int, scratch_bytes: int
) -> None:
    """For rows that do not fit in UB. Each is read in pieces of `tile` elements."""
    pipe = asc.TPipe()
    source = TileReader(pipe, x, tile)
    target = TileWriter(pipe, y, tile)
    scratch = scratch_tensor(pipe, asc.uint8, scratch_bytes)
    total = scratch_tensor(pipe, asc.float32, 8)
    top = scratch_tensor(pipe, asc.float32, 8)
    rescale = scratch_tensor(pipe, x.dtype, 32 // x.dtype.sizeof())
    tiling = asc.adv.SoftmaxTiling()
    for row, _ in own_tiles(rows, 1):
        asc.duplicate(total, 0.0, 8)
        asc.duplicate(top, _LOWEST, 8)  # finite, so that a piece that is all -inf adds 0
        after_vector()
        for start, count in pieces(length, tile):
            x_local = source.load(row * length + start, count)
            shape = asc.adv.SoftMaxShapeInfo(1, padded(count, x.dtype.sizeof()), 1, count)
            asc.adv.softmax_flash_v2(
                x_local, total, top, x_local, rescale, total, top, tiling, scratch, is_update=True, shape_info=shape
            )
            source.free(x_local)
        for start, count in pieces(length, tile):
            x_local = source.load(row * length + start, count)
            y_local = target.take()
            shape = asc.adv.SoftMaxShapeInfo(1, padded(count, x.dtype.sizeof()), 1, count)
            asc.adv.simple_softmax(y_local, total, top, x_local, tiling, scratch, shape_info=shape)
            source.free(x_local)
            target.store(y_local, row * length + start, count)


def softmax(x: ArrayLike, *, device: Device | None = None) -> NDArray[Any]:
    """Softmax along the last axis of a float16 or float32 array, on `device` or else on the current one."""
    array, device = floats("softmax", x, 1), device or current_device()
    if not array.size:
        return array.copy()
    length, size, ub_bytes = array.shape[-1], array.itemsize, device.chip.ub_bytes
    rows, pitch = array.size // length, padded(length, size)
    blocks = min(device.chip.vector_cores, rows)

    def row_scratch(columns: int) -> int:
        return library_tiling.softmax_tmp_size(columns, size).min_bytes

    tile = min(ub_bytes // (4 * pitch * size + row_scratch(pitch)), -(-rows // blocks), MOST_ROWS)
    if tile:
        kernel, scratch_bytes = softmax_kernel, tile * row_scratch(pitch)
    else:
        tile = largest_tile(ub_bytes - 3 * 32, [array.dtype] * 4, row_scratch)
        kernel, scratch_bytes = long_softmax_kernel, row_scratch(tile)
    y = device.empty(array.shape, array.dtype)
    kernel[blocks, device.default_stream](device.to_device(array), y, rows, length, tile, scratch_bytes)
    return y.numpy()
