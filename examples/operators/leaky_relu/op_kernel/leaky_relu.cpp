// The build supplies DTYPE_X, and LeakyReluTiling as a plain struct.
#include "kernel_operator.h"

using namespace AscendC;

template <bool hasSlope>
__aicore__ inline void Run(GM_ADDR x, GM_ADDR y, const LeakyReluTiling& tiling)
{
    GlobalTensor<DTYPE_X> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ DTYPE_X*)x, tiling.total);
    yGm.SetGlobalBuffer((__gm__ DTYPE_X*)y, tiling.total);
    TPipe pipe;
    TQue<TPosition::VECIN, 2> inputs;
    TQue<TPosition::VECOUT, 2> outputs;
    pipe.InitBuffer(inputs, 2, tiling.tile * sizeof(DTYPE_X));
    pipe.InitBuffer(outputs, 2, tiling.tile * sizeof(DTYPE_X));

    uint64_t first = GetBlockIdx() * tiling.perCore, end = Std::min(first + tiling.perCore, tiling.total);
    for (uint64_t at = first; at < end; at += tiling.tile) {
        uint32_t count = Std::min(uint64_t(tiling.tile), end - at);
        DataCopyExtParams row{1, uint32_t(count * sizeof(DTYPE_X)), 0, 0, 0};
        LocalTensor<DTYPE_X> in = inputs.AllocTensor<DTYPE_X>();
        DataCopyPad(in, xGm[at], row, {false, 0, 0, 0});
        inputs.EnQue(in);

        in = inputs.DeQue<DTYPE_X>();
        LocalTensor<DTYPE_X> out = outputs.AllocTensor<DTYPE_X>();
        if constexpr (hasSlope) LeakyRelu(out, in, DTYPE_X(tiling.slope), count);
        else Relu(out, in, count);
        inputs.FreeTensor(in);
        outputs.EnQue(out);

        out = outputs.DeQue<DTYPE_X>();
        DataCopyPad(yGm[at], out, row);
        outputs.FreeTensor(out);
    }
}

extern "C" __global__ __aicore__ void leaky_relu(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tilingGm)
{
    GET_TILING_DATA(tiling, tilingGm);
    if (TILING_KEY_IS(1)) Run<true>(x, y, tiling);
    else if (TILING_KEY_IS(2)) Run<false>(x, y, tiling);
}
