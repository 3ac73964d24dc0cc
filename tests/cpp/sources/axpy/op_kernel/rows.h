#pragma once
#include "kernel_operator.h"

using namespace AscendC;

template <class T>
__aicore__ inline GlobalTensor<T> At(GM_ADDR address)
{
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)address);
    return tensor;
}

// y = scale * x + bias, for at most 64 elements.
__aicore__ inline void Affine(GM_ADDR y, GM_ADDR x, float scale, float bias, uint32_t count)
{
    LocalTensor<float> row(TPosition::VECCALC, 0, 64);
    DataCopyExtParams all{1, count * 4, 0, 0, 0};
    DataCopyPad(row, At<float>(x), all, {});  // @read
    PipeBarrier<PIPE_ALL>();
    Muls(row, row, scale, count);
    PipeBarrier<PIPE_ALL>();
    Adds(row, row, bias, count);
    PipeBarrier<PIPE_ALL>();
    DataCopyPad(At<float>(y), row, all);
    PipeBarrier<PIPE_ALL>();
}
