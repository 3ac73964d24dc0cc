// What the host headers of the vector library share: each function asks a calculator of host.library_tiling.
#pragma once
#include <ascemu/call.h>

#include "../../utils/tiling/platform/platform_ascendc.h"
#include "ascemu/library/tilingdata.h"
#include "types.h"

// Bodies for the functions, given a calculator's name and its arguments. A parameter with no name is one that the
// vendor reserves, or that changes nothing on this chip. A function that returns bool answers a bad shape with false.
#define __ASCEMU_RECKON(...) { __ascemu::ask("cpp.api.library_tiling.answer", __func__, __VA_ARGS__); }
#define __ASCEMU_BYTES(...) __ASCEMU_RECKON(__VA_ARGS__, __ascemu::out(most), __ascemu::out(least))
#define __ASCEMU_FACTORS(...) __ASCEMU_RECKON(__VA_ARGS__, __ascemu::out(nodes), __ascemu::out(extra))
#define __ASCEMU_TILING(...) __ASCEMU_RECKON(__VA_ARGS__, __ascemu::out(tiling))
#define __ASCEMU_IF_ANY(adapter, ...) { return __ascemu::ask<bool>("cpp.api.library_tiling." adapter, __VA_ARGS__); }
#define __ASCEMU_BYTES_IF_ANY(...) \
    __ASCEMU_IF_ANY("sizes_if_any", __VA_ARGS__, __ascemu::out(most), __ascemu::out(least))
#define __ASCEMU_TILING_IF_ANY(...) __ASCEMU_IF_ANY("tiling_if_any", __VA_ARGS__, __ascemu::out(tiling))

// The pair of functions that return the largest size and the smallest.
#define __ASCEMU_MAX_AND_MIN(Stem, parameters, ...)                                                  \
    inline uint32_t Get##Stem##MaxTmpSize parameters                                                 \
    {                                                                                                \
        return __ascemu::ask<uint32_t>("cpp.api.library_tiling.size", 0, __func__, __VA_ARGS__);     \
    }                                                                                                \
    inline uint32_t Get##Stem##MinTmpSize parameters                                                 \
    {                                                                                                \
        return __ascemu::ask<uint32_t>("cpp.api.library_tiling.size", 1, __func__, __VA_ARGS__);     \
    }

#define __ASCEMU_SOURCE const TensorShape& shape, const uint32_t typeSize
#define __ASCEMU_SPAN uint32_t& most, uint32_t& least
#define __ASCEMU_MULTIPLE uint32_t& nodes, uint32_t& extra
#define __ASCEMU_PLATFORM const platform_ascendc::PlatformAscendC&
