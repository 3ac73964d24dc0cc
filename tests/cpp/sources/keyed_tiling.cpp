// A kernel whose tiling struct depends on its key, for test_operators.py.
#include "kernel_operator.h"

struct Plain { int32_t value; };
struct Padded { int32_t unused, value; };

extern "C" __global__ __vector__ void pick(__gm__ int32_t* y, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Plain);
    REGISTER_TILING_FOR_TILINGKEY("(TILING_KEY_VAR >= 10) && (TILING_KEY_VAR <= 15)", Padded);
    GET_TILING_DATA(data, tiling);
    AscendC::GlobalTensor<int32_t> out;
    out.SetGlobalBuffer(y);
    if (TILING_KEY_LIST(0, 2, 12)) out.SetValue(0, data.value);
    else if (TILING_KEY_LIST(1)) out.SetValue(0, -data.value);
}

void pick_with(uint64_t key, int32_t* y, uint8_t* tiling)
{
    ICPU_SET_TILING_KEY(key);
    pick<<<1, nullptr, nullptr>>>(y, tiling);
}
