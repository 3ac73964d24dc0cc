// y = x + bias + shift, with the fault that the tiling names.
#include "../shared/at.h"

extern "C" __global__ __aicore__ void probe(GM_ADDR x, GM_ADDR bias, GM_ADDR shift, GM_ADDR y, GM_ADDR workspace,
                                            GM_ADDR tilingGm)
{  // @probe
    GET_TILING_DATA(tiling, tilingGm);  // @tiling
    if (TILING_KEY_IS(1) || TILING_KEY_IS(7)) {
        for (int i = 0; i < tiling.counts[1]; ++i) {
            DTYPE_X value = At<DTYPE_X>(x).GetValue(i) + (bias ? At<DTYPE_BIAS>(bias).GetValue(i) : 0);
            At<DTYPE_Y>(y).SetValue(i, value + tiling.inner.shift);  // @store
        }
        At<int64_t>(AscendC::GetUserWorkspace(workspace)).SetValue(7, 1);  // @workspace
        if (tiling.spoils) At<DTYPE_X>(x).SetValue(1, -1);  // @input
    }
}
