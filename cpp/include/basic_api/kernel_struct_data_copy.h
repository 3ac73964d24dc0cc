// The parameter records of DataCopy and DataCopyPad.
// refuses: Dn2NzParams NdDma* MultiCopy* LoopModeParams DataCopyMVType PaddingMode: it belongs to another chip
#pragma once
#include "kernel_struct_fixpipe.h"

__ASCEMU_PLAIN_ENUM(pad_t, int, lang.pad_t);

namespace AscendC {
__ASCEMU_PLAIN_ENUM(BlockMode, uint8_t, lang.BlockMode);
__ASCEMU_PLAIN_ENUM(DeqScale, uint8_t, lang.DeqScale);

struct DataCopyParams {
    uint16_t blockCount = 1;
    uint16_t blockLen = 0;
    union { uint16_t srcStride = 0; uint16_t srcGap; };
    union { uint16_t dstStride = 0; uint16_t dstGap; };
    __ASCEMU_RECORD(lang.DataCopyParams, blockCount, blockLen, srcStride, dstStride);
    constexpr DataCopyParams() {}
    constexpr DataCopyParams(uint16_t rows, uint16_t length, uint16_t fromGap, uint16_t toGap)
        : blockCount(rows), blockLen(length), srcStride(fromGap), dstStride(toGap) {}
};

struct DataCopyExtParams {
    __ASCEMU_FIELDS(DataCopyExtParams, lang.DataCopyExtParams);
    constexpr DataCopyExtParams() {}
    __ASCEMU_CONSTRUCTOR(DataCopyExtParams, 5)
};

struct DataCopyPadParams {
    __ASCEMU_FIELDS(DataCopyPadParams, lang.DataCopyPadParams);
    constexpr DataCopyPadParams() {}
    __ASCEMU_CONSTRUCTOR(DataCopyPadParams, 4)
};

template <typename T> struct DataCopyPadExtParams {
    bool isPad = false;
    uint8_t leftPadding = 0;
    uint8_t rightPadding = 0;
    T paddingValue = {};
    __ASCEMU_RECORD(cpp.api.cube.untyped_padding, isPad, leftPadding, rightPadding, paddingValue);
    constexpr DataCopyPadExtParams() {}
    constexpr DataCopyPadExtParams(bool pads, uint8_t left, uint8_t right, T value)
        : isPad(pads), leftPadding(left), rightPadding(right), paddingValue(value) {}
};

struct DataCopyEnhancedParams {
    __ASCEMU_FIELDS(DataCopyEnhancedParams, lang.DataCopyEnhancedParams);
    constexpr DataCopyEnhancedParams() {}
    __ASCEMU_CONSTRUCTOR(DataCopyEnhancedParams, 7)
};

struct DataCopyCO12DstParams {
    __ASCEMU_FIELDS(DataCopyCO12DstParams, lang.DataCopyCO12DstParams);
    constexpr DataCopyCO12DstParams() {}
    __ASCEMU_CONSTRUCTOR(DataCopyCO12DstParams, 8)
};

struct Nd2NzParams {
    __ASCEMU_FIELDS(Nd2NzParams, lang.Nd2NzParams);
    constexpr Nd2NzParams() {}
    __ASCEMU_CONSTRUCTOR(Nd2NzParams, 8)
};

struct Nz2NdParamsFull {
    __ASCEMU_FIELDS(Nz2NdParamsFull, lang.Nz2NdParamsFull);
    constexpr Nz2NdParamsFull() {}
    __ASCEMU_CONSTRUCTOR(Nz2NdParamsFull, 7)
};

struct SliceInfo {
    __ASCEMU_FIELDS(SliceInfo, lang.SliceInfo);
    constexpr SliceInfo() {}
    __ASCEMU_CONSTRUCTOR(SliceInfo, 4)
    __ASCEMU_CONSTRUCTOR(SliceInfo, 5)
};
}
