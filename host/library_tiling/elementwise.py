"""Scratch for the element-wise functions: some number of temporaries as large as the source."""

from typing import Final, NamedTuple

from ascemu.emulator.hardware.architecture import round_up
from ascemu.host.library_tiling._shapes import BLOCK, REPEAT, Shape, checked_size, elements
from ascemu.host.tiling import TmpFactor, TmpSize, digamma_tmp_size


class _Temporaries(NamedTuple):
    """How many there are for each element size, and for a 4-byte source that may be overwritten.

    `element_bytes` is the size of their elements where that is not the source's.
    """

    half: int
    full: int
    reusing: int | None = None
    element_bytes: int = 0


_TEMPORARIES: Final = {
    "acos": _Temporaries(6, 2),
    "acosh": _Temporaries(2, 1),
    "asin": _Temporaries(6, 2),
    "asinh": _Temporaries(3, 3),
    "atan": _Temporaries(12, 5),
    "atanh": _Temporaries(4, 1),
    "axpy": _Temporaries(4, 0),
    "ceil": _Temporaries(2, 1),
    "clamp": _Temporaries(1, 1, element_bytes=1),
    "cos": _Temporaries(8, 3, 2),
    "cosh": _Temporaries(6, 2),
    "digamma": _Temporaries(16, 7, 6),
    "dropout": _Temporaries(2, 2, element_bytes=4),
    "erf": _Temporaries(8, 3),
    "erfc": _Temporaries(16, 7),
    "exp": _Temporaries(4, 3, 2, element_bytes=4),
    "floor": _Temporaries(2, 0),
    "fmod": _Temporaries(8, 1),
    "frac": _Temporaries(4, 0),
    "geglu": _Temporaries(4, 0),
    "gelu": _Temporaries(3, 3, element_bytes=4),
    "lgamma": _Temporaries(26, 8, 7),
    "log": _Temporaries(0, 0),
    "log10": _Temporaries(0, 0),
    "log2": _Temporaries(1, 0, element_bytes=4),
    "quant": _Temporaries(2, 2, element_bytes=1),
    "reglu": _Temporaries(6, 1),
    "round": _Temporaries(1, 0),
    "sigmoid": _Temporaries(1, 1),
    "sign": _Temporaries(3, 3),
    "silu": _Temporaries(0, 0),
    "sin": _Temporaries(8, 3, 2),
    "sinh": _Temporaries(4, 1),
    "swiglu": _Temporaries(6, 0),
    "swish": _Temporaries(0, 0),
    "tan": _Temporaries(10, 4),
    "tanh": _Temporaries(4, 1),
    "trunc": _Temporaries(2, 1),
    "xor": _Temporaries(1, 1),
}
# The vendor's factor queries that disagree with its size queries.
_FACTORS: Final = {("axpy", 4): 1, ("exp", 2): 8, ("lgamma", 2): 13, ("log2", 2): 2}


def _temporaries(function: str) -> _Temporaries:
    if function not in _TEMPORARIES:
        raise ValueError(f"function must be one of {', '.join(_TEMPORARIES)}, not {function!r}")
    return _TEMPORARIES[function]


def overwrites_source(function: str, type_size: int) -> bool:
    """Whether a function takes up the permission to use its source as a temporary."""
    return type_size == 4 and _temporaries(function).reusing is not None


def tmp_size(function: str, shape: Shape, type_size: int, reuse_source: bool = False) -> TmpSize:
    """Scratch for the element-wise function of this name in `asc.adv`, such as `"erf"`."""
    entry, count, type_size = _temporaries(function), elements(shape), checked_size(type_size)
    if function == "digamma":
        return digamma_tmp_size(count, type_size, reuse_source)
    number = entry.half if type_size == 2 else entry.reusing if reuse_source and entry.reusing else entry.full
    least = number * (REPEAT // type_size if function == "clamp" else REPEAT)
    most = number * count * (entry.element_bytes or type_size)
    if function == "quant":
        most = round_up(most, BLOCK)
    elif function == "acosh":
        most = max(most, REPEAT * type_size)
    elif function == "reglu" and type_size == 4:
        most = least
    return TmpSize(max(most, least), least)


def tmp_factor(function: str, type_size: int) -> TmpFactor:
    """The same scratch as a multiple of the source, for working out a tile from the UB that is left."""
    entry = _temporaries(function)
    return TmpFactor(_FACTORS.get((function, checked_size(type_size)), entry.half if type_size == 2 else entry.full), 0)


def power_tmp_factor(base_is_tensor: bool, exponent_is_tensor: bool, is_int: bool, type_size: int) -> TmpFactor:
    broadcast = not (base_is_tensor and exponent_is_tensor)
    if is_int:
        return TmpFactor(6 + broadcast, 0)
    return TmpFactor(14 if checked_size(type_size) == 2 else 4 + broadcast, REPEAT)


def power_tmp_size(base_shape: Shape, exponent_shape: Shape, is_int: bool, type_size: int) -> TmpSize:
    """A shape of one element stands for a scalar."""
    base, exponent = elements(base_shape), elements(exponent_shape)
    number, extra = power_tmp_factor(base > 1, exponent > 1, is_int, type_size)
    least = 64 * checked_size(type_size)
    return TmpSize(number * max(max(base, exponent) * type_size, least) + extra, number * least + extra)
