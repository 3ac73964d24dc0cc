"""Long runs of scalar accesses, which are summarised.

A block that has made some accesses with nothing issued between them opens a run: each place in its code gets a lease,
and an access that its lease covers is only counted. Anything else closes the run, which then enters the trace and the
checks as one instruction for each lease. `ScalarRun.covers` is all that happens for an access meanwhile, so the
runtime of a C++ kernel can do that in its stead: `cpp/runtime/leases.h` is the same logic.
"""

from collections.abc import Callable, Hashable
from typing import Any, Final

import numpy as np

from ascemu.emulator.hardware.architecture import GM, UB, S
from ascemu.emulator.memory import intervals
from ascemu.emulator.memory.tensor import Tensor
from ascemu.emulator.scalar.cache import LINE_BYTES, LentLine, scalar_access
from ascemu.emulator.scalar.leases import Lease
from ascemu.emulator.scalar.unit import ScalarUnit
from ascemu.emulator.state.block import BlockState
from ascemu.emulator.timing.pipes import RUN
from ascemu.emulator.trace import WORK, Operation
from ascemu.emulator.units.monitors import Monitors

#: The accesses that are checked one by one before a run opens. It doubles after each run too short to be worth it.
FIRST_ACCESSES = 32
_MOST_FIRST_ACCESSES: Final = 4096
_WORTHWHILE: Final = 256
#: A lease covers so many accesses, and four times as many after each run that uses them up.
_FIRST_BUDGET, _MOST_BUDGET = 1 << 10, 1 << 24
_MOST_LEASES: Final = 128
_SPIN_ADDRESSES: Final = 4  # a loop that only reads so few may be waiting for another core
#: The rank of any access but a read of UB.
NO_READ: Final = 0


class ScalarRun:
    """An open run. `lines` is the scalar cache, least recently used first, if any lease is in GM.

    When it closes, it calls `on_close` with itself and the leases that were used.
    """

    def __init__(
        self,
        block: BlockState,
        scalar: ScalarUnit,
        leases: dict[Hashable, Lease],
        budget: int,
        last_rank: int,
        on_close: Callable[["ScalarRun", list[Lease]], None],
    ) -> None:
        self.block = block
        self._scalar = scalar
        self._on_close = on_close
        self.leases = leases
        self.budget = budget
        self.uses_cache = not all(lease.is_local for lease in leases.values())
        self.lines = scalar.cache.lend() if self.uses_cache else {}
        self.last_rank = last_rank
        self.changed = False  # whether a line that was written back differed from GM
        self._ub = block.core.memories.get(UB)
        self._arena = block.machine.arena.map
        self._addresses: dict[Lease, set[int]] = {lease: set() for lease in leases.values()}

    def covers(self, lease: Lease, address: int, operations: int) -> bool:
        """Counts an access if it needs no check. The caller then makes it, straight on the memory."""
        size = lease.size
        if not lease.low <= address <= lease.high - size or address % size or lease.count == self.budget:
            return False
        if not lease.is_local:
            if not self._through_cache(lease, address):
                return False
        elif self._ub is not None and lease.writes:
            self._ub.marks[address : address + size] = 0
            self._addresses[lease].add(address)
        elif self._ub is not None and self.block.machine.checks and any(self._ub.marks.data[address : address + size]):
            return False
        lease.count += 1
        if operations > self.block.hidden_operations:
            lease.operations += operations - self.block.hidden_operations
        elif NO_READ < self.last_rank < lease.rank:
            lease.overlaps += 1
        self.last_rank = lease.rank
        return True

    def _through_cache(self, lease: Lease, address: int) -> bool:
        lines, base, offset = self.lines, address & -LINE_BYTES, address & LINE_BYTES - 1
        line, lanes = lines.get(base), ((1 << lease.size) - 1) << offset
        is_stored = line is not None and bool(line.stored & lanes)
        if not (lease.writes or is_stored or lease.written_low <= address <= lease.written_high - lease.size):
            return False
        if line is None:
            if len(lines) * LINE_BYTES >= self.block.chip.scalar_cache_bytes and not self._evict(next(iter(lines))):
                return False
            line = LentLine(filled_by=lease)
            lease.misses += 1
        elif line.is_stale:
            return False
        else:
            del lines[base]
        lines[base] = line
        if lease.writes:
            line.before = line.before or self._arena[base : base + LINE_BYTES]
            line.stored |= lanes
            line.stores[offset] = lease
        elif not is_stored:
            self._addresses[lease].add(address)
        return True

    def _evict(self, base: int) -> bool:
        line = self.lines[base]
        if not line.is_stale:
            del self.lines[base]
            self.changed |= bool(line.before) and line.before != self._arena[base : base + LINE_BYTES]
            for offset, lease in line.stores.items():
                self._addresses[lease].add(base + offset)
        return not line.is_stale

    def load(self, lease: Lease, address: int) -> Any:
        at = self._ub.base + address if lease.is_local and self._ub else address
        return np.frombuffer(self._arena[at : at + lease.size], lease.tensor.dtype.numpy)[0]

    def store(self, lease: Lease, address: int, value: Any) -> None:
        at = self._ub.base + address if lease.is_local and self._ub else address
        self._arena[at : at + lease.size] = lease.tensor.dtype.convert(value).tobytes()

    def close(self) -> None:
        """Issues what the leases came to."""
        self.block.scalar_run = None
        for lease, addresses in self._addresses.items():
            if addresses:
                starts = np.fromiter(addresses, np.int64, len(addresses))
                lease.touched = intervals.merged(starts, starts + lease.size)
        used = [lease for lease in self.leases.values() if lease.count]
        for lease in used:
            self._issue(lease)
        if self.uses_cache:
            self._scalar.cache.take_back(self.lines, [lease for lease in used if not lease.is_local], self.changed)
        self._on_close(self, used)

    def _issue(self, lease: Lease) -> None:
        block, chip, scalar = self.block, self.block.chip, self._scalar
        scalar.compute(lease.operations + chip.scalar_hidden_operations, lease.site)
        name = scalar.name(lease.writes, lease.site)
        if lease.is_local:
            operation = Operation(name, WORK, S, size_bytes=lease.high - lease.low, writes=lease.writes)
            each = chip.scalar_write_cycles if lease.writes else chip.scalar_read_cycles
            cycles = (lease.count - lease.overlaps) * each + lease.overlaps * chip.scalar_overlapped_read_cycles
        else:
            operation = scalar_access(name, lease.writes, lease.size, cached=True)
            cycles = (lease.count - lease.misses) * chip.scalar_hit_cycles + lease.misses * chip.scalar_miss_cycles
        code = block.machine.operations.code(operation._replace(accesses=lease.count))
        lease.seq = block.emit(RUN, S, code, lease.site, (cycles, 0, lease.low if lease.is_local else 0))
        if lease.is_local and lease.writes:
            scalar.stored(lease.touched, lease.tensor, lease.seq, lease.site)


