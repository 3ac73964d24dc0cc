// Element-wise instructions with two sources, which the table in lang/vector/elementwise.py names, and their operators.
// paths: basic_api/kernel_operator_vec_mulcast_intf.h
// refuses: Prelu Mull AbsSub FusedAbsSub ExpSub FusedExpSub: dav-2201 has no such instruction
#pragma once
#include <ascemu/vector_forms.h>
#include "kernel_struct_binary.h"
#include "kernel_tensor.h"

#define __ASCEMU_MASKED(MASK, lanes, Name, target, head, Source)                                                       \
    template <__ASCEMU_BARE head, bool isSetMask = true>                                                               \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src0, const LocalTensor<Source>& src1,      \
                     MASK, const uint8_t repeatTime, const BinaryRepeatParams& repeatParams)                           \
    { __ascemu::vector(target, dst, src0, src1, lanes, repeatTime, repeatParams, isSetMask); }
#define __ASCEMU_FORMS(Name, target, head, Source, Count)                                                              \
    __ASCEMU_OPEN_MASKS(__ASCEMU_MASKED, (PrimT<T>, PrimT<Source>), Name, target, head, Source)                        \
    template <__ASCEMU_BARE head>                                                                                      \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& src0, const LocalTensor<Source>& src1,      \
                     const Count count)                                                                                \
    { __ascemu::vector(target, dst, src0, src1, count); }
#define __ASCEMU_BINARY(Name, target) __ASCEMU_FORMS(Name, target, (typename T), T, int32_t&)
#define __ASCEMU_MIXED_BINARY(Name, target) __ASCEMU_FORMS(Name, target, (typename T, typename U), U, int32_t&)
#define __ASCEMU_CASTING_BINARY(Name, target) __ASCEMU_FORMS(Name, target, (typename T, typename U), U, uint32_t)
#define __ASCEMU_DEQUANTIZING(MASK, lanes, Name)                                                                       \
    template <bool isSetMask = true>                                                                                   \
    inline void Name(const LocalTensor<half>& dst, const LocalTensor<int32_t>& src0, const LocalTensor<int32_t>& src1, \
                     MASK, const uint8_t repeatTime, const BinaryRepeatParams& repeatParams)                           \
    { Name<half, int32_t, isSetMask>(dst, src0, src1, mask, repeatTime, repeatParams); }
#define __ASCEMU_OPERATOR(symbol)                                                                                      \
    template <typename T>                                                                                              \
    inline __ascemu::Expression<LocalTensor<T>> operator symbol(const LocalTensor<T>& a, const LocalTensor<T>& b)      \
    { return {#symbol, a, b}; }

namespace __ascemu {
// What `src0 + src1` is until a tensor is assigned it.
template <typename Tensor>
struct Expression {
    using __ascemu_expression = void;
    const char* symbol;
    Tensor first, second;
    template <typename Destination>
    void into(const Destination& dst) const { vector("cpp.api.vector.apply_operator", symbol, dst, first, second); }
};
}  // namespace __ascemu

namespace AscendC {
#include "ascemu/elementwise/binary.h"
#include "ascemu/elementwise/casting_binary.h"
#include "ascemu/elementwise/mixed_binary.h"
__ASCEMU_BINARY(FusedMulAddRelu, "lang.fused_mul_add_relu")  // Another name for MulAddRelu.
__ASCEMU_OPEN_MASKS(__ASCEMU_DEQUANTIZING, (int32_t), AddDeqRelu)

__ASCEMU_OPERATOR(+)
__ASCEMU_OPERATOR(-)
__ASCEMU_OPERATOR(*)
__ASCEMU_OPERATOR(/)
__ASCEMU_OPERATOR(&)
__ASCEMU_OPERATOR(|)
__ASCEMU_OPERATOR(<)
__ASCEMU_OPERATOR(>)
__ASCEMU_OPERATOR(==)
__ASCEMU_OPERATOR(<=)
__ASCEMU_OPERATOR(>=)
__ASCEMU_OPERATOR(!=)
}  // namespace AscendC

#undef __ASCEMU_OPERATOR
#undef __ASCEMU_DEQUANTIZING
#undef __ASCEMU_CASTING_BINARY
#undef __ASCEMU_MIXED_BINARY
#undef __ASCEMU_BINARY
#undef __ASCEMU_FORMS
#undef __ASCEMU_MASKED
