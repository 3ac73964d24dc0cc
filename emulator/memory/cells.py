"""A core's local memories, and the cells in which they remember who has touched which bytes."""

from typing import Final

import numpy as np

from ascemu.emulator import primitives
from ascemu.emulator.clocks import ZERO, Clock
from ascemu.emulator.hardware.architecture import POISON
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.memory.crowd import Crowd
from ascemu.emulator.memory.operand import Operand, shared_bytes
from ascemu.emulator.memory.tensor import Tensor

PAGE_BITS: Final = 12
_LISTED_BITS: Final = 10  # of the smaller pages, by which cells find their neighbours
NEVER_WRITTEN: Final = 1  # the mark of a fresh byte; 0 is a written one, and higher marks are origins
#: A new cell is crowded if this many listed cells each span half of it. It changes no result, only the speed.
CROWD: Final = 24


class Cell:
    """One pipe's use of one operand at one address, and the latest instruction that made it.

    Whether two cells overlap is worked out once, so checking an access is a look at the clocks of those `listed`.
    A `crowded` cell would make those lists too long, so it is in none and has none: see `crowd.py`.
    """

    __slots__ = (
        "_marks",
        "address",
        "clean",
        "code",
        "crowded",
        "end",
        "listed",
        "memory",
        "operand",
        "pipe",
        "seq",
        "site",
        "start",
        "tensor",
        "view",
    )

    tensor: Tensor

    def lay(self, memory: "LocalMemory", operand: Operand, address: int, pipe: int) -> None:
        """Sets up a new cell. Compiled code calls this more quickly than it would a constructor."""
        self.memory = memory
        self.operand = operand
        self.address = address
        self.start = address + operand.start
        self.end = address + operand.end
        self.pipe = pipe
        self.view = memory.view(operand, address)
        self.listed: list[Cell] = []  # the cells that share a byte with it, where either writes
        self.seq = self.site = self.code = 0
        self.clean = False  # true only if every byte is known to be written
        self.crowded = False
        self._marks: Array | None = None

    @property
    def marks(self) -> Array:
        """The marks of each lane's bytes."""
        if self._marks is None:
            memory = self.memory
            self._marks = self.operand.byte_view(memory.arena, memory.base + memory.size + self.address)
        return self._marks

    @property
    def overlaps(self) -> "list[Cell]":
        """The block's accesses that conflict with it, or at least each pipe's latest."""
        return self.rivals(ZERO, -1)

    def conflicts_with(self, other: "Cell") -> bool:
        """Whether two cells whose spans meet share a byte that either writes."""
        mine, theirs = self.operand, other.operand
        return (mine.writes or theirs.writes) and (
            (mine.dense and theirs.dense) or shared_bytes(mine, self.address, theirs, other.address) is not None
        )

    def rivals(self, clock: Clock, exempt: int) -> "list[Cell]":
        """Conflicting accesses after a clock, other than one pipe's. Each pipe's latest is among them."""
        found = []
        for other in self.memory.listed_near(self) if self.crowded else self.listed:
            if other.seq > clock[other.pipe] and other.pipe != exempt:  # noqa: SIM102
                if not self.crowded or self.conflicts_with(other):
                    found.append(other)
        if self.memory.crowd is not None:
            found += self.memory.crowd.rivals(self, clock, exempt)
        return found

    def is_written(self) -> bool:
        """Whether the marks of all its lanes are 0, those that its mask leaves out perhaps included."""
        if self.operand.dense:
            return primitives.all_zero(self.memory.raw_marks, self.start, self.end)
        return not np.count_nonzero(self.marks)

    def set_clean(self) -> None:
        self.clean = True
        if self.crowded:
            self.memory.gathered().clean.append(self)

    def soil(self) -> None:
        """Notes that garbage was written here, so that no cell with these bytes is clean."""
        self.clean = False
        for other in self.memory.listed_near(self) if self.crowded else self.listed:
            other.clean = False
        crowd = self.memory.crowd
        while crowd is not None and crowd.clean:
            crowd.clean.pop().clean = False


