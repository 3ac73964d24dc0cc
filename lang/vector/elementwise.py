"""Element-wise calls. Each has a count form, and a mask form that takes a number of lanes or a list of words."""

from operator import index
from typing import Any

from ascemu.emulator.hardware.dtypes import uint16
from ascemu.emulator.hardware.widths import I32, U8, U16
from ascemu.emulator.isa.vector.elementwise import OPERATIONS, elementwise
from ascemu.emulator.isa.vector.lanes import Lanes, Strides, check_range, check_strides, width_of
from ascemu.lang.memory.tensor import LocalTensor
from ascemu.lang.vector._context import Mask, Repeats, VectorCall
from ascemu.lang.vector._forms import Form, overloaded
from ascemu.lang.vector.params import BinaryRepeatParams, CopyRepeatParams, UnaryRepeatParams

__all__ = [
    "abs", "add", "add_relu", "add_relu_cast", "adds", "axpy", "bitwise_and", "bitwise_not",
    "bitwise_or", "copy", "div", "duplicate", "exp", "fused_mul_add", "fused_mul_add_relu", "leaky_relu", "ln", "max",
    "maxs", "min", "mins", "mul", "mul_add_dst", "mul_cast", "muls", "reciprocal", "relu", "rsqrt", "shift_left",
    "shift_right", "sqrt", "sub", "sub_relu", "sub_relu_cast",
]  # fmt: skip

Tensors = tuple[LocalTensor, ...]


def _issue(
    call: VectorCall, tensors: Tensors, lanes: Lanes, strides: tuple[Strides, ...] | None, *scalars: Any
) -> None:
    dtypes = tuple([tensor.dtype for tensor in tensors])
    plan = elementwise(call.name, lanes, dtypes, strides, call.saturation)
    call.issue(plan, tensors, *scalars)


def _counted(call: VectorCall, tensors: Tensors, count: I32, is_set_mask: bool, *scalars: Any) -> None:
    width = width_of(tensors[0].dtype, tensors[-1].dtype)
    _issue(call, tensors, call.first(width, count, is_set_mask), None, *scalars)


def _masked(
    call: VectorCall,
    tensors: Tensors,
    mask: Mask,
    repeats: int,
    strides: tuple[Strides, ...],
    sets: bool,
    *scalars: Any,
) -> None:
    lanes = call.lanes(width_of(tensors[0].dtype, tensors[-1].dtype), mask, repeats, sets)
    _issue(call, tensors, lanes, call.strides(lanes, tensors[0].dtype, strides), *scalars)


def _unary_count(call: VectorCall, dst: LocalTensor, src: LocalTensor, count: I32) -> None:
    _counted(call, (dst, src), count, True)


def _unary_mask(
    call: VectorCall, dst: LocalTensor, src: LocalTensor, mask: Mask, repeat_times: Repeats,
    repeat_params: UnaryRepeatParams, is_set_mask: bool = True,
) -> None:  # fmt: skip
    _masked(call, (dst, src), mask, repeat_times, repeat_params.strides(), is_set_mask)


def _binary_count(
    call: VectorCall, dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, count: I32, is_set_mask: bool = True
) -> None:
    call.always_sets(is_set_mask)
    _counted(call, (dst, src0, src1), count, True)


def _bitwise_count(
    call: VectorCall, dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, count: I32, is_set_mask: bool = True
) -> None:
    if dst.dtype is src0.dtype is src1.dtype and dst.dtype.bits in (8, 32, 64):
        covered = count * 16 / dst.dtype.bits
        call.warn(
            f"{call.name} works on 16-bit lanes even in {dst.dtype}, so it covers {covered:g} elements, not {count}",
            "reinterpret the tensors as uint16, and count those",
        )
        dst, src0, src1 = (tensor.reinterpret_cast(uint16) for tensor in (dst, src0, src1))
    _binary_count(call, dst, src0, src1, count, is_set_mask)


def _binary_mask(
    call: VectorCall, dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, mask: Mask, repeat_times: Repeats,
    repeat_params: BinaryRepeatParams, is_set_mask: bool = True,
) -> None:  # fmt: skip
    _masked(call, (dst, src0, src1), mask, repeat_times, repeat_params.strides(), is_set_mask)


def _scalar(call: VectorCall, src: LocalTensor, scalar: float) -> Any:
    return call.scalar(src.dtype, scalar, OPERATIONS[call.name].shifts)


def _scalar_count(
    call: VectorCall, dst: LocalTensor, src: LocalTensor, scalar: float, count: I32, is_set_mask: bool = True
) -> None:
    _counted(call, (dst, src), count, is_set_mask, _scalar(call, src, scalar))


