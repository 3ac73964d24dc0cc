// Element-wise instructions with a source and a scalar. The table in lang/vector/elementwise.py names them.
// paths: basic_api/kernel_operator_vec_ternary_scalar_intf.h
// refuses: Subs Divs Ands Ors MulsCast FusedMulsCast: dav-2201 has no such instruction
#pragma once
#include <ascemu/vector_forms.h>
#include "kernel_struct_unary.h"
#include "kernel_tensor.h"

// `more` and `passed` are a last parameter and its argument, each after a comma, or nothing.
#define __ASCEMU_MASKED(MASK, lanes, Name, target, head, Source, more, passed)                                         \
    template <__ASCEMU_BARE head, bool isSetMask = true>                                                               \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src, const PrimT<Source>& scalarValue,      \
                     MASK, const uint8_t repeatTime, const UnaryRepeatParams& repeatParams __ASCEMU_BARE more)         \
    {                                                                                                                  \
        __ascemu::vector(target, dst, src, scalarValue, lanes, repeatTime, repeatParams,                               \
                         isSetMask __ASCEMU_BARE passed);                                                              \
    }
#define __ASCEMU_FORMS(Name, target, head, more, passed)                                                               \
    __ASCEMU_OPEN_MASKS(__ASCEMU_MASKED, (PrimT<T>), Name, target, head, T, more, passed)                              \
    template <__ASCEMU_BARE head, bool isSetMask = true>                                                               \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const PrimT<T>& scalarValue,                \
                     const int32_t& count)                                                                             \
    {                                                                                                                  \
        if constexpr (isSetMask) __ascemu::vector(target, dst, src, scalarValue, count);                               \
        else __ascemu::vector(target, dst, src, scalarValue, count, false);                                            \
    }
// The scalar's type may be named after the tensors'.
#define __ASCEMU_WITH_MORE(Name, target, more, passed)                                                                 \
    __ASCEMU_FORMS(Name, target, (typename T), more, passed)                                                           \
    __ASCEMU_FORMS(Name, target, (typename T, typename U), more, passed)
#define __ASCEMU_WITH_SCALAR(Name, target) __ASCEMU_WITH_MORE(Name, target, (), ())
#define __ASCEMU_ROUNDING_SHIFT(Name, target) __ASCEMU_WITH_MORE(Name, target, (, bool roundEn = false), (, roundEn))
#define __ASCEMU_MIXED_WITH_SCALAR(Name, target)                                                                       \
    __ASCEMU_OPEN_MASKS(__ASCEMU_MASKED, (PrimT<T>, PrimT<U>), Name, target, (typename T, typename U), U, (), ())      \
    template <typename T, typename U>                                                                                  \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, const PrimT<U>& scalarValue,                \
                     const int32_t& count)                                                                             \
    { __ascemu::vector(target, dst, src, scalarValue, count); }

namespace AscendC {
#include "ascemu/elementwise/mixed_with_scalar.h"
#include "ascemu/elementwise/rounding_shift.h"
#include "ascemu/elementwise/with_scalar.h"
}  // namespace AscendC

#undef __ASCEMU_MIXED_WITH_SCALAR
#undef __ASCEMU_ROUNDING_SHIFT
#undef __ASCEMU_WITH_SCALAR
#undef __ASCEMU_WITH_MORE
#undef __ASCEMU_FORMS
#undef __ASCEMU_MASKED
