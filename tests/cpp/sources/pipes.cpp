// Kernels for test_pipes.py. Each writes what it found to `z`.
#include <ctime>

#include "impl/dav_c220/kernel_operator_reg_others_impl.h"
#include "kernel_operator.h"
#include "lib/matmul_intf.h"
#include "op_kernel/math_util.h"
using namespace AscendC;

#if DT_FLOAT != 0 || DT_BF16 != 27 || FORMAT_FRACTAL_NZ != 29
#error the codes of types and formats are macros
#endif
static_assert(std::is_base_of_v<TQueBind<TPosition::GM, TPosition::VECIN, 1>, TQue<TPosition::VECIN, 1>>);
static_assert(GetPhyType(TPosition::B2) == Hardware::L0B && GetTQueConfig(5).scmBlockGroup);
static_assert(MakeLayout(MakeShape(3, 4), MakeStride(8, 1)).GetSize() == 24);
static_assert(MakeLayout(MakeShape(MakeShape(2, 2), 3), MakeStride(MakeStride(1, 6), 2))(MakeCoord(3, 2)) == 11);

struct Out {
    GlobalTensor<int64_t> z;
    int next = 0;
    __aicore__ Out(GM_ADDR to) { z.SetGlobalBuffer((__gm__ int64_t*)to); }
    __aicore__ ~Out() { dcci(nullptr, ENTIRE_DATA_CACHE); }
    template <class... T>
    __aicore__ void operator()(T... values) { (z.SetValue(next++, int64_t(values)), ...); }
};

__aicore__ GlobalTensor<int32_t> Words(GM_ADDR at)
{
    GlobalTensor<int32_t> words;
    words.SetGlobalBuffer((__gm__ int32_t*)at);
    return words;
}

__global__ __aicore__ void Bits(GM_ADDR z, int64_t x)
{
    Out{z}(clz(x), bcnt1(x), GetBitCount<0>(x), GetSFFValue<1>(x), sff0(x), CountBitsCntSameAsSignBit(x),
           sbitset1(x, 3), sbitset0(x, 3));
}

__global__ __aicore__ void Rounding(GM_ADDR z, int64_t x)
{
    Out{z}(DivCeil(x, 16), CeilDiv(x, 16), CeilAlign(x, int64_t(16)), Std::ceil_division(x, 16),
           CeilDivision(int32_t(x), 16));
}

__global__ __aicore__ void Scalars(GM_ADDR z, float x)
{
    int first, second;
    Std::tie(first, Std::ignore, second) = Std::make_tuple(1, 2, 3);
    Out{z}(GetScalarBitcodeValue<float, uint32_t>(sqrt(x)), GetScalarBitcodeValue(ToBfloat16(x)), first, second);
}

constexpr TQueConfig TWO_BUFFERS{false, false, false, 256, 2};

// Passes a tile on by its handle, and spills it on the way.
__global__ __aicore__ void Handles(GM_ADDR x, GM_ADDR z, GM_ADDR work)
{
    TPipe pipe;
    TQue<TPosition::VECIN, 2, &TWO_BUFFERS> queue;
    TBuf<> buffer;
    pipe.InitBuffer(queue, 2, 256), pipe.InitBuffer(buffer, 256), pipe.InitSpmBuffer(Words(work), 256);
    for (int tile = 0; tile < 3; ++tile) {
        LocalTensor<int32_t> in = queue.AllocTensor<int32_t>(), again, out = buffer.Get<int32_t>();
        DataCopy(in, Words(x)[64 * tile], 64);
        queue.EnQue(in.GetBufferHandle());
        TBufHandle handle = queue.DeQue();
        again.SetAddr(queue.GetBufferAddr(handle));
        Adds(again, again, 1, 64);
        pipe.WriteSpmBuffer(again, 64);
        queue.FreeBuffer(handle);
        pipe.ReadSpmBuffer(out, DataCopyParams(1, 8, 0, 0));
        DataCopy(Words(z)[64 * tile], out, 64);
        PipeBarrier<PIPE_ALL>();
    }
}

__global__ __aicore__ void Addresses(GM_ADDR z)
{
    TPipe pipe;
    TQue<TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, Std::make_tuple(4096, 64), Std::make_tuple(1024, 64));
    LocalTensor<float> first = queue.AllocTensor<float>(), second = queue.AllocTensor<float>();
    uint8_t* base = pipe.GetBaseAddr(int8_t(TPosition::VECOUT));
    queue.FreeTensor(first), queue.FreeTensor(second);
    pipe.DestroyWithoutPipeAll();
    uint16_t type, operation;
    SetStoreAtomicConfig<AtomicDtype::ATOMIC_S32, AtomicOp::ATOMIC_SUM>(), GetStoreAtomicConfig(type, operation);
    SetSyncBaseAddr(77), SetHcclContext<1>(z);
    Out{z}((uint8_t*)first.GetPhyAddr() - base, (uint8_t*)second.GetPhyAddr() - base, GetTPipePtr() == &pipe,
           pipe.GetAbsAddr<TPosition::VECIN, half>(64, 48).GetSize(), type, operation, GetFftsBaseAddr(),
           GetHcclContext<1>() == z);
}

