// The softmax family.
// paths: adv_api/activation/{logsoftmax,simplesoftmax,softmaxflash,softmaxflashv2,softmaxflashv3,softmaxgrad}.h
// paths: adv_api/activation/kernel_operator_{logsoftmax,simple_softmax,softmax,softmax_{flash,flashv2,grad}}_intf.h
#pragma once
#include "softmax_utils.h"

#define __ASCEMU_OPTIONS                                                                \
    bool isReuseSource = false, bool isBasicBlock = false, bool isDataFormatNZ = false, \
         const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG
#define __ASCEMU_SHAPED (, const SoftMaxTiling& tiling, const SoftMaxShapeInfo& shapeInfo = {})
#define __ASCEMU_FLAGS " reuse_source basic_block data_format_nz"

// Each of these is declared for data `D` and statistics `S` of one type, and for half with float.
#define __ASCEMU_SOFTMAX(Name, function, D, S)                                                                    \
    __ASCEMU_LIBRARY((template <typename T, __ASCEMU_OPTIONS> inline void Name),                                  \
                     (const LocalTensor<D>& dst, const LocalTensor<S>& sum, const LocalTensor<S>& max,            \
                      const LocalTensor<D>& src),                                                                 \
                     __ASCEMU_SHAPED, "cpp.api.library." #function __ASCEMU_FLAGS, config, tiling, shapeInfo, dst, \
                     sum, max, src, isReuseSource, isBasicBlock, isDataFormatNZ)
#define __ASCEMU_TILE(D, S)                                                                                       \
    const LocalTensor<S>& expSum, const LocalTensor<S>& max, const LocalTensor<D>& src,                           \
        const LocalTensor<D>& expMax, const LocalTensor<S>& inExpSum, const LocalTensor<S>& inMax
#define __ASCEMU_FLASH(D, S)                                                                                      \
    __ASCEMU_LIBRARY(                                                                                             \
        (template <typename T, bool isReuseSource = false, bool isBasicBlock = false> inline void SoftmaxFlash),  \
        (const LocalTensor<D>& dst, __ASCEMU_TILE(D, S)),                                                         \
        (, const SoftMaxTiling& tiling, bool isUpdate = false, const SoftMaxShapeInfo& shapeInfo = {}),           \
        "lang.adv.softmax_flash is_update reuse_source basic_block shape_info", dst, expSum, max, src, expMax,    \
        inExpSum, inMax, tiling, isUpdate, isReuseSource, isBasicBlock, shapeInfo)                                \
    __ASCEMU_LIBRARY((template <typename T, bool isUpdate = false, __ASCEMU_OPTIONS> inline void SoftmaxFlashV2), \
                     (const LocalTensor<D>& dst, __ASCEMU_TILE(D, S)), __ASCEMU_SHAPED,                           \
                     "cpp.api.library.softmax_flash_v2 is_update" __ASCEMU_FLAGS, config, tiling, shapeInfo, dst, \
                     expSum, max, src, expMax, inExpSum, inMax, isUpdate, isReuseSource, isBasicBlock, isDataFormatNZ)

