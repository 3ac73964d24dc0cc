"""A grid of parameters, and its cases from the smallest up."""

import itertools
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Final

import numpy as np

from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.hardware.chip import load_chip

MAX_CASES: Final = 1_000_000
CHIP: Final = "chip"
RESULT_COLUMNS: Final = ("format", "status", "cycles", "task_us", "detail")

Case = dict[str, Any]
#: A case as the position of each of its values.
Point = tuple[int, ...]

_RANGE: Final = re.compile(r"(-?\d+)\.\.(-?\d+)(?::(x?)(\d+))?")


def _size(value: Any) -> float | None:
    """A number, or a shape's element count."""
    numbers = value if isinstance(value, tuple | list) else [value]
    return math.prod(numbers) if all(isinstance(n, int | float | np.number) for n in numbers) else None


class Grid:
    """Each parameter's values: numbers and shapes by size, anything else as listed. The first varies slowest."""

    def __init__(self, axes: Mapping[str, Any]) -> None:
        self.axes: dict[str, list[Any]] = {}
        for name, given in axes.items():
            if name in RESULT_COLUMNS:
                raise UsageError(f"a parameter cannot be called {name}: the results have a column of that name")
            several = isinstance(given, Iterable) and not isinstance(given, str | type)
            values = list(itertools.islice(given, MAX_CASES + 1)) if several else [given]
            if not values:
                raise UsageError(f"the parameter {name} has no values")
            self.axes[name] = values
            if len(self) > MAX_CASES:
                raise UsageError(f"the grid has more than {MAX_CASES:,} cases")
        for values in self.axes.values():
            if all(_size(value) is not None for value in values):
                values.sort(key=lambda value: _size(value) or 0)
        for chip in self.axes.get(CHIP, ()):
            load_chip(chip)

    def __len__(self) -> int:
        return math.prod(map(len, self.axes.values()))

    def points(self) -> Iterator[Point]:
        return itertools.product(*(range(len(values)) for values in self.axes.values()))

    def case(self, point: Point) -> Case:
        return {name: values[index] for (name, values), index in zip(self.axes.items(), point, strict=True)}


def parse_axes(words: Sequence[str]) -> dict[str, list[Any]]:
    """Parameters as typed: `n=1..300`, `tile=256..8192:x2`, `shape=3x5,8x8`, `dtype=float16,float32`."""
    axes: dict[str, list[Any]] = {}
    for word in words:
        name, equals, text = (part.strip() for part in word.partition("="))
        if not equals or not name.isidentifier() or name in axes:
            raise UsageError(f"{word!r} is not NAME=VALUES with a name of its own")
        axes[name] = [value for item in text.split(",") if item.strip() for value in _values(item.strip())]
    return axes


def _values(item: str) -> Iterable[Any]:
    if match := _RANGE.fullmatch(item):
        first, last, step = int(match[1]), int(match[2]), int(match[4] or 1)
        if first > last or step < 1 or (match[3] and (step < 2 or first < 1)):
            raise UsageError(f"the range {item} never gets from {first} to {last}")
        if match[3]:
            return itertools.takewhile(last.__ge__, (first * step**power for power in itertools.count()))
        return range(first, last + 1, step)[: MAX_CASES + 1]
    if re.fullmatch(r"0x[0-9a-fA-F]+", item):
        raise UsageError(f"{item} could be a hexadecimal number or a shape: write it in decimal")
    if re.fullmatch(r"\d+(x\d+)+", item):
        return [tuple(map(int, item.split("x")))]
    if re.match(r"-?\d+\.\.", item):
        raise UsageError(f"{item} is not a range: write FIRST..LAST, FIRST..LAST:STEP or FIRST..LAST:xFACTOR")
    for kind in (int, float):
        try:
            return [kind(item)]
        except ValueError:
            pass
    return [{"true": True, "false": False}.get(item.lower(), item)]


def spelt(value: Any) -> str:
    """A value as it would be typed."""
    if isinstance(value, tuple | list):
        return "x".join(map(str, value))
    return value.__name__ if isinstance(value, type) else str(value)
