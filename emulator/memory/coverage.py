"""Which bytes of a GM allocation have ever been written."""

import numpy as np

from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.memory import intervals
from ascemu.emulator.memory.intervals import Runs
from ascemu.emulator.memory.operand import Operand
from ascemu.emulator.memory.range_map import RangeMap


class Coverage:
    """Stores are only listed. A map of every byte is made if a kernel reads while some are still unwritten."""

    def __init__(self, size_bytes: int) -> None:
        self.size_bytes = size_bytes
        self.complete = size_bytes == 0
        #: The site of the latest host copy that brought unwritten bytes here, or 0.
        self.copy_site = 0
        self._runs = intervals.NOTHING
        self._stores: dict[Operand, list[int]] = {}
        self._map: Array | None = None
        self._ranges: RangeMap[bool] | None = None

    def add(self, runs: Runs) -> None:
        """Marks bytes, counted from the allocation's start, as written."""
        if self.complete:
            return
        runs = intervals.intersection(runs, intervals.span(0, self.size_bytes))
        self._runs = intervals.union(self._runs, runs)
        self._paint(runs)
        self._extend(runs)
        if self._runs.size == self.size_bytes:
            self.complete, self._map, self._ranges = True, None, None
            self._stores.clear()

    def add_range(self, start: int, end: int) -> None:
        self.add(intervals.span(start, end))

    def store(self, operand: Operand, offset: int) -> None:
        """Marks an operand that lies inside the allocation as written."""
        self._stores.setdefault(operand, []).append(offset)
        if self._ranges is not None:
            self._extend(operand.runs.shifted(offset))
        if self._map is not None:
            lanes = True if operand.mask is None else operand.mask[..., None]
            np.copyto(operand.byte_view(self._map, offset), 1, where=lanes)

    def clear(self) -> None:
        """Forgets everything, for memory that is handed to a new owner."""
        self.complete, self._runs, self._stores, self._map = self.size_bytes == 0, intervals.NOTHING, {}, None
        self._ranges = None

    def remove(self, runs: Runs, copy_site: int) -> None:
        """Marks bytes as unwritten, because a copy has put unwritten ones there."""
        self.copy_site = copy_site
        missing = self.missing()
        if intervals.intersection(missing, runs).size < runs.size:
            self.clear()
            self.add(intervals.complement(intervals.union(missing, runs), 0, self.size_bytes))

    def missing(self) -> Runs:
        """The bytes that nothing has written."""
        self.settle()
        return intervals.NOTHING if self.complete else intervals.complement(self._runs, 0, self.size_bytes)

    def settle(self) -> None:
        """Folds the listed stores into runs."""
        stores, self._stores = self._stores, {}
        for operand, offsets in stores.items():
            self.add(footprint(operand, np.array(offsets)))

    def covers(self, operand: Operand, offset: int) -> bool:
        """Whether all of an operand is written. Unlike the map, this takes no memory for each byte."""
        if self._ranges is None:
            self.settle()
            self._ranges = RangeMap()
            self._extend(self._runs)
        covers = self._ranges.covers
        return covers(offset + operand.start, offset + operand.end) or all(
            map(covers, *(edges.tolist() for edges in operand.runs.shifted(offset)))
        )

    def _extend(self, runs: Runs) -> None:
        if self._ranges is not None:
            for start, end in zip(runs.starts.tolist(), runs.ends.tolist(), strict=True):
                self._ranges.mark(start, end, True)

    def byte_map(self) -> Array:
        """1 for each written byte, 0 for the others."""
        if self._map is None:
            self.settle()
            self._map = np.zeros(self.size_bytes, np.uint8)
            self._paint(self._runs)
        return self._map

    def _paint(self, runs: Runs) -> None:
        if self._map is not None:
            for start, end in zip(runs.starts.tolist(), runs.ends.tolist(), strict=True):
                self._map[start:end] = 1


def footprint(operand: Operand, addresses: Array) -> Runs:
    """The bytes that an operand touches from any of many addresses."""
    runs = operand.runs
    if len(runs.starts) == 1:
        return intervals.merged(addresses + runs.starts[0], addresses + runs.ends[0])
    # Tiles that lie side by side merge before their rows are spelt out.
    length = int(runs.ends[0] - runs.starts[0])
    if (runs.ends - runs.starts == length).all():
        first_rows = intervals.merged(addresses, addresses + length)
        return intervals.merged(*((edge[:, None] + runs.starts).ravel() for edge in first_rows))
    return intervals.merged(*((np.unique(addresses)[:, None] + edge).ravel() for edge in runs))
