"""Tiles that are too small: each pays the same latencies, start-ups and flags, however little it holds."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby
from typing import Final

from ascemu.emulator.hardware.architecture import UB, CoreKind, S, V, flag_parts
from ascemu.emulator.hardware.chip import Chip
from ascemu.emulator.trace import SET, WAIT, WORK
from ascemu.tools.advice.study import Study
from ascemu.tools.analysis import sizes
from ascemu.tools.analysis.loops import Loop, loops, repeated, shortened, transfers
from ascemu.tools.analysis.parts import BlockPart, TimedStep
from ascemu.tools.record import Advice

_FEWEST_TILES: Final = 8  # enough to keep a pipeline full for most of its run
_ONCE: Final = 1.5  # a step that occurs more often than this for each tile is in a loop of its own


def small_tiles(study: Study) -> Iterator[Advice]:
    used, steps = study.used_bytes.get(UB, 0), study.part.steps
    if study.block.kind is not CoreKind.VECTOR or not 0 < used <= study.room(UB) or not (found := _tile_loops(steps)):
        return
    tiles, anchor = sum(len(loop.marks) for loop in found), steps[found[0].marks[0]]
    most = min(tiles // _FEWEST_TILES, max(len(loop.marks) for loop in found), (used + study.room(UB)) // used)
    factor = 1 << max(most, 1).bit_length() - 1
    if factor > 1:
        saving = study.saving(lambda part: _lengthened(study.chip, part, anchor.key, factor))
        message = (
            f"A block works through {tiles:,} tiles in {used / study.chip.ub_bytes:.1%} of UB, "
            "and each pays the same latencies however little it holds"
        )
        yield Advice.at("small-tiles", saving, message, {anchor.site: f"make the tiles {factor} times as long"})


def _tile_loops(steps: Sequence[TimedStep]) -> list[Loop]:
    """The passes through the innermost loop that both copies and does other work."""
    by_count = {len(marks): marks for marks in reversed(transfers(steps).values())}
    for count in sorted((count for count in by_count if count >= 2 * _FEWEST_TILES), reverse=True):
        for loop in (found := loops(steps, by_count[count]))[:1]:
            if len({step.pipe for step in steps[loop.marks[0] : loop.marks[1]] if step.kind == WORK} - {S}) > 1:
                return found
    return []


def _lengthened(chip: Chip, part: BlockPart, anchor: Hashable, factor: int) -> list[TimedStep]:
    """Each instruction of a tile takes on the work of several. What is done row by row is done more often instead."""
    steps = part.steps
    found = loops(steps, transfers(steps).get(anchor, []))
    kept = dict(shortened(steps, [(loop, -(-len(loop.marks) // factor)) for loop in found]))
    by_rows: set[int] = set()
    for loop in found:
        places: defaultdict[Hashable, list[int]] = defaultdict(list)
        for index in range(loop.first, loop.end):
            if (key := steps[index].key) in loop.body:
                places[key].append(index)
        is_one_row = any(steps[own[0]].is_access for own in places.values())
        for own in places.values():
            left, step = [index for index in own if index in kept], steps[own[0]]
            if len(own) > _ONCE * len(loop.marks) or (is_one_row and _computes(step)):
                by_rows.update(left)
            elif sizes.cost_of(step) is not None:
                for turn, index in enumerate(left):
                    share = own[turn * len(own) // len(left) : (turn + 1) * len(own) // len(left)]
                    kept[index] = sizes.merged(chip, [steps[at] for at in share], part.addresses, factor)
    return [
        step
        for again, indices in groupby(kept, by_rows.__contains__)
        for step in repeated([kept[index] for index in indices], factor if again else 1)
    ]


def _computes(step: TimedStep) -> bool:
    """Whether it concerns only the vector and scalar units."""
    is_flag = step.kind in (SET, WAIT)
    return {*(flag_parts(step.operation.flag)[:2] if is_flag else (step.pipe,))} <= {S, V}
