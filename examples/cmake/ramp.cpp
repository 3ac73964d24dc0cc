// y = max(slope * x, 0), with one buffer each way and flags that are set by hand.
#include "kernel_operator.h"
#include "ramp_tiling.h"

using namespace AscendC;

template <HardEvent event>
__aicore__ inline void Order()
{
    SetFlag<event>(EVENT_ID0);
    WaitFlag<event>(EVENT_ID0);
}

extern "C" __global__ __aicore__ void ramp(GM_ADDR x, GM_ADDR y, RampTiling tiling)
{
    GlobalTensor<float> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ float*)x + GetBlockIdx() * tiling.share, tiling.share);
    yGm.SetGlobalBuffer((__gm__ float*)y + GetBlockIdx() * tiling.share, tiling.share);
    TPipe pipe;
    TBuf<TPosition::VECCALC> inBuffer, outBuffer;
    pipe.InitBuffer(inBuffer, TILE * sizeof(float));
    pipe.InitBuffer(outBuffer, TILE * sizeof(float));
    LocalTensor<float> in = inBuffer.Get<float>(), out = outBuffer.Get<float>();

    for (uint32_t done = 0; done < tiling.share; done += TILE) {
        DataCopy(in, xGm[done], TILE);
        Order<HardEvent::MTE2_V>();
        Muls(out, in, tiling.slope, TILE);
        Order<HardEvent::V_MTE2>();
        PipeBarrier<PIPE_V>();
        Relu(out, out, TILE);
        Order<HardEvent::V_MTE3>();
        DataCopy(yGm[done], out, TILE);
        Order<HardEvent::MTE3_V>();  // Delete this line to see a race.
    }
}
