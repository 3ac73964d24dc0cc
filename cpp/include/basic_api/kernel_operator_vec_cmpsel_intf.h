// Compare, Select and the register between them.
#pragma once
#include <ascemu/vector_forms.h>
#include "kernel_struct_binary.h"
#include "kernel_struct_unary.h"
#include "kernel_tensor.h"

#define __ASCEMU_MASKED(MASK, lanes, Name, target, Second, Params)                                                     \
    template <typename T, typename U, bool isSetMask = true>                                                           \
    inline void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const Second src1, CMPMODE cmpMode, MASK,  \
                     uint8_t repeatTime, const Params& repeatParams)                                                   \
    { __ascemu::vector(target, dst, src0, src1, cmpMode, lanes, repeatTime, repeatParams, isSetMask); }
#define __ASCEMU_COMPARE(Name, target, Second, Params)                                                                 \
    __ASCEMU_MASKS(__ASCEMU_MASKED, uint64_t, (PrimT<T>), Name, target, Second, Params)                                \
    template <typename T, typename U>                                                                                  \
    inline void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const Second src1, CMPMODE cmpMode,        \
                     uint32_t count)                                                                                   \
    { __ascemu::vector(target, dst, src0, src1, cmpMode, count); }
#define __ASCEMU_TO_REGISTER(MASK, lanes, Name)                                                                        \
    template <typename T, bool isSetMask = true>                                                                       \
    inline void Name(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE cmpMode, MASK,                    \
                     const BinaryRepeatParams& repeatParams)                                                           \
    { __ascemu::vector("lang.compare", src0, src1, cmpMode, lanes, repeatParams, isSetMask); }
#define __ASCEMU_MASKED_SELECT(MASK, lanes, Second)                                                                    \
    template <typename T, typename U, bool isSetMask = true>                                                           \
    inline void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,           \
                       const Second src1, SELMODE selMode, MASK, uint8_t repeatTime,                                   \
                       const BinaryRepeatParams& repeatParams)                                                         \
    { __ascemu::vector("lang.select", dst, selMask, src0, src1, selMode, lanes, repeatTime, repeatParams, isSetMask); }
#define __ASCEMU_SELECT(Second)                                                                                        \
    __ASCEMU_OPEN_MASKS(__ASCEMU_MASKED_SELECT, (PrimT<T>), Second)                                                    \
    template <typename T, typename U>                                                                                  \
    inline void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,           \
                       const Second src1, SELMODE selMode, uint32_t count)                                             \
    { __ascemu::vector("lang.select", dst, selMask, src0, src1, selMode, count); }

namespace AscendC {
__ASCEMU_ENUM(CMPMODE, uint8_t, lang.CMPMODE);
__ASCEMU_ENUM(SELMODE, uint8_t, lang.SelMode);

__ASCEMU_COMPARE(Compare, "lang.compare", LocalTensor<T>&, BinaryRepeatParams)
__ASCEMU_COMPARE(Compares, "lang.compare_scalar", PrimT<T>, UnaryRepeatParams)
__ASCEMU_COMPARE(CompareScalar, "lang.compare_scalar", PrimT<T>, UnaryRepeatParams)
__ASCEMU_MASKS(__ASCEMU_TO_REGISTER, uint64_t, (PrimT<T>), Compare)

template <typename T>
inline void GetCmpMask(const LocalTensor<T>& dst) { __ascemu::vector("lang.get_cmp_mask", dst); }
template <typename T>
inline void SetCmpMask(const LocalTensor<T>& src) { __ascemu::vector("lang.set_cmp_mask", src); }

__ASCEMU_SELECT(LocalTensor<T>&)
__ASCEMU_SELECT(PrimT<T>)
template <typename T, SELMODE selMode>
inline void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
                   uint8_t repeatTime, const BinaryRepeatParams& repeatParams)
{ __ascemu::vector("lang.select", dst, src0, src1, repeatTime, repeatParams, selMode); }
template <typename T, typename U>
inline void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,
                   uint8_t repeatTime, const BinaryRepeatParams& repeatParams)
{ __ascemu::vector("lang.select", dst, selMask, src0, repeatTime, repeatParams); }
}  // namespace AscendC

#undef __ASCEMU_SELECT
#undef __ASCEMU_MASKED_SELECT
#undef __ASCEMU_TO_REGISTER
#undef __ASCEMU_COMPARE
#undef __ASCEMU_MASKED
