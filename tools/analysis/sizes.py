"""Steps that work on more or less data, or on data that lies elsewhere. The model's own costs time them."""

import math
from collections.abc import Callable, Container, Hashable, Sequence
from functools import lru_cache
from typing import Final

from ascemu.emulator.hardware.architecture import GM, UB, S, round_up
from ascemu.emulator.hardware.chip import Chip
from ascemu.emulator.hardware.dtypes import uint8
from ascemu.emulator.isa.costs import TransferCost, VectorCost
from ascemu.emulator.isa.instruction import Cost, Operand, packed
from ascemu.emulator.timing.l2 import LINE_BYTES
from ascemu.emulator.trace import WORK, Operation
from ascemu.tools.analysis.parts import BlockPart, TimedStep, timed

_ELSEWHERE: Final = 1 << 44  # an address beyond all of GM


def costing(chip: Chip, step: TimedStep, cost: Cost, addresses: tuple[int, ...] | None = None) -> TimedStep:
    """A step with another cost, and perhaps other local addresses."""
    instruction = step.operation.instruction
    assert instruction is not None
    return step._replace(timing=tuple(cost.timing(chip, instruction, addresses or step.operation.addresses)))


def cost_of(step: TimedStep) -> Cost | None:
    """That of a pipe's instruction."""
    instruction = step.operation.instruction
    return instruction.cost if step.kind == WORK and step.pipe != S and instruction is not None else None


def moved(chip: Chip, steps: Sequence[TimedStep], place: Callable[[int], int]) -> list[TimedStep]:
    """The steps with each address in UB replaced."""
    vector = {step.code: step.operation for step in steps if isinstance(cost_of(step), VectorCost)}
    timings = {code: timed(chip, displaced(operation, place)) for code, operation in vector.items()}
    return [
        step._replace(timing=timings[step.code]) if step.kind == WORK and step.code in timings else step
        for step in steps
    ]


def displaced(operation: Operation, place: Callable[[int], int]) -> Operation:
    assert operation.instruction is not None
    pairs = zip(operation.instruction.operands, operation.addresses, strict=True)
    return operation._replace(addresses=tuple(place(at) if operand.space == UB else at for operand, at in pairs))


def merged(chip: Chip, steps: Sequence[TimedStep], addresses: dict[int, int], factor: int) -> TimedStep:
    """One instruction that does the work of several from one line, in buffers that are `factor` times as long."""
    first, costs = steps[0], [cost_of(step) for step in steps]
    if isinstance(cost := costs[0], VectorCost):
        repeats = sum(one.repeats * one.steps for one in costs if isinstance(one, VectorCost)) // max(cost.steps, 1)
        places = tuple(factor * address for address in first.operation.addresses)
        return costing(chip, first, cost._replace(repeats=repeats), places)
    if not isinstance(cost, TransferCost) or first.operand is None:
        return first._replace(timing=tuple(map(sum, zip(*(step.timing for step in steps), strict=True))))
    size_bytes = sum(step.operand.size_bytes for step in steps if step.operand is not None)
    count = max(round(size_bytes / first.operand.size_bytes), 1)
    pitch = abs(addresses[steps[1].row] - addresses[first.row]) if len(steps) > 1 else 0
    operand = _stacked(first.operand, count, pitch)
    is_one_row = cost.bursts == 1 and operand.dense
    cost = (
        cost._replace(burst_bytes=cost.burst_bytes * count) if is_one_row else cost._replace(bursts=cost.bursts * count)
    )
    return costing(chip, first, cost)._replace(operand=operand)


@lru_cache(maxsize=256)
def _stacked(operand: Operand, count: int, pitch: int) -> Operand:
    shape, strides = (count, *operand.shape, operand.dtype.itemsize), (pitch, *operand.strides, 1)
    return Operand(operand.access, GM, uint8, shape, strides, offset=operand.offset)


def scaled(chip: Chip, steps: Sequence[TimedStep], ratio: float) -> list[TimedStep]:
    """The steps with so many times the data in each instruction. Their transfers are then to be `laid_apart`."""
    done: dict[Hashable, TimedStep] = {}

    def one(step: TimedStep) -> TimedStep:
        if isinstance(cost := cost_of(step), VectorCost):
            return costing(chip, step, cost._replace(repeats=math.ceil(cost.repeats * ratio)))
        if not isinstance(cost, TransferCost) or step.operand is None:
            return step
        field = "bursts" if cost.bursts > 1 else "burst_bytes"
        cost = cost._replace(**{field: math.ceil(getattr(cost, field) * ratio)})
        operand = packed(step.operand.access, GM, uint8, math.ceil(step.operand.size_bytes * ratio))
        return costing(chip, step, cost)._replace(operand=operand)

    found = []
    for step in steps:
        if cost_of(step) is not None:
            new = done[step.code] = done.get(step.code) or one(step)
            step = step._replace(timing=new.timing, operand=new.operand)
        found.append(step)
    return found


def laid_apart(parts: Sequence[BlockPart], sites: Container[int] | None = None, copies: int = 1) -> list[BlockPart]:
    """The parts with each transfer of some lines, or of all, moved to new lines of GM. Those that met still do.

    With several `copies`, each part is there so many times, in different places.
    """
    slots: dict[Hashable, int] = {}
    found, free = [], _ELSEWHERE
    for part in parts:
        moves = [step for step in part.steps if step.operand is not None and (sites is None or step.site in sites)]
        for copy in range(copies):
            addresses = dict(part.addresses)
            for step in moves:
                assert step.operand is not None
                if (key := (part.addresses[step.row], step.operand.end, copy)) not in slots:
                    slots[key], free = free, free + round_up(step.operand.end, LINE_BYTES)
                addresses[step.row] = slots[key]
            found.append(part._replace(addresses=addresses))
    return found
