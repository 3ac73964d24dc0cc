// The host's scratch sizes for quantisation, and the other paths of those for the element-wise functions.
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
#include "ascemu/library/activation/host.h"
#include "ascemu/library/filter/host.h"
#include "ascemu/library/index/host.h"
#include "ascemu/library/math/host.h"

namespace AscendC {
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

#undef __ASCEMU_WEIGHTS
