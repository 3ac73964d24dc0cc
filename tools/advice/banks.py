"""Vector operands that meet in the banks of UB, because of where their buffers lie or of their strides."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Final

from ascemu.emulator.hardware.architecture import BLOCK_BYTES, UB
from ascemu.emulator.isa.costs import VectorCost
from ascemu.tools.advice.names import Made, made
from ascemu.tools.advice.study import Study
from ascemu.tools.analysis import sizes
from ascemu.tools.analysis.dependencies import local_operands
from ascemu.tools.analysis.parts import BlockPart, TimedStep, timed
from ascemu.tools.record import Advice

_PADDINGS: Final = (256, 128, 64, 32)
_BANK_BYTES: Final = 65536
_MOST_PADDINGS: Final = 3
_MOST_BUFFERS: Final = 16
_MOST_WEIGHED: Final = 48  # instructions, by which paddings are chosen. The forecast then times them all
_MESSAGE: Final = "Vector operands meet in the same banks of UB"


def bank_conflicts(study: Study) -> Iterator[Advice]:
    vector = [step for step in study.part.steps if isinstance(sizes.cost_of(step), VectorCost)]
    if any(step.timing[2] for step in vector) and study.is_promising(_unhindered):
        yield from _paddings(study, vector)
        yield from _strides(study, vector)


def _unhindered(part: BlockPart) -> list[TimedStep]:
    return [
        step._replace(timing=(step.timing[0] - step.timing[2], *step.timing[1:]))
        if isinstance(sizes.cost_of(step), VectorCost)
        else step
        for step in part.steps
    ]


def _paddings(study: Study, vector: Sequence[TimedStep]) -> Iterator[Advice]:
    """Padding moves every later buffer too, so each choice is judged by all the instructions, given those before it."""
    counts, example = Counter(step.code for step in vector), {step.code: step for step in vector}
    weighed = sorted(counts, key=lambda code: -counts[code] * example[code].timing[0])[:_MOST_WEIGHED]

    def occupancy(paddings: Mapping[Made, int]) -> int:
        place = _mover(paddings)
        return sum(
            counts[code] * timed(study.chip, sizes.displaced(example[code].operation, place))[0] for code in weighed
        )

    movable = _movable(study)
    chosen: dict[Made, int] = {}
    for _ in range(_MOST_PADDINGS):
        room, place = study.room(UB) - sum(chosen.values()), _mover(chosen)
        trials = [
            chosen | {one: padding}
            for one in movable
            for padding in (*_PADDINGS, -place(one.ranges[0][0]) % _BANK_BYTES)
            if one not in chosen and 0 < padding <= room
        ]
        best = min(trials, key=lambda trial: (occupancy(trial), sum(trial.values())), default=chosen)
        if not study.is_worthwhile(4 * (occupancy(chosen) - occupancy(best))):
            break
        chosen = best
    if chosen:
        saving = study.saving(lambda part: sizes.moved(study.chip, part.steps, _mover(chosen)))
        lines = {
            one.site: f"put {chosen[one]:,} bytes of padding before {one.name}, so that it and all above it move up"
            for one in movable
            if one in chosen
        }
        yield Advice.at("bank-conflicts", saving, _MESSAGE, lines)


def _mover(paddings: Mapping[Made, int]) -> Callable[[int], int]:
    edges = [(one.ranges[0][0], padding) for one, padding in paddings.items()]
    return lambda address: address + sum(padding for start, padding in edges if start <= address)


def _movable(study: Study) -> list[Made]:
    """The user's buffers whose start no other buffer and no operand reaches across."""
    spans = [(start, end) for space, start, end in study.block.buffers if space == UB]
    for code in {step.code for step in study.part.steps}:
        spans += [(at, at + operand.end) for operand, at in local_operands(study.block, code) if operand.space == UB]
    own = [one for one in made(study.block) if one.space == UB and one.ranges[0][0] and one.is_users]
    return [one for one in own if not any(start < one.ranges[0][0] < end for start, end in spans)][:_MOST_BUFFERS]


def _strides(study: Study, vector: Sequence[TimedStep]) -> Iterator[Advice]:
    """With an even stride, the blocks of one repeat share bank groups wherever the tensor lies."""
    every = made(study.block)
    strided: dict[Made, int] = {}
    lines = {}
    for step in {step.code: step for step in vector if step.timing[2]}.values():
        cost = sizes.cost_of(step)
        assert isinstance(cost, VectorCost)
        for strides, address in zip(cost.blocks, step.operation.addresses, strict=False):
            holder = next((one for one in every if one.holds(UB, address) and one.is_users), None)
            if strides and holder and strides[0] > 2 and strides[0] % 2 == 0:
                stride = strided.setdefault(holder, strides[0])
                lines[step.site] = (
                    f"the rows of {holder.name} lie {stride} blocks apart: lay them {stride + 1} apart, with "
                    f"{BLOCK_BYTES} bytes after each, here and wherever else it is used"
                )

    def widened(step: TimedStep) -> TimedStep:
        if not isinstance(cost := sizes.cost_of(step), VectorCost) or step.site not in lines:
            return step
        blocks = tuple((one[0] + 1, one[1]) if one and one[0] in strided.values() else one for one in cost.blocks)
        return sizes.costing(study.chip, step, cost._replace(blocks=blocks))

    if lines and sum(one.size_bytes * len(one.ranges) // stride for one, stride in strided.items()) <= study.room(UB):
        yield Advice.at("bank-conflicts", study.saving(lambda part: [*map(widened, part.steps)]), _MESSAGE, lines)
