"""A block's rows as the bars of a timeline."""

from typing import NamedTuple

import numpy as np

from ascemu.emulator.hardware.architecture import PIPES, CoreKind
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.trace import CROSS_SET, SET, WAIT, WORK, BlockTrace


class Spans(NamedTuple):
    """For each row its pipe, its kind, and a span that crosses no other on that pipe."""

    pipes: Array
    kinds: Array
    starts: Array
    ends: Array


def spans(block: BlockTrace) -> Spans:
    """Work lasts until it completes or the pipe's next work starts. A wait shows only while nothing is in flight."""
    rows = block.rows
    pipes, kinds = block.column("pipe").astype(int), block.column("kind").astype(int)
    starts, ends = rows["start"].copy(), rows["end"].copy()
    for pipe in PIPES[block.kind]:
        own = np.flatnonzero(pipes == pipe)
        is_work = kinds[own] == WORK
        done = np.maximum.accumulate(np.where(is_work, ends[own], 0))
        waits = ~is_work & (kinds[own] != SET) & (kinds[own] != CROSS_SET)
        starts[own[waits]] = np.clip(done[waits], starts[own[waits]], ends[own[waits]])
        work = own[is_work]
        ends[work] = done[is_work]
        ends[work[:-1]] = np.minimum(ends[work[:-1]], starts[work[1:]])
    return Spans(pipes, kinds, starts, ends)


def sets_of(block: BlockTrace, bars: Spans) -> Array:
    """For each wait the row of its set in the same block. For any other row, and where there is none, -1."""
    rows = block.rows
    sets = np.minimum(np.searchsorted(rows["seq"], rows["extra"]), len(rows) - 1)
    return np.where((bars.kinds == WAIT) & (rows["seq"][sets] == rows["extra"]), sets, -1)


def distinct(column: Array) -> list[int]:
    """A column's values, in order. Without the counts, np.unique would take the time to import numpy.ma."""
    values: list[int] = np.unique(column, return_counts=True)[0].tolist()
    return values


def core_position(core: str, kind: CoreKind) -> int:
    """Where a core's lanes go: each cube core is followed by its two vector cores."""
    number = int(core.removeprefix(kind.value))
    return 3 * number if kind is CoreKind.CUBE else number + number // 2 + 1


def covered(starts: Array, ends: Array, edges: Array) -> Array:
    """The share of each interval between `edges` that some spans, in order and not overlapping, cover."""
    if not len(starts):
        return np.zeros(len(edges) - 1)
    before = np.concatenate(([0], np.cumsum(ends - starts)))
    begun = np.searchsorted(starts, edges, "right")
    unfinished = np.where(begun > 0, np.maximum(ends[begun - 1] - edges, 0), 0)
    shares: Array = np.diff(before[begun] - unfinished) / np.diff(edges)
    return shares
