"""Reductions. Sums go pairwise up a binary tree, and every partial sum is rounded to the element type."""

from enum import IntEnum
from functools import lru_cache, partial
from typing import Any, Final, Literal, NamedTuple

import numpy as np

from ascemu.emulator.hardware.architecture import BLOCK_BYTES, POISON, UB, round_up
from ascemu.emulator.hardware.dtypes import Array, DataType, float16, uint8, uint16, uint32
from ascemu.emulator.isa.costs import VectorCost
from ascemu.emulator.isa.instruction import READ, WRITE, Operand, packed
from ascemu.emulator.isa.vector import half
from ascemu.emulator.isa.vector.lanes import Lanes, Strides, TensorWalk, lay_out, store
from ascemu.emulator.isa.vector.overlap import Plan
from ascemu.emulator.isa.vector.registers import VectorRegisters
from ascemu.emulator.isa.vector.rounding import clamped, widened
from ascemu.emulator.isa.vector.table import FLOATS, Declaration, Overlap, declare
from ascemu.emulator.memory.cells import NEVER_WRITTEN


class ReduceOrder(IntEnum):
    ORDER_VALUE_INDEX = 0
    ORDER_INDEX_VALUE = 1
    ORDER_ONLY_VALUE = 2
    ORDER_ONLY_INDEX = 3


class Reduction(NamedTuple):
    """Each `group` of lanes gives one result. An `indexed` reduction can also say which lane won."""

    entry: Declaration
    kind: str
    group: Literal["pair", "block", "repeat"]

    @property
    def indexed(self) -> bool:
        return self.group == "repeat" and self.kind != "Sum"


_FORWARD, _FREE = Overlap.FORWARD, Overlap.FREE
REDUCTIONS: Final = {
    reduction.entry.name: reduction
    for reduction in (
        Reduction(declare("PairReduceSum", "vcpadd", FLOATS, _FORWARD), "Sum", "pair"),
        Reduction(declare("BlockReduceSum", "vcgadd", FLOATS, _FORWARD), "Sum", "block"),
        Reduction(declare("BlockReduceMax", "vcgmax", FLOATS, _FORWARD), "Max", "block"),
        Reduction(declare("BlockReduceMin", "vcgmin", FLOATS, _FORWARD), "Min", "block"),
        Reduction(declare("WholeReduceSum", "vcadd", FLOATS, _FORWARD), "Sum", "repeat"),
        Reduction(declare("WholeReduceMax", "vcmax", FLOATS, _FORWARD), "Max", "repeat"),
        Reduction(declare("WholeReduceMin", "vcmin", FLOATS, _FORWARD), "Min", "repeat"),
        Reduction(declare("ReduceSum", "vcadd", FLOATS, _FREE), "Sum", "repeat"),
        Reduction(declare("ReduceMax", "vcmax", FLOATS, _FREE), "Max", "repeat"),
        Reduction(declare("ReduceMin", "vcmin", FLOATS, _FREE), "Min", "repeat"),
    )
}
_NEUTRAL: Final = {"Sum": 0.0, "Max": -np.inf, "Min": np.inf}


def _add(a: Array, b: Array, saturate: bool) -> Array:
    if a.dtype != np.float16:
        return np.asarray(a + b)
    total = np.empty_like(a)
    half.ufunc(np.add)(a, b, total)
    return clamped(total, float16) if saturate else total


def _tree(x: Array, saturate: bool) -> Array:
    """The sum along the last axis, whose length is a power of two."""
    while x.shape[-1] > 1:
        x = _add(x[..., ::2], x[..., 1::2], saturate)
    return x[..., 0]


def _reduce(kind: str, x: Array, saturate: bool) -> Array:
    if kind == "Sum":
        return _tree(x, saturate)
    best = np.asarray(widened(x).max(axis=-1) if kind == "Max" else widened(x).min(axis=-1))
    if x.dtype != np.float16:
        return best
    return np.asarray(clamped(best, float16) if saturate else best, np.float16)


def _first(kind: str, x: Array, on: Array) -> Any:
    """The lowest index, among the lanes that are on, of the extreme along the last axis. NaN beats any number."""
    wide = widened(x)
    return (((wide == _reduce(kind, wide, False)[..., None]) | np.isnan(wide)) & on).argmax(axis=-1)


def _extreme(kind: str, x: Array, on: Array, saturate: bool) -> tuple[Any, int]:
    return _reduce(kind, x.ravel(), saturate)[()], int(_first(kind, x.ravel(), on.ravel()))


def _bits(dtype: DataType) -> DataType:
    return uint16 if dtype.bits == 16 else uint32


