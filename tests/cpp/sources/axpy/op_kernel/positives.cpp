// The elements of each of two tensors that lie above its floor.
#include "rows.h"

extern "C" __global__ __aicore__ void positives(GM_ADDR xs, GM_ADDR floors, GM_ADDR y, GM_ADDR shapes,
                                                GM_ADDR workspace, GM_ADDR tilingGm)
{
    GET_TILING_DATA(tiling, tilingGm);
    ListTensorDesc list(xs);
    uint64_t found = 0;
    for (int n = 0; n < 2; ++n)
        for (int i = 0; i < tiling.count; ++i)
            if (float value = list.GetDataPtr<float>(n)[i]; value > At<float>(floors).GetValue(n))
                At<float>(y).SetValue(found++, value);
    At<uint64_t>(shapes).SetValue(0, 1);
    At<uint64_t>(shapes).SetValue(1, found);
    DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE>(At<float>(y));
}
