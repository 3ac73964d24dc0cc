"""Gathers. The bytes that they touch depend on values, so the caller finds that range and passes it to the builder."""

from functools import lru_cache
from typing import Final

import numpy as np

from ascemu.emulator.hardware.architecture import BLOCK_BYTES, POISON, UB
from ascemu.emulator.hardware.dtypes import Array, DataType, float16, uint8, uint32
from ascemu.emulator.isa.costs import VectorCost
from ascemu.emulator.isa.instruction import READ, WRITE, Operand, packed
from ascemu.emulator.isa.vector import half
from ascemu.emulator.isa.vector.lanes import Lanes, Strides, TensorWalk, lay_out, store
from ascemu.emulator.isa.vector.overlap import Plan
from ascemu.emulator.isa.vector.table import WORDS, Declaration, Overlap, declare, same
from ascemu.emulator.memory.cells import NEVER_WRITTEN

GATHER: Final = declare("Gather", "vgather", WORDS, Overlap.NONE)
GATHER_BLOCKS: Final = declare("Gatherb", "vgatherb", WORDS, Overlap.NONE)
GATHER_MASK: Final = declare("GatherMask", "vreducev2", WORDS, Overlap.FORWARD)
BILINEAR: Final = declare("BilinearInterpolation", "vgatherb", same(float16), Overlap.NONE)

#: The bytes of a source, from its address, that hold everything gathered.
Span = tuple[int, int]
#: GatherMask's own patterns keep one lane in every `step`: (first, step).
PATTERNS: Final = {1: (0, 2), 2: (1, 2), 3: (0, 4), 4: (1, 4), 5: (2, 4), 6: (3, 4), 7: (0, 1)}


