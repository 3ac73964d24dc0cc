"""Loops in which the scalar unit handles one element at a time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Final

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.hardware.architecture import GM, UB, CoreKind, S, round_up
from ascemu.emulator.hardware.chip import Chip
from ascemu.emulator.isa.copy import contiguous
from ascemu.emulator.trace import WORK
from ascemu.tools.advice.study import Study
from ascemu.tools.analysis.parts import BlockPart, TimedStep
from ascemu.tools.record import Advice

_FEWEST_ACCESSES: Final = 16  # of one line, with nothing but scalar work between them
_MOST_LINES: Final = 6
_WIDEST_BYTES: Final = 4  # of the elements that vector instructions work on


def scalar_loops(study: Study) -> Iterator[Advice]:
    if study.block.kind is not CoreKind.VECTOR:
        return
    steps = study.part.steps
    too_wide = {step.site for step in steps if step.is_access and _element_bytes(step) > _WIDEST_BYTES}
    lost = Counter[int]()
    for run in _runs(steps):
        looped = {site for site, count in _counts(run).items() if count >= _FEWEST_ACCESSES and site not in too_wide}
        for step in run:
            if step.is_access and step.site in looped and not sites.location(step.site).within:
                lost[step.site] += step.timing[0]
    if lines := {
        site: f"{cycles:,} cycles: use a vector instruction or a copy" for site, cycles in lost.most_common(_MOST_LINES)
    }:
        message = "The scalar unit handles one element at a time, and issues nothing meanwhile"
        yield Advice.at("scalar-loop", study.saving(lambda part: _vectorised(study.chip, part, lines)), message, lines)


def _vectorised(chip: Chip, part: BlockPart, lines: dict[int, str]) -> list[TimedStep]:
    """Each line's accesses in a run become one instruction, for which the scalar unit waits."""
    found: list[TimedStep] = []
    for run in _runs(part.steps):
        counts = _counts(run)
        for step in run:
            if step.site not in lines or step.pipe != S or step.kind != WORK:
                found.append(step)
            elif step.is_access and (count := counts.pop(step.site, 0)):
                copy = contiguous(UB, GM if step.operation.instruction else UB, round_up(count * _WIDEST_BYTES))
                assert copy is not None
                occupancy, latency, _ = copy.cost.timing(chip, copy, (0, 0))
                cycles = occupancy + latency + 2 * chip.flag_cycles
                found.append(step._replace(timing=(cycles, 0, 0)))
    return found


def _runs(steps: Sequence[TimedStep]) -> Iterator[list[TimedStep]]:
    return (list(run) for _, run in groupby(steps, lambda step: step.pipe == S and step.kind == WORK))


def _counts(run: Sequence[TimedStep]) -> Counter[int]:
    counts = Counter[int]()
    for step in run:
        if step.is_access:
            counts[step.site] += step.operation.accesses
    return counts


def _element_bytes(step: TimedStep) -> int:
    """The summary of many accesses to UB does not say, but it always follows single ones."""
    operation = step.operation
    if operation.instruction is not None:
        return operation.instruction.operands[0].size_bytes
    return operation.size_bytes if operation.accesses == 1 else 0
