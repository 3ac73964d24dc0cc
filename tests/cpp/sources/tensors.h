// Makes tensors in one expression.
#pragma once
#include "kernel_operator.h"
using namespace AscendC;

template <class T>
__aicore__ inline GlobalTensor<T> Over(__gm__ T* pointer)
{
    GlobalTensor<T> tensor;
    return tensor.SetGlobalBuffer(pointer), tensor;
}
template <class T>
__aicore__ inline LocalTensor<T> Ub(uint32_t count, uint32_t at = 0) { return {TPosition::VECCALC, at, count}; }
