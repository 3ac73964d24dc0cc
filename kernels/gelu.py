"""y = GELU(x), in its tanh form."""

from typing import Any

from numpy.typing import ArrayLike, NDArray

import ascemu.lang as asc
from ascemu.host import Device, current_device, library_tiling
from ascemu.kernels._tiles import TileReader, TileWriter, floats, own_tiles, plan_elementwise, scratch_tensor

__all__ = ["gelu", "gelu_kernel"]


@asc.jit
def gelu_kernel(x: asc.GlobalAddress, y: asc.GlobalAddress, total: int, tile: int, scratch_bytes: int) -> None:
    pipe = asc.TPipe()
    source = TileReader(pipe, x, tile)
    target = TileWriter(pipe, y, tile)
    scratch = scratch_tensor(pipe, asc.uint8, scratch_bytes)
    for start, count in own_tiles(total, tile, 32):
        x_local = source.load(start, count)
        y_local = target.take()
        asc.adv.gelu(y_local, x_local, count, scratch, high_precision=True)
        source.free(x_local)
        target.store(y_local, start, count)


def gelu(x: ArrayLike, *, device: Device | None = None) -> NDArray[Any]:
    array, device = floats("gelu", x), device or current_device()
    if not array.size:
        return array.copy()

    def scratch_for(tile: int) -> int:
        return library_tiling.tmp_size("gelu", tile, array.itemsize).max_bytes

    blocks, tile = plan_elementwise(device, array, scratch_for)
    y = device.empty(array.size, array.dtype)
    gelu_kernel[blocks, device.default_stream](device.to_device(array.ravel()), y, array.size, tile, scratch_for(tile))
    return y.numpy().reshape(array.shape)
