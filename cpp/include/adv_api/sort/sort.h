// The sorts that take a count. This chip declares them and does nothing, so a call is refused.
// paths: adv_api/sort/sort_utils.h
// refuses: DEFAULT_SORT_CONFIG: only later chips have it
#pragma once
#include "../utils/overloads.h"

namespace AscendC {
#define __ASCEMU_SORT(head, ...) \
    __ASCEMU_LIBRARY(head, (__VA_ARGS__), (, const uint32_t), "cpp.api.library.later_chips", "Sort with a count")
__ASCEMU_SORT(__ASCEMU_REUSING(Sort), const LocalTensor<T>&, const LocalTensor<T>&)
__ASCEMU_SORT(__ASCEMU_REUSING(Sort), const LocalTensor<T>&, const LocalTensor<uint32_t>&, const LocalTensor<T>&)
__ASCEMU_SORT((template <typename T, typename U, bool isReuseSource = false> inline void Sort), const LocalTensor<T>&,
              const LocalTensor<U>&, const LocalTensor<T>&, const LocalTensor<U>&)
#undef __ASCEMU_SORT
}  // namespace AscendC
