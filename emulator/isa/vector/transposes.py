"""Transpose and TransDataTo5HD."""

from functools import lru_cache
from typing import Final

import numpy as np

from ascemu.emulator.hardware.architecture import BLOCK_BYTES, POISON, UB
from ascemu.emulator.hardware.dtypes import Array, DataType, float16, int16, uint8, uint16
from ascemu.emulator.isa.costs import VectorCost
from ascemu.emulator.isa.instruction import READ, WRITE, Flow, Operand, packed
from ascemu.emulator.isa.vector.overlap import Plan
from ascemu.emulator.isa.vector.table import BYTES_AND_WORDS, Overlap, declare, same
from ascemu.emulator.memory.cells import NEVER_WRITTEN

SQUARE: Final = declare("Transpose", "transpose", same(float16, int16, uint16), Overlap.SAME_LANES)
CHANNELS: Final = declare("Transpose (NCHW, NHWC)", "transpose", BYTES_AND_WORDS, Overlap.NONE)
TO_5HD: Final = declare("TransDataTo5HD", "transdata_to_5hd", BYTES_AND_WORDS, Overlap.FORWARD)


def _transposed(dst: Array, src: Array) -> None:
    dst[...] = src.swapaxes(-1, -2).copy()


@lru_cache(maxsize=16)
def square(dst: DataType, src: DataType) -> Plan:
    """16 by 16, as one repeat."""
    SQUARE.require(dst, src)
    operands = [Operand(access, UB, dst, (1, 16, 16)) for access in (WRITE, READ)]
    return Plan(SQUARE.name, operands, _transposed, VectorCost(SQUARE.unit, 16, 2), Flow.MOVE, SQUARE.overlap, (0, 0))


@lru_cache(maxsize=1024)
def channels(dst: DataType, src: DataType, batch: int, count: int, area: int, to_last: bool) -> Plan | None:
    """Moves the axis of `count` channels to the end, or back. The third tensor is scratch."""
    CHANNELS.require(dst, src)
    if not batch * count * area:
        return None
    rows, columns = (count, area) if to_last else (area, count)
    scratch = (count + 2 if to_last else 2 * count + 1) * (32 if dst.bits == 8 else 16) * BLOCK_BYTES

    def effect(out: Array, source: Array, tmp: Array, filler: int = POISON) -> None:
        _transposed(out, source)
        tmp.fill(filler)

    def flow(out: Array, source: Array, tmp: Array) -> None:
        effect(out, source, tmp, NEVER_WRITTEN)

    operands = (
        Operand(WRITE, UB, dst, (batch, columns, rows)),
        Operand(READ, UB, dst, (batch, rows, columns)),
        packed(WRITE, UB, uint8, scratch),
    )
    cost = VectorCost(CHANNELS.unit, dst.bits, -(-count * area * dst.bits // 2048), steps=2 * batch)
    return Plan(SQUARE.name, operands, effect, cost, flow, CHANNELS.overlap, leaves_garbage=True, estimated=True)


@lru_cache(maxsize=1024)
def to_5hd(dtype: DataType, repeats: int, strides: tuple[int, int], upper: tuple[bool, bool]) -> Plan | None:
    """Transposes 16 source blocks into 16 destination blocks. Bytes use half of each block, the `upper` or the lower.

    Pairs are (destination, source).
    """
    TO_5HD.require(dtype)
    if not repeats:
        return None
    size = dtype.sizeof()

    def side(access: int, stride: int, high: bool) -> list[Operand]:
        pitch = stride * BLOCK_BYTES
        offset = (pitch if repeats == 1 else 0) + (16 if high and size == 1 else 0)  # a lone repeat starts a stride on
        return [Operand(access, UB, dtype, (repeats, min(16, BLOCK_BYTES // size)), (pitch, size), offset=offset)] * 16

    def effect(*views: Array) -> None:
        blocks = np.stack(views[16:32], axis=-1).reshape(repeats, 16, -1)
        for number, dst in enumerate(views[:16]):
            dst[...] = blocks[:, number]

    operands = side(WRITE, strides[0], upper[0]) + side(READ, strides[1], upper[1])
    cost = VectorCost(TO_5HD.unit, dtype.bits, 2 * repeats)
    plan = Plan(TO_5HD.name, operands, effect, cost, Flow.MOVE, TO_5HD.overlap, [128] * len(operands))
    plan.destinations = 16
    return plan
