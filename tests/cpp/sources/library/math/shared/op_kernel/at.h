#pragma once
#include "kernel_operator.h"

template <class T>
__aicore__ inline AscendC::GlobalTensor<T> At(GM_ADDR address)
{
    AscendC::GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)address);
    return tensor;
}
