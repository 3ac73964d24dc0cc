"""The bytes on which a place in a kernel's scalar code needs no check, for as long as nothing else is issued."""

import numpy as np

from ascemu.emulator.hardware.architecture import GM, MTE2, MTE3, UB, S
from ascemu.emulator.hardware.dtypes import uint8
from ascemu.emulator.memory import intervals
from ascemu.emulator.memory.allocations import Allocation
from ascemu.emulator.memory.operand import READ, Operand
from ascemu.emulator.memory.tensor import Tensor
from ascemu.emulator.state.block import BlockState
from ascemu.emulator.units.monitors import Monitors


class Lease:
    """One place's loads or stores through one tensor, and what they came to in a run.

    An access within [low, high) is in bounds and has no rival. A load of UB must still find its bytes written, and one
    of GM must lie within [written_low, written_high) or find a store in the cache. `ScalarRuns` explains `rank`.
    """

    def __init__(self, tensor: Tensor, address: int, site: int, writes: bool, rank: int) -> None:
        self.tensor = tensor
        self.address = address  # of the latest access that was checked
        self.site = site
        self.writes = writes
        self.rank = rank
        self.size = tensor.dtype.numpy.itemsize
        self.is_local = bool(tensor.place)
        self.low = self.written_low = tensor.buffer.start
        self.high = self.written_high = tensor.end
        self.count = self.misses = self.overlaps = self.operations = self.seq = 0
        #: In UB the bytes stored. In GM those loaded, or those stored and then written back.
        self.touched = intervals.NOTHING

    @property
    def allocation(self) -> Allocation:
        assert isinstance(self.tensor.buffer, Allocation)
        return self.tensor.buffer

    def _avoid(self, start: int, end: int) -> None:
        if end <= self.address:
            self.low = max(self.low, end)
        else:
            self.high = min(self.high, start if start > self.address else self.low)

    def narrow(self, block: BlockState, monitors: Monitors) -> bool:
        """Shrinks the range, around the latest access, to what needs no check. Says whether any is left."""
        if self.tensor.buffer.state or self.tensor.space not in (GM, UB):
            return False
        if self.is_local:
            self._narrow_local(block, monitors)
        else:
            self._narrow_global(block, monitors)
        skipper = monitors.skipper
        if skipper is not None and not self.writes and skipper.lacks(self.tensor.space, self.low, self.high - self.low):
            return False
        return self.low <= self.address <= self.high - self.size

    def _narrow_local(self, block: BlockState, monitors: Monitors) -> None:
        memory, clock = block.core.memories.get(UB), block.clocks[S]
        if memory is None or block.registers.watches or (monitors.prober.awaits_a_look and not self.writes):
            self.high = self.low
            return
        self.high = min(self.high, memory.size)
        for cell in memory.cells.values():
            if cell.seq > clock[cell.pipe] and (self.writes or cell.operand.writes):
                self._avoid(cell.address + cell.operand.start, cell.address + cell.operand.end)

    def _narrow_global(self, block: BlockState, monitors: Monitors) -> None:
        allocation = self.allocation
        for pipe in ((MTE3, MTE2) if self.writes else (MTE3,)) if block.auto_sync else ():
            if block.traffic.recent.get((allocation.number, pipe), 0) > block.clocks[S][pipe]:
                self.high = self.low
        if self.writes:
            return
        if (history := monitors.signals.histories.get(allocation.number)) is not None:
            whole = Operand(READ, GM, uint8, (allocation.size_bytes,))
            for store in history.unordered(block, whole, allocation.start):
                self._avoid(store.address + store.operand.start, store.address + store.operand.end)
        if block.machine.checks and not allocation.written.complete:
            starts, ends = allocation.written.missing().shifted(allocation.start)
            after = int(np.searchsorted(ends, self.address, "right"))
            self.written_low = int(ends[after - 1]) if after else allocation.start
            self.written_high = int(starts[after]) if after < len(starts) else allocation.end
