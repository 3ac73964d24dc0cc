"""The mask register and the saturation flags."""

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware.dtypes import DataType
from ascemu.emulator.hardware.widths import I32
from ascemu.emulator.isa.vector.lanes import FULL_MASK, REPEAT_BYTES, check_range
from ascemu.emulator.isa.vector.rounding import Saturation
from ascemu.lang.vector._context import VectorCall, mask_bits
from ascemu.lang.vector._forms import overloaded
from ascemu.lang.vector.params import MaskMode, SaturationMode

__all__ = [
    "get_saturation_flag", "reset_mask", "set_mask_count", "set_mask_norm", "set_saturation_flag", "set_vector_mask",
]  # fmt: skip


def _set(call: VectorCall, bits: int) -> None:
    """Anything short of all 128 bits is a change, since the next kernel may work in 16-bit lanes."""
    everything = bits == FULL_MASK and not call.counter_mode
    call.set_mask(bits, not everything)


def _leading(call: VectorCall, length: int, dtype: DataType) -> int:
    """A whole repeat of any type but a 32-bit one fills the register."""
    return FULL_MASK if length == 8 * REPEAT_BYTES // dtype.bits != 64 else mask_bits(call.name, length)


def _length(call: VectorCall, length: I32, dtype: DataType, mode: MaskMode = MaskMode.NORMAL) -> None:
    check_range(call.name, "length", length, 2**31 - 1)
    _set(call, length if mode == MaskMode.COUNTER else _leading(call, length, dtype))


def _words(call: VectorCall, mask_high: int, mask_low: int, dtype: DataType, mode: MaskMode = MaskMode.NORMAL) -> None:
    if mode == MaskMode.COUNTER and mask_high:
        raise Fault("bad-argument", f"in counter mode SetVectorMask's high word must be 0, not {mask_high}")
    _set(call, mask_bits(call.name, (mask_low, mask_high)))


def _counter(call: VectorCall) -> None:
    call.set_mode(True)


def _normal(call: VectorCall) -> None:
    call.set_mode(False)


def _reset(call: VectorCall) -> None:
    call.set_mask(FULL_MASK)


def _set_saturation(call: VectorCall, mode: SaturationMode, enable_sat: bool) -> None:
    flags = list(call.saturation)
    flags[mode] = enable_sat
    call.block.registers.saturation = Saturation(*flags)


def _get_saturation(call: VectorCall, mode: SaturationMode) -> bool:
    return call.saturation[mode]


set_vector_mask = overloaded("set_vector_mask", "SetVectorMask", _length, _words)
set_mask_count = overloaded("set_mask_count", "SetMaskCount", _counter)
set_mask_norm = overloaded("set_mask_norm", "SetMaskNorm", _normal)
reset_mask = overloaded("reset_mask", "ResetMask", _reset)
set_saturation_flag = overloaded("set_saturation_flag", "SetSaturationFlag", _set_saturation)
get_saturation_flag = overloaded("get_saturation_flag", "GetSaturationFlag", _get_saturation)
