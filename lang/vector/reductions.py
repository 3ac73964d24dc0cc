"""Reductions over pairs, blocks, repeats and whole tensors."""

from typing import Any

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware.dtypes import DataType, float32, int64, uint32
from ascemu.emulator.hardware.widths import I32, U16
from ascemu.emulator.isa.vector import reductions as isa
from ascemu.emulator.isa.vector.lanes import Lanes, check_range, width_of
from ascemu.lang.memory.tensor import LocalTensor
from ascemu.lang.vector._conduct import IN_PASSES, LONG_SUM, ONE_INDEXED_REPEAT, SUM_COUNT
from ascemu.lang.vector._context import Mask, Repeats, VectorCall, mask_bits
from ascemu.lang.vector._forms import overloaded
from ascemu.lang.vector.params import ReduceOrder

__all__ = [
    "block_reduce_max", "block_reduce_min", "block_reduce_sum", "get_reduce_repeat_max_min_spr",
    "get_reduce_repeat_sum_spr", "pair_reduce_sum", "reduce_max", "reduce_min", "reduce_sum", "repeat_reduce_sum",
    "whole_reduce_max", "whole_reduce_min", "whole_reduce_sum",
]  # fmt: skip


def _whole_extreme(
    call: VectorCall, dst: LocalTensor, src: LocalTensor, mask: Mask, repeat_time: Repeats, dst_rep_stride: U16,
    src_blk_stride: U16, src_rep_stride: U16, order: ReduceOrder = ReduceOrder.ORDER_VALUE_INDEX,
    is_set_mask: bool = True,
) -> None:  # fmt: skip
    lanes, strides = call.lanes(width_of(src.dtype), mask, repeat_time, is_set_mask), (src_blk_stride, src_rep_stride)
    plan = isa.grouped(call.name, lanes, (dst.dtype, src.dtype), dst_rep_stride, strides, order, call.saturation.floats)
    call.issue(plan, (dst, src), call.for_instruction)


def _whole_sum(
    call: VectorCall, dst: LocalTensor, src: LocalTensor, mask: Mask, repeat_time: Repeats, dst_rep_stride: U16,
    src_blk_stride: U16, src_rep_stride: U16, is_set_mask: bool = True,
) -> None:  # fmt: skip
    strides = dst_rep_stride, src_blk_stride, src_rep_stride
    _whole_extreme(call, dst, src, mask, repeat_time, *strides, ReduceOrder.ORDER_ONLY_VALUE, is_set_mask)


def _block(
    call: VectorCall, dst: LocalTensor, src: LocalTensor, repeat: Repeats, mask: Mask, dst_rep_stride: U16,
    src_blk_stride: U16, src_rep_stride: U16, is_set_mask: bool = True,
) -> None:  # fmt: skip
    _whole_sum(call, dst, src, mask, repeat, dst_rep_stride, src_blk_stride, src_rep_stride, is_set_mask)


def _pair(
    call: VectorCall, dst: LocalTensor, src: LocalTensor, repeat_time: Repeats, mask: Mask, dst_rep_stride: U16,
    src_blk_stride: U16, src_rep_stride: U16, is_set_mask: bool = True,
) -> None:  # fmt: skip
    _whole_sum(call, dst, src, mask, repeat_time, dst_rep_stride, src_blk_stride, src_rep_stride, is_set_mask)


def _repeat(
    call: VectorCall, dst: LocalTensor, src: LocalTensor, repeat_time: Repeats, mask: int, dst_blk_stride: I32,
    src_blk_stride: U16, dst_rep_stride: U16, src_rep_stride: U16, is_set_mask: bool = True,
) -> None:  # fmt: skip
    """A repeat has one result, so there is no second block for `dst_blk_stride` to reach."""
    _whole_sum(call, dst, src, mask, repeat_time, dst_rep_stride, src_blk_stride, src_rep_stride, is_set_mask)


def _values_only(count: int) -> int:
    """The mask that picks this many values from pairs of a value and an index."""
    return (1 << 2 * min(count, 64)) // 3


