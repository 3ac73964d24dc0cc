#include "rows.h"

extern "C" __global__ __aicore__ void twice(GM_ADDR x, GM_ADDR out, GM_ADDR workspace, GM_ADDR tilingGm)
{
    GET_TILING_DATA(tiling, tilingGm);
    Affine(out, x, 2, 0, tiling.count);
}
