// The host's scratch sizes and tilings for reductions, running sums and sorting.
// paths: {adv_api,tiling}/reduce/{{mean,sum}_tiling{,_intf},reduce_xor_sum_tiling}.h tiling/reduce/reduce_tiling.h
// paths: {adv_api,tiling}/math/cumsum_tiling{,_intf}.h {adv_api,tiling}/sort/{topk_tiling{,_intf},sort_tiling_intf}.h
// paths: adv_api/sort/sort_utils_constants.h
// refuses: REGION_PROPOSAL_DATA_SIZE_*: it belongs to the inside of the vendor's calculators
#pragma once
#include "../sort/topk_utils_constants.h"
#include "../utils/calculators.h"
#include "ascemu/library/reduce/host.h"
#include "reduce_pattern.h"

namespace AscendC {
inline void GetCumSumMaxMinTmpSize(__ASCEMU_SOURCE, const bool isLastAxis, const bool /* isReuseSource */,
                                   __ASCEMU_SPAN) __ASCEMU_BYTES("cumsum_tmp_size", shape, typeSize, isLastAxis)

#define __ASCEMU_REDUCE(Name, reduction)                                                                        \
    inline void GetReduce##Name##MaxMinTmpSize(const TensorShape& shape, const TensorDataType dataType,         \
                                               ReducePattern pattern, bool /* isSrcInnerPad */,                 \
                                               bool isReuseSource, __ASCEMU_SPAN)                              \
        __ASCEMU_BYTES("reduce_tmp_size", reduction, shape, ge::GetSizeByDataType(dataType), pattern, isReuseSource)
__ASCEMU_REDUCE(Sum, "sum")
__ASCEMU_REDUCE(Mean, "mean")
__ASCEMU_REDUCE(Max, "max")
__ASCEMU_REDUCE(Min, "min")
__ASCEMU_REDUCE(Prod, "prod")
__ASCEMU_REDUCE(Any, "any")
__ASCEMU_REDUCE(All, "all")
#undef __ASCEMU_REDUCE

__ASCEMU_NAMED_ENUM(SortType, int, RADIX_SORT, MERGE_SORT);
struct SortConfig {
    SortType type = SortType::RADIX_SORT;
    bool isDescend = false;
    bool hasSrcIndex = false;
    bool hasDstIndex = false;
    __ASCEMU_RECORD(record, type, hasSrcIndex, hasDstIndex);
};
inline void GetSortMaxMinTmpSize(const TensorShape& shape, TensorDataType valueType, TensorDataType indexType,
                                 bool isReuseSource, const SortConfig& config, __ASCEMU_SPAN)
    __ASCEMU_BYTES("full_sort_sizes", shape, ge::GetSizeByDataType(valueType), ge::GetSizeByDataType(indexType),
                   isReuseSource, config)
inline uint32_t GetSortTmpSize(__ASCEMU_PLATFORM, const uint32_t elemCount, const uint32_t /* typeSize */)
{
    return __ascemu::ask<uint32_t>("cpp.api.library_tiling.size", 0, __func__, "sort_tmp_size", elemCount);
}
inline uint32_t GetConcatTmpSize(__ASCEMU_PLATFORM, const uint32_t /* elemCount */, const uint32_t /* typeSize */)
{
    return __ascemu::ask<uint32_t>("cpp.api.library_tiling.size", 0, __func__, "no_scratch");
}

inline bool GetTopKMaxMinTmpSize(__ASCEMU_PLATFORM, const int32_t inner, const int32_t outter,
                                 const bool /* isReuseSource */, const bool isInitIndex, TopKMode mode,
                                 const bool isLargest, const uint32_t /* typeSize */, __ASCEMU_SPAN)
    __ASCEMU_BYTES_IF_ANY("topk_tmp_size", inner, outter, isInitIndex, mode == TopKMode::TOPK_NSMALL, isLargest)
inline bool TopKTilingFunc(__ASCEMU_PLATFORM, const int32_t inner, const int32_t outter, const int32_t k,
                           const uint32_t typeSize, const bool isInitIndex, TopKMode mode, const bool isLargest,
                           tiling::TopkTiling& tiling)
    __ASCEMU_TILING_IF_ANY("topk_tiling", inner, outter, k, typeSize, isInitIndex, mode == TopKMode::TOPK_NSMALL,
                           isLargest)
}  // namespace AscendC
