// The library's tilings, under the names that host code uses.
// paths: {adv_api,tiling}/activation/{softmax,logsoftmax}_tilingdata.h {adv_api,tiling}/pad/pad_tilingdata.h
// paths: {adv_api,tiling}/normalization/{batch,deep,group,layer,rms}norm_tilingdata.h
// paths: {adv_api,tiling}/normalization/layernorm_grad{,_beta}_tilingdata.h {adv_api,tiling}/sort/topk_tilingdata.h
// paths: {adv_api,tiling}/transpose/confusion_transpose_tilingdata.h
#pragma once
#include "../../kernel_tiling/kernel_tiling.h"
#include "../../register/tilingdata_base.h"

namespace optiling {
using AscendC::tiling::SoftMaxTiling;
using AscendC::tiling::LogSoftMaxTiling;
using AscendC::tiling::RmsNormTiling;
using AscendC::tiling::LayerNormTiling;
using AscendC::tiling::DeepNormTiling;
using AscendC::tiling::LayerNormSeparateTiling;
using AscendC::tiling::LayerNormGradTiling;
using AscendC::tiling::LayerNormGradBetaTiling;
using AscendC::tiling::BatchNormTiling;
using AscendC::tiling::GroupNormTiling;
using AscendC::tiling::TopkTiling;
using AscendC::tiling::PadTiling;
using AscendC::tiling::UnPadTiling;
using AscendC::tiling::ConfusionTransposeTiling;
}  // namespace optiling
