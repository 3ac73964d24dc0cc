"""Arithmetic on whole arrays of ranges at once. A set that changes range by range is a `RangeMap`."""

from typing import NamedTuple

import numpy as np

from ascemu.emulator.hardware.dtypes import Array


class Runs(NamedTuple):
    """Sorted ranges that neither touch nor overlap. Nothing changes them."""

    starts: Array
    ends: Array

    @property
    def size(self) -> int:
        return int((self.ends - self.starts).sum())

    def shifted(self, by: int) -> "Runs":
        return Runs(self.starts + by, self.ends + by)

    def __str__(self) -> str:
        shown = ", ".join(f"[{start}, {end})" for start, end in zip(self.starts[:3], self.ends[:3], strict=True))
        return shown + (f" and {len(self.starts) - 3} more ranges" if len(self.starts) > 3 else "")


NOTHING = Runs(np.empty(0, np.int64), np.empty(0, np.int64))


def span(start: int, end: int) -> Runs:
    return Runs(np.array([start]), np.array([end])) if end > start else NOTHING


def merged(starts: Array, ends: Array) -> Runs:
    """The union of any intervals."""
    if not len(starts):
        return NOTHING
    order = np.argsort(starts, kind="stable")
    starts, reach = starts[order], np.maximum.accumulate(ends[order])
    breaks = np.flatnonzero(starts[1:] > reach[:-1])
    return Runs(np.concatenate((starts[:1], starts[breaks + 1])), np.concatenate((reach[breaks], reach[-1:])))


def union(*sets: Runs) -> Runs:
    return merged(np.concatenate([s.starts for s in sets]), np.concatenate([s.ends for s in sets]))


def complement(runs: Runs, start: int, end: int) -> Runs:
    """The bytes of [start, end) that are not in `runs`."""
    starts = np.maximum(np.concatenate(([start], runs.ends)), start)
    ends = np.minimum(np.concatenate((runs.starts, [end])), end)
    return Runs(starts[starts < ends], ends[starts < ends])


def intersection(a: Runs, b: Runs) -> Runs:
    first = np.searchsorted(b.ends, a.starts, "right")
    counts = np.maximum(np.searchsorted(b.starts, a.ends, "left") - first, 0)
    in_a = np.repeat(np.arange(len(counts)), counts)
    in_b = np.arange(len(in_a)) + np.repeat(first - (np.cumsum(counts) - counts), counts)
    return Runs(np.maximum(a.starts[in_a], b.starts[in_b]), np.minimum(a.ends[in_a], b.ends[in_b]))


def where(flags: Array) -> Runs:
    """The runs of true values."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return Runs(edges[::2], edges[1::2])
