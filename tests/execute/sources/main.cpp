#include <cstdio>
#include <cstdlib>

#include "acl/acl.h"

extern "C" void shift(void* stream, float* x, float* y);

struct Session {  // Its destructor runs after main has returned.
    Session() { aclInit(nullptr), aclrtSetDevice(0); }
    ~Session() { aclrtResetDevice(0), aclFinalize(); }
} session;

int main(int count, char** arguments)
{
    float values[8] = {10, 10, 10, 10, 10, 10, 10, 10}, *x;
    aclrtMalloc((void**)&x, sizeof values, ACL_MEM_MALLOC_HUGE_FIRST);  // @allocation
    aclrtMemcpy(x, sizeof values, values, sizeof values, ACL_MEMCPY_HOST_TO_DEVICE);
    shift(nullptr, x, x);
    aclrtSynchronizeStream(nullptr);
    aclrtMemcpy(values, sizeof values, x, sizeof values, ACL_MEMCPY_DEVICE_TO_HOST);
    printf("%s %g %g\n", aclrtGetSocName(), values[0], values[7]);
    if (count == 1) aclrtFree(x);
    else return atoi(arguments[1]);
}
