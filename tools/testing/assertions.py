"""Assertions about order and time. A failure draws the part of the timeline that shows it."""

from collections.abc import Iterator
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary, proxy

import numpy as np

from ascemu.emulator.checks import repairs
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.hardware.architecture import PIPE_NAMES, CoreKind
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.memory import intervals
from ascemu.emulator.trace import WORK, Trace
from ascemu.host import Launch
from ascemu.tools.analysis.order import Order
from ascemu.tools.testing.selection import Selection, Step, select, steps, tiles
from ascemu.tools.text import printable
from ascemu.tools.views import timeline

__tracebackhide__ = True

Scope = Literal["launch", "block", "tile"]
_orders: WeakKeyDictionary[Trace, Order] = WeakKeyDictionary()


class _TraceRow(NamedTuple):
    block: int
    row: int


def is_before(first: Selection, second: Selection, *, per: Scope = "launch") -> bool:
    """Whether synchronisation guarantees that all of `first` is complete before any of `second` starts.

    With `per="block"` only instructions of the same block are compared, and with `per="tile"` of the same tile too.
    """
    return next(_unordered(first, second, per), None) is None


def assert_before(first: Selection, second: Selection, *, per: Scope = "launch") -> None:
    """Fails unless `is_before`. Having happened to run first is not enough."""
    for one, other in _unordered(first, second, per):
        a, b = _step(first._trace, one), _step(first._trace, other)
        luck = (
            "A ended first in this run, but only by luck of timing" if a.end <= b.start else "B started before A ended"
        )
        if one.block != other.block:
            hint = 'They are on different cores: order them with a cross-core flag, or compare with per="block"'
        elif one.row > other.row:
            hint = "B is issued before A" + ('; to compare tile by tile, pass per="tile"' * (a.tile != b.tile))
        elif a.pipe == b.pipe:
            hint = f"A pipe overlaps its own instructions: PipeBarrier<PIPE_{a.pipe}> between them would order them"
        else:
            hint = f"SetFlag<{a.pipe}_{b.pipe}> after A and WaitFlag<{a.pipe}_{b.pipe}> before B would order them"
        if one.block == other.block and one.row < other.row and (a.site.callers or b.site.callers):
            hint += f". A safe place: {repairs.ordering(a.site, b.site, (a.pipe, b.pipe))}"
        raise _failure(
            f"nothing guarantees that A is complete before B starts. {luck}. {hint}", first._trace, one, other
        )


def _unordered(first: Selection, second: Selection, per: Scope) -> Iterator[tuple[_TraceRow, _TraceRow]]:
    trace = _common_trace(first, second)
    if per not in ("launch", "block", "tile"):
        raise UsageError(f'per is "launch", "block" or "tile", not {per!r}')
    for selection in (first, second):
        if any((trace.blocks[index].column("kind")[rows] != WORK).any() for index, rows in selection._rows.items()):
            raise UsageError(f"order is asserted between pieces of work, and {selection!r} has flags or barriers")
    order, compared = _order(trace), False
    for index, all_rows in first._rows.items():
        block = trace.blocks[index]
        numbers = tiles(block)[0] if per == "tile" else np.zeros(len(block), int)
        # The last of a pipe's work stands for the rest. A scalar store is not ordered as other scalar work is.
        kinds = block.column("pipe") * 2 + block.column("writes")
        groups = _by(numbers, all_rows)
        for later in second._rows if per == "launch" else [index] * (index in second._rows):
            later_groups = _by(numbers, second._rows[later]) if per == "tile" else {0: second._rows[later]}
            for tile in sorted(groups.keys() & later_groups.keys()):
                compared = True
                for rows in _by(kinds, groups[tile]).values():
                    missed = later_groups[tile][~order.precedes(index, int(rows[-1]), later, later_groups[tile])]
                    if len(missed):
                        yield _TraceRow(index, int(rows[-1])), _TraceRow(later, int(missed[0]))
    if not compared:
        raise UsageError(f"{first!r} and {second!r} have no {per} in common, so there is nothing to compare")


