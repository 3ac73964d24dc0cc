#include "tensors.h"

// The twin of classic_add_kernel in kernels/add.py.
__global__ __vector__ void QueueAdd(__gm__ float* x, __gm__ float* y, __gm__ float* z, uint32_t total)
{
    uint32_t share = total / GetBlockNum(), tile = share / 16, first = share * GetBlockIdx();
    TPipe pipe;
    TQue<TPosition::VECIN, 2> xs, ys;
    TQue<TPosition::VECOUT, 2> zs;
    pipe.InitBuffer(xs, 2, tile * 4);
    pipe.InitBuffer(ys, 2, tile * 4);
    pipe.InitBuffer(zs, 2, tile * 4);
    for (uint32_t at = first; at < first + share; at += tile) {
        auto a = xs.AllocTensor<float>(), b = ys.AllocTensor<float>();
        DataCopy(a, Over(x)[at], tile);
        DataCopy(b, Over(y)[at], tile);
        xs.EnQue(a), ys.EnQue(b);
        a = xs.DeQue<float>(), b = ys.DeQue<float>();
        auto c = zs.AllocTensor<float>();
        Add(c, a, b, tile);
        zs.EnQue(c), xs.FreeTensor(a), ys.FreeTensor(b);
        c = zs.DeQue<float>();
        DataCopy(Over(z)[at], c, tile);
        zs.FreeTensor(c);
    }
}

template <class T>
__global__ __vector__ void Double(__gm__ T* x, bool flagged)
{
    LocalTensor<T> values(TPosition::VECIN, 0, 64);
    DataCopy(values, Over(x), 64);  // @load
    if (flagged) {
        SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
        WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
    }
    Add(values, values, values, 64);  // @add
    PipeBarrier<PIPE_ALL>();
    DataCopy(Over(x), values, 64);
}

__global__ __vector__ void Chain()
{
    LocalTensor<float> values(TPosition::VECIN, 0, 64);
    Duplicate(values, 1.0f, 64);
    Add(values, values, values, 64);
}

__global__ __vector__ void Views(__gm__ int32_t* x, __gm__ int64_t* out)
{
    LocalMemAllocator<> memory;
    auto unused = memory.Alloc<half, 48>();
    auto values = memory.Alloc<int32_t>(32);
    DataCopy(values, Over(x), 32);
    PipeBarrier<PIPE_ALL>();
    auto tail = values[8].ReinterpretCast<int16_t>()[4];
    auto shortened = values;
    shortened.SetSize(20);
    values(1) += 100;
    int32_t* raw = (int32_t*)values.GetPhyAddr();
    raw[2] = 77;
    int64_t seen[] = {tail.GetValue(0), tail.GetSize(), shortened[4].GetSize(), values.GetSize(), values(1),
                      values.GetValue(2), raw[3], uint32_t(values.GetPhyAddr(8)), memory.GetCurAddr()};
    for (int i = 0; i < 9; ++i) Over(out).SetValue(i, seen[i]);
}

struct Pair {
    int16_t count;
    double factor;
};
__global__ __vector__ void Scalars(__gm__ double* out, int8_t a, uint64_t b, half c, bfloat16_t d, Pair pair)
{
    double seen[] = {double(a), double(b >> 12), double(c), double(d), pair.count * pair.factor};
    for (int i = 0; i < 5; ++i) out[i] = seen[i];
    pair.count = 0;  // Each block has its own copy.
}

__global__ __mix__(1, 2) void Roles(__gm__ int32_t* out)
{
    int row = GetBlockIdx();
    if ASCEND_IS_AIC row += 4;
    if ASCEND_IS_AIV {
        Over(out).SetValue(16 * row, 10 * block_idx + GetSubBlockIdx());
    } else {
        Over(out).SetValue(16 * row, -GetTaskRatio());
    }
}

__global__ __vector__ void PassOn(__gm__ int32_t* x)
{
    LocalTensor<int32_t> values(TPosition::VECIN, 0, 8);
    for (int i = 0; i < 8; ++i) values.SetValue(i, GetBlockIdx() + 1);
    PipeBarrier<PIPE_ALL>();
    DataCopy(Over(x)[16 * GetBlockIdx()], values, 8);
    SyncAll();
    x[16 * GetBlockIdx() + 8] = x[16 * ((GetBlockIdx() + 1) % GetBlockNum())];
}

