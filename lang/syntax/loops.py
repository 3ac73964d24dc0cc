"""Loops that run on the device, and loops that are unrolled."""

from __future__ import annotations

import builtins
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ascemu.lang.pyasc.notes import RUN, note, rejected
from ascemu.lang.values.numbers import RUNTIME_CLASSES, Int32, Int64, iteration


def scoped(iterations: Iterable[Any]) -> Iterator[Any]:
    """The iterations of a run-time loop. What `LocalTensorAuto` allocates in one ends with it."""
    run = RUN.get()
    if run is None or run.interceptor is None:
        return iter(iterations)
    return run.interceptor.scoped(iterations)


def _bound(value: Any) -> int:
    if isinstance(value, float):
        return int(value)  # pyasc converts, so `range(n / 2)` with a compile-time n is legal
    if type(value) is Int64:
        return operator.index(Int32.convert(value))
    return operator.index(value)


class range:
    """A loop that runs on the device: `for (int32_t i = start; i < stop; i += step)`.

    In a `jit` function, Python's `range` in a `for` statement means this.
    """

    __slots__ = ("start", "step", "stop")

    def __init__(self, *bounds: Any) -> None:
        if not 1 <= len(bounds) <= 3:
            raise TypeError(f"range takes 1 to 3 arguments, not {len(bounds)}")
        self.start = 0 if len(bounds) == 1 else _bound(bounds[0])
        self.stop = _bound(bounds[len(bounds) > 1])
        self.step = _bound(bounds[2]) if len(bounds) == 3 else 1

    def __iter__(self) -> Iterator[int]:
        start, stop, step = self.start, self.stop, self.step
        if step <= 0:
            if start < stop:
                raise ValueError(f"range({start}, {stop}, {step}) never ends: a run-time loop goes on while i < stop")
            if start > stop:
                note(
                    "this descending range never runs: as in pyasc, a run-time loop goes on while i < stop; "
                    "count upward, or use static_range",
                    "warning",
                )
            return iter(())
        kind: Callable[[int], int] = iteration
        if start < Int32.low or stop > Int32.high:
            rejected("a range whose bounds do not fit int32")
            kind = Int64
        return scoped(map(kind, builtins.range(start, stop, step)))

    def __repr__(self) -> str:
        return f"asc.range({self.start}, {self.stop}, {self.step})"


def static_range(*bounds: int) -> builtins.range:
    """A loop that the compiler unrolls. Its index is a Python integer."""
    if not RUNTIME_CLASSES.isdisjoint(map(type, bounds)):
        rejected("static_range with a run-time bound")
    return builtins.range(*bounds)


def helper_range(*bounds: int) -> Iterable[int]:
    """Python's `range` in a function without `jit`, where only a run-time bound makes a run-time loop."""
    if RUNTIME_CLASSES.isdisjoint(map(type, bounds)):
        return builtins.range(*bounds)
    rejected("a loop with a run-time bound in a function without @jit")
    return scoped(map(iteration, builtins.range(*bounds)))


def counted(iterations: Iterable[int]) -> Iterator[int]:
    """The counts of `with matmul.iterate() as count`."""
    return scoped(map(Int32, iterations))
