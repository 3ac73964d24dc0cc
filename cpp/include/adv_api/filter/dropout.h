// Dropout by a mask of bits or bytes.
// paths: adv_api/filter/kernel_operator_dropout_intf.h
#pragma once
#include "../../basic_api/kernel_utils.h"
#include "../utils/overloads.h"

namespace AscendC {
struct DropOutShapeInfo {
    __ASCEMU_FIELDS(DropOutShapeInfo, lang.adv.MaskShapeInfo);
    DropOutShapeInfo() = default;
    __ASCEMU_CONSTRUCTOR(DropOutShapeInfo, 3)
};

template <typename T>
inline void DropOutBitModeInit(const LocalTensor<T>& sharedTmpBuffer)
{
    __ascemu::vector("lang.adv.dropout_bit_mode_init", sharedTmpBuffer);
}
inline void DropOutBitModeInit()
{
    __ascemu::vector("lang.adv.dropout_bit_mode_init");
}

__ASCEMU_LIBRARY((template <typename T, bool isInitBitMode = false, uint32_t dropOutMode = 0> inline void DropOut),
                 (const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& mask),
                 (, const float keepProb, const DropOutShapeInfo& info), "lang.adv.dropout mode is_init_bit_mode", dst,
                 src, mask, keepProb, info, dropOutMode, isInitBitMode)
}  // namespace AscendC
