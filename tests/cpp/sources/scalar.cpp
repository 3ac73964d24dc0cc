// Scalar code: loops that a test scripts, and small kernels that each make one mistake or avoid it.
#include "tensors.h"

template <class T>
__aicore__ inline void Flush(GlobalTensor<T> tensor)
{
    DataCacheCleanAndInvalid<T, CacheLine::ENTIRE_DATA_CACHE, DcciDst::CACHELINE_OUT>(tensor);
}

struct Step {
    int32_t kind, start, count, stride;
};
struct Steps {
    Step steps[12];
};
__aicore__ __attribute__((noinline)) int32_t Peek(const LocalTensor<int32_t>& tensor, int at) { return tensor.GetValue(at); }

// `x` and `y` have 16384 elements and the tile has 1024. Block b starts `apart * b` further into `y`.
__global__ __vector__ void Script(__gm__ int32_t* x, __gm__ int32_t* y, __gm__ int32_t* sums, int apart, Steps script)
{
    auto in = Over(x), out = Over(y + apart * GetBlockIdx());
    auto tile = Ub<int32_t>(1024);
    auto* local = (__ubuf__ int32_t*)tile.GetPhyAddr();
    auto* own = y + apart * GetBlockIdx();
    int32_t sum = 1;
    for (Step step : script.steps) {
        if (step.kind == 0) DataCopy(tile[step.start % 512 / 8 * 8], in[step.start], 512);
        if (step.kind == 1) DataCopy(out[step.start], tile, 256);
        if (step.kind == 2) Duplicate(tile, step.start, 1024);
        if (step.kind == 3) PipeBarrier<PIPE_ALL>();
        if (step.kind == 4) Flush(out);
        if (step.kind == 5) memcpy(own + step.start, (__gm__ char*)x + step.stride, step.count);
        for (int i = 0, at = step.start; step.kind > 5 && i < step.count; ++i, at += step.stride) {
            int near = at % 1024, far = at % 8192;
            switch (step.kind) {
            case 6: sum += in.GetValue(far) * out[8].GetValue(i); break;
            case 7: out.SetValue(far, x[i] + sum); break;
            case 8: own[far] += i; break;
            case 9: tile.SetValue(near, in(far)); break;
            case 10: sum ^= Peek(tile, near); sum += Peek(tile[1], near % 1000); break;
            case 11: local[local[near] & 255] += 1; break;
            case 12: tile(near) = sum = ((sum << 3 ^ sum >> 5) * 3 + (i & 7) - (at | 1)) % 1009 + (sum > i ? 1 : 2); break;
            case 13: ((__gm__ uint8_t*)own)[at % 4096] = local[near], sum += ((__gm__ int16_t*)own)[i]; break;
            default: tile.SetValue(at % 1030, i), out.SetValue(i, tile.GetValue(i % 1024));
            }
        }
    }
    sums[16 * GetBlockIdx()] = sum;
}

__global__ __vector__ void Product(__gm__ float* a, __gm__ float* b, __gm__ float* c, int n)
{
    for (int i = 0; i < n; ++i)
        for (int j = 0; j < n; ++j) {
            float sum = 0;
            for (int k = 0; k < n; ++k) sum += a[i * n + k] * b[k * n + j];  // @product
            c[i * n + j] = sum;
        }
}

// One load, reached by every path through `depth` levels of calls. The second call of a level is made less often.
template <int depth>
__aicore__ __attribute__((noinline)) int32_t Forked(const LocalTensor<int32_t>& tensor, int at)
{
    if constexpr (depth == 0) return tensor.GetValue(at);
    else {
        int32_t sum = Forked<depth - 1>(tensor, at);
        if (at % (depth + 1) == 0) sum -= 2 * Forked<depth - 1>(tensor, at + 1);
        return sum;
    }
}

__global__ __vector__ void Paths(__gm__ int32_t* out)
{
    auto tile = Ub<int32_t>(1024);
    int32_t sum = 0;
    for (int i = 0; i < 1024; ++i) tile.SetValue(i, i);
    for (int i = 0; i < 1000; ++i) sum += Forked<0>(tile, i), sum += Forked<0>(tile, i + 1);
    for (int i = 0; i < 1000; ++i) sum += Forked<1>(tile, i), sum += Forked<1>(tile, i + 1);
    for (int i = 0; i < 1000; ++i) sum += Forked<3>(tile, i), sum += Forked<3>(tile, i + 1);
    out[0] = sum;
}

__global__ __vector__ void Churn(__gm__ uint32_t* out, int64_t rounds)
{
    auto tile = Ub<uint32_t>(8);
    tile.SetValue(0, 0);
    for (int64_t i = 0; i != rounds; ++i) tile.SetValue(0, tile.GetValue(0) + 1);
    out[0] = tile.GetValue(0);
}

