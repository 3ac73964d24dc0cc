"""Copies whose rows are short, or do not start on a line of L2."""

from collections.abc import Callable, Iterator
from typing import Final

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.hardware.architecture import GM, CoreKind, round_up
from ascemu.emulator.hardware.dtypes import uint8
from ascemu.emulator.isa.costs import TransferCost
from ascemu.emulator.isa.instruction import packed, rows
from ascemu.emulator.timing.l2 import LINE_BYTES
from ascemu.tools.advice.study import Study
from ascemu.tools.analysis import sizes
from ascemu.tools.analysis.parts import TimedStep
from ascemu.tools.record import Advice
from ascemu.tools.text import counted

_MOST_LINES: Final = 6


def short_copies(study: Study) -> Iterator[Advice]:
    """Only a vector core's plain copies are advised on. A cube's tiles have the shapes that its buffers allow."""
    if study.block.kind is not CoreKind.VECTOR:
        return
    penalties, costliest, lost = study.block.rows["extra"].tolist(), dict[int, TimedStep](), dict[int, int]()
    for step in study.part.steps:
        if _rows(step) is not None and penalties[step.row] and not sites.location(step.site).within:
            lost[step.site] = lost.get(step.site, 0) + penalties[step.row]
            if step.site not in costliest or penalties[step.row] > penalties[costliest[step.site].row]:
                costliest[step.site] = step
    worst = [costliest[site] for site in sorted(lost, key=lost.__getitem__, reverse=True)[:_MOST_LINES]]
    joined, widened, aligned = {}, {}, {}
    for step in worst:
        cost = _rows(step)
        assert cost is not None and step.operand is not None and step.operation.instruction is not None
        moves = f"it moves {counted(cost.bursts, 'row')} of {cost.burst_bytes:,} bytes"
        if cost.bursts > 1 and step.operation.instruction.verbatim:
            joined[step.site] = f"{moves}, with no gaps on either side: copy them as one row"
        elif cost.burst_bytes >= LINE_BYTES:
            aligned[step.site] = f"{moves}: lay the data out so that each starts on a {LINE_BYTES}-byte boundary of GM"
        elif not step.operand.dense and step.operand.size_bytes >= LINE_BYTES <= step.operand.rectangle[0]:
            widened[step.site] = f"{moves}: take the same area as fewer rows, of {LINE_BYTES} bytes"

    def in_one_row(step: TimedStep, cost: TransferCost) -> TimedStep:
        return sizes.costing(study.chip, step, cost._replace(bursts=1, burst_bytes=cost.bursts * cost.burst_bytes))

    def in_lines(step: TimedStep, cost: TransferCost) -> TimedStep:
        assert step.operand is not None
        wide = cost._replace(bursts=-(-step.operand.size_bytes // LINE_BYTES), burst_bytes=LINE_BYTES)
        operand = packed(step.operand.access, GM, uint8, step.operand.size_bytes)
        return sizes.costing(study.chip, step, wide)._replace(operand=operand)

    def on_lines(step: TimedStep, cost: TransferCost) -> TimedStep:
        assert step.operand is not None
        pitch = round_up(cost.burst_bytes, LINE_BYTES)
        return step._replace(operand=rows(step.operand.access, GM, cost.bursts, cost.burst_bytes, pitch))

    def saving(lines: dict[int, str], change: Callable[[TimedStep, TransferCost], TimedStep]) -> int:
        def changed(step: TimedStep) -> TimedStep:
            cost = _rows(step)
            return change(step, cost) if cost is not None and step.site in lines else step

        parts = study.forecast.parts.edited(lambda part: [*map(changed, part.steps)])
        return study.saving_with(parts if change is in_one_row else sizes.laid_apart(parts, lines))

    for lines, change, fault in (
        (joined, in_one_row, "short"),
        (widened, in_lines, "short"),
        (aligned, on_lines, "unaligned"),
    ):
        if lines and study.is_worthwhile(2 * study.turns * sum(lost[site] for site in lines)):
            message = f"Copies with {fault} rows use only part of their link"
            yield Advice.at("short-copies", saving(lines, change), message, lines)


def _rows(step: TimedStep) -> TransferCost | None:
    cost = sizes.cost_of(step)
    return cost if step.operand is not None and isinstance(cost, TransferCost) else None
