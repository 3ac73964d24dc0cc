"""A physical core: its local memories, and the instructions that have been laid onto them."""

from typing import Final

import numpy as np

from ascemu.emulator.architecture import PIPES, POISON, SPACES, CoreKind, round_up
from ascemu.emulator.chip import Chip
from ascemu.emulator.dtypes import Array
from ascemu.emulator.instruction import Instruction, Operand, Timing, shared_bytes
from ascemu.emulator.tensor import Tensor

PAGE_BITS: Final = 12
NEVER_WRITTEN: Final = 1  # the mark of a fresh byte; 0 is a written one, and higher marks are origins
_CELLS_KEPT = 512  # between blocks


class Cell:
    """One pipe's use of one operand at one address, and the latest instruction that made it.

    Whether two cells overlap is worked out once, so checking an access is a look at the clocks of its `conflicts`.
    """

    __slots__ = (
        "address",
        "clean",
        "code",
        "conflicts",
        "marks",
        "operand",
        "overlaps",
        "pipe",
        "seq",
        "site",
        "tensor",
        "view",
    )

    tensor: Tensor

    def __init__(self, memory: "LocalMemory", operand: Operand, address: int, pipe: int) -> None:
        self.operand = operand
        self.address = address
        self.pipe = pipe
        self.view = operand.view(memory.arena, memory.base + address)
        self.marks = operand.byte_view(memory.arena, memory.base + memory.size + address)
        self.overlaps: list[Cell] = []
        self.conflicts: list[Cell] = []
        self.seq = self.site = self.code = 0
        self.clean = False  # true only if every byte is known to be written


class LocalMemory:
    """One of a core's memories. In the arena its bytes are followed by a mark for each: see `checks.unwritten`."""

    def __init__(self, arena: Array, base: int, size: int) -> None:
        self.arena = arena
        self.base = base
        self.size = size
        self.bytes = arena[base : base + size]
        self.marks = arena[base + size : base + 2 * size]
        self.bytes.fill(POISON)
        self.marked_loosely = True  # whether marks outside its cells may have changed
        self.cells: dict[tuple[Operand, int, int], Cell] = {}
        self.pages: dict[int, list[Cell]] = {}

    def cell(self, operand: Operand, address: int, pipe: int, self_ordered: int) -> Cell:
        """The cell for an access. Work on the pipe `self_ordered` never conflicts with itself."""
        cell = self.cells.get((operand, address, pipe))
        if cell is None:
            cell = self.cells[operand, address, pipe] = Cell(self, operand, address, pipe)
            nearby: dict[Cell, None] = {}
            for page in range(address + operand.start >> PAGE_BITS, (address + operand.end - 1 >> PAGE_BITS) + 1):
                residents = self.pages.setdefault(page, [])
                residents.append(cell)
                nearby.update(dict.fromkeys(residents))
            for other in nearby:
                if (operand.writes or other.operand.writes) and shared_bytes(
                    operand, address, other.operand, other.address
                ):
                    for one, another in {(cell, other), (other, cell)}:
                        one.overlaps.append(another)
                        if not pipe == other.pipe == self_ordered:
                            one.conflicts.append(another)
        return cell


class Binding:
    """An instruction at certain addresses of one core. A GM operand has no cell, and its view is filled in at issue."""

    __slots__ = ("cells", "code", "instruction", "local", "misaligned", "timing", "views")

    def __init__(self, instruction: Instruction, code: int, timing: Timing, cells: list[Cell | None]) -> None:
        self.instruction = instruction
        self.code = code
        self.timing = timing
        self.cells = cells
        self.local = [(cell, index) for index, cell in enumerate(cells) if cell]
        self.views = [cell.view if cell else np.empty(0) for cell in cells]
        self.misaligned = any(cell.address % cell.operand.alignment for cell, _ in self.local)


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
        self.self_ordered = -1

    def begin_block(self, self_ordered: int) -> None:
        """Forgets the last block's accesses, and that it wrote anything: a kernel cannot count on what it inherits."""
        memories = self.memories.values()
        for memory in memories:
            reach = memory.size if memory.marked_loosely else max(memory.pages, default=-1) + 1 << PAGE_BITS
            memory.marks[:reach].fill(NEVER_WRITTEN)
            memory.marked_loosely = False
        if self_ordered != self.self_ordered or sum(len(memory.cells) for memory in memories) > _CELLS_KEPT:
            self.self_ordered = self_ordered
            self.bindings.clear()
            for memory in memories:
                memory.cells.clear()
                memory.pages.clear()
        for memory in memories:
            for cell in memory.cells.values():
                cell.seq, cell.clean = 0, False
