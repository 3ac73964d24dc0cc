"""Gather, Gatherb, GatherMask and BilinearInterpolation."""

from operator import index

import numpy as np

from ascemu.emulator.checks.narrowing import UINT8, narrow
from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.diagnostics.findings import ERROR, Detail
from ascemu.emulator.hardware.architecture import BLOCK_BYTES, UB, round_up
from ascemu.emulator.hardware.dtypes import Array, int32, uint32
from ascemu.emulator.hardware.widths import U8, U16, U32
from ascemu.emulator.isa.vector import gathers as isa
from ascemu.emulator.isa.vector.lanes import MAX_REPEATS, Lanes, check_range, check_strides, width_of
from ascemu.lang.memory.tensor import LocalTensor
from ascemu.lang.vector._conduct import BILINEAR, BY_BLOCKS, GATHER_COUNT, GATHER_MASK
from ascemu.lang.vector._context import Mask, Repeats, VectorCall
from ascemu.lang.vector._forms import overloaded
from ascemu.lang.vector.params import GatherMaskMode, GatherMaskParams, GatherRepeatParams

__all__ = ["bilinear_interpolation", "gather", "gather_mask", "gatherb", "get_gather_mask_remain_count"]


def _offsets(call: VectorCall, tensor: LocalTensor, count: int) -> Array:
    if tensor.dtype not in (uint32, int32):
        raise Fault("bad-argument", f"{call.name}'s offsets are uint32 counts of bytes, not {tensor.dtype}")
    return call.memory(tensor, 4 * count).view(np.uint32)


def _span(call: VectorCall, src: LocalTensor, offsets: Array, base: int, size: int) -> isa.Span:
    """The blocks that pieces of `size` bytes come from or, if their offsets are not known yet, all of the source."""
    if not call.has_values:
        return 0, max(src.room & -BLOCK_BYTES, BLOCK_BYTES)
    low, high = base + int(offsets.min()), base + int(offsets.max())
    if src.address + high + size > call.block.chip.capacity(UB):
        message = f"{call.name} is given the offset {high - base:#x}, which reaches beyond UB. The core faults"
        raise Fault("out-of-bounds", message, "write an offset, in bytes, for every lane that is on")
    stray = offsets[(offsets.astype(np.int64) + base) % size != 0]
    if stray.size:
        message = f"{call.name} reads from byte {base + int(stray[0])} of its source, which is not a multiple of {size}"
        call.block.report("misaligned", ERROR, (call.site,), Detail(message, "offsets count bytes, not elements"))
    return low & -BLOCK_BYTES, round_up(high + 1)


def _gather(
    call: VectorCall, dst: LocalTensor, src: LocalTensor, src_offset: LocalTensor, base: int, lanes: Lanes, stride: int
) -> None:
    isa.GATHER.require(dst.dtype, src.dtype)
    check_range(call.name, "repeat stride", stride, 4095)
    if lanes.repeats:
        on = np.flatnonzero(lanes.on())
        offsets = _offsets(call, src_offset, int(on[-1]) + 1)
        span = _span(call, src, offsets[on], base, dst.dtype.sizeof())
        call.issue(isa.gather(lanes, dst.dtype, stride, span, call.has_values), (dst, src, src_offset), base, offsets)


def _gather_count(
    call: VectorCall, dst: LocalTensor, src: LocalTensor, src_offset: LocalTensor, src_base: U32, count: U32
) -> None:
    """One instruction for the whole repeats, and one for the rest."""
    width = width_of(dst.dtype)
    whole, tail = divmod(count, width)
    repair = f"gather at most {MAX_REPEATS * width} elements at a time"
    repeats = narrow(call.block, call.site, call.name, f"number of repeats (count / {width})", whole, UINT8, repair)
    call.begin(GATHER_COUNT, any_mode=count <= 1)
    _gather(call, dst, src, src_offset, src_base, Lanes.masked(width, repeats), 8)
    if tail:
        dst, src_offset = (tensor[whole * width] for tensor in (dst, src_offset))
        _gather(call, dst, src, src_offset, src_base, Lanes.first(width, tail), 8)
    call.end(GATHER_COUNT, (1 << (tail or width)) - 1 if tail or repeats else None)


def _gather_masked(
    call: VectorCall, dst: LocalTensor, src: LocalTensor, src_offset: LocalTensor, src_base: U32, mask: Mask,
    repeat_times: Repeats, dst_rep_stride: U16,
) -> None:  # fmt: skip
    _gather(call, dst, src, src_offset, src_base, call.lanes(width_of(dst.dtype), mask, repeat_times), dst_rep_stride)


def _gatherb(
    call: VectorCall, dst: LocalTensor, src0: LocalTensor, offset: LocalTensor, repeat_times: U8,
    repeat_params: GatherRepeatParams,
) -> None:  # fmt: skip
    isa.GATHER_BLOCKS.require(dst.dtype, src0.dtype)
    strides = index(repeat_params.dst_blk_stride) or 1, index(repeat_params.dst_rep_stride)
    check_strides(call.name, [strides], 4095)
    if repeat_times:
        offsets = _offsets(call, offset, 8 * repeat_times)
        span = _span(call, src0, offsets, 0, BLOCK_BYTES)
        plan = isa.gather_blocks(repeat_times, dst.dtype, strides, span, call.has_values)
        call.issue(plan, (dst, src0, offset), 0, offsets)
    call.end(BY_BLOCKS)


