// Padding rows, and broadcasts.
// paths: adv_api/pad/{broadcast,broadcast_utils,kernel_operator_pad_intf}.h
// refuses: BroadcastTiling GetBroadcastTilingInfo: only later chips have it
#pragma once
#include "../../kernel_tiling/kernel_tiling.h"
#include "../utils/overloads.h"

namespace AscendC {
struct PadParams {
    __ASCEMU_FIELDS(PadParams, lang.adv.PadParams);
    PadParams() = default;
    __ASCEMU_CONSTRUCTOR(PadParams, 3)
};
struct UnPadParams {
    uint16_t leftPad = 0;
    uint16_t rightPad = 0;
    UnPadParams() = default;
    constexpr UnPadParams(const uint16_t left, const uint16_t right) : leftPad(left), rightPad(right) {}
    __ASCEMU_RECORD(lang.adv.PadParams, leftPad, rightPad);
};

__ASCEMU_LIBRARY((template <typename T> inline void Pad),
                 (const LocalTensor<T>& dst, const LocalTensor<T>& src, const PadParams& padParams),
                 (, const PadTiling& tiling), "lang.adv.pad", dst, src, padParams, tiling)
__ASCEMU_LIBRARY((template <typename T> inline void UnPad),
                 (const LocalTensor<T>& dst, const LocalTensor<T>& src, const UnPadParams& unPadParams),
                 (, const UnPadTiling& tiling), "lang.adv.unpad", dst, src, unPadParams, tiling)

#define __ASCEMU_BROADCAST(Name)                                                                                     \
    __ASCEMU_LIBRARY((template <typename T, int32_t dim, int32_t axis, bool isReuseSource = false> inline void Name), \
                     (const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t dstShape[dim],            \
                      const uint32_t srcShape[dim]),                                                                 \
                     (), "lang.adv.broadcast axis", dst, src, __ascemu::list(dstShape, dim),                         \
                     __ascemu::list(srcShape, dim), axis)
__ASCEMU_BROADCAST(Broadcast)
__ASCEMU_BROADCAST(BroadCast)
#undef __ASCEMU_BROADCAST
}  // namespace AscendC
