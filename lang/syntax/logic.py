"""The unary, boolean and conditional expressions of a rewritten kernel: C's on run-time numbers, or else Python's."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ascemu.emulator.checks.timing_only import Skipped
from ascemu.lang.pyasc.notes import rejected
from ascemu.lang.values.numbers import BITS, NUMBERS, PYTHON_NUMBERS, RUNTIME_CLASSES, runtime


def negate(a: Any) -> Any:
    """`-a`."""
    if type(a) not in RUNTIME_CLASSES:
        return -a
    if isinstance(a, float):
        rejected("the negation of a run-time float (multiply it by -1)")
    return type(a).convert(-a)


def positive(a: Any) -> Any:
    """`+a`."""
    return a if type(a) in RUNTIME_CLASSES else +a


def invert(a: Any) -> Any:
    """`~a`."""
    if type(a) not in RUNTIME_CLASSES:
        return ~a
    rejected("~ on a run-time number")
    return type(a).convert(~a)


def logical_not(a: Any, strict: bool) -> Any:
    """`not a`."""
    if type(a) in RUNTIME_CLASSES:
        return BITS[not a]
    if strict and type(a) is not Skipped:
        rejected("`not` on a compile-time value")
    return not a


def logical(is_and: bool, left: Any, right: Callable[[], Any], eager: bool, strict: bool) -> Any:
    """`left and right()`, or `or`. With `eager`, a run-time `left` does not spare the right side."""
    decided = bool(left) != is_and
    if type(left) in RUNTIME_CLASSES:
        if decided and not eager:
            return BITS[not is_and]
        value = right()
        if not isinstance(value, NUMBERS):
            return left if decided else value
        return BITS[not is_and if decided else bool(value)]
    if decided:
        return left
    value = right()
    if type(value) in RUNTIME_CLASSES:
        return BITS[bool(value)]
    if strict and Skipped not in (type(left), type(value)):
        rejected("`and` or `or` between two compile-time values")
    return value


def chosen(value: Any) -> Any:
    """The result of `a if c else b`, which pyasc always computes at run time."""
    if type(value) in PYTHON_NUMBERS:
        return runtime(value)
    if type(value) not in RUNTIME_CLASSES and type(value) is not Skipped:
        rejected("a conditional expression whose result is not a number")
    return value
