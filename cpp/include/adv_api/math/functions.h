// The other paths of the element-wise mathematics, which is declared in lang/adv, and what later chips add to it.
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
#include "ascemu/library/math/kernel.h"
