#include "kernel_operator.h"
using namespace AscendC;

// Each call writes its own row of 64 floats. x holds 0 to 63.
__global__ __vector__ void Rows(__gm__ float* input, __gm__ float* output)
{
    GlobalTensor<float> from, to;
    from.SetGlobalBuffer(input), to.SetGlobalBuffer(output);
    LocalTensor<float> x(TPosition::VECIN, 0, 64), tmp(TPosition::VECIN, 256, 256), y(TPosition::VECOUT, 2048, 1024);
    auto row = [&](int number) { auto part = y[64 * number]; part.SetSize(64); return part; };
    DataCopy(x, from, 64);
    Duplicate(y, -1.0f, 1024);
    PipeBarrier<PIPE_ALL>();

    row(0) = x * x;
    uint64_t odd[1] = {0xAAAAAAAAAAAAAAAA};
    Adds(row(1), x, 0.5f, odd, 1, {1, 1, 8, 8});
    SetMaskCount();
    SetVectorMask<float, MaskMode::COUNTER>(10);
    Add<float, false>(row(2), x, x, MASK_PLACEHOLDER, 1, BinaryRepeatParams());
    SetMaskNorm(), ResetMask();
    auto bits = tmp.ReinterpretCast<uint8_t>();
    bits = x > row(2);
    Select(row(3), bits, x, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);
    ReduceRepeat<ReduceType::MAX>(row(4), x, 20, 1, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE);
    WholeReduceMax(tmp, x, 30, 1, 1, 1, 8);
    float best, where;
    GetReduceRepeatMaxMinSpr(best, where);
    y.SetValue(4 * 64 + 1, *reinterpret_cast<uint32_t*>(&where));
    uint64_t kept = 0;
    GatherMask(row(5), x, 2, false, 0, {1, 1, 8, 0}, kept);
    y.SetValue(5 * 64 + 32, kept);

    LocalTensor<float> sources[16];
    uint64_t targets[16], addresses[16];
    LocalTensor<float> targetTensors[16];
    for (int i = 0; i < 16; ++i) sources[i] = x[i % 8 * 8], targetTensors[i] = y[6 * 64 + 8 * i];
    TransDataTo5HD<float>(targetTensors, sources, {});
    for (int i = 0; i < 16; ++i) addresses[i] = x[i % 8 * 8].GetPhyAddr(), targets[i] = y[8 * 64 + 8 * i].GetPhyAddr();
    TransDataTo5HD<float>(targets, addresses, {});

    Sort32(tmp, x, x.ReinterpretCast<uint32_t>(), 2);
    uint16_t lengths[4] = {32, 8, 0, 0};
    uint32_t taken[4];
    MrgSort<float, true>(row(10), MrgSortSrcList<float>(tmp, tmp[GetSortOffset<float>(32)], tmp, tmp), lengths, taken, 3, 1);
    y.SetValue(10 * 64 + 16, taken[1]);

    auto halves = tmp.ReinterpretCast<half>();
    AscendCUtils::SetOverflow(0);
    Muls(row(11), x, 2000.0f, 64);
    Cast(halves, row(11), RoundMode::CAST_NONE, 64);
    Cast(row(11), halves, RoundMode::CAST_NONE, 64);
    y.SetValue(12 * 64, GetCtrlSpr<48, 48>());
    SetCtrlSpr<48, 48>(1);
    y.SetValue(12 * 64 + 1, GetSaturationFlag<SaturationMode::FLOAT>());

    auto words = tmp.ReinterpretCast<int16_t>();
    float scales[16];
    int16_t offsets[16];
    bool signs[16];
    for (int i = 0; i < 16; ++i) scales[i] = i, offsets[i] = 1, signs[i] = true;
    Duplicate(words, int16_t(5), 16);
    ShiftRight(words, words, int16_t(1), 16, 1, {}, true);
    SetDeqScale(tmp[64].ReinterpretCast<uint64_t>(), VdeqInfo(scales, offsets, signs));
    CastDequant<int8_t, int16_t, true, false>(row(13).ReinterpretCast<int8_t>(), words, 16);

    PipeBarrier<PIPE_ALL>();
    DataCopy(to, y, 1024);
}

__global__ __vector__ void Mismatched()
{
    LocalTensor<int16_t> x(TPosition::VECIN, 0, 64);
    x = x / x;  // @quotient
}
