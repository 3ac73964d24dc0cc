#include "kernel_operator.h"
using namespace AscendC;

__aicore__ inline void Load(const LocalTensor<half>& tile, const GlobalTensor<half>& from, int offset)
{
    DataCopy(tile, from[offset], 16);  // @load
}

extern "C" __global__ __aicore__ void Twice(GM_ADDR x, GM_ADDR z)
{
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, 32);
    GlobalTensor<half> xGm, zGm, unset;
    xGm.SetGlobalBuffer((__gm__ half*)x, 32);
    zGm.SetGlobalBuffer((__gm__ half*)z + 16 * GetBlockIdx());  // @place
    LocalTensor<half> tile = buffer.Get<half>();
    Load(tile, xGm, 16 - 16 * GetBlockIdx());  // @call
    PipeBarrier<PIPE_ALL>();
    Muls(tile, tile, half(2), 16);  // @twice
    LocalTensor<half> rest = tile[12];
    PipeBarrier<PIPE_ALL>();  // @stop
    ((__ubuf__ half*)tile.GetPhyAddr())[1] = ((__gm__ half*)x)[5];  // @pointer
    PipeBarrier<PIPE_ALL>();
    DataCopy(zGm, tile, 16);
}
