// Which axes a reduction keeps (A) and which it reduces (R), for kernels and for the host.
#pragma once
#include <ascemu/call.h>

namespace AscendC {
__ASCEMU_NAMED_ENUM(ReducePattern, uint32_t, AR, RA, R, ARA, ARAR, ARARA, ARARAR, ARARARA, ARARARAR, ARARARARA, RAR,
                    RARA, RARAR, RARARA, RARARAR, RARARARA);
}  // namespace AscendC
