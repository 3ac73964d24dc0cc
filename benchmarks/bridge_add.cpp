// The twin of tiled_add_kernel in kernels/add.py, for lengths that are whole 32-byte blocks.
#include "kernel_operator.h"
using namespace AscendC;

__global__ __vector__ void TiledAdd(__gm__ half* x, __gm__ half* y, __gm__ half* z, int32_t total, int32_t tile)
{
    int32_t share = DivCeil(total / 16, GetBlockNum()) * 16, first = GetBlockIdx() * share;
    int32_t end = Std::min(first + share, total);
    GlobalTensor<half> xGm, yGm, zGm;
    xGm.SetGlobalBuffer(x), yGm.SetGlobalBuffer(y), zGm.SetGlobalBuffer(z);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> xs, ys;
    TQue<TPosition::VECOUT, 1> zs;
    pipe.InitBuffer(xs, 2, tile * sizeof(half));
    pipe.InitBuffer(ys, 2, tile * sizeof(half));
    pipe.InitBuffer(zs, 2, tile * sizeof(half));
    for (int32_t at = first; at < end; at += tile) {
        int32_t count = Std::min(tile, end - at);
        auto a = xs.AllocTensor<half>(), b = ys.AllocTensor<half>();
        DataCopy(a, xGm[at], count);
        DataCopy(b, yGm[at], count);
        xs.EnQue(a), ys.EnQue(b);
        a = xs.DeQue<half>(), b = ys.DeQue<half>();
        auto c = zs.AllocTensor<half>();
        Add(c, a, b, count);
        zs.EnQue(c), xs.FreeTensor(a), ys.FreeTensor(b);
        c = zs.DeQue<half>();
        DataCopy(zGm[at], c, count);
        zs.FreeTensor(c);
    }
}
