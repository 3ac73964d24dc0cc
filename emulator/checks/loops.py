"""Limits on one block's run: a loop that never ends is stopped, and a trace that grows too long keeps its totals."""

from typing import TYPE_CHECKING, Final

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.diagnostics.findings import NOTE

if TYPE_CHECKING:
    from ascemu.emulator.block import Block

#: A block that issues this many instructions and reaches no new address of GM is taken to be in an endless loop.
#: A scalar access to UB counts a tenth, since real scalar code, such as a sort, does run that long on one tile.
STAGNANT_INSTRUCTIONS: Final = 2_000_000
MAX_INSTRUCTIONS: Final = 2**31
_REMEMBERED: Final = 4096


class Watchdog:
    """Looks at a block each time that it has waited for time to catch up."""

    def __init__(self) -> None:
        self._addresses: set[int] = set()
        self._advanced_at = 0
        self._counted = 0

    def check(self, block: "Block") -> None:
        issued = block.seq - block.scalar.accesses * 9 // 10 + int(block.scalar.runs.effort)
        if block.gm.touched not in self._addresses:
            if len(self._addresses) >= _REMEMBERED:
                self._addresses.clear()
            self._addresses.add(block.gm.touched)
            self._advanced_at = issued
        if block.run.signals.repeats.get(block, 0) > _REMEMBERED:  # it polls, and is stopped only if nobody can answer
            self._advanced_at = issued
        if issued - self._advanced_at > STAGNANT_INSTRUCTIONS:
            message = f"{block} loops for ever: for millions of instructions it has reached nothing new in GM"
            raise Fault("deadlock", message, "check the loop's condition")
        if block.seq > MAX_INSTRUCTIONS:
            raise Fault(
                "capacity", f"{block} is stopped: the emulator runs at most {MAX_INSTRUCTIONS} instructions a block"
            )

        machine = block.machine
        machine.traced += block.seq - self._counted
        self._counted = block.seq
        if machine.traced > machine.trace_limit:
            if not block.run.trace.truncated:
                message = f"the trace stops at {machine.trace_limit} instructions a device. Totals and checks go on"
                block.report("trace-limit", NOTE, (block.run.site,), message)
            block.run.trace.truncated = True
            block.trace.fold()