class Reversed {
    EXTERN_IMPL_BUFPOOL(Reversed, TPosition::VECCALC, 2);
    __aicore__ Reversed() { Init(); }
    template <class T>
    __aicore__ void InitBuffer(T& queue)
    {
        queue.InitStartBufHandle(GetBufHandle(0), 2, 64);
        for (int i = 0; i < 2; ++i) queue.InitBufHandle(this, i, GetBufHandle(i), GetCurAddr() + 64 - 64 * i, 64);
    }
};

__global__ __aicore__ void OwnPool(GM_ADDR z)
{
    TPipe pipe;
    TBuf<> before;
    Reversed pool;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(before, 512), pipe.InitBufPool(pool, 128), pool.InitBuffer(queue);
    LocalTensor<float> first = queue.AllocTensor<float>(), second = queue.AllocTensor<float>();
    uint32_t high = first.GetPhyAddr(), low = second.GetPhyAddr();
    Out{z}(high, low);
    queue.FreeTensor(first), queue.FreeTensor(second);
}

__aicore__ void Produce(GM_ADDR z)
{
    Out{z}(5);
    ffts_cross_core_sync(PIPE_FIX, GetffstMsg(2, 3));
}
__aicore__ void Consume(GM_ADDR z, bool waits)
{
    if (waits) WaitEvent(3);
    __gm__ int64_t* words = (__gm__ int64_t*)z;
    StDev(Words(z).GetValue(0) + ld_dev(words, 192) + GetSubBlockIdxImpl(), words + 8 * GetSubBlockIdx(), 64);
}
__global__ __mix__(1, 2) void BothKinds(GM_ADDR z, bool waits)
{
    Async<EngineType::AIC, Produce>(z);
    Async<EngineType::AIV, Consume>(z, waits);
}

__global__ __aicore__ void Guarded(uint32_t first)
{
    LocalTensor<float> tensor(TPosition::VECIN, 1024, 64);
    uint32_t start = uint32_t(tensor.GetPhyAddr() / 32);
    CheckLocalMemoryIA({0, start, start + 3, false, false, false, true, false, false, true});
    Duplicate(tensor[first], 0.f, 8);  // @guarded
    CheckLocalMemoryIA({});
}

__global__ __aicore__ void Marks(GM_ADDR z)
{
    TRACE_START(PIPE_V, 2);
    LocalTensor<float> tensor(TPosition::VECIN, 0, 16384);
    Duplicate(tensor, 0.f, 16384);
    PipeBarrier<PIPE_ALL>();
    TRACE_STOP(2);
    asc_time_stamp(70000);
    Out{z}(clock(), GetSystemCycle());
}
__sk__ __aicore__ void MarksFused(GM_ADDR, sk::SkSystemArgs*) {}
SK_BIND(Marks, 4, MarksFused);

void HostClock(uint8_t* z)
{
    timespec now;
    long ticks = std::clock();
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    printf("clock %d\n", ticks > 0 && ticks <= now.tv_sec * 1000000 + now.tv_nsec / 1000);
    Marks<<<1, nullptr, nullptr>>>(z);
}

__global__ __aicore__ void Workspaces(GM_ADDR z, GM_ADDR first, GM_ADDR second)
{
    SetSysWorkspace(first), SetSysWorkspace(second);
    bool kept = GetSysWorkSpacePtr() == first;
    SetSysWorkspaceForce(second);
    Out{z}(kept, GetUserWorkspace(nullptr) - second);
}

namespace inner {
namespace {
template <int value>
__aicore__ void Namesake(Out out) { Barrier(), out(value); }
__global__ __aicore__ void Namesake(GM_ADDR z) { Namesake<6>(z); }
}  // namespace
}  // namespace inner

__BLOCK_LOCAL__ __inline__ int64_t own;
int64_t common;
__global__ __aicore__ void BlockLocal(GM_ADDR z)
{
    own += 10 + GetBlockIdx(), common = GetBlockIdx();
    SyncAll();
    Out{z + 64 * GetBlockIdx()}(own, common);
}

struct Part { int32_t first, second; };
struct Whole { Part before, part; int32_t last[3]; };
__global__ __aicore__ void TilingParts(GM_ADDR z, GM_ADDR tiling)
{
    GET_TILING_DATA_PTR_WITH_STRUCT(Whole, whole, tiling);
    __tiling_data_ptr__ Part* where = &whole->part;
    COPY_TILING_WITH_STRUCT(Part, where, part);
    int32_t last[3];
    copy_data_align64((uint8_t*)last, (uint8_t*)whole->last, sizeof last);
    Out{z}(part->first, part->second, last[2]);
}

__global__ __aicore__ void OperatorHelpers(GM_ADDR z, uint32_t x)
{
    Out{z}(Ops::Base::CeilDiv(x, 16u), Ops::Base::CeilAlign(x / 2, 16u), Ops::Base::FloorAlign(x, 16u));
}
