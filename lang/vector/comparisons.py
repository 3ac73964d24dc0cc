"""Compare, Select and the register between them."""

from functools import partial
from typing import Any

import numpy as np

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware.architecture import UB, V
from ascemu.emulator.hardware.dtypes import uint8, uint32
from ascemu.emulator.hardware.widths import U8, U32
from ascemu.emulator.isa.vector import comparisons as isa
from ascemu.emulator.isa.vector.comparisons import Choice
from ascemu.emulator.isa.vector.lanes import Lanes, Strides, check_range, width_of
from ascemu.emulator.isa.vector.scratch import RESERVED_ADDRESS
from ascemu.lang.enums import TPosition
from ascemu.lang.memory.tensor import LocalTensor
from ascemu.lang.vector._conduct import SELECT_MASKED, SELECT_OTHERS, SELECT_TENSORS, VectorConduct
from ascemu.lang.vector._context import Mask, Repeats, VectorCall, mask_bits
from ascemu.lang.vector._forms import overloaded
from ascemu.lang.vector.params import CMPMODE, BinaryRepeatParams, SelMode, UnaryRepeatParams

__all__ = ["compare", "compare_scalar", "get_cmp_mask", "select", "set_cmp_mask"]

Tensors = tuple[LocalTensor, ...]


def _expect_bits(call: VectorCall, bits: LocalTensor) -> None:
    """The card takes only the tensor's address."""
    if not bits.dtype.is_int():
        message = f"{call.name} takes a tensor of packed bits, one for each lane, and this one is {bits.dtype}"
        call.warn(message, "reinterpret it as uint8")


def _compare(
    call: VectorCall, tensors: Tensors, mode: CMPMODE, repeats: int, strides: tuple[Strides, ...] | None, *scalar: Any
) -> None:
    _expect_bits(call, tensors[0])
    dtypes = tuple([tensor.dtype for tensor in tensors[1:]])
    call.issue(isa.compare(Lanes.masked(width_of(*dtypes), repeats), dtypes, mode, strides), tensors, *scalar)


def _whole_repeats(call: VectorCall, src: LocalTensor, count: U32) -> int:
    check_range(call.name, "count", count, 2**31 - 1)
    width = width_of(src.dtype)
    if count % width:
        call.warn(
            f"{call.name} works on whole repeats of {width} {src.dtype}, so of {count} elements it compares "
            f"{count - count % width}",
            f"round the count up to {count + -count % width}",
        )
    return count // width


def _unmasked(call: VectorCall, src: LocalTensor, mask: Mask, repeats: int, sets: bool) -> int:
    """The repeats of a mask form, in which this chip ignores the mask."""
    width = width_of(src.dtype)
    if 0 < Lanes.masked(width, 1, mask_bits(call.name, mask)).total < width and sets:
        call.warn(f"{call.name} ignores its mask on this chip, and compares all {width} lanes", f"pass {width}")
    return repeats


def _compare_count(
    call: VectorCall, dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, cmp_mode: CMPMODE, count: U32
) -> None:
    _compare(call, (dst, src0, src1), cmp_mode, _whole_repeats(call, src0, count), None)


def _compare_mask(
    call: VectorCall, dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, cmp_mode: CMPMODE, mask: Mask,
    repeat_times: U8, repeat_params: BinaryRepeatParams, is_set_mask: bool = True,
) -> None:  # fmt: skip
    strides = repeat_params.strides()
    repeats = _unmasked(call, src0, mask, repeat_times, is_set_mask)
    _compare(call, (dst, src0, src1), cmp_mode, repeats, strides[1:])


def _compare_to_register(
    call: VectorCall, src0: LocalTensor, src1: LocalTensor, cmp_mode: CMPMODE, mask: Mask,
    repeat_params: BinaryRepeatParams, is_set_mask: bool = True,
) -> None:  # fmt: skip
    lanes, strides = call.lanes(width_of(src0.dtype), mask, 1, is_set_mask), repeat_params.strides()[1:]
    check_range(call.name, "number of repeats into the register", lanes.repeats, 1)
    plan = isa.compare_to_register(lanes, src0.dtype, src1.dtype, cmp_mode, strides)
    call.issue(plan, (src0, src1), call.for_instruction)


def _scalar_count(
    call: VectorCall, dst: LocalTensor, src0: LocalTensor, src1_scalar: float, cmp_mode: CMPMODE, count: U32
) -> None:
    _compare(call, (dst, src0), cmp_mode, _whole_repeats(call, src0, count), None, call.scalar(src0.dtype, src1_scalar))


def _scalar_mask(
    call: VectorCall, dst: LocalTensor, src0: LocalTensor, src1_scalar: float, cmp_mode: CMPMODE, mask: Mask,
    repeat_times: U8, repeat_params: UnaryRepeatParams, is_set_mask: bool = True,
) -> None:  # fmt: skip
    strides = repeat_params.strides()
    repeats = _unmasked(call, src0, mask, repeat_times, is_set_mask)
    _compare(call, (dst, src0), cmp_mode, repeats, strides[1:], call.scalar(src0.dtype, src1_scalar))


def _get(call: VectorCall, dst: LocalTensor) -> None:
    call.issue(isa.GET_MASK, (dst,), call.for_instruction)


def _set(call: VectorCall, src: LocalTensor) -> None:
    call.issue(isa.SET_MASK, (src,), call.for_instruction)


def _issue_select(
    call: VectorCall, tensors: Tensors, bits: LocalTensor | None, lanes: Lanes, strides: tuple[Strides, ...] | None,
    choice: Choice, scalar: Any = None,
) -> None:  # fmt: skip
    if strides:
        strides = call.strides(lanes, tensors[0].dtype, strides)[: len(tensors)]
    plan = isa.select(lanes, tuple([tensor.dtype for tensor in tensors]), strides, choice)
    registers = call.registers
    if bits is None:
        call.issue(plan, tensors, scalar, registers, registers.compare)
    elif plan:
        call.issue(plan, (*tensors, bits), scalar, registers, call.memory(bits, plan.operands[-1].end))


