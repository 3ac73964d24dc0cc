"""The allocations of GM, within a device's arena."""

import mmap
from bisect import bisect_right

from ascemu.emulator.diagnostics.errors import AscemuError
from ascemu.emulator.hardware.architecture import GM, POISON, round_up
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.memory.arena import Arena
from ascemu.emulator.memory.coverage import Coverage
from ascemu.emulator.memory.range_map import RangeMap
from ascemu.emulator.memory.tensor import FREED, MemoryRange

# Allocations lie far apart, so that a pointer that strays from one is not taken for a pointer into the next.
_GUARD_BYTES = 1 << 20
# Masked-off lanes of a view may lie this far beyond the memory that the view starts in.
_SLACK_BYTES = 1 << 30
#: In timing-only mode, allocations and host copies up to this size still hold values.
SMALL_BYTES = 1 << 20


class OutOfMemory(AscemuError, MemoryError):
    """GM has no room for an allocation."""


class Allocation(MemoryRange):
    """A range of GM. The runtime pads it to `padded_end`; `written` knows which of its bytes hold anything."""

    __slots__ = ("bytes", "changed_cycle", "lingers", "name", "number", "padded_end", "written")

    def __init__(self, arena: Arena, number: int, start: int, size_bytes: int, site: int, name: str) -> None:
        super().__init__(GM, start, start + size_bytes, site)
        self.number = number
        self.name = name
        self.changed_cycle = 0  # when a copy or a launch last wrote to it
        self.lingers = False  # freed, but still there for the work that was enqueued before
        self.padded_end = start + round_up(size_bytes) + 32
        self.bytes: Array = arena.bytes[start : self.end]
        self.written = Coverage(size_bytes)

    @property
    def size_bytes(self) -> int:
        return self.end - self.start

    @property
    def is_there(self) -> bool:
        """Whether a kernel finds its values."""
        return not self.state or self.lingers


class GlobalMemory:
    """Hands out GM. Addresses are reused as late as possible, so that a stale pointer is recognised as one."""

    def __init__(self, reserved_bytes: int, capacity_bytes: int, values: bool, is_zeroed: bool = False) -> None:
        #: Whether unwritten bytes hold 0 rather than poison. Reading them is then only a warning.
        self.is_zeroed = is_zeroed
        self.fresh_byte = 0 if is_zeroed else POISON
        self.capacity_bytes = capacity_bytes
        self.used_bytes = 0
        self._values = values
        self.skipped: RangeMap[bool] = (
            RangeMap()
        )  # in timing-only mode, the bytes that lack the values that they would have
        self._first = self._next = round_up(reserved_bytes + _GUARD_BYTES, _GUARD_BYTES)
        self._last = self._first + 2 * capacity_bytes + _SLACK_BYTES
        self.arena = Arena(self._last + _SLACK_BYTES)
        self._starts: list[int] = []
        self._allocations: list[Allocation] = []  # by address, freed ones included
        self._count = 0

    def allocate(self, size_bytes: int, site: int, name: str = "", *, poison: bool = True) -> Allocation:
        """New GM, which holds the fresh byte unless the caller is about to fill it."""
        padded = round_up(size_bytes) + 32
        start = self._find_room(padded) if self.used_bytes + padded <= self.capacity_bytes else None
        if start is None:
            raise OutOfMemory(
                f"no room for {size_bytes} bytes: {self.used_bytes} of GM's {self.capacity_bytes} are in use"
            )
        self._count += 1
        allocation = Allocation(self.arena, self._count, start, size_bytes, site, name)
        first, last = bisect_right(self._starts, start - 1), bisect_right(self._starts, start + padded)
        self._starts[first:last], self._allocations[first:last] = [start], [allocation]
        self._next = round_up(allocation.padded_end + _GUARD_BYTES // 2, _GUARD_BYTES // 2)
        self.used_bytes += padded
        if not self.holds(size_bytes):
            self.skipped.mark(start, allocation.padded_end, True)
        elif poison:
            self.arena.fill(start, allocation.padded_end, self.fresh_byte)
        else:
            self.arena.bytes[allocation.end : allocation.padded_end] = self.fresh_byte
        return allocation

    def holds(self, size_bytes: int) -> bool:
        """Whether an allocation or a host copy of this size has values, and so takes memory."""
        return self._values or size_bytes <= SMALL_BYTES

    def zero(self, start: int, end: int) -> None:
        """Clears a range of several pages without taking memory for them."""
        first, last = round_up(start, mmap.PAGESIZE), end - end % mmap.PAGESIZE
        self.arena.bytes[start:first] = self.arena.bytes[last:end] = 0
        self.arena.release(first, last)

    def _find_room(self, size_bytes: int) -> int | None:
        for start in (self._next, self._first):
            for index in range(max(bisect_right(self._starts, start) - 1, 0), len(self._starts)):
                other = self._allocations[index]
                if start + size_bytes + mmap.PAGESIZE <= other.start:
                    break
                if other.state != FREED:
                    start = max(start, round_up(other.padded_end + mmap.PAGESIZE, mmap.PAGESIZE))
            if start + size_bytes <= self._last:
                return start
        return None

    def free(self, allocation: Allocation, site: int) -> None:
        allocation.state, allocation.changed_at = FREED, site
        self.used_bytes -= allocation.padded_end - allocation.start
        self.arena.release(allocation.start, allocation.padded_end)
        self.skipped.mark(allocation.start, allocation.padded_end, False)

    def find(self, address: int) -> Allocation | None:
        """The allocation, live or freed, that a raw pointer is in or has just strayed from."""
        index = bisect_right(self._starts, address)
        near = [
            (max(other.start - address, address - other.end), other.number, other)
            for other in self._allocations[max(index - 1, 0) : index + 1]
        ]
        return min(near)[2] if near and self._first - _GUARD_BYTES <= address < self._last else None

    def live(self) -> list[Allocation]:
        return [allocation for allocation in self._allocations if allocation.state != FREED]
