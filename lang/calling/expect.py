"""Checks of the arguments that a kernel gives, each naming the call and its parameter."""

from enum import Enum
from operator import index
from typing import Any, TypeVar

import numpy as np

from ascemu.emulator.diagnostics.findings import WARNING, Detail
from ascemu.lang.calling.mistakes import mismatch
from ascemu.lang.calling.origin import here

T = TypeVar("T")
E = TypeVar("E", bound=Enum)


def expect(call: str, parameter: str, value: Any, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise mismatch(call, parameter, kind, value)
    return value


def whole(call: str, parameter: str, value: Any) -> int:
    """A plain int. A float is truncated, as pyasc and C++ do, with a warning if that loses anything."""
    if type(value) is int:
        return value
    if isinstance(value, Enum) and type(value).__module__.startswith("ascemu."):
        raise mismatch(call, parameter, int, value)
    if isinstance(value, int | np.integer) or (hasattr(value, "__index__") and not isinstance(value, np.ndarray)):
        return int(index(value))
    if not isinstance(value, float | np.floating) or not np.isfinite(value):
        raise mismatch(call, parameter, int, value)
    if value != int(value):
        block, site = here()
        message = f"{call} is given {value} for {parameter}, which is cut to {int(value)}"
        block.report("bad-argument", WARNING, (site,), Detail(message, "divide with //, or round up with ceildiv"))
    return int(value)


def member(call: str, parameter: str, value: Any, enumeration: type[E]) -> E:
    """A member of an enumeration, given as itself or as its number, and not as a member of another."""
    if isinstance(value, enumeration):
        return value
    if isinstance(value, int | np.integer) and not isinstance(value, Enum):
        try:
            return enumeration(int(value))
        except ValueError:
            pass
    raise mismatch(call, parameter, enumeration, value)
