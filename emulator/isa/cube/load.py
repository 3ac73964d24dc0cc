"""What fills the cube's input buffers: LoadData of whole fractals, Fill, and copies to the two tables."""

from typing import Final

import numpy as np

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware import dtypes
from ascemu.emulator.hardware.architecture import BLOCK_BYTES, BT, FB, FIX, GM, L0A, L0B, L1, MTE1, MTE2, SPACE_NAMES
from ascemu.emulator.hardware.dtypes import Array, DataType, uint8
from ascemu.emulator.isa.copy import assign
from ascemu.emulator.isa.costs import TransferCost
from ascemu.emulator.isa.cube.fractal import (
    FRACTAL_BYTES,
    SIDE,
    check_fields,
    check_type,
    lane_type,
    pack_int4,
    plan,
    unpack_int4,
)
from ascemu.emulator.isa.cube.layout import check_disjoint
from ascemu.emulator.isa.instruction import READ, WRITE, Flow, Instruction, Operand

#: The pipe and link for each (source, destination) that LoadData joins.
PATHS: Final = {
    (L1, L0A): (MTE1, "l1_to_l0a"),
    (L1, L0B): (MTE1, "l1_to_l0b"),
    (GM, L0A): (MTE2, "gm_to_l0"),
    (GM, L0B): (MTE2, "gm_to_l0"),
    (GM, L1): (MTE2, "gm_to_l1"),
}
#: A sparse fractal's 2-bit indices take this many bytes.
INDEX_BYTES: Final = FRACTAL_BYTES // 4


def path(name: str, dst: int, src: int, *, from_gm: bool = False) -> tuple[int, str]:
    if (src, dst) not in PATHS or (src == GM and not from_gm):
        raise Fault("bad-argument", f"{name} has no path from {SPACE_NAMES[src]} to {SPACE_NAMES[dst]}")
    return PATHS[src, dst]


def _first_index(name: str, start: int, repeats: int, stride: int, descending: int) -> int:
    """The lowest source index that the repeats visit."""
    first = start - descending * max(repeats - 1, 0) * stride
    if first < 0:
        raise Fault("out-of-bounds", f"{name} counts down from index {start} to {first}, before its source's start")
    return first


@plan
def load_2d(
    dst: int, src: int, dtype: DataType, start: int, repeats: int, stride: int, gap: int, transpose: int, down: int
) -> Instruction | None:
    name = "LoadData"
    pipe, link = path(name, dst, src, from_gm=True)
    lane = lane_type(f"{name} from GM", dtype, (8, 16, 32)) if src == GM else lane_type(name, dtype)
    first = _first_index(name, start, repeats, stride, bool(down))
    if transpose and dtype.bits != 16:
        raise Fault(
            "bad-argument", f"{name} can transpose only 16-bit elements, not {dtype}", "use LoadDataWithTranspose"
        )
    if not repeats:
        return None

    def effect(dst: Array, src: Array) -> None:
        source = src[::-1] if down else src
        dst[...] = source.transpose(0, 2, 1) if transpose else source

    size = lane.sizeof()
    shape = repeats, SIDE, BLOCK_BYTES // size
    operands = (
        Operand(WRITE, dst, lane, shape, ((gap + 1) * FRACTAL_BYTES, BLOCK_BYTES, size)),
        Operand(READ, src, lane, shape, (stride * FRACTAL_BYTES, BLOCK_BYTES, size), offset=first * FRACTAL_BYTES),
    )
    return Instruction(name, pipe, operands, effect, TransferCost(link, repeats, FRACTAL_BYTES), Flow.MOVE)


@plan
def load_transposed(
    dst: int, src: int, dtype: DataType, start: int, repeats: int, stride: int, gap: int, fractal_gap: int
) -> Instruction | None:
    """Each repeat joins consecutive fractals into a square, transposes that and cuts it into fractals again."""
    name = "LoadDataWithTranspose"
    pipe, link = path(name, dst, src)
    lane = lane_type(f"{name} to L0A", dtype, (8, 16, 32)) if dst == L0A else lane_type(name, dtype)
    if not repeats:
        return None
    size, fractals = lane.sizeof(), {4: 4, 8: 2, 16: 1, 32: 2}[dtype.bits]
    shape = repeats, fractals, SIDE, BLOCK_BYTES // size
    square = fractals * FRACTAL_BYTES

    def stacked(squares: Array) -> Array:
        """Narrow elements' fractals lie one below another."""
        return squares.reshape(repeats, fractals * SIDE, -1).transpose(0, 2, 1).reshape(repeats, fractals, SIDE, -1)

    def effect(dst: Array, src: Array) -> None:
        if dtype.bits == 32:  # the fractals lie side by side
            dst[...] = src.reshape(repeats, 2, 2, 8, 8).transpose(0, 2, 1, 4, 3).reshape(shape)
        elif dtype.bits == 4:
            dst[...] = pack_int4(stacked(unpack_int4(src)))
        else:
            dst[...] = stacked(src)

    def int4_flow(dst: Array, src: Array) -> None:
        marks = stacked(src.repeat(2, axis=-1))
        np.maximum(marks[..., 0::2], marks[..., 1::2], out=dst)

    dst_strides = (gap + 1) * FRACTAL_BYTES, (fractal_gap + 1) * FRACTAL_BYTES, BLOCK_BYTES, size
    operands = (
        Operand(WRITE, dst, lane, shape, dst_strides),
        Operand(READ, src, lane, shape, (stride * square, FRACTAL_BYTES, BLOCK_BYTES, size), offset=start * square),
    )
    check_disjoint(name, operands[0])
    cost = TransferCost(link, repeats, square)
    return Instruction(name, pipe, operands, effect, cost, int4_flow if dtype.bits == 4 else Flow.MOVE)


