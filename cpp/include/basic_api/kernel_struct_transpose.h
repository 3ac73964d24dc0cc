// The parameters of the transposes.
#pragma once
#include <ascemu/call.h>

namespace AscendC {
__ASCEMU_ENUM(TransposeType, uint8_t, lang.TransposeType);

struct TransposeParamsExt {
    __ASCEMU_FIELDS(TransposeParamsExt, lang.TransposeParamsExt);
    TransposeParamsExt() = default;
    __ASCEMU_CONSTRUCTOR(TransposeParamsExt, 5)
};

struct TransDataTo5HDParams {
    __ASCEMU_FIELDS(TransDataTo5HDParams, lang.TransDataTo5HDParams);
    TransDataTo5HDParams() = default;
    __ASCEMU_CONSTRUCTOR(TransDataTo5HDParams, 5)
};
}  // namespace AscendC
