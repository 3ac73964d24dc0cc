"""The chain of work that sets a launch's length, and what each pipe waited for."""

from bisect import bisect_left
from collections import Counter
from functools import cached_property
from typing import Final, NamedTuple

import numpy as np

from ascemu.emulator.hardware.architecture import ALL, PIPE_NAMES, S, flag_parts
from ascemu.emulator.trace import BARRIER, CROSS_WAIT, WAIT, WORK, BlockTrace, Trace
from ascemu.tools.analysis.spans import spans

ISSUE: Final = "issue"
FLAG: Final = "flag in flight"

# What the walk asks of a row: why it ended when it did, why its pipe reached it then, or why the scalar unit did.
_END, _REACH, _ISSUE = range(3)


class PathLink(NamedTuple):
    """A stretch of the path, spent on a row of a block. `what` is its operation's name, ISSUE or FLAG."""

    block: int
    row: int
    pipe: int
    site: int
    what: str
    start: int
    end: int


class _RowLists:
    """A block's rows as lists, with each one's neighbours on its pipe."""

    def __init__(self, block: BlockTrace) -> None:
        self.block = block
        self.seq, self.site, self.extra, self.issue, self.start, self.end = (
            block.rows[field].tolist() for field in ("seq", "site", "extra", "issue", "start", "end")
        )
        self.bookkeeping = block.bookkeeping().tolist()
        self.name, self.kind, self.pipe, self.flag = (
            block.column(field).tolist() for field in ("name", "kind", "pipe", "flag")
        )

    @cached_property
    def lanes(self) -> dict[int, list[int]]:
        lanes: dict[int, list[int]] = {}
        for row, pipe in enumerate(self.pipe):
            lanes.setdefault(pipe, []).append(row)
        return lanes

    @cached_property
    def finishers(self) -> dict[int, list[int]]:
        """The work and waits that end at each time."""
        finishers: dict[int, list[int]] = {}
        for row, end in enumerate(self.end):
            if end > self.start[row] and self.kind[row] in (WORK, WAIT):
                finishers.setdefault(end, []).append(row)
        return finishers

    def ahead(self, row: int, places: int = 1) -> int | None:
        """The row some places before this one on its pipe."""
        lane = self.lanes[self.pipe[row]]
        position = bisect_left(lane, row) - places
        return lane[position] if position >= 0 else None

    def finisher(self, time: int, before: int, pipe: int) -> int | None:
        rows = [row for row in self.finishers.get(time, ()) if row < before and pipe in (ALL, self.pipe[row])]
        return rows[-1] if rows else None

    def row_of(self, seq: int) -> int:
        return min(bisect_left(self.seq, seq), len(self.seq) - 1)


