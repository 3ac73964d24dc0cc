"""Follows bytes that nothing wrote, until they reach GM or a scalar.

Each byte of a local memory has a mark: 0 if it is written, NEVER_WRITTEN, or the number of the origin that its garbage
came from. A cell remembers that it is clean, so a kernel that touches only written bytes never looks at the marks.
"""

from collections.abc import Callable, Hashable, Sequence
from itertools import filterfalse
from typing import Any

import numpy as np

from ascemu.emulator import primitives
from ascemu.emulator.checks.timing_only import Skipper
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.findings import ERROR, WARNING, Detail
from ascemu.emulator.hardware.architecture import SPACE_NAMES
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.isa.instruction import FILLER, Instruction
from ascemu.emulator.memory.cells import NEVER_WRITTEN, Cell
from ascemu.emulator.memory.tensor import Tensor
from ascemu.emulator.state.block import BlockState
from ascemu.emulator.state.core import Binding

#: The marks of origins. Filler and zeroed GM have the lower ones, so that garbage wins wherever they meet.
_FILLER_MARKS = range(FILLER + 1, 48)
_ZERO_MARKS = range(48, 96)
GARBAGE_MARKS = range(96, 256)


class Origins:
    """Where one block's garbage came from."""

    def __init__(self, block: BlockState, skipper: Skipper | None) -> None:
        self._block = block
        self._skipper = skipper
        self._marks: dict[Hashable, int] = {}
        self._origins: dict[int, tuple[int, str]] = {}

    def mark(
        self, site: int, tag: Hashable, describe: Callable[[], str], filler: bool = False, is_zero: bool = False
    ) -> int:
        """The mark for garbage that enters at a line."""
        if (site, tag) not in self._marks:
            *own, shared = _FILLER_MARKS if filler else _ZERO_MARKS if is_zero else GARBAGE_MARKS
            mark = self._marks[site, tag] = next(filterfalse(self._origins.__contains__, own), shared)
            self._origins[mark] = (0, "one of too many places to tell apart") if mark == shared else (site, describe())
        return self._marks[site, tag]

    def report(self, mark: int, site: int, arrival: Callable[[], str], severity: str = ERROR, seq: int = 0) -> None:
        """Filler and zeros draw only a warning: they have the same value on every run."""
        origin, description = self._origins.get(mark, (0, ""))
        if mark in _ZERO_MARKS:
            severity, description = WARNING, f"{description}. They are zeros here, which a card does not promise"
        first = "pad the rows with a value" if mark in _FILLER_MARKS else "write those bytes first"
        self._block.report(
            "uninitialized",
            WARNING if mark in _FILLER_MARKS else severity,
            (site, origin) if origin != site else (site,),
            lambda: Detail(
                f"{arrival()}. They come from {description}", f"{first}, or leave them out with a count or a mask"
            ),
            seq=seq,
        )

    def follow(
        self, binding: Binding, site: int, tensors: Sequence[Tensor], arguments: Sequence[Any], loaded: Array | None
    ) -> Array | None:
        """Carries marks through an instruction. `loaded` has those of a GM source; a GM destination's are returned."""
        instruction = binding.instruction
        marks: list[Array | None] = [None] * len(binding.cells)
        dirty = loaded is not None
        if dirty:
            marks[instruction.gm] = loaded
        for cell, index in binding.local:
            if cell.operand.reads and not cell.clean:
                if cell.is_written():
                    cell.set_clean()
                else:
                    marks[index] = self._read(cell, instruction, site, index, tensors[index])
                    dirty = dirty or not cell.clean
        if not (dirty or instruction.leaves_garbage or instruction.leaves_filler):
            for cell, _ in binding.local:
                if cell.operand.writes and not cell.clean:
                    _write(cell, None)
            return None
        return self._carry(binding, site, arguments, marks)

    def _carry(self, binding: Binding, site: int, arguments: Sequence[Any], marks: list[Array | None]) -> Array | None:
        instruction = binding.instruction
        operands = instruction.operands
        lanes = [np.zeros(o.shape, np.uint8) if m is None else m for o, m in zip(operands, marks, strict=True)]
        if not instruction.excused:
            instruction.carry(lanes, arguments)
        if instruction.settle is not None:
            cells = [cell for cell, _ in binding.local]
            instruction.settle(lanes, [cell.address for cell in cells], list(map(self._values, cells)), arguments)
        for cell, index in binding.local:
            if cell.operand.writes:
                if instruction.leaves_garbage:
                    text = f"lanes that {instruction.name} at {sites.location(site)} leaves undefined"
                    lanes[index][lanes[index] == NEVER_WRITTEN] = self.mark(site, None, text.__str__)
                if instruction.leaves_filler:
                    text = (
                        f"the filler after each short row of {instruction.name} at {sites.location(site)}: a row takes "
                        "whole 32-byte blocks, and its first element fills the rest"
                    )
                    lanes[index][lanes[index] == FILLER] = self.mark(site, "filler", text.__str__, True)
                _write(cell, lanes[index] if lanes[index].any() else None)
        return lanes[instruction.gm] if instruction.gm >= 0 and operands[instruction.gm].writes else None

    def _values(self, cell: Cell) -> Array | None:
        """A cell's lanes, unless timing-only mode has skipped the arithmetic of some."""
        skipper = self._skipper
        return None if skipper and skipper.lacks(cell.operand.space, cell.start, cell.end - cell.start) else cell.view

    def _read(self, cell: Cell, instruction: Instruction, site: int, index: int, tensor: Tensor) -> Array | None:
        """The marks of a source's lanes, or None if all are written."""
        lanes: Array = cell.marks[..., 0].copy()
        for byte in range(1, cell.marks.shape[-1]):
            np.maximum(lanes, cell.marks[..., byte], out=lanes)
        if cell.operand.mask is not None:
            lanes *= cell.operand.mask
            if not lanes.any():
                cell.set_clean()
                return None
        fresh = lanes == NEVER_WRITTEN

        def describe() -> str:
            offsets = cell.operand.offsets()[fresh] + cell.address
            return (
                f"{tensor.describe()}, within bytes [{offsets.min()}, {offsets.max() + cell.marks.shape[-1]}) of "
                f"{SPACE_NAMES[tensor.space]}, which nothing had written when {instruction.name} read them at "
                f"{sites.location(site)}"
            )

        if fresh.any():
            lanes[fresh] = self.mark(site, index, describe)
        return lanes


def _write(cell: Cell, lanes: Array | None) -> None:
    mask = cell.operand.mask
    if lanes is None and cell.operand.dense:
        primitives.zero(cell.memory.raw_marks, cell.start, cell.end)
    elif lanes is None and mask is None:
        cell.marks.fill(0)
    else:
        for byte in range(cell.marks.shape[-1]):
            np.copyto(cell.marks[..., byte], 0 if lanes is None else lanes, where=True if mask is None else mask)
    if lanes is not None:
        cell.soil()
    elif not cell.clean:
        cell.set_clean()
