// The host side of add_kernel.cpp:  ascemu run add_main.cpp add_kernel.cpp
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "acl/acl.h"

void LaunchAdd(uint32_t blockDim, void* stream, float* x, float* y, float* z, uint32_t total);

#define CHECK(call)                                         \
    if (aclError code = (call); code != ACL_SUCCESS) {      \
        std::printf("%s failed with %d\n", #call, code);    \
        std::exit(1);                                       \
    }

int main()
{
    const uint32_t total = 8 * 2048;
    const size_t bytes = total * sizeof(float);
    std::vector<float> x(total), y(total), z(total);
    for (uint32_t i = 0; i < total; ++i) {
        x[i] = i;
        y[i] = 0.5f * (i % 7);
    }

    aclrtStream stream;
    CHECK(aclInit(nullptr));
    CHECK(aclrtSetDevice(0));
    CHECK(aclrtCreateStream(&stream));
    float* device[3];
    for (float*& buffer : device) CHECK(aclrtMalloc((void**)&buffer, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    CHECK(aclrtMemcpy(device[0], bytes, x.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE));
    CHECK(aclrtMemcpy(device[1], bytes, y.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE));

    LaunchAdd(8, stream, device[0], device[1], device[2], total);
    CHECK(aclrtSynchronizeStream(stream));

    CHECK(aclrtMemcpy(z.data(), bytes, device[2], bytes, ACL_MEMCPY_DEVICE_TO_HOST));
    for (float* buffer : device) CHECK(aclrtFree(buffer));
    CHECK(aclrtDestroyStream(stream));
    CHECK(aclrtResetDevice(0));
    CHECK(aclFinalize());

    uint32_t wrong = 0;
    for (uint32_t i = 0; i < total; ++i) wrong += z[i] != x[i] + y[i];
    std::printf("%u of %u sums are wrong\n", wrong, total);
    return wrong != 0;
}
