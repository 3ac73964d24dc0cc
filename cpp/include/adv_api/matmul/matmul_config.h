// The compile-time options of a Matmul object, and the functions that make a set of them for each template.
// paths: adv_api/matmul/tiling.h lib/matrix/matmul/tiling.h
#pragma once
#include "../../basic_api/kernel_basic_intf.h"
#include "cube_tiling.h"

__ASCEMU_ENUM(CubeFormat, int, lang.adv.matmul.enums.CubeFormat);
__ASCEMU_NAMED_ENUM(LayoutMode, int, NONE, BSNGD, SBNGD, BNGS1S2, NORMAL);  // pyasc numbers these otherwise
__ASCEMU_ENUM(BatchMode, int, lang.adv.matmul.enums.BatchMode);
__ASCEMU_PLAIN_ENUM(BatchOutMode, int, lang.adv.matmul.enums.BatchOutMode);
__ASCEMU_ENUM(IterateOrder, int, lang.adv.matmul.enums.IterateOrder);
__ASCEMU_ENUM(ScheduleType, int, lang.adv.matmul.enums.ScheduleType);
__ASCEMU_PLAIN_ENUM(IterateMode, uint8_t, lang.adv.matmul.enums.IterateMode);
__ASCEMU_ENUM(DecompressionMode, int, lang.adv.matmul.enums.DecompressionMode);
enum class MatmulConfigMode { CONFIG_NORM, CONFIG_MDL, CONFIG_SPECIALMDL, CONFIG_IBSHARE };

struct MatmulConfig {
    __ASCEMU_FIELDS(MatmulConfig, lang.adv.MatmulConfig);
};
struct MatrixOffset {
    __ASCEMU_FIELDS(MatrixOffset, lang.adv.matmul.declarations.MatrixOffset);
};
inline constexpr uint32_t SHARED_CO1_BUFFER_SIZE = MatmulConfig{}.sharedCO1BufferSize;

// A group of options for GetMMConfig. Each has the name, type and default that it has in MatmulConfig.
#define __ASCEMU_DECLARE(option) decltype(MatmulConfig::option) option = __ascemu::blank_config().option;
#define __ASCEMU_APPLY(option) config.option = option;
#define __ASCEMU_GROUP(Name, OPTIONS)                                                      \
    struct Name {                                                                          \
        OPTIONS(__ASCEMU_DECLARE)                                                          \
        constexpr void __ascemu_apply(MatmulConfig& config) const { OPTIONS(__ASCEMU_APPLY) } \
    }
#define __ASCEMU_SHAPE(X) X(singleCoreM) X(singleCoreN) X(singleCoreK) X(basicM) X(basicN) X(basicK)
#define __ASCEMU_QUANT(X) X(isPerTensor) X(hasAntiQuantOffset)
#define __ASCEMU_BATCH(X) X(isNBatch) X(batchMode) X(isBiasBatch) X(bmmOutMode)
#define __ASCEMU_BIAS(X) X(enableSetBias)
#define __ASCEMU_FUNC(X)                                                                                        \
    X(intrinsicsCheck) X(enVecND2NZ) X(enableDoubleCache) X(enableL1CacheUB) X(doMTE2Preload) X(iterateOrder)   \
    X(scheduleType) X(enableReuse) X(enableUBReuse) X(isPartialOutput) X(isA2B2Shared) X(isEnableChannelSplit)  \
    X(enableKdimReorderLoad) X(enableL1BankConflictOptimise) X(enableRelu) X(decompMode)

namespace __ascemu {
// What a group holds where it is not told otherwise.
constexpr MatmulConfig blank_config()
{
    MatmulConfig config{};
    config.iterateOrder = IterateOrder::ORDER_M;
    return config;
}

// What all the templates have in common.
constexpr MatmulConfig template_config(bool MatmulConfig::*kind, bool longRows, bool nBatch, BatchMode mode, bool flag)
{
    MatmulConfig config = blank_config();
    config.*kind = config.enableUBReuse = true, config.iterateOrder = IterateOrder::UNDEF;
    config.intrinsicsCheck = longRows, config.isNBatch = nBatch, config.batchMode = mode, config.enUnitFlag = flag;
    return config;
}
}  // namespace __ascemu

__ASCEMU_GROUP(MatmulShapeParams, __ASCEMU_SHAPE);
__ASCEMU_GROUP(MatmulQuantParams, __ASCEMU_QUANT);
__ASCEMU_GROUP(MatmulBatchParams, __ASCEMU_BATCH);
__ASCEMU_GROUP(MatmulBiasParams, __ASCEMU_BIAS);
__ASCEMU_GROUP(MatmulFuncParams, __ASCEMU_FUNC);
#undef __ASCEMU_DECLARE
#undef __ASCEMU_APPLY
#undef __ASCEMU_GROUP
#undef __ASCEMU_SHAPE
#undef __ASCEMU_QUANT
#undef __ASCEMU_BATCH
#undef __ASCEMU_BIAS
#undef __ASCEMU_FUNC

constexpr MatmulConfig GetNormalConfig(bool intrinsicsLimit = false, bool batchLoop = false, bool isVecND2NZ = false,
    BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1, bool isMsgReuse = true,
    IterateOrder iterateOrder = IterateOrder::UNDEF, ScheduleType scheduleType = ScheduleType::INNER_PRODUCT,
    bool enUnitFlag = true, bool enableMixDualMaster = false, BatchOutMode bmmOutMode = SINGLE_BATCH)
{
    auto config = __ascemu::template_config(&MatmulConfig::doNorm, intrinsicsLimit, batchLoop, bmmMode, enUnitFlag);
    config.enVecND2NZ = isVecND2NZ, config.enableReuse = isMsgReuse, config.enableMixDualMaster = enableMixDualMaster;
    config.iterateOrder = iterateOrder, config.scheduleType = scheduleType, config.bmmOutMode = bmmOutMode;
    return config;
}

