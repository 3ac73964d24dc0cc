"""Variables that the source declares `__gm__`. On a card the loader puts them in GM."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ascemu import host
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import NotEmulated


class Table(NamedTuple):
    name: str
    pointer: int
    size_bytes: int
    is_constant: bool


class Tables:
    """Each is copied into GM when a kernel first names it there."""

    def __init__(self, device: host.Device, read: Callable[[int, int], bytes]) -> None:
        self._device, self._read = device, read
        self._copies: dict[Table, int] = {}

    def offset_of(self, pointer: int, tables: Sequence[Table]) -> int | None:
        """If a pointer is into one of `tables`, the offset in the arena of the same byte of the copy."""
        table = next((t for t in tables if 0 <= pointer - t.pointer < t.size_bytes), None)
        if table is None:
            return None
        if not table.is_constant:
            raise NotEmulated(f"a tensor over the __gm__ variable {table.name}, which is not const,")
        if table not in self._copies:
            machine = self._device.machine
            allocation = self._device.heap.allocate(table.size_bytes, sites.UNKNOWN)
            allocation.written.add_range(0, table.size_bytes)
            data = np.frombuffer(self._read(table.pointer, table.size_bytes), np.uint8)
            machine.arena.bytes[allocation.start : allocation.start + table.size_bytes] = data
            self._copies[table] = allocation.start
        return self._copies[table] + pointer - table.pointer
