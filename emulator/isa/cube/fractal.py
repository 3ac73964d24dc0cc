"""What the cube's instructions share. A fractal is 16 rows of one 32-byte block, or 16 x 16 results in L0C."""

from collections.abc import Callable, Collection
from enum import Enum
from functools import lru_cache, wraps
from typing import Any, Final, TypeVar

import numpy as np

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware import dtypes
from ascemu.emulator.hardware.dtypes import Array, DataType

SIDE: Final = 16
FRACTAL_BYTES: Final = 512
RESULT_ROW_BYTES: Final = 64
RESULT_FRACTAL_BYTES: Final = 1024

_LANES: Final = {4: dtypes.uint8, 8: dtypes.uint8, 16: dtypes.uint16, 32: dtypes.uint32}

T = TypeVar("T")


def plan(build: Callable[..., T]) -> Callable[..., T]:
    """Caches a builder, and hands it plain integers whatever kind of integer the kernel computed."""

    @lru_cache(maxsize=4096, typed=True)
    @wraps(build)
    def cached(*arguments: Any) -> T:
        return build(*map(whole, arguments))

    return cached


def whole(argument: Any) -> Any:
    if isinstance(argument, float | np.floating):
        raise Fault("bad-argument", f"sizes and strides are whole numbers, not {argument}", "divide with //")
    if type(argument) is tuple:
        return tuple(map(whole, argument))
    return argument.__index__() if hasattr(argument, "__index__") and not isinstance(argument, Enum) else argument


def ceil_div(value: int, divisor: int) -> int:
    return -(-value // divisor)


def check_fields(name: str, **fields: tuple[int, int, int]) -> None:
    """Each field is given as its value, then its least and its greatest."""
    for field, (value, least, greatest) in fields.items():
        if not least <= value <= greatest:
            raise Fault("bad-argument", f"{name}'s {field} is {value}; it must be from {least} to {greatest}")


def check_type(name: str, dtype: DataType, allowed: Collection[DataType]) -> None:
    if dtype not in allowed:
        raise Fault("bad-argument", f"{name} takes {', '.join(map(str, allowed))}, not {dtype}")


def lane_type(name: str, dtype: DataType, widths: Collection[int] = (4, 8, 16, 32)) -> DataType:
    """The unsigned type that moves an element's bits unchanged. A lane holds two int4."""
    if dtype.bits not in widths:
        raise Fault("bad-argument", f"{name} takes elements of {', '.join(map(str, widths))} bits, not {dtype}")
    return _LANES[dtype.bits]


def copy_rows(dst: Array, src: Array) -> None:
    """Assigns with the last axis as one element, which is much faster when that axis is short."""
    row = f"V{dst.shape[-1] * dst.itemsize}"
    dst.view(row)[...] = src.view(row)


def unpack_int4(packed: Array) -> Array:
    """Signed values from bytes that hold two each, the first in the low half."""
    signed = packed.view(np.int8)
    return np.stack([signed << 4 >> 4, signed >> 4], axis=-1).reshape(*packed.shape[:-1], -1)


def pack_int4(values: Array) -> Array:
    bits = values.astype(np.uint8)
    packed: Array = bits[..., 0::2] & 15 | bits[..., 1::2] << 4
    return packed
