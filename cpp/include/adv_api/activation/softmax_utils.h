// The shapes and options of the softmax family, and the tiling that a kernel can work out for itself.
#pragma once
#include "../../kernel_tiling/kernel_tiling.h"
#include "../utils/overloads.h"

namespace AscendC {
__ASCEMU_NAMED_ENUM(SoftmaxMode, int, SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC);

struct SoftmaxConfig {
    bool isCheckTiling = true;
    uint32_t oriSrcM = 0;
    uint32_t oriSrcK = 0;
    SoftmaxMode mode = SoftmaxMode::SOFTMAX_NORMAL;
    constexpr SoftmaxConfig() = default;
    constexpr SoftmaxConfig(const bool checks) : isCheckTiling(checks) {}
    constexpr SoftmaxConfig(const bool checks, const uint32_t m, const uint32_t k,
                            const SoftmaxMode outputs = SoftmaxMode::SOFTMAX_NORMAL)
        : isCheckTiling(checks), oriSrcM(m), oriSrcK(k), mode(outputs)
    {}
    __ASCEMU_RECORD(record, isCheckTiling, oriSrcM, oriSrcK, mode);
};
inline constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG = {true};

struct SoftMaxShapeInfo {
    __ASCEMU_FIELDS(SoftMaxShapeInfo, lang.adv.SoftMaxShapeInfo);
};
struct SoftMaxParams {
    __ASCEMU_FIELDS(SoftMaxParams, lang.adv.SoftMaxParams);
};

// Kernels that write a softmax of their own use these.
struct LastAxisShapeND {
    uint32_t m, k;
};
struct ReduceLastND {
    uint32_t originalSrcM, originalSrcK, srcM, srcK, dstM, dstK;
};
struct BroadCastLastND {
    uint32_t dstM, dstK, srcM, srcK;
};
constexpr uint8_t SOFTMAX_BASIC_TILE_NUM = 8;
constexpr uint8_t SOFTMAX_COMPUTE_DIM = 2;
constexpr uint32_t SOFTMAX_SHAPE_NZ_BASIC_COUNT = 16;
constexpr uint32_t SCALAR_STACK_DEPTH = 8;
constexpr uint32_t FLOAT_NUM_PER_BLK = 8;
constexpr uint32_t HALF_NUM_PER_BLK = 16;
constexpr uint32_t HALF_REPEAT_STRIDE = 4;

// Unlike the host's calculator, this one counts its scratch in float32 elements.
inline constexpr SoftMaxTiling SoftMaxFlashV2TilingFuncImpl(
    const uint32_t srcM, const uint32_t srcK, const uint32_t dataTypeSize1, const uint32_t dataTypeSize2,
    const uint32_t localWorkSpaceSize, const bool /* isUpdate */ = false, const bool isBasicBlock = false,
    const bool isDataFormatNZ = false, const bool isFlashOutputBrc = false)
{
    const uint32_t lanes = 32 / dataTypeSize2, widened = dataTypeSize1 == 2;
    const bool basic = isBasicBlock && !isDataFormatNZ && srcK % 64 == 0 && srcM % 8 == 0;
    const uint32_t perRow = isDataFormatNZ ? srcK + 48 : lanes + 64 + widened * (srcK + (basic ? 0 : lanes));
    uint32_t rows = localWorkSpaceSize / perRow < srcM ? localWorkSpaceSize / perRow : srcM;
    if (basic && rows > 8) {  // equal passes, each within 255 repeats
        for (rows -= rows % 8; srcM % rows;) rows -= 8;
        while (rows * srcK >= 64 * 256) rows /= 2;
    }
    const uint32_t group = isFlashOutputBrc && widened ? 16 : 8;
    if (group < rows && rows < srcM) rows -= rows % group;
    const uint32_t passes = rows ? srcM / rows : 0, tail = rows ? srcM % rows : 0;
    return {srcM, srcK,  srcM * srcK,  srcM,   lanes, srcM * lanes, rows,        srcK, rows * srcK,
            rows, lanes, rows * lanes, passes, tail,  tail * srcK,  tail * lanes};
}

inline constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(
    const SoftMaxShapeInfo& shapeInfo, const uint32_t dataTypeSize1, const uint32_t dataTypeSize2,
    const uint32_t localWorkSpaceSize, const bool isUpdate = false, const bool isBasicBlock = false,
    const bool isDataFormatNZ = false, const bool isFlashOutputBrc = false)
{
    return SoftMaxFlashV2TilingFuncImpl(shapeInfo.srcM, shapeInfo.srcK, dataTypeSize1, dataTypeSize2,
                                        localWorkSpaceSize / sizeof(float), isUpdate, isBasicBlock, isDataFormatNZ,
                                        isFlashOutputBrc);
}
}  // namespace AscendC
