"""The registers of the cube unit, and of the loads and stores that feed it."""

from functools import cached_property
from typing import Any

import numpy as np

from ascemu.emulator.hardware.architecture import POISON
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.memory.tensor import Tensor


class CubeRegisters:
    """A register that is None has not been set by this kernel, and holds whatever the last one left."""

    def __init__(self) -> None:
        self.feature_maps: list[tuple[int, ...] | None] = [None, None]
        self.padding: Any = None
        self.repeat = (1, 0, 0)
        self.boundary = 0
        self.batch: tuple[int, int, int] | None = None
        self.scale: int | None = None
        self.scales: Tensor | None = None
        self.image: tuple[Tensor, Any, Any] | None = None  # the source, its format and its preprocessing

    @cached_property
    def indices(self) -> Array:
        """The sparse indices: two bits for each byte of L0B."""
        return np.full(1 << 16, POISON, np.uint8)
