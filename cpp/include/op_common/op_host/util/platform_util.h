// The operator libraries' short ways to ask a context about its chip.
// paths: {op_host/,}util/platform_util.h
// refuses: atvoss/* op_common/atvoss/*: these kernel templates are for later chips
#pragma once
#include "../../../register/op_impl_registry.h"
#include "../../../utils/tiling/platform/platform_ascendc.h"
#include "../../log/log.h"

namespace Ops::Base {

// Each gives 0 for a context that has no platform.
#define __ASCEMU_FIGURE(name, ...)                                               \
    template <typename T>                                                        \
    uint32_t name(const T* context)                                              \
    {                                                                            \
        if (!context || !context->GetPlatformInfo()) return 0;                   \
        platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo()); \
        __VA_ARGS__;                                                             \
    }
__ASCEMU_FIGURE(GetAivCoreNum, return platform.GetCoreNumAiv())
__ASCEMU_FIGURE(GetAicCoreNum, return platform.GetCoreNumAic())
__ASCEMU_FIGURE(GetWorkspaceSize, return platform.GetLibApiWorkSpaceSize())
__ASCEMU_FIGURE(GetUbSize,
    uint64_t size = 0; platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, size); return size)
#undef __ASCEMU_FIGURE

// The toolkit gives these for every chip.
template <typename T> uint32_t GetUbBlockSize(const T*) { return 32; }
template <typename T> uint32_t GetVRegSize(const T*) { return 256; }
template <typename T> uint32_t GetCacheLineSize(const T*) { return 256; }
template <typename T> uint32_t GetSectorCacheLineSize(const T*) { return 128; }

}  // namespace Ops::Base
