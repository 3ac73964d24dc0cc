// The host's scratch sizes and tilings for the normalisations.
// paths: {adv_api,tiling}/normalization/{{batch,deep,layer,rms}norm,welfordfinalize}_tiling{,_intf}.h
// paths: {adv_api,tiling}/normalization/{layernorm_grad{,_beta}_tiling{,_intf},{groupnorm,normalize}_tiling}.h
// refuses: LAYERNORM_GRAD_* LayerNormGradBetaTilingTmp: it belongs to the inside of the vendor's calculators
#pragma once
#include "../utils/calculators.h"
#include "ascemu/library/normalization/host.h"

#define __ASCEMU_FOR_SCRATCH const TensorShape& shape, const uint32_t scratchBytes, const uint32_t typeSize
#define __ASCEMU_RSTD const bool /* isReuseSource */, const bool /* isComputeRstd */

namespace AscendC {
// These take the shape as [B, S, H, original H].
inline void GetLayerNormMaxMinTmpSize(__ASCEMU_SOURCE, const bool isReuseSource, __ASCEMU_SPAN)
    __ASCEMU_BYTES("of_three_axes", "layernorm_tmp_size", shape, typeSize, isReuseSource)
inline void GetLayerNormNDTilingInfo(__ASCEMU_FOR_SCRATCH, const bool isReuseSource, tiling::LayerNormTiling& tiling)
    __ASCEMU_TILING("of_four_axes", "layernorm_tiling", shape, typeSize, scratchBytes, isReuseSource)
inline void GetLayerNormNDTillingInfo(__ASCEMU_FOR_SCRATCH, const bool isReuseSource, tiling::LayerNormTiling& tiling)
    __ASCEMU_TILING("of_four_axes", "layernorm_tiling", shape, typeSize, scratchBytes, isReuseSource)
inline void GetLayerNormGradMaxMinTmpSize(__ASCEMU_SOURCE, const bool isReuseSource, __ASCEMU_SPAN)
    __ASCEMU_BYTES("of_three_axes", "layernorm_grad_tmp_size", shape, typeSize, isReuseSource)
inline void GetLayerNormGradNDTilingInfo(__ASCEMU_FOR_SCRATCH, const bool isReuseSource,
                                         tiling::LayerNormGradTiling& tiling)
    __ASCEMU_TILING("of_four_axes", "layernorm_grad_tiling", shape, typeSize, scratchBytes, isReuseSource)
inline void GetLayerNormGradBetaMaxMinTmpSize(__ASCEMU_SOURCE, const bool /* isReuseSource */, __ASCEMU_SPAN)
    __ASCEMU_BYTES("of_three_axes", "layernorm_grad_beta_tmp_size", shape, typeSize)
inline void GetLayerNormGradBetaNDTilingInfo(__ASCEMU_FOR_SCRATCH, const bool /* isReuseSource */,
                                             tiling::LayerNormGradBetaTiling& tiling)
    __ASCEMU_TILING("of_four_axes", "layernorm_grad_beta_tiling", shape, typeSize, scratchBytes)

// These take it as [A, R].
inline void GetLayerNormMaxMinTmpSize(__ASCEMU_SOURCE, __ASCEMU_RSTD, const bool /* isOnlyOutput */, __ASCEMU_SPAN)
    __ASCEMU_BYTES("layernorm_rstd_tmp_size", shape, typeSize)
inline void GetLayerNormNDTilingInfo(__ASCEMU_FOR_SCRATCH, __ASCEMU_RSTD, tiling::LayerNormSeparateTiling& tiling)
    __ASCEMU_TILING("layernorm_rstd_tiling", shape, typeSize, scratchBytes)
inline void GetNormalizeMaxMinTmpSize(const TensorShape& shape, const uint32_t gammaSize, const uint32_t typeSize,
                                      __ASCEMU_RSTD, const bool /* isOnlyOutput */, __ASCEMU_SPAN)
    __ASCEMU_BYTES("normalize_tmp_size", shape, typeSize, gammaSize)
inline void GetWelfordUpdateMaxMinTmpSize(__ASCEMU_SOURCE, const uint32_t /* typeSizeU */, const bool isReuseSource,
                                          const bool /* isInplace */, __ASCEMU_SPAN)
    __ASCEMU_BYTES("welford_update_tmp_size", shape, typeSize, isReuseSource)
inline void GetWelfordFinalizeMaxMinTmpSize(const TensorShape& shape, const uint32_t /* typeSize */,
                                            const bool /* isReuseSource */, __ASCEMU_SPAN)
    __ASCEMU_BYTES("welford_finalize_tmp_size", shape.GetShapeSize())
}  // namespace AscendC

#undef __ASCEMU_FOR_SCRATCH
#undef __ASCEMU_RSTD
