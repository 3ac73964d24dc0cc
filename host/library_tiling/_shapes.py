"""Checks on the shapes and element sizes that the calculators are given."""

import math
from collections.abc import Iterable
from typing import Final

from ascemu.emulator.hardware.architecture import round_up
from ascemu.host._validate import whole
from ascemu.host.tiling import TmpSize

Shape = int | Iterable[int]

BLOCK: Final = 32
REPEAT: Final = 256
NO_SCRATCH: Final = TmpSize(0, 0)


def extents(shape: Shape, *ranks: int) -> tuple[int, ...]:
    """A shape's positive extents. With `ranks`, it must have one of those numbers of axes."""
    found = tuple(whole("each extent of a shape", n) for n in (shape if isinstance(shape, Iterable) else [shape]))
    if not found or (ranks and len(found) not in ranks):
        raise ValueError(f"the shape must have {' or '.join(map(str, ranks)) or 'some'} axes, not {list(found)}")
    return found


def elements(shape: Shape) -> int:
    return math.prod(extents(shape))


def rows_and_columns(shape: Shape) -> tuple[int, int]:
    """Any shape as rows of its last axis."""
    *outer, columns = extents(shape)
    return math.prod(outer), columns


def checked_size(type_size: int, allowed: tuple[int, ...] = (2, 4)) -> int:
    if whole("type_size", type_size) not in allowed:
        raise ValueError(f"type_size must be {' or '.join(map(str, allowed))}, not {type_size}")
    return int(type_size)


def whole_blocks(count: int, type_size: int) -> int:
    """A number of elements, rounded up to fill 32-byte blocks."""
    return round_up(count, BLOCK // type_size)


def exactly(size_bytes: int) -> TmpSize:
    return TmpSize(size_bytes, size_bytes)


def require_scratch(name: str, scratch_bytes: int, minimum: int) -> None:
    if whole("scratch_bytes", scratch_bytes, 0) < minimum:
        raise ValueError(f"{name} needs at least {minimum} bytes of scratch for this shape, not {scratch_bytes}")
