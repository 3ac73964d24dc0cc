"""y = psi(x), with scratch from the calculator or any size between its minimum and maximum."""

from typing import Any

from numpy.typing import ArrayLike, NDArray

import ascemu.lang as asc
from ascemu.host import Device, UsageError, current_device, digamma_tmp_size
from ascemu.kernels._tiles import floats, map_tiles, plan_elementwise

__all__ = ["digamma", "digamma_kernel"]


@asc.jit
def digamma_kernel(x: asc.GlobalAddress, y: asc.GlobalAddress, total: int, tile: int, scratch_bytes: int) -> None:
    """The blocks take equal shares of `total` elements, in tiles of `tile`."""
    map_tiles(asc.adv.digamma, x, y, total, tile, scratch_bytes)


def digamma(x: ArrayLike, *, scratch_bytes: int | None = None, device: Device | None = None) -> NDArray[Any]:
    """Each core has `scratch_bytes` of scratch: by default enough to take a tile in one pass."""
    array, device = floats("digamma", x), device or current_device()
    least = digamma_tmp_size(1, array.itemsize).min_bytes
    most = device.chip.ub_bytes - 4 * 32 * array.itemsize
    if scratch_bytes is not None and not least <= scratch_bytes <= most:
        raise UsageError(f"digamma of {array.dtype} needs from {least} to {most} bytes of scratch, not {scratch_bytes}")
    if not array.size:
        return array.copy()

    def scratch_for(tile: int) -> int:
        return scratch_bytes or digamma_tmp_size(tile, array.itemsize).max_bytes

    blocks, tile = plan_elementwise(device, array, scratch_for)
    y = device.empty(array.size, array.dtype)
    digamma_kernel[blocks, device.default_stream](
        device.to_device(array.ravel()), y, array.size, tile, scratch_for(tile)
    )
    return y.numpy().reshape(array.shape)
