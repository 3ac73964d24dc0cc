// Which kind of result a saturation flag speaks of.
#pragma once
#include <ascemu/call.h>

namespace AscendC {
__ASCEMU_NAMED_ENUM(SaturationMode, uint8_t, FLOAT, FLOAT8, INT, CAST);
}
