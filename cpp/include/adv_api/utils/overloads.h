// What the library's hand-written kernel headers share: each function is declared with scratch and without.
#pragma once
#include <ascemu/call.h>

#include "../../basic_api/kernel_tensor.h"

#define __ASCEMU_OPEN(...) __VA_ARGS__

// `head`, `before` and `after` are in parentheses, and `after` is empty or starts with a comma. The scratch parameter
// goes between the two, and reaches `target` as temp_buffer.
#define __ASCEMU_WITH_SCRATCH(head, before, after, target, ...)                                                 \
    __ASCEMU_OPEN head(__ASCEMU_OPEN before, const LocalTensor<uint8_t>& sharedTmpBuffer __ASCEMU_OPEN after) \
    {                                                                                                           \
        __ascemu::vector(target " temp_buffer", __VA_ARGS__, sharedTmpBuffer);                                  \
    }
#define __ASCEMU_WITHOUT_SCRATCH(head, before, after, target, ...) \
    __ASCEMU_OPEN head(__ASCEMU_OPEN before __ASCEMU_OPEN after) { __ascemu::vector(target, __VA_ARGS__); }
#define __ASCEMU_LIBRARY(...) __ASCEMU_WITH_SCRATCH(__VA_ARGS__) __ASCEMU_WITHOUT_SCRATCH(__VA_ARGS__)

#define __ASCEMU_REUSING(Name) (template <typename T, bool isReuseSource = false> inline void Name)