def _source(dtype: DataType, span: Span, per_row: int = 1) -> Operand:
    return Operand(READ, UB, dtype, ((span[1] - span[0]) // (dtype.sizeof() * per_row), per_row), offset=span[0])


def _overlap(entry: Declaration, exact: bool) -> Overlap:
    """A span that is not `exact` is the whole source, most of which may not be read."""
    return entry.overlap if exact else Overlap.FREE


def _rows(offsets: Array, base: int, span: Span, size: int) -> Array:
    return (offsets.astype(np.int64) + (base - span[0])) // size


def _marks_at(src: Array, rows: Array, offset_marks: Array) -> Array:
    """The marks of gathered rows. One outside the span was not read, and so is undefined."""
    outside = ((rows < 0) | (rows >= len(src))).astype(np.uint8) * NEVER_WRITTEN
    return np.asarray(np.maximum(src.take(rows, axis=0, mode="clip"), np.maximum(offset_marks, outside)[..., None]))


@lru_cache(maxsize=4096)
def gather(lanes: Lanes, dtype: DataType, dst_stride: int, span: Span, exact: bool) -> Plan:
    """The tensors are dst, src and the offsets. The arguments are the base, and the offsets as they lie in memory."""
    dst, offsets = lay_out(lanes, [TensorWalk(WRITE, dtype, (1, dst_stride)), TensorWalk(READ, uint32)])

    def effect(out: Array, src: Array, where: Array, base: int, _: Array) -> None:
        store(out, src[:, 0].take(_rows(where, base, span, dtype.sizeof()), mode="clip"), dst.mask)

    def flow(out: Array, src: Array, where: Array, base: int, values: Array) -> None:
        values = lanes.pick(np.resize(values, lanes.on().shape), out.shape)
        out[...] = _marks_at(src, _rows(values, base, span, dtype.sizeof()), where)[..., 0]

    cost = VectorCost(GATHER.unit, dtype.bits, lanes.repeats, ((1, dst_stride), None, None))
    plan = Plan(
        GATHER.name,
        (dst, _source(dtype, span), offsets),
        effect,
        cost,
        flow,
        _overlap(GATHER, exact),
        leaves_garbage=not exact,
    )
    plan.indices = 2
    return plan


@lru_cache(maxsize=4096)
def gather_blocks(repeats: int, dtype: DataType, strides: Strides, span: Span, exact: bool) -> Plan:
    """Eight blocks a repeat. The tensors and arguments are as for `gather`."""
    size = dtype.sizeof()
    shape, steps = (repeats, 8, BLOCK_BYTES // size), (strides[1] * BLOCK_BYTES, strides[0] * BLOCK_BYTES, size)

    def effect(dst: Array, src: Array, where: Array, base: int, _: Array) -> None:
        store(dst, src.take(_rows(where, base, span, BLOCK_BYTES), axis=0, mode="clip"), None)

    def flow(dst: Array, src: Array, where: Array, base: int, values: Array) -> None:
        dst[...] = _marks_at(src, _rows(values.reshape(where.shape), base, span, BLOCK_BYTES), where)

    operands = (
        Operand(WRITE, UB, dtype, shape, steps),
        _source(dtype, span, shape[2]),
        Operand(READ, UB, uint32, shape[:2]),
    )
    cost = VectorCost(GATHER_BLOCKS.unit, dtype.bits, repeats, (strides, None, None))
    return Plan(
        GATHER_BLOCKS.name, operands, effect, cost, flow, _overlap(GATHER_BLOCKS, exact), leaves_garbage=not exact
    )


@lru_cache(maxsize=1024)
def pattern_operand(repeats: int, count: int, stride: int) -> Operand:
    """GatherMask's bits for `count` lanes of each repeat."""
    return Operand(READ, UB, uint8, (repeats, -(-count // 8)), (stride * BLOCK_BYTES, 1))


def kept_by(bits: Array, count: int) -> Array:
    return np.unpackbits(bits, axis=1, count=count, bitorder="little").view(bool)


@lru_cache(maxsize=4096)
def gather_mask(lanes: Lanes, dtype: DataType, strides: Strides, pattern: int | Operand, kept: int) -> Plan:
    """Packs the `kept` lanes that a pattern picks. A pattern in a tensor is also the argument, for `flow`."""
    count = lanes.mask.bit_length()

    def picked(src: Array, bits: Array | None) -> Array:
        rows = lanes.spread(src, 0)[:, :count]
        if isinstance(pattern, int):
            return rows[:, PATTERNS[pattern][0] :: PATTERNS[pattern][1]].ravel()
        assert bits is not None
        return np.resize(rows[kept_by(bits, count)], kept)

    def effect(*views: Array) -> None:
        if kept:
            views[0][...] = picked(views[1], views[-1])

    def flow(*marks: Array) -> None:
        effect(*marks)
        if kept and not isinstance(pattern, int):
            np.maximum(marks[0], marks[2].max(), out=marks[0])

    operands = [
        *([packed(WRITE, UB, dtype, kept)] if kept else []),
        *lay_out(lanes, [TensorWalk(READ, dtype, strides)]),
    ]
    blocks = (None, strides) if kept else (strides,)
    if not isinstance(pattern, int):
        operands.append(pattern)
    repeats = lanes.repeats * -(-count * dtype.bits // 2048)
    cost = VectorCost(GATHER_MASK.unit, dtype.bits, repeats, (*blocks, None)[: len(operands)])
    overlap = GATHER_MASK.overlap if isinstance(pattern, int) else Overlap.FREE
    return Plan(GATHER_MASK.name, operands, effect, cost, flow, overlap, (kept // lanes.repeats, lanes.width))


@lru_cache(maxsize=256)
def bilinear(
    lanes: Lanes, across: int, per_block: bool, broadcasts: int, strides: Strides, span: Span, exact: bool
) -> Plan:
    """Each repeat of dst sums `across` repeats of gathered blocks, each times a weight for the block or the repeat.

    The tensors are dst, the blocks, their offsets, the weights and scratch, which takes `broadcasts` repeats of
    weights too. The arguments are as for `gather`.
    """
    (dst,) = lay_out(lanes, [TensorWalk(WRITE, float16, strides)])
    shape, total = (lanes.repeats, across, 8), lanes.repeats * across
    weights = Operand(READ, UB, float16, (lanes.repeats, across, 8 if per_block else 1, 1))

    def effect(out: Array, src: Array, where: Array, weight: Array, tmp: Array, base: int, _: Array) -> None:
        terms = src.take(_rows(where, base, span, BLOCK_BYTES), axis=0, mode="clip")
        half.ufunc(np.multiply)(terms, weight, terms)
        for step in range(1, across):
            half.ufunc(np.add)(terms[:, 0], terms[:, step], terms[:, 0])
        tmp.fill(POISON)
        store(out, lanes.pick(terms[:, 0].reshape(lanes.repeats, -1), out.shape), dst.mask)

    def flow(out: Array, src: Array, where: Array, weight: Array, tmp: Array, base: int, values: Array) -> None:
        terms = _marks_at(src, _rows(values.reshape(shape), base, span, BLOCK_BYTES), where)
        out[...] = lanes.pick(np.maximum(terms, weight).max(axis=1).reshape(lanes.repeats, -1), out.shape)
        tmp.fill(NEVER_WRITTEN)

    scratch = packed(WRITE, UB, uint8, (total + broadcasts) * 256)
    operands = dst, _source(float16, span, 16), Operand(READ, UB, uint32, shape), weights, scratch
    cost = VectorCost(BILINEAR.unit, 16, -(-total // 2), steps=4)
    return Plan(
        BILINEAR.name,
        operands,
        effect,
        cost,
        flow,
        _overlap(BILINEAR, exact),
        leaves_garbage=True,
        estimated=True,
        flops=256 * total,
    )
