// The library's element-wise mathematics.
// paths: adv_api/math/{acos,acosh,asin,asinh,atan,atanh,axpy,ceil,clamp,cos,cosh,digamma,erf,erfc,exp,floor,fmod}.h
// paths: adv_api/math/{frac,lgamma,log,power,round,sign,sin,sinh,tan,tanh,trunc,xor}.h
// paths: adv_api/math/kernel_operator_{acos,acosh,asin,asinh,atan,atanh,axpy,ceil,clamp,cos,cosh,digamma,erf}_intf.h
// paths: adv_api/math/kernel_operator_{erfc,exp,floor,frac,lgamma,log,power,round,sign,sin,sinh,tan,tanh}_intf.h
// paths: adv_api/math/kernel_operator_{trunc,xor}_intf.h adv_api/math/{atan,clamp,cos,erf,fmod,sin,tanh}_utils.h
// paths: adv_api/math/{fma,is_inf,is_nan,philox,rint,sincos,bitwise_{and,not,or,xor}}{,_utils}.h
// paths: adv_api/math/logical_{and,ands,not,or,ors,xor}{,_utils}.h adv_api/math/{hypot,is_finite,where}.h
// refuses: Clamp ClampConfig Fma FmaConfig Hypot IsFinite IsInf IsInfConfig IsNan IsNanConfig: only later chips have it
// refuses: Philox* Rint RintConfig SinCos SinCosConfig Where: only later chips have it
// refuses: BitwiseAnd* BitwiseNot* BitwiseOr* BitwiseXor*: only later chips have it
// refuses: LogicalAnd* LogicalNot* LogicalOr* LogicalXor*: only later chips have it
// refuses: AtanAlgo AtanConfig CosAlgo CosConfig ErfAlgo ErfConfig FmodAlgo FmodConfig: only later chips have it
// refuses: PowerAlgo PowerConfig SinAlgo SinConfig TanhAlgo TanhConfig: only later chips have it
// refuses: DEFAULT_{BITWISE,LOGICAL,IS}_* DEFAULT_{CLAMP,FMA,FMOD,RINT,SINCOS,TANH}_CONFIG: only later chips have it
// refuses: default{Atan,Cos,Erf,Sin}Config FMOD_ITERATION_NUM_MAX PHILOX_*: only later chips have it
#pragma once
#include "../utils/overloads.h"

namespace AscendC {
__ASCEMU_LIBRARY_UNARY(Acos, acos)
__ASCEMU_LIBRARY_UNARY(Acosh, acosh)
__ASCEMU_LIBRARY_UNARY(Asin, asin)
__ASCEMU_LIBRARY_UNARY(Asinh, asinh)
__ASCEMU_LIBRARY_UNARY(Atan, atan)
__ASCEMU_LIBRARY_UNARY(Atanh, atanh)
__ASCEMU_LIBRARY_UNARY(Ceil, ceil)
__ASCEMU_LIBRARY_UNARY(Cos, cos)
__ASCEMU_LIBRARY_UNARY(Cosh, cosh)
__ASCEMU_LIBRARY_UNARY(Digamma, digamma)
__ASCEMU_LIBRARY_UNARY(Erf, erf)
__ASCEMU_LIBRARY_UNARY(Erfc, erfc)
__ASCEMU_LIBRARY_UNARY(Floor, floor)
__ASCEMU_LIBRARY_UNARY(Frac, frac)
__ASCEMU_LIBRARY_UNARY(Lgamma, lgamma)
__ASCEMU_LIBRARY_UNARY(Log2, log2)
__ASCEMU_LIBRARY_UNARY(Round, round)
__ASCEMU_LIBRARY_UNARY(Sign, sign)
__ASCEMU_LIBRARY_UNARY(Sin, sin)
__ASCEMU_LIBRARY_UNARY(Sinh, sinh)
__ASCEMU_LIBRARY_UNARY(Tan, tan)
__ASCEMU_LIBRARY_UNARY(Tanh, tanh)
__ASCEMU_LIBRARY_UNARY(Trunc, trunc)
__ASCEMU_ELEMENTWISE(__ASCEMU_WITHOUT_SCRATCH, Log, log, (const LocalTensor<T>& src), src)
__ASCEMU_ELEMENTWISE(__ASCEMU_WITHOUT_SCRATCH, Log10, log10, (const LocalTensor<T>& src), src)

__ASCEMU_LIBRARY_BINARY(Fmod, fmod)
__ASCEMU_LIBRARY_BINARY(Power, power)
__ASCEMU_LIBRARY_BINARY(Xor, xor)
__ASCEMU_ELEMENTWISE(__ASCEMU_LIBRARY, Power, power, (const LocalTensor<T>& src0, const T& src1), src0, src1)
__ASCEMU_ELEMENTWISE(__ASCEMU_LIBRARY, Power, power, (const T& src0, const LocalTensor<T>& src1), src0, src1)

#define __ASCEMU_CLAMP(Name, target)                                                                 \
    __ASCEMU_LIBRARY(__ASCEMU_REUSING(Name), (const LocalTensor<T>& dst, const LocalTensor<T>& src), \
                     (, const T scalar, const uint32_t calCount), target " is_reuse_source", dst, src, scalar, \
                     calCount, isReuseSource)
__ASCEMU_CLAMP(ClampMax, "lang.adv.clamp_max")
__ASCEMU_CLAMP(ClampMin, "lang.adv.clamp_min")
#undef __ASCEMU_CLAMP

__ASCEMU_WITH_SCRATCH((template <typename T, typename U, bool isReuseSource = false> inline void Axpy),
                      (const LocalTensor<T>& dst, const LocalTensor<U>& src, const U scalarValue),
                      (, const uint32_t calCount), "lang.adv.axpy is_reuse_source", dst, src, scalarValue, calCount,
                      isReuseSource)

__ASCEMU_LIBRARY((template <typename T, uint8_t taylorExpandLevel, bool isReuseSource = false> inline void Exp),
                 (const LocalTensor<T>& dst, const LocalTensor<T>& src), (, const uint32_t calCount),
                 "lang.adv.exp is_reuse_source", dst, src, calCount, taylorExpandLevel, isReuseSource)
}  // namespace AscendC
