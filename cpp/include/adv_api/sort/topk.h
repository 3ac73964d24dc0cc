// TopK.
// paths: adv_api/sort/{topk_utils,kernel_operator_topk_intf}.h
#pragma once
#include "../../kernel_tiling/kernel_tiling.h"
#include "../utils/overloads.h"
#include "topk_utils_constants.h"

namespace AscendC {
struct TopKInfo {
    __ASCEMU_FIELDS(TopKInfo, lang.adv.TopKInfo);
};

constexpr uint32_t EIGHT = 8, SIXTEEN = 16;  // Kernels use these, which the vendor's TopK declares.

__ASCEMU_LIBRARY((template <typename T, bool isInitIndex = false, bool isHasfinish = false, bool isReuseSrc = false,
                            TopKMode topkMode = TopKMode::TOPK_NORMAL> inline void TopK),
                 (const LocalTensor<T>& dstValue, const LocalTensor<int32_t>& dstIndex, const LocalTensor<T>& src,
                  const LocalTensor<int32_t>& srcIndex, const LocalTensor<bool>& finish),
                 (, const int32_t k, const TopkTiling& tiling, const TopKInfo& info, const bool isLargest = true),
                 "lang.adv.topk small", dstValue, dstIndex, src, isInitIndex ? &srcIndex : nullptr,
                 isHasfinish ? &finish : nullptr, k, tiling, info, isLargest, topkMode == TopKMode::TOPK_NSMALL)
}  // namespace AscendC
