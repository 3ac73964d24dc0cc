"""The unit flag: a bit for every 512 bytes of L0C, with which Mmad and Fixpipe take turns without events.

An Mmad that uses it waits until its bits are clear, and a Fixpipe until its bits are set. With the value 3 the
instruction then flips them, and with 2 it leaves them. Sets of bits are Python integers here.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Final

import attrs

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware.architecture import FIX, L0C, M
from ascemu.emulator.isa.cube.fractal import RESULT_FRACTAL_BYTES
from ascemu.emulator.isa.instruction import Instruction
from ascemu.emulator.memory.operand import Operand
from ascemu.emulator.memory.tensor import Tensor
from ascemu.emulator.state.block import BlockState
from ascemu.emulator.timing.pipes import Signal

KEEP: Final = 2
FLIP: Final = 3
_EVERY_UNIT: Final = -1
_REASON: Final = "unit flag"
_OTHER: Final = {M: FIX, FIX: M}


@attrs.define
class _Handover:
    """Bits that one pipe has flipped and the other has not flipped back. `signal` is None once it has been awaited."""

    units: int
    signal: Signal | None


@attrs.define
class _Claim:
    """Bits that an instruction waits for, whose flip has not been issued yet."""

    units: int
    flips: bool
    gate: Signal


class UnitFlags:
    """One block's flags. The pipes flip each bit in turn, so program order says which flip an instruction waits for.

    `issue` is the block's own way to issue an instruction.
    """

    def __init__(self, block: BlockState, issue: Callable[..., None]) -> None:
        self._block = block
        self._issue = issue
        self._mmad_cycles = 0  # of the last Mmad that handed over, which the next is taken to resemble
        self._claims: dict[int, list[_Claim]] = {M: [], FIX: []}
        self.clear()

    def clear(self) -> None:
        self._offered: dict[int, list[_Handover]] = {M: [_Handover(_EVERY_UNIT, None)], FIX: []}

    def issue(self, flag: int, plan: Instruction | None, site: int, tensors: Sequence[Tensor], *arguments: Any) -> None:
        """Issues an Mmad or a Fixpipe whose unitFlag is not 0."""
        if flag not in (KEEP, FLIP):
            raise Fault("bad-argument", f"unitFlag is 0, {KEEP} or {FLIP}, not {flag}")
        if plan is None or not self._block.core.has_pipe[M]:
            self._issue(plan, site, tensors, *arguments)
            return
        slot = 0 if plan.pipe == M else 1
        units = _units(plan.operands[slot], tensors[slot].address) if tensors[slot].space == L0C else 0
        self._acquire(plan.pipe, units, flag == FLIP, site)
        self._issue(plan, site, tensors, *arguments)
        if flag == FLIP:
            self._hand_over(plan, units, site)

    def _acquire(self, pipe: int, missing: int, flips: bool, site: int) -> None:
        offered, needed = self._offered[pipe], 0
        for index, handover in enumerate(offered):
            if taken := handover.units & missing:
                missing, needed = missing ^ taken, index + 1
                handover.units ^= taken if flips else 0
        signal = offered[needed - 1].signal if needed else None
        for handover in offered[:needed]:  # the latest vouches for those before it
            handover.signal = None
        offered[:] = [handover for handover in offered if handover.units]
        if missing:
            signal = Signal()
            self._claims[pipe].append(_Claim(missing, flips, signal))
        if signal is not None:
            self._block.receive(signal, _OTHER[pipe], pipe, _REASON, site, unit_flag=True)

    def _hand_over(self, plan: Instruction, units: int, site: int) -> None:
        pipe, other = plan.pipe, _OTHER[plan.pipe]
        claims = self._claims[other]
        for claim in claims:
            given = claim.units & units
            claim.units ^= given
            units ^= given if claim.flips else 0
            if not claim.units:
                self._block.send(pipe, other, _REASON, site, claim.gate, unit_flag=True)
        claims[:] = [claim for claim in claims if claim.units]
        if units:
            signal = Signal()
            signal.lead = self._lead(plan)
            self._offered[other].append(
                _Handover(units, self._block.send(pipe, other, _REASON, site, signal, unit_flag=True))
            )

    def _lead(self, plan: Instruction) -> int:
        """How early the other pipe can start. It follows fractal by fractal, and must not finish first."""
        own = plan.cost.timing(self._block.chip, plan, ())
        if plan.pipe == FIX:
            return own.latency + min(own.occupancy, self._mmad_cycles)
        self._mmad_cycles = own.occupancy
        return min(
            own.occupancy, int(plan.operands[0].size_bytes / self._block.chip.links["l0c_to_gm"].bytes_per_cycle)
        )


@lru_cache(maxsize=4096)
def _units(operand: Operand, address: int) -> int:
    """Both pipes work on whole fractals, so a fractal's two bits flip together and one stands for both."""
    units = 0
    for start, end in zip(operand.runs.starts.tolist(), operand.runs.ends.tolist(), strict=True):
        first, last = (max(address + edge, 0) // RESULT_FRACTAL_BYTES for edge in (start, end - 1))
        units |= (2 << last) - (1 << first)
    return units
