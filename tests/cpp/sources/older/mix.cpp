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

template <class T, int STEP = 1>
__global__ __aicore__ void generic(__gm__ T* out, Pair pair) { out[2] = STEP * pair.first; }

extern "C" {
__global__ __aicore__ void plain(GM_ADDR out, Pair pair) { ((__gm__ int*)out)[3] = pair.second; }
}

uint32_t LaunchOthers(void* out, Pair* pair)
{
    generic<int, 9><<<1, nullptr, nullptr>>>(out, *pair);
    return plain<<<1, nullptr, nullptr>>>(out, pair);
}