def _by(keys: Array, rows: Array) -> dict[int, Array]:
    rows = rows[np.argsort(keys[rows], kind="stable")]
    values, firsts = np.unique(keys[rows], return_index=True)
    return dict(zip(values.tolist(), np.split(rows, firsts[1:]), strict=True))


def assert_overlap(first: Selection, second: Selection, *, cycles: int = 1) -> None:
    """Fails unless both are in flight together for this many cycles: in every block that has both, if any does."""
    trace = _common_trace(first, second)
    if cycles < 1:
        raise UsageError(f"an overlap is at least 1 cycle, not {cycles}")
    shared = [index for index in first._rows if index in second._rows]
    for blocks in [([index], [index]) for index in shared] or [(list(first._rows), list(second._rows))]:
        both = intervals.intersection(_in_flight(first, blocks[0]), _in_flight(second, blocks[1])).size
        if both < cycles:
            one, other = _nearest(first, blocks[0][0], second, blocks[1][0])
            verdict = f"overlap for {both:,} cycles, not {cycles:,}" if both else "never overlap"
            raise _failure(f"{first!r} and {second!r} {verdict}. The nearest are", trace, one, other)


def _in_flight(selection: Selection, blocks: list[int]) -> intervals.Runs:
    rows = np.concatenate([selection._trace.blocks[index].rows[selection._rows[index]] for index in blocks])
    return intervals.merged(rows["start"], rows["end"])


