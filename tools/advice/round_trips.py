"""Loops that reduce each row, and wait while the scalar unit reads the result and hands it back."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import Final, NamedTuple

import numpy as np

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.hardware.architecture import ALL, UB, S, V, flag_parts
from ascemu.emulator.hardware.chip import Chip
from ascemu.emulator.isa.costs import VectorCost
from ascemu.emulator.trace import BARRIER, SET, WAIT, WORK
from ascemu.tools.advice.study import Study
from ascemu.tools.analysis import sizes
from ascemu.tools.analysis.dependencies import local_operands
from ascemu.tools.analysis.edits import Edits
from ascemu.tools.analysis.parts import BlockPart, TimedStep
from ascemu.tools.record import Advice

_REDUCING_UNITS: Final = ("vcadd", "vcmax", "vcmin", "vcgadd", "vcgmax", "vcgmin", "vcpadd")
#: What is allowed for doing on the vector unit the arithmetic that the scalar unit did.
_IN_ITS_PLACE: Final = ("vbrcb", "vmuls", "vsqrt", "vdiv")
_REPEAT_BYTES: Final = 256


class _Trip(NamedTuple):
    """The places of a reduction, of the scalar unit's wait for it, and of its first read after that."""

    reduction: int
    wait: int
    read: int


def round_trips(study: Study) -> Iterator[Advice]:
    steps = study.part.steps
    trips = _trips(steps)
    counts = Counter(steps[trip.read].site for trip in trips)
    trips = [trip for trip in trips if counts[site := steps[trip.read].site] > 1 and not sites.location(site).within]
    if trips and not any(_finds_index(steps, trip) for trip in trips):
        options = [*_out_of_the_loop(study, trips), *_on_the_vector_unit(study, trips)]
        yield from [advice for advice in options if study.is_worthwhile(advice.cycles)][:1]


def _trips(steps: Sequence[TimedStep]) -> list[_Trip]:
    found, reduction, wait = [], -1, -1
    for index, step in enumerate(steps):
        if isinstance(cost := sizes.cost_of(step), VectorCost) and cost.unit in _REDUCING_UNITS:
            reduction, wait = index, -1
        elif reduction >= 0 and (_is_flag(step, WAIT, V, S) or (step.kind == BARRIER and step.pipe == ALL)):
            wait = index
        elif wait >= 0 and step.is_access and step.operation.size_bytes and not step.operation.writes:
            found.append(_Trip(reduction, wait, index))
            reduction = wait = -1
    return found


def _is_flag(step: TimedStep, kind: int, source: int, target: int) -> bool:
    return step.kind == kind == step.operation.kind and flag_parts(step.operation.flag)[:2] == (source, target)


def _own(steps: Sequence[TimedStep], trip: _Trip) -> list[int]:
    """The rest of the reduction's call, if that itself waits for the scalar unit, as ReduceSum does."""
    site = steps[trip.reduction].site
    rest = list(takewhile(lambda index: steps[index].site == site, range(trip.reduction + 1, trip.read)))
    return rest if any(steps[index].operation.inserted and steps[index].pipe == S for index in rest) else []


def _finds_index(steps: Sequence[TimedStep], trip: _Trip) -> bool:
    """Whether it also says where the extreme lies, which passes of WholeReduce would lose."""
    results = [steps[index].operation.instruction for index in _own(steps, trip)]
    return any(result is not None and result.operands[0].shape == (2,) for result in results)


