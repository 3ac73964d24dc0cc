"""Brcb and CreateVecIndex."""

from functools import lru_cache
from typing import Any, Final

import numpy as np

from ascemu.emulator.hardware.architecture import BLOCK_BYTES, UB
from ascemu.emulator.hardware.dtypes import Array, DataType
from ascemu.emulator.isa.costs import VectorCost
from ascemu.emulator.isa.instruction import READ, WRITE, Flow, Operand
from ascemu.emulator.isa.vector.elementwise import arithmetic
from ascemu.emulator.isa.vector.lanes import Lanes, Strides, TensorWalk, lay_out, store
from ascemu.emulator.isa.vector.overlap import Plan
from ascemu.emulator.isa.vector.rounding import Saturation
from ascemu.emulator.isa.vector.table import NUMBERS, WORDS, Overlap, declare

BRCB: Final = declare("Brcb", "vbrcb", WORDS, Overlap.NONE)
INDEX: Final = declare("CreateVecIndex", "create_vec_index", NUMBERS, Overlap.FREE)


def _broadcast(dst: Array, src: Array) -> None:
    store(dst, src[..., None], None)


@lru_cache(maxsize=4096)
def brcb(repeats: int, dst: DataType, src: DataType, strides: Strides) -> Plan | None:
    """Each repeat reads eight elements and fills a whole block with each."""
    BRCB.require(dst, src)
    if not repeats:
        return None
    size = dst.sizeof()
    steps = strides[1] * BLOCK_BYTES, strides[0] * BLOCK_BYTES, size
    operands = Operand(WRITE, UB, dst, (repeats, 8, BLOCK_BYTES // size), steps), Operand(READ, UB, src, (repeats, 8))
    cost = VectorCost(BRCB.unit, dst.bits, repeats, (strides, None))
    return Plan(BRCB.name, operands, _broadcast, cost, Flow.MOVE, BRCB.overlap)


def first_indices(first: Any, dtype: DataType, count: int) -> Array:
    """As the scalar unit counts: in float32 or in int64."""
    wide: Any = np.float32 if dtype.is_float() else np.int64
    return np.asarray(np.arange(count, dtype=wide) + wide(first)).astype(dtype.numpy)


def later_indices(values: Array, step: int, dtype: DataType, saturation: Saturation) -> Array:
    """As Adds counts, rounding each time."""
    return np.asarray(arithmetic(np.add, dtype, dtype, saturation)(values, dtype.convert(step)))


@lru_cache(maxsize=1024)
def index(lanes: Lanes, dtype: DataType, strides: Strides) -> Plan | None:
    """One repeat of CreateVecIndex. The argument has a value for every lane."""
    if not lanes.repeats:
        return None
    (operand,) = lay_out(lanes, [TensorWalk(WRITE, dtype, strides)])

    def effect(dst: Array, row: Array) -> None:
        store(dst, lanes.pick(row[None], dst.shape), operand.mask)

    return Plan(INDEX.name, [operand], effect, VectorCost(INDEX.unit, dtype.bits, 1, (strides,)), overlap=INDEX.overlap)
