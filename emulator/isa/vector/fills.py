"""Brcb and CreateVecIndex."""

from functools import lru_cache
from typing import Any, Final

import numpy as np

from ascemu.emulator.architecture import BLOCK_BYTES, UB
from ascemu.emulator.dtypes import Array, DataType
from ascemu.emulator.instruction import READ, WRITE, Flow, Operand
from ascemu.emulator.isa.vector.lanes import Lanes, Stream, Strides, lay_out, store
from ascemu.emulator.isa.vector.overlap import Overlap, Plan
from ascemu.emulator.isa.vector.rounding import convert
from ascemu.emulator.isa.vector.table import NUMBERS, WORDS, declare
from ascemu.emulator.timing.costs import VectorCost

BRCB: Final = declare("Brcb", "vbrcb", WORDS)
INDEX: Final = declare("CreateVecIndex", "create_vec_index", NUMBERS)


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
    return Plan(BRCB.name, operands, _broadcast, VectorCost(BRCB.unit, dst.bits, repeats, (strides, None)), Flow.MOVE)


@lru_cache(maxsize=1024)
def index(lanes: Lanes, dtype: DataType, strides: Strides | None) -> Plan | None:
    """Each lane gets the argument plus its own number. Lanes that are off are counted too."""
    INDEX.require(dtype)
    if not lanes.repeats:
        return None
    stream = Stream(WRITE, dtype, strides)
    (operand,) = lay_out(lanes, [stream])

    def effect(dst: Array, first: Any) -> None:
        values = lanes.pick(np.arange(lanes.repeats * lanes.width).reshape(-1, lanes.width), dst.shape) + first.item()
        store(dst, convert(values, dtype) if dtype.is_float() else values.astype(dst.dtype), operand.mask)

    cost = VectorCost(INDEX.unit, dtype.bits, lanes.repeats, (stream.blocks(lanes.width),))
    return Plan(INDEX.name, [operand], effect, cost, overlap=Overlap.FREE, estimated=True)
