// The calls of the vendor's CPU debugging.
// paths: cpu_debug_launch.h
#pragma once
#include <ascemu/standard.h>

#include "kernel_operator.h"
#include "securec.h"

__ASCEMU_NAMED_ENUM(KernelMode, int32_t, MIX_MODE, AIC_MODE, AIV_MODE, MIX_AIC_1_1);

namespace AscendC {
using ::KernelMode;
inline void SetKernelMode(KernelMode mode) { __ascemu::call("cpp.api.debug.set_kernel_mode", mode); }
inline void* GmAlloc(size_t size) { return __ascemu::ask<void*>("cpp.api.debug.allocate", size); }
inline void GmFree(void* pointer) { __ascemu::call("cpp.api.debug.free", pointer); }
}  // namespace AscendC

#define ICPU_RUN_KF(kernel, blocks, ...) \
    (::__ascemu::ask("cpp.api.cpu_runs.begin"), kernel<<<blocks>>>(__VA_ARGS__), ::__ascemu::ask("cpp.api.cpu_runs.end"))
