"""Variables that the source declares `__gm__`. On a card the loader puts them in GM."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import NotEmulated

if TYPE_CHECKING:
    from ascemu.cpp.programs.program import Program


class Table(NamedTuple):
    name: str
    pointer: int
    size_bytes: int
    is_constant: bool


class Tables:
    """Each is copied into GM when a kernel first names it there."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._copies: dict[Table, int] = {}

    def offset_of(self, pointer: int) -> int | None:
        """Where in the arena the copy of what a pointer points to is, if that is in such a variable."""
        program = self._program
        table = next((t for t in program.entries().tables if 0 <= pointer - t.pointer < t.size_bytes), None)
        if table is None:
            return None
        if not table.is_constant:
            raise NotEmulated(f"a tensor over the __gm__ variable {table.name}, which is not const,")
        if table not in self._copies:
            machine = program.device.machine
            allocation = program.device.heap.allocate(table.size_bytes, sites.UNKNOWN)
            allocation.written.add_range(0, table.size_bytes)
            data = np.frombuffer(program.read(table.pointer, table.size_bytes), np.uint8)
            machine.arena.bytes[allocation.start : allocation.start + table.size_bytes] = data
            self._copies[table] = allocation.start
        return self._copies[table] + pointer - table.pointer
