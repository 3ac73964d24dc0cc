// Two scalar loops, each through tensors and through pointers. With -DPLAIN they are a program on plain arrays.
#include <cstdint>
#ifdef PLAIN
#define __aicore__
#define __gm__
#define __ubuf__
#else
#include "kernel_operator.h"
using namespace AscendC;
#endif

constexpr int VALUES = 16384, BINS = 256;

__aicore__ __attribute__((noinline)) void Product(__gm__ float* a, __gm__ float* b, __gm__ float* c, int n)
{
    for (int i = 0; i < n; ++i)
        for (int j = 0; j < n; ++j) {
            float sum = 0;
            for (int k = 0; k < n; ++k) sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
}

__aicore__ __attribute__((noinline)) void Histogram(__ubuf__ int32_t* values, __ubuf__ int32_t* bins, int rounds)
{
    for (int round = 0; round < rounds; ++round)
        for (int i = 0; i < VALUES; ++i) bins[values[i]] += 1;
}

#ifdef PLAIN
// Called through ctypes.
extern "C" void PlainProduct(float* a, float* b, float* c, int n) { Product(a, b, c, n); }
extern "C" void PlainHistogram(int32_t* values, int32_t* bins, int rounds) { Histogram(values, bins, rounds); }
#else
template <class T>
__aicore__ inline GlobalTensor<T> Over(__gm__ T* pointer)
{
    GlobalTensor<T> tensor;
    return tensor.SetGlobalBuffer(pointer), tensor;
}

__global__ __vector__ void PointerProduct(__gm__ float* a, __gm__ float* b, __gm__ float* c, int n) { Product(a, b, c, n); }

__global__ __vector__ void TensorProduct(__gm__ float* left, __gm__ float* right, __gm__ float* out, int n)
{
    auto a = Over(left), b = Over(right), c = Over(out);
    for (int i = 0; i < n; ++i)
        for (int j = 0; j < n; ++j) {
            float sum = 0;
            for (int k = 0; k < n; ++k) sum += a.GetValue(i * n + k) * b.GetValue(k * n + j);
            c.SetValue(i * n + j, sum);
        }
}

template <bool byPointer>
__aicore__ inline void Count(__gm__ int32_t* given, __gm__ int32_t* counts, int rounds)
{
    LocalTensor<int32_t> values(TPosition::VECCALC, 0, VALUES), bins(TPosition::VECCALC, 4 * VALUES, BINS);
    DataCopy(values, Over(given), VALUES);
    Duplicate(bins, 0, BINS);
    PipeBarrier<PIPE_ALL>();
    if constexpr (byPointer) Histogram((__ubuf__ int32_t*)values.GetPhyAddr(), (__ubuf__ int32_t*)bins.GetPhyAddr(), rounds);
    else
        for (int round = 0; round < rounds; ++round)
            for (int i = 0; i < VALUES; ++i) {
                int32_t bin = values.GetValue(i);
                bins.SetValue(bin, bins.GetValue(bin) + 1);
            }
    PipeBarrier<PIPE_ALL>();
    DataCopy(Over(counts), bins, BINS);
}
__global__ __vector__ void PointerHistogram(__gm__ int32_t* values, __gm__ int32_t* bins, int rounds) { Count<true>(values, bins, rounds); }
__global__ __vector__ void TensorHistogram(__gm__ int32_t* values, __gm__ int32_t* bins, int rounds) { Count<false>(values, bins, rounds); }
#endif
