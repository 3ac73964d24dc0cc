// The tilers of later chips' kernel templates. Headers that all chips share mention them, so they are declared.
// paths: {op_common/,}atvoss/{elewise/elewise,broadcast/broadcast,reduce/reduce}_tiling.h
#pragma once
#include "../../register/tilingdata_base.h"
#include "util/math_util.h"
#include "util/platform_util.h"

namespace Ops::Base {
struct EleBaseTilingDataV2;
struct ReduceOpInputParam;
}  // namespace Ops::Base
