// Frees a kernel's tiling right after the launch. An argument repairs it, and two free a workspace instead.
#include <cstdio>

#include "acl/acl.h"
#include "kernel_operator.h"

__global__ __aicore__ void echo(GM_ADDR tiling, GM_ADDR z)
{
    AscendC::GlobalTensor<int32_t> out;
    out.SetGlobalBuffer((__gm__ int32_t*)z);
    out.SetValue(0, *(__gm__ int32_t*)tiling);  // @load
}

// Passes its block through a workspace, which it finds in a struct.
struct Pointers { GM_ADDR data; GM_ADDR workspace; };
__global__ __aicore__ void relay(Pointers p)
{
    AscendC::GlobalTensor<int32_t> data, workspace;
    data.SetGlobalBuffer((__gm__ int32_t*)p.data), workspace.SetGlobalBuffer((__gm__ int32_t*)p.workspace);
    AscendC::LocalTensor<int32_t> ub(AscendC::TPosition::VECIN, 0, 8);
    AscendC::Duplicate(ub, 7, 8), AscendC::PipeBarrier<PIPE_ALL>();
    AscendC::DataCopy(workspace, ub, 8), AscendC::PipeBarrier<PIPE_ALL>();
    AscendC::DataCopy(ub, workspace, 8), AscendC::PipeBarrier<PIPE_ALL>();
    AscendC::DataCopy(data, ub, 8), AscendC::PipeBarrier<PIPE_ALL>();
    data.SetValue(0, *(__gm__ int32_t*)p.workspace);  // @pointer
}

int free_the_workspace(aclrtStream stream, bool waits)
{
    Pointers p;
    int32_t got = 0;
    for (auto pointer : {&p.data, &p.workspace}) aclrtMalloc((void**)pointer, 32, ACL_MEM_MALLOC_HUGE_FIRST);
    relay<<<1, nullptr, stream>>>(p);
    if (waits) aclrtSynchronizeStream(stream);
    aclrtFree(p.workspace), aclrtSynchronizeStream(stream);
    aclrtMemcpy(&got, 4, p.data, 4, ACL_MEMCPY_DEVICE_TO_HOST);
    printf("%d\n", got);
    return aclrtFree(p.data) + aclrtDestroyStream(stream) + aclrtResetDevice(0) + aclFinalize();
}

int main(int argc, char** argv)
{
    aclrtStream stream;
    uint8_t *tiling, *z, *spare;
    int32_t given = 42, got = 0;
    aclInit(nullptr), aclrtSetDevice(0), aclrtCreateStream(&stream);
    if (argc > 2) return free_the_workspace(stream, argv[2][0] == '1');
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
