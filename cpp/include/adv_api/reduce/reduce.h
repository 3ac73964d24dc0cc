// Reductions over a matrix.
// paths: adv_api/reduce/{mean,sum}{,_utils}.h adv_api/reduce/{reduce_common,reduce_xor_sum}.h
// paths: adv_api/reduce/kernel_operator_{mean,sum}_intf.h
#pragma once
#include "../utils/overloads.h"
#include "ascemu/library/reduce/kernel.h"
#include "reduce_pattern.h"

namespace AscendC {
namespace Pattern::Reduce {
#define __ASCEMU_PATTERN(Name)                                                 \
    struct Name {                                                              \
        static constexpr ReducePattern __ascemu_pattern = ReducePattern::Name; \
    };
__ASCEMU_PATTERN(AR) __ASCEMU_PATTERN(RA) __ASCEMU_PATTERN(R) __ASCEMU_PATTERN(ARA) __ASCEMU_PATTERN(ARAR)
__ASCEMU_PATTERN(ARARA) __ASCEMU_PATTERN(ARARAR) __ASCEMU_PATTERN(ARARARA) __ASCEMU_PATTERN(ARARARAR)
__ASCEMU_PATTERN(ARARARARA) __ASCEMU_PATTERN(RAR) __ASCEMU_PATTERN(RARA) __ASCEMU_PATTERN(RARAR)
__ASCEMU_PATTERN(RARARA) __ASCEMU_PATTERN(RARARAR) __ASCEMU_PATTERN(RARARARA)
#undef __ASCEMU_PATTERN
}  // namespace Pattern::Reduce

#define __ASCEMU_REDUCE(Name, target)                                                                        \
    __ASCEMU_LIBRARY((template <class T, class pattern, bool isReuseSource = false> inline void Name),       \
                     (const LocalTensor<T>& dst, const LocalTensor<T>& src),                                 \
                     (, const uint32_t srcShape[], bool srcInnerPad), target " is_reuse_source src_inner_pad", \
                     dst, src, __ascemu::list(srcShape, 2), pattern::__ascemu_pattern, isReuseSource, srcInnerPad)
__ASCEMU_REDUCE(ReduceSum, "lang.adv.reduce_sum")
__ASCEMU_REDUCE(ReduceMean, "lang.adv.reduce_mean")
__ASCEMU_REDUCE(ReduceMax, "lang.adv.reduce_max")
__ASCEMU_REDUCE(ReduceMin, "lang.adv.reduce_min")
__ASCEMU_REDUCE(ReduceProd, "lang.adv.reduce_prod")
__ASCEMU_REDUCE(ReduceAny, "lang.adv.reduce_any")
__ASCEMU_REDUCE(ReduceAll, "lang.adv.reduce_all")
#undef __ASCEMU_REDUCE
}  // namespace AscendC
