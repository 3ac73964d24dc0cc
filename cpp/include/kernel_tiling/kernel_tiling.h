// The library's tilings, under the names that kernels use.
// paths: adv_api/kernel_tiling.h highlevel_api/kernel_tiling/kernel_tiling.h
#pragma once
#include "../adv_api/matmul/cube_tiling.h"
#include "ascemu/library/tilings.h"
