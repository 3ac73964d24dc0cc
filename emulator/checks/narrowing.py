"""Whole numbers that do not fit the parameter, or the field of an instruction, that they are given to."""

import copy
import re
from collections.abc import Callable
from functools import cache, lru_cache
from operator import attrgetter
from typing import Any, Final, NamedTuple, TypeVar, get_type_hints

import numpy as np

from ascemu.emulator.diagnostics.findings import ERROR, Detail
from ascemu.emulator.hardware.widths import CType
from ascemu.emulator.state.block import BlockState

R = TypeVar("R")


class Width(NamedTuple):
    """The values that a C type or a bit field holds."""

    name: str
    least: int
    most: int

    def wrap(self, value: int) -> int:
        return (value - self.least) % (self.most - self.least + 1) + self.least


@cache
def bits(count: int) -> Width:
    """An unsigned field of an instruction or a register."""
    return Width(f"{count} bits", 0, (1 << count) - 1)


@cache
def width_of(c_type: str) -> Width | None:
    """The width of a type such as `uint16_t`, or None if it is no fixed-width integer."""
    match = re.fullmatch(r"(u?)int(8|16|32|64)_t", c_type)
    if match is None:
        return None
    size = 1 << int(match[2])
    least = 0 if match[1] else -size // 2
    return Width(c_type, least, least + size - 1)


def _standard(c_type: str) -> Width:
    width = width_of(c_type)
    assert width is not None
    return width


UINT8: Final = _standard("uint8_t")
UINT16: Final = _standard("uint16_t")
UINT32: Final = _standard("uint32_t")
INT32: Final = _standard("int32_t")


def narrow(
    block: BlockState,
    site: int,
    call: str,
    parameter: str,
    value: int,
    width: Width,
    repair: str = "",
    severity: str = ERROR,
) -> int:
    """What the card makes of a value, with a finding if that is another value.

    It is an error, since the call then does other work than it was asked for. Where the result is the same either way,
    as with a flag's id, the caller makes it a warning.
    """
    if width.least <= value <= width.most:
        return value
    kept = width.wrap(int(value))
    message = (
        f"{call}'s {parameter} is {value}, which does not fit {width.name} ({width.least} to {width.most}) "
        f"and becomes {kept}"
    )
    if not repair:
        repair = f"pass at least {width.least}" if value < 0 else f"split the work so that it is at most {width.most}"
    block.report("narrowing", severity, (site,), Detail(message, repair), parameter)
    return kept


def narrow_fields(block: BlockState, site: int, call: str, record: R) -> R:
    """A record as the card holds it: itself, or a copy in which the fields annotated with a C type are narrowed."""
    narrowed = record
    kind: Callable[..., Any] = type(record)
    try:
        if _fit(kind, _reader(kind)(record)):
            return record
    except TypeError:  # a field holds something that has no hash, which the call will refuse
        pass
    for field, c_name, width in _fields(kind):
        value = getattr(record, field)
        if isinstance(value, int | np.integer) and not width.least <= value <= width.most:
            if narrowed is record:
                narrowed = copy.copy(record)
            if field in unused_strides(record):
                object.__setattr__(narrowed, field, width.wrap(int(value)))
            else:
                object.__setattr__(narrowed, field, narrow(block, site, call, c_name, int(value), width))
    return narrowed


@lru_cache(maxsize=4096)
def _fit(kind: Callable[..., Any], values: tuple[Any, ...]) -> bool:
    """Whether a record's integer fields are known to need no narrowing."""
    return all(
        isinstance(value, int | np.integer) and width.least <= value <= width.most
        for (_, _, width), value in zip(_fields(kind), values, strict=False)
    )


@cache
def _reader(kind: Callable[..., Any]) -> Callable[[Any], tuple[Any, ...]]:
    """What gives the values of a record's integer fields, followed by enough to make them always a tuple."""
    return attrgetter(*[field for field, _, _ in _fields(kind)], "__class__", "__class__")


def unused_strides(record: object) -> set[str]:
    """The strides that lead nowhere. A record's `STRIDES` lists, for each count, those between the things counted."""
    strides = getattr(record, "STRIDES", {})
    return {stride for count in strides if getattr(record, count) in (0, 1) for stride in strides[count]}


@cache
def _fields(kind: Callable[..., Any]) -> tuple[tuple[str, str, Width], ...]:
    """The name in Python, the name in C++ and the width of each of a record's integer fields."""
    return tuple(
        (field, declared.name or re.sub(r"_(.)", lambda match: match[1].upper(), field), width)
        for field, hint in get_type_hints(kind, include_extras=True).items()
        for declared in getattr(hint, "__metadata__", ())[-1:]
        if isinstance(declared, CType) and not declared.length and (width := width_of(declared.type))
    )
