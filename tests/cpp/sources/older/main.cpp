#include <cstdio>

#include "acl/acl.h"
#include "pair.h"

#include "aclrtlaunch_mix.h"

uint32_t LaunchOthers(void* out, Pair* pair);

int main()
{
    void *in, *out;
    int given = 50, seen[4];
    Pair pair{1, 4};
    aclInit(nullptr), aclrtSetDevice(0);
    aclrtMalloc(&in, sizeof given, ACL_MEM_MALLOC_HUGE_FIRST), aclrtMalloc(&out, sizeof seen, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(in, sizeof given, &given, sizeof given, ACL_MEMCPY_HOST_TO_DEVICE);
    ACLRT_LAUNCH_KERNEL(mix)(1, nullptr, in, out, &pair, FOR_HOST, 0);
    if (LaunchOthers(out, &pair)) return 1;
    aclrtSynchronizeStream(nullptr);
    aclrtMemcpy(seen, sizeof seen, out, sizeof seen, ACL_MEMCPY_DEVICE_TO_HOST);
    std::printf("seen %d %d %d %d on %s\n", seen[0], seen[1], seen[2], seen[3], aclrtGetSocName());
    aclrtFree(in), aclrtFree(out), aclrtResetDevice(0), aclFinalize();
}
