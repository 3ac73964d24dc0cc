"""The record of a launch's accesses to GM, which is checked when the launch ends."""

import struct
from collections.abc import Hashable, Iterator
from typing import Final, NamedTuple

import numpy as np

from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.memory import intervals
from ascemu.emulator.memory.allocations import Allocation
from ascemu.emulator.memory.coverage import footprint
from ascemu.emulator.memory.operand import Operand
from ascemu.emulator.memory.range_map import RangeMap
from ascemu.emulator.trace import Operations

# Kinds of access.
LOAD: Final = 0
STORE: Final = 1
ATOMIC: Final = 2
LINE: Final = 3  # a whole line of the scalar cache, from its fill to its write-back

_MAX_BANDS: Final = 1024

#: An access begins at instruction `since` and is over once `seq` is complete; they differ only for cached stores.
#: `mte2`, `mte3` and `fix` are its clock, and `code` is an operation whose instruction has the GM operand.
ENTRY: Final = np.dtype(
    [("address", "<i8")]
    + [(name, "<u4") for name in ("allocation", "code", "site", "block", "since", "seq", "mte2", "mte3", "fix")]
    + [("pipe", "u1"), ("kind", "u1"), ("variant", "<u2")]
)
pack_entry: Final = struct.Struct("<q9I2BH").pack

_variants: dict[Hashable, int] = {}


def variant_of(atomic: Hashable) -> int:
    """A number for an atomic mode. Atomic stores commute only if they have the same operation and type."""
    return _variants.setdefault(atomic, len(_variants) + 1)


def mode_of(variant: int) -> Hashable:
    """The atomic mode that has this number, if any."""
    return next((mode for mode, number in _variants.items() if number == variant), None)


class Footprint(NamedTuple):
    """The bytes of one allocation, counted from its start, that one line of a kernel read or wrote."""

    allocation: Allocation
    site: int
    kind: int
    runs: intervals.Runs
    variant: int


def _claim(stored: RangeMap[bool], start: int, end: int) -> bool:
    """Adds a range to a set, and says whether it overlapped any that was there."""
    overlaps = stored.overlaps(start, end)
    stored.assign(start, end, True)
    return overlaps


class _TileGrid:
    """Stores as rectangles of a matrix, so that tiles side by side are known to be apart without listing their rows."""

    def __init__(self, operand: Operand) -> None:
        self._pitch = operand.rectangle[0]
        self._rows: dict[tuple[int, int], RangeMap[bool]] = {}  # for each band of columns, the rows stored
        self._neighbours: dict[tuple[int, int], list[RangeMap[bool]]] = {}  # those of the other bands that overlap it

    def fits(self, operand: Operand, offset: int) -> bool:
        pitch, _, width = operand.rectangle
        return 0 < pitch == self._pitch and offset % pitch + width <= pitch and len(self._rows) < _MAX_BANDS

    def claim(self, operand: Operand, offset: int) -> bool:
        pitch, height, width = operand.rectangle
        row, column = divmod(offset, pitch)
        band = column, column + width
        if band not in self._rows:
            others = [other for other in self._rows if other[0] < band[1] and band[0] < other[1]]
            self._neighbours[band] = [self._rows[other] for other in others]
            self._rows[band] = RangeMap()
            for other in others:
                self._neighbours[other].append(self._rows[band])
        overlaps = _claim(self._rows[band], row, row + height)
        for rows in self._neighbours[band]:
            overlaps |= rows.overlaps(row, row + height)
        return overlaps


class GlobalLog:
    """Entries are in the order of their effects, which agrees with every order that synchronisation guarantees."""

    def __init__(self, operations: Operations) -> None:
        self.operations = operations
        self.packed = bytearray()
        self.allocations: dict[int, Allocation] = {}
        #: For each store onto bytes that the launch may have stored before, the range that it really changed.
        self.changed: dict[int, tuple[int, int]] = {}
        self.restored = False  # whether any store may overlap another
        self._stored: RangeMap[bool] = RangeMap()  # the ranges stored so far, gaps between rows included
        self._gapless = True
        self._tilings: dict[Allocation, _TileGrid | None] = {}  # None once its stores are not all tiles of one matrix

    def __len__(self) -> int:
        return len(self.packed) // ENTRY.itemsize

    @property
    def entries(self) -> Array:
        return np.frombuffer(self.packed, ENTRY)

    def stored_to(self) -> list[Allocation]:
        return list(self._tilings)

    def operand(self, code: int) -> Operand:
        instruction = self.operations[code].instruction
        assert instruction is not None
        return instruction.operands[instruction.gm]

    def stored_before(self, allocation: Allocation, operand: Operand, address: int) -> bool:
        """Notes a store, and says whether it may overlap an earlier one."""
        start = address + operand.start
        overlaps = _claim(self._stored, start, address + operand.end)
        if operand.dense:
            self._tilings[allocation] = None
        else:
            self._gapless = False
            if allocation not in self._tilings:
                self._tilings[allocation] = _TileGrid(operand)
            tiling = self._tilings[allocation]
            if tiling is not None and tiling.fits(operand, start - allocation.start):
                overlaps = tiling.claim(operand, start - allocation.start)
            else:
                self._tilings[allocation] = None
        self.restored |= overlaps
        return overlaps

    def add_scattered(self, allocation: Allocation, entry: bytes, runs: intervals.Runs, codes: Array) -> None:
        """Adds an entry for each of many ranges. They differ only in their addresses and codes."""
        if not len(codes):
            return
        entries = np.frombuffer(bytearray(entry) * len(codes), ENTRY)
        entries["address"], entries["code"] = runs.starts, codes
        self.packed += entries.tobytes()
        self.allocations[allocation.number] = allocation
        if entries["kind"][0] == STORE:
            self.restored |= _claim(self._stored, int(runs.starts[0]), int(runs.ends[-1]))
            self._gapless &= len(codes) == 1
            self._tilings[allocation] = None
        elif entries["kind"][0] == LINE:
            self.restored = True

    def filled_all(self) -> bool:
        """Whether the launch is known to have stored every byte of each allocation that it stored to."""
        return self._gapless and all(self._stored.covers(each.start, each.end) for each in self._tilings)

    def footprints(self, stores_only: bool = False) -> Iterator[Footprint]:
        """What the launch touched, inside its allocations."""
        entries = self.entries[np.isin(self.entries["kind"], (STORE, ATOMIC))] if stores_only else self.entries
        if not len(entries):
            return
        columns = [entries[field] for field in ("code", "kind", "variant", "site", "allocation")]
        order = np.lexsort(columns)
        changes = np.flatnonzero(np.diff(np.stack(columns)[:, order]).any(axis=0)) + 1
        for group in np.split(order, changes):
            code, kind, variant, site, number = (int(column[group[0]]) for column in columns)
            allocation = self.allocations[number]
            runs = footprint(self.operand(code), entries["address"][group] - allocation.start)
            if runs.starts[0] < 0 or runs.ends[-1] > allocation.size_bytes:
                runs = intervals.intersection(runs, intervals.span(0, allocation.size_bytes))
            yield Footprint(allocation, site, kind, runs, variant)
