// Calls LeakyRelu through its package's library, and prints the result; see docs/reference/operator-packages.md.
#include <cstdio>
#include <cstdlib>

#include "acl/acl.h"
#include "aclnn_leaky_relu.h"

static void Check(int status)
{
    if (status != 0) std::fprintf(stderr, "%s\n", aclGetRecentErrMsg()), std::exit(1);
}

int main()
{
    float values[] = {-8, -2, 0, 3};
    const int64_t count = 4;
    aclrtStream stream;
    Check(aclInit(nullptr));
    Check(aclrtSetDevice(0));
    Check(aclrtCreateStream(&stream));

    void *xData, *yData, *workspace = nullptr;
    Check(aclrtMalloc(&xData, sizeof values, ACL_MEM_MALLOC_HUGE_FIRST));
    Check(aclrtMalloc(&yData, sizeof values, ACL_MEM_MALLOC_HUGE_FIRST));
    Check(aclrtMemcpy(xData, sizeof values, values, sizeof values, ACL_MEMCPY_HOST_TO_DEVICE));
    aclTensor* x = aclCreateTensor(&count, 1, ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND, &count, 1, xData);
    aclTensor* y = aclCreateTensor(&count, 1, ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND, &count, 1, yData);

    uint64_t workspaceSize;
    aclOpExecutor* executor;
    Check(aclnnLeakyReluGetWorkspaceSize(x, 0.25, y, &workspaceSize, &executor));
    if (workspaceSize) Check(aclrtMalloc(&workspace, workspaceSize, ACL_MEM_MALLOC_HUGE_FIRST));
    Check(aclnnLeakyRelu(workspace, workspaceSize, executor, stream));
    Check(aclrtSynchronizeStream(stream));
    Check(aclrtMemcpy(values, sizeof values, yData, sizeof values, ACL_MEMCPY_DEVICE_TO_HOST));
    std::printf("%g %g %g %g\n", values[0], values[1], values[2], values[3]);

    Check(aclDestroyTensor(x));
    Check(aclDestroyTensor(y));
    Check(aclrtFree(xData));
    Check(aclrtFree(yData));
    if (workspace) Check(aclrtFree(workspace));
    Check(aclrtDestroyStream(stream));
    Check(aclrtResetDevice(0));
    Check(aclFinalize());
}
