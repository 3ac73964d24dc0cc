// The host's scratch sizes and tilings for the softmax family.
// paths: {adv_api,tiling}/activation/{logsoftmax_tiling{,_intf},softmax_tiling_intf}.h
// paths: tiling/activation/softmax_tiling.h
#pragma once
#include "../utils/calculators.h"

#define __ASCEMU_FOR_SCRATCH const uint32_t scratchBytes, tiling::SoftMaxTiling& tiling
#define __ASCEMU_V2_OPTIONS \
    const bool /* isUpdate */, const bool isBasicBlock = false, const bool isFlashOutputBrc = false
#define __ASCEMU_V3_SOURCE const TensorShape& shape, const uint32_t /* typeSize */, const uint32_t statisticSize
#define __ASCEMU_V3_OPTIONS const bool /* isUpdate */, const bool /* isBasicBlock */ = false

namespace AscendC {
__ASCEMU_MAX_AND_MIN(SoftMax, (__ASCEMU_SOURCE, const bool /* isReuseSource */), "softmax_tmp_size", shape, typeSize)
inline void SoftMaxTilingFunc(__ASCEMU_SOURCE, __ASCEMU_FOR_SCRATCH)
    __ASCEMU_TILING("softmax_tiling", shape, typeSize, scratchBytes)

__ASCEMU_MAX_AND_MIN(LogSoftMax, (__ASCEMU_SOURCE, const bool /* isReuseSource */), "softmax_tmp_size", shape, typeSize)
inline void LogSoftMaxTilingFunc(__ASCEMU_SOURCE, const uint32_t scratchBytes, tiling::LogSoftMaxTiling& tiling)
    __ASCEMU_TILING("softmax_tiling", shape, typeSize, scratchBytes)

__ASCEMU_MAX_AND_MIN(SoftMaxGrad, (__ASCEMU_SOURCE, const bool isFront, const bool /* isReuseSource */),
                     "softmax_grad_tmp_size", shape, typeSize, isFront)
inline void SoftMaxGradTilingFunc(__ASCEMU_SOURCE, __ASCEMU_FOR_SCRATCH, const bool isFront = false)
    __ASCEMU_TILING("softmax_grad_tiling", shape, typeSize, scratchBytes, isFront)

__ASCEMU_MAX_AND_MIN(SoftMaxFlash, (__ASCEMU_SOURCE, const bool isUpdate, const bool /* isReuseSource */),
                     "softmax_flash_tmp_size", shape, typeSize, isUpdate)
inline void SoftMaxFlashTilingFunc(__ASCEMU_SOURCE, __ASCEMU_FOR_SCRATCH, const bool isUpdate = false)
    __ASCEMU_TILING("softmax_flash_tiling", shape, typeSize, scratchBytes, isUpdate)

__ASCEMU_MAX_AND_MIN(SoftMaxFlashV2, (__ASCEMU_SOURCE, const uint32_t statisticSize, __ASCEMU_V2_OPTIONS),
                     "softmax_flash_v2_tmp_size", shape, typeSize, statisticSize, isBasicBlock, isFlashOutputBrc)
inline void SoftMaxFlashV2TilingFunc(__ASCEMU_SOURCE, const uint32_t statisticSize, __ASCEMU_FOR_SCRATCH,
                                     __ASCEMU_V2_OPTIONS)
    __ASCEMU_TILING("softmax_flash_v2_tiling", shape, typeSize, statisticSize, scratchBytes, isBasicBlock,
                    isFlashOutputBrc)

inline void GetSoftMaxFlashV3MaxMinTmpSize(__ASCEMU_V3_SOURCE, __ASCEMU_SPAN, __ASCEMU_V3_OPTIONS)
    __ASCEMU_BYTES("softmax_flash_v3_tmp_size", shape, statisticSize)
inline void SoftMaxFlashV3TilingFunc(__ASCEMU_V3_SOURCE, __ASCEMU_FOR_SCRATCH, __ASCEMU_V3_OPTIONS)
    __ASCEMU_TILING("softmax_flash_v3_tiling", shape, statisticSize, scratchBytes)

inline bool IsBasicBlockInSoftMax(const tiling::SoftMaxTiling& tiling, const uint32_t typeSize = 2)
{
    return __ascemu::ask<bool>("cpp.api.library_tiling.answer", __func__, "is_basic_block", tiling, typeSize);
}
}  // namespace AscendC

#undef __ASCEMU_FOR_SCRATCH
#undef __ASCEMU_V2_OPTIONS
#undef __ASCEMU_V3_SOURCE
#undef __ASCEMU_V3_OPTIONS
