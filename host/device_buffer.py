"""Arrays in a device's GM."""

from __future__ import annotations

from typing import Any, NoReturn

import numpy as np

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.hardware.dtypes import Array
from ascemu.host.buffer import BaseBuffer
from ascemu.host.copies import Copy
from ascemu.host.turns import takes_turn


class DeviceBuffer(BaseBuffer):
    """An array in GM. Indexing its first axis gives a view."""

    in_gm = True

    def __getitem__(self, index: int | slice) -> DeviceBuffer:
        if not isinstance(index, int | np.integer | slice):
            raise UsageError(
                "a device buffer is indexed by a number or a slice of its first axis; or call numpy() first"
            )
        return self._rows(index)

    def __setitem__(self, index: object, value: object) -> NoReturn:
        raise UsageError("the host cannot assign to GM; use device.copy(buffer[a:b], array) or device.memset")

    @takes_turn
    def numpy(self) -> Array:
        """Synchronise the device, and download a copy."""
        self.device.synchronize()
        array = np.empty(self.shape, self.dtype)
        Copy.between(self.device, array, self, sites.caller()).block()
        self.device.raise_errors()
        return array

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise UsageError("the host cannot see GM without copying it")
        return np.asarray(self.numpy(), dtype)
