"""Arrays in a device's GM."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ascemu.emulator.dtypes import Array, DataType

if TYPE_CHECKING:
    from ascemu.host.device import Device


class DeviceBuffer:
    def __init__(self, device: "Device", shape: int | Sequence[int], dtype: Any, site: int, *, poison: bool) -> None:
        self.device = device
        self.shape = tuple(int(n) for n in np.atleast_1d(shape))
        self.dtype = dtype.numpy if isinstance(dtype, DataType) else np.dtype(dtype)
        self.size = math.prod(self.shape)
        self.allocation = device.machine.gm.allocate(self.size * self.dtype.itemsize, site, poison=poison)

    def view(self) -> Array:
        return self.allocation.bytes.view(self.dtype).reshape(self.shape)

    def numpy(self) -> Array:
        """A copy on the host, once the device has finished its work."""
        self.device.synchronize()
        return self.view().copy()
