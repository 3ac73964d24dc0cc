"""y = GELU(x), in its tanh form."""

from typing import Any

from numpy.typing import ArrayLike, NDArray

import ascemu.lang as asc
from ascemu.host import Device, current_device, library_tiling
from ascemu.kernels._tiles import floats, map_tiles, plan_elementwise

__all__ = ["gelu", "gelu_kernel"]


def _precise_gelu(y: asc.LocalTensor, x: asc.LocalTensor, count: int, scratch: asc.LocalTensor) -> None:
    asc.adv.gelu(y, x, count, scratch, high_precision=True)


@asc.jit
def gelu_kernel(x: asc.GlobalAddress, y: asc.GlobalAddress, total: int, tile: int, scratch_bytes: int) -> None:
    """The blocks take equal shares of `total` elements, in tiles of `tile`."""
    map_tiles(_precise_gelu, x, y, total, tile, scratch_bytes)


def gelu(x: ArrayLike, *, device: Device | None = None) -> NDArray[Any]:
    """GELU of a float16 or float32 array of any shape, computed on `device` or else on the current one."""
    array, device = floats("gelu", x), device or current_device()
    if not array.size:
        return array.copy()

    def scratch_for(tile: int) -> int:
        return library_tiling.tmp_size("gelu", tile, array.itemsize).max_bytes

    blocks, tile = plan_elementwise(device, array, scratch_for)
    y = device.empty(array.size, array.dtype)
    gelu_kernel[blocks, device.default_stream](device.to_device(array.ravel()), y, array.size, tile, scratch_for(tile))
    return y.numpy().reshape(array.shape)
