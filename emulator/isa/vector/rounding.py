"""Conversion between element types: the rounding modes, and what happens on overflow."""

from collections.abc import Callable
from enum import IntEnum
from typing import Final, NamedTuple

import numpy as np

from ascemu.emulator.hardware.dtypes import Array, DataType, bfloat16, float16, float32, int4
from ascemu.emulator.isa.vector import half


class RoundMode(IntEnum):
    CAST_NONE = 0
    CAST_RINT = 1
    CAST_FLOOR = 2
    CAST_CEIL = 3
    CAST_ROUND = 4
    CAST_TRUNC = 5
    CAST_ODD = 6


class Saturation(NamedTuple):
    """Which results are clamped on overflow: 16-bit floats, integer arithmetic, and conversions to integers."""

    floats: bool = False
    integers: bool = False
    casts: bool = True


DEFAULT_SATURATION: Final = Saturation()


def _ties_away(values: Array) -> Array:
    whole: Array = np.trunc(values)
    return np.where(np.abs(values - whole) >= 0.5, whole + np.sign(values), whole)


def _to_odd(values: Array) -> Array:
    whole: Array = np.trunc(values)
    return np.where((whole != values) & (whole % 2 == 0), whole + np.sign(values), whole)


TO_WHOLE: Final[dict[RoundMode, Callable[[Array], Array]]] = {
    RoundMode.CAST_NONE: np.rint,
    RoundMode.CAST_RINT: np.rint,
    RoundMode.CAST_FLOOR: np.floor,
    RoundMode.CAST_CEIL: np.ceil,
    RoundMode.CAST_ROUND: _ties_away,
    RoundMode.CAST_TRUNC: np.trunc,
    RoundMode.CAST_ODD: _to_odd,
}

#: Bits of precision, the exponent of the smallest step, and the largest finite value.
_FORMATS: Final = {
    float16: (11, -24, 65504.0),
    bfloat16: (8, -133, (2 - 2.0**-7) * 2.0**127),
    float32: (24, -149, (2 - 2.0**-23) * 2.0**127),
}


def widened(values: Array) -> Array:
    """16-bit floats as float32, and anything else as it is."""
    if values.dtype == np.float16:
        return half.widen(values)
    return values if values.dtype.kind in "iufb" else values.astype(np.float32)


def convert(
    values: Array, dtype: DataType, mode: RoundMode = RoundMode.CAST_RINT, saturation: Saturation = DEFAULT_SATURATION
) -> Array:
    """`values` in another type. Each int4 comes back in an int8."""
    values = widened(values)
    if dtype.is_int():
        return _to_integer(TO_WHOLE[mode](values) if values.dtype.kind == "f" else values, dtype, saturation.casts)
    if mode > RoundMode.CAST_RINT:
        values = _directed(values, dtype, mode)
    if saturation.floats and dtype.bits == 16:
        values = clamped(values, dtype)
    return half.narrow(values) if dtype is float16 else values.astype(dtype.numpy, copy=False)


def clamped(values: Array, dtype: DataType) -> Array:
    """Saturation mode: the largest finite value stands for anything beyond it, and zero for NaN."""
    largest = _FORMATS[dtype][2]
    result: Array = np.clip(np.nan_to_num(values), -largest, largest)
    return result


def _to_integer(whole: Array, dtype: DataType, saturate: bool) -> Array:
    if whole.dtype.kind == "f":
        whole = np.nan_to_num(whole.astype(np.float64))
        fits = np.clip(whole, -(2.0**63), 2.0**63 - 1024).astype(np.int64)
        whole = np.where(whole >= 2.0**63, 2**63 - 1, fits)
    if saturate:
        low = -(1 << dtype.bits - 1) if dtype.is_signed() else 0
        whole = np.clip(whole.astype(np.int64, copy=False), low, low + (1 << dtype.bits) - 1)
    return whole.astype(np.int8 if dtype is int4 else dtype.numpy)


def _directed(values: Array, dtype: DataType, mode: RoundMode) -> Array:
    """Rounds to a multiple of the step between the type's values at that magnitude."""
    if values.dtype == np.int64:
        # float64 cannot hold these. A sticky bit in place of the lowest eleven leaves every rounding as it was.
        sticky = np.where(values & 0x7FF, values & ~0x7FF | 0x800, values)
        values = np.where((values > 2**53) | (values < -(2**53)), sticky, values)
    exact = values.astype(np.float64)
    precision, smallest, largest = _FORMATS[dtype]
    step = np.maximum(np.frexp(exact)[1] - precision, smallest)
    rounded = np.ldexp(TO_WHOLE[mode](np.ldexp(exact, -step)), step)
    low = -np.inf if mode in (RoundMode.CAST_FLOOR, RoundMode.CAST_ROUND) else -largest
    high = np.inf if mode in (RoundMode.CAST_CEIL, RoundMode.CAST_ROUND) else largest
    return np.where(np.isfinite(exact), np.clip(rounded, low, high), exact)
