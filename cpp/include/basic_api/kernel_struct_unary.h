// The strides of an instruction with one source.
#pragma once
#include <ascemu/call.h>

namespace AscendC {
struct UnaryRepeatParams {
    __ASCEMU_FIELDS(UnaryRepeatParams, lang.UnaryRepeatParams);
    UnaryRepeatParams() = default;
    __ASCEMU_CONSTRUCTOR(UnaryRepeatParams, 4)
    UnaryRepeatParams(uint16_t dstBlk, uint16_t srcBlk, uint8_t dstRep, uint8_t srcRep, bool upper)
        : UnaryRepeatParams(dstBlk, srcBlk, dstRep, srcRep) { halfBlock = upper; }
    // This chip reads none of these.
    uint32_t blockNumber = 8;
    bool repeatStrideMode = false, strideSizeMode = false, halfBlock = false;
};

struct CopyRepeatParams {
    __ASCEMU_FIELDS(CopyRepeatParams, lang.CopyRepeatParams);
    __ASCEMU_CONSTRUCTOR(CopyRepeatParams, 4)
    CopyRepeatParams() : CopyRepeatParams(1, 1, 8, 8) {}
};
}  // namespace AscendC