@lru_cache(maxsize=4096)
def grouped(
    name: str,
    lanes: Lanes,
    dtypes: tuple[DataType, ...],
    dst_stride: int,
    strides: Strides,
    order: ReduceOrder,
    saturate: bool,
) -> Plan | None:
    """A result for each pair, block or repeat. `dst_stride` counts one repeat's results. It takes `VectorRegisters`."""
    (entry, kind, _), dtype = REDUCTIONS[name], dtypes[0]
    entry.require(*dtypes)
    if not lanes.repeats:
        return None
    group = {"pair": 2, "block": BLOCK_BYTES // dtype.sizeof(), "repeat": lanes.width}[REDUCTIONS[name].group]
    on = lanes.on().reshape(lanes.repeats, -1, group)
    alive, indexed = np.asarray(on.any(axis=-1)), REDUCTIONS[name].indexed
    both = indexed and order <= ReduceOrder.ORDER_INDEX_VALUE
    only_index = indexed and order == ReduceOrder.ORDER_ONLY_INDEX
    held, results = uint32 if only_index else _bits(dtype), 2 if both else alive.shape[1]
    size, mask = results * held.sizeof(), None if alive.all() else alive
    steps = dst_stride * size, held.sizeof()
    dst = Operand(WRITE, UB, held, (lanes.repeats, results), steps, mask=mask, alignment=min(size, BLOCK_BYTES))

    def effect(out: Array, src: Array, registers: VectorRegisters) -> None:
        x = lanes.spread(src, _NEUTRAL[kind]).reshape(on.shape)
        values = _reduce(kind, x, saturate).view(_bits(dtype).numpy)
        if indexed:
            registers.extreme = partial(_extreme, kind, x.copy(), on, saturate)
        if only_index:
            values = _first(kind, x, on)
        elif both:
            columns = values, _first(kind, x, on)
            values = np.concatenate(columns if order == ReduceOrder.ORDER_VALUE_INDEX else columns[::-1], axis=1)
        store(out, values, mask)

    def flow(out: Array, src: Array, registers: VectorRegisters) -> None:
        out[...] = lanes.spread(src, 0).reshape(on.shape).max(axis=-1)

    operands = dst, *lay_out(lanes, [TensorWalk(READ, dtype, strides)])
    cost = VectorCost(entry.unit, dtype.bits, lanes.repeats, (None, strides))
    return Plan(name, operands, effect, cost, flow, entry.overlap, (results, lanes.width), flops=lanes.total)


def _running_sum(sums: Array, saturate: bool) -> Any:
    if not saturate:
        return np.add.accumulate(sums)[-1]
    total = sums[:1]
    for index in range(1, len(sums)):
        total = _add(total, sums[index : index + 1], saturate)
    return total[0]


@lru_cache(maxsize=4096)
def running_sum(lanes: Lanes, dtypes: tuple[DataType, ...], saturate: bool) -> Plan | None:
    """The count form of ReduceSum: a tree in each repeat, and the repeats in order. It needs no scratch."""
    entry, dtype = REDUCTIONS["ReduceSum"].entry, dtypes[0]
    entry.require(*dtypes)
    if not lanes.repeats:
        return None

    def effect(dst: Array, src: Array, registers: VectorRegisters) -> None:
        dst[0] = registers.sum = _running_sum(_tree(lanes.spread(src, 0), saturate), saturate)

    def flow(dst: Array, src: Array, registers: VectorRegisters) -> None:
        dst[0] = src.max()

    operands = Operand(WRITE, UB, dtype, (1,), alignment=dtype.sizeof()), *lay_out(lanes, [TensorWalk(READ, dtype)])
    cost = VectorCost(entry.unit, dtype.bits, lanes.repeats, (None, (1, 8)))
    return Plan(entry.name, operands, effect, cost, flow, entry.overlap, flops=lanes.total)


def rounds(width: int, repeats: int, per_repeat: int) -> list[int]:
    """The repeats of each pass, when a repeat leaves `per_repeat` results for the next pass."""
    found = [repeats]
    while found[-1] > 1:
        found.append(-(-found[-1] * per_repeat // width))
    return found


@lru_cache(maxsize=4096)
def whole(
    name: str, lanes: Lanes, dtypes: tuple[DataType, ...], src_stride: int, indexed: bool, saturate: bool
) -> Plan | None:
    """ReduceSum, ReduceMax or ReduceMin over every repeat, in passes. The tensors are dst, src and scratch.

    A last repeat that is not whole is reduced apart, and then with the result of the others.
    """
    (entry, kind, _), dtype = REDUCTIONS[name], dtypes[0]
    entry.require(*dtypes)
    if not lanes.repeats:
        return None
    per_repeat, size = 1 if kind == "Sum" else 2, dtype.sizeof()
    tail = lanes.repeats > 1 and lanes.tail < lanes.width
    passes = rounds(lanes.width, lanes.repeats - tail, per_repeat)
    kept = passes if indexed else passes[:1]  # finding the index needs every pass's results
    scratch = sum(round_up(repeats * per_repeat * size) for repeats in kept[:-1]) + kept[-1] * per_repeat * size

    def effect(dst: Array, src: Array, tmp: Array, registers: VectorRegisters) -> None:
        x = lanes.spread(src, _NEUTRAL[kind])
        if kind == "Sum":
            x = _tree(x, saturate)
            x = np.pad(x, (0, (1 << (len(x) - 1).bit_length()) - len(x)))
        else:
            registers.extreme = partial(_extreme, kind, x.copy(), lanes.on(), saturate)
        result, index = _extreme(kind, x, lanes.on(), saturate) if indexed else (_reduce(kind, x.ravel(), saturate), 0)
        tmp.fill(POISON)
        dst[0] = result
        if indexed:
            repeat, lane = divmod(index, lanes.width)
            dst.view(_bits(dtype).numpy)[1] = _bits(dtype).convert(repeat * src_stride * BLOCK_BYTES // size + lane)

    def flow(dst: Array, src: Array, tmp: Array, registers: VectorRegisters) -> None:
        tmp.fill(NEVER_WRITTEN)
        dst[...] = src.max()

    dst = Operand(WRITE, UB, dtype, (1 + indexed,), alignment=size << indexed)
    operands = dst, *lay_out(lanes, [TensorWalk(READ, dtype, (1, src_stride))]), packed(WRITE, UB, uint8, scratch)
    steps = len(passes) + 2 * tail
    cost = VectorCost(entry.unit, dtype.bits, -(-(sum(passes) + 2 * tail) // steps), (None, (1, src_stride)), steps)
    options: dict[str, Any] = {"leaves_garbage": True, "estimated": True, "flops": lanes.total}
    return Plan(name, operands, effect, cost, flow, entry.overlap, **options)
