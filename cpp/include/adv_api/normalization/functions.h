// The normalisations other than LayerNorm.
// paths: adv_api/normalization/{batchnorm,deepnorm,groupnorm,rmsnorm}.h
// paths: adv_api/normalization/kernel_operator_{batchnorm,deepnorm,rmsnorm}_intf.h
#pragma once
#include "../../kernel_tiling/kernel_tiling.h"
#include "../utils/overloads.h"

#define __ASCEMU_OUTPUTS const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& variance

namespace AscendC {
__ASCEMU_LIBRARY((template <typename T, bool isBasicBlock = false> inline void RmsNorm),
                 (const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& gamma),
                 (, const T epsilon, const RmsNormTiling& tiling), "lang.adv.rmsnorm basic_block", dst, src, gamma,
                 epsilon, tiling, isBasicBlock)

__ASCEMU_LIBRARY((template <typename T, bool isReuseSrc = false, bool isBasicBlock = false> inline void DeepNorm),
                 (__ASCEMU_OUTPUTS, const LocalTensor<T>& src, const LocalTensor<T>& gx, const LocalTensor<T>& beta,
                  const LocalTensor<T>& gamma),
                 (, const T alpha, const T epsilon, const DeepNormTiling& tiling),
                 "lang.adv.deepnorm is_reuse_source basic_block", dst, mean, variance, src, gx, beta, gamma, alpha,
                 epsilon, tiling, isReuseSrc, isBasicBlock)

__ASCEMU_LIBRARY((template <typename T, bool isReuseSource = false, bool isBasicBlock = false> inline void BatchNorm),
                 (__ASCEMU_OUTPUTS, const LocalTensor<T>& src, const LocalTensor<T>& gamma, const LocalTensor<T>& beta),
                 (, const T epsilon, const BatchNormTiling& tiling), "lang.adv.batchnorm is_reuse_source basic_block",
                 dst, mean, variance, src, gamma, beta, epsilon, tiling, isReuseSource, isBasicBlock)

__ASCEMU_LIBRARY(__ASCEMU_REUSING(GroupNorm),
                 (__ASCEMU_OUTPUTS, const LocalTensor<T>& src, const LocalTensor<T>& gamma, const LocalTensor<T>& beta),
                 (, const T epsilon, const GroupNormTiling& tiling), "lang.adv.groupnorm is_reuse_source", dst, mean,
                 variance, src, gamma, beta, epsilon, tiling, isReuseSource)
}  // namespace AscendC

#undef __ASCEMU_OUTPUTS
