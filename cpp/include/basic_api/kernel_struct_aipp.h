// Image preprocessing (AIPP): its settings, and the call that applies them to later LoadImageToLocal calls.
#pragma once
#include "kernel_tensor.h"

namespace AscendC {
__ASCEMU_ENUM(AippInputFormat, uint8_t, lang.AippInputFormat);

template <typename T> struct AippPaddingParams { __ASCEMU_FIELDS(AippPaddingParams, lang.AippPaddingParams); };
struct AippSwapParams { __ASCEMU_FIELDS(AippSwapParams, lang.AippSwapParams); };
struct AippSingleLineParams { __ASCEMU_FIELDS(AippSingleLineParams, lang.AippSingleLineParams); };
struct AippDataTypeConvParams { __ASCEMU_FIELDS(AippDataTypeConvParams, lang.AippDataTypeConvParams); };
struct AippColorSpaceConvParams { __ASCEMU_FIELDS(AippColorSpaceConvParams, lang.AippColorSpaceConvParams); };
template <typename T> struct AippChannelPaddingParams {
    __ASCEMU_FIELDS(AippChannelPaddingParams, lang.AippChannelPaddingParams);
};

template <typename T> struct AippParams {
    AippPaddingParams<T> paddingParams = {};
    AippSwapParams swapParams = {};
    AippSingleLineParams singleLineParams = {};
    AippDataTypeConvParams dtcParams = {};
    AippChannelPaddingParams<T> cPaddingParams = {};
    AippColorSpaceConvParams cscParams = {};
    __ASCEMU_RECORD(record, paddingParams, swapParams, singleLineParams, dtcParams, cPaddingParams, cscParams);
};

template <typename T, typename U>
inline void SetAippFunctions(const GlobalTensor<T>& src0, AippInputFormat format, AippParams<U> config)
{ __ascemu::call("cpp.api.cube.set_aipp_functions", __ascemu::type<U>, config, format, src0); }
template <typename T, typename U>
inline void SetAippFunctions(const GlobalTensor<T>& src0, const GlobalTensor<T>& src1, AippInputFormat format,
                             AippParams<U> config)
{ __ascemu::call("cpp.api.cube.set_aipp_functions", __ascemu::type<U>, config, format, src0, src1); }
}
