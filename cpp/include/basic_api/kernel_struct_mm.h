// The parameter records of LoadData, Fill and Mmad.
// refuses: LoadData2DMxParams Nd2NzParamsV2 LoadDataRepeatParamWithStride: it belongs to another chip
// refuses: MmadBitModeParams Load2DBitModeParam Load3DBitModeParam SetFMatrixBitModeParams: it belongs to another chip
#pragma once
#include <ascemu/call.h>

namespace AscendC {
__ASCEMU_ENUM(FmatrixMode, uint8_t, lang.FmatrixMode);

// Where a default constructor sets a field, pyasc's default is another.
struct LoadData2DParams {
    __ASCEMU_FIELDS(LoadData2DParams, lang.LoadData2DParams);
    constexpr LoadData2DParams() : repeatTimes(0) {}
    __ASCEMU_CONSTRUCTOR(LoadData2DParams, 7)
};
using LoadData2dParams = LoadData2DParams;

struct LoadData2DParamsV2 {
    __ASCEMU_FIELDS(LoadData2DParamsV2, lang.LoadData2DParamsV2);
    constexpr LoadData2DParamsV2() {}
    __ASCEMU_CONSTRUCTOR(LoadData2DParamsV2, 8)
};

struct LoadData2dTransposeParams {
    __ASCEMU_FIELDS(LoadData2dTransposeParams, lang.LoadData2dTransposeParams);
    constexpr LoadData2dTransposeParams() : repeatTimes(0) {}
    __ASCEMU_CONSTRUCTOR(LoadData2dTransposeParams, 5)
    __ASCEMU_CONSTRUCTOR(LoadData2dTransposeParams, 6)
};

struct LoadData2dTransposeParamsV2 {
    __ASCEMU_FIELDS(LoadData2dTransposeParamsV2, lang.LoadData2dTransposeParamsV2);
    constexpr LoadData2dTransposeParamsV2() {}
    __ASCEMU_CONSTRUCTOR(LoadData2dTransposeParamsV2, 6)
    __ASCEMU_CONSTRUCTOR(LoadData2dTransposeParamsV2, 7)
};

template <typename T> struct LoadData3DParamsV1 {
    __ASCEMU_FIELDS(LoadData3DParamsV1, lang.LoadData3DParamsV1);
    constexpr LoadData3DParamsV1()
        : l1H(0), l1W(0), strideW(0), strideH(0), filterW(0), filterH(0), dilationFilterW(0), dilationFilterH(0),
          jumpStride(0), repeatTime(0) {}
    __ASCEMU_CONSTRUCTOR(LoadData3DParamsV1, 19)
};

template <typename T> struct LoadData3DParamsV2 {
    __ASCEMU_FIELDS(LoadData3DParamsV2, lang.LoadData3DParamsV2);
    constexpr LoadData3DParamsV2() : l1H(0), l1W(0), channelSize(0), kExtension(0), mExtension(0) {}
    constexpr LoadData3DParamsV2(const uint8_t pads[4], uint16_t height, uint16_t width, uint16_t channels, uint16_t k,
                                 uint16_t m, uint16_t kStart, uint16_t mStart, uint8_t stepW, uint8_t stepH,
                                 uint8_t sizeW, uint8_t sizeH, uint8_t spreadW, uint8_t spreadH, bool transposed,
                                 bool smallK, T value, bool wider = false, bool taller = false, bool right = false)
        : padList{pads[0], pads[1], pads[2], pads[3]}, l1H(height), l1W(width), channelSize(channels), kExtension(k),
          mExtension(m), kStartPt(kStart), mStartPt(mStart), strideW(stepW), strideH(stepH), filterW(sizeW),
          filterH(sizeH), dilationFilterW(spreadW), dilationFilterH(spreadH), enTranspose(transposed), padValue(value),
          filterSizeW(wider), filterSizeH(taller), fMatrixCtrl(right), enSmallK(smallK) {}
};

struct LoadData3DParamsV2Pro {
    __ASCEMU_FIELDS(LoadData3DParamsV2Pro, lang.LoadData3DParamsV2Pro);
    constexpr LoadData3DParamsV2Pro() {}
    __ASCEMU_CONSTRUCTOR(LoadData3DParamsV2Pro, 8)
};

struct IsResetLoad3dConfig {
    bool isSetFMatrix = true;
    bool isSetPadding = true;
    constexpr IsResetLoad3dConfig() {}
    constexpr IsResetLoad3dConfig(bool featureMap, bool padding) : isSetFMatrix(featureMap), isSetPadding(padding) {}
};
inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG = {true, true};

struct LoadDataRepeatParam {
    __ASCEMU_FIELDS(LoadDataRepeatParam, lang.LoadDataRepeatParam);
    uint8_t reserved = 0;
    constexpr LoadDataRepeatParam() {}
    constexpr LoadDataRepeatParam(uint16_t stride, uint8_t times, uint8_t mode)
        : repeatTime(times), repeatStride(stride), repeatMode(mode) {}
};

template <typename T> struct InitConstValueParams {
    __ASCEMU_FIELDS(InitConstValueParams, lang.InitConstValueParams);
    constexpr InitConstValueParams() {}
    constexpr InitConstValueParams(uint16_t times, T value) : repeatTimes(times), initValue(value) {}
    __ASCEMU_CONSTRUCTOR(InitConstValueParams, 4)
};

struct MmadParams {
    __ASCEMU_FIELDS(MmadParams, lang.MmadParams);
    constexpr MmadParams() {}
    constexpr MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, uint8_t flag, bool fromBias, bool fromZero)
        : m(rows), n(columns), k(depth), unitFlag(flag), cmatrixSource(fromBias), cmatrixInitVal(fromZero) {}
    __ASCEMU_CONSTRUCTOR(MmadParams, 8)
};

struct LoadImageToLocalParams {
    __ASCEMU_FIELDS(LoadImageToLocalParams, lang.LoadImageToLocalParams);
    constexpr LoadImageToLocalParams() : horizSize(0), vertSize(0), srcHorizSize(0) {}
    __ASCEMU_CONSTRUCTOR(LoadImageToLocalParams, 9)
};
}
