"""Scratch for the element-wise functions: some number of temporaries as large as the source."""

from collections.abc import Callable
from typing import Final, NamedTuple

from ascemu.emulator.hardware.architecture import round_up
from ascemu.host.library_tiling._shapes import BLOCK, REPEAT, Shape, checked_size, elements, exactly
from ascemu.host.tiling import TmpFactor, TmpSize


class Temporaries(NamedTuple):
    """A function's scratch, as a number of temporaries that each have as many elements as its source."""

    half: int  # for a source of 2-byte elements
    full: int  # for a source of 4-byte elements
    reusing: int | None = None  # for a 4-byte source that may be overwritten, if the function takes that up
    element_bytes: int = 0  # the size of their elements, where that is not the source's
    factors: tuple[int, int] | None = None  # the vendor's factor queries, where they are not `half` and `full`
    #: Where the vendor departs from the rule: its sizes, from the rule's and the count and size of the elements.
    quirk: Callable[[TmpSize, int, int], tuple[int, int]] | None = None

    def overwrites_source(self, type_size: int) -> bool:
        """Whether the function takes up the permission to use its source as a temporary."""
        return type_size == 4 and self.reusing is not None

    def tmp_size(self, shape: Shape, type_size: int, reuse_source: bool = False) -> TmpSize:
        """The least is one repeat of each temporary."""
        count, type_size = elements(shape), checked_size(type_size)
        number = self.half if type_size == 2 else self.reusing if reuse_source and self.reusing else self.full
        usual = TmpSize(number * count * (self.element_bytes or type_size), number * REPEAT)
        most, least = self.quirk(usual, count, type_size) if self.quirk else usual
        return TmpSize(max(most, least), least)

    def tmp_factor(self, type_size: int) -> TmpFactor:
        half, full = self.factors or (self.half, self.full)
        return TmpFactor(half if checked_size(type_size) == 2 else full, 0)


def _in_32_bits(usual: TmpSize, count: int, _: int) -> TmpSize:
    if usual.max_bytes >> 32:
        raise OverflowError(f"the scratch for {count} elements does not fit in 32 bits")
    return usual


#: What `tmp_size` and `tmp_factor` answer for. A function need not be here: it can have Temporaries of its own.
TEMPORARIES: Final = {
    "acos": Temporaries(6, 2),
    "acosh": Temporaries(2, 1, quirk=lambda usual, _, size: (max(usual.max_bytes, REPEAT * size), usual.min_bytes)),
    "asin": Temporaries(6, 2),
    "asinh": Temporaries(3, 3),
    "atan": Temporaries(12, 5),
    "atanh": Temporaries(4, 1),
    "axpy": Temporaries(4, 0, factors=(4, 1)),
    "ceil": Temporaries(2, 1),
    "clamp": Temporaries(1, 1, element_bytes=1, quirk=lambda usual, _, size: (usual.max_bytes, REPEAT // size)),
    "cos": Temporaries(8, 3, 2),
    "cosh": Temporaries(6, 2),
    "digamma": Temporaries(16, 7, 6, quirk=_in_32_bits),
    "dropout": Temporaries(2, 2, element_bytes=4),
    "erf": Temporaries(8, 3),
    "erfc": Temporaries(16, 7),
    "exp": Temporaries(4, 3, 2, element_bytes=4, factors=(8, 3)),
    "floor": Temporaries(2, 0),
    "fmod": Temporaries(8, 1),
    "frac": Temporaries(4, 0),
    "geglu": Temporaries(4, 0),
    "gelu": Temporaries(3, 3, element_bytes=4),
    "lgamma": Temporaries(26, 8, 7, factors=(13, 8)),
    "log": Temporaries(0, 0),
    "log10": Temporaries(0, 0),
    "log2": Temporaries(1, 0, element_bytes=4, factors=(2, 0)),
    "quant": Temporaries(2, 2, element_bytes=1, quirk=lambda usual, *_: (round_up(usual[0], BLOCK), usual[1])),
    "reglu": Temporaries(6, 1, quirk=lambda usual, _, size: usual if size == 2 else exactly(usual.min_bytes)),
    "round": Temporaries(1, 0),
    "sigmoid": Temporaries(1, 1),
    "sign": Temporaries(3, 3),
    "silu": Temporaries(0, 0),
    "sin": Temporaries(8, 3, 2),
    "sinh": Temporaries(4, 1),
    "swiglu": Temporaries(6, 0),
    "swish": Temporaries(0, 0),
    "tan": Temporaries(10, 4),
    "tanh": Temporaries(4, 1),
    "trunc": Temporaries(2, 1),
    "xor": Temporaries(1, 1),
}


def _temporaries(function: str) -> Temporaries:
    if function not in TEMPORARIES:
        raise ValueError(f"function must be one of {', '.join(TEMPORARIES)}, not {function!r}")
    return TEMPORARIES[function]


def tmp_size(function: str, shape: Shape, type_size: int, reuse_source: bool = False) -> TmpSize:
    """Scratch for the vendor's element-wise function of this name in lower case, such as `"erf"`."""
    return _temporaries(function).tmp_size(shape, type_size, reuse_source)


def tmp_factor(function: str, type_size: int) -> TmpFactor:
    """The same scratch as a multiple of the source, for working out a tile from the UB that is left."""
    return _temporaries(function).tmp_factor(type_size)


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
