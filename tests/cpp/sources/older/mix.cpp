#include "kernel_operator.h"
#include "pair.h"

#if defined(NOT_FOR_KERNELS) && !defined(ASCENDC_CPU_DEBUG)
#error the project's own definitions reached a kernel
#endif

namespace own {
__global__ __aicore__ void mix(const __gm__ int* __restrict in, __gm__ int* out, const Pair pair, float scale, int8_t)
{
    out[0] = ONES + TEXT + HUNDREDS + THOUSANDS + OFFSET;
    out[1] = in[0] + pair.second * scale;
}
}  // namespace own

template <class T>
__global__ __aicore__ void generic(__gm__ T* out) { *out = 0; }
