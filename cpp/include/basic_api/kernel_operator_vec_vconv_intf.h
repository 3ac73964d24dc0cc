// Conversions between element types, and the scale that some of them use.
// paths: basic_api/kernel_struct_vdeq.h
// refuses: Truncate: dav-2201 has no such instruction
// refuses: SetCastOverflowMode: use SetSaturationFlag<SaturationMode::CAST>
#pragma once
#include "kernel_operator_vec_binary_intf.h"
#include "kernel_struct_unary.h"

#define __ASCEMU_CAST(MASK, lanes, Name)                                                                               \
    template <typename T, typename U, bool isSetMask = true>                                                           \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, const RoundMode& roundMode, MASK,           \
                     const uint8_t repeatTime, const UnaryRepeatParams& repeatParams)                                  \
    { __ascemu::vector("lang.cast", dst, src, roundMode, lanes, repeatTime, repeatParams, isSetMask); }
#define __ASCEMU_MASKED(MASK, lanes, Name)                                                                             \
    template <typename T, typename U, bool isSetMask = true, bool isVecDeq = true, bool halfBlock = true>              \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, MASK, uint8_t repeatTime,                   \
                     const UnaryRepeatParams& repeatParams)                                                            \
    { __ascemu::vector("lang.cast_deq", dst, src, lanes, repeatTime, repeatParams, isSetMask, isVecDeq, halfBlock); }
#define __ASCEMU_DEQUANT(Name)                                                                                         \
    __ASCEMU_MASKS(__ASCEMU_MASKED, int32_t, (PrimT<U>), Name)                                                         \
    template <typename T, typename U, bool isVecDeq = true, bool halfBlock = true>                                     \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, const uint32_t count)                       \
    { __ascemu::vector("lang.cast_deq", dst, src, count, isVecDeq, halfBlock); }

namespace AscendC {
__ASCEMU_ENUM(RoundMode, uint8_t, lang.RoundMode);

struct VdeqInfo {
    VdeqInfo() = default;
    VdeqInfo(const float scales[16], const int16_t offsets[16], const bool signModes[16])
    {
        __builtin_memcpy(vdeqScale, scales, sizeof vdeqScale);
        __builtin_memcpy(vdeqOffset, offsets, sizeof vdeqOffset);
        __builtin_memcpy(vdeqSignMode, signModes, sizeof vdeqSignMode);
    }
    __ASCEMU_FIELDS(VdeqInfo, lang.VdeqInfo);
};

__ASCEMU_MASKS(__ASCEMU_CAST, uint64_t, (PrimT<T>, PrimT<U>), Cast)
template <typename T, typename U>
inline void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, const RoundMode& roundMode, const uint32_t count)
{ __ascemu::vector("lang.cast", dst, src, roundMode, count); }

__ASCEMU_DEQUANT(CastDequant)
__ASCEMU_DEQUANT(CastDeq)

inline void SetDeqScale(half scale) { __ascemu::call("lang.set_deq_scale", scale); }
inline void SetDeqScale(float scale, int16_t offset, bool signMode)
{ __ascemu::call("lang.set_deq_scale", scale, offset, signMode); }
template <typename T>
inline void SetDeqScale(const LocalTensor<T>& vdeq, const VdeqInfo& vdeqInfo)
{ __ascemu::call("lang.set_deq_scale", vdeq, vdeqInfo); }
}  // namespace AscendC

#undef __ASCEMU_DEQUANT
#undef __ASCEMU_MASKED
#undef __ASCEMU_CAST
