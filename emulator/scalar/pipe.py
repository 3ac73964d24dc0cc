"""The scalar unit as a pipe: work that takes its time and touches no memory, and the names of its accesses."""

from typing import Final

from ascemu.emulator.hardware.architecture import S
from ascemu.emulator.isa.instruction import Timing
from ascemu.emulator.state.block import BlockState
from ascemu.emulator.state.ordering import RUN_AHEAD
from ascemu.emulator.timing.pipes import RUN
from ascemu.emulator.trace import WORK, Operation

ARITHMETIC: Final = Operation("scalar arithmetic", WORK, S, estimated=True)
_NAMES: Final = (("GetValue", "SetValue"), ("a pointer's load", "a pointer's store"))


class ScalarPipe:
    """The part of the scalar unit that its accesses to UB and its cache of GM both use."""

    def __init__(self, block: BlockState) -> None:
        self._block = block
        self.pointer_sites: set[int] = set()  # those whose accesses go through a pointer, not a tensor

    def name(self, writes: bool, site: int) -> str:
        return _NAMES[site in self.pointer_sites][writes]

    def compute(self, operations: int, site: int) -> None:
        """Issues the arithmetic and branches since the last instruction, beyond those that its own time covers."""
        block = self._block
        if (counted := operations - block.chip.scalar_hidden_operations) > 0:
            cycles = counted * block.chip.scalar_operation_cycles
            block.emit(RUN, S, block.machine.operations.code(ARITHMETIC), site, Timing(cycles))

    def spend(self, name: str, cycles: int, site: int) -> None:
        """Issues other work that keeps the scalar unit busy."""
        block = self._block
        block.emit(RUN, S, block.machine.operations.code(Operation(name, WORK, S)), site, Timing(cycles))
        if len(block.backlog) > RUN_AHEAD:
            block.catch_up()
