"""Everything that rewritten code calls, in the one namespace that it is given."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

from ascemu.lang.pyasc.notes import note, note_at, rejected
from ascemu.lang.syntax import logic, loops, parameters
from ascemu.lang.values.constexpr import Constant
from ascemu.lang.values.numbers import OPERATORS, PYTHON_NUMBERS, RUNTIME_CLASSES


def namespace(**for_calls: Any) -> ModuleType:
    """The names that `transform` writes into a kernel, with those that `calls` supplies to resolve its calls.

    It is a module because Python looks up a module's attributes most quickly.
    """
    functions: tuple[Callable[..., Any], ...] = (
        *(logic.chosen, logic.invert, logic.logical, logic.logical_not, logic.negate, logic.positive),
        *(parameters.argument, parameters.constant, parameters.returned),
        *(Constant.unwrap, asserted, forever, helper_test, is_loop, loops.counted, note_at),
    )
    module = ModuleType("support")
    vars(module).update(
        OPERATORS | {function.__name__: function for function in functions} | for_calls,
        PASSABLE=parameters.PASSABLE,
        PYTHON_NUMBERS=PYTHON_NUMBERS,
        RUNTIME_CLASSES=RUNTIME_CLASSES,
        RUNTIME_LOOPS=frozenset({loops.range}),
    )
    return module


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
