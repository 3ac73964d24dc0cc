// The sizes that tiling code has too, where two of them are of other types.
#pragma once
#include <stdint.h>

namespace AscendC {

#ifdef __CCE__
constexpr uint16_t ONE_BLK_SIZE = 32;
constexpr int32_t BLOCK_CUBE = 16;
#else
constexpr uint32_t ONE_BLK_SIZE = 32, BLOCK_CUBE = 16;
#endif
constexpr int32_t CUBE_MAX_SIZE = 256;

}  // namespace AscendC
