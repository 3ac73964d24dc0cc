// Calls the vector library. Each kernel has all of one buffer in UB, as slots of 256 floats, and stores it back.
#include <cstdio>

#include "kernel_operator.h"
#include "lib/math/kernel_operator_cos_intf.h"
#include "lib/sigmoid/kernel_operator_sigmoid_intf.h"
#include "tiling/normalization/batchnorm_tiling.h"
#include "tiling/tiling_api.h"

using namespace AscendC;

constexpr uint32_t SLOT = 256, SLOTS = 12;

struct Slots {
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    GlobalTensor<float> gm;
    __aicore__ explicit Slots(GM_ADDR data)
    {
        pipe.InitBuffer(buffer, SLOTS * SLOT * sizeof(float));
        gm.SetGlobalBuffer((__gm__ float*)data);
        DataCopy(buffer.Get<float>(), gm, SLOTS * SLOT);
        PipeBarrier<PIPE_ALL>();
    }
    __aicore__ ~Slots()
    {
        PipeBarrier<PIPE_ALL>();
        DataCopy(gm, buffer.Get<float>(), SLOTS * SLOT);
    }
    __aicore__ LocalTensor<float> operator[](uint32_t slot) { return buffer.Get<float>()[slot * SLOT]; }
};

using Unary = void(const LocalTensor<float>&, const LocalTensor<float>&, const uint32_t);
template <Unary* function>
__aicore__ void Apply(const LocalTensor<float>& dst, const LocalTensor<float>& src) { function(dst, src, SLOT); }

extern "C" __global__ __aicore__ void Pointers(GM_ADDR data)
{
    Slots s(data);
    Apply<&Cos>(s[1], s[0]);
    Apply<&Sigmoid>(s[2], s[0]);
}

extern "C" __global__ __aicore__ void Norms(GM_ADDR data, BatchNormTiling batch, GroupNormTiling group)
{
    Slots s(data);
    BatchNorm(s[3], s[4], s[5], s[0], s[1], s[2], 0.25f, batch);
    GroupNorm(s[6], s[7], s[8], s[0], s[1], s[2], 0.25f, group);
}

constexpr SoftMaxShapeInfo SHAPE = {8, 32, 8, 32};
constexpr SoftmaxConfig PACKED = {true, 0, 0, SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC};

// 8 rows of half need 64 + 2 x 8 + 64 floats each, so 2304 bytes hold 4. A basic block is cut into equal passes.
static_assert(SoftMaxFlashV2TilingFunc({8, 64, 8, 64}, 2, 4, 2304).splitM == 4);
static_assert(SoftMaxFlashV2TilingFunc({10, 64, 10, 64}, 2, 4, 2304).tailSplitSize == 2 * 64);
static_assert(SoftMaxFlashV2TilingFuncImpl(48, 64, 4, 4, 40 * 72, true, true).splitM == 24);

extern "C" __global__ __aicore__ void Flash(GM_ADDR data)
{
    Slots s(data);
    constexpr SoftMaxTiling tiling = SoftMaxFlashV2TilingFunc(SHAPE, 4, 4, 16384);
    SoftmaxFlash(s[3], s[4], s[5], s[0], s[6], s[4], s[5], tiling, false, SHAPE);
    SoftmaxFlashV2<float, true, false, false, false, PACKED>(s[7], s[8], s[9], s[10], s[0], s[11], s[1], s[2], tiling,
                                                             SHAPE);
}

extern "C" __global__ __aicore__ void Bits(GM_ADDR data)
{
    Slots s(data);
    LocalTensor<int16_t> sum = s[3].ReinterpretCast<int16_t>();
    ReduceXorSum(sum, s[1].ReinterpretCast<int16_t>(), s[2].ReinterpretCast<int16_t>(), 2 * SLOT);
    DropOutBitModeInit();
    DropOut<float, true, DROPOUT_MODE_BIT_ALIGN>(s[4], s[0], s[1].ReinterpretCast<uint8_t>(), 0.5f, {1, SLOT, 32});
}

extern "C" __global__ __aicore__ void CountedSort(GM_ADDR data)
{
    Slots s(data);
    LocalTensor<float> sorted = s[1];
    Sort(sorted, s[0], SLOT);
}

int main()
{
    uint32_t answers[21] = {};
    optiling::BatchNormTiling batch;
    optiling::GroupNormTiling group;
    optiling::SoftMaxTiling flash;
    optiling::ConfusionTransposeTiling transpose;
    const ge::Shape shape({8, 4, 16}), image({2, 4, 3, 4}), matrix({8, 64});
    answers[0] = GetBatchNormMaxMinTmpSize(shape, shape, 4, false, answers[1], answers[2]);
    answers[3] = GetBatchNormNDTilingInfo(shape, shape, answers[2] - 1, 4, false, batch);
    GetBatchNormNDTilingInfo(shape, shape, answers[2], 4, false, batch);
    answers[4] = batch.get_shCurLength();
    GetGroupNormMaxMinTmpSize(image, 4, false, 2, answers[5], answers[6]);
    GetGroupNormNDTilingInfo(image, answers[5], 4, false, 2, group);
    answers[7] = group.get_smallShape() * group.get_bsCurLength();
    answers[8] = GetSoftMaxFlashMinTmpSize(matrix, 2, true, false);
    SoftMaxFlashTilingFunc(matrix, 2, 3 * answers[8], flash, true);
    answers[9] = flash.get_tailM();
    GetReduceXorSumMaxMinTmpSize(matrix, 2, true, answers[10], answers[11]);
    GetMeanTmpBufferFactorSize(4, answers[12], answers[13]);
    GetAscendQuantTmpBufferFactorSize(answers[14], answers[15]);
    GetAscendDequantTmpBufferFactorSize(matrix, answers[16], answers[17]);
    GetAscendAntiQuantTmpBufferFactorSize(matrix, ge::Shape({1}), false, ge::DT_INT8, ge::DT_BF16, answers[18],
                                          answers[19]);
    GetConfusionTransposeOnlyTilingInfo(ge::Shape({16, 32}), 0, 4, transpose);
    answers[20] = transpose.get_param2();
    for (uint32_t answer : answers) std::printf("%u ", answer);
}
