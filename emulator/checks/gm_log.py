"""The record of a launch's accesses to GM, which is checked when the launch ends."""

import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import Final, NamedTuple

import numpy as np

from ascemu.emulator import intervals
from ascemu.emulator.checks.coverage import footprint
from ascemu.emulator.dtypes import Array
from ascemu.emulator.instruction import Operand
from ascemu.emulator.memory import Allocation
from ascemu.emulator.trace import Operations

# Kinds of access.
LOAD: Final = 0
STORE: Final = 1
ATOMIC: Final = 2
LINE: Final = 3  # a whole line of the scalar cache, from its fill to its write-back

#: An access begins at instruction `since` and is over once `seq` is complete; they differ only for cached stores.
#: `mte2`, `mte3` and `fix` are its clock, and `code` is an operation whose instruction has the GM operand.
ENTRY: Final = np.dtype(
    [("address", "<i8")]
    + [(name, "<u4") for name in ("allocation", "code", "site", "block", "since", "seq", "mte2", "mte3", "fix")]
    + [("pipe", "<u2"), ("kind", "<u2")]
)
pack_entry: Final = struct.Struct("<q9I2H").pack


class Footprint(NamedTuple):
    """The bytes of one allocation, counted from its start, that one line of a kernel read or wrote."""

    allocation: Allocation
    site: int
    kind: int
    runs: intervals.Runs


class GlobalLog:
    """Entries are in the order of their effects, which agrees with every order that synchronisation guarantees."""

    def __init__(self, operations: Operations) -> None:
        self.operations = operations
        self.packed = bytearray()
        self.allocations: dict[int, Allocation] = {}
        #: For each store onto bytes that the launch may have stored before, the range that it really changed.
        self.changed: dict[int, tuple[int, int]] = {}
        self.restored = False  # whether any store may overlap another
        self._stored: list[int] = []  # the edges of the ranges stored so far

    def __len__(self) -> int:
        return len(self.packed) // ENTRY.itemsize

    @property
    def entries(self) -> Array:
        return np.frombuffer(self.packed, ENTRY)

    def operand(self, code: int) -> Operand:
        instruction = self.operations[code].instruction
        assert instruction is not None
        return instruction.operands[instruction.gm]

    def stored_before(self, start: int, end: int) -> bool:
        """Notes a store, and says whether it may overlap an earlier one."""
        edges = self._stored
        after = bisect_right(edges, start)
        overlaps = bool(after & 1) or (after < len(edges) and edges[after] < end)
        first, last = bisect_left(edges, start), bisect_right(edges, end)
        edges[first:last] = (start, end)[first & 1 : 2 - (last & 1)]
        self.restored |= overlaps
        return overlaps

    def footprints(self, stores_only: bool = False) -> Iterator[Footprint]:
        """What the launch touched, inside its allocations."""
        entries = self.entries[self.entries["kind"] != LOAD] if stores_only else self.entries
        if not len(entries):
            return
        columns = [entries[field] for field in ("code", "kind", "site", "allocation")]
        order = np.lexsort(columns)
        changes = np.flatnonzero(np.diff(np.stack(columns)[:, order]).any(axis=0)) + 1
        for group in np.split(order, changes):
            code, kind, site, number = (int(column[group[0]]) for column in columns)
            allocation = self.allocations[number]
            if kind != LINE:
                runs = footprint(self.operand(code), entries["address"][group] - allocation.start)
                if runs.starts[0] < 0 or runs.ends[-1] > allocation.size_bytes:
                    runs = intervals.intersection(runs, intervals.span(0, allocation.size_bytes))
                yield Footprint(allocation, site, kind, runs)
