// y = factor * x for any length, in the form of an operator project's kernel: untyped pointers,
// tiling read from GM, and the element type given as -DDTYPE_X. See scale_from_python.py.
#include "kernel_operator.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR tilingGm)
{
    GET_TILING_DATA(tiling, tilingGm);
    uint32_t first = GetBlockIdx() * tiling.perCore;
    if (first >= tiling.total) return;
    uint32_t count = Std::min(tiling.perCore, tiling.total - first);

    GlobalTensor<DTYPE_X> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ DTYPE_X*)x + first, count);
    yGm.SetGlobalBuffer((__gm__ DTYPE_X*)y + first, count);
    LocalTensor<DTYPE_X> values(TPosition::VECCALC, 0, tiling.perCore);
    DataCopyExtParams row{1, uint32_t(count * sizeof(DTYPE_X)), 0, 0, 0};

    DataCopyPad(values, xGm, row, {false, 0, 0, 0});
    SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
    WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
    Muls(values, values, DTYPE_X(tiling.factor), count);
    SetFlag<HardEvent::V_MTE3>(EVENT_ID0);
    WaitFlag<HardEvent::V_MTE3>(EVENT_ID0);
    DataCopyPad(yGm, values, row);
}