class OwnPool {
public:
    template <class Queue>
    void Give(Queue& queue, uint8_t count, uint32_t bytes)
    {
        queue.InitStartBufHandle(GetBufHandle(GetCurBufSize()), count, bytes);
        for (int i = 0; i < count; ++i) queue.InitBufHandle(this, i, GetBufHandle(0), GetCurAddr() + i * bytes, bytes);
        SetCurAddr(GetCurAddr() + count * bytes);
    }
    EXTERN_IMPL_BUFPOOL(OwnPool, TPosition::VECCALC, 4);
};

__global__ __vector__ void Addresses(__gm__ uint32_t* out)
{
    TPipe pipe;
    TBuf<> first, second, third;
    TQue<TPosition::VECIN, 1> placed;
    TBufPool<TPosition::VECCALC> pool;
    OwnPool own;
    pipe.InitBuffer(first, 100);
    pipe.InitBufPool(pool, 256);
    pipe.InitBufPool(own, 512);
    pool.InitBuffer(second, 64);
    own.Give(third, 1, 96);
    pipe.InitBuffer(placed, Std::make_tuple(4096, 64), Std::make_tuple(8192, 64));
    LocalTensor<float> rest, a = placed.AllocTensor<float>(), b = placed.AllocTensor<float>();
    PopStackBuffer<float, TPosition::LCM>(rest);
    int i = 0;
    for (auto tensor : {first.GetWithOffset<float>(8, 32), second.Get<float>(), third.Get<float>(), rest, a, b})
        out[i++] = tensor.GetPhyAddr();
    out[i] = GetTPipePtr() == &pipe;
    placed.FreeTensor(a), placed.FreeTensor(b);
}

__global__ __vector__ void Talk(int32_t limit)
{
    printf("block %d of %d: %s %.2f\n", block_idx, GetBlockNum(), "text", half(1.5));
    assert(GetBlockIdx() < limit, "limit is %d", limit);  // @assert
}

__global__ __vector__ void Dump(__gm__ int16_t* x)
{
    LocalTensor<int16_t> values(TPosition::VECIN, 64, 16);
    DataCopy(values, Over(x), 16);
    DumpTensor(values, 1, 2);
    asc_dump_ubuf((__ubuf__ int16_t*)values.GetPhyAddr(4), 2, 2);
    asc_dump(x + 6, 3, 2);
    printf("at\n%lu\n", values.GetPhyAddr());
}

__global__ __vector__ void Misbehave(int how, __gm__ int32_t* x)
{
    if (GetBlockIdx() != 1) return;
    volatile int zero = 0;
    if (how == 1) *(volatile int*)16 = 1;  // @segfault
    if (how == 2) exit(0);  // @exit
    if (how == 3) while (!zero) {}  // @loop
    if (how == 5) Over((int32_t*)&zero).GetValue(0);  // @stack
    if (how == 6) while (!zero) SetAtomicNone();  // @circle
    x[0] = 1;
}

namespace ops {
int Twice(void* stream, float* x)
{
    for (int i = 0; i < 2; ++i) Double<float><<<1, nullptr, stream>>>(x, true);
    return 2;
}
}  // namespace ops

constexpr auto rows = MakeLayout(MakeShape(4, MakeShape(2, 3)), MakeStride(6, MakeStride(3, 1)));
static_assert(rows(MakeCoord(2, MakeCoord(1, 2))) == 17 && rows(MakeCoord(1, 3)) == 10 && rows.GetSize() == 24);
static_assert(Std::is_floating_point<half>::value && Std::get<1>(Std::make_tuple(1, 2.5)) == 2.5);
static_assert(min(3, 2L) == 2 && max(1, 2) == 2);
static_assert(DivCeil(17, 8) == 3 && Std::min(3, 2u) == 2 && IsSameType<PrimT<TensorTrait<half>>, half>::value);
