// The host's scratch sizes and tilings for the functions that select or rearrange elements.
// paths: {adv_api,tiling}/pad/{broadcast_tiling{,_intf},pad_tiling_intf}.h tiling/pad/pad_tiling.h tiling/broadcast/broadcast_tiling.h
// paths: {adv_api,tiling}/select/selectwithbytesmask_tiling{,_intf}.h
// paths: {adv_api,tiling}/transpose/{confusion_transpose_tiling{,_intf},transdata_tiling}.h
#pragma once
#include "../transpose/transdata_common.h"
#include "../utils/calculators.h"
#include "ascemu/library/select/host.h"

#define __ASCEMU_ANY_SCRATCH const TensorShape& shape, const uint32_t /* stackBufferSize */
#define __ASCEMU_TRANSPOSE(Name)                                                                                   \
    inline void Get##Name##MaxMinTmpSize(__ASCEMU_SOURCE, const uint32_t transposeType, __ASCEMU_SPAN)            \
        __ASCEMU_BYTES("transpose_tmp_size", shape, typeSize, transposeType)                                       \
    inline void Get##Name##TilingInfo(__ASCEMU_ANY_SCRATCH, const uint32_t typeSize, const uint32_t transposeType, \
                                      tiling::ConfusionTransposeTiling& tiling)                                    \
        __ASCEMU_TILING("transpose_tiling", shape, typeSize, transposeType)

namespace AscendC {
inline void GetBroadCastMaxMinTmpSize(__ASCEMU_PLATFORM, const TensorShape& srcShape, const TensorShape& dstShape,
                                      uint32_t typeSize, const bool /* isReuseSource */, __ASCEMU_SPAN)
    __ASCEMU_BYTES("broadcast_tmp_size", srcShape, dstShape, typeSize)

inline void GetPadMaxMinTmpSize(const TensorShape& shape, const uint32_t /* typeSize */, __ASCEMU_SPAN)
    __ASCEMU_BYTES("pad_tmp_size", shape)
inline void PadTilingFunc(const TensorShape& shape, const TensorShape& original, const uint32_t /* stackBufferSize */,
                          const uint32_t typeSize, tiling::PadTiling& tiling)
    __ASCEMU_TILING("pad_tiling", shape, original.GetDim(original.GetDimNum() - 1), typeSize)
inline void GetUnPadMaxMinTmpSize(__ASCEMU_PLATFORM, const TensorShape&, const uint32_t /* typeSize */, __ASCEMU_SPAN)
    __ASCEMU_BYTES("no_scratch")
inline void UnPadTilingFunc(__ASCEMU_ANY_SCRATCH, const uint32_t /* typeSize */, tiling::UnPadTiling& tiling)
    __ASCEMU_TILING("unpad_tiling", shape)

__ASCEMU_TRANSPOSE(Transpose)
__ASCEMU_TRANSPOSE(ConfusionTranspose)
inline void GetConfusionTransposeOnlyTilingInfo(__ASCEMU_ANY_SCRATCH, const uint32_t typeSize,
                                                tiling::ConfusionTransposeTiling& tiling)
    __ASCEMU_TILING("plain_transpose_tiling", shape, typeSize)

inline bool GetTransDataMaxMinTmpSize(__ASCEMU_PLATFORM, const TensorShape& srcShape, const TensorShape& dstShape,
                                      const TensorDataType, const TransDataConfig& config, __ASCEMU_SPAN)
    __ASCEMU_BYTES_IF_ANY("trans_data_sizes", srcShape, dstShape, config.srcFormat, config.dstFormat)
}  // namespace AscendC

#undef __ASCEMU_ANY_SCRATCH
#undef __ASCEMU_TRANSPOSE
