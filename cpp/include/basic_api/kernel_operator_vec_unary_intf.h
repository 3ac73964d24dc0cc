// Element-wise instructions with one source.
// refuses: Neg: dav-2201 has no such instruction
#pragma once
#include <ascemu/vector_forms.h>
#include "kernel_struct_unary.h"
#include "kernel_tensor.h"

#define __ASCEMU_MASKED(MASK, lanes, Name, target, Params)                                                             \
    template <typename T, bool isSetMask = true>                                                                       \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, MASK, const uint8_t repeatTime,             \
                     const Params& repeatParams)                                                                       \
    { __ascemu::vector(target, dst, src, lanes, repeatTime, repeatParams, isSetMask); }
#define __ASCEMU_UNARY(Name, target)                                                                                   \
    __ASCEMU_OPEN_MASKS(__ASCEMU_MASKED, (PrimT<T>), Name, target, UnaryRepeatParams)                                  \
    template <typename T>                                                                                              \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int32_t& count)                       \
    { __ascemu::vector(target, dst, src, count); }

namespace AscendC {
__ASCEMU_UNARY(Abs, "lang.abs")
__ASCEMU_UNARY(Exp, "lang.exp")
__ASCEMU_UNARY(Ln, "lang.ln")
__ASCEMU_UNARY(Not, "lang.bitwise_not")
__ASCEMU_UNARY(Reciprocal, "lang.reciprocal")
__ASCEMU_UNARY(Relu, "lang.relu")
__ASCEMU_UNARY(Rsqrt, "lang.rsqrt")
__ASCEMU_UNARY(Sqrt, "lang.sqrt")
__ASCEMU_MASKS(__ASCEMU_MASKED, uint64_t, (PrimT<T>), Copy, "lang.vector.copy", CopyRepeatParams)
}  // namespace AscendC

#undef __ASCEMU_UNARY
#undef __ASCEMU_MASKED