def _passes_for(chip: Chip, reduction: TimedStep, rows: int) -> list[TimedStep]:
    """WholeReduce over one row and then, if there are `rows`, over what that has left of so many."""
    cost, instruction = sizes.cost_of(reduction), reduction.operation.instruction
    assert isinstance(cost, VectorCost) and instruction is not None
    whole, tail = divmod(max(one.size_bytes for one in instruction.operands if one.reads), _REPEAT_BYTES)
    repeats = [count for count in (whole, int(tail > 0)) if count]
    left = sum(repeats)
    while rows and left > 1:
        left = -(-left * cost.bits // (8 * _REPEAT_BYTES))
        repeats.append(rows * left)
    reduction = reduction._replace(bookkeeping=0)
    barrier = reduction._replace(kind=BARRIER, timing=None)
    passes = [sizes.costing(chip, reduction, VectorCost(cost.unit, cost.bits, count)) for count in repeats]
    return [step for one in passes for step in (barrier, one)][1:]


def _without_waits(steps: Sequence[TimedStep], trip: _Trip) -> str:
    name = steps[trip.reduction].operation.name
    return f"{name} itself waits for the scalar unit, so use Whole{name} instead"


class _CopiedRows(NamedTuple):
    """One pass through a loop over the rows of a tile: where each row starts and the last ends, and the trips."""

    edges: list[int]
    trips: list[_Trip]

    def split(self, steps: Sequence[TimedStep]) -> list[int]:
        """Its steps in the order that a loop for each stage gives, with only the last row's wait between two loops."""
        waits = {trip.wait for trip in self.trips}
        spared = {index for index in waits if index < self.edges[-2]}
        links = {steps[index].link for index in spared}
        turns = []
        for start, end in pairwise(self.edges):
            stage = 0
            for index in range(start, end):
                if index not in spared and not (steps[index].kind == SET and steps[index].link in links):
                    turns.append((stage, index))
                stage += index in waits
        return [index for _, index in sorted(turns)]

    def steps_when_split(self, chip: Chip, steps: Sequence[TimedStep]) -> list[TimedStep]:
        instead: dict[int, list[TimedStep]] = {}
        for trip in self.trips:
            if own := _own(steps, trip):
                instead |= {
                    index: []
                    for index in own
                    if steps[index].link is None or steps[index].link != steps[trip.wait].link
                }
                rows = len(self.edges) - 1 if trip.reduction >= self.edges[-2] else 0
                instead[trip.reduction] = _passes_for(chip, steps[trip.reduction], rows)
        return [step for index in self.split(steps) for step in instead.get(index, [steps[index]])]


def _row_loops(steps: Sequence[TimedStep], lines: set[int]) -> Iterator[_CopiedRows]:
    """The loops with trips that read at these lines, and with no copy from one row's to the next."""
    trips = [trip for trip in _trips(steps) if steps[trip.read].site in lines]
    copies = np.cumsum(
        [step.kind > BARRIER or (step.kind == WORK and step.pipe not in (S, V)) for step in steps]
    ).tolist()
    together: dict[int, list[_Trip]] = {}
    for trip in trips:
        together.setdefault(copies[trip.read], []).append(trip)
    for group in together.values():
        for firsts in _passes(steps, group):
            body = {step.key for step in steps[firsts[0].read : firsts[1].read]}
            start, end = firsts[0].read, firsts[-1].read
            while start and steps[start - 1].key in body and firsts[0].read - start < firsts[1].read - firsts[0].read:
                start -= 1
            edges = [start + trip.read - firsts[0].read for trip in firsts]
            end = min(2 * edges[-1] - edges[-2], len(steps))
            if all(steps[edge].key == steps[start].key for edge in edges):
                yield _CopiedRows([*edges, end], [trip for trip in group if start <= trip.wait < end])


def _passes(steps: Sequence[TimedStep], group: Sequence[_Trip]) -> Iterator[list[_Trip]]:
    """For each of the loops that follow each other in a group, the first trip of each row."""
    while group:
        firsts = [trip for trip in group if steps[trip.read].site == steps[group[0].read].site]
        seen = {steps[trip.read].site for trip in group if trip.read <= firsts[-1].read}
        group = [trip for trip in group if steps[trip.read].site not in seen]
        if len(firsts) > 1:
            yield firsts


def _out_of_the_loop(study: Study, trips: Sequence[_Trip]) -> Iterator[Advice]:
    steps = study.part.steps
    found = list(_row_loops(steps, {steps[trip.read].site for trip in trips}))
    firsts = {steps[rows.edges[0]].key: rows for rows in reversed(found)}
    safe = [rows for rows in firsts.values() if _can_split(study, rows)]
    if not safe or 2 * _REPEAT_BYTES * max(len(rows.edges) for rows in found) > study.room(UB):
        return
    own = sorted(trip for rows in safe for trip in rows.trips)
    lines = {steps[trip.read].site for trip in own}

    def edit(part: BlockPart) -> list[TimedStep]:
        changed: list[TimedStep] = []
        done = 0
        for rows in _row_loops(part.steps, lines):
            if rows.edges[0] >= done:
                changed += [*part.steps[done : rows.edges[0]], *rows.steps_when_split(study.chip, part.steps)]
                done = rows.edges[-1]
        return [*changed, *part.steps[done:]]

    words = {}
    for trip in own:
        how = f". {_without_waits(steps, trip)}: on each row, then once on the partial results of all"
        words[steps[trip.reduction].site] = (
            "end the loop here, and keep each row's result in a place of its own" + how * bool(_own(steps, trip))
        )
        words[steps[trip.read].site] = "wait once for all the rows, then go on from here in a new loop"
    message = "For each row the vector unit stands idle while the scalar unit fetches the result of a reduction"
    yield Advice.at("round-trip", study.saving(edit), message, words)


def _can_split(study: Study, rows: _CopiedRows) -> bool:
    """Whether each byte that is read or left behind would have the same writer. The results get new places."""
    steps, extras = study.part.steps, study.block.rows["extra"]
    reads, reductions = {trip.read for trip in rows.trips}, {steps[trip.reduction].site for trip in rows.trips}

    def writers(order: Sequence[int]) -> list[tuple[int, bytes]]:
        latest, seen = np.zeros(study.chip.ub_bytes, np.int32), []
        for index in (index for index in order if steps[index].kind == WORK and index not in reads):
            operation, extra = steps[index].operation, int(extras[steps[index].row])
            spans = [
                (at + operand.start, at + operand.end, operand.reads, operand.writes)
                for operand, at in local_operands(study.block, steps[index].code)
                if operand.space == UB
            ] or [(extra, extra + operation.size_bytes, not operation.writes, operation.writes)]
            seen += [(index, latest[start:end].tobytes()) for start, end, is_read, _ in spans if is_read]
            for start, end, _, is_written in spans:
                if is_written:
                    latest[start:end] = -1 if steps[index].site in reductions else index + 1
        return [*sorted(seen), (0, latest.tobytes())]

    return writers(range(rows.edges[0], rows.edges[-1])) == writers(rows.split(steps))


def _on_the_vector_unit(study: Study, trips: Sequence[_Trip]) -> Iterator[Advice]:
    """The scalar unit then runs ahead, and issues the next row's copies in time."""
    steps = study.part.steps
    if study.launch.gm_accesses is None or any(steps[trip.wait].kind != WAIT for trip in trips):
        return
    waiting = {steps[trip.reduction].site: _without_waits(steps, trip) for trip in trips if _own(steps, trip)}
    edits = Edits(unwaited=frozenset({*waiting, *(steps[trip.wait].site for trip in trips)}))
    lines = {steps[trip.read].site for trip in trips}

    def edit(part: BlockPart) -> list[TimedStep]:
        found: list[TimedStep] = []
        for step in study.synchronised(edits)(part):
            if step.site in waiting:
                found += _passes_for(study.chip, step, 1) if isinstance(sizes.cost_of(step), VectorCost) else []
            elif step.is_access and step.site in lines:
                like = steps[trips[0].reduction]._replace(row=step.row, bookkeeping=0)
                for unit in _IN_ITS_PLACE:
                    found += [sizes.costing(study.chip, like, VectorCost(unit, 32, 1)), like._replace(kind=BARRIER)]
            else:
                found.append(step)
        return found

    if not study.is_promising(edit):
        return
    needs = study.dependencies(study.block)
    at_risk = needs.violations(edits).either.any(axis=1) & ~np.isin(study.block.rows["site"], list(lines))
    if not at_risk.any():
        message = "For each row the scalar unit waits for the result of a reduction, and issues nothing meanwhile"
        words = "if it is only used in arithmetic, keep it in UB: spread it with Brcb, compute there, and drop the wait"
        yield Advice.at("round-trip", study.saving(edit), message, waiting | dict.fromkeys(sorted(lines), words))
