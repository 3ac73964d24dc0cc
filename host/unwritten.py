"""Which bytes of an allocation nothing has written, although the host's writes through pointers are not seen."""

from __future__ import annotations

import errno
import mmap
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final

import numpy as np

from ascemu.emulator.hardware.architecture import round_up
from ascemu.emulator.machine import Machine
from ascemu.emulator.memory import intervals
from ascemu.emulator.memory.allocations import Allocation
from ascemu.emulator.memory.arena import Arena
from ascemu.emulator.memory.intervals import Runs

# The usual poison reads as -1, which C++ programs often write on purpose. Their pinned memory gets this pattern
# instead: no program writes it, and it is still NaN in every floating-point type.
_SIGNATURE: Final = np.frombuffer(bytes.fromhex("f5ff97ffb3fffaff"), np.uint32)


def unwritten(machine: Machine, allocation: Allocation, start: int, end: int) -> Runs:
    """The runs in a range that nothing is known to have written.

    A write through a raw pointer is not recorded, so a byte also counts as written if it no longer holds poison.
    """
    runs = _uncovered(machine, allocation, start, end)
    if not machine.values or not runs.size:
        return runs
    fresh = intervals.where(allocation.bytes[start:end] == machine.gm.fresh_byte).shifted(start)
    intact = intervals.intersection(runs, fresh)
    # A short stretch of poison inside spoilt bytes is more likely part of a value.
    keep = (intact.ends - intact.starts >= 8) | (np.isin(intact.starts, runs.starts) & np.isin(intact.ends, runs.ends))
    return Runs(intact.starts[keep], intact.ends[keep])


def _uncovered(machine: Machine, allocation: Allocation, start: int, end: int) -> Runs:
    if allocation.written.complete or not machine.checks:
        return intervals.NOTHING
    return intervals.intersection(allocation.written.missing(), intervals.span(start, end))


class HostMemory:
    """Follows the unwritten bytes of host memory. `raw` has the allocations that C++ writes, always unseen."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self.raw: set[Allocation] = set()

    def prepare_for_raw_writes(self, allocation: Allocation) -> None:
        """Fills an allocation so that `reading` can tell later which bytes the program never wrote.

        With poison, those bytes still hold the signature. With zeros, they lie in pages that do not exist yet, since
        the system makes a page only when it is first touched.
        """
        gm = self._machine.gm
        if not gm.holds(allocation.size_bytes):
            allocation.written.add_range(0, allocation.size_bytes)
        elif gm.is_zeroed:
            gm.arena.release(allocation.start, allocation.padded_end)
        else:
            self._words(allocation, 0, allocation.size_bytes)[:] = _SIGNATURE
        self.raw.add(allocation)

    @contextmanager
    def reading(self, allocation: Allocation, start: int, end: int) -> Iterator[Runs]:
        """Surrounds a copy from any allocation, and gives the bytes of the range that are unwritten."""
        if allocation not in self.raw:
            yield unwritten(self._machine, allocation, start, end)
            return
        gm, runs = self._machine.gm, _uncovered(self._machine, allocation, start, end)
        if not runs.size:
            yield runs
        elif gm.is_zeroed:
            holes = _holes(gm.arena, allocation.start + start, allocation.start + end)
            yield intervals.intersection(runs, holes.shifted(-allocation.start))
            for first, last in zip(holes.starts.tolist(), holes.ends.tolist(), strict=True):
                gm.arena.release(first, last)  # reading them has made them exist
        else:
            yield intervals.intersection(runs, self._signed(allocation, start, end))

    def _words(self, allocation: Allocation, start: int, end: int) -> np.ndarray[tuple[int, ...], np.dtype[np.uint32]]:
        """The aligned 8 bytes around each byte of a range, in halves. The last may reach into the padding."""
        arena = self._machine.arena.bytes[allocation.start + start // 8 * 8 : allocation.start + round_up(end, 8)]
        return arena.view(np.uint32).reshape(-1, 2)

    def _signed(self, allocation: Allocation, start: int, end: int) -> Runs:
        """Where the signature is intact for 8 bytes or more, since 4 could be chance."""
        start = max(start - 8, 0) // 8 * 8
        halves = intervals.where((self._words(allocation, start, end + 8) == _SIGNATURE).reshape(-1))
        long = halves.ends - halves.starts >= 2
        return Runs(start + 4 * halves.starts[long], start + 4 * halves.ends[long])


def _holes(arena: Arena, start: int, end: int) -> Runs:
    """The pages around a range that nothing has touched."""
    at, end, edges = start - start % mmap.PAGESIZE, round_up(end, mmap.PAGESIZE), []
    while at < end and (hole := os.lseek(arena.fd, at, os.SEEK_HOLE)) < end:
        try:
            at = min(os.lseek(arena.fd, hole, os.SEEK_DATA), end)
        except OSError as error:
            if error.errno != errno.ENXIO:  # which says that no data follows
                raise
            at = end
        edges.append((hole, at))
    return Runs(*np.array(edges, np.int64).reshape(-1, 2).T)
