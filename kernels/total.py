"""The sum of all elements. Each core adds up its share, and after a barrier the first adds up theirs."""

import numpy as np
from numpy.typing import ArrayLike

import ascemu.lang as asc
from ascemu.emulator.hardware.architecture import round_up
from ascemu.host import Device, current_device
from ascemu.host.tiling import largest_tile
from ascemu.kernels._tiles import (
    TileReader,
    TileWriter,
    after_vector,
    as_float32,
    floats,
    own_tiles,
    padded,
    scratch_tensor,
)

__all__ = ["total", "total_kernel"]

_SMALLEST_SHARE = 1024


@asc.jit
def total_kernel(
    x: asc.GlobalAddress, partials: asc.GlobalAddress, y: asc.GlobalAddress, count: int, tile: int
) -> None:
    """`partials` is a float32 for each block. All blocks must run at once, so there are no more than cores."""
    pipe = asc.TPipe()
    source = TileReader(pipe, x, tile)
    sums = scratch_tensor(pipe, asc.float32, tile)
    work = scratch_tensor(pipe, asc.float32, tile)
    asc.duplicate(sums, 0.0, tile)
    after_vector()
    for start, length in own_tiles(count, tile, 32):
        x_local = source.load(start, length)
        asc.add(sums, sums, as_float32(x_local, work, length), length)
        after_vector()
        source.free(x_local)
    own = TileWriter(pipe, partials, 8, 1)
    partial = own.take()
    asc.reduce_sum(partial, sums, work, tile)
    own.store(partial, asc.get_block_idx(), 1)

    asc.sync_all()
    if asc.get_block_idx() == 0:
        everyone = TileReader(pipe, partials, padded(asc.get_block_num(), 4), 1)
        target = TileWriter(pipe, y, 8, 1)
        gathered = everyone.load(0, asc.get_block_num())
        result = target.take()
        asc.reduce_sum(result, gathered, work, asc.get_block_num())
        everyone.free(gathered)
        target.store(result, 0, 1)


def total(x: ArrayLike, *, device: Device | None = None) -> np.float32:
    """The sum in float32. The order of additions is fixed, so the result is the same on every run."""
    array, device = floats("total", x), device or current_device()
    if not array.size:
        return np.float32(0)
    blocks = min(device.chip.vector_cores, -(-array.size // _SMALLEST_SHARE))
    small_buffers = 4 * padded(blocks, 4) + 2 * 32
    tile = largest_tile(device.chip.ub_bytes, [array.dtype] * 2 + [np.dtype(np.float32)] * 2, small_buffers, 64)
    tile = min(tile, round_up(-(-array.size // blocks), 64))
    partials, y = device.empty(blocks, np.float32), device.empty(1, np.float32)
    total_kernel[blocks, device.default_stream](device.to_device(array.ravel()), partials, y, array.size, tile)
    return np.float32(y.numpy()[0])
