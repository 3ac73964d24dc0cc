"""A physical core, and the instructions that have been bound to addresses in its memories."""

from typing import Final

import numpy as np

from ascemu.emulator.hardware.architecture import PIPES, SPACES, CoreKind, round_up
from ascemu.emulator.hardware.chip import Chip
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.isa.instruction import Instruction
from ascemu.emulator.memory.cells import Cell, LocalMemory

_CELLS_KEPT = 512  # between blocks
_NO_VIEW: Final = np.empty(0)


class Binding:
    """An instruction at certain addresses of one core. A GM operand has no cell, and its view is filled in at issue."""

    __slots__ = ("cells", "code", "instruction", "local", "misaligned", "timing", "views")

    def __init__(self, instruction: Instruction, code: int, timing: tuple[int, ...], cells: list[Cell | None]) -> None:
        self.instruction = instruction
        self.code = code
        self.timing = timing
        self.cells = cells
        self.local: list[tuple[Cell, int]] = []
        self.views: list[Array] = [_NO_VIEW] * len(cells)
        self.misaligned = False
        for index, cell in enumerate(cells):
            if cell is not None:
                self._add(cell, index)

    def _add(self, cell: Cell, index: int) -> None:
        self.views[index] = cell.view
        self.local.append((cell, index))
        if cell.address % cell.operand.alignment:
            self.misaligned = True


def _stride(chip: Chip, space: int) -> int:
    """Each memory starts on a page, so that a child process can map it alone."""
    return round_up(2 * chip.capacity(space), 1 << 16)


def footprint_bytes(chip: Chip, kind: CoreKind) -> int:
    """How much of the arena one core takes."""
    return sum(_stride(chip, space) for space in SPACES[kind])


class Core:
    """A cube or vector core. Its memories are poisoned when it is first used, and keep their bytes between blocks."""

    def __init__(self, chip: Chip, kind: CoreKind, number: int, arena: Array, base: int) -> None:
        self.kind = kind
        self.number = number
        self.name = f"{kind.value}{number}"
        self.rank = number if kind is CoreKind.VECTOR else chip.vector_cores + number
        self.has_pipe = [pipe in PIPES[kind] for pipe in range(8)]
        self.memories: dict[int, LocalMemory] = {}
        for space in SPACES[kind]:
            self.memories[space] = LocalMemory(arena, base, chip.capacity(space))
            base += _stride(chip, space)
        self.bindings: dict[tuple[object, ...], Binding] = {}

    def begin_block(self) -> None:
        """Forgets the last block's accesses, and that it wrote anything: a kernel cannot count on what it inherits."""
        keeps_cells = sum([len(memory.cells) for memory in self.memories.values()]) <= _CELLS_KEPT
        if not keeps_cells:
            self.bindings.clear()
        for memory in self.memories.values():
            memory.begin_block(keeps_cells)
