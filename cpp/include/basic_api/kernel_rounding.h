// Rounding helpers that come with the Matmul library, and that many kernels borrow.
#pragma once
#include "kernel_utils.h"

namespace AscendC {

#define __ASCEMU_ROUNDING(Quotient, Multiple)                                   \
    template <typename T>                                                       \
    constexpr T Quotient(T num1, T num2) { return num2 ? (num1 + num2 - 1) / num2 : 0; } \
    template <typename T>                                                       \
    constexpr T Multiple(T num1, T num2) { return Quotient<T>(num1, num2) * num2; }
__ASCEMU_ROUNDING(Ceil, CeilAlign)
__ASCEMU_ROUNDING(CeilT, CeilAlignT)
#undef __ASCEMU_ROUNDING
template <typename T>
constexpr T Align(T num1, T num2) { return CeilAlignT(num1, num2); }

// As on the card, these work in 16 bits.
inline uint16_t CeilDiv(uint16_t num1, uint16_t num2) { return CeilT<int>(num1, num2); }
inline uint16_t CeilAlign(uint16_t num1, uint16_t num2) { return CeilAlignT<int>(num1, num2); }

}  // namespace AscendC