def _nearest(first: Selection, block: int, second: Selection, other_block: int) -> tuple[_TraceRow, _TraceRow]:
    """The middle one of `second`, and the one of `first` that is closest to it in time."""
    other = int(second._rows[other_block][len(second._rows[other_block]) // 2])
    target, rows = first._trace.blocks[other_block].rows[other], first._trace.blocks[block].rows[first._rows[block]]
    gaps = np.maximum(rows["start"] - target["end"], target["start"] - rows["end"])
    return _TraceRow(block, int(first._rows[block][gaps.argmin()])), _TraceRow(other_block, other)


def assert_double_buffered(launch: Launch, *, loads: Selection | None = None, compute: Selection | None = None) -> None:
    """Fails unless each tile's load is free to run while the tile before is computed, and some load really does.

    `loads` defaults to MTE2's work, and `compute` to that of V and M. Blocks with a single tile are passed over.
    """
    loads = select(launch, pipe="MTE2") if loads is None else loads
    compute = select(launch, pipe=("V", "M")) if compute is None else compute
    trace = _common_trace(loads, compute)
    if trace is not launch.trace:
        raise UsageError("the selections are from another launch")
    pipelined = []
    for index in (index for index in loads._rows if index in compute._rows):
        block, clocks, work = trace.blocks[index], _order(trace).clocks(index), compute._rows[index]
        pipes, seqs = block.column("pipe"), block.rows["seq"]
        # A function's callers may take turns to load, as ping and pong do, so its line's loads are taken together.
        places, inverse = np.unique(block.rows["site"], return_inverse=True)
        lines = np.array([sites.line_of(site) for site in places.tolist()])[inverse]
        for rows in _by(lines * 8 + pipes, loads._rows[index]).values():
            # A load's tile is computed by the first work that is guaranteed to follow it.
            users = np.searchsorted(np.maximum.accumulate(clocks[work, pipes[rows[0]]]), seqs[rows])
            previous = np.searchsorted(users, users) - 1  # the last load of the tile before
            has_both = (previous >= 0) & (users < len(work))
            earlier, later = work[users[previous[has_both]]], rows[has_both]
            if len(later):
                pipelined.append(index)
            for at in np.flatnonzero(clocks[later, pipes[earlier]] >= seqs[earlier])[:1]:
                operations = [
                    block.operations[code]
                    for code in block.rows["code"][rows[inverse[rows] == inverse[later[at]]]].tolist()
                ]
                cause = (
                    "That line always loads into the same buffer: give its queue a second one"
                    if len({operation.addresses for operation in operations}) == 1
                    else "It has more than one buffer, so look for a barrier or a wait that is stricter than it need be"
                )
                message = (
                    f"{launch.kernel} is not double-buffered: the load B must wait for A, which computes the tile "
                )
                one, other = _TraceRow(index, int(earlier[at])), _TraceRow(index, int(later[at]))
                raise _failure(f"{message}before it. {cause}", trace, one, other)
    if not pipelined:
        raise AssertionError(f"{launch.kernel} is not double-buffered: no block loads and computes two tiles in turn")
    assert_overlap(
        *(Selection(trace, {index: one._rows[index] for index in pipelined}, one._words) for one in (loads, compute))
    )


def assert_cycles(launch: Launch, *, at_most: float) -> None:
    """Fails if the launch takes more cycles than its budget."""
    if not launch.cycles <= at_most:
        trace, busy = launch.trace, launch.trace.busy_cycles()
        shares = ", ".join(f"{pipe} {busy[pipe] / max(launch.cycles, 1):.0%}" for pipe in busy)
        lines = [
            f"{printable(launch.kernel)} takes {launch.cycles:,} cycles, over its budget of {at_most:,}",
            f"busy: {shares}",
            *timeline.draw(trace, timeline.last_blocks(trace), trace.start, trace.end),
            timeline.legend(timeline.BLOCKS),
        ]
        raise AssertionError("\n".join(lines))


def _common_trace(first: Selection, second: Selection) -> Trace:
    for selection in (first, second):
        if not isinstance(selection, Selection):
            raise UsageError(f"expected what select returns, not {selection!r}")
        if not len(selection):
            raise UsageError(f"no instruction matches {selection._words}. {_contents(selection._trace)}")
    if first._trace is not second._trace:
        raise UsageError("the selections are from different launches, whose order is their streams' affair")
    return first._trace


def _contents(trace: Trace) -> str:
    """What could have been selected."""
    firsts = {kind: next((block for block in trace if block.kind is kind), None) for kind in CoreKind}
    found = {
        f"{step.operation} on {step.pipe} at {step.site.with_callers}": None
        for block in firsts.values()
        if block is not None
        for step in steps(trace, block.index, np.flatnonzero((block.column("kind") == WORK) & (tiles(block)[0] == 0)))
    }
    return f"The launch has {'; '.join(list(found)[:12]) or 'no work'}" + ("; ..." if len(found) > 12 else "")


def _order(trace: Trace) -> Order:
    if trace not in _orders:
        _orders[trace] = Order(proxy(trace))
    return _orders[trace]


def _step(trace: Trace, place: _TraceRow) -> Step:
    return next(steps(trace, place.block, np.array([place.row])))


def _failure(message: str, trace: Trace, one: _TraceRow, other: _TraceRow) -> AssertionError:
    lines, marks, origin = [printable(message)], [], trace.start
    for letter, place in (("A", one), ("B", other)):
        step = _step(trace, place)
        lines += [printable(f"  {letter}: {step}"), printable(f"       {step.site.text}")]
        lines += [printable(f"     {row}") for row in step.site.listing()[1:]]
        pipe = PIPE_NAMES.index(step.pipe)
        marks.append(timeline.Underline(letter, place.block, pipe, origin + step.start, origin + step.end))
    start, end = min(mark.start for mark in marks), max(mark.end for mark in marks)
    blocks = [trace.blocks[index] for index in dict.fromkeys((one.block, other.block))]
    margin = max(end - start, 20)
    lines += timeline.draw(trace, blocks, max(start - margin, origin), min(end + margin, trace.end), marks=marks)
    return AssertionError("\n".join([*lines, timeline.legend(timeline.BLOCKS)]))
