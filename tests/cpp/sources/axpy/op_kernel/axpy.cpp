#include "rows.h"

extern "C" __global__ __aicore__ void axpy(GM_ADDR x, GM_ADDR alpha, GM_ADDR shifts, GM_ADDR y, GM_ADDR workspace,
                                           GM_ADDR tilingGm)
{
    GET_TILING_DATA(tiling, tilingGm);
    GM_ADDR scaled = GetUserWorkspace(workspace);
    Affine(scaled, x, At<DTYPE_ALPHA>(alpha).GetValue(0), 0, tiling.count);
    Affine(y, scaled, 1, tiling.bias, tiling.count);
}
