"""The times of one launch, wherever they were measured."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean, median
from typing import Final, NamedTuple

TASK: Final = "task"
KERNEL: Final = "kernel"


class Shapes(NamedTuple):
    """A launch's tensors. A card lists an operator's inputs and outputs, and the emulator a kernel's arguments."""

    tensors: tuple[tuple[int, ...], ...]
    dtypes: tuple[str, ...]

    @property
    def sizes(self) -> list[int]:
        """What the two kinds of list can agree on: the element counts, apart from those of single numbers."""
        return sorted(size for size in map(math.prod, self.tensors) if size > 1)

    @property
    def spellings(self) -> list[str]:
        return ["x".join(map(str, shape)) or "1" for shape in self.tensors]

    def __str__(self) -> str:
        return " ".join(filter(None, (", ".join(self.spellings), "/".join(dict.fromkeys(self.dtypes))))) or "no tensors"


class Measurement(NamedTuple):
    """`times_us` has what is known of TASK, KERNEL (the task without its launch) and each pipe's busy time.

    `operator` is the type that a card's profile gives beside the name. Emulated times are free of noise.
    """

    name: str | None
    times_us: Mapping[str, float]
    shapes: Shapes | None = None
    operator: str | None = None
    is_emulated: bool = False


def means(rows: Sequence[Mapping[str, float]], weights: Sequence[float] | None = None) -> dict[str, float]:
    """Each key's mean over the rows that have it."""
    weighted = list(zip(rows, weights or [1.0] * len(rows), strict=True))
    return {
        key: fmean(row[key] * weight for row, weight in weighted if key in row)
        / fmean(weight for row, weight in weighted if key in row)
        for key in _keys(rows)
    }


def medians(launches: Sequence[Measurement]) -> dict[str, float]:
    rows = [launch.times_us for launch in launches]
    return {key: median(row[key] for row in rows if key in row) for key in _keys(rows)}


def _keys(rows: Sequence[Mapping[str, float]]) -> list[str]:
    return list(dict.fromkeys(key for row in rows for key in row))
