// The library's tilings, under the names that kernels use.
// paths: adv_api/kernel_tiling.h highlevel_api/kernel_tiling/kernel_tiling.h
#pragma once
#include "../adv_api/matmul/cube_tiling.h"
#include "../adv_api/utils/tilings.h"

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