def _bilinear(
    call: VectorCall, dst: LocalTensor, src0: LocalTensor, src0_offset: LocalTensor, src1: LocalTensor, mask: Mask,
    h_repeat: U8, repeat_mode: bool, dst_blk_stride: U16, v_r_offset: U16, v_repeat: U8,
    shared_tmp_buffer: LocalTensor,
) -> None:  # fmt: skip
    isa.BILINEAR.require(dst.dtype, src0.dtype, src1.dtype)
    check_range(call.name, "hRepeat", h_repeat, MAX_REPEATS, 1)
    check_range(call.name, "vRepeat", v_repeat, MAX_REPEATS, 1)
    check_range(call.name, "vROffset", v_r_offset, 65534, 128)
    if v_r_offset % 16:
        raise Fault("misaligned", f"{call.name}'s vROffset is {v_r_offset} elements, which is not whole blocks")

    def in_a_byte(name: str, value: int) -> int:
        return narrow(call.block, call.site, call.name, name, value, UINT8)

    in_a_byte("hRepeat * vRepeat", h_repeat * v_repeat)
    broadcasts, step = in_a_byte("repeats of weights (src1's size / 8)", src1.get_size() // 8), v_r_offset // 16
    if v_repeat > 1:
        in_a_byte("stride in scratch (8 * hRepeat)", 8 * h_repeat)
        step = in_a_byte("repeat stride (vROffset / 16)", step)
    if 8 * broadcasts < h_repeat * v_repeat * (8 if repeat_mode else 1):
        call.error(
            f"{call.name} takes its weights eight at a time, so of src1's {src1.get_size()} it has too few",
            "give src1 a size that is a multiple of 8 and covers every weight",
        )
    call.end(BILINEAR)
    lanes = Lanes.masked(128, v_repeat, call.mask(mask, True))
    (strides,) = call.strides(lanes, dst.dtype, ((dst_blk_stride, step),))
    if lanes.repeats:
        offsets = _offsets(call, src0_offset, 8 * h_repeat * v_repeat)
        span = _span(call, src0, offsets, 0, BLOCK_BYTES)
        plan = isa.bilinear(lanes, h_repeat, repeat_mode, broadcasts, strides, span, call.has_values)
        call.perform(BILINEAR, plan, (dst, src0, src0_offset, src1, shared_tmp_buffer), 0, offsets)


def _gather_mask(
    call: VectorCall, dst: LocalTensor, src0: LocalTensor, src1_pattern: LocalTensor | int, reduce_mode: bool,
    mask: U32, params: GatherMaskParams, gather_mask_mode: GatherMaskMode = GatherMaskMode.DEFAULT,
) -> int:  # fmt: skip
    """Returns the number of elements kept. Each repeat has `mask` elements in reduce mode, and else is whole."""
    isa.GATHER_MASK.require(dst.dtype, src0.dtype)
    repeats, strides = index(params.repeat_times), (index(params.src0_block_stride), index(params.src0_repeat_stride))
    count = mask if reduce_mode else width_of(dst.dtype)
    check_range(call.name, "mask", count, 1 << 17, 1)
    call.end(GATHER_MASK, mask)
    lanes = Lanes.masked(round_up(count, 256 // dst.dtype.bits), repeats, (1 << count) - 1)
    if isinstance(src1_pattern, int):
        check_range(call.name, "pattern", src1_pattern, 7, 1)
        first, step = isa.PATTERNS[src1_pattern]
        kept = repeats * len(range(first, count, step))
        if repeats:
            call.issue(isa.gather_mask(lanes, dst.dtype, strides, src1_pattern, kept), (dst, src0)[not kept :])
    elif not src1_pattern.dtype.is_unsigned() or src1_pattern.dtype.bits != dst.dtype.bits:
        wanted = f"uint{dst.dtype.bits}"
        raise Fault("bad-argument", f"GatherMask of {dst.dtype} takes a pattern in {wanted}, not {src1_pattern.dtype}")
    elif kept := repeats:
        call.require_values()
        operand = isa.pattern_operand(repeats, count, index(params.src1_repeat_stride))
        bits = operand.view(call.memory(src1_pattern, operand.end), 0)
        kept = int(isa.kept_by(bits, count).sum())
        if not call.has_values:
            kept = min(kept, dst.get_size())
        plan = isa.gather_mask(lanes, dst.dtype, strides, operand, kept)
        call.issue(plan, (dst, src0, src1_pattern)[not kept :], bits)
        if not call.has_values:
            kept = call.skipped(uint32, kept)
    call.registers.kept = kept
    return kept


def _remain_count(call: VectorCall) -> int:
    count: int = call.result(call.registers.kept, "GatherMask")
    return count


gather = overloaded("gather", "Gather", _gather_count, _gather_masked)
gatherb = overloaded("gatherb", "Gatherb", _gatherb)
bilinear_interpolation = overloaded("bilinear_interpolation", "BilinearInterpolation", _bilinear)
gather_mask = overloaded("gather_mask", "GatherMask", _gather_mask)
get_gather_mask_remain_count = overloaded("get_gather_mask_remain_count", "GetGatherMaskRemainCount", _remain_count)
