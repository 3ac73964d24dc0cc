"""Mmad: A from L0A (ZZ) times B from L0B (ZN), into L0C (NZ).

The cube computes whole fractals of the result, and ignores whatever lies beyond K.
"""

from collections.abc import Callable
from enum import Enum
from functools import cache, partial
from typing import Any, Final

import numpy as np

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware import dtypes
from ascemu.emulator.hardware.architecture import BLOCK_BYTES, BT, L0A, L0B, L0C, M, round_up
from ascemu.emulator.hardware.dtypes import Array, DataType
from ascemu.emulator.isa.costs import CubeCost
from ascemu.emulator.isa.cube.fractal import (
    FRACTAL_BYTES,
    RESULT_FRACTAL_BYTES,
    SIDE,
    ceil_div,
    check_fields,
    lane_type,
    plan,
    unpack_int4,
)
from ascemu.emulator.isa.instruction import READ, UPDATE, WRITE, Instruction, Operand

#: The type of the result, and of a bias, for each type of input.
RESULTS: Final = {
    dtypes.float16: dtypes.float32,
    dtypes.bfloat16: dtypes.float32,
    dtypes.float32: dtypes.float32,
    dtypes.int8: dtypes.int32,
    dtypes.int4: dtypes.int32,
}
#: An Mmad with this many result fractals is long enough that the next one never overtakes it.
ORDERED_FRACTALS: Final = 10
_HF32_DROPPED_BITS: Final = 12  # HF32 keeps 11 of float32's 23 fraction bits
_INT32: Final = np.iinfo(np.int32)


class Start(Enum):
    """What the product is added to."""

    ZERO = 0
    BIAS = 1
    RESULT = 2


class Precision(Enum):
    """How float32 inputs enter the cube."""

    FULL = 0
    HF32_TIES_TO_EVEN = 1
    HF32_TIES_AWAY = 2


@cache
def _float16_values() -> Array:
    """A look-up is twice as fast as NumPy's conversion, and undoes the fractal layout in the same pass."""
    return np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)


def _hf32(precision: Precision, bits: Array) -> Array:
    half = np.uint32(1 << _HF32_DROPPED_BITS - 1)
    nudge = half if precision is Precision.HF32_TIES_AWAY else half - 1 + (bits >> _HF32_DROPPED_BITS & 1)
    rounded = (bits + nudge) >> _HF32_DROPPED_BITS << _HF32_DROPPED_BITS
    return np.where(np.isnan(bits.view(np.float32)), bits, rounded).view(np.float32)


def _decoder(dtype: DataType, k: int, precision: Precision) -> Callable[[Array], Array]:
    """From lanes to what BLAS multiplies. Integers get a type in which every partial sum is exact."""
    if dtype is dtypes.float16:
        return lambda bits: _float16_values().take(bits, mode="wrap")
    if dtype is dtypes.bfloat16:
        return lambda bits: np.left_shift(bits, 16, dtype=np.uint32, order="C").view(np.float32)
    if dtype is dtypes.float32:
        return (lambda bits: bits.view(np.float32)) if precision is Precision.FULL else partial(_hf32, precision)
    if dtype is dtypes.int4:
        return lambda bits: unpack_int4(bits).astype(np.float32)
    exact = np.float32 if k * 128 * 128 <= 1 << 24 else np.float64
    return lambda bits: bits.view(np.int8).astype(exact, order="C")


def _check(name: str, result: DataType, a: DataType, b: DataType, m: int, n: int, k: int) -> None:
    if a is not b or RESULTS.get(a) is not result:
        pairs = ", ".join(f"{source} into {target}" for source, target in RESULTS.items())
        raise Fault("bad-argument", f"{name} cannot multiply {a} by {b} into {result}; it has {pairs}")
    check_fields(name, m=(m, 0, 4095), n=(n, 0, 4095), k=(k, 0, 4095))
    if a is dtypes.int4 and k % 2:
        raise Fault("bad-argument", f"{name}'s k is {k}; for int4 it must be even")


def _operands(
    result: DataType, lane: DataType, m: int, n: int, a_blocks: int, a_pitch: int, b_blocks: int, start: Start
) -> list[Operand]:
    """C as (column fractals, rows, 16), then A and B as (fractals, rows or columns, K blocks, lanes), then the bias."""
    size = lane.sizeof()
    width, down, across = BLOCK_BYTES // size, ceil_div(m, SIDE), ceil_div(n, SIDE)
    access, shape = UPDATE if start is Start.RESULT else WRITE, (across, down * SIDE, SIDE)
    if a_pitch:
        c = Operand(access, L0C, result, shape, alignment=RESULT_FRACTAL_BYTES)
        a_strides = a_pitch * FRACTAL_BYTES, BLOCK_BYTES, FRACTAL_BYTES, size
        a = Operand(READ, L0A, lane, (down, SIDE, a_blocks, width), a_strides)
    else:  # a single row, which lies in L0A as it is
        strides = RESULT_FRACTAL_BYTES, SIDE * 4, 4
        c = Operand(access, L0C, result, (across, 1, SIDE), strides, alignment=RESULT_FRACTAL_BYTES)
        a = Operand(READ, L0A, lane, (1, 1, a_blocks, width))
    b_strides = FRACTAL_BYTES, BLOCK_BYTES, across * FRACTAL_BYTES, size
    operands = [c, a, Operand(READ, L0B, lane, (across, SIDE, b_blocks, width), b_strides)]
    return [*operands, Operand(READ, BT, result, (across, 1, SIDE))] if start is Start.BIAS else operands