@plan
def load_sparse(start: int, repeats: int) -> Instruction | None:
    """Its argument is the part of the core's index buffer that lies beside the destination."""
    name = "LoadDataWithSparse"
    if not repeats:
        return None

    def effect(dst: Array, src: Array, indices: Array, kept: Array) -> None:
        dst[...] = src
        kept[: indices.size] = indices

    def flow(dst: Array, src: Array, indices: Array, kept: Array) -> None:
        np.maximum(src, indices.repeat(4), out=dst)

    operands = (
        Operand(WRITE, L0B, uint8, (repeats * FRACTAL_BYTES,)),
        Operand(READ, L1, uint8, (repeats * FRACTAL_BYTES,), offset=start * FRACTAL_BYTES),
        Operand(READ, L1, uint8, (repeats * INDEX_BYTES,), offset=start * INDEX_BYTES),
    )
    cost = TransferCost("l1_to_l0b", repeats, FRACTAL_BYTES + INDEX_BYTES)
    return Instruction(name, MTE1, operands, effect, cost, flow)


@plan
def fill(space: int, dtype: DataType, repeats: int, blocks: int, gap: int) -> Instruction | None:
    """Its argument is the value. A block is 32 bytes in L1 and a fractal in L0A and L0B."""
    name = "Fill"
    if space not in (L1, L0A, L0B):
        raise Fault("bad-argument", f"{name} writes L1, L0A or L0B, not {SPACE_NAMES[space]}")
    size = lane_type(name, dtype, (16, 32)).sizeof()
    check_fields(name, repeatTimes=(repeats, 0, 32767), blockNum=(blocks, 0, 32767), dstGap=(gap, 0, 32767))
    if not repeats * blocks:
        return None
    pipe, unit = (MTE2, BLOCK_BYTES) if space == L1 else (MTE1, FRACTAL_BYTES)
    operand = Operand(WRITE, space, dtype, (repeats, blocks * unit // size), ((blocks + gap) * unit, size))
    return Instruction(name, pipe, (operand,), assign, TransferCost("fill", repeats, blocks * unit))


@plan
def copy_bias(dst: DataType, src: DataType, count: int, length: int, src_gap: int, dst_gap: int) -> Instruction | None:
    """From L1 to the bias table. `length` counts 64 bytes of the source, and float16 widens on the way."""
    name = "DataCopy to the bias table"
    check_type(name, dst, (dtypes.float32, dtypes.int32))
    check_type(f"{name} as {dst}", src, (dst, dtypes.float16) if dst is dtypes.float32 else (dst,))
    if not count * length:
        return None
    size = src.sizeof()
    shape = count, length * 64 // size
    operands = (
        Operand(WRITE, BT, dst, shape, (shape[1] * 4 + dst_gap * 64, 4)),
        Operand(READ, L1, src, shape, (length * 64 + src_gap * BLOCK_BYTES, size)),
    )
    return Instruction("DataCopy", MTE1, operands, assign, TransferCost("l1_to_table", count, length * 64))


@plan
def copy_scales(
    dst: DataType, src: DataType, count: int, length: int, src_stride: int, dst_stride: int
) -> Instruction | None:
    """From L1 to the fixpipe buffer. `length` counts 128 bytes, and here the strides run from start to start."""
    for dtype in (dst, src):
        check_type("DataCopy to the fixpipe buffer", dtype, (dtypes.uint64,))
    if not count * length:
        return None
    shape = count, length * 16
    operands = (
        Operand(WRITE, FB, dst, shape, (dst_stride * 128, 8)),
        Operand(READ, L1, src, shape, (src_stride * BLOCK_BYTES, 8)),
    )
    cost = TransferCost("l1_to_table", count, length * 128)
    return Instruction("DataCopy", FIX, operands, assign, cost, ordered=True)


@plan
def stage_scales(words: int) -> Instruction:
    """What Fixpipe does first with a tensor of scales: it copies them to the start of the fixpipe buffer."""
    operands = Operand(WRITE, FB, dtypes.uint64, (words,)), Operand(READ, L1, dtypes.uint64, (words,))
    return Instruction("Fixpipe", FIX, operands, assign, TransferCost("l1_to_table", 1, words * 8), ordered=True)
