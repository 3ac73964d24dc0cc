"""What a cube core remembers between calls, and the checks that its calls share."""

from functools import cached_property
from typing import Any

import numpy as np

from ascemu.emulator.architecture import POISON
from ascemu.emulator.block import Block
from ascemu.emulator.checks.operands import require_bound
from ascemu.emulator.dtypes import Array
from ascemu.emulator.errors import Fault
from ascemu.emulator.findings import WARNING, Detail
from ascemu.emulator.isa.vector.rounding import DEFAULT_SATURATION
from ascemu.emulator.tensor import Tensor
from ascemu.lang.tensor import BaseTensor


class CubeState:
    """A register that is None has not been set by this kernel, and holds whatever the last one left."""

    def __init__(self) -> None:
        self.feature_maps: list[tuple[int, ...] | None] = [None, None]
        self.padding: Any = None
        self.repeat = (1, 0, 0)
        self.boundary = 0
        self.batch: tuple[int, int, int] | None = None
        self.scale: int | None = None
        self.scales: Tensor | None = None

    @cached_property
    def indices(self) -> Array:
        """The sparse indices: two bits for each byte of L0B."""
        return np.full(1 << 16, POISON, np.uint8)


def saturates(block: Block) -> bool:
    """Whether infinities become the largest number, and NaN zero."""
    return bool(block.registers.get("saturation", (DEFAULT_SATURATION, 0))[0].floats)


def unset(name: str, what: str, setter: str) -> Fault:
    return Fault("uninitialized", f"{name} reads {what}, which this kernel has not set", f"call {setter} first")


def same_type(name: str, dst: BaseTensor, src: BaseTensor) -> None:
    require_bound(name, dst)
    require_bound(name, src)
    if dst.dtype is not src.dtype:
        raise Fault("bad-argument", f"{name} does not convert: its source is {src.dtype}, its destination {dst.dtype}")


def wrong_record(name: str, given: object, wanted: str) -> Fault:
    return Fault("bad-argument", f"{name} on this chip takes {wanted}, not {type(given).__name__}")


def no_effect(block: Block, site: int, message: str, repair: str) -> None:
    """Warns of an argument that the hardware accepts and ignores."""
    block.report("bad-argument", WARNING, (site,), Detail(message, repair))
