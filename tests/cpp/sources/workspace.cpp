// Whether there is a system workspace, and which parameter points to the part after it.
#include "kernel_operator.h"

__global__ __aicore__ void Which(__gm__ int64_t* z, GM_ADDR first, GM_ADDR second)
{
    GM_ADDR user = AscendC::GetUserWorkspace(nullptr);
    AscendC::WriteGmByPassDCache(z, GetSysWorkSpacePtr() != nullptr);
    AscendC::WriteGmByPassDCache(z + 1, first == user);
    AscendC::WriteGmByPassDCache(z + 2, second == user);
}
