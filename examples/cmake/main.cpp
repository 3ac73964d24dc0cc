#include <algorithm>
#include <cstdio>
#include <vector>

#include "ramp_tiling.h"

constexpr uint32_t BLOCKS = 4, SHARE = 1024;
constexpr size_t BYTES = BLOCKS * SHARE * sizeof(float);

#ifdef ASCENDC_CPU_DEBUG
#include "tikicpulib.h"

extern "C" __global__ __aicore__ void ramp(GM_ADDR x, GM_ADDR y, RampTiling tiling);

void Run(const float* x, float* y, RampTiling tiling)
{
    auto* xDevice = static_cast<uint8_t*>(AscendC::GmAlloc(BYTES));
    auto* yDevice = static_cast<uint8_t*>(AscendC::GmAlloc(BYTES));
    std::copy_n(x, BLOCKS * SHARE, reinterpret_cast<float*>(xDevice));
    AscendC::SetKernelMode(KernelMode::AIV_MODE);
    ICPU_RUN_KF(ramp, BLOCKS, xDevice, yDevice, tiling);
    std::copy_n(reinterpret_cast<float*>(yDevice), BLOCKS * SHARE, y);
    AscendC::GmFree(xDevice);
    AscendC::GmFree(yDevice);
}
#else
#include "acl/acl.h"
#include "aclrtlaunch_ramp.h"

void Run(const float* x, float* y, RampTiling tiling)
{
    aclrtStream stream;
    void *xDevice, *yDevice;
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtCreateStream(&stream);
    aclrtMalloc(&xDevice, BYTES, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc(&yDevice, BYTES, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(xDevice, BYTES, x, BYTES, ACL_MEMCPY_HOST_TO_DEVICE);
    ACLRT_LAUNCH_KERNEL(ramp)(BLOCKS, stream, xDevice, yDevice, &tiling);
    aclrtSynchronizeStream(stream);
    aclrtMemcpy(y, BYTES, yDevice, BYTES, ACL_MEMCPY_DEVICE_TO_HOST);
    aclrtFree(xDevice);
    aclrtFree(yDevice);
    aclrtDestroyStream(stream);
    aclrtResetDevice(0);
    aclFinalize();
}
#endif

int main()
{
    std::vector<float> x(BLOCKS * SHARE), y(x.size());
    for (size_t i = 0; i < x.size(); ++i) x[i] = float(i % 101) - 50;
    Run(x.data(), y.data(), {SHARE, 0.5f});

    size_t wrong = 0;
    for (size_t i = 0; i < x.size(); ++i) wrong += y[i] != std::max(0.5f * x[i], 0.0f);
    std::printf("%zu of %zu values are wrong\n", wrong, x.size());
    return wrong != 0;
}
