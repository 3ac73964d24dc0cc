"""The scalar unit's own accesses: GetValue and SetValue."""

from functools import lru_cache
from typing import Any

import numpy as np

from ascemu.emulator.checks import operands, races, watches
from ascemu.emulator.checks.races import Touch
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware.architecture import SPACE_NAMES, UB, S
from ascemu.emulator.hardware.dtypes import Array, DataType
from ascemu.emulator.memory.cells import NEVER_WRITTEN, PAGE_BITS, Cell
from ascemu.emulator.memory.intervals import Runs
from ascemu.emulator.memory.operand import READ, WRITE, Operand, shared_bytes
from ascemu.emulator.memory.tensor import Tensor
from ascemu.emulator.scalar.cache import ScalarCache
from ascemu.emulator.scalar.pipe import ScalarPipe
from ascemu.emulator.state.block import BlockState
from ascemu.emulator.state.core import Binding
from ascemu.emulator.state.ordering import RUN_AHEAD
from ascemu.emulator.timing.pipes import RUN
from ascemu.emulator.trace import WORK, Operation
from ascemu.emulator.units.gm_port import GlobalPort
from ascemu.emulator.units.monitors import Monitors

_WRITTEN = [bytes(size) for size in range(9)]  # the marks of an element


@lru_cache(maxsize=64)
def element(writes: bool, space: int, dtype: DataType) -> Operand:
    return Operand(WRITE if writes else READ, space, dtype, (1,), alignment=dtype.numpy.itemsize)


