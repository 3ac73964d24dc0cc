"""Fixpipe: results leave L0C for GM or L1, through ReLU, a cast or quantisation, and a change of layout."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, Final

import numpy as np

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware.architecture import BLOCK_BYTES, FIX, GM, L0C, L1, SPACE_NAMES
from ascemu.emulator.hardware.dtypes import Array, DataType, bfloat16, float16, float32, int8, int32, uint8, uint64
from ascemu.emulator.isa.costs import TransferCost
from ascemu.emulator.isa.cube.fractal import RESULT_FRACTAL_BYTES, RESULT_ROW_BYTES, SIDE, ceil_div, check_fields, plan
from ascemu.emulator.isa.cube.layout import check_disjoint
from ascemu.emulator.isa.instruction import READ, WRITE, Instruction, Operand


class QuantModes(IntEnum):
    """What Fixpipe does to each value. A mode that starts with V has a scale for each column."""

    NoQuant = 0
    F322F16 = 1
    F322BF16 = 2
    DEQF16 = 3
    VDEQF16 = 4
    QF322B8_PRE = 5
    VQF322B8_PRE = 6
    REQ8 = 7
    VREQ8 = 8


#: The (source, destination) types of each mode.
CONVERSIONS: Final = {
    QuantModes.NoQuant: ((float32, float32), (int32, int32)),
    QuantModes.F322F16: ((float32, float16),),
    QuantModes.F322BF16: ((float32, bfloat16),),
    **dict.fromkeys((QuantModes.DEQF16, QuantModes.VDEQF16), ((int32, float16),)),
    **dict.fromkeys((QuantModes.QF322B8_PRE, QuantModes.VQF322B8_PRE), ((float32, int8), (float32, uint8))),
    **dict.fromkeys((QuantModes.REQ8, QuantModes.VREQ8), ((int32, int8), (int32, uint8))),
}
PER_COLUMN: Final = frozenset({QuantModes.VDEQF16, QuantModes.VQF322B8_PRE, QuantModes.VREQ8})
PER_TENSOR: Final = frozenset({QuantModes.DEQF16, QuantModes.QF322B8_PRE, QuantModes.REQ8})
_LARGEST: Final = {float16: 65504.0, bfloat16: (2 - 2**-7) * 2.0**127}


def quantise(values: Array, words: Array, to_bytes: bool) -> Array:
    """Applies 64-bit quantisation words, one for all columns or one for each.

    Bits 13-31 are the top of a float32 scale. If bit 36 is set, integers are first shifted right by 1 + bits 32-35 and
    saturated to int16. A byte result also adds the signed offset in bits 37-45, and is signed if bit 46 is set.
    """
    fields = words.view(np.int64)
    if values.dtype.kind == "i" and (fields >> 36 & 1).any():
        values = np.where(fields >> 36 & 1, np.clip(values >> (fields >> 32 & 15) + 1, -32768, 32767), values)
    scaled: Array = values.astype(np.float32) * (fields & 0xFFFFE000).astype(np.uint32).view(np.float32)
    if not to_bytes:
        return scaled
    offset, signed = (fields >> 37 & 511 ^ 256) - 256, fields >> 46 & 1
    whole = np.clip(np.rint(np.nan_to_num(scaled)), -256, 255).astype(np.int16) + offset
    result: Array = np.clip(whole, -128 * signed, 255 - 128 * signed)
    return result


def _check_conversion(name: str, mode: int, src: DataType, dst: DataType) -> None:
    if mode not in CONVERSIONS:
        raise Fault("bad-argument", f"{name}'s quantPre is {mode}, which is not a mode of this chip")
    if (src, dst) not in CONVERSIONS[QuantModes(mode)]:
        fitting = [other.name for other, pairs in CONVERSIONS.items() if (src, dst) in pairs]
        raise Fault(
            "bad-argument",
            f"{name} with quantPre {QuantModes(mode).name} cannot turn {src} into {dst}",
            f"set quantPre to {' or '.join(fitting)}" if fitting else "",
        )


#: Writes (matrices, rows, columns) to the destination's view.
_Writer = Callable[[Array, Array], None]


def _row_major(dtype: DataType, m: int, n: int, stride: int, count: int, apart: int) -> tuple[Operand, _Writer]:
    def write(dst: Array, values: Array) -> None:
        dst[...] = values

    size = dtype.sizeof()
    return Operand(WRITE, GM, dtype, (count, m, n), (apart * size, stride * size, size)), write


def _fractals(space: int, dtype: DataType, m: int, n: int, stride: int, width: int) -> tuple[Operand, _Writer]:
    """Columns of fractals `width` wide. Bytes pair up into 32 columns, and an odd 16 at the end stay as they are."""
    full, rest = divmod(n, width)

    def write(dst: Array, values: Array) -> None:
        dst[:full] = values[0, :, : full * width].reshape(m, full, width).transpose(1, 0, 2).reshape(full, m * width)
        if rest:
            dst[full, : m * rest] = values[0, :, full * width :].ravel()

    shape = ceil_div(n, width), m * width
    mask = (np.arange(shape[0] * shape[1]) < m * n).reshape(shape) if rest else None
    strides = stride * BLOCK_BYTES, dtype.sizeof()
    return Operand(WRITE, space, dtype, shape, strides, mask=mask, alignment=BLOCK_BYTES), write


@plan
def fixpipe(
    name: str,
    space: int,
    dst_type: DataType,
    src_type: DataType,
    m: int,
    n: int,
    src_stride: int,
    dst_stride: int,
    batch: tuple[int, int, int] | None,
    mode: int,
    relu: int,
    split: int,
    scales: int,
    saturate: int,
) -> Instruction | None:
    """`batch` is ndNum, srcNdStride and dstNdStride for row-major output, and None for NZ.

    A per-column mode has a third operand, in the memory `scales`; a per-tensor mode takes its word as an argument.
    """
    if space not in (GM, L1):
        raise Fault("bad-argument", f"{name} goes from L0C to GM or L1, not to {SPACE_NAMES[space]}")
    _check_conversion(name, mode, src_type, dst_type)
    if space == L1 and (batch or dst_type.bits == 32):
        raise Fault("bad-argument", f"{name} to L1 writes only NZ, and only elements of 8 or 16 bits")
    if split and (batch or dst_type is not float32):
        raise Fault("bad-argument", f"{name} splits channels only in NZ output of float32")
    count, src_apart, dst_apart = batch or (1, 0, 0)
    check_fields(name, nSize=(n, 0, 4095), mSize=(m, 0, 8192 if batch else 65535), ndNum=(count, 0, 65535))
    if not m * n * count:
        return None
    check_fields(name, srcStride=(src_stride, 0, 65535), dstStride=(dst_stride, 1, 2**32 - 1))
    if count > 1:
        check_fields(name, srcNdStride=(src_apart, 0, 512), dstNdStride=(dst_apart, 0, 65535))
    if batch:
        target, write = _row_major(dst_type, m, n, dst_stride, count, dst_apart)
    else:
        unit = 8 if split else SIDE
        if n % unit:
            raise Fault("bad-argument", f"{name}'s nSize is {n}; for NZ output it must be a multiple of {unit}")
        target, write = _fractals(space, dst_type, m, n, dst_stride, 32 if dst_type.bits == 8 else unit)
    check_disjoint(name, target)

    def effect(dst: Array, src: Array, words: Any = None) -> None:
        values = src.reshape(count, m, -1)[..., :n]
        if relu:
            values = np.maximum(values, 0)
        if words is not None:
            values = quantise(values, words, dst_type.bits == 8)
        if saturate and dst_type in _LARGEST:
            values = np.clip(np.nan_to_num(values), -_LARGEST[dst_type], _LARGEST[dst_type])
        write(dst, values)

    def flow(dst: Array, src: Array, words: Any = None) -> None:
        marks = src.reshape(count, m, -1)[..., :n]
        write(dst, np.maximum(marks, words) if mode in PER_COLUMN else marks)

    strides = src_apart * RESULT_FRACTAL_BYTES, RESULT_ROW_BYTES, src_stride * RESULT_ROW_BYTES, 4
    operands = [target, Operand(READ, L0C, src_type, (count, m, ceil_div(n, SIDE), SIDE), strides)]
    if mode in PER_COLUMN:
        operands.append(Operand(READ, scales, uint64, (n,)))
    bursts = count * m if batch else target.shape[0]
    cost = TransferCost("l0c_to_gm" if space == GM else "l0c_to_l1", bursts, target.size_bytes // bursts)
    return Instruction(name, FIX, operands, effect, cost, flow, ordered=True)
