// The parameter records of Fixpipe.
// refuses: FixpipeParamsArch3510 FixpipeParamsC310 Nz2DnParams: it belongs to another chip
#pragma once
#include <ascemu/call.h>

__ASCEMU_PLAIN_ENUM(QuantMode_t, int, lang.QuantModes);

namespace AscendC {
using ::QuantMode_t;
__ASCEMU_ENUM(CO2Layout, uint8_t, lang.CO2Layout);

struct FixpipeConfig {
    __ASCEMU_FIELDS(FixpipeConfig, lang.FixpipeConfig);
    bool isToUB = false;  // this chip's constructors drop it, and the flag after it
    constexpr FixpipeConfig() {}
    constexpr FixpipeConfig(CO2Layout layout, bool = false, bool = false) : format(layout) {}
};
inline constexpr FixpipeConfig CFG_NZ = CO2Layout::NZ;
inline constexpr FixpipeConfig CFG_ROW_MAJOR = CO2Layout::ROW_MAJOR;
inline constexpr FixpipeConfig CFG_COLUMN_MAJOR = CO2Layout::COLUMN_MAJOR;

struct FixpipeParamsV220 {
    __ASCEMU_FIELDS(FixpipeParamsV220, lang.FixpipeParamsV220);
    constexpr FixpipeParamsV220() {}
    constexpr FixpipeParamsV220(uint16_t n, uint16_t m, uint16_t fromStride, uint32_t toStride, bool relu)
        : nSize(n), mSize(m), srcStride(fromStride), dstStride(toStride), reluEn(relu) {}
    constexpr FixpipeParamsV220(uint16_t n, uint16_t m, uint16_t fromStride, uint32_t toStride, bool relu,
                                QuantMode_t mode, int64_t word, uint16_t matrices, uint16_t fromApart, uint16_t toApart,
                                uint8_t flag, bool split = false)
        : nSize(n), mSize(m), srcStride(fromStride), dstStride(toStride), quantPre(mode), deqScalar(word),
          ndNum(matrices), srcNdStride(fromApart), dstNdStride(toApart), reluEn(relu), unitFlag(flag),
          isChannelSplit(split) {}
};
using FixpipeParamsM300 = FixpipeParamsV220;
using FixpipeParamsM310 = FixpipeParamsV220;

// The older description, in bursts of 16 columns.
struct QuantParams {
    QuantMode_t quantPre;
    uint64_t deqScalar;
    __ASCEMU_RECORD(record, quantPre, deqScalar);
    constexpr QuantParams(QuantMode_t mode = NoQuant, uint64_t word = 0) : quantPre(mode), deqScalar(word) {}
};

struct Nz2NdParams {
    bool nz2ndEn = false;
    uint16_t ndNum = 1;
    uint16_t srcNdStride = 0;
    uint16_t dstNdStride = 0;
    uint16_t originalNSize = 0;
    __ASCEMU_RECORD(record, nz2ndEn, ndNum, srcNdStride, dstNdStride, originalNSize);
    constexpr Nz2NdParams() {}
    constexpr Nz2NdParams(bool rowMajor, uint16_t matrices, uint16_t fromApart, uint16_t toApart, uint16_t n)
        : nz2ndEn(rowMajor), ndNum(matrices), srcNdStride(fromApart), dstNdStride(toApart), originalNSize(n) {}
};

template <typename T = int32_t> struct FixpipeParams {
    uint16_t cburstNum = 1;
    uint16_t burstLen = 1;
    uint32_t dstStride = 0;
    uint16_t srcStride = 0;
    QuantParams quantParams;
    bool reluEn = false;
    Nz2NdParams nz2ndParams;
    uint8_t unitFlag = 0;
    __ASCEMU_RECORD(record, cburstNum, burstLen, dstStride, srcStride, quantParams, reluEn, nz2ndParams, unitFlag);
    constexpr FixpipeParams() {}
    constexpr FixpipeParams(uint16_t bursts, uint16_t length, uint16_t fromGap, uint32_t toGap)
        : cburstNum(bursts), burstLen(length), dstStride(toGap), srcStride(fromGap) {}
};
}
