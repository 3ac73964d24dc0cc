#include "kernel_operator.h"
using namespace AscendC;

// Each call writes its own row of 64 floats, in order. x holds 1 to 64, and w holds 64 down to 1.
struct Rows {
    GlobalTensor<float> from, to;
    LocalTensor<float> x{TPosition::VECIN, 0, 64}, w{TPosition::VECIN, 256, 64}, tmp{TPosition::VECIN, 512, 1024};
    LocalTensor<float> y{TPosition::VECOUT, 8192, 64 * 48};
    int used = 0;
    __aicore__ Rows(__gm__ float* input, __gm__ float* output)
    {
        from.SetGlobalBuffer(input), to.SetGlobalBuffer(output);
        DataCopy(x, from, 64), DataCopy(w, from[64], 64);
        Duplicate(y, -1.0f, 64 * 48);
        PipeBarrier<PIPE_ALL>();
    }
    __aicore__ LocalTensor<float> Next() { return y[64 * used++]; }
    __aicore__ void Store() { ResetMask(), PipeBarrier<PIPE_ALL>(), DataCopy(to, y, 64 * 48); }
};

using Tensor = const LocalTensor<float>&;
using Unary = void(Tensor, Tensor, const int32_t&);
using Binary = void(Tensor, Tensor, Tensor, const int32_t&);
using WithScalar = void(Tensor, Tensor, const float&, const int32_t&);
using Masked = void(Tensor, Tensor, Tensor, uint64_t, const uint8_t, const BinaryRepeatParams&);
using ByBits = void(Tensor, Tensor, uint64_t[], const uint8_t, const UnaryRepeatParams&);
template <Unary*... calls> __aicore__ void Unaries(Rows& r) { (calls(r.Next(), r.x, 64), ...); }
template <Binary*... calls> __aicore__ void Binaries(Rows& r) { (calls(r.Next(), r.x, r.w, 64), ...); }
template <WithScalar*... calls> __aicore__ void WithScalars(Rows& r) { (calls(r.Next(), r.x, 3.0f, 64), ...); }

__global__ __vector__ void Pointers(__gm__ float* input, __gm__ float* output)
{
    Rows r(input, output);
    Unaries<Abs, Ln, Sqrt, Rsqrt, Reciprocal, Relu, Exp>(r);
    Binaries<Add, Sub, Mul, Div, Max, Min, AddRelu, SubRelu, MulAddDst, FusedMulAdd, MulAddRelu, FusedMulAddRelu>(r);
    WithScalars<Adds, Muls, Maxs, Mins, LeakyRelu, Axpy>(r);
    Masked* quotient = Div;
    quotient(r.Next(), r.x, r.w, 10, 1, {});
    ByBits* root = Sqrt;
    uint64_t odd[1] = {0xAAAAAAAAAAAAAAAA};
    root(r.Next(), r.x, odd, 1, {});
    Muls<float, float, true>(r.Next(), r.x, 2, 64);
    Copy(r.Next(), r.x, 5, 1, CopyRepeatParams());
    r.Store();
}

__global__ __vector__ void Internals(__gm__ float* input, __gm__ float* output)
{
    Rows r(input, output);
    auto at = [](Tensor tensor) { return (__ubuf__ float*)tensor.GetPhyAddr(); };
    AscendCUtils::SetMask<float>(AscendCUtils::GetC0Count(sizeof(half)));
    DuplicateIntrinsicsImpl(at(r.Next()), 7.0f, 1, 1, 8);
    AscendCUtils::SetMaskCount<float>();
    AscendCUtils::SetMask<float>(0, 24);
    BlockReduceSumIntrinsicsImpl(at(r.Next()), at(r.x), 1, 1, 1, 8);
    BlockReduceMaxIntrinsicsImpl(at(r.Next()), at(r.x), 1, 1, 1, 8);
    AscendCUtils::SetMaskNorm<float>();
    set_mask_count(), set_vector_mask(0, 3);
    Adds<float, false>(r.Next(), r.x, 1.0f, 1);
    set_mask_norm(), AscendCUtils::ResetMask();

    __ubuf__ float *sources[16], *targets[16];
    auto turned = r.Next();
    r.Next();
    for (int i = 0; i < 16; ++i) sources[i] = at(r.x) + i % 8 * 8, targets[i] = at(turned) + 8 * i;
    TransDataTo5HDImpl(targets, sources, TransDataTo5HDParams());

    auto scalars = r.Next();
    ReduceSum(r.tmp, r.x, r.tmp, 64);
    uint64_t bits = GetAccVal();
    scalars.SetValue(0, *reinterpret_cast<float*>(&bits));
    scalars.SetValue(1, GetAccVal<float>());
    uint64_t kept;
    GatherMask(r.tmp, r.x, 3, false, 0, {1, 1, 8, 0}, kept);
    scalars.SetValue(2, AscendCUtils::GetRsvdCnt());
    WholeReduceMin(r.tmp, r.w, 50, 1, 1, 1, 8);
    uint32_t value, index;
    GetReduceMaxMinCount<float>(value, index);
    scalars.SetValue(3, *reinterpret_cast<float*>(&value)), scalars.SetValue(4, index);
    IntriInfo split = AscendCUtils::CalIntriInfo(sizeof(float), 64 * 600 + 5);
    scalars.SetValue(5, split.repeatRounding), scalars.SetValue(6, split.repeatRemaining);
    scalars.SetValue(7, split.tail);
    r.Store();
}

__global__ __vector__ void Moves(__gm__ float* input, __gm__ float* output)
{
    Rows r(input, output);
    auto numbers = r.tmp.ReinterpretCast<int32_t>();
    auto offsets = r.tmp.ReinterpretCast<uint32_t>();
    Brcb(r.Next(), r.x, 1, {1, 8});
    CreateVecIndex(numbers, 0, 64);
    ShiftLeft(numbers, numbers, 2, 64);
    Gather(r.Next(), r.x, offsets, 8, 60);
    Muls(numbers, numbers, 0, 8);
    Gatherb(r.Next(), r.w, offsets, 1, {1, 8});
    const uint64_t low[2] = {0xFF, 0};
    ReduceDataBlock<ReduceType::MIN>(r.Next(), r.w, 64, 1, 1, 1, 8);
    ReducePairElem<ReduceType::SUM>(r.Next(), r.x, low, 1, 1, 1, 8);
    RepeatReduceSum(r.Next(), r.x, 2, 8, 0, 1, 1, 1);
    ReduceMax(r.Next(), r.x, r.tmp, low, 3, 2);
    Compare(r.x, r.w, CMPMODE::LT, 64, {});
    Select<float, SELMODE::VSEL_CMPMASK_SPR>(r.Next(), r.x, r.w, 1, {});

    LocalTensor<float> joined, sorted = r.tmp[128], spare = r.tmp[256];
    CreateVecIndex(numbers, 0, 64);
    Concat(joined, r.x, spare, 2);
    Sort<float, true>(sorted, joined, offsets, spare, 2);
    Extract(r.Next(), offsets, sorted, 2);
    Cast(r.Next(), numbers, RoundMode::CAST_NONE, 64);
    r.Store();
}

__global__ __vector__ void EightBitFlag() { SetSaturationFlag<SaturationMode::FLOAT8>(true); }
