"""Brcb and CreateVecIndex."""

from operator import index

from ascemu.emulator.isa.vector import fills as isa
from ascemu.emulator.isa.vector.lanes import MAX_REPEATS, check_range, check_strides, width_of
from ascemu.lang.tensor import LocalTensor
from ascemu.lang.vector._context import Call, Mask
from ascemu.lang.vector._forms import overloaded
from ascemu.lang.vector.params import BrcbRepeatParams

__all__ = ["brcb", "create_vec_index"]


def _brcb(call: Call, dst: LocalTensor, src0: LocalTensor, repeat_times: int, repeat_params: BrcbRepeatParams) -> None:
    strides = index(repeat_params.dst_blk_stride), index(repeat_params.dst_rep_stride)
    check_range(call.name, "number of repeats", repeat_times, MAX_REPEATS)
    check_strides(call.name, [strides], 4095)
    if not strides[0] and repeat_times:
        call.zero_block_stride()
    call.issue(isa.brcb(repeat_times, dst.dtype, src0.dtype, (strides[0] or 1, strides[1])), (dst, src0))


def _index_count(call: Call, dst: LocalTensor, first_value: float, count: int) -> None:
    plan = isa.index(call.first(width_of(dst.dtype), count), dst.dtype, None)
    call.issue(plan, (dst,), call.scalar(dst.dtype, first_value))


def _index_mask(
    call: Call, dst: LocalTensor, first_value: float, mask: Mask, repeat_times: int, dst_blk_stride: int,
    dst_rep_stride: int,
) -> None:  # fmt: skip
    lanes = call.lanes(width_of(dst.dtype), mask, repeat_times)
    (strides,) = call.strides(lanes, dst.dtype, ((dst_blk_stride, dst_rep_stride),))
    call.issue(isa.index(lanes, dst.dtype, strides), (dst,), call.scalar(dst.dtype, first_value))


brcb = overloaded("brcb", "Brcb", _brcb)
create_vec_index = overloaded("create_vec_index", "CreateVecIndex", _index_count, _index_mask)
