"""Everything that rewritten code calls, in the one namespace that it is given."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

from ascemu.lang.syntax import loops
from ascemu.lang.syntax.arithmetic import (
    OPERATORS,
    PYTHON_NUMBERS,
    chosen,
    invert,
    logical,
    logical_not,
    negate,
    positive,
)
from ascemu.lang.syntax.calls import LIBRARY, callee, loop, max_of_two, min_of_two, receiver
from ascemu.lang.syntax.constexpr import Constant
from ascemu.lang.syntax.loops import counted
from ascemu.lang.syntax.parameters import PASSABLE, argument, constant, returned
from ascemu.lang.syntax.run import note, note_at, rejected
from ascemu.lang.syntax.values import RUNTIME_CLASSES

__all__ = [
    "LIBRARY",
    "PASSABLE",
    "PYTHON_NUMBERS",
    "RUNTIME_CLASSES",
    "RUNTIME_LOOPS",
    "argument",
    "asserted",
    "callee",
    "chosen",
    "constant",
    "counted",
    "forever",
    "helper_test",
    "invert",
    "is_loop",
    "logical",
    "logical_not",
    "loop",
    "negate",
    "note_at",
    "positive",
    "receiver",
    "returned",
    "max_of_two",
    "min_of_two",
    "unwrap",
]
globals().update(OPERATORS)

RUNTIME_LOOPS = frozenset({loops.range})
unwrap = Constant.unwrap


def forever() -> Iterator[None]:
    """The iterations of a `while` loop."""
    return loops.scoped(itertools.repeat(None))


def is_loop(context: Any) -> bool:
    """Whether the body of a `with` statement is a loop over its object, as for `matmul.iterate()`."""
    return getattr(type(context), "is_loop", False) is True


def asserted(condition: Any) -> Any:
    """The condition of an `assert`."""
    if type(condition) in RUNTIME_CLASSES:
        rejected("an `assert` on a run-time value")
    return condition


def helper_test(condition: Any) -> Any:
    """The condition of a branch in a function without `jit`."""
    if type(condition) in RUNTIME_CLASSES:
        note("pyasc takes a run-time condition in a function without @jit as always true; it runs here as Python")
    return condition
