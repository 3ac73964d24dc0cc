"""Vector instructions: masks, element-wise operations, casts, comparisons and selection."""

from collections.abc import Callable
from typing import Any

import attrs

from ascemu import lang
from ascemu.cpp.family import Family
from ascemu.emulator.errors import Fault

api = Family()


def tensors(names: str, element: str = "T") -> str:
    return ", ".join(f"const LocalTensor<{element}>& {name}" for name in names.split())


def masks(*elements: str) -> tuple[str, str]:
    """Both kinds of mask parameter. A repeat of 32-bit elements has one word, and C++ may pass no more."""
    narrow = " && ".join(f"sizeof(PrimT<{element}>) < 4" for element in elements)
    return "uint64_t mask", f"const uint64_t mask[{narrow} ? 2 : 1]"


def record(make: type[Any]) -> Callable[..., Any]:
    """Makes a record from a struct that also has fields which the hardware no longer reads."""
    return lambda **fields: make(**{name: fields[name] for name in attrs.fields_dict(make)})


api.enum("RoundMode", lang.RoundMode, base="uint8_t")
api.enum("CMPMODE", lang.CMPMODE, base="uint8_t")
api.enum("SELMODE", lang.SelMode, base="uint8_t")
api.enum("MaskMode", lang.MaskMode, base="uint8_t")
api.enum("SaturationMode", lang.SaturationMode, base="uint8_t")
RETIRED = "uint32_t blockNumber = 8; bool repeatStrideMode; bool strideSizeMode"
api.struct(
    "UnaryRepeatParams",
    "uint16_t dstBlkStride = 1; uint16_t srcBlkStride = 1; uint8_t dstRepStride = 8; uint8_t srcRepStride = 8;"
    f" bool halfBlock; {RETIRED}",
    record(lang.UnaryRepeatParams),
    counts=(4, 5),
)
api.struct(
    "BinaryRepeatParams",
    "uint8_t dstBlkStride = 1; uint8_t src0BlkStride = 1; uint8_t src1BlkStride = 1; uint8_t dstRepStride = 8;"
    f" uint8_t src0RepStride = 8; uint8_t src1RepStride = 8; {RETIRED}",
    record(lang.BinaryRepeatParams),
    counts=(6,),
)
api.struct(
    "CopyRepeatParams",
    "uint16_t dstStride = 1; uint16_t srcStride = 1; uint16_t dstRepeatSize = 8; uint16_t srcRepeatSize = 8",
    lang.CopyRepeatParams,
)
api.struct(
    "VdeqInfo",
    "float vdeqScale[16]; int16_t vdeqOffset[16]; bool vdeqSignMode[16]",
    lambda vdeq_scale, vdeq_offset, vdeq_sign_mode: lang.VdeqInfo(vdeq_scale, vdeq_offset, vdeq_sign_mode),
)

api.function("void SetMaskCount()", lang.set_mask_count)
api.function("void SetMaskNorm()", lang.set_mask_norm)
api.function("void ResetMask()", lang.reset_mask)
for _value in ("int32_t len", "uint64_t maskHigh, uint64_t maskLow"):
    api.function(
        f"template <typename T, MaskMode mode = MaskMode::NORMAL> void SetVectorMask({_value})",
        lambda *value, t, mode: lang.set_vector_mask(*value, t, mode),
    )


def _control_bit(start_bit: int, end_bit: int) -> lang.SaturationMode:
    if not start_bit == end_bit == 48:
        raise Fault("bad-argument", f"of CTRL this chip offers bit 48, not bits {start_bit} to {end_bit}")
    return lang.SaturationMode.FLOAT


api.function(
    "template <SaturationMode mode> void SetSaturationFlag(bool enableSat)",
    lambda on, mode: lang.set_saturation_flag(mode, on),
)
api.function("template <SaturationMode mode> bool GetSaturationFlag()", lang.get_saturation_flag)
_BITS = "template <int8_t startBit, int8_t endBit>"
api.function(
    f"{_BITS} void SetCtrlSpr(int64_t value)",
    lambda value, **bits: lang.set_saturation_flag(_control_bit(**bits), not value),
)
api.function(f"{_BITS} int64_t GetCtrlSpr()", lambda **bits: int(not lang.get_saturation_flag(_control_bit(**bits))))
api.function(f"{_BITS} void ResetCtrlSpr()", lambda **bits: lang.set_saturation_flag(_control_bit(**bits), False))
api.within("AscendC::AscendCUtils").function(
    "void SetOverflow(uint64_t ctrlValue)",
    lambda value: lang.set_saturation_flag(lang.SaturationMode.FLOAT, value != 1),
)

_BY_BITS = ("Compare", "Compares", "CompareScalar", "Select")  # their U holds bits, and has no say in the mask
_SETS = "bool isSetMask = true"
UNARY = "uint8_t repeatTime, const UnaryRepeatParams& repeatParams"
BINARY = "uint8_t repeatTime, const BinaryRepeatParams& repeatParams"


def _elementwise(
    name: str, function: Callable[..., Any], types: str, operands: str, repeats: str, count_sets: bool = False
) -> None:
    """The count form and both mask forms."""
    head = ", ".join(f"typename {element}" for element in types.split())
    api.function(f"template <{head}{f', {_SETS}' * count_sets}> void {name}({operands}, int32_t count)", function)
    for mask in masks(*(types.split() if name not in _BY_BITS else "T")):
        api.function(f"template <{head}, {_SETS}> void {name}({operands}, {mask}, {repeats})", function)


for _name, _function in {
    "Abs": lang.abs, "Exp": lang.exp, "Ln": lang.ln, "Sqrt": lang.sqrt, "Rsqrt": lang.rsqrt,
    "Reciprocal": lang.reciprocal, "Relu": lang.relu, "Not": lang.bitwise_not,
}.items():  # fmt: skip
    _elementwise(_name, _function, "T", tensors("dst src"), UNARY)
