// What an operator's host sources see without asking: the framework, and the standard headers that the toolkit's bring.
#pragma once
// The host's compiler builds them, so a header that they share with the kernel must not take this for the device's.
#undef __CCE__
#undef __CCE_AICORE__
#undef __NPU_ARCH__

#include <algorithm>
#include <cfloat>
#include <climits>
#include <cmath>
#include <list>
#include <mutex>
#include <numeric>
#include <sstream>
#include <tuple>

#include "../register/op_def.h"
#include "../register/tilingdata_base.h"
#include "../utils/tiling/platform/platform_ascendc.h"

using std::map;
using std::string;
using std::vector;
