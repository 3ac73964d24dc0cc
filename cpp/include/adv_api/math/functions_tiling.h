// The host's scratch sizes for the element-wise functions and for quantisation.
// paths: {adv_api,tiling}/math/{acos,acosh,asin,asinh,atan,atanh,axpy,ceil,clamp,cos,cosh,digamma}_tiling{,_intf}.h
// paths: {adv_api,tiling}/math/{erf,erfc,exp,floor,frac,lgamma,log,power,round,sign,sin,sinh,tan}_tiling{,_intf}.h
// paths: {adv_api,tiling}/math/{tanh,trunc,xor}_tiling{,_intf}.h {adv_api,tiling}/filter/dropout_tiling{,_intf}.h
// paths: {adv_api,tiling}/math/{fmod,fma,hypot,is_inf,is_nan,rint,sincos,where,bitwise_{and,not,or,xor}}_tiling.h
// paths: {adv_api,tiling}/math/logical_{and,ands,not,or,ors,xor}_tiling.h
// paths: {adv_api,tiling}/activation/{geglu,gelu,reglu,sigmoid,silu,swiglu,swish}_tiling{,_intf}.h
// paths: {adv_api,tiling}/index/arithprogression_tiling{,_intf}.h
// paths: {adv_api,tiling}/quantization/{ascend_{antiquant,dequant,quant},{anti,de,}quantize}_tiling{,_intf}.h
// refuses: GetFma* GetHypot* GetIsInf* GetIsNan* GetRint* GetSinCos* GetWhere*: only later chips have it
// refuses: GetBitwise* GetLogical* GetQuantize* GetDequantize* GetAntiQuantize*: only later chips have it
#pragma once
#include "../utils/calculators.h"

#define __ASCEMU_FACTOR(Name, function)                                                      \
    inline void Get##Name##TmpBufferFactorSize(const uint32_t typeSize, __ASCEMU_MULTIPLE) \
        __ASCEMU_FACTORS("tmp_factor", function, typeSize)
#define __ASCEMU_SCRATCH(Name, function)                                                            \
    inline void Get##Name##MaxMinTmpSize(__ASCEMU_SOURCE, const bool isReuseSource, __ASCEMU_SPAN) \
        __ASCEMU_BYTES("tmp_size", function, shape, typeSize, isReuseSource)                        \
    __ASCEMU_FACTOR(Name, function)

