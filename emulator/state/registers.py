"""A core's register file: all that one call leaves in the hardware for a later one."""

from typing import Any, NamedTuple

import numpy as np

from ascemu.emulator.hardware.dtypes import Array, DataType, float32
from ascemu.emulator.isa.cube.registers import CubeRegisters
from ascemu.emulator.isa.vector.lanes import FULL_MASK
from ascemu.emulator.isa.vector.registers import VectorRegisters
from ascemu.emulator.isa.vector.rounding import DEFAULT_SATURATION, Saturation


class Atomic(NamedTuple):
    """How a store to GM combines with what is there."""

    combine: np.ufunc
    dtype: DataType

    def apply(self, old: Array, update: Array) -> Array:
        """Combines two packed arrays of bytes, in place of the first."""
        lanes = old.reshape(-1).view(self.dtype.numpy)
        self.combine(lanes, update.reshape(-1).view(self.dtype.numpy), out=lanes)
        return old


class Watch(NamedTuple):
    """Bytes [start, end) of UB, which CheckLocalMemoryIA guards.

    `accesses` lists what is forbidden: a unit ("scalar", "vector" or "mte"), and whether it writes.
    """

    start: int
    end: int
    accesses: frozenset[tuple[str, bool]]
    site: int


class Registers:
    """The modes, and each unit's other registers.

    A register's `_site` is the line that must answer for it if the kernel ends with it changed, or 0 if none must.
    """

    def __init__(self) -> None:
        self.vector = VectorRegisters()
        self.cube = CubeRegisters()
        self.saturation: Saturation = DEFAULT_SATURATION
        self.atomic_type: DataType = float32
        self.pad_value: Any = None  # None until this kernel sets it
        self.hf32 = False
        self.hf32_ties_away = False
        self.mmad_row_major = False
        self.atomic: Atomic | None = None
        self.atomic_site = 0
        self.watches: dict[int, Watch] = {}  # the exception registers that are enabled, by number
        self.reset_mask()

    def reset(self) -> None:
        """What InitSocState does, and so a new TPipe and its Reset."""
        self.reset_mask()
        self.atomic, self.atomic_site = None, 0
        self.cube.padding = self.cube.boundary = 0

    def reset_mask(self) -> None:
        """Normal mode and a full mask, which a count form leaves behind."""
        self.mask: int = FULL_MASK
        self.mask_site = 0
        self.counter_mode = False
        self.counter_mode_site = 0
