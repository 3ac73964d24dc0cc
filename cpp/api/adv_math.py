"""The library's element-wise math, activations and quantisation."""

from functools import partial
from typing import Any

from ascemu.cpp.api._overloads import Lazy, overloads
from ascemu.cpp.family import Family

api = Family()
adv = Lazy("ascemu.lang.adv")
bind = partial(overloads, api)

_HEAD = "typename T, bool is_reuse_source = false"
_COUNT = "?uint32_t count"
_UNARY = (
    "Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Digamma Erf Erfc Floor Frac Lgamma Log2 Round Sigmoid Sign Sin "
    "Sinh Tan Tanh Trunc"
)
for _name in _UNARY.split():
    bind(_name, _HEAD, f"[T] dst, [T] src, ?TMP, {_COUNT}", getattr(adv, _name.lower()))
for _name in ("Log", "Log10", "Silu"):
    bind(_name, _HEAD, f"[T] dst, [T] src, {_COUNT}", getattr(adv, _name.lower()))
for _name in ("Fmod", "GeGLU", "Power", "ReGlu", "Xor"):
    bind(_name, _HEAD, f"[T] dst, [T] src0, [T] src1, ?TMP, {_COUNT}", getattr(adv, _name.lower()))
bind("Power", _HEAD, f"[T] dst, [T] src0, const T& src1, ?TMP, {_COUNT}", adv.power)
bind("Power", _HEAD, f"[T] dst, const T& src0, [T] src1, ?TMP, {_COUNT}", adv.power)
bind("ClampMax", _HEAD, "[T] dst, [T] src, ?TMP, T scalar, uint32_t count", adv.clamp_max)
bind("ClampMin", _HEAD, "[T] dst, [T] src, ?TMP, T scalar, uint32_t count", adv.clamp_min)
bind("Swish", _HEAD, "[T] dst, [T] src, uint32_t count, T scalar", adv.swish)
bind("SwiGLU", _HEAD, f"[T] dst, [T] src0, [T] src1, float beta, ?TMP, {_COUNT}", adv.swiglu)
bind(
    "Axpy",
    "typename T, typename U, bool is_reuse_source = false",
    "[T] dst, [U] src, U scalar, TMP, uint32_t count",
    adv.axpy,
)
bind(
    "Exp",
    "typename T, uint8_t taylor_expand_level, bool is_reuse_source = false",
    "[T] dst, [T] src, ?TMP, uint32_t count",
    adv.exp,
)
for _name, _function in {"Gelu": adv.gelu, "FasterGelu": adv.faster_gelu, "FasterGeluV2": adv.faster_gelu_v2}.items():
    bind(
        _name,
        "typename T, bool high_precision = false, bool high_performance = false",
        "[T] dst, [T] src, ?TMP, uint32_t count",
        _function,
    )
for _name in ("Arange", "ArithProgression"):
    bind(_name, "typename T", "[T] dst, T first_value, T diff_value, int32_t count", adv.arange)
for _name in ("Fill", "InitGlobalMemory"):
    bind(_name, "typename T", "const GlobalTensor<T>& dst, uint64_t size, T value", adv.fill)

api.struct(
    "AscendQuantConfig",
    "uint32_t calcCount; uint32_t offsetCount; uint32_t scaleCount; uint32_t workLocalSize",
    adv.QuantConfig,
)
api.text("inline constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG = {0, 0, 0, 0};")
for _factors in (
    f"float scale, float offset, {_COUNT}",
    "[T] scale, T offset, ?uint32_t scale_count + uint32_t count",
    "[T] scale, [T] offset, ?uint32_t scale_count + uint32_t offset_count + uint32_t count",
):
    bind(
        "AscendQuant",
        "typename T, bool reuse_source = false, const AscendQuantConfig& config = ASCEND_QUANT_DEFAULT_CFG",
        f"[int8_t] dst, [T] src, ?TMP, {_factors}",
        adv.quant,
    )


def _dequant(mode: str, **arguments: Any) -> None:
    adv.dequant(**arguments, multi_row=mode == "DEQUANT_WITH_MULTI_ROW")


api.enum("DeQuantMode", "DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW", base="uint8_t")
api.struct("DequantParams", "uint32_t m; uint32_t n; uint32_t calCount", adv.DequantParams, aggregate=True)
for _rest in (
    "[U] deq_scale, ?TMP, DequantParams params",
    "[U] deq_scale, ?TMP, ?uint32_t params",
    "U deq_scale, ?TMP, DequantParams params",
):
    bind(
        "AscendDequant",
        "typename T, typename U, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW",
        f"[T] dst, [int32_t] src, {_rest}",
        _dequant,
    )

api.struct(
    "AntiQuantShapeInfo",
    "uint32_t offsetHeight; uint32_t offsetWidth; uint32_t scaleHeight; uint32_t scaleWidth",
    adv.AntiQuantShapeInfo,
    aggregate=True,
)
for _factors in ("[U] offset, [U] scale, ?TMP", "[U] scale, TMP", "U offset, U scale, ?TMP", "U scale, TMP"):
    bind(
        "AscendAntiQuant",
        "typename T, typename U, bool is_transpose",
        f"[U] dst, [T] src, {_factors}, uint32_t k, const AntiQuantShapeInfo& shape_info = {{}}",
        partial(adv.antiquant, offset=None),
    )

api.refuse(
    "SoftmaxFlash BatchNorm GroupNorm ReduceXorSum",
    "this function of the vector library has not been written",
)
api.refuse(
    "Quantize Dequantize AntiQuantize Where Hypot Fma SinCos Rint IsNan IsInf IsFinite PhiloxRandom",
    "only later chips have it",
)
