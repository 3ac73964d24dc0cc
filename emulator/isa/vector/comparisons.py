"""Compare and Select, and the 128-bit register between them."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import Any, Final

import numpy as np

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware.architecture import POISON, UB
from ascemu.emulator.hardware.dtypes import Array, DataType, float16, float32, int32, uint8
from ascemu.emulator.isa.costs import VectorCost
from ascemu.emulator.isa.instruction import READ, WRITE, Operand, packed
from ascemu.emulator.isa.vector.lanes import Lanes, Strides, TensorWalk, lay_out, store
from ascemu.emulator.isa.vector.overlap import Plan
from ascemu.emulator.isa.vector.registers import VectorRegisters
from ascemu.emulator.isa.vector.rounding import widened
from ascemu.emulator.isa.vector.settled import same_elements
from ascemu.emulator.isa.vector.table import FLOATS, Overlap, declare
from ascemu.emulator.memory.cells import NEVER_WRITTEN


class CMPMODE(IntEnum):
    LT = 0
    GT = 1
    EQ = 2
    LE = 3
    GE = 4
    NE = 5


_TESTS: Final[dict[CMPMODE, Callable[[Array, Array], Any]]] = {
    CMPMODE.LT: np.less,
    CMPMODE.GT: np.greater,
    CMPMODE.EQ: np.equal,
    CMPMODE.LE: np.less_equal,
    CMPMODE.GE: np.greater_equal,
    CMPMODE.NE: lambda a, b: (a < b) | (a > b),  # like the others, false if either is NaN
}
_BITS_OF: Final = ((uint8, float16), (uint8, float32), (uint8, int32))
COMPARE: Final = declare("Compare", "vcmpv", _BITS_OF, Overlap.FORWARD)
COMPARES: Final = declare("Compares", "vcmpvs", _BITS_OF, Overlap.FORWARD)
SELECT: Final = declare("Select", "vsel", FLOATS, Overlap.SAME_LANES)


def _byte_marks(marks: Array) -> Array:
    """A byte of results counts as written if any of its eight lanes was, since padding may share it."""
    result: Array = marks.reshape(-1, 8).min(axis=1)
    return result


@lru_cache(maxsize=4096)
def compare(
    lanes: Lanes, dtypes: tuple[DataType, ...], mode: CMPMODE, strides: tuple[Strides, ...] | None
) -> Plan | None:
    """Whole repeats of two tensors, or of one against a scalar, into packed bits. `strides` are the sources'."""
    entry = COMPARE if len(dtypes) == 2 else COMPARES
    entry.require(uint8, *dtypes)
    if dtypes[0] is int32 and mode != CMPMODE.EQ:
        raise Fault("bad-argument", f"{entry.name} takes int32 only with EQ, not {mode.name}", "cast to float32 first")
    if not lanes.repeats:
        return None
    streams = [TensorWalk(READ, *fields) for fields in zip(dtypes, strides or [None] * len(dtypes), strict=True)]
    test = _TESTS[mode]

    def effect(dst: Array, a: Array, b: Array) -> None:
        dst[...] = np.packbits(test(widened(a), widened(b)), axis=None, bitorder="little")

    def flow(dst: Array, a: Array, b: Array) -> None:
        dst[...] = _byte_marks(np.maximum(a, b) if len(dtypes) == 2 else a)

    operands = packed(WRITE, UB, uint8, lanes.total // 8), *lay_out(lanes, streams)
    cost = VectorCost(entry.unit, dtypes[0].bits, lanes.repeats, (None, *[s.blocks(lanes.width) for s in streams]))
    per_repeat = lanes.width // 8, lanes.width, lanes.width
    plan = Plan(entry.name, operands, effect, cost, flow, entry.overlap, per_repeat, flops=lanes.total)

    def settle(marks: Sequence[Array], addresses: Sequence[int], *_: Any) -> None:
        marks[0][_byte_marks(~same_elements(operands, addresses)) == 0] = 0

    if dtypes == (int32, int32):  # an integer equals itself
        plan.settle = settle
    return plan


@lru_cache(maxsize=1024)
def compare_to_register(
    lanes: Lanes, a: DataType, b: DataType, mode: CMPMODE, strides: tuple[Strides, ...]
) -> Plan | None:
    """One repeat. Lanes that are off give 0."""
    if a is not b or a not in (float16, float32):
        raise Fault("bad-argument", f"Compare into the register takes two float16 or two float32, not {a} and {b}")
    if not lanes.repeats:
        return None
    size = lanes.width // 8

    def effect(x: Array, y: Array, registers: VectorRegisters) -> None:
        registers.compare[:] = 0
        bits = lanes.spread(_TESTS[mode](widened(x), widened(y)), False)[0]
        registers.compare[:size] = np.packbits(bits, bitorder="little")

    def flow(x: Array, y: Array, registers: VectorRegisters) -> None:
        registers.compare_marks[:] = 0
        registers.compare_marks[:size] = _byte_marks(lanes.spread(np.maximum(x, y), 0)[0])

    operands = lay_out(lanes, [TensorWalk(READ, a, walk) for walk in strides])
    cost = VectorCost("vcmp", a.bits, 1, strides)
    return Plan(COMPARE.name, operands, effect, cost, flow, leaves_garbage=True, flops=lanes.total)


def _load(src: Array, registers: VectorRegisters) -> None:
    registers.compare[:] = POISON
    registers.compare[: len(src)] = src


def _load_marks(src: Array, registers: VectorRegisters) -> None:
    registers.compare_marks[:] = NEVER_WRITTEN
    registers.compare_marks[: len(src)] = src


def _register_move(name: str, access: int, effect: Callable[..., None], flow: Callable[..., None]) -> Plan:
    operand = Operand(access, UB, uint8, (16,), alignment=16)
    return Plan(name, [operand], effect, VectorCost("vcopy", 16, 1), flow, leaves_garbage=True)


SET_MASK: Final = _register_move("SetCmpMask", READ, _load, _load_marks)
GET_MASK: Final = _register_move(
    "GetCmpMask", WRITE, lambda dst, r: np.copyto(dst, r.compare), lambda dst, r: np.copyto(dst, r.compare_marks)
)


@lru_cache(maxsize=16)
def load_bits(size_bytes: int) -> Plan:
    """Select's first step in VSEL_CMPMASK_SPR: the bits that it needs go to the register."""
    operands = [packed(READ, UB, uint8, size_bytes)]
    return Plan(SELECT.name, operands, _load, SET_MASK.cost, _load_marks, leaves_garbage=True)


class Choice(IntEnum):
    """Where Select's bits and its second source are."""

    TENSORS = 0
    SCALAR = 1  # the second source is an argument
    BITS_IN_REGISTER = 2
    SCALAR_IN_REGISTER = 3


@lru_cache(maxsize=4096)
def select(
    lanes: Lanes, dtypes: tuple[DataType, ...], strides: tuple[Strides, ...] | None, choice: Choice
) -> Plan | None:
    """The tensors are dst, the sources, then the bits. Bits in the register serve every repeat.

    The arguments are the scalar or None, the registers, and the memory from the bits on, which `flow` needs.
    """
    SELECT.require(*dtypes)
    if not lanes.repeats:
        return None
    accesses = [WRITE] + [READ] * (len(dtypes) - 1)
    streams = [TensorWalk(*fields) for fields in zip(accesses, dtypes, strides or [None] * len(dtypes), strict=True)]
    operands = lay_out(lanes, streams)
    mask, shape, reused = operands[0].mask, operands[0].shape, choice == Choice.BITS_IN_REGISTER
    last = int(np.flatnonzero(lanes.on()[:1] if reused else lanes.on())[-1])
    size, itemsize = last // 8 + 1, dtypes[0].sizeof()
    if choice != Choice.BITS_IN_REGISTER:
        operands.append(packed(READ, UB, uint8, size))

    def per_lane(flat: Array) -> Array:
        return lanes.pick(np.resize(np.resize(flat, lanes.width) if reused else flat, lanes.on().shape), shape)

    def chosen(bits: Array) -> Array:
        return per_lane(np.unpackbits(bits[:size], bitorder="little").view(bool))

    def effect(dst: Array, first: Array, *rest: Any) -> None:
        second, registers, bits = rest[0] if len(dtypes) == 3 else rest[-3], rest[-2], rest[-1]
        if choice == Choice.SCALAR_IN_REGISTER:
            second = registers.compare[:itemsize].view(dst.dtype)[0]
        store(dst, np.where(chosen(bits), first, second), mask)

    def flow(dst: Array, first: Array, *rest: Any) -> None:
        second, registers, bits = rest[0] if len(dtypes) == 3 else 0, rest[-2], rest[-1]
        if choice == Choice.SCALAR_IN_REGISTER:
            second = registers.compare_marks[:itemsize].max()
        bit_marks = registers.compare_marks[:size] if choice == Choice.BITS_IN_REGISTER else rest[-4]
        np.maximum(np.where(chosen(bits), first, second), per_lane(bit_marks.repeat(8)), out=dst)

    blocks = [*[stream.blocks(lanes.width) for stream in streams], None][: len(operands)]
    uses_register = choice >= Choice.BITS_IN_REGISTER
    preamble = () if uses_register else ("vectordup", "vcopy")  # its scalar or address goes through UB to the register
    cost = VectorCost(SELECT.unit, dtypes[0].bits, lanes.repeats, tuple(blocks), preamble=preamble)
    per_repeat = [lanes.width] * len(dtypes) + [lanes.width // 8]
    return Plan(SELECT.name, operands, effect, cost, flow, SELECT.overlap, per_repeat, leaves_garbage=uses_register)
