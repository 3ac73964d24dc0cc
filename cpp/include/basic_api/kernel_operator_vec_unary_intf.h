// Element-wise instructions with one source. The table in lang/vector/elementwise.py names them.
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
#define __ASCEMU_COPYING(Name, target)                                                                                 \
    __ASCEMU_MASKS(__ASCEMU_MASKED, uint64_t, (PrimT<T>), Name, target, CopyRepeatParams)

namespace AscendC {
#include "ascemu/elementwise/copying.h"
#include "ascemu/elementwise/unary.h"
}  // namespace AscendC

#undef __ASCEMU_COPYING
#undef __ASCEMU_UNARY
#undef __ASCEMU_MASKED
