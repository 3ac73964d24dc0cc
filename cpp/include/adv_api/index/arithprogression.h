// Making data from nothing: a progression in UB, and a constant in GM.
// paths: adv_api/index/kernel_operator_arithprogression_intf.h adv_api/utils/init_global_memory.h
#pragma once
#include "../utils/overloads.h"

namespace AscendC {
#define __ASCEMU_MAKERS(Progression, Constant)                                                                     \
    template <typename T>                                                                                          \
    inline void Progression(const LocalTensor<T>& dst, const T firstValue, const T diffValue, const int32_t count) \
    {                                                                                                              \
        __ascemu::vector("lang.adv.arange", dst, firstValue, diffValue, count);                                    \
    }                                                                                                              \
    template <typename T>                                                                                          \
    inline void Constant(const GlobalTensor<T>& dst, const uint64_t size, const T value)                           \
    {                                                                                                              \
        __ascemu::vector("lang.adv.fill", dst, size, value);                                                       \
    }
__ASCEMU_MAKERS(Arange, Fill)
__ASCEMU_MAKERS(ArithProgression, InitGlobalMemory)
#undef __ASCEMU_MAKERS
}  // namespace AscendC
