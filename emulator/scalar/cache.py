"""Scalar access to GM, through a write-back cache that neither DMA nor other cores can see into."""

from functools import lru_cache
from typing import Any, Final

import attrs
import numpy as np

from ascemu.emulator.checks import operands
from ascemu.emulator.clocks import Clock
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.findings import Detail
from ascemu.emulator.hardware.architecture import FIX, GM, MTE2, MTE3, POISON, S
from ascemu.emulator.hardware.dtypes import uint8
from ascemu.emulator.isa.costs import TransferCost
from ascemu.emulator.isa.instruction import Instruction, Timing
from ascemu.emulator.memory import intervals
from ascemu.emulator.memory.allocations import Allocation
from ascemu.emulator.memory.operand import READ, WRITE, Operand, packed
from ascemu.emulator.memory.tensor import Tensor
from ascemu.emulator.scalar.leases import Lease
from ascemu.emulator.scalar.pipe import ScalarPipe
from ascemu.emulator.state.block import BlockState
from ascemu.emulator.state.gm_log import LINE, LOAD, STORE, pack_entry
from ascemu.emulator.state.ordering import RUN_AHEAD
from ascemu.emulator.sync.store_history import BUDGET_BYTES, Store
from ascemu.emulator.timing.pipes import RUN
from ascemu.emulator.trace import WORK, Operation
from ascemu.emulator.units.gm_port import GlobalPort
from ascemu.emulator.units.monitors import Monitors

LINE_BYTES: Final = 64


@lru_cache(maxsize=128)
def scalar_access(name: str, writes: bool, size: int, *, cached: bool = False) -> Operation:
    """A scalar access, described as an instruction for the sake of the log."""
    operand = Operand(WRITE if writes else READ, GM, uint8, (size,), alignment=size if size <= 8 else 1)
    instruction = Instruction(name, S, [operand], np.copyto, TransferCost("gm_to_ub", 1, size))
    return Operation(name, WORK, S, 0, instruction, (0,), cached=cached)


_BYPASSING: Final = ("ReadGmByPassDCache", "WriteGmByPassDCache")
_SPINS: Final = 4  # A pointer that has read the same so often in a row fetches a line that has changed.


@attrs.define
class LentLine:
    """A line during a run, when GM holds its data. `stored` has a bit for each byte that a store in the cache covers.

    The run cannot use a line that `is_stale`. `before` is what the line held until the run's first store to it.
    """

    filled_by: Lease | None = None  # or it was in the cache already
    is_stale: bool = False
    stored: int = 0
    before: bytes = b""
    stores: dict[int, Lease] = attrs.Factory(dict)


class _CachedLine:
    """A cached line, with when it was filled and the stores that it holds, by offset."""

    __slots__ = ("allocation", "clock", "data", "filled", "site", "stores")

    def __init__(self, allocation: Allocation, data: bytearray, filled: int, clock: Clock, site: int) -> None:
        self.allocation = allocation
        self.data = data
        self.filled = filled
        self.clock = clock
        self.site = site
        self.stores: dict[int, tuple[int, int, int, Clock]] = {}  # size, seq, site and clock


