#include <cstdio>

#include "aclrtlaunch_sides.h"

int main()
{
    struct {
        int32_t cube = 10, vector = 20;
    } offsets;
    int32_t seen[17] = {};
    void* out;
    aclInit(nullptr), aclrtSetDevice(0), aclrtMalloc(&out, sizeof seen, ACL_MEM_MALLOC_HUGE_FIRST);
    ACLRT_LAUNCH_KERNEL(sides)(1, nullptr, 1, out, &offsets, 2.0);
    aclrtSynchronizeStream(nullptr);
    aclrtMemcpy(seen, sizeof seen, out, sizeof seen, ACL_MEMCPY_DEVICE_TO_HOST);
    std::printf("%d %d\n", seen[0], seen[16]);
    aclrtFree(out), aclrtResetDevice(0), aclFinalize();
}
