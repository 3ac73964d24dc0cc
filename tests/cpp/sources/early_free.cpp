// Frees a kernel's tiling right after the launch. An argument repairs it.
#include <cstdio>

#include "acl/acl.h"
#include "kernel_operator.h"

__global__ __aicore__ void echo(GM_ADDR tiling, GM_ADDR z)
{
    AscendC::GlobalTensor<int32_t> out;
    out.SetGlobalBuffer((__gm__ int32_t*)z);
    out.SetValue(0, *(__gm__ int32_t*)tiling);
}

int main(int argc, char**)
{
    aclrtStream stream;
    uint8_t *tiling, *z, *spare;
    int32_t given = 42, got = 0;
    aclInit(nullptr), aclrtSetDevice(0), aclrtCreateStream(&stream);
    for (auto pointer : {&tiling, &z, &spare}) aclrtMalloc((void**)pointer, 4, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(tiling, 4, &given, 4, ACL_MEMCPY_HOST_TO_DEVICE);
    echo<<<1, nullptr, stream>>>(tiling, z);  // @launch
    aclrtFree(spare);
    if (argc > 1) aclrtSynchronizeStream(stream);
    aclrtFree(tiling);  // @free
    aclrtSynchronizeStream(stream);
    aclrtMemcpy(&got, 4, z, 4, ACL_MEMCPY_DEVICE_TO_HOST);
    printf("%d\n", got);
    aclrtFree(z), aclrtDestroyStream(stream);
    return aclrtResetDevice(0) + aclFinalize();
}
