"""The unit flag: a bit for every 512 bytes of L0C, with which Mmad and Fixpipe take turns without events.

An Mmad that uses it waits until its bits are clear, and a Fixpipe until its bits are set. With the value 3 the
instruction then flips them, and with 2 it leaves them. Sets of bits are Python integers here.
"""

from collections import deque
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Final, NamedTuple

from ascemu.emulator.architecture import FIX, L0C, M, flag_key
from ascemu.emulator.errors import Fault
from ascemu.emulator.instruction import Instruction, Operand
from ascemu.emulator.isa.cube.fractal import RESULT_FRACTAL_BYTES
from ascemu.emulator.tensor import Tensor
from ascemu.emulator.timing.pipes import Signal
from ascemu.emulator.trace import SET, Operation

if TYPE_CHECKING:
    from ascemu.emulator.block import Block

KEEP: Final = 2
FLIP: Final = 3
_REASON: Final = "unit flag"
_OTHER: Final = {M: FIX, FIX: M}


class _Turn(NamedTuple):
    """An instruction that was issued before the one that it must wait for."""

    units: int
    flips: bool
    gate: Signal | None


class UnitFlags:
    """One block's flags, followed in program order."""

    def __init__(self) -> None:
        self.full = 0
        self._mmad_cycles = 0  # of the last Mmad that handed over, which the next is taken to resemble
        self._handed: dict[int, list[tuple[int, Signal]]] = {M: [], FIX: []}  # by the pipe that flipped them
        self._early: dict[int, deque[_Turn]] = {M: deque(), FIX: deque()}

    def issue(
        self, block: "Block", flag: int, plan: Instruction | None, site: int, tensors: Sequence[Tensor], *arguments: Any
    ) -> None:
        """Issues an Mmad or a Fixpipe whose unitFlag is not 0."""
        if flag not in (KEEP, FLIP):
            raise Fault("bad-argument", f"unitFlag is 0, {KEEP} or {FLIP}, not {flag}")
        if plan is None or not block.core.has_pipe[M]:
            block.issue(plan, site, tensors, *arguments)
            return
        pipe, other = plan.pipe, _OTHER[plan.pipe]
        slot = 0 if pipe == M else 1
        units = _units(plan.operands[slot], tensors[slot].address) if tensors[slot].space == L0C else 0
        if self._early[pipe] or not self._ready(pipe, units):
            gate = None if self._queued_behind(pipe, units) else Signal()
            if gate is not None:
                block.receive(gate, other, pipe, _REASON, site)
            self._early[pipe].append(_Turn(units, flag == FLIP, gate))
        else:
            self._take_over(block, pipe, units, site)
            self.full ^= units if flag == FLIP else 0
        block.issue(plan, site, tensors, *arguments)
        if flag == FLIP:
            self._handed[pipe].append((units, block.send(pipe, other, _REASON, site, self._lead(block, plan))))
            self._release(block, site)

    def _lead(self, block: "Block", plan: Instruction) -> int:
        """How early the other pipe can start. It follows fractal by fractal, and must not finish first."""
        own = plan.cost.timing(block.chip, plan, ())
        if plan.pipe == FIX:
            return own.latency + min(own.occupancy, self._mmad_cycles)
        self._mmad_cycles = own.occupancy
        return min(own.occupancy, int(plan.operands[0].size_bytes / block.chip.links["l0c_to_gm"].bytes_per_cycle))

    def _ready(self, pipe: int, units: int) -> bool:
        return self.full & units == (0 if pipe == M else units)

    def _queued_behind(self, pipe: int, units: int) -> bool:
        """Whether the turn before it on the pipe already waits for the same bits, and keeps them."""
        queue = self._early[pipe]
        return bool(queue) and not queue[-1].flips and not units & ~queue[-1].units

    def _take_over(self, block: "Block", pipe: int, units: int, site: int) -> None:
        """Waits for the latest instruction that handed over any of the bits, which vouches for those before it."""
        handed = self._handed[_OTHER[pipe]]
        for index in reversed(range(len(handed))):
            if handed[index][0] & units:
                block.receive(handed[index][1], _OTHER[pipe], pipe, _REASON, site)
                del handed[: index + 1]
                return

    def _release(self, block: "Block", site: int) -> None:
        """Lets early instructions go once their bits have been flipped."""
        while ready := [pipe for pipe, queue in self._early.items() if queue and self._ready(pipe, queue[0].units)]:
            pipe = ready[0]
            turn, other = self._early[pipe].popleft(), _OTHER[pipe]
            self.full ^= turn.units if turn.flips else 0
            if turn.gate is not None:
                name = f"SetFlag {'M_FIX' if other == M else 'FIX_M'} ({_REASON})"
                code = block.machine.operations.code(Operation(name, SET, other, flag_key(other, pipe, 7)))
                block.raise_signal(turn.gate, other, code, site)


@lru_cache(maxsize=4096)
def _units(operand: Operand, address: int) -> int:
    """Both pipes work on whole fractals, so a fractal's two bits flip together and one stands for both."""
    units = 0
    for start, end in zip(operand.runs.starts.tolist(), operand.runs.ends.tolist(), strict=True):
        first, last = (max(address + edge, 0) // RESULT_FRACTAL_BYTES for edge in (start, end - 1))
        units |= (2 << last) - (1 << first)
    return units
