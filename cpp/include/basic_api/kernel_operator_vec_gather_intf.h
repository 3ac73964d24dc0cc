// Instructions that pick elements or blocks, by their offsets or by a pattern of bits.
// paths: basic_api/kernel_operator_vec_{gather_mask,bilinearinterpolation,scatter,vpadding}_intf.h
// paths: basic_api/kernel_struct_gather.h
// refuses: Scatter VectorPadding: dav-2201 has no such instruction
#pragma once
#include <ascemu/vector_forms.h>
#include "kernel_utils_base.h"

#define __ASCEMU_GATHER(MASK, lanes, Name)                                                                             \
    template <typename T>                                                                                              \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& srcOffset,     \
                     const uint32_t srcBaseOffset, MASK, const uint8_t repeatTime, const uint16_t dstRepStride)        \
    { __ascemu::vector("lang.gather", dst, src, srcOffset, srcBaseOffset, lanes, repeatTime, dstRepStride); }
#define __ASCEMU_BILINEAR(MASK, lanes, Name)                                                                           \
    template <typename T>                                                                                              \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<uint32_t>& src0Offset,   \
                     const LocalTensor<T>& src1, MASK, uint8_t hRepeat, bool repeatMode, uint16_t dstBlkStride,        \
                     uint16_t vROffset, uint8_t vRepeat, const LocalTensor<uint8_t>& sharedTmpBuffer)                  \
    {                                                                                                                  \
        __ascemu::vector("lang.bilinear_interpolation", dst, src0, src0Offset, src1, lanes, hRepeat, repeatMode,       \
                         dstBlkStride, vROffset, vRepeat, sharedTmpBuffer);                                            \
    }
// Both of GatherMask's modes are the same instruction on this chip.
#define __ASCEMU_GATHER_MASK(head, Pattern)                                                                            \
    template <__ASCEMU_BARE head, GatherMaskMode mode = defaultGatherMaskMode>                                         \
    inline void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const Pattern src1Pattern,           \
                           const bool reduceMode, const uint32_t mask, const GatherMaskParams& gatherMaskParams,       \
                           uint64_t& rsvdCnt)                                                                          \
    {                                                                                                                  \
        rsvdCnt =                                                                                                      \
            __ascemu::vector<uint64_t>("lang.gather_mask", dst, src0, src1Pattern, reduceMode, mask, gatherMaskParams);\
    }

namespace AscendC {
struct GatherRepeatParams {
    __ASCEMU_FIELDS(GatherRepeatParams, lang.GatherRepeatParams);
    GatherRepeatParams() = default;
    GatherRepeatParams(const uint8_t block, const uint8_t repeat) : dstBlkStride(block), dstRepStride(repeat) {}
    // This chip reads none of these.
    uint32_t blockNumber = 8;
    uint8_t src0BlkStride = 1, src1BlkStride = 1, src0RepStride = 8, src1RepStride = 8;
    bool repeatStrideMode = false, strideSizeMode = false;
};

struct GatherMaskParams {
    __ASCEMU_FIELDS(GatherMaskParams, lang.GatherMaskParams);
    __ASCEMU_CONSTRUCTOR(GatherMaskParams, 4)
    GatherMaskParams() : GatherMaskParams(1, 0, 8, 8) {}
};
enum class GatherMaskMode : uint8_t { VERSION_V1, VERSION_V2 };
constexpr GatherMaskMode defaultGatherMaskMode = GatherMaskMode::VERSION_V2;
constexpr GatherMaskMode defaultGahterMaskMode = defaultGatherMaskMode;

__ASCEMU_MASKS(__ASCEMU_GATHER, uint64_t, (PrimT<T>), Gather)
template <typename T>
inline void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& srcOffset,
                   const uint32_t srcBaseOffset, const uint32_t count)
{ __ascemu::vector("lang.gather", dst, src, srcOffset, srcBaseOffset, count); }
template <typename T>
inline void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offset,
                    const uint8_t repeatTime, const GatherRepeatParams& repeatParams)
{ __ascemu::vector("lang.gatherb", dst, src, offset, repeatTime, repeatParams); }

__ASCEMU_GATHER_MASK((typename T), uint8_t)
__ASCEMU_GATHER_MASK((typename T, typename U), LocalTensor<U>&)
inline int64_t GetGatherMaskRemainCount() { return get_rsvd_cnt(); }

__ASCEMU_OPEN_MASKS(__ASCEMU_BILINEAR, (PrimT<T>), BilinearInterpolation)
}  // namespace AscendC

#undef __ASCEMU_GATHER_MASK
#undef __ASCEMU_BILINEAR
#undef __ASCEMU_GATHER
