"""Cast, CastDequant, and the scale that they share with AddDeqRelu."""

from operator import index

import numpy as np

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware.dtypes import float16, int8, int32, uint64
from ascemu.emulator.hardware.widths import U32
from ascemu.emulator.isa.vector import casts as isa
from ascemu.emulator.isa.vector.lanes import Lanes, Strides, width_of
from ascemu.lang.memory.tensor import LocalTensor
from ascemu.lang.vector._context import Mask, Repeats, VectorCall
from ascemu.lang.vector._forms import overloaded
from ascemu.lang.vector.params import RoundMode, UnaryRepeatParams, VdeqInfo

__all__ = ["cast", "cast_deq", "set_deq_scale"]


def _cast(
    call: VectorCall,
    dst: LocalTensor,
    src: LocalTensor,
    mode: RoundMode,
    lanes: Lanes,
    strides: tuple[Strides, ...] | None,
) -> None:
    plan = isa.cast(lanes, dst.dtype, src.dtype, mode, strides, call.saturation)
    if src.dtype is int32 and dst.dtype is float16:
        call.issue(plan, (dst, src), call.result(call.registers.deq_scale, "SetDeqScale(scale)"))
    else:
        call.issue(plan, (dst, src))


def _cast_count(call: VectorCall, dst: LocalTensor, src: LocalTensor, round_mode: RoundMode, count: U32) -> None:
    _cast(call, dst, src, round_mode, call.first(width_of(dst.dtype, src.dtype), count), None)


def _cast_mask(
    call: VectorCall, dst: LocalTensor, src: LocalTensor, round_mode: RoundMode, mask: Mask, repeat_times: Repeats,
    repeat_params: UnaryRepeatParams, is_set_mask: bool = True,
) -> None:  # fmt: skip
    lanes = call.lanes(width_of(dst.dtype, src.dtype), mask, repeat_times, is_set_mask)
    _cast(call, dst, src, round_mode, lanes, call.strides(lanes, dst.dtype, repeat_params.strides()))


def _dequant(
    call: VectorCall, dst: LocalTensor, src: LocalTensor, lanes: Lanes, strides: tuple[Strides, ...] | None,
    table: bool, upper: bool,
) -> None:  # fmt: skip
    isa.DEQUANT.require(dst.dtype, src.dtype)
    if src.dtype is int32:
        _cast(call, dst, src, RoundMode.CAST_RINT, lanes, strides)
    elif table:
        words = call.result(call.registers.deq_table, "SetDeqScale(vdeq, vdeq_info)")
        call.issue(isa.dequant(lanes, strides, upper, True), (dst, src, words))
    else:
        word = call.result(call.registers.deq_word, "SetDeqScale(scale, offset, sign_mode)")
        if bool(word >> 46 & 1) != (dst.dtype is int8):
            call.warn(f"SetDeqScale's sign_mode does not match CastDequant's {dst.dtype}", "pass True just for int8")
        call.issue(isa.dequant(lanes, strides, upper, False), (dst, src), np.array([word], np.uint64))


def _dequant_count(
    call: VectorCall, dst: LocalTensor, src: LocalTensor, count: U32, is_vec_deq: bool = True, half_block: bool = True
) -> None:
    _dequant(call, dst, src, call.first(width_of(src.dtype), count), None, is_vec_deq, half_block)


def _dequant_mask(
    call: VectorCall, dst: LocalTensor, src: LocalTensor, mask: Mask, repeat_times: Repeats,
    repeat_params: UnaryRepeatParams, is_set_mask: bool = True, is_vec_deq: bool = True, half_block: bool = True,
) -> None:  # fmt: skip
    lanes = call.lanes(width_of(src.dtype), mask, repeat_times, is_set_mask)
    _dequant(call, dst, src, lanes, call.strides(lanes, float16, repeat_params.strides()), is_vec_deq, half_block)


def _hold(call: VectorCall, scale: object = None, word: int | None = None, table: LocalTensor | None = None) -> None:
    """There is one register, so each form of SetDeqScale undoes the others."""
    registers = call.registers
    registers.deq_scale, registers.deq_word, registers.deq_table = scale, word, table


def _scale(call: VectorCall, scale: float) -> None:
    call.registers.relu_scale = call.scalar(float16, scale)
    _hold(call, scale=call.registers.relu_scale)


def _scale_and_offset(call: VectorCall, scale: float, offset: int, sign_mode: bool) -> None:
    _hold(call, word=isa.dequant_word(scale, offset, sign_mode))


def _scale_table(call: VectorCall, vdeq: LocalTensor, vdeq_info: VdeqInfo) -> None:
    columns = vdeq_info.scale, vdeq_info.offset, vdeq_info.sign_mode
    if vdeq.dtype is not uint64 or any(len(column) != 16 for column in columns):
        raise Fault("bad-argument", "SetDeqScale takes a uint64 tensor, and 16 scales, offsets and sign modes")
    for lane, (scale, offset, signed) in enumerate(zip(*columns, strict=True)):
        call.block.scalar.write(vdeq, lane, isa.dequant_word(scale, index(offset), bool(signed)), call.site)
    _hold(call, table=vdeq[0])


cast = overloaded("cast", "Cast", _cast_count, _cast_mask)
cast_deq = overloaded("cast_deq", "CastDequant", _dequant_count, _dequant_mask)
set_deq_scale = overloaded("set_deq_scale", "SetDeqScale", _scale, _scale_and_offset, _scale_table)
