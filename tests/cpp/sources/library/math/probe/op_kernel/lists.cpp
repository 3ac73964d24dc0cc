// Gathers each tensor's last element, if it is positive. Also doubles `state` in place, and adds one to `calls`.
#include "../shared/at.h"

extern "C" __global__ __aicore__ void lists(GM_ADDR xs, GM_ADDR state, GM_ADDR kept, GM_ADDR stateOut, GM_ADDR calls,
                                            GM_ADDR shapes, GM_ADDR workspace, GM_ADDR tilingGm)
{
    AscendC::ListTensorDesc list((__gm__ void*)xs);
    uint64_t count = 0, shape[1];
    for (uint32_t n = 0; n < list.GetSize(); ++n) {
        AscendC::TensorDesc<int32_t> tensor;
        tensor.SetShapeAddr(shape);
        list.GetDesc(tensor, n);
        __gm__ int32_t* raw = ((__gm__ int32_t**)(xs + *(__gm__ uint64_t*)xs))[n];
        if (raw[shape[0] - 1] > 0) At<DTYPE_KEPT>(kept).SetValue(count++, raw[shape[0] - 1]);
    }
    At<uint64_t>(shapes).SetValue(0, 1), At<uint64_t>(shapes).SetValue(1, count);
    At<DTYPE_STATE_REF>(stateOut).SetValue(0, 2 * At<DTYPE_STATE>(state).GetValue(0));
    At<float>(calls).SetValue(0, At<float>(calls).GetValue(0) + 1);
}
