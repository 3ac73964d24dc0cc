"""The families of element-wise calls. The calls of a family have the same parameters, in Python and in C++.

Most have a count form, and a mask form that takes a number of lanes or a list of words. `elementwise.py` is the table
of the calls themselves.
"""

import re
from collections.abc import Callable
from operator import index
from typing import Any, Final, NamedTuple

from ascemu.emulator.hardware.dtypes import uint16
from ascemu.emulator.hardware.widths import I32, U8, U16
from ascemu.emulator.isa.vector.elementwise import Elementwise, elementwise
from ascemu.emulator.isa.vector.lanes import Lanes, Strides, check_range, check_strides, width_of
from ascemu.emulator.isa.vector.overlap import Plan
from ascemu.emulator.isa.vector.scratch import RESERVED_BYTES
from ascemu.emulator.isa.vector.table import Overlap, Types, declare, describe
from ascemu.lang.memory.tensor import LocalTensor
from ascemu.lang.vector._conduct import ADD_DEQ_RELU, DEQ_RELU_MASKED, DEQ_RELU_UNSET
from ascemu.lang.vector._context import Mask, Repeats, VectorCall
from ascemu.lang.vector._forms import Form, overloaded
from ascemu.lang.vector.params import BinaryRepeatParams, CopyRepeatParams, UnaryRepeatParams

Tensors = tuple[LocalTensor, ...]


class TableLine(NamedTuple):
    """What one line of the table declares. `cpp_forms` is that of its family."""

    operation: Elementwise
    python_name: str
    cpp_forms: str


#: The lines of the table, by the instruction's name in Ascend C.
TABLE: Final[dict[str, TableLine]] = {}


class Family:
    """Calls that have the same forms.

    `cpp_forms` names their C++ overloads. If it is "unary", the header that includes "ascemu/elementwise/unary.h" gets
    `__ASCEMU_UNARY(Abs, "lang.abs")` and a line like it for each of the other calls.
    """

    def __init__(self, cpp_forms: str, *forms: Form) -> None:
        self._cpp_forms = cpp_forms
        self._forms = forms

    def __call__(
        self, name: str, function: Callable[..., Any], types: Types, unit: str, python: str = "", **traits: Any
    ) -> Form:
        """Declares an instruction of this family, and returns its Python call.

        `name` is its name in Ascend C, and `python` is needed only where pyasc's is not that name in snake case. `unit`
        names its cost in the chip file. `function` and `traits` are fields of `Elementwise`.
        """
        python_name = python or re.sub("(?<=.)(?=[A-Z])", "_", name).lower()
        operation = Elementwise(declare(name, unit, types, Overlap.SAME_LANES), function, **traits)
        TABLE[name] = TableLine(operation, python_name, self._cpp_forms)
        call = overloaded(python_name, name, *self._forms)
        call.__doc__ = f"{call.__doc__}\n\nIt takes {describe(types)}."
        return call


def _plan(call: VectorCall, tensors: Tensors, lanes: Lanes, strides: tuple[Strides, ...] | None) -> Plan | None:
    dtypes = tuple([tensor.dtype for tensor in tensors])
    return elementwise(TABLE[call.name].operation, lanes, dtypes, strides, call.saturation)


def _issue(
    call: VectorCall, tensors: Tensors, lanes: Lanes, strides: tuple[Strides, ...] | None, *scalars: Any
) -> None:
    call.issue(_plan(call, tensors, lanes, strides), tensors, *scalars)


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
    return call.scalar(src.dtype, scalar, TABLE[call.name].operation.shifts)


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


def _deq_relu(
    call: VectorCall, tensors: tuple[LocalTensor, ...], lanes: Lanes, strides: tuple[Strides, ...] | None
) -> None:
    """The card keeps the sums in the first source as float32, and in the second as float16."""
    plan = _plan(call, tensors, lanes, strides)
    scale = call.result(call.registers.relu_scale, "SetDeqScale(scale)")
    if plan:
        reach = (lanes.repeats - 1) * lanes.width + min(lanes.tail, lanes.mask.bit_length())
        sizes = [min(4 * reach, tensors[1].room), min(2 * reach, tensors[2].room)]
        spoils = [(tensor, size) for tensor, size in zip(tensors[1:], sizes, strict=True) if size > 0]
        call.perform(
            ADD_DEQ_RELU, plan, tensors, scale, spoils=[*spoils, *call.reserved(min(4 * reach, RESERVED_BYTES))]
        )


def _deq_relu_count(
    call: VectorCall, dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, count: I32, is_set_mask: bool = True
) -> None:
    call.always_sets(is_set_mask)
    _deq_relu(call, (dst, src0, src1), call.first(width_of(src0.dtype), count), None)


def _deq_relu_mask(
    call: VectorCall, dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, mask: Mask, repeat_times: Repeats,
    repeat_params: BinaryRepeatParams, is_set_mask: bool = True,
) -> None:  # fmt: skip
    """Half-way through it resets the mask, and sets it again only if it was to set it."""
    lanes = call.lanes(width_of(src0.dtype), mask, repeat_times, is_set_mask)
    _deq_relu(call, (dst, src0, src1), lanes, call.strides(lanes, dst.dtype, repeat_params.strides()))
    call.end(DEQ_RELU_MASKED if is_set_mask else DEQ_RELU_UNSET)


unary: Final = Family("unary", _unary_count, _unary_mask)
binary: Final = Family("binary", _binary_count, _binary_mask)
with_scalar: Final = Family("with_scalar", _scalar_count, _scalar_mask)
#: As `binary` and `with_scalar`, but in C++ the sources may have another type than the destination.
mixed_binary: Final = Family("mixed_binary", _binary_count, _binary_mask)
mixed_with_scalar: Final = Family("mixed_with_scalar", _scalar_count, _scalar_mask)
#: As `mixed_binary`, but the count is unsigned in C++.
casting_binary: Final = Family("casting_binary", _binary_count, _binary_mask)
#: As `binary`, but the count form treats tensors of any type as 16-bit lanes, with a warning.
bitwise_binary: Final = Family("binary", _bitwise_count, _binary_mask)

# Each of these has parameters, or a conduct, that only one call has.
rounding_shift: Final = Family("rounding_shift", _scalar_count, _rounding_shift)
dequantizing: Final = Family("mixed_binary", _deq_relu_count, _deq_relu_mask)
filling: Final = Family("filling", _duplicate_count, _duplicate_mask)
copying: Final = Family("copying", _copy)
