// What the kernel headers of the vector library share: each function is declared with scratch and without.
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

// An element-wise function, with a count and without. The arguments after `sources` name the sources.
#define __ASCEMU_ELEMENTWISE(declare, Name, function, sources, ...)                                                   \
    declare(__ASCEMU_REUSING(Name), (const LocalTensor<T>& dst, __ASCEMU_OPEN sources), (, const uint32_t calCount), \
            "lang.adv." #function " count is_reuse_source", dst, __VA_ARGS__, calCount, isReuseSource)                \
    declare(__ASCEMU_REUSING(Name), (const LocalTensor<T>& dst, __ASCEMU_OPEN sources), (),                           \
            "lang.adv." #function " is_reuse_source", dst, __VA_ARGS__, isReuseSource)
#define __ASCEMU_LIBRARY_UNARY(Name, function) \
    __ASCEMU_ELEMENTWISE(__ASCEMU_LIBRARY, Name, function, (const LocalTensor<T>& src), src)
#define __ASCEMU_LIBRARY_BINARY(Name, function) \
    __ASCEMU_ELEMENTWISE(__ASCEMU_LIBRARY, Name, function, (const LocalTensor<T>& src0, const LocalTensor<T>& src1), \
                         src0, src1)
