// The host's calculators for the high-level library.
// paths: adv_api/tiling_api.h
#pragma once
#include "../adv_api/activation/softmax_tiling.h"
#include "../adv_api/math/functions_tiling.h"
#include "../adv_api/matmul/matmul_tiling.h"
#include "../adv_api/normalization/functions_tiling.h"
#include "../adv_api/pad/pad_tiling.h"
#include "../adv_api/reduce/reduce_tiling.h"
#include "../basic_api/kernel_block_sizes.h"
#include "ascemu/library/host.h"
