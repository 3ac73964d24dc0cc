"""Arithmetic that the scalar unit has instructions for."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware.dtypes import DataType, bfloat16, float16, float32, int32
from ascemu.lang.values.numbers import BFloat16, Float16, Float32, Int32, Int64
from ascemu.lang.vector import RoundMode

__all__ = [
    "count_bits_cnt_same_as_sign_bit", "scalar_cast", "scalar_count_leading_zero", "scalar_get_count_of_value",
    "scalar_get_sff_value",
]  # fmt: skip

_ALL_ONES = (1 << 64) - 1


def _bits_equal_to(value_in: int, count_value: int) -> int:
    """A mask of the bits of a 64-bit word that equal `count_value`."""
    if count_value not in (0, 1):
        raise ValueError(f"count_value must be 0 or 1, not {count_value!r}")
    word = operator.index(value_in)
    return (word if count_value else ~word) & _ALL_ONES


def scalar_get_count_of_value(value_in: int, count_value: int) -> int:
    """How many bits of a 64-bit word equal `count_value`."""
    return Int64(_bits_equal_to(value_in, count_value).bit_count())


def scalar_get_sff_value(value_in: int, count_value: int) -> int:
    """The position of the lowest bit of a 64-bit word that equals `count_value`, or -1."""
    bits = _bits_equal_to(value_in, count_value)
    return Int64((bits & -bits).bit_length() - 1)


def scalar_count_leading_zero(value_in: int) -> int:
    """How many zeros a 64-bit word begins with."""
    return Int64(64 - _bits_equal_to(value_in, 1).bit_length())


def count_bits_cnt_same_as_sign_bit(value_in: int) -> int:
    """How many bits after the sign of an int64 repeat it, or -1 if all do."""
    different = _bits_equal_to(value_in, 1 - (operator.index(value_in) >> 63 & 1))
    return Int64(63 - different.bit_length() if different else -1)


def _to_odd_half(value: float) -> float:
    """Of the two halves around an inexact value, the one whose last bit is set."""
    nearest = np.float16(Float16.convert(value))
    if not math.isfinite(value) or float(nearest) == value or nearest.view(np.uint16) & 1:
        return float(nearest)
    return float(np.nextafter(nearest, np.float16(math.copysign(math.inf, value - float(nearest)))))


_TO_INTEGER: dict[str, Callable[[float], float]] = {
    "CAST_ROUND": lambda value: math.copysign(math.floor(abs(value) + 0.5), value),
    "CAST_CEIL": math.ceil,
    "CAST_FLOOR": math.floor,
    "CAST_RINT": round,
}


def scalar_cast(value_in: float, dtype: DataType, round_mode: RoundMode = RoundMode.CAST_NONE) -> Any:
    """A float32 as an int32, a half (CAST_ODD only) or a bfloat16; or a bfloat16 as a float32."""
    value, mode = Float32.convert(value_in), RoundMode(round_mode).name
    if dtype is int32 and mode in _TO_INTEGER:
        return Int32.convert(float(_TO_INTEGER[mode](value)) if math.isfinite(value) else value)
    if dtype is float16 and mode == "CAST_ODD":
        return Float16(_to_odd_half(value))
    if dtype is bfloat16 and mode in ("CAST_NONE", "CAST_RINT"):
        return BFloat16.convert(value)
    if dtype is float32 and mode == "CAST_NONE":
        return value
    raise Fault(
        "bad-argument",
        f"the scalar unit cannot cast to {dtype} with {mode}",
        f"int32 takes {', '.join(_TO_INTEGER)}; float16 takes CAST_ODD; bfloat16 takes CAST_RINT",
    )
