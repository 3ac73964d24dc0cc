"""Follows an infinity or NaN that an instruction made from finite operands, until it reaches GM or becomes an integer.

The processor's own exception flags say when one may have been made, so nothing is looked at until then. From there on
the block's `Tracker` keeps a mark for each local byte, for as long as any such value lasts.
"""

from collections.abc import Sequence
from typing import Any, Final, NamedTuple

import numpy as np

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.findings import NOTE, Detail
from ascemu.emulator.hardware.architecture import FIX, UB
from ascemu.emulator.hardware.dtypes import Array, DataType
from ascemu.emulator.isa.instruction import FILLER, Flow, Instruction, nothing
from ascemu.emulator.isa.vector.registers import VectorRegisters
from ascemu.emulator.isa.vector.rounding import widened
from ascemu.emulator.memory.allocations import Allocation
from ascemu.emulator.memory.cells import Cell, LocalMemory
from ascemu.emulator.memory.operand import Operand
from ascemu.emulator.memory.tensor import Tensor
from ascemu.emulator.state.block import BlockState
from ascemu.emulator.state.core import Binding
from ascemu.emulator.state.registers import Atomic

KIND: Final = "non-finite"
_DIVIDE, _OVERFLOW, _INVALID = 1, 2, 8  # NumPy's flags
_MARKS: Final = range(FILLER + 1, 256)  # a flow may make the lower ones itself
_WAITING: Final = -1


class _Origin(NamedTuple):
    site: int
    name: str
    value: float
    dtype: DataType
    flags: int


def _apart(arguments: Sequence[Any], waiting: dict[str, Array]) -> list[Any]:
    """Arguments with which a flow or an effect can be run again, without changing the core's registers."""
    return [
        each.apart() if isinstance(each, VectorRegisters) else waiting if isinstance(each, dict) else each
        for each in arguments
    ]


