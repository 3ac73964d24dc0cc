// The formats of a tensor, which the host's calculators name too.
#pragma once
#include <ascemu/call.h>

namespace AscendC {
__ASCEMU_ENUM(DataFormat, uint8_t, lang.DataFormat);
}  // namespace AscendC