def _scalar_mask(
    call: VectorCall, dst: LocalTensor, src: LocalTensor, scalar: float, mask: Mask, repeat_times: Repeats,
    repeat_params: UnaryRepeatParams, is_set_mask: bool = True,
) -> None:  # fmt: skip
    _masked(call, (dst, src), mask, repeat_times, repeat_params.strides(), is_set_mask, _scalar(call, src, scalar))


def _rounding_shift(
    call: VectorCall, dst: LocalTensor, src: LocalTensor, scalar: float, mask: Mask, repeat_times: Repeats,
    repeat_params: UnaryRepeatParams, is_set_mask: bool = True, round_en: bool = False,
) -> None:  # fmt: skip
    shift = _scalar(call, src, scalar)
    _masked(call, (dst, src), mask, repeat_times, repeat_params.strides(), is_set_mask, shift, round_en)


def _duplicate_count(call: VectorCall, dst: LocalTensor, scalar: float, count: I32) -> None:
    _counted(call, (dst,), count, True, call.scalar(dst.dtype, scalar))


def _duplicate_mask(
    call: VectorCall, dst: LocalTensor, scalar: float, mask: Mask, repeat_times: Repeats, dst_block_stride: U16,
    dst_repeat_stride: U8, is_set_mask: bool = True,
) -> None:  # fmt: skip
    strides = ((dst_block_stride, dst_repeat_stride),)
    _masked(call, (dst,), mask, repeat_times, strides, is_set_mask, call.scalar(dst.dtype, scalar))


def _copy(
    call: VectorCall, dst: LocalTensor, src: LocalTensor, mask: Mask, repeat_time: U8, repeat_params: CopyRepeatParams,
    is_set_mask: bool = True,
) -> None:  # fmt: skip
    p = repeat_params
    strides = (index(p.dst_stride), index(p.dst_repeat_size)), (index(p.src_stride), index(p.src_repeat_size))
    lanes = call.lanes(width_of(dst.dtype), mask, repeat_time, is_set_mask)
    check_strides(call.name, strides, 4095)
    call.strides(lanes, dst.dtype, strides)
    if not call.counter_mode:
        _issue(call, (dst, src), lanes, strides)
        return
    # Unlike the others, Copy counts the elements of each repeat, which may then have more than eight blocks.
    per_block = 256 // dst.dtype.bits
    width = -(-lanes.total // per_block) * per_block
    check_range(call.name, "count", lanes.total, 1 << 17)
    _issue(call, (dst, src), Lanes.masked(width, repeat_time, (1 << lanes.total) - 1), strides)


def _unary(python_name: str, name: str) -> Form:
    return overloaded(python_name, name, _unary_count, _unary_mask)


def _with_scalar(python_name: str, name: str) -> Form:
    return overloaded(python_name, name, _scalar_count, _scalar_mask)


def _binary(python_name: str, name: str) -> Form:
    return overloaded(python_name, name, _binary_count, _binary_mask)


abs = _unary("abs", "Abs")
exp = _unary("exp", "Exp")
ln = _unary("ln", "Ln")
sqrt = _unary("sqrt", "Sqrt")
rsqrt = _unary("rsqrt", "Rsqrt")
reciprocal = _unary("reciprocal", "Reciprocal")
relu = _unary("relu", "Relu")
bitwise_not = _unary("bitwise_not", "Not")
add = _binary("add", "Add")
sub = _binary("sub", "Sub")
mul = _binary("mul", "Mul")
div = _binary("div", "Div")
max = _binary("max", "Max")
min = _binary("min", "Min")
bitwise_and = overloaded("bitwise_and", "And", _bitwise_count, _binary_mask)
bitwise_or = overloaded("bitwise_or", "Or", _bitwise_count, _binary_mask)
adds = _with_scalar("adds", "Adds")
muls = _with_scalar("muls", "Muls")
maxs = _with_scalar("maxs", "Maxs")
mins = _with_scalar("mins", "Mins")
leaky_relu = _with_scalar("leaky_relu", "LeakyRelu")
shift_left = _with_scalar("shift_left", "ShiftLeft")
shift_right = overloaded("shift_right", "ShiftRight", _scalar_count, _rounding_shift)
axpy = _with_scalar("axpy", "Axpy")
mul_add_dst = _binary("mul_add_dst", "MulAddDst")
fused_mul_add = _binary("fused_mul_add", "FusedMulAdd")
fused_mul_add_relu = _binary("fused_mul_add_relu", "MulAddRelu")
add_relu = _binary("add_relu", "AddRelu")
sub_relu = _binary("sub_relu", "SubRelu")
add_relu_cast = _binary("add_relu_cast", "AddReluCast")
sub_relu_cast = _binary("sub_relu_cast", "SubReluCast")
mul_cast = _binary("mul_cast", "MulCast")
duplicate = overloaded("duplicate", "Duplicate", _duplicate_count, _duplicate_mask)
copy = overloaded("copy", "Copy", _copy)