class ScalarUnit(ScalarPipe):
    """A read is complete before the next instruction is issued, since the unit waits for its value. A write is not.

    Stores to UB are too many and too small for cells, so each byte records the last one instead.
    """

    def __init__(self, block: BlockState, monitors: Monitors, port: GlobalPort) -> None:
        ScalarPipe.__init__(self, block)
        self.cache = ScalarCache(block, monitors, port, self)
        self._origins = monitors.origins
        self._tracker = monitors.tracker
        self._guard = monitors.guard
        self._prober = monitors.prober
        self._skipper = monitors.skipper
        self._watches = block.registers.watches
        self._diary = block.run.diary
        self._ub = block.core.memories.get(UB)
        self._marks = self._ub.marks.data if self._ub else memoryview(b"")  # quicker than NumPy for a few bytes
        self.accesses = 0
        self.last_store = 0
        self._stores: Array | None = None  # seq << 32 | site
        self._stored_through: dict[int, Tensor] = {}  # by site
        self._low, self._high = 1 << 62, 0
        self._views: dict[DataType, Array] = {}
        self._codes: dict[tuple[str, int], int] = {}
        self._seq = -1  # while the block's seq is this, nothing but scalar work was issued and `_in_flight` holds
        self._in_flight: dict[int, list[Cell]] = {}

    def read(self, tensor: Tensor, index: int, site: int, overlaps: bool = False) -> Any:
        """Element `index` of a tensor, as a NumPy scalar. A read of UB that `overlaps` shares the last one's wait."""
        chip = self._block.chip
        cycles = chip.scalar_overlapped_read_cycles if overlaps else chip.scalar_read_cycles
        address = self._access(tensor, index, site, False, cycles)
        block, dtype = self._block, tensor.dtype
        if address < 0 or self._ub is None:
            return dtype.numpy.type(0) if tensor.place else self.cache.read(tensor, index, site)
        size = dtype.numpy.itemsize
        if site not in self._diary.scalar_labels:
            self._diary.label_scalar(site, tensor)
        marks = self._marks[address : address + size]
        if marks != _WRITTEN[size] and block.machine.checks:
            self._read_garbage(max(marks), tensor, index, address, site)
        if self._skipper is not None and self._skipper.lacks(UB, address, size):
            return self._skipper.value(dtype, site)
        value = self._typed(dtype, address)[address // size]
        if block.holds_non_finite:
            self._tracker.load(address, value)
        if block.traffic.armed:
            self._prober.look(element(False, UB, dtype), address)
        self._guard.read(site, address, value)
        return value

    def write(self, tensor: Tensor, index: int, value: Any, site: int) -> None:
        address = self._access(tensor, index, site, True, self._block.chip.scalar_write_cycles)
        dtype = tensor.dtype
        if address < 0 or self._ub is None:
            if not tensor.place:
                self.cache.write(tensor, index, dtype.convert(value), site)
                if self._block.holds_non_finite:
                    self._tracker.store_to_gm(self.name(True, site), tensor, index, dtype.convert(value), site)
            return
        size = dtype.numpy.itemsize
        end = address + size
        self._typed(dtype, address)[address // size] = dtype.convert(value)
        self._marks[address:end] = _WRITTEN[size]
        self._note_store(address, end, tensor, self._seq, site)

    def stored(self, runs: Runs, tensor: Tensor, seq: int, site: int) -> None:
        """Notes the stores to UB of one place in a run."""
        for start, end in zip(runs.starts.tolist(), runs.ends.tolist(), strict=True):
            self._note_store(start, end, tensor, seq, site)

    def _note_store(self, start: int, end: int, tensor: Tensor, seq: int, site: int) -> None:
        if self._skipper is not None:
            self._skipper.store(UB, start, end - start, site)
        if self._stores is None:
            assert self._ub is not None
            self._stores = np.zeros(self._ub.size, np.int64)
            self._ub.marked_loosely = True
        block = self._block
        self.last_store = block.last[S] = seq
        if self._diary.has_room:
            self._diary.store_to_ub(block.index, seq, site, start, end, tensor)
        if block.holds_non_finite:
            self._tracker.store(start, end, tensor)
        self._stores[start:end] = seq << 32 | site
        self._stored_through[site] = tensor
        if start < self._low:
            self._low = start
        if end > self._high:
            self._high = end

    def _typed(self, dtype: DataType, address: int) -> Array:
        assert self._ub is not None
        skew = address % dtype.numpy.itemsize
        view = None if skew else self._views.get(dtype)
        if view is None:
            view = np.frombuffer(self._ub.bytes, dtype.numpy, (self._ub.size - skew) // dtype.numpy.itemsize, skew)
            if not skew:
                self._views[dtype] = view
        return view

    def _access(self, tensor: Tensor, index: int, site: int, writes: bool, cycles: int) -> int:
        """Checks, orders and issues an access to UB. Returns its address, or -1 if the tensor is in GM."""
        if not tensor.place:
            return -1
        block, size = self._block, tensor.dtype.numpy.itemsize
        name = self.name(writes, site)
        offset = index * size
        address = tensor.address + offset
        if tensor.place & 7 != UB:
            raise Fault("bad-argument", f"scalar code reaches only UB and GM, not {SPACE_NAMES[tensor.space]}")
        if self._ub is None:
            operands.skipped(block, name, site)
            return 0
        if not 0 <= offset <= tensor.room - size or tensor.buffer.state or address % size or address >= self._ub.size:
            view, operand = tensor.shifted(offset), element(writes, UB, tensor.dtype)
            operands.require_inside_memory(block, name, operand, view)
            operands.inspect_tensor(block, name, operand, view, site)
        if self._watches:
            watches.check(block, name, S, element(writes, UB, tensor.dtype), address)

        if block.seq != self._seq:
            self._in_flight.clear()
        cells = self._in_flight.get(address >> PAGE_BITS)
        if cells is None:
            clock, residents = block.clocks[S], self._ub.pages.get(address >> PAGE_BITS, ())
            cells = self._in_flight[address >> PAGE_BITS] = [cell for cell in residents if cell.seq > clock[cell.pipe]]
        rivals = self._rivals(cells, tensor, address, writes) if cells else ()
        if block.auto_sync and (rivals or block.held):
            self._wait_for(rivals, element(writes, UB, tensor.dtype), address, site)
            rivals = ()

        code = self._codes.get((name, size))
        if code is None:
            operation = Operation(name, WORK, S, size_bytes=size, writes=writes)
            code = self._codes[name, size] = block.machine.operations.code(operation)
        self.accesses += 1
        self._seq = seq = block.emit(RUN, S, code, site, (cycles, 0, address))
        for cell in rivals if block.machine.checks else ():
            mine = Touch(block, seq, S, site, name, writes, tensor)
            races.report_pair(races.touch_of(block, cell), mine, "UB", address, address + size)
        if len(block.backlog) > RUN_AHEAD:
            block.catch_up()
        return address

    def _rivals(self, cells: list[Cell], tensor: Tensor, address: int, writes: bool) -> list[Cell]:
        """Each pipe's latest unfinished access that conflicts with a scalar one."""
        operand = element(writes, UB, tensor.dtype)
        latest: dict[int, Cell] = {}
        for cell in cells:
            conflicts = (writes or cell.operand.writes) and shared_bytes(operand, address, cell.operand, cell.address)
            if conflicts and (cell.pipe not in latest or cell.seq > latest[cell.pipe].seq):
                latest[cell.pipe] = cell
        return list(latest.values())

    def _wait_for(self, rivals: "list[Cell] | tuple[()]", operand: Operand, address: int, site: int) -> None:
        """Inserts the waits that the compiler would: also for held work, although that hangs the core."""
        block = self._block
        for cell in sorted(rivals, key=lambda cell: -cell.seq):
            if cell.seq > block.clocks[S][cell.pipe]:
                block.sync_automatically(cell.pipe, S, site)
        for cell in block.held_cells():
            if (operand.writes or cell.operand.writes) and shared_bytes(operand, address, cell.operand, cell.address):
                block.sync_automatically(cell.pipe, S, site)
        self._in_flight.clear()

    def clash(self, binding: Binding) -> bool:
        """Whether an instruction touches bytes that a scalar store may not have reached yet."""
        return any(self.stores_under(cell) for cell, _ in binding.local)

    def stores_under(self, cell: Cell) -> list[tuple[Touch, tuple[int, int]]]:
        """The latest scalar store to a cell's bytes, with its range, unless the cell's pipe is ordered after it."""
        start, end = cell.address + cell.operand.start, cell.address + cell.operand.end
        if self._stores is None or start >= self._high or end <= self._low:
            return []
        start, end = max(start, self._low), min(end, self._high)
        stores = self._stores[start:end]
        if not cell.operand.dense:
            runs = cell.operand.runs
            places = np.arange(start - cell.address, end - cell.address)
            stores = stores * (
                np.searchsorted(runs.starts, places, "right") > np.searchsorted(runs.ends, places, "right")
            )
        latest = int(stores.max())
        seq, site = latest >> 32, latest & 0xFFFFFFFF
        if seq <= self._block.clocks[cell.pipe][S]:
            return []
        found = np.flatnonzero(stores == latest) + start
        touch = Touch(self._block, seq, S, site, self.name(True, site), True, self._stored_through[site])
        return [(touch, (int(found[0]), int(found[-1]) + 1))]

    def _read_garbage(self, mark: int, tensor: Tensor, index: int, address: int, site: int) -> None:
        block = self._block
        if mark == NEVER_WRITTEN:
            place = f"address {address} of UB, which nothing had written by {sites.location(site)}"
            mark = self._origins.mark(site, None, place.__str__)
        where = f"at address {address} of UB, through" if site in self.pointer_sites else f"as element {index} of"
        self._origins.report(
            mark, site, lambda: f"{self.name(False, site)} in {block} reads garbage bytes {where} {tensor.describe()}"
        )