namespace AscendC {
__ASCEMU_SCRATCH(Acos, "acos")
__ASCEMU_SCRATCH(Acosh, "acosh")
__ASCEMU_SCRATCH(Asin, "asin")
__ASCEMU_SCRATCH(Asinh, "asinh")
__ASCEMU_SCRATCH(Atan, "atan")
__ASCEMU_SCRATCH(Atanh, "atanh")
__ASCEMU_SCRATCH(Axpy, "axpy")
__ASCEMU_SCRATCH(Ceil, "ceil")
__ASCEMU_SCRATCH(Clamp, "clamp")
__ASCEMU_SCRATCH(Cos, "cos")
__ASCEMU_SCRATCH(Cosh, "cosh")
__ASCEMU_SCRATCH(Digamma, "digamma")
__ASCEMU_SCRATCH(DropOut, "dropout")
__ASCEMU_SCRATCH(Erf, "erf")
__ASCEMU_SCRATCH(Erfc, "erfc")
__ASCEMU_SCRATCH(Floor, "floor")
__ASCEMU_SCRATCH(Fmod, "fmod")
__ASCEMU_SCRATCH(Frac, "frac")
__ASCEMU_SCRATCH(GeGLU, "geglu")
__ASCEMU_SCRATCH(Lgamma, "lgamma")
__ASCEMU_SCRATCH(Log, "log")
__ASCEMU_SCRATCH(Log10, "log10")
__ASCEMU_SCRATCH(Log2, "log2")
__ASCEMU_SCRATCH(ReGlu, "reglu")
__ASCEMU_SCRATCH(Sigmoid, "sigmoid")
__ASCEMU_SCRATCH(Sign, "sign")
__ASCEMU_SCRATCH(Sin, "sin")
__ASCEMU_SCRATCH(Sinh, "sinh")
__ASCEMU_SCRATCH(Tan, "tan")
__ASCEMU_SCRATCH(Tanh, "tanh")
__ASCEMU_SCRATCH(Trunc, "trunc")
__ASCEMU_SCRATCH(Xor, "xor")

inline bool GetExpMaxMinTmpSize(__ASCEMU_SOURCE, const bool isReuseSource, __ASCEMU_SPAN)
    __ASCEMU_BYTES_IF_ANY("tmp_size", "exp", shape, typeSize, isReuseSource)
__ASCEMU_FACTOR(Exp, "exp")
inline void GetSwiGLUMaxMinTmpSize(__ASCEMU_SOURCE, __ASCEMU_SPAN, const bool isReuseSource)
    __ASCEMU_BYTES("tmp_size", "swiglu", shape, typeSize, isReuseSource)
__ASCEMU_FACTOR(SwiGLU, "swiglu")
inline void GetRoundMaxMinTmpSize(__ASCEMU_PLATFORM, __ASCEMU_SOURCE, const bool isReuseSource, __ASCEMU_SPAN)
    __ASCEMU_BYTES("tmp_size", "round", shape, typeSize, isReuseSource)
inline void GetRoundTmpBufferFactorSize(__ASCEMU_PLATFORM, const uint32_t typeSize, __ASCEMU_MULTIPLE)
    __ASCEMU_FACTORS("tmp_factor", "round", typeSize)
inline void GetSiluTmpSize(__ASCEMU_SOURCE, const bool isReuseSource, __ASCEMU_SPAN)
    __ASCEMU_BYTES("tmp_size", "silu", shape, typeSize, isReuseSource)
inline void GetSwishTmpSize(__ASCEMU_SOURCE, const bool isReuseSource, __ASCEMU_SPAN)
    __ASCEMU_BYTES("tmp_size", "swish", shape, typeSize, isReuseSource)
inline void GetGeluMaxMinTmpSize(__ASCEMU_SOURCE, __ASCEMU_SPAN) __ASCEMU_BYTES("tmp_size", "gelu", shape, typeSize)
__ASCEMU_MAX_AND_MIN(Gelu, (__ASCEMU_SOURCE), "tmp_size", "gelu", shape, typeSize)
__ASCEMU_MAX_AND_MIN(DropOut, (__ASCEMU_SOURCE, const bool isReuseSource), "tmp_size", "dropout", shape, typeSize,
                     isReuseSource)
inline void GetArangeMaxMinTmpSize(__ASCEMU_SPAN) __ASCEMU_BYTES("no_scratch")
inline void GetArithProgressionMaxMinTmpSize(__ASCEMU_SPAN) __ASCEMU_BYTES("no_scratch")

inline void GetPowerMaxMinTmpSize(const TensorShape& baseShape, const TensorShape& exponentShape, const bool typeIsInt,
                                  const uint32_t typeSize, const bool /* isReuseSource */, __ASCEMU_SPAN)
    __ASCEMU_BYTES("power_tmp_size", baseShape, exponentShape, typeIsInt, typeSize)
inline void GetPowerTmpBufferFactorSize(const bool baseIsTensor, const bool expIsTensor, const bool typeIsInt,
                                        const uint32_t typeSize, __ASCEMU_MULTIPLE)
    __ASCEMU_FACTORS("power_tmp_factor", baseIsTensor, expIsTensor, typeIsInt, typeSize)

inline void GetAscendQuantMaxMinTmpSize(__ASCEMU_SOURCE, __ASCEMU_SPAN)
    __ASCEMU_BYTES("tmp_size", "quant", shape, typeSize)
inline void GetAscendQuantTmpBufferFactorSize(__ASCEMU_MULTIPLE) __ASCEMU_FACTORS("tmp_factor", "quant", 2)
inline void GetAscendDequantMaxMinTmpSize(const TensorShape& shape, const uint32_t /* typeSize */, __ASCEMU_SPAN)
    __ASCEMU_BYTES("dequant_tmp_size", shape)
inline void GetAscendDequantTmpBufferFactorSize(const TensorShape& shape, __ASCEMU_MULTIPLE)
    __ASCEMU_FACTORS("dequant_tmp_factor", shape)

#define __ASCEMU_WEIGHTS \
    const TensorShape& shape, const TensorShape& scaleShape, bool isTranspose, TensorDataType, TensorDataType output
inline void GetAscendAntiQuantMaxMinTmpSize(__ASCEMU_WEIGHTS, __ASCEMU_SPAN)
    __ASCEMU_BYTES("antiquant_tmp_size", shape, scaleShape, isTranspose, output == ge::DT_BF16)
__ASCEMU_MAX_AND_MIN(AscendAntiQuant, (__ASCEMU_WEIGHTS), "antiquant_tmp_size", shape, scaleShape, isTranspose,
                     output == ge::DT_BF16)
inline void GetAscendAntiQuantTmpBufferFactorSize(__ASCEMU_WEIGHTS, __ASCEMU_MULTIPLE)
    __ASCEMU_FACTORS("antiquant_tmp_factor", shape, scaleShape, isTranspose, output == ge::DT_BF16)
}  // namespace AscendC

#undef __ASCEMU_FACTOR
#undef __ASCEMU_SCRATCH
#undef __ASCEMU_WEIGHTS