class _PathWalk:
    """Goes back from the launch's end, each time to whatever held things up."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.time = trace.end
        self.links: list[PathLink] = []
        self._rows: dict[int, _RowLists] = {}
        self._joins = {(index, seq): sets for sets, index, seq in trace.joins}

    def rows(self, index: int) -> _RowLists:
        if index not in self._rows:
            self._rows[index] = _RowLists(self.trace.blocks[index])
        return self._rows[index]

    def spend(self, rows: _RowLists, row: int, since: int, what: str | None = None) -> None:
        if since < self.time:
            pipe = S if what == ISSUE else rows.pipe[row]
            self.links.append(
                PathLink(rows.block.index, row, pipe, rows.site[row], what or rows.name[row], since, self.time)
            )
            self.time = since

    def run(self) -> list[PathLink]:
        by_end = {block.end: block for block in self.trace if len(block)}
        while (block := by_end.pop(self.time, None)) is not None:
            rows = self.rows(block.index)
            last = rows.finisher(self.time, len(block), ALL)
            state: tuple[_RowLists, int, int] | None = rows, len(block) - 1 if last is None else last, _END
            while state is not None:
                rows, row, question = state
                state = (self._ended, self._reached, self._issued)[question](rows, row)
        return self.links[::-1]

    def _ended(self, rows: _RowLists, row: int) -> tuple[_RowLists, int, int] | None:
        kind, pipe, stalled = rows.kind[row], rows.pipe[row], rows.end[row] > rows.start[row]
        if kind == WAIT and stalled and rows.extra[row]:
            source = rows.row_of(rows.extra[row])
            self.spend(rows, row, rows.end[source], FLAG)
            return rows, source, _END
        if kind == CROSS_WAIT and stalled and (sets := self._joins.get((rows.block.index, rows.seq[row]))):
            index, seq = max(sets, key=lambda one: self._end_of(*one))
            self.spend(rows, row, self._end_of(index, seq), FLAG)
            return self.rows(index), self.rows(index).row_of(seq), _END
        if kind == BARRIER and pipe == S:
            self.spend(rows, row, max(rows.end[row] - self.trace.chip.barrier_all_cycles, rows.start[row]))
            stalled = self.time > rows.start[row]
        if kind not in (WORK, WAIT, CROSS_WAIT) and (stalled or (kind != BARRIER and pipe != S)):
            drained = rows.finisher(self.time, row, rows.flag[row] if kind == BARRIER else pipe)
            if drained is not None:
                return rows, drained, _END
        self.spend(rows, row, rows.start[row])
        return rows, row, _REACH

    def _end_of(self, index: int, seq: int) -> int:
        rows = self.trace.blocks[index].rows
        return int(rows["end"][min(int(np.searchsorted(rows["seq"], seq)), len(rows) - 1)])

    def _reached(self, rows: _RowLists, row: int) -> tuple[_RowLists, int, int] | None:
        earlier = rows.ahead(row)
        if rows.pipe[row] == S or self.time <= rows.issue[row] or earlier is None:
            return rows, row, _ISSUE
        return self._left(rows, earlier)

    def _left(self, rows: _RowLists, row: int) -> tuple[_RowLists, int, int]:
        """Why a row held its pipe until now."""
        if rows.kind[row] in (WAIT, BARRIER):
            return rows, row, _END
        if rows.kind[row] == WORK:
            self.spend(rows, row, rows.start[row])
        return rows, row, _REACH

    def _issued(self, rows: _RowLists, row: int) -> tuple[_RowLists, int, int] | None:
        chip, pipe = self.trace.chip, rows.pipe[row]
        if pipe != S or rows.kind[row] != WORK:
            self.spend(rows, row, max(self.time - chip.issue_cycles, rows.block.start), ISSUE)
        if row == 0:
            self.spend(rows, row, rows.block.start, ISSUE)
            return None
        scalar = rows.pipe[row - 1] == S
        free = rows.end[row - 1] if scalar else rows.issue[row - 1]
        if (
            self.time > free + rows.bookkeeping[row]
            and pipe != S
            and (head := rows.ahead(row, chip.queue_depth)) is not None
        ):
            return self._left(rows, head)  # the pipe's queue was full
        self.spend(rows, row, free, ISSUE)
        return rows, row - 1, _END if scalar else _ISSUE


def critical_path(trace: Trace) -> list[PathLink]:
    """Links that follow each other with no gap, up to the launch's end.

    They reach back to its start, unless a block on the path had to wait for a core that another launch was using.
    """
    return _PathWalk(trace).run()


class Stall(NamedTuple):
    pipe: str
    cause: str
    site: int


def stalls(block: BlockTrace) -> Counter[Stall]:
    """The cycles that each pipe stood idle at a wait or a barrier."""
    bars, totals = spans(block), Counter[Stall]()
    idle = (bars.kinds != WORK) & (bars.ends > bars.starts)
    lengths = (bars.ends - bars.starts)[idle].tolist()
    for (code, site), cycles in zip(block.rows[idle][["code", "site"]].tolist(), lengths, strict=True):
        operation = block.operations[code]
        causes = {WAIT: PIPE_NAMES[flag_parts(operation.flag)[0] & 7], BARRIER: "a barrier"}
        totals[Stall(PIPE_NAMES[operation.pipe], causes.get(operation.kind, "another core"), site)] += cycles
    return totals
