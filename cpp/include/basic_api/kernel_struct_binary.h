// The strides of an instruction with two sources.
// refuses: BinaryConfig DEFAULT_BINARY_CONFIG BinaryDefaultType: only later chips use it
#pragma once
#include <ascemu/call.h>

namespace AscendC {
struct BinaryRepeatParams {
    __ASCEMU_FIELDS(BinaryRepeatParams, lang.BinaryRepeatParams);
    BinaryRepeatParams() = default;
    __ASCEMU_CONSTRUCTOR(BinaryRepeatParams, 6)
    // This chip reads none of these.
    uint32_t blockNumber = 8;
    bool repeatStrideMode = false, strideSizeMode = false;
};
}  // namespace AscendC