__global__ __vector__ void Overrun(__gm__ int32_t* x, int inGm, int inUb, int byReference)
{
    auto first = Ub<int32_t>(64), second = Ub<int32_t>(64, 256), third = Ub<int32_t>(64, 512);
    auto* pointer = (__ubuf__ int32_t*)first.GetPhyAddr();
    for (int i = 0; i < inGm; ++i) x[i] = i;  // @gm
    for (int i = 0; i < inUb; ++i) pointer[i] = i;  // @ub
    third(0) = 0;
    for (int i = 0; i < byReference; ++i) second(i) = i;  // @reference
}

__global__ __vector__ void Unwritten(__gm__ int32_t* out, int count)
{
    auto tile = Ub<int32_t>(256);
    auto* pointer = (__ubuf__ int32_t*)tile.GetPhyAddr();
    for (int i = 0; i < count; ++i) pointer[i] = 2;
    int32_t sum = 0;
    for (int i = 0; i < 256; ++i) sum += pointer[i];  // @unwritten
    out[0] = sum;
}

__global__ __vector__ void Early(__gm__ int32_t* x, bool waits)
{
    auto tile = Ub<int32_t>(64);
    auto* pointer = (__ubuf__ int32_t*)tile.GetPhyAddr();
    DataCopy(tile, Over(x), 64);  // @copy
    if (waits) SetFlag<HardEvent::MTE2_S>(0), WaitFlag<HardEvent::MTE2_S>(0);
    x[64] = pointer[5];  // @early
}

__global__ __mix__(0, 1) void Handed(__gm__ int32_t* counts, __gm__ int32_t* out, bool flushes)
{
    if (GetBlockIdx() == 0) counts[0] = 42;  // @kept
    if (flushes) Flush(Over(counts));
    SyncAll();
    if (GetBlockIdx() == 1) out[0] = counts[0];
}

__global__ __vector__ void Spin(__gm__ int32_t* y, bool signals)
{
    auto flag = (volatile __gm__ int32_t*)y;
    if (GetBlockIdx() == 0) {
        while (flag[0] == 0) {}
        flag[32] = 7;
    } else if (signals) flag[0] = 1;
}

struct Pair {
    int32_t first, second;
};
struct Wide {
    int64_t values[5];
};
__global__ __vector__ void Structs(__gm__ Pair* pairs, __gm__ Wide* wides)
{
    pairs[0].first = 5, wides[0].values[4] = 6;
    pairs[1] = pairs[0];
    wides[1] = wides[0];
    pairs[2].second = pairs[1].first + wides[1].values[4];
}

__global__ __vector__ void Tiled(__gm__ int32_t* out, GM_ADDR tiling)
{
    GET_TILING_DATA_WITH_STRUCT(Pair, pair, tiling);  // @tiling
    out[0] = pair.first;
}

__global__ __vector__ void Arithmetic(__gm__ uint32_t* out, int rounds)
{
    uint32_t state = 1;
#pragma unroll
    for (int i = 0; i < rounds; ++i)
        state = state * 5 + (state >> 3);  // With the loop's test, step and branch, six operations a round.
    out[0] = state;
}

template <class Body>
__aicore__ inline void Repeat(int rounds, Body&& body)
{
    for (int i = 0; i < rounds; ++i) body(i);
}

// The work of Arithmetic, in lambdas.
__global__ __vector__ void InLambdas(__gm__ uint32_t* out, int rounds)
{
    constexpr auto triple = [](int n) { return n * 3; };
    static_assert(triple(2) == 6);
    uint32_t state = 1;
    auto step = [&state]() mutable -> void { state = state * 5 + (state >> 3); };
    Repeat(rounds, [&](int) __attribute__((always_inline)) { step(); });
    out[0] = state;
}

// Two blocks take turns along x and y, so that neither touches a range of more than one line.
__global__ __vector__ void Strided(__gm__ int32_t* x, __gm__ int32_t* y, int lines, int shared)
{
    for (int line = AscendC::GetBlockIdx(); line < lines; line += 2) y[16 * line] = x[16 * line] + 1;  // @strided
    if (AscendC::GetBlockIdx() == 1) y[16 * shared + 1] = 7;
}

__attribute__((noinline)) __aicore__ inline int32_t Peek(__ubuf__ int32_t* at) { return *at; }
__attribute__((always_inline)) __aicore__ inline int32_t Inlined(__ubuf__ int32_t* at) { return Peek(at); }

__global__ __vector__ void Peeking(__gm__ int32_t* out, int index)
{
    AscendC::LocalTensor<int32_t> table(AscendC::TPosition::VECCALC, 64, 8);
    out[0] = Inlined((__ubuf__ int32_t*)table.GetPhyAddr() + index);
}

// Copies a list in 64-bit words, as code does that takes its length for a multiple of 8 bytes.
__global__ __vector__ void Words(GM_ADDR from, GM_ADDR to, int count)
{
    for (int i = 0; i < count; ++i) {
        uint64_t word = ((__gm__ uint64_t*)from)[i];  // @wide-load
        ((__gm__ uint64_t*)to)[i] = word;  // @wide-store
    }
}