for _name, _function in {
    "Add": lang.add, "Sub": lang.sub, "Mul": lang.mul, "Div": lang.div, "Max": lang.max, "Min": lang.min,
    "And": lang.bitwise_and, "Or": lang.bitwise_or, "AddRelu": lang.add_relu, "SubRelu": lang.sub_relu,
    "FusedMulAdd": lang.fused_mul_add, "MulAddRelu": lang.fused_mul_add_relu,
    "FusedMulAddRelu": lang.fused_mul_add_relu,
}.items():  # fmt: skip
    _elementwise(_name, _function, "T", tensors("dst src0 src1"), BINARY)
for _name, _function in {
    "MulAddDst": lang.mul_add_dst, "AddReluCast": lang.add_relu_cast, "SubReluCast": lang.sub_relu_cast,
    "MulCast": lang.mul_cast, "AddDeqRelu": lang.add_deq_relu,
}.items():  # fmt: skip
    _elementwise(_name, _function, "T U", f"{tensors('dst')}, {tensors('src0 src1', 'U')}", BINARY)
for _mask in masks("int32_t"):
    _operands = f"{tensors('dst', 'half')}, {tensors('src0 src1', 'int32_t')}"
    api.function(f"template <bool isSetMask> void AddDeqRelu({_operands}, {_mask}, {BINARY})", lang.add_deq_relu)
_WITH_SCALAR = f"{tensors('dst src')}, PrimT<T> scalar"
for _name, _function in {
    "Adds": lang.adds, "Muls": lang.muls, "Maxs": lang.maxs, "Mins": lang.mins, "LeakyRelu": lang.leaky_relu,
    "ShiftLeft": lang.shift_left, "ShiftRight": lang.shift_right,
}.items():  # fmt: skip
    _elementwise(_name, _function, "T", _WITH_SCALAR, UNARY, count_sets=True)
_elementwise("Axpy", lang.axpy, "T U", f"{tensors('dst')}, {tensors('src', 'U')}, PrimT<U> scalar", UNARY)
_elementwise(
    "Duplicate",
    lang.duplicate,
    "T",
    f"{tensors('dst')}, PrimT<T> scalar",
    "uint8_t repeatTime, uint16_t dstBlockStride, uint8_t dstRepeatStride",
)
for _mask in masks("T"):
    api.function(
        f"template <typename T, {_SETS}> void ShiftRight({_WITH_SCALAR}, {_mask}, {UNARY}, bool roundEn)",
        lambda *args, is_set_mask: lang.shift_right(*args[:-1], is_set_mask, args[-1]),
    )
    api.function(
        f"template <typename T, {_SETS}> void Copy({tensors('dst src')}, {_mask}, uint8_t repeatTime,"
        " const CopyRepeatParams& repeatParams)",
        lang.copy,
    )

_CONVERTED = f"{tensors('dst')}, {tensors('src', 'U')}"
_elementwise("Cast", lang.cast, "T U", f"{_CONVERTED}, RoundMode roundMode", UNARY)
for _name in ("CastDequant", "CastDeq"):
    _choices = "bool isVecDeq = true, bool halfBlock = true"
    api.function(f"template <typename T, typename U, {_choices}> void {_name}({_CONVERTED}, uint32_t n)", lang.cast_deq)
    for _mask in masks("U"):
        _head = f"template <typename T, typename U, {_SETS}, {_choices}>"
        api.function(f"{_head} void {_name}({_CONVERTED}, {_mask}, {UNARY})", lang.cast_deq)
api.function("void SetDeqScale(half scale)", lang.set_deq_scale)
api.function("void SetDeqScale(float scale, int16_t offset, bool signMode)", lang.set_deq_scale)
api.function(f"template <typename T> void SetDeqScale({tensors('vdeq')}, const VdeqInfo& info)", lang.set_deq_scale)

_BITS_OF = tensors("dst", "U")
_elementwise("Compare", lang.compare, "T U", f"{_BITS_OF}, {tensors('src0 src1')}, CMPMODE cmpMode", BINARY)
for _name in ("Compares", "CompareScalar"):
    _operands = f"{_BITS_OF}, {tensors('src0')}, PrimT<T> scalar, CMPMODE cmpMode"
    _elementwise(_name, lang.compare_scalar, "T U", _operands, UNARY)
for _mask in masks("T"):
    api.function(
        f"template <typename T, {_SETS}> void Compare({tensors('src0 src1')}, CMPMODE cmpMode, {_mask},"
        " const BinaryRepeatParams& repeatParams)",
        lang.compare,
    )
api.function(f"template <typename T> void GetCmpMask({tensors('dst')})", lang.get_cmp_mask)
api.function(f"template <typename T> void SetCmpMask({tensors('src')})", lang.set_cmp_mask)
_SELECTED = f"{tensors('dst')}, {tensors('selMask', 'U')}, {tensors('src0')}"
for _second in (tensors("src1"), "PrimT<T> src1"):
    _elementwise("Select", lang.select, "T U", f"{_SELECTED}, {_second}, SELMODE selMode", BINARY)
api.function(f"template <typename T, typename U> void Select({_SELECTED}, {BINARY})", lang.select)
api.function(f"template <typename T, SELMODE selMode> void Select({tensors('dst src0 src1')}, {BINARY})", lang.select)

api.refuse(
    "Scatter MrgSort4 RpSort16 ProposalConcat ProposalExtract VectorPadding Subs Divs Ands Ors Neg Prelu Mull MulsCast "
    "AbsSub ExpSub Truncate Interleave DeInterleave",
    "dav-2201 has no such instruction",
)