def _through_register(call: VectorCall, value: Any) -> None:
    """Select hands over its scalar, or its bits' address, through reserved bytes of UB and the compare register."""
    for tensor, size_bytes in call.reserved(32 * value.itemsize):
        call.spoil(tensor, size_bytes)
    call.block.when_free(V, partial(call.registers.fill_compare, value))


def _select(
    call: VectorCall, conduct: VectorConduct, dst: LocalTensor, bits: LocalTensor, src0: LocalTensor,
    src1: LocalTensor | float, mode: SelMode, lanes: Lanes, strides: tuple[Strides, ...] | None,
) -> None:  # fmt: skip
    if isinstance(src1, LocalTensor) == (mode == SelMode.VSEL_TENSOR_SCALAR_MODE):
        wanted = "a scalar" if mode == SelMode.VSEL_TENSOR_SCALAR_MODE else "a tensor"
        raise Fault("bad-argument", f"Select in {mode.name} takes {wanted} as its second source")
    _expect_bits(call, bits)
    if not isinstance(src1, LocalTensor):
        scalar = call.scalar(dst.dtype, src1)
        _through_register(call, scalar)
        call.begin(conduct)
        _issue_select(call, (dst, src0), bits, lanes, strides, Choice.SCALAR, scalar)
    elif mode == SelMode.VSEL_TENSOR_TENSOR_MODE:
        _through_register(call, uint32.convert(bits.address))
        call.begin(conduct)
        _issue_select(call, (dst, src0, src1), bits, lanes, strides, Choice.TENSORS)
    else:
        needed = min(lanes.mask.bit_length(), lanes.tail if lanes.repeats == 1 else lanes.width)
        call.issue(isa.load_bits(max(-(-needed // 8), min(16, bits.room), 1)), (bits,), call.registers)
        call.begin(conduct)
        _issue_select(call, (dst, src0, src1), None, lanes, strides, Choice.BITS_IN_REGISTER)
    call.end(conduct)


def _select_count(
    call: VectorCall, dst: LocalTensor, sel_mask: LocalTensor, src0: LocalTensor, src1: LocalTensor | float,
    sel_mode: SelMode, count: U32,
) -> None:  # fmt: skip
    conduct = SELECT_TENSORS if isinstance(src1, LocalTensor) else SELECT_OTHERS
    _select(call, conduct, dst, sel_mask, src0, src1, sel_mode, call.first(width_of(dst.dtype), count), None)


def _select_mask(
    call: VectorCall, dst: LocalTensor, sel_mask: LocalTensor, src0: LocalTensor, src1: LocalTensor | float,
    sel_mode: SelMode, mask: Mask, repeat_times: Repeats, repeat_params: BinaryRepeatParams, is_set_mask: bool = True,
) -> None:  # fmt: skip
    if not is_set_mask:
        call.warn("this form of Select always sets the mask", "use the form that takes no mask")
    conduct = SELECT_OTHERS if sel_mode == SelMode.VSEL_CMPMASK_SPR else SELECT_MASKED
    lanes = call.lanes(width_of(dst.dtype), mask, repeat_times)
    _select(call, conduct, dst, sel_mask, src0, src1, sel_mode, lanes, repeat_params.strides())


def _select_scalar_in_register(
    call: VectorCall, dst: LocalTensor, sel_mask: LocalTensor, src0: LocalTensor, repeat_times: Repeats,
    repeat_params: BinaryRepeatParams,
) -> None:  # fmt: skip
    lanes = call.lanes(width_of(dst.dtype), 0, repeat_times, False)
    _expect_bits(call, sel_mask)
    _issue_select(call, (dst, src0), sel_mask, lanes, repeat_params.strides(), Choice.SCALAR_IN_REGISTER)


def _select_by_register(
    call: VectorCall, dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, repeat_times: Repeats,
    repeat_params: BinaryRepeatParams, sel_mode: SelMode,
) -> None:  # fmt: skip
    lanes, strides = call.lanes(width_of(dst.dtype), 0, repeat_times, False), repeat_params.strides()
    if sel_mode == SelMode.VSEL_CMPMASK_SPR:
        _issue_select(call, (dst, src0, src1), None, lanes, strides, Choice.BITS_IN_REGISTER)
        return
    if sel_mode == SelMode.VSEL_TENSOR_SCALAR_MODE:
        raise Fault("bad-argument", "Select of two tensors cannot be in VSEL_TENSOR_SCALAR_MODE")
    call.require_values()
    address = int(call.registers.compare.view(np.uint32)[0]) if call.has_values else RESERVED_ADDRESS
    if address >= call.block.chip.capacity(UB):
        message = f"Select takes the address of its bits from the compare register, which holds {address:#x}"
        raise Fault("out-of-bounds", message, "pass SetCmpMask a tensor that holds the address")
    bits = LocalTensor(uint8, TPosition.VECCALC, address)
    _issue_select(call, (dst, src0, src1), bits, lanes, strides, Choice.TENSORS)


compare = overloaded("compare", "Compare", _compare_count, _compare_mask, _compare_to_register)
compare_scalar = overloaded("compare_scalar", "Compares", _scalar_count, _scalar_mask)
get_cmp_mask = overloaded("get_cmp_mask", "GetCmpMask", _get)
set_cmp_mask = overloaded("set_cmp_mask", "SetCmpMask", _set)
select = overloaded("select", "Select", _select_count, _select_mask, _select_scalar_in_register, _select_by_register)