constexpr MatmulConfig GetMDLConfig(bool intrinsicsLimit = false, bool batchLoop = false, uint32_t doMTE2Preload = 0,
    bool isVecND2NZ = false, bool isPerTensor = false, bool hasAntiQuantOffset = false, bool enUnitFlag = false,
    bool isMsgReuse = true, bool enableUBReuse = true, bool enableL1CacheUB = false, bool enableMixDualMaster = false,
    bool enableKdimReorderLoad = false, bool enableL1BankConflictOptimise = false)
{
    auto config = __ascemu::template_config(
        &MatmulConfig::doMultiDataLoad, intrinsicsLimit, batchLoop, BatchMode::NONE, enUnitFlag);
    MatmulQuantParams{isPerTensor, hasAntiQuantOffset}.__ascemu_apply(config);
    config.doMTE2Preload = doMTE2Preload, config.enVecND2NZ = isVecND2NZ, config.enableReuse = isMsgReuse;
    config.enableUBReuse = enableUBReuse, config.enableL1CacheUB = enableL1CacheUB;
    config.enableMixDualMaster = enableMixDualMaster, config.enableKdimReorderLoad = enableKdimReorderLoad;
    config.enableL1BankConflictOptimise = enableL1BankConflictOptimise;
    return config;
}

constexpr MatmulConfig GetSpecialMDLConfig(bool intrinsicsLimit = false, bool batchLoop = false,
    uint32_t doMTE2Preload = 0, bool isVecND2NZ = false, bool isPerTensor = false, bool hasAntiQuantOffset = false)
{
    auto config = GetMDLConfig(intrinsicsLimit, batchLoop, doMTE2Preload, isVecND2NZ, isPerTensor, hasAntiQuantOffset);
    config.doMultiDataLoad = false, config.doSpecialMDL = true;
    return config;
}

constexpr MatmulConfig GetIBShareNormConfig(bool intrinsicsLimit = false, bool batchLoop = false,
    bool isVecND2NZ = false, BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1, bool isDoubleCache = false,
    bool enUnitFlag = true)
{
    auto config =
        __ascemu::template_config(&MatmulConfig::doIBShareNorm, intrinsicsLimit, batchLoop, bmmMode, enUnitFlag);
    config.enVecND2NZ = isVecND2NZ, config.enableDoubleCache = isDoubleCache;
    return config;
}

constexpr MatmulConfig GetBasicConfig(uint32_t basicM, uint32_t basicN, uint32_t basicK, bool intrinsicsLimit = false,
    bool batchLoop = false, BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1)
{
    auto config = __ascemu::template_config(&MatmulConfig::doBasicBlock, intrinsicsLimit, batchLoop, bmmMode, false);
    MatmulShapeParams{0, 0, 0, basicM, basicN, basicK}.__ascemu_apply(config);
    return config;
}

constexpr MatmulConfig GetSpecialBasicConfig(uint32_t basicM, uint32_t basicN, uint32_t basicK, uint32_t singleCoreM,
    uint32_t singleCoreN, uint32_t singleCoreK, uint32_t stepM, uint32_t stepN, bool intrinsicsLimit = false,
    bool batchLoop = false, BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1)
{
    auto config =
        __ascemu::template_config(&MatmulConfig::doSpecialBasicBlock, intrinsicsLimit, batchLoop, bmmMode, false);
    MatmulShapeParams{singleCoreM, singleCoreN, singleCoreK, basicM, basicN, basicK}.__ascemu_apply(config);
    config.stepM = stepM, config.stepN = stepN;
    return config;
}

inline constexpr MatmulConfig CFG_NORM = GetNormalConfig(), CFG_MDL = GetMDLConfig();
inline constexpr MatmulConfig CFG_IBSHARE_NORM = GetIBShareNormConfig(), MM_CFG_BB = GetBasicConfig(128, 128, 128);

template <MatmulConfigMode configMode, typename... Groups>
constexpr MatmulConfig GetMMConfig(Groups&&... groups)
{
    constexpr MatmulConfig templates[] = {CFG_NORM, CFG_MDL, GetSpecialMDLConfig(), CFG_IBSHARE_NORM};
    MatmulConfig config = templates[int(configMode)];
    (groups.__ascemu_apply(config), ...);
    return config;
}

struct MatmulApiStaticTiling {
    __ASCEMU_FIELDS(MatmulApiStaticTiling, cpp.api.matmul.ConstantTiling);
    MatmulConfig cfg = CFG_NORM;
};

namespace AscendC {
constexpr MatmulConfig ToMatmulConfig(const MatmulConfig& config) { return config; }
constexpr MatmulConfig ToMatmulConfig(const MatmulApiStaticTiling& tiling) { return tiling.cfg; }

#define __ASCEMU_ASKS(Name, option) \
    template <class Config> constexpr bool Name(const Config& config) { return ToMatmulConfig(config).option; }
__ASCEMU_ASKS(DoMatmulNorm, doNorm)
__ASCEMU_ASKS(DoMatmulMDL, doMultiDataLoad)
__ASCEMU_ASKS(DoMatmulSpecialMDL, doSpecialMDL)
__ASCEMU_ASKS(DoMatmulBasicBlock, doBasicBlock)
__ASCEMU_ASKS(DoMatmulSpecialBasicBlock, doSpecialBasicBlock)
__ASCEMU_ASKS(DoMatmulIBShareNorm, doIBShareNorm)
__ASCEMU_ASKS(EnUnitFlag, enUnitFlag)
#undef __ASCEMU_ASKS
}  // namespace AscendC
