// Choosing between a tensor and a scalar by a mask of whole elements.
// paths: adv_api/select/kernel_operator_selectwithbytesmask_intf.h
#pragma once
#include "../utils/overloads.h"

namespace AscendC {
struct SelectWithBytesMaskShapeInfo {
    __ASCEMU_FIELDS(SelectWithBytesMaskShapeInfo, lang.adv.MaskShapeInfo);
    SelectWithBytesMaskShapeInfo() = default;
    __ASCEMU_CONSTRUCTOR(SelectWithBytesMaskShapeInfo, 3)
};

#define __ASCEMU_SELECT(Name, ...)                                                                             \
    __ASCEMU_WITH_SCRATCH((template <typename T, typename U, bool isReuseMask = true> inline void Name),       \
                          (const LocalTensor<T>& dst, __VA_ARGS__, const LocalTensor<U>& mask),                \
                          (, const SelectWithBytesMaskShapeInfo& info), "lang.adv.select is_reuse_mask", dst, \
                          src0, src1, mask, info, isReuseMask)
__ASCEMU_SELECT(Select, const LocalTensor<T>& src0, T src1)
__ASCEMU_SELECT(Select, T src0, const LocalTensor<T>& src1)
__ASCEMU_SELECT(SelectWithBytesMask, const LocalTensor<T>& src0, T src1)
__ASCEMU_SELECT(SelectWithBytesMask, T src0, const LocalTensor<T>& src1)
#undef __ASCEMU_SELECT
}  // namespace AscendC
