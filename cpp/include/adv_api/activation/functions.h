// The library's element-wise activations.
// paths: adv_api/activation/{geglu,gelu,reglu,sigmoid,silu,swiglu,swish}.h
// paths: adv_api/activation/kernel_operator_{geglu,gelu,reglu,sigmoid,silu,swiglu,swish}_intf.h
// paths: lib/sigmoid/{sigmoid,kernel_operator_sigmoid_intf}.h
#pragma once
#include "../utils/overloads.h"

namespace AscendC {
__ASCEMU_LIBRARY_UNARY(Sigmoid, sigmoid)
__ASCEMU_ELEMENTWISE(__ASCEMU_WITHOUT_SCRATCH, Silu, silu, (const LocalTensor<T>& src), src)
__ASCEMU_LIBRARY_BINARY(GeGLU, geglu)
__ASCEMU_LIBRARY_BINARY(ReGlu, reglu)
__ASCEMU_ELEMENTWISE(__ASCEMU_LIBRARY, SwiGLU, swiglu,
                     (const LocalTensor<T>& src0, const LocalTensor<T>& src1, const float& scalarValue), src0, src1,
                     scalarValue)

template <typename T, bool isReuseSource = false>
inline void Swish(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t dataSize, const T scalarValue)
{
    __ascemu::vector("lang.adv.swish is_reuse_source", dst, src, scalarValue, dataSize, isReuseSource);
}

#define __ASCEMU_GELU(Name, target)                                                                           \
    __ASCEMU_LIBRARY(                                                                                         \
        (template <typename T, bool highPrecision = false, bool highPerformance = false> inline void Name),   \
        (const LocalTensor<T>& dst, const LocalTensor<T>& src), (, const uint32_t dataSize),                  \
        target " high_precision high_performance", dst, src, dataSize, highPrecision, highPerformance)
__ASCEMU_GELU(Gelu, "lang.adv.gelu")
__ASCEMU_GELU(FasterGelu, "lang.adv.faster_gelu")
__ASCEMU_GELU(FasterGeluV2, "lang.adv.faster_gelu_v2")
#undef __ASCEMU_GELU
}  // namespace AscendC