def _last_mask(width: int, repeats: int, is_sum: bool, indexed: bool) -> int:
    """The mask that the last pass over several repeats sets."""
    if is_sum:  # the second pass leaves its count there, and a third a mask
        return repeats if repeats <= width else (1 << -(-repeats // width)) - 1
    passes = isa.rounds(width, repeats, 2)
    if indexed:
        return _values_only(repeats if passes[1] == 1 else passes[1])
    return _values_only(passes[1] if 2 * passes[1] <= width else passes[2])


def _in_passes(
    call: VectorCall, tensors: tuple[LocalTensor, ...], lanes: Lanes, stride: int, indexed: bool, mask: int,
    any_mode: bool = False,
) -> None:  # fmt: skip
    """The tensors are dst, src and scratch. `mask` is that of the first pass."""
    dtypes, saturate = tuple([tensor.dtype for tensor in tensors]), call.saturation.floats
    plan = isa.whole(call.name, lanes, dtypes, stride, indexed, saturate)
    if plan is None:
        return
    last = (lanes.repeats - 1) * stride * lanes.width // 8 + lanes.tail
    if indexed and dtypes[1].bits == 16 and last > 65536:
        call.warn(f"{call.name} gives a float16 index in 16 bits, which cannot number {last} elements")
    conduct, is_sum = IN_PASSES, isa.REDUCTIONS[call.name].kind == "Sum"
    if lanes.repeats > 1:
        mask = 0b11 if lanes.tail < lanes.width else _last_mask(lanes.width, lanes.repeats, is_sum, indexed)
        conduct = LONG_SUM if is_sum and lanes.repeats > lanes.width else conduct
    elif indexed:
        plan = isa.grouped(call.name, lanes, dtypes[:2], 1, (1, stride), ReduceOrder.ORDER_VALUE_INDEX, saturate)
        conduct, tensors = ONE_INDEXED_REPEAT, tensors[:2]
    call.perform(conduct, plan, tensors, call.for_instruction, mask=mask, any_mode=any_mode)


def _extreme_count(
    call: VectorCall,
    dst: LocalTensor,
    src: LocalTensor,
    shared_tmp_buffer: LocalTensor,
    count: I32,
    cal_index: bool = False,
) -> None:
    check_range(call.name, "count", count, 2**31 - 1)
    width = width_of(src.dtype)
    mask = mask_bits(call.name, min(count, width))
    _in_passes(call, (dst, src, shared_tmp_buffer), Lanes.first(width, count), 8, cal_index, mask, count == 1)


def _extreme_mask(
    call: VectorCall, dst: LocalTensor, src: LocalTensor, shared_tmp_buffer: LocalTensor, mask: Mask, repeat_time: I32,
    src_rep_stride: U16, cal_index: bool = False,
) -> None:  # fmt: skip
    """In counter mode it is right only for a single repeat."""
    check_range(call.name, "number of repeats", repeat_time, 2**31 - 1)
    width, given = width_of(src.dtype), mask_bits(call.name, mask)
    lanes = call.lanes(width, mask, repeat_time) if given else Lanes.masked(width, 0)
    single = lanes.repeats == repeat_time == 1
    _in_passes(call, (dst, src, shared_tmp_buffer), lanes, src_rep_stride, cal_index, given, single)


def _sum_count(
    call: VectorCall,
    dst: LocalTensor,
    src: LocalTensor,
    shared_tmp_buffer: LocalTensor,
    count: I32,
    is_set_mask: bool = True,
) -> None:
    width = width_of(src.dtype)
    lanes = call.first(width, count, is_set_mask) if count else Lanes.masked(width, 0)
    plan = isa.running_sum(lanes, (dst.dtype, src.dtype, shared_tmp_buffer.dtype), call.saturation.floats)
    if plan:
        call.perform(SUM_COUNT, plan, (dst, src), call.for_instruction)


def _sum_mask(
    call: VectorCall, dst: LocalTensor, src: LocalTensor, shared_tmp_buffer: LocalTensor, mask: Mask, repeat_time: I32,
    src_rep_stride: U16,
) -> None:  # fmt: skip
    _extreme_mask(call, dst, src, shared_tmp_buffer, mask, repeat_time, src_rep_stride)


def _as(call: VectorCall, value: Any, dtype: DataType | None) -> float:
    if dtype is not None and value.dtype != dtype.numpy:
        raise Fault("bad-argument", f"{call.name} is asked for {dtype}, but the reduction was in {value.dtype}")
    return float(value)


def _get_sum(call: VectorCall, dtype: DataType | None = None) -> float:
    """As int64 it is the register itself, with the sum's bits at its low end."""
    call.wait()
    if not call.has_values:
        return call.skipped(dtype or float32, 0 if dtype is int64 else 0.0)  # type: ignore[no-any-return]
    total = call.result(call.registers.sum, "the count form of ReduceSum")
    return int.from_bytes(total.tobytes(), "little") if dtype is int64 else _as(call, total, dtype)


def _get_extreme(call: VectorCall, dtype: DataType | None = None) -> tuple[float, int]:
    call.wait()
    if not call.has_values:
        return call.skipped(dtype or float32, 0.0), call.skipped(uint32, 0)
    value, index = call.result(call.registers.extreme, "WholeReduceMax or WholeReduceMin")()
    return _as(call, value, dtype), index


pair_reduce_sum = overloaded("pair_reduce_sum", "PairReduceSum", _pair)
block_reduce_sum = overloaded("block_reduce_sum", "BlockReduceSum", _block)
block_reduce_max = overloaded("block_reduce_max", "BlockReduceMax", _block)
block_reduce_min = overloaded("block_reduce_min", "BlockReduceMin", _block)
whole_reduce_sum = overloaded("whole_reduce_sum", "WholeReduceSum", _whole_sum)
repeat_reduce_sum = overloaded("repeat_reduce_sum", "WholeReduceSum", _repeat)
whole_reduce_max = overloaded("whole_reduce_max", "WholeReduceMax", _whole_extreme)
whole_reduce_min = overloaded("whole_reduce_min", "WholeReduceMin", _whole_extreme)
reduce_sum = overloaded("reduce_sum", "ReduceSum", _sum_count, _sum_mask)
reduce_max = overloaded("reduce_max", "ReduceMax", _extreme_count, _extreme_mask)
reduce_min = overloaded("reduce_min", "ReduceMin", _extreme_count, _extreme_mask)
get_reduce_repeat_sum_spr = overloaded("get_reduce_repeat_sum_spr", "GetReduceRepeatSumSpr", _get_sum)
get_reduce_repeat_max_min_spr = overloaded("get_reduce_repeat_max_min_spr", "GetReduceRepeatMaxMinSpr", _get_extreme)
