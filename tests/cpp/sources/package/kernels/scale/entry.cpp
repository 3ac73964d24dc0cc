// y = SCALE * x + slope. Only automatic synchronisation orders the two vector instructions.
#include "kernel_operator.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void leaky_relu(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tilingGm)
{
    GET_TILING_DATA(tiling, tilingGm);
    GlobalTensor<float> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ float*)x);
    yGm.SetGlobalBuffer((__gm__ float*)y);
    LocalTensor<float> row(TPosition::VECCALC, 0, 8);
    DataCopyExtParams whole{1, uint32_t(tiling.total * sizeof(float)), 0, 0, 0};
    DataCopyPad(row, xGm, whole, {false, 0, 0, 0});
    PipeBarrier<PIPE_ALL>();
    Muls(row, row, float(SCALE), tiling.total);  // @scale
    Adds(row, row, tiling.slope, tiling.total);  // @shift
    PipeBarrier<PIPE_ALL>();
    DataCopyPad(yGm, row, whole);
}
