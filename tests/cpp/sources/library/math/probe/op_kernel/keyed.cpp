#include "../shared/at.h"
#include "keyed.h"

template <class T, int step, bool isWide>
__global__ __aicore__ void keyed(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tilingGm)
{
    REGISTER_TILING_DEFAULT(Narrow);
    GET_TILING_DATA(tiling, tilingGm);
    if ASCEND_IS_AIV At<T>(y).SetValue(0, At<T>(x).GetValue(0) + step + tiling.value + FROM_CMAKE);
}

// Left over from a direct launch. It lacks the template's arguments, and an operator's build does not compile it.
void launch_keyed(void* stream, uint8_t* x) { keyed<<<1, nullptr, stream>>>(x, x, x, x); }
