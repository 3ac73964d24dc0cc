"""Argument checks shared by the host layer."""

from __future__ import annotations

import operator
from typing import Any

from ascemu.emulator.diagnostics.errors import UsageError


def noun(kind: type) -> str:
    """What a message calls a class. Users meet a base class only through its subclasses, so "Base" is left out."""
    return kind.__name__.removeprefix("Base")


def expected(kind: type, value: object) -> UsageError:
    """The error of giving `value` where an instance of `kind` goes."""
    shown = repr(value) if len(repr(value)) <= 40 else f"a {type(value).__name__}"
    return UsageError(f"expected {'an' if noun(kind)[0] in 'AEIOU' else 'a'} {noun(kind)}, not {shown}")


def whole(name: str, value: Any, minimum: int = 1, maximum: int | None = None) -> int:
    """`value` as an int, or an error that names the argument and its range."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    number = operator.index(value)
    if number < minimum or (maximum is not None and number > maximum):
        limits = f"at least {minimum}" if maximum is None else f"from {minimum} to {maximum}"
        raise UsageError(f"{name} must be {limits}, not {number}")
    return number
