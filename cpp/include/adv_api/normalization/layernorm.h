// LayerNorm, its halves and its gradients.
// paths: adv_api/normalization/{layernorm,layernormgrad,normalize,welfordfinalize}_utils.h
// paths: adv_api/normalization/{layernormgrad,layernormgradbeta,normalize,welfordfinalize}.h
// paths: adv_api/normalization/kernel_operator_{layernorm,layernormgrad,layernormgradbeta,welfordfinalize}_intf.h
// refuses: WelfordFinalizeConfig WFFINALIZE_DEFAULT_CFG: only later chips have it
#pragma once
#include "../../kernel_tiling/kernel_tiling.h"
#include "../reduce/reduce_pattern.h"
#include "../utils/overloads.h"

namespace AscendC {
__ASCEMU_LIBRARY(__ASCEMU_REUSING(LayerNorm),
                 (const LocalTensor<T>& output, const LocalTensor<T>& mean, const LocalTensor<T>& variance,
                  const LocalTensor<T>& x, const LocalTensor<T>& gamma, const LocalTensor<T>& beta),
                 (, const T epsilon, const LayerNormTiling& tiling), "lang.adv.layernorm is_reuse_source", output, mean,
                 variance, x, gamma, beta, epsilon, tiling, isReuseSource)

struct LayerNormConfig {
    bool isNoBeta = false;
    bool isNoGamma = false;
    bool isOnlyOutput = false;
    bool isOutputRstd = true;
    __ASCEMU_RECORD(record, isNoBeta, isNoGamma, isOnlyOutput, isOutputRstd);
};
inline constexpr LayerNormConfig GetLayerNormNormalConfig() { return {}; }
inline constexpr LayerNormConfig LNCFG_NORM = {};

struct LayerNormPara {
    __ASCEMU_FIELDS(LayerNormPara, lang.adv.LayerNormPara);
};

__ASCEMU_LIBRARY((template <typename U, typename T, bool isReuseSource = false,
                            const LayerNormConfig& config = LNCFG_NORM> inline void LayerNorm),
                 (const LocalTensor<T>& output, const LocalTensor<float>& mean, const LocalTensor<float>& rstd,
                  const LocalTensor<T>& x, const LocalTensor<U>& gamma, const LocalTensor<U>& beta,
                  const float epsilon),
                 (, const LayerNormPara& para, const LayerNormSeparateTiling& tiling),
                 "cpp.api.library.layernorm_rstd gamma beta epsilon para tiling is_reuse_source", config, output, mean,
                 rstd, x, gamma, beta, epsilon, para, tiling, isReuseSource)

struct NormalizeConfig {
    ReducePattern reducePattern = ReducePattern::AR;
    int32_t aLength = -1;
    bool isNoBeta = false;
    bool isNoGamma = false;
    bool isOnlyOutput = false;
    __ASCEMU_RECORD(record, reducePattern, aLength, isNoBeta, isNoGamma, isOnlyOutput);
};
inline constexpr NormalizeConfig GetNormalizeConfig(bool isNoBeta, bool isNoGamma)
{
    return {ReducePattern::AR, -1, isNoBeta, isNoGamma};
}
inline constexpr NormalizeConfig NLCFG_NORM = GetNormalizeConfig(false, false);
inline constexpr NormalizeConfig NLCFG_NOBETA = GetNormalizeConfig(true, false);
inline constexpr NormalizeConfig NLCFG_NOGAMMA = GetNormalizeConfig(false, true);
inline constexpr NormalizeConfig NLCFG_NOOPT = GetNormalizeConfig(true, true);

struct NormalizePara {
    __ASCEMU_FIELDS(NormalizePara, lang.adv.LayerNormPara);
};

__ASCEMU_LIBRARY((template <typename U, typename T, bool isReuseSource = false,
                            const NormalizeConfig& config = NLCFG_NORM> inline void Normalize),
                 (const LocalTensor<T>& output, const LocalTensor<float>& rstd, const LocalTensor<float>& mean,
                  const LocalTensor<float>& variance, const LocalTensor<T>& x, const LocalTensor<U>& gamma,
                  const LocalTensor<U>& beta),
                 (, const float epsilon, const NormalizePara& para),
                 "cpp.api.library.normalize gamma beta epsilon para is_reuse_source", config, output, rstd, mean,
                 variance, x, gamma, beta, epsilon, para, isReuseSource)

struct LayerNormGradShapeInfo {
    DataFormat dataFormat = DataFormat::ND;
};

__ASCEMU_LIBRARY(__ASCEMU_REUSING(LayerNormGrad),
                 (const LocalTensor<T>& pdX, const LocalTensor<T>& resForGamma, const LocalTensor<T>& dy,
                  const LocalTensor<T>& x, const LocalTensor<T>& variance, const LocalTensor<T>& mean,
                  const LocalTensor<T>& gamma),
                 (, T epsilon, const LayerNormGradTiling& tiling, const LayerNormGradShapeInfo& shapeInfo = {}),
                 "cpp.api.library.layernorm_grad is_reuse_source", shapeInfo.dataFormat, pdX, resForGamma, dy, x,
                 variance, mean, gamma, epsilon, tiling, isReuseSource)

__ASCEMU_LIBRARY(__ASCEMU_REUSING(LayerNormGradBeta),
                 (const LocalTensor<T>& pdGamma, const LocalTensor<T>& pdBeta, const LocalTensor<T>& resForGamma,
                  const LocalTensor<T>& dy),
                 (, const LayerNormGradBetaTiling& tiling), "lang.adv.layernorm_grad_beta is_reuse_source", pdGamma,
                 pdBeta, resForGamma, dy, tiling, isReuseSource)

struct WelfordUpdateConfig {
    bool isInplace = false;
    constexpr WelfordUpdateConfig(const bool inPlace = false) : isInplace(inPlace) {}
};
inline constexpr WelfordUpdateConfig WFUPDATE_DEFAULT_CFG = {false};

struct WelfordUpdateParam {
    __ASCEMU_FIELDS(WelfordUpdateParam, lang.adv.WelfordUpdateParam);
};
struct WelfordFinalizePara {
    __ASCEMU_FIELDS(WelfordFinalizePara, lang.adv.WelfordFinalizePara);
};

#define __ASCEMU_MOMENTS(U)                                                                   \
    const LocalTensor<U>& mean, const LocalTensor<U>& variance, const LocalTensor<U>& inMean, \
        const LocalTensor<U>& inVariance
__ASCEMU_LIBRARY((template <typename T, typename U, bool isReuseSource = false,
                            const WelfordUpdateConfig& config = WFUPDATE_DEFAULT_CFG> inline void WelfordUpdate),
                 (__ASCEMU_MOMENTS(U), const LocalTensor<T>& x), (, const WelfordUpdateParam& para),
                 "lang.adv.welford_update is_reuse_source is_inplace", mean, variance, inMean, inVariance, x, para,
                 isReuseSource, config.isInplace)
__ASCEMU_LIBRARY((template <bool isReuseSource = false> inline void WelfordFinalize), (__ASCEMU_MOMENTS(float)),
                 (, const WelfordFinalizePara& para), "lang.adv.welford_finalize is_reuse_source", mean, variance,
                 inMean, inVariance, para, isReuseSource)
__ASCEMU_LIBRARY((template <bool isReuseSource = false> inline void WelfordFinalize),
                 (__ASCEMU_MOMENTS(float), const LocalTensor<int32_t>& counts), (, const WelfordFinalizePara& para),
                 "lang.adv.welford_finalize is_reuse_source", mean, variance, inMean, inVariance, para, counts,
                 isReuseSource)
#undef __ASCEMU_MOMENTS
}  // namespace AscendC