class LocalMemory:
    """One of a core's memories. In the arena its bytes are followed by a mark for each: see `checks.unwritten`."""

    def __init__(self, arena: Array, base: int, size: int) -> None:
        self.arena = arena
        self.base = base
        self.size = size
        self.bytes = arena[base : base + size]
        self.marks = arena[base + size : base + 2 * size]
        self.raw_marks = self.marks.data  # quicker than NumPy for one run of bytes
        self.bytes.fill(POISON)
        self.marked_loosely = True  # whether marks outside its cells may have changed
        self.cells: dict[tuple[Operand, int, int], Cell] = {}
        self.pages: dict[int, list[Cell]] = {}
        self.crowd: Crowd[Cell] | None = None
        self._listed: dict[int, list[Cell]] = {}  # by smaller page, the cells that are not crowded
        self._typed: dict[object, Array] = {}

    def view(self, operand: Operand, address: int) -> Array:
        """An operand's lanes. Slicing is the quicker way, where it can be used."""
        size = operand.step
        if not size or address % size:
            return operand.view(self.arena, self.base + address)
        typed = self._typed.get(operand.dtype)
        if typed is None:
            typed = self._typed[operand.dtype] = np.frombuffer(self.bytes, operand.dtype, self.size // size)
        start = address // size
        return typed[start : start + operand.shape[0]]

    def cell(self, operand: Operand, address: int, pipe: int) -> Cell:
        """The cell for an access."""
        key = operand, address, pipe
        cell = self.cells.get(key)
        if cell is None:
            cell = self.cells[key] = Cell.__new__(Cell)
            cell.lay(self, operand, address, pipe)
            self._enter(cell)
        return cell

    def _enter(self, cell: Cell) -> None:
        _enter_pages(self.pages, cell, PAGE_BITS)
        near, alike = self.listed_near(cell), 0
        for other in near:
            if 2 * (min(cell.end, other.end) - max(cell.start, other.start)) >= cell.end - cell.start:
                alike += 1
        if near and alike >= CROWD:
            cell.crowded = True
            return
        _enter_pages(self._listed, cell, _LISTED_BITS)
        if cell.operand.writes:
            cell.listed.append(cell)
        for other in near:
            if cell.conflicts_with(other):
                cell.listed.append(other)
                other.listed.append(cell)

    def listed_near(self, cell: Cell) -> list[Cell]:
        """The cells that are not crowded, and whose spans meet one's."""
        found, start, end, shift = [], cell.start, cell.end, _LISTED_BITS
        for page in range(start >> shift, (end - 1 >> shift) + 1):
            residents = self._listed.get(page)
            if residents is not None:
                for other in residents:
                    if other.start < end and start < other.end and max(start, other.start) >> shift == page:
                        found.append(other)
        return found

    def gathered(self) -> Crowd[Cell]:
        """The crowd, which the first access through a crowded cell brings about."""
        if self.crowd is None:
            self.crowd = Crowd(self.size)
        return self.crowd

    def begin_block(self, keeps_cells: bool) -> None:
        reach = self.size if self.marked_loosely else max(self.pages, default=-1) + 1 << PAGE_BITS
        self.marks[:reach].fill(NEVER_WRITTEN)
        self.marked_loosely = False
        self.crowd = None
        if not keeps_cells:
            self.cells.clear()
            self.pages.clear()
            self._listed.clear()
        for cell in self.cells.values():
            cell.seq, cell.clean = 0, False


def _enter_pages(pages: dict[int, list[Cell]], cell: Cell, shift: int) -> None:
    for page in range(cell.start >> shift, (cell.end - 1 >> shift) + 1):
        residents = pages.get(page)
        if residents is None:
            pages[page] = [cell]
        else:
            residents.append(cell)