def _matrix(fractals: Array, columns: int) -> Array:
    """A row for each row of A or column of B."""
    return fractals.reshape(fractals.shape[0] * fractals.shape[1], -1)[:, :columns]


def _store(c: Array, product: Array, initial: Array | None) -> None:
    fractals = product.reshape(c.shape[1], -1, SIDE).transpose(1, 0, 2)
    if initial is None:
        c[...] = fractals
    elif c.dtype.kind == "f":
        np.add(initial, fractals, out=c)
    else:
        c[...] = np.clip(initial + fractals.astype(np.int64), _INT32.min, _INT32.max)


def _flow(a_lanes: int, b_lanes: int, start: Start) -> Callable[..., None]:
    def flow(c: Array, a: Array, b: Array, *rest: Any) -> None:
        if start is Start.BIAS:
            c[...] = rest[0]
        np.maximum(c, _matrix(a, a_lanes).max(axis=1)[:, None], out=c)
        np.maximum(c, _matrix(b, b_lanes).max(axis=1).reshape(-1, 1, SIDE), out=c)

    return flow


@plan
def mmad(
    result: DataType,
    a_type: DataType,
    b_type: DataType,
    m: int,
    n: int,
    k: int,
    start: Start,
    align_k: int,
    precision: Precision,
    saturate: int,
) -> Instruction | None:
    """With `align_k`, each row of float32 fractals in L0A is padded to 16 columns, as a transposing load leaves it."""
    _check("Mmad", result, a_type, b_type, m, n, k)
    if not m * n * k:
        return None
    lane = lane_type("Mmad", a_type)
    lanes = k * a_type.bits // lane.bits
    blocks = ceil_div(k * a_type.bits, BLOCK_BYTES * 8)
    pitch = 0 if m == 1 else round_up(blocks, 2) if align_k and a_type is dtypes.float32 else blocks
    decode = _decoder(a_type, k, precision)

    def effect(c: Array, a: Array, b: Array, bias: Array | None = None) -> None:
        _store(c, _matrix(decode(a), k) @ _matrix(decode(b), k).T, c if start is Start.RESULT else bias)
        if saturate:
            np.nan_to_num(c, copy=False)

    fractals = ceil_div(m, SIDE) * ceil_div(n, SIDE)
    passes = fractals * blocks * (2 if a_type is dtypes.float32 and precision is Precision.FULL else 1)
    return Instruction(
        "Mmad",
        M,
        _operands(result, lane, m, n, blocks, pitch, blocks, start),
        effect,
        CubeCost(passes),
        _flow(lanes, lanes, start),
        ordered=fractals >= ORDERED_FRACTALS,
        flops=2 * m * n * k,
    )


@plan
def sparse_mmad(
    result: DataType, a_type: DataType, b_type: DataType, m: int, n: int, k: int, start: Start
) -> Instruction | None:
    """B holds two of every four rows. The last argument is the index buffer beside it, which says which two."""
    name = "MmadWithSparse"
    if (result, a_type, b_type) != (dtypes.int32, dtypes.int8, dtypes.int8):
        raise Fault("bad-argument", f"{name} multiplies int8 into int32, not {a_type} by {b_type} into {result}")
    _check(name, result, a_type, b_type, m, n, k)
    if not m * n * k:
        return None
    a_blocks, b_blocks, across = ceil_div(k, BLOCK_BYTES), ceil_div(k, 2 * BLOCK_BYTES), ceil_div(n, SIDE)
    groups = ceil_div(k, 4)
    decode = _decoder(a_type, k, Precision.FULL)

    def effect(c: Array, a: Array, b: Array, *rest: Array) -> None:
        packed = rest[-1][: b.size // 4].reshape(b_blocks, across, SIDE, -1, 1).transpose(1, 2, 0, 3, 4)
        choice = _matrix(packed >> np.array([0, 2, 4, 6], np.uint8) & 3, 2 * groups)
        kept = _matrix(decode(b), 2 * groups)
        position = np.arange(4)
        dense = kept[:, 0::2, None] * (choice[:, 0::2, None] == position)
        dense += kept[:, 1::2, None] * (choice[:, 1::2, None] + 1 == position)
        product = _matrix(decode(a), k) @ dense.reshape(len(dense), -1)[:, :k].T
        _store(c, product, {Start.ZERO: None, Start.BIAS: rest[0], Start.RESULT: c}[start])

    fractals = ceil_div(m, SIDE) * across
    return Instruction(
        name,
        M,
        _operands(result, dtypes.uint8, m, n, a_blocks, a_blocks, b_blocks, start),
        effect,
        CubeCost(fractals * b_blocks),
        _flow(k, 2 * groups, start),
        ordered=fractals >= ORDERED_FRACTALS,
        flops=m * n * k,
    )
