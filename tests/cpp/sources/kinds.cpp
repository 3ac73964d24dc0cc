// Kernels that declare no kind, and some that do. None needs to do its work to show its kind.
#include "kernel_operator.h"
using namespace AscendC;

__aicore__ inline void CubeWork() { Mmad(LocalTensor<float>(), LocalTensor<half>(), LocalTensor<half>(), MmadParams()); }
__aicore__ inline void VectorWork() { Abs(LocalTensor<float>(), LocalTensor<float>(), 8); }
__aicore__ inline void LoadDataIn() { DataCopy(LocalTensor<float>(), GlobalTensor<float>(), 8); }
struct OnCube {
    __aicore__ void operator()() { LoadDataIn(), CubeWork(); }
};
struct OnVector {
    __aicore__ void operator()() { VectorWork(); }
};

__global__ __aicore__ void Copies(bool runs) { if (runs) LoadDataIn(); }
template <class Work>
__global__ __aicore__ void Adapter(bool runs) { if (runs) Work()(); }
__global__ __aicore__ void Both(bool runs) { if (runs) CubeWork(), VectorWork(); }
template <bool withCube>
__global__ __aicore__ void Chosen(bool runs)
{
    if constexpr (withCube) { if (runs) CubeWork(); }
    if (runs) VectorWork();
}
__global__ __aicore__ void ByCore(bool runs)
{
    if ASCEND_IS_AIC { if (runs) CubeWork(); }
    if ASCEND_IS_AIV { if (runs) LoadDataIn(); }
}
__global__ __cube__ void MarkedCube(bool) {}
__global__ __mix__(1, 1) void MarkedMix(bool) {}
[[bisheng::core_ratio(1, 1)]] __global__ __aicore__ void ByRatio(bool) {}
[[gnu::aligned(16)]] __global__ __cube__ void WithAttribute(bool) {}
__global__ __aicore__ void Declared(bool) { KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0); }
__global__ __aicore__ void OfAnotherChip(bool) { KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_VECTOR_CORE); }
__global__ __aicore__ void ByKey(bool)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    KERNEL_TASK_TYPE(1, KERNEL_TYPE_MIX_AIC_1_1);
}
void WithKey(uint64_t key) { ICPU_SET_TILING_KEY(key); ByKey<<<1, nullptr, nullptr>>>(false); }