namespace AscendC {
__ASCEMU_SOFTMAX(SoftMax, softmax, T, T)
__ASCEMU_SOFTMAX(SoftMax, softmax, half, float)
__ASCEMU_SOFTMAX(SimpleSoftMax, simple_softmax, T, T)
__ASCEMU_SOFTMAX(SimpleSoftMax, simple_softmax, half, float)
__ASCEMU_FLASH(T, T)
__ASCEMU_FLASH(half, float)

__ASCEMU_LIBRARY((template <typename T, bool isReuseSource = false, bool isBasicBlock = false,
                            const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG> inline void SoftMax),
                 (const LocalTensor<T>& dst, const LocalTensor<T>& src), __ASCEMU_SHAPED,
                 "cpp.api.library.softmax reuse_source basic_block", config, tiling, shapeInfo, dst, nullptr, nullptr,
                 src, isReuseSource, isBasicBlock)

__ASCEMU_LIBRARY((template <typename T, bool isUpdate = false, __ASCEMU_OPTIONS> inline void SoftmaxFlashV2),
                 (const LocalTensor<T>& dst, const LocalTensor<T>& outReduceMax, __ASCEMU_TILE(T, T)), __ASCEMU_SHAPED,
                 "cpp.api.library.softmax_flash_v2 tile_max is_update" __ASCEMU_FLAGS, config, tiling, shapeInfo, dst,
                 expSum, max, src, expMax, inExpSum, inMax, outReduceMax, isUpdate, isReuseSource, isBasicBlock,
                 isDataFormatNZ)

__ASCEMU_LIBRARY(
    (template <typename T, typename U, bool isUpdate = false, __ASCEMU_OPTIONS> inline void SoftmaxFlashV3),
    (const LocalTensor<T>& dst, const LocalTensor<U>& mean, const LocalTensor<U>& expSum, const LocalTensor<U>& max,
     const LocalTensor<T>& src, const LocalTensor<T>& expMax, const LocalTensor<U>& inMean,
     const LocalTensor<U>& inExpSum, const LocalTensor<U>& inMax),
    (, const SoftMaxTiling& tiling, const SoftMaxParams& params),
    "cpp.api.library.softmax_flash_v3 is_update" __ASCEMU_FLAGS, config, tiling, params, dst, mean, expSum, max, src,
    expMax, inMean, inExpSum, inMax, isUpdate, isReuseSource, isBasicBlock, isDataFormatNZ)

__ASCEMU_WITH_SCRATCH(
    (template <typename T, bool isReuseSource = false, bool isDataFormatNZ = false> inline void LogSoftMax),
    (const LocalTensor<T>& dst, const LocalTensor<T>& sum, const LocalTensor<T>& max, const LocalTensor<T>& src),
    (, const LogSoftMaxTiling& tiling, const SoftMaxShapeInfo& shapeInfo = {}),
    "lang.adv.log_softmax reuse_source data_format_nz shape_info", dst, sum, max, src, tiling, isReuseSource,
    isDataFormatNZ, shapeInfo)

__ASCEMU_LIBRARY(
    (template <typename T, bool isReuseSource = false, bool isDataFormatNZ = false> inline void SoftmaxGrad),
    (const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src),
    (, const SoftMaxTiling& tiling, bool isFront = false, const SoftMaxShapeInfo& shapeInfo = {}),
    "lang.adv.softmax_grad is_front reuse_source data_format_nz shape_info", dst, grad, src, tiling, isFront,
    isReuseSource, isDataFormatNZ, shapeInfo)

__ASCEMU_LIBRARY(
    (template <typename T, bool isBasicBlock = false, bool isDataFormatNZ = false> inline void SoftmaxGradFront),
    (const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src), __ASCEMU_SHAPED,
    "lang.adv.softmax_grad is_front basic_block data_format_nz shape_info", dst, grad, src, tiling, true, isBasicBlock,
    isDataFormatNZ, shapeInfo)

template <typename T1, typename T2, bool isDataFormatNZ = false, uint8_t stepSizeMode = 0>
inline bool AdjustSoftMaxRes(const LocalTensor<T1>& softMaxRes, const LocalTensor<T2>& max, const uint32_t from,
                             const T1 to, const SoftMaxShapeInfo& shapeInfo)
{
    return __ascemu::vector<bool>("lang.adv.adjust_softmax_res", softMaxRes, max, from, to, shapeInfo, isDataFormatNZ,
                                  stepSizeMode);
}
}  // namespace AscendC

#undef __ASCEMU_OPTIONS
#undef __ASCEMU_SHAPED
#undef __ASCEMU_FLAGS
#undef __ASCEMU_SOFTMAX
#undef __ASCEMU_TILE
#undef __ASCEMU_FLASH
