"""The times of one kernel, wherever they were measured."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Final, NamedTuple

TASK: Final = "task"
KERNEL: Final = "kernel"


class Measurement(NamedTuple):
    """`times_us` has what is known of TASK, KERNEL (the task without its launch) and each pipe's busy time."""

    name: str | None
    times_us: Mapping[str, float]
    launches: int = 1


def by_kernel(launches: Sequence[Measurement]) -> list[Measurement]:
    """The mean of each kernel's launches."""
    groups: dict[str | None, list[Mapping[str, float]]] = {}
    for launch in launches:
        groups.setdefault(launch.name, []).append(launch.times_us)
    return [Measurement(name, means(group), len(group)) for name, group in groups.items()]


def means(rows: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """Each key's mean over the rows that have it."""
    keys = dict.fromkeys(key for row in rows for key in row)
    return {key: fmean(row[key] for row in rows if key in row) for key in keys}
