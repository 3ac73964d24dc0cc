#pragma once
#include <cstdint>

struct RampTiling {
    uint32_t share;  // The elements of each core, a multiple of TILE.
    float slope;
};
