#include <cstdio>

#include "acl/acl.h"

extern "C" void Fill(void* out);

int main()
{
    void* out;
    int seen;
    aclInit(nullptr), aclrtSetDevice(0), aclrtMalloc(&out, sizeof seen, ACL_MEM_MALLOC_HUGE_FIRST);
    Fill(out);
    aclrtSynchronizeStream(nullptr);
    aclrtMemcpy(&seen, sizeof seen, out, sizeof seen, ACL_MEMCPY_DEVICE_TO_HOST);
    std::printf("filled with %d\n", seen);
    aclrtFree(out), aclrtResetDevice(0), aclFinalize();
}
