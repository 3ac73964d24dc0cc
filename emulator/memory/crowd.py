"""The cells of one memory that lie too thickly to list each other, as the windows of a sliding loop do.

Each byte remembers its latest access instead. That costs as much as the access itself, so it is put off until someone
asks who may be unordered with it.
"""

from functools import lru_cache
from typing import Final, Generic, Protocol, TypeVar

import numpy as np

from ascemu.emulator.clocks import Clock
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.memory.operand import Operand

_NUMBER_BITS: Final = 32


class Stamped(Protocol):
    """What the crowd needs of a cell: its bytes, its pipe, and the seq of its latest access."""

    operand: Operand
    address: int
    start: int
    end: int
    pipe: int
    seq: int


C = TypeVar("C", bound=Stamped)


class _Layer(Generic[C]):
    """The reads, or the writes, of one pipe. They lie within [start, end), and `seq` is the latest."""

    def __init__(self, size: int) -> None:
        self.seq = 0
        self.start, self.end = size, 0
        self.pending: dict[C, None] = {}  # those that `_stamps` lacks
        self._cells: list[C] = []
        self._numbers: dict[C, int] = {}
        self._size = size
        self._stamps: Array | None = None  # for each byte, the seq and the number of a cell

    def latest(self, cell: C) -> C | None:
        """The one that last touched any of a cell's bytes."""
        if self._stamps is None:
            self._stamps = np.zeros(self._size, np.int64)
        for other in sorted(self.pending, key=lambda other: other.seq):
            if other not in self._numbers:
                self._numbers[other] = len(self._cells)
                self._cells.append(other)
            self._stamps[_bytes_of(other)] = other.seq << _NUMBER_BITS | self._numbers[other]
        self.pending.clear()
        stamp = int(self._stamps[_bytes_of(cell)].max())
        return self._cells[stamp % (1 << _NUMBER_BITS)] if stamp else None


def _bytes_of(cell: Stamped) -> slice | Array:
    return slice(cell.start, cell.end) if cell.operand.dense else _offsets(cell.operand) + cell.address


@lru_cache(maxsize=64)
def _offsets(operand: Operand) -> Array:
    starts, ends = operand.runs
    lengths = ends - starts
    offsets: Array = np.repeat(ends - np.cumsum(lengths), lengths) + np.arange(lengths.sum())
    return offsets


class Crowd(Generic[C]):
    """One block's accesses through crowded cells. `clean` has those that are marked as clean."""

    def __init__(self, size: int) -> None:
        self.clean: list[C] = []
        self._size = size
        self._layers: dict[tuple[int, bool], _Layer[C]] = {}

    def note(self, cell: C) -> None:
        """Takes in the access that a cell has just been stamped with."""
        key = cell.pipe, cell.operand.writes
        layer = self._layers.get(key)
        if layer is None:
            layer = self._layers[key] = _Layer(self._size)
        layer.seq = cell.seq
        layer.pending[cell] = None
        if cell.start < layer.start:
            layer.start = cell.start
        if cell.end > layer.end:
            layer.end = cell.end

    def rivals(self, cell: C, clock: Clock, exempt: int) -> list[C]:
        """Each pipe's latest read and write that conflict with a cell, if they are after a clock."""
        found = []
        for (pipe, writes), layer in self._layers.items():
            if layer.seq > clock[pipe] and pipe != exempt and (writes or cell.operand.writes):
                other = layer.latest(cell) if layer.start < cell.end and cell.start < layer.end else None
                if other is not None and other.seq > clock[pipe]:
                    found.append(other)
        return found