class ScalarCache:
    """One block's cache. It starts empty and is written back when the block ends."""

    def __init__(self, block: BlockState, monitors: Monitors, port: GlobalPort, pipe: ScalarPipe) -> None:
        self._block = block
        self._port = port
        self._pipe = pipe
        self._origins = monitors.origins
        self._guard = monitors.guard
        self._prober = monitors.prober
        self._signals = monitors.signals
        self._skipper = monitors.skipper
        self._arena = block.machine.arena.map
        self._lines: dict[int, _CachedLine] = {}
        self._covered: dict[int, bytes] = {}  # during a run, what GM really holds under the dirty lines

    @property
    def dirty(self) -> bool:
        return any(line.stores for line in self._lines.values())

    def _operation(self, writes: bool, size: int, site: int, bypass: bool = False) -> Operation:
        name = _BYPASSING[writes] if bypass else self._pipe.name(writes, site)
        return scalar_access(name, writes, size, cached=not bypass)

    def read(self, tensor: Tensor, index: int, site: int, bypass: bool = False) -> Any:
        block, dtype = self._block, tensor.dtype.numpy
        size = dtype.itemsize
        operation = self._operation(False, size, site, bypass)
        address = tensor.address + index * size
        base, offset = address & -LINE_BYTES, address & LINE_BYTES - 1
        spins = site in self._pipe.pointer_sites and self._guard.repeats >= _SPINS
        held = self._lines.get(base) if spins else None
        if held and not held.stores and held.data[offset : offset + size] != self._arena[address : address + size]:
            del self._lines[base]
        fresh = bypass or base not in self._lines
        allocation, code = self._access(operation, False, tensor, address, site, fresh)
        if allocation is None:
            return np.frombuffer(bytes([POISON]) * size, dtype)[0]
        if address + size > allocation.end:
            size = allocation.end - address
            code = block.machine.operations.code(self._operation(False, size, site, bypass))
        line = None if bypass else self._line(base, allocation, site)
        stored = line is not None and any(at < offset + size and offset < at + n for at, (n, *_) in line.stores.items())
        data = actual = self._arena[address : address + size]
        seen: list[Store] = []
        if not stored and block.run.block_count > 1:
            seen, visible = self._probe(code, allocation, address, site, line)
            if visible is not None:
                data = visible
                if line is not None:
                    line.data[offset : offset + size] = data
        if line is not None:
            data = bytes(line.data[offset : offset + size])
            if data != actual and not (fresh or stored) and block.machine.checks:
                self._note_stale(line, address, site)
        value = np.frombuffer(data.ljust(dtype.itemsize, bytes([POISON])), dtype)[0]
        if block.machine.checks and not stored:
            self._log(address, allocation, code, site, block.seq, block.clocks[S], LOAD)
            if not allocation.written.complete:
                self._check_written(operation.name, address, size, allocation, site)
        self._prober.acquire(seen, site)
        skipper = self._skipper
        if skipper is not None and skipper.lacks(GM, address, size):
            return skipper.value(tensor.dtype, site)
        self._guard.read(site, address, value)
        return value

    def _probe(
        self, code: int, allocation: Allocation, address: int, site: int, line: _CachedLine | None
    ) -> tuple[list[Store], bytes | None]:
        """The unordered stores that a read sees, and its bytes if there are any such stores, seen or not."""
        block, number = self._block, allocation.number
        prober, operand = self._prober, block.run.log.operand(code)
        anew = line is None or line.filled > prober.last_read(site, number, address)
        if prober.spins_on(address, block.seq):
            self._signals.histories[number].budget = BUDGET_BYTES
        seen, hidden = prober.read(number, operand, address, block.seq, site, anew=anew)
        if not hidden:
            return seen, self._arena[address : address + operand.end] if seen else None
        with self._signals.histories[number].without(hidden, operand, address, block.machine.arena.bytes):
            return seen, self._arena[address : address + operand.end]

    def write(self, tensor: Tensor, index: int, value: Any, site: int, bypass: bool = False) -> None:
        block, data = self._block, value.tobytes()
        address = tensor.address + index * len(data)
        base, offset = address & -LINE_BYTES, address & LINE_BYTES - 1
        operation = self._operation(True, len(data), site, bypass)
        allocation, _ = self._access(operation, True, tensor, address, site, bypass or base not in self._lines)
        if allocation is None:
            return
        if address + len(data) > allocation.end:
            data = data[: allocation.end - address]
            operation = self._operation(True, len(data), site, bypass)
        if self._skipper is not None:
            self._skipper.store(GM, address, len(data), site)
        if bypass:
            self._keep(allocation, address, len(data))
            self.store_through(operation, address, data, allocation, site)
        else:
            line = self._line(base, allocation, site)
            line.data[offset : offset + len(data)] = data
            line.stores[offset] = (len(data), block.seq, site, block.clocks[S])

    def store_through(
        self, operation: Operation, address: int, data: bytes, allocation: Allocation, site: int, kind: int = STORE
    ) -> None:
        """Puts the bytes of the latest instruction in GM, past the cache."""
        block = self._block
        code = block.machine.operations.code(operation)
        self._store(address, data, allocation, code, site, block.seq, block.clocks[S], kind)
        self._arena[address : address + len(data)] = data

    def preload(self, tensor: Tensor, site: int) -> None:
        self._pipe.spend("DataCachePreload", self._block.chip.issue_cycles, site)
        if isinstance(tensor.buffer, Allocation) and tensor.room > 0:
            self._block.catch_up()
            self._line(tensor.address & -LINE_BYTES, tensor.buffer, site)

    def flush(self, address: int | None, site: int) -> None:
        """DataCacheCleanAndInvalid on the line that holds an address, or on the whole cache."""
        block = self._block
        bases = list(self._lines) if address is None else [address & -LINE_BYTES]
        dirty = sum(bool(self._lines[base].stores) for base in bases if base in self._lines)
        cycles = block.chip.scalar_miss_cycles if dirty else 0
        self._pipe.spend("DataCacheCleanAndInvalid", cycles + block.chip.scalar_write_cycles * max(dirty, 1), site)
        if dirty:
            block.catch_up()
        for base in bases:
            self._evict(base)

    def write_back(self) -> None:
        """What the end of a kernel does."""
        self._block.seq += 1
        for base in list(self._lines):
            self._evict(base)

    def lend(self) -> dict[int, LentLine]:
        """Hands the cache to a run, which works straight on GM. No other block runs until it is taken back."""
        lent = {}
        for base, line in self._lines.items():
            lent[base] = state = LentLine()
            actual = self._arena[base : base + LINE_BYTES]
            merged = bytearray(actual)
            for offset, (size, *_) in line.stores.items():
                state.stored |= ((1 << size) - 1) << offset
                merged[offset : offset + size] = line.data[offset : offset + size]
            state.is_stale = merged != line.data or bool(line.allocation.state)
            if line.stores and not state.is_stale:
                self._covered[base], self._arena[base : base + LINE_BYTES] = actual, merged
        return lent

    def take_back(self, lent: dict[int, LentLine], leases: list[Lease], changed: bool) -> None:
        """Moves the stores that a run left in the cache out of GM again, and logs what it read and wrote back."""
        arena, clock = self._arena, self._block.clocks[S]
        lines = {}
        for base, state in lent.items():
            data, before = bytearray(arena[base : base + LINE_BYTES]), state.before
            if (filler := state.filled_by) is None:
                line, before = self._lines.pop(base), self._covered.pop(base, before)
                line.data = line.data if state.is_stale else data
            else:
                line = _CachedLine(filler.allocation, data, filler.seq, clock, filler.site)
            line.stores |= {at: (by.size, by.seq, by.site, clock) for at, by in sorted(state.stores.items())}
            if before:
                arena[base : base + LINE_BYTES] = before
            if state.stores and self._skipper is not None:
                for at, by in state.stores.items():
                    self._skipper.store(GM, base + at, by.size, by.site)
            lines[base] = line
        for base, actual in self._covered.items():  # The run evicted these, so their write-back is still to be logged.
            latest, arena[base : base + LINE_BYTES] = arena[base : base + LINE_BYTES], actual
            self._evict(base)
            arena[base : base + LINE_BYTES] = latest
        self._lines, self._covered = lines, {}
        for lease in leases:
            self._log_run(lease, changed)

    def _log_run(self, lease: Lease, changed: bool) -> None:
        block, allocation, (starts, ends) = self._block, lease.allocation, lease.touched
        if lease.writes and self._skipper is not None:
            for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
                self._skipper.store(GM, start, end - start, lease.site)
        if not block.machine.checks:
            return
        parts = {STORE if lease.writes else LOAD: lease.touched}
        if lease.writes:
            allocation.written.add(lease.touched.shifted(-allocation.start))
            parts[LINE] = intervals.merged(starts & -LINE_BYTES, ends + LINE_BYTES - 1 & -LINE_BYTES)
        log, clock, first = block.run.log, block.clocks[S], len(block.run.log)
        for kind, runs in parts.items():
            sizes, size_of = np.unique(runs.ends - runs.starts, return_inverse=True)
            operations = (self._operation(lease.writes, size, lease.site) for size in sizes.tolist())
            codes = np.array([block.machine.operations.code(operation) for operation in operations], np.uint32)
            entry = pack_entry(
                0, allocation.number, 0, lease.site, block.index, lease.seq, block.seq,
                clock[MTE2], clock[MTE3], clock[FIX], S, kind, 0,
            )  # fmt: skip
            log.add_scattered(allocation, entry, runs, codes[size_of])
        if lease.writes and len(starts) and block.run.diary.has_room:
            block.run.diary.store_to_gm(first, int(starts[0]), block.machine.arena.bytes[starts[0] : ends[-1]].data)
        if lease.writes and not changed:
            log.changed |= dict.fromkeys(range(first, len(log)), (0, 0))

    def _access(
        self, operation: Operation, writes: bool, tensor: Tensor, address: int, site: int, misses: bool
    ) -> tuple[Allocation | None, int]:
        """Checks, orders and issues an access. The allocation is None if none of its bytes are reached."""
        block, size = self._block, tensor.dtype.numpy.itemsize
        allocation = tensor.buffer
        begins_inside = allocation.start <= address < allocation.end and not address % size
        reaches = begins_inside and isinstance(allocation, Allocation) and allocation.is_there
        valid = reaches and address + size <= allocation.end
        block.traffic.touched = address if valid else 0
        if not valid:
            self._guard.strayed()
        if not valid or allocation.state:
            assert operation.instruction is not None
            view = tensor.shifted(address - tensor.address)
            operands.inspect_tensor(block, operation.name, operation.instruction.operands[0], view, site)
        assert isinstance(allocation, Allocation)
        if site not in block.run.diary.scalar_labels:
            block.run.diary.label_scalar(site, tensor)
        if block.auto_sync:
            for pipe in (MTE3, MTE2) if writes else (MTE3,):
                if block.traffic.recent.get((allocation.number, pipe), 0) > block.clocks[S][pipe]:
                    block.sync_automatically(pipe, S, site)
        chip, code = block.chip, block.machine.operations.code(operation)
        cycles = chip.scalar_miss_cycles if misses else chip.scalar_hit_cycles
        if not writes and self._prober.is_probe(address):
            cycles = chip.issue_cycles
        block.emit(RUN, S, code, site, Timing(cycles))
        if writes:
            block.traffic.progress = block.seq
        if misses or len(block.backlog) > RUN_AHEAD:
            block.catch_up()
        return allocation if reaches else None, code

    def _line(self, base: int, allocation: Allocation, site: int) -> _CachedLine:
        line = self._lines.pop(base, None)
        if line is None:
            block = self._block
            if len(self._lines) * LINE_BYTES >= block.chip.scalar_cache_bytes:
                self._evict(next(iter(self._lines)))
            data = bytearray(self._arena[base : base + LINE_BYTES])
            line = _CachedLine(allocation, data, block.seq, block.clocks[S], site)
        self._lines[base] = line
        return line

    def _evict(self, base: int) -> None:
        """Drops a line. If it holds any store, all of its bytes go to GM, stale ones too."""
        block, line = self._block, self._lines.pop(base, None)
        if line is None or not line.stores:
            return
        operations, site = block.machine.operations, 0
        for offset, (size, seq, site, clock) in line.stores.items():
            code = operations.code(self._operation(True, size, site))
            self._store(
                base + offset, bytes(line.data[offset : offset + size]), line.allocation, code, site, seq, clock
            )
        data = bytes(line.data[: line.allocation.end - base])
        if block.machine.checks:
            code = operations.code(self._operation(True, LINE_BYTES, site))
            self._log(base, line.allocation, code, site, line.filled, line.clock, LINE)
            self._compare(base, data)
        for offset, (size, *_) in line.stores.items():
            self._keep(line.allocation, base + offset, size)
        if line.allocation.is_there:
            self._arena[base : base + len(data)] = data

    def _keep(self, allocation: Allocation, address: int, size: int) -> None:
        """Keeps what a store is about to replace in GM, for a block that may poll for it."""
        block, operand = self._block, packed(WRITE, GM, uint8, size)
        if replaced := self._port.replaced(allocation.number, operand, address):
            record = block, S, block.seq, block.clocks[S], True, operand, address, replaced, None
            self._signals.histories[allocation.number].added.append(record)

    def _store(
        self,
        address: int,
        data: bytes,
        allocation: Allocation,
        code: int,
        site: int,
        since: int,
        clock: Clock,
        kind: int = STORE,
    ) -> None:
        if self._block.machine.checks:
            if not allocation.written.complete:
                allocation.written.store(self._block.run.log.operand(code), address - allocation.start)
            self._log(address, allocation, code, site, since, clock, kind)
            self._compare(address, data)
            self._block.run.diary.store_to_gm(len(self._block.run.log) - 1, address, data)

    def _compare(self, address: int, data: bytes) -> None:
        """Notes whether the entry just logged leaves GM as it is."""
        log = self._block.run.log
        if self._arena[address : address + len(data)] == data:
            log.changed[len(log) - 1] = (0, 0)

    def _log(
        self, address: int, allocation: Allocation, code: int, site: int, since: int, clock: Clock, kind: int
    ) -> None:
        block = self._block
        log = block.run.log
        log.allocations[allocation.number] = allocation
        if kind == LINE:
            log.restored = True
        elif kind != LOAD:
            log.stored_before(allocation, log.operand(code), address)
        log.packed += pack_entry(
            address, allocation.number, code, site, block.index, since, block.seq,
            clock[MTE2], clock[MTE3], clock[FIX], S, kind, 0,
        )  # fmt: skip

    def _check_written(self, name: str, address: int, size: int, allocation: Allocation, site: int) -> None:
        block, operand = self._block, Operand(READ, GM, uint8, (size,))
        marks = self._port.unwritten(operand, address, allocation, None, name, site)
        if marks is not None and marks.all():
            self._origins.report(int(marks.max()), site, lambda: f"{name} in {block} reads {size} bytes of garbage")

    def _note_stale(self, line: _CachedLine, address: int, site: int) -> None:
        block, moment = self._block, self._block.moment(site)

        def detail() -> Detail:
            where = address - line.allocation.start
            return Detail(
                f"{self._pipe.name(False, site)} in {block} reads a stale value at byte {where} of "
                f"{block.run.name_of(line.allocation)}: "
                f"GM has changed since the access at {sites.location(line.site)} put its line in the scalar cache",
                "call DataCacheCleanAndInvalid on the line before reading it again, or use ReadGmByPassDCache",
                moments=(moment,),
            )

        self._signals.stale(site, line.allocation.number, line.site, detail)
