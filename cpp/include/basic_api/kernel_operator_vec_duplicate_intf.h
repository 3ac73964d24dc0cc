// Instructions that fill a tensor: with a scalar, with broadcast elements, or with a run of indices.
// paths: basic_api/kernel_operator_vec_{brcb,createvecindex}_intf.h basic_api/kernel_struct_brcb.h
// refuses: Interleave DeInterleave: dav-2201 has no such instruction
#pragma once
#include <ascemu/vector_forms.h>
#include "kernel_tensor.h"

#define __ASCEMU_MASKED(MASK, lanes, Name, target)                                                                     \
    template <typename T, bool isSetMask = true>                                                                       \
    inline void Name(const LocalTensor<T>& dst, const PrimT<T>& scalarValue, MASK, const uint8_t repeatTime,           \
                     const uint16_t dstBlockStride, const uint8_t dstRepeatStride)                                     \
    { __ascemu::vector(target, dst, scalarValue, lanes, repeatTime, dstBlockStride, dstRepeatStride, isSetMask); }
#define __ASCEMU_FILLING(Name, target)                                                                                 \
    __ASCEMU_OPEN_MASKS(__ASCEMU_MASKED, (PrimT<T>), Name, target)                                                     \
    template <typename T>                                                                                              \
    inline void Name(const LocalTensor<T>& dst, const PrimT<T>& scalarValue, const int32_t& count)                     \
    { __ascemu::vector(target, dst, scalarValue, count); }
#define __ASCEMU_INDEX(MASK, lanes, Name)                                                                              \
    template <typename T>                                                                                              \
    inline void Name(const LocalTensor<T>& dst, const PrimT<T>& firstValue, MASK, uint8_t repeatTime,                  \
                     uint16_t dstBlkStride, uint8_t dstRepStride)                                                      \
    { __ascemu::vector("lang.create_vec_index", dst, firstValue, lanes, repeatTime, dstBlkStride, dstRepStride); }

namespace AscendC {
#include "ascemu/elementwise/filling.h"
template <typename T>
inline void DuplicateIntrinsicsImpl(T* dstLocal, T scalarValue, const uint8_t repeatTime, const uint16_t dstBlockStride,
                                    const uint8_t dstRepeatStride)
{
    __ascemu::vector("cpp.api.vector.duplicate_at", __ascemu::type<T>, dstLocal, scalarValue, repeatTime,
                     dstBlockStride, dstRepeatStride);
}

struct BrcbRepeatParams {
    __ASCEMU_FIELDS(BrcbRepeatParams, lang.BrcbRepeatParams);
    BrcbRepeatParams() = default;
    __ASCEMU_CONSTRUCTOR(BrcbRepeatParams, 2)
    // This chip reads none of these.
    uint32_t blockNumber = 8;
    uint8_t src0BlkStride = 1, src1BlkStride = 1, src0RepStride = 8, src1RepStride = 8;
    bool repeatStrideMode = false, strideSizeMode = false;
};
template <typename T>
inline void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint8_t repeatTime,
                 const BrcbRepeatParams& repeatParams)
{ __ascemu::vector("lang.brcb", dst, src, repeatTime, repeatParams); }

__ASCEMU_MASKS(__ASCEMU_INDEX, uint64_t, (PrimT<T>), CreateVecIndex)
template <typename T>
inline void CreateVecIndex(LocalTensor<T> dst, const PrimT<T>& firstValue, uint32_t count)
{ __ascemu::vector("lang.create_vec_index", dst, firstValue, count); }
}  // namespace AscendC

#undef __ASCEMU_INDEX
#undef __ASCEMU_FILLING
#undef __ASCEMU_MASKED
