"""The rules for a destination that shares bytes with a source or with itself, and the plan that carries them."""

import itertools
import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Final, NamedTuple

import numpy as np

from ascemu.emulator.diagnostics.findings import ERROR, WARNING, Detail
from ascemu.emulator.hardware.architecture import V
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.isa.instruction import Cost, Flow, Instruction, Operand
from ascemu.emulator.isa.vector.table import Overlap
from ascemu.emulator.memory.operand import shared_bytes

_BEYOND_UB: Final = 1 << 20


class Plan(Instruction):
    """An instruction of the vector pipe. `overlap` speaks of its first `destinations` operands.

    `per_repeat` is the elements of each operand that one repeat covers. The operand numbered `accumulator` may read
    what earlier repeats wrote, and `in_turn` then makes the plan that runs them one by one. The operand numbered
    `indices` is read lane for lane, so the destination may replace it even where `overlap` is NONE.
    """

    def __init__(
        self,
        name: str,
        operands: Sequence[Operand],
        effect: Callable[..., Any],
        cost: Cost,
        flow: Flow | Callable[..., Any] = Flow.LANES,
        overlap: Overlap = Overlap.NONE,
        per_repeat: Sequence[int] = (),
        **options: Any,
    ) -> None:
        super().__init__(name, V, operands, effect, cost, flow, **options)
        self.overlap = overlap
        self.per_repeat = per_repeat
        self.destinations = 1
        self.accumulator = self.indices = 0
        self.in_turn: Callable[[], Plan] | None = None


class Breach(NamedTuple):
    severity: str
    detail: Detail
    kind: str = "overlap"


@lru_cache(maxsize=8192)
def placed(plan: Plan, *distances: int) -> tuple[Plan, Breach | None]:
    """The plan to run when its operands lie these bytes after its destination, and the rule that this breaks."""
    chosen, worst, apart = plan, None, True
    if plan.overlap is Overlap.FREE or not plan.operands[0].writes:
        return plan, None
    for target, index in itertools.product(range(plan.destinations), range(len(plan.operands))):
        dst, src, distance = plan.operands[target], plan.operands[index], distances[index] - distances[target]
        if not src.reads or max(dst.end, src.end) > _BEYOND_UB or not shared_bytes(dst, 0, src, distance):
            continue
        apart = False
        coincide = not distance and _same_walk(dst, src) and dst.runs.size == _lanes(dst) * dst.dtype.itemsize
        if plan.overlap is Overlap.NONE and not (coincide and index == plan.indices != 0):
            return plan, _problem(ERROR, plan, distance, "which it does not allow")
        if coincide:
            continue
        stale, shifted = _dependence(plan, target, index, distance)
        if stale and plan.in_turn:
            chosen = plan.in_turn()
        if stale and not index == plan.accumulator != 0:
            return chosen, _problem(ERROR, plan, distance, "so that a repeat reads what an earlier repeat wrote")
        if shifted and plan.overlap is Overlap.SAME_LANES:
            worst = _problem(WARNING, plan, distance, "in part: within a repeat they must coincide or be apart")
    return chosen, _overwritten(plan) if apart else worst


@lru_cache(maxsize=4096)
def _overwritten(plan: Plan) -> Breach | None:
    """The finding for repeats that write the same bytes from different elements of a source."""
    dst = plan.operands[0]
    if (
        len(dst.shape) < 2
        or dst.shape[0] < 2
        or dst.end > _BEYOND_UB
        or dst.runs.size == _lanes(dst) * dst.dtype.itemsize
    ):
        return None
    on = np.broadcast_to(True if dst.mask is None else dst.mask, dst.shape)
    places = dst.offsets()[on]
    order = np.argsort(places, kind="stable")
    repeats = np.nonzero(on)[0][order]
    lost = (np.diff(places[order]) == 0) & (np.diff(repeats) != 0)
    if not any((lost & (np.diff(_origins(dst, src)[on][order]) != 0)).any() for src in plan.operands if src.reads):
        return None
    wholly = not dst.strides[0]
    outcome = "Only the last is left" if wholly else "The later one wins"
    message = (
        f"{plan.name}'s {dst.shape[0]} repeats start {dst.strides[0]} bytes apart in its destination, so they "
        f"overwrite each other with different results. {outcome}"
    )
    repair = "give the destination a repeat stride that clears a repeat's results, and check that it fits its type"
    return Breach(ERROR if wholly else WARNING, Detail(message, repair), "narrowing")


def _origins(dst: Operand, src: Operand) -> Array:
    """For each lane of the destination, a number that is equal where lanes come from the same part of a source."""
    if src.shape == dst.shape:
        return src.offsets()
    lanes = np.arange(math.prod(dst.shape)).reshape(dst.shape)
    return lanes % lanes[0].size if len(src.shape) > 1 and not src.strides[0] else lanes


def _problem(severity: str, plan: Plan, distance: int, how: str) -> Breach:
    where = f"{abs(distance)} bytes {'after' if distance > 0 else 'before'} it" if distance else "at the same address"
    message = f"{plan.name}'s destination overlaps an operand that it reads, which starts {where}, {how}"
    return Breach(severity, Detail(f"{message}. The card's result is undefined", "write to a separate tensor"))


def _same_walk(a: Operand, b: Operand) -> bool:
    return (a.shape, a.strides, a.offset, a.dtype.itemsize) == (b.shape, b.strides, b.offset, b.dtype.itemsize)


def _lanes(operand: Operand) -> int:
    return math.prod(operand.shape) if operand.mask is None else int(np.broadcast_to(operand.mask, operand.shape).sum())


def _touched(operand: Operand, per_repeat: int) -> tuple[Array, Array]:
    """The offset of every byte, as (lanes, bytes), and the repeat of every lane."""
    offsets = operand.offsets().ravel()
    repeats = np.arange(offsets.size) // (per_repeat if len(operand.shape) == 1 else offsets.size // operand.shape[0])
    on = slice(None) if operand.mask is None else np.broadcast_to(operand.mask, operand.shape).ravel()
    return offsets[on, None] + np.arange(operand.dtype.itemsize), repeats[on, None]


def _dependence(plan: Plan, target: int, index: int, distance: int) -> tuple[bool, bool]:
    """Whether a source's lane reads what an earlier repeat wrote, and what another lane of its own repeat writes."""
    dst = plan.operands[target]
    written, writer = _touched(dst, plan.per_repeat[target])
    read, reader = _touched(plan.operands[index], plan.per_repeat[index])
    read += distance
    first_writer = np.full(dst.end + 1, 1 << 30)  # the last entry stands for every byte outside the destination
    np.minimum.at(first_writer, written.ravel(), writer.repeat(written.shape[1]))
    found = first_writer[np.where((read < 0) | (read >= dst.end), dst.end, read)]
    shifted = read.shape == written.shape and bool(((found == reader) & (read != written)).any())
    return bool((found < reader).any()), shifted
