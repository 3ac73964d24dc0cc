"""The vector unit's registers, other than the mask."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ascemu.emulator.hardware.architecture import POISON
from ascemu.emulator.memory.cells import NEVER_WRITTEN
from ascemu.emulator.memory.tensor import Tensor

_POISONED, _UNWRITTEN = np.full(16, POISON, np.uint8), np.full(16, NEVER_WRITTEN, np.uint8)


class VectorRegisters:
    """Instructions that use one get this as an argument, so that it changes in the vector pipe's order."""

    def __init__(self) -> None:
        self.compare = _POISONED.copy()
        self.compare_marks = _UNWRITTEN.copy()
        self.deq_scale: Any = None
        self.relu_scale: Any = None  # AddDeqRelu's copy, which the other forms of SetDeqScale leave
        self.deq_word: int | None = None
        self.deq_table: Tensor | None = None
        self.sum: Any = None
        self.extreme: Callable[[], tuple[Any, int]] | None = None  # seldom read, so worked out when it is
        self.kept: int | None = None
        self.merged: tuple[int, ...] | None = None

    def apart(self) -> "VectorRegisters":
        """Registers with the same bits and no marks, on which an instruction can be tried."""
        other = VectorRegisters()
        other.compare[:], other.compare_marks[:] = self.compare, 0
        return other

    def fill_compare(self, value: Any) -> None:
        self.compare.view(value.dtype)[:] = value
        self.compare_marks[:] = 0
