// The record that carries a Matmul tiling from the host to the kernel.
#pragma once
#include <ascemu/call.h>

namespace AscendC::tiling {
struct TCubeTiling {
    __ASCEMU_FIELDS(TCubeTiling, host.matmul_tiling.TCubeTiling);
    __ASCEMU_ACCESSORS(TCubeTiling)
};
}  // namespace AscendC::tiling
using AscendC::tiling::TCubeTiling;
