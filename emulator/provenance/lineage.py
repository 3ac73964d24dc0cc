"""Which lanes of an instruction's sources some of its results came from.

A plan's `flow` says where marks on the sources end up. This asks it the other way round, by marking sources with
different numbers and seeing which of those arrive.
"""

import math
from collections.abc import Hashable, Sequence
from typing import Any, Final

import numpy as np

from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.isa.instruction import FILLER, Flow, Instruction
from ascemu.emulator.isa.vector.registers import VectorRegisters

#: In place of an operand's index: the compare register, and a result that waits to be stored by the next instruction.
REGISTER: Final = -1
WAITING: Final = -2
_LEVELS: Final = np.arange(FILLER + 1, 255, dtype=np.uint8)  # a flow may make the lower marks itself
_MOST_TRIALS: Final = 300  # on several axes at once, which only trims what each axis alone has found

#: For some operands, by index, a boolean array of their lanes.
Lanes = dict[int, Array]


class Lineage:
    """Loops repeat their plans, so the answers are kept."""

    def __init__(self) -> None:
        self._known: dict[Hashable, Lanes] = {}

    def sources(self, instruction: Instruction, arguments: Sequence[Any], wanted: Lanes) -> Lanes:
        operands = instruction.operands
        if instruction.flow is Flow.LANES:
            lanes = np.logical_or.reduce(list(wanted.values()))
            return {index: lanes for index, operand in enumerate(operands) if operand.reads}
        key = instruction, _key(arguments), tuple((index, np.packbits(on).tobytes()) for index, on in wanted.items())
        if key not in self._known:
            trial, self._known[key] = _Trial(instruction, arguments, wanted), {}
            for index in trial.readable:
                lanes = trial.moved(index) if instruction.flow is Flow.MOVE else trial.mixed(index)
                if lanes.any():
                    self._known[key][index] = lanes
        return self._known[key]


def hidden_results(instruction: Instruction, arguments: Sequence[Any]) -> list[int]:
    """What an instruction that writes no memory may write instead."""
    if any(isinstance(each, dict) for each in arguments):
        return [WAITING] if any(operand.reads for operand in instruction.operands) else []
    has_registers = any(isinstance(each, VectorRegisters) for each in arguments)
    return [REGISTER] if has_registers and not any(operand.writes for operand in instruction.operands) else []


def _key(value: Any) -> Hashable:
    if isinstance(value, list | tuple):
        return tuple(map(_key, value))
    if isinstance(value, np.ndarray):
        return value.tobytes()
    return None if isinstance(value, VectorRegisters | dict) else repr(value)


class _Trial:
    """Runs a flow with marks on one source, and looks at the wanted results."""

    def __init__(self, instruction: Instruction, arguments: Sequence[Any], wanted: Lanes) -> None:
        self._instruction, self._wanted = instruction, wanted
        self._registers = VectorRegisters()
        self._waiting: dict[str, Array] = {}
        self._arguments = [
            self._registers if isinstance(each, VectorRegisters) else self._waiting if isinstance(each, dict) else each
            for each in arguments
        ]
        operands = instruction.operands
        #: The lanes of each source that take part.
        self.readable = {
            index: np.broadcast_to(True if operand.mask is None else operand.mask, operand.shape)
            for index, operand in enumerate(operands)
            if operand.reads
        }
        if any(each is self._registers for each in self._arguments):
            self.readable[REGISTER] = np.ones(self._registers.compare_marks.shape, bool)
        if any(each is self._waiting for each in self._arguments) and WAITING not in wanted:
            self.readable[WAITING] = np.ones(operands[0].shape, bool)

    def _run(self, index: int, marks: Array) -> Array:
        """The marks of the wanted lanes."""
        lanes = [
            marks if at == index else np.zeros(operand.shape, np.uint8)
            for at, operand in enumerate(self._instruction.operands)
        ]
        self._registers.compare_marks[:] = marks if index == REGISTER else 0
        if WAITING in self.readable:
            self._waiting["marks"] = marks if index == WAITING else np.zeros_like(lanes[0])
        self._instruction.carry(lanes, self._arguments)
        results = [*lanes, self._waiting.get("marks", lanes[0]), self._registers.compare_marks]
        return np.concatenate([results[at][on] for at, on in self._wanted.items()])

    def moved(self, index: int) -> Array:
        """Where elements only move, each one's number can travel with it, a byte at a time."""
        shape = self.readable[index].shape
        numbers = np.arange(1, math.prod(shape) + 1).reshape(shape)
        found = np.zeros(numbers.size + 1, bool)
        shifts = range(0, numbers.size.bit_length(), 8)
        found[sum(self._run(index, (numbers >> n).astype(np.uint8)).astype(np.int64) << n for n in shifts)] = True
        return np.asarray(found[1:].reshape(shape) & self.readable[index])

    def mixed(self, index: int) -> Array:
        on = self.readable[index]
        reached = self._reached(index, on)
        if not reached.any():
            return np.zeros_like(on)
        axes = [axis for axis, extent in enumerate(on.shape) if extent > 1]
        groups = [*([axis] for axis in axes), *[axes[-2:]] * (len(axes) > 2), *[axes] * (len(axes) > 1)]
        for others in (0, 255):  # The second is for a flow that takes the least of its marks, as that of Compare does.
            found = on
            for group in groups:
                found = self._narrowed(index, found, group, others)
            if (self._reached(index, found) == reached).all():
                return found
        return on

    def _reached(self, index: int, lanes: Array) -> Array:
        return np.asarray(self._run(index, lanes * _LEVELS[-1]) == _LEVELS[-1])

    def _narrowed(self, index: int, candidates: Array, axes: list[int], others: int) -> Array:
        """Those of the candidates whose place along some axes matters. Each trial shows one for each wanted lane."""
        places = candidates.any(axis=tuple(set(range(candidates.ndim)) - set(axes)), keepdims=True)
        untried = np.flatnonzero(places)
        trials = _MOST_TRIALS if len(axes) > 1 else math.inf
        for end in range(len(untried), 0, -len(_LEVELS)):  # from the end, where the padding is
            window = untried[max(end - len(_LEVELS), 0) : end]
            while len(window) and (trials := trials - 1) >= 0:
                levels = np.full(places.shape, others, np.uint8)
                levels.flat[window] = _LEVELS[: len(window)]
                seen = np.zeros(256, bool)
                seen[self._run(index, np.where(candidates, levels, np.uint8(others)))] = True
                arrived = seen[_LEVELS[: len(window)]]
                if not arrived.any():
                    places.flat[window] = False
                    break
                window = window[~arrived]
        return np.asarray(candidates & places)