class ScalarRuns:
    """A block's way in for the scalar accesses of its own code.

    A `key` names a place in the code together with its tensor. An access with none is always checked.

    The places that read UB are ranked in the order in which they first ran. A read overlaps one of a lower rank that
    comes straight before it, so the reads of one round of a loop wait together, and the next round waits again.
    """

    def __init__(self, block: BlockState, monitors: Monitors, scalar: ScalarUnit) -> None:
        self._block = block
        self._monitors = monitors
        self._scalar = scalar
        self._places: dict[Hashable, tuple[Tensor, int, int, bool, int]] = {}
        self._ranks: dict[tuple[int, int], int] = {}
        self.last_rank = NO_READ
        self._read: set[int] = set()
        self._has_stored = False
        self._length = 0
        self._seq = -1
        self._needed, self._budget = FIRST_ACCESSES, _FIRST_BUDGET

    def interrupt(self) -> None:
        """Ends the stretch of accesses, as issuing anything else does."""
        if self._block.scalar_run is not None:
            self._block.scalar_run.close()
        self._seq = -1

    def access(self, tensor: Tensor, index: int, value: Any, site: int, key: Hashable, operations: int = 0) -> Any:
        """Loads an element or, given a value, stores it. `operations` is the arithmetic since the last instruction."""
        block, writes = self._block, value is not None
        address, run = tensor.address + index * tensor.dtype.numpy.itemsize, block.scalar_run
        if run is not None:
            lease = run.leases.get(key)
            if lease is not None and run.covers(lease, address, operations):
                return run.store(lease, address, value) if writes else run.load(lease, address)
            run.close()
        if block.seq != self._seq:
            self._places.clear()
            self._restart()
            self.last_rank = NO_READ
        rank = NO_READ
        if tensor.place and not writes:
            rank = self._ranks.setdefault((site, tensor.buffer.start), len(self._ranks) + 1)
        overlaps = NO_READ < self.last_rank < rank and operations <= block.hidden_operations
        self.last_rank = rank
        self._scalar.compute(operations, site)
        result = None if writes else self._scalar.read(tensor, index, site, overlaps)
        if writes:
            self._scalar.write(tensor, index, value, site)
        self._seq = block.seq
        self._length += 1
        self._has_stored |= writes
        if len(self._read) <= _SPIN_ADDRESSES:
            self._read.add(address)
        if key is not None:
            if key not in self._places:
                self._budget = _FIRST_BUDGET
                if len(self._places) == _MOST_LEASES:
                    del self._places[next(iter(self._places))]
            self._places[key] = tensor.shifted(0), address, site, writes, rank
            if self._length >= self._needed:
                self._open()
        return result

    def _restart(self) -> None:
        self._length, self._has_stored = 0, False
        self._read.clear()

    def _open(self) -> None:
        block, may_spin = self._block, not self._has_stored and len(self._read) <= _SPIN_ADDRESSES
        skipper = self._monitors.skipper
        self._restart()
        if may_spin or block.held or (skipper is not None and skipper.tainted):
            return
        if block.machine.diaries.are_full:
            return
        offered = {key: Lease(*place) for key, place in self._places.items()}
        if leases := {key: lease for key, lease in offered.items() if lease.narrow(block, self._monitors)}:
            block.scalar_run = ScalarRun(block, self._scalar, leases, self._budget, self.last_rank, self._closed)
        else:
            self._needed = min(2 * self._needed, _MOST_FIRST_ACCESSES)

    def _closed(self, run: ScalarRun, used: list[Lease]) -> None:
        block, count = self._block, sum(lease.count for lease in used)
        self._needed = FIRST_ACCESSES if count >= _WORTHWHILE else min(2 * self._needed, _MOST_FIRST_ACCESSES)
        self._seq, self.last_rank = block.seq, run.last_rank
        self._monitors.guard.summarised(count)
        if reached := [lease.touched for lease in used if lease.tensor.space == GM and lease.touched.size]:
            block.traffic.progress = block.seq
            block.traffic.touched = hash(tuple(int(edges.sum()) for runs in reached for edges in runs))
        if any(lease.count == run.budget for lease in used):
            self._budget = min(4 * run.budget, _MOST_BUDGET)
            block.catch_up()
