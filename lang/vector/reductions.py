"""Reductions over pairs, blocks, repeats and whole tensors."""

from typing import Any

from ascemu.emulator.dtypes import DataType, float32, int64, uint32
from ascemu.emulator.errors import Fault
from ascemu.emulator.isa.vector import reductions as isa
from ascemu.emulator.isa.vector.lanes import Lanes, check_range, check_strides, width_of
from ascemu.lang.tensor import LocalTensor
from ascemu.lang.vector._context import Call, Mask
from ascemu.lang.vector._forms import overloaded
from ascemu.lang.vector.params import ReduceOrder

__all__ = [
    "block_reduce_max", "block_reduce_min", "block_reduce_sum", "get_reduce_repeat_max_min_spr",
    "get_reduce_repeat_sum_spr", "pair_reduce_sum", "reduce_max", "reduce_min", "reduce_sum", "repeat_reduce_sum",
    "whole_reduce_max", "whole_reduce_min", "whole_reduce_sum",
]  # fmt: skip


def _whole_extreme(
    call: Call, dst: LocalTensor, src: LocalTensor, mask: Mask, repeat_time: int, dst_rep_stride: int,
    src_blk_stride: int, src_rep_stride: int, order: ReduceOrder = ReduceOrder.ORDER_VALUE_INDEX,
    is_set_mask: bool = True,
) -> None:  # fmt: skip
    lanes, strides = call.lanes(width_of(src.dtype), mask, repeat_time, is_set_mask), (src_blk_stride, src_rep_stride)
    check_strides(call.name, (strides, (1, dst_rep_stride)), 65535)
    plan = isa.grouped(call.name, lanes, (dst.dtype, src.dtype), dst_rep_stride, strides, order, call.saturation.floats)
    call.issue(plan, (dst, src), call.registers)


def _whole_sum(
    call: Call, dst: LocalTensor, src: LocalTensor, mask: Mask, repeat_time: int, dst_rep_stride: int,
    src_blk_stride: int, src_rep_stride: int, is_set_mask: bool = True,
) -> None:  # fmt: skip
    strides = dst_rep_stride, src_blk_stride, src_rep_stride
    _whole_extreme(call, dst, src, mask, repeat_time, *strides, ReduceOrder.ORDER_ONLY_VALUE, is_set_mask)


def _block(
    call: Call, dst: LocalTensor, src: LocalTensor, repeat: int, mask: Mask, dst_rep_stride: int, src_blk_stride: int,
    src_rep_stride: int, is_set_mask: bool = True,
) -> None:  # fmt: skip
    _whole_sum(call, dst, src, mask, repeat, dst_rep_stride, src_blk_stride, src_rep_stride, is_set_mask)


def _pair(
    call: Call, dst: LocalTensor, src: LocalTensor, repeat_time: int, mask: Mask, dst_rep_stride: int,
    src_blk_stride: int, src_rep_stride: int, is_set_mask: bool = True,
) -> None:  # fmt: skip
    _whole_sum(call, dst, src, mask, repeat_time, dst_rep_stride, src_blk_stride, src_rep_stride, is_set_mask)


def _repeat(
    call: Call, dst: LocalTensor, src: LocalTensor, repeat_time: int, mask: int, dst_blk_stride: int,
    src_blk_stride: int, dst_rep_stride: int, src_rep_stride: int, is_set_mask: bool = True,
) -> None:  # fmt: skip
    """A repeat has one result, so there is no second block for `dst_blk_stride` to reach."""
    check_range("RepeatReduceSum", "block stride", dst_blk_stride, 65535)
    _whole_sum(call, dst, src, mask, repeat_time, dst_rep_stride, src_blk_stride, src_rep_stride, is_set_mask)


def _in_passes(
    call: Call, dst: LocalTensor, src: LocalTensor, tmp: LocalTensor, lanes: Lanes, stride: int, indexed: bool
) -> None:
    check_range(call.name, "repeat stride", stride, 65535)
    if indexed and src.dtype.bits == 16 and (lanes.repeats - 1) * lanes.width + lanes.tail > 65536:
        call.warn(f"{call.name} gives a float16 index in 16 bits, which cannot number {lanes.total} elements")
    plan = isa.whole(call.name, lanes, (dst.dtype, src.dtype, tmp.dtype), stride, indexed, call.saturation.floats)
    if plan:
        call.issue(plan, (tmp, dst, src), call.registers)
        call.wait()  # the scalar unit writes the result


def _extreme_count(
    call: Call, dst: LocalTensor, src: LocalTensor, shared_tmp_buffer: LocalTensor, count: int, cal_index: bool = False
) -> None:
    _in_passes(call, dst, src, shared_tmp_buffer, call.first(width_of(src.dtype), count), 8, cal_index)


def _extreme_mask(
    call: Call, dst: LocalTensor, src: LocalTensor, shared_tmp_buffer: LocalTensor, mask: Mask, repeat_time: int,
    src_rep_stride: int, cal_index: bool = False,
) -> None:  # fmt: skip
    lanes = call.lanes(width_of(src.dtype), mask, repeat_time, limit=2**31 - 1)
    _in_passes(call, dst, src, shared_tmp_buffer, lanes, src_rep_stride, cal_index)


def _sum_count(
    call: Call, dst: LocalTensor, src: LocalTensor, shared_tmp_buffer: LocalTensor, count: int, is_set_mask: bool = True
) -> None:
    lanes = call.first(width_of(src.dtype), count, is_set_mask)
    plan = isa.running_sum(lanes, (dst.dtype, src.dtype, shared_tmp_buffer.dtype), call.saturation.floats)
    if plan:
        call.issue(plan, (dst, src), call.registers)
        call.wait()


def _sum_mask(
    call: Call, dst: LocalTensor, src: LocalTensor, shared_tmp_buffer: LocalTensor, mask: Mask, repeat_time: int,
    src_rep_stride: int,
) -> None:  # fmt: skip
    _extreme_mask(call, dst, src, shared_tmp_buffer, mask, repeat_time, src_rep_stride)


def _as(call: Call, value: Any, dtype: DataType | None) -> float:
    if dtype is not None and value.dtype != dtype.numpy:
        raise Fault("bad-argument", f"{call.name} is asked for {dtype}, but the reduction was in {value.dtype}")
    return float(value)


def _get_sum(call: Call, dtype: DataType | None = None) -> float:
    """As int64 it is the register itself, with the sum's bits at its low end."""
    call.wait()
    if not call.has_values:
        return call.skipped(dtype or float32, 0 if dtype is int64 else 0.0)  # type: ignore[no-any-return]
    total = call.result(call.registers.sum, "the count form of ReduceSum")
    return int.from_bytes(total.tobytes(), "little") if dtype is int64 else _as(call, total, dtype)


def _get_extreme(call: Call, dtype: DataType | None = None) -> tuple[float, int]:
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