def _numbers(lanes: Array, dtype: DataType) -> Array:
    """For each lane, the number that it is or is a part of. A copy's lanes are bytes, whatever its tensors hold."""
    data, size = np.ascontiguousarray(lanes).reshape(-1).view(np.uint8), dtype.numpy.itemsize
    if not dtype.is_float() or len(data) % size:
        return np.zeros(lanes.shape, np.float32)
    numbers = widened(data.view(dtype.numpy))
    if size < lanes.itemsize:
        return np.asarray(np.abs(numbers).reshape(*lanes.shape, -1).max(axis=-1))
    return numbers.repeat(size // lanes.itemsize).reshape(lanes.shape)


def _is_non_finite(value: object) -> bool:
    is_number = isinstance(value, float) or (isinstance(value, np.generic) and value.dtype.kind in "fV")
    return is_number and not np.isfinite(float(value))  # type: ignore[arg-type]


class _Executed:
    """An instruction that has just run. Where a call is two of them, its result is the operand `_WAITING` of both."""

    def __init__(
        self,
        block: BlockState,
        binding: Binding,
        site: int,
        tensors: Sequence[Tensor],
        arguments: Sequence[Any],
        before: list[Array | None] | None,
    ) -> None:
        self.instruction: Instruction = binding.instruction
        self.cells, self.site, self.tensors, self.arguments = binding.cells, site, tensors, arguments
        self.operands = self.instruction.operands
        self.targets = [index for index, operand in enumerate(self.operands) if operand.writes]
        self._arena, self._before = block.machine.arena.bytes, before
        self._waiting = next((each["values"] for each in arguments if isinstance(each, dict)), None)
        self.takes_waiting = self._waiting is not None and not any(operand.reads for operand in self.operands)
        if self._waiting is not None and not self.takes_waiting:
            self.targets.append(_WAITING)

    def numbers(self, index: int) -> Array:
        if index == _WAITING and self._waiting is not None:
            return _numbers(self._waiting, self.dtype(index))
        return _numbers(self.lanes(index), self.dtype(index))

    def dtype(self, index: int) -> DataType:
        return self.tensors[max(index, 0)].dtype

    def on(self, index: int) -> Any:
        mask = None if index == _WAITING else self.operands[index].mask
        return True if mask is None else mask

    def lanes(self, index: int) -> Array:
        cell, operand, tensor = self.cells[index], self.operands[index], self.tensors[index]
        if cell is not None:
            return cell.view
        is_inside = tensor.room >= operand.end and not tensor.buffer.state
        return operand.view(self._arena, tensor.address) if is_inside else np.zeros(operand.shape, operand.dtype)

    def source(self, index: int) -> Array | None:
        """A source's lanes as it read them, or None if it has overwritten some."""
        cell = self.cells[index]
        if cell is not None and self._before is not None:
            return self._before[index]
        return None if cell is not None and _is_overwritten(cell, self.cells) else self.lanes(index)

    def carried(self, sources: dict[int, Array]) -> list[Array]:
        """Each operand's marks, given those of some sources."""
        lanes = [sources.get(index, np.zeros(each.shape, np.uint8)) for index, each in enumerate(self.operands)]
        waiting = {"marks": sources.get(_WAITING, np.zeros(self.operands[0].shape, np.uint8))}
        self.instruction.carry(lanes, _apart(self.arguments, waiting))
        lanes.append(waiting["marks"])
        for index in self.targets:
            lanes[index] *= (lanes[index] >= _MARKS.start) & self.on(index)
        return lanes

    def converts_to_integer(self, index: int) -> bool:
        """Whether a destination gets an integer for each floating-point lane, as that of a comparison does not."""
        if index == _WAITING or not self.dtype(index).is_int() or self.instruction.flow is Flow.MOVE:
            return False
        return any(
            operand.reads
            and tensor.dtype.is_float()
            and (operand.shape == self.operands[index].shape or self.instruction.pipe == FIX)
            for operand, tensor in zip(self.operands, self.tensors, strict=False)
        )

    def makes_nan(self, index: int) -> Array:
        """The lanes that would be NaN if the sources that it has overwritten had held 0, or -1."""
        found = np.zeros(self.numbers(index).shape, bool)
        for probe in (0, -1):
            views = []
            for at, operand in enumerate(self.operands):
                known = self.source(at) if operand.reads else self.lanes(at)
                views.append(np.full(operand.shape, probe).astype(operand.dtype) if known is None else known.copy())
            waiting: dict[str, Array] = {}
            self.instruction.effect(*views, *_apart(self.arguments, waiting))
            found |= np.isnan(_numbers(waiting["values"] if index == _WAITING else views[index], self.dtype(index)))
        return found


def _is_overwritten(cell: Cell, cells: Sequence[Cell | None]) -> bool:
    return any(
        other is not None
        and other.operand.writes
        and other.memory is cell.memory
        and other.start < cell.end
        and cell.start < other.end
        for other in cells
    )


class Tracker:
    """Each marked byte of a block's memories is part of a non-finite value, and its mark says where that was made."""

    def __init__(self, block: BlockState) -> None:
        self._block = block
        self._reported = block.run.non_finite_sites  # whose later infinities are not followed
        self._marks: dict[LocalMemory, Array] = {}
        self._origins: dict[int, _Origin] = {}
        self._held = 0  # the mark of the latest such value that the scalar unit has read
        self._waiting: Array | None = None
        self._may_be_clear = True

    def follow(
        self,
        binding: Binding,
        site: int,
        tensors: Sequence[Tensor],
        arguments: Sequence[Any],
        atomic: Atomic | None,
        before: list[Array | None] | None,
    ) -> None:
        """Looks at an instruction that has had its effect. `before` has its local sources as they were, if known."""
        block = self._block
        flags = 0 if site in self._reported else block.raised
        if binding.instruction.effect is nothing or not (flags or block.holds_non_finite):
            return
        step = _Executed(block, binding, site, tensors, arguments, before)
        self._carry(step)
        if flags:
            self._begin(step, flags, bool(atomic))
        block.holds_non_finite = self._holds_any()
        if not block.holds_non_finite:
            self._origins.clear()

    def _holds_any(self) -> bool:
        if self._may_be_clear:
            self._marks = {memory: marks for memory, marks in self._marks.items() if marks.any()}
        self._may_be_clear = False
        return bool(self._marks or self._held or self._waiting is not None)

    def sources(self, binding: Binding) -> list[Array | None]:
        """What an instruction is about to read."""
        found: list[Array | None] = [None] * len(binding.cells)
        for cell, index in binding.local:
            is_lost = cell.operand.reads and _is_overwritten(cell, binding.cells)
            found[index] = cell.view.copy() if is_lost else cell.view
        return found

    def _read(self, cell: Cell | None) -> Array | None:
        marks = None if cell is None else self._marks.get(cell.memory)
        if cell is None or marks is None or not marks[cell.start : cell.end].any():
            return None
        places = cell.operand.offsets() + cell.address
        lanes: Array = marks.take(places + cell.operand.dtype.itemsize - 1, mode="clip")
        return lanes if cell.operand.mask is None else lanes * cell.operand.mask

    def _write(self, cell: Cell, lanes: Array | None, only_marked: bool = False) -> None:
        operand: Operand = cell.operand
        marks = self._marks.get(cell.memory)
        if lanes is None and (marks is None or not marks[cell.start : cell.end].any()):
            return
        if marks is None:
            marks = self._marks[cell.memory] = np.zeros(cell.memory.size, np.uint8)
        lanes = np.zeros(operand.shape, np.uint8) if lanes is None else lanes
        on = lanes > 0 if only_marked else np.broadcast_to(True if operand.mask is None else operand.mask, lanes.shape)
        places = operand.offsets()[on] + cell.address
        for byte in range(operand.dtype.itemsize):
            marks[places + byte] = lanes[on]
        self._may_be_clear = True

    def _carry(self, step: _Executed) -> None:
        """Passes marks on to the results that are not finite either."""
        read = ((index, self._read(step.cells[index])) for index, each in enumerate(step.operands) if each.reads)
        sources = {index: marks for index, marks in read if marks is not None}
        if step.takes_waiting and self._waiting is not None:
            sources[_WAITING], self._waiting = self._waiting, None
        held = self._held if any(map(_is_non_finite, step.arguments)) else 0
        carried = step.carried(sources) if sources or held else None
        for index in step.targets:
            lanes = None
            if carried is not None:
                lanes = np.maximum(carried[index], held)
                if step.converts_to_integer(index):
                    arrival = f"{step.instruction.name} converts it to {step.dtype(index)}"
                    self._report(int(lanes.max()), step.site, arrival)
                if step.instruction.flow is not Flow.MOVE:
                    lanes *= ~np.isfinite(step.numbers(index))
            self._give(step, index, lanes if lanes is not None and lanes.any() else None)
        self._forget_reported()

    def _give(self, step: _Executed, index: int, lanes: Array | None, only_marked: bool = False) -> None:
        """Puts marks on a destination."""
        if index == _WAITING:
            self._waiting = lanes
        elif (cell := step.cells[index]) is not None:
            self._write(cell, lanes, only_marked)
        elif lanes is not None:
            self._arrive(step, index, lanes)

    def _begin(self, step: _Executed, flags: int, is_atomic: bool) -> None:
        """Marks the results that are not finite although all that they came from was."""
        results = {index: step.numbers(index) for index in step.targets}
        if all(np.isfinite(numbers).all() for numbers in results.values()) or any(map(_is_non_finite, step.arguments)):
            return
        known = {index: step.source(index) for index, operand in enumerate(step.operands) if operand.reads}
        excused = step.carried(
            {
                index: ~np.isfinite(_numbers(lanes, step.tensors[index].dtype)) * np.uint8(255)
                for index, lanes in known.items()
                if lanes is not None
            }
        )
        is_unsure = is_atomic or any(lanes is None for lanes in known.values())
        for index, numbers in results.items():
            made = ~np.isfinite(numbers) & (excused[index] == 0) & step.on(index)
            if index != _WAITING and (cell := step.cells[index]) is not None:
                made &= ~cell.marks.any(axis=-1)  # garbage has a finding of its own
            if is_unsure and made.any():  # IEEE 754 raises these two only for finite operands
                may_be = np.isinf(numbers) & bool(flags & (_OVERFLOW | _DIVIDE))
                if flags & _INVALID and not is_atomic:
                    may_be |= np.isnan(numbers) & (True if flags & _OVERFLOW else step.makes_nan(index))
                made &= may_be
            if made.any():
                value, dtype = float(numbers[made][0]), step.dtype(index)
                lanes = made * np.uint8(self._mark(_Origin(step.site, step.instruction.name, value, dtype, flags)))
                self._give(step, index, lanes, only_marked=True)

    def _mark(self, origin: _Origin) -> int:
        """One for each line, which describes its latest time. Lines beyond the last mark are not followed."""
        known = (mark for mark, other in self._origins.items() if other.site == origin.site)
        mark = next(known, 0) or next((mark for mark in _MARKS if mark not in self._origins), 0)
        if mark:
            self._origins[mark] = origin
        return mark

    def load(self, address: int, value: Any) -> None:
        """The scalar unit reads an element of UB."""
        marks = self._marks.get(self._block.core.memories[UB])
        if _is_non_finite(value):
            self._held = 0 if marks is None else int(marks[address])

    def store(self, start: int, end: int, tensor: Tensor) -> None:
        """The scalar unit has stored elements to UB."""
        memory = self._block.core.memories[UB]
        if memory not in self._marks:
            self._marks[memory] = np.zeros(memory.size, np.uint8)
        marks = self._marks[memory]
        marks[start:end] = self._held and self._held * ~np.isfinite(_numbers(memory.bytes[start:end], tensor.dtype))
        self._may_be_clear = True

    def store_to_gm(self, name: str, tensor: Tensor, index: int, value: Any, site: int) -> None:
        """The scalar unit has stored an element to GM, by the call `name`."""
        if self._held and _is_non_finite(value):
            place = self._place(tensor, index * tensor.dtype.numpy.itemsize)
            self._report(self._held, site, f"{name} stores {value} in {place}")

    def _place(self, tensor: Tensor, offset: int) -> str:
        allocation, run = tensor.buffer, self._block.run
        assert isinstance(allocation, Allocation)
        address, size = tensor.address + offset, tensor.dtype.numpy.itemsize
        for argument in run.diary.arguments:
            if argument.start <= address < argument.end:
                return f"{argument.name}[{(address - argument.start) // size}]"
        return f"element {(address - allocation.start) // size} of {run.name_of(allocation)}"

    def _arrive(self, step: _Executed, index: int, lanes: Array) -> None:
        for mark in np.unique(lanes[lanes > 0]).tolist():
            first = tuple(np.argwhere(lanes == mark)[0])
            tensor = step.tensors[index]
            value = step.numbers(index)[first]
            if not (tensor.dtype.is_float() and np.isfinite(value)):
                place = self._place(tensor, int(step.operands[index].offsets()[first]))
                what = value if tensor.dtype.is_float() else "it"
                self._report(mark, step.site, f"{step.instruction.name} stores {what} in {place}")

    def _report(self, mark: int, site: int, arrival: str) -> None:
        block, origin = self._block, self._origins.get(mark)
        if origin is None or origin.site in self._reported:
            return
        self._reported.add(origin.site)
        if origin.flags & _OVERFLOW:
            how, repair = f"overflows {origin.dtype}", "work in a wider type, or scale or clamp the operands"
        elif np.isinf(origin.value):
            how, repair = "meets a zero", "keep the operand away from zero, with a small epsilon or a clamp"
        else:
            how, repair = "has no defined result", "keep the operands within the function's domain"
        message = (
            f"{origin.name} in {block} {how} at {sites.describe(origin.site)}, and makes {origin.value} from finite "
            f"operands. {arrival} at {sites.location(site)}"
        )
        block.report(KIND, NOTE, list(dict.fromkeys((origin.site, site))), Detail(message, repair), origin.site)

    def _forget_reported(self) -> None:
        for mark in [mark for mark, origin in self._origins.items() if origin.site in self._reported]:
            del self._origins[mark]
            self._held *= self._held != mark
            for marks in self._marks.values():
                marks[marks == mark] = 0
            self._may_be_clear = True
