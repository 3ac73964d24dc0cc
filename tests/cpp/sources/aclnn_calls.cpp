// Calls the operators of axpy/ in the way that its argument names, and prints what comes back.
#include <stdio.h>
#include <string.h>

#include <vector>

#include "acl/acl.h"
#include "aclnn_axpy.h"
#include "aclnn_axpy_v2.h"
#include "aclnn_twice.h"
#include "aclnnop/aclnn_positives.h"

using Dims = std::vector<int64_t>;
static const char* wanted;
static aclrtStream stream;
static aclOpExecutor* executor;
static uint64_t size;
static std::vector<void*> allocations;

static bool Is(const char* name) { return !strcmp(wanted, name); }

static void* Allocate(size_t bytes)
{
    aclrtMalloc(&allocations.emplace_back(), bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    return allocations.back();
}

// Twelve floats that count up from `first`, of which `known` are uploaded.
static void* Counting(float first, int known = 12)
{
    float values[12];
    for (float& value : values) value = first++;
    void* memory = Allocate(sizeof values);
    aclrtMemcpy(memory, sizeof values, values, 4 * known, ACL_MEMCPY_HOST_TO_DEVICE);
    return memory;
}

static aclTensor* Tensor(void* data, Dims shape, Dims strides = {}, int64_t offset = 0, aclDataType type = ACL_FLOAT)
{
    int64_t stored = 12;
    return aclCreateTensor(shape.data(), shape.size(), type, strides.data(), offset, ACL_FORMAT_ND, &stored, 1, data);
}

static bool Fails(aclnnStatus status)
{
    if (status) printf("%d %s\n", status, aclGetRecentErrMsg());
    return status;
}

static void Print(void* data, int count)
{
    float values[12];
    if (!Is("unsynchronised")) aclrtSynchronizeStream(stream);
    aclrtMemcpy(values, sizeof values, data, 4 * count, ACL_MEMCPY_DEVICE_TO_HOST);
    for (int i = 0; i < count; ++i) printf("%g ", values[i]);
}

static void Axpy()
{
    void *from = Counting(0, Is("unwritten") || Is("unwritten between") ? 11 : 12), *to = Counting(50);
    aclTensor* x = Is("transposed") || Is("unwritten between") ? Tensor(from, {3, 2}, {1, 4}, 1)
                   : Is("unwritten")                           ? Tensor(from, {3, 2}, {1, 4}, 5)
                   : Is("beyond")                              ? Tensor(from, {3, 2}, {1, 4}, 6)
                                                               : Tensor(from, {3, 2}, {}, Is("offset") ? 4 : 0);
    if (Is("half")) x = Tensor(from, {3, 2}, {}, 0, ACL_FLOAT16);
    if (Is("host memory")) x = Tensor(&size, {2});
    aclTensor* y = Is("strided output") ? Tensor(to, {3, 2}, {1, 3}) : Tensor(to, {3, 2});
    int32_t three = 3;
    int64_t numbers[] = {10, 20};
    aclScalar* alpha = aclCreateScalar(&three, ACL_INT32);
    aclIntArray *array = aclCreateIntArray(numbers, 2), *shifts = Is("shifts") ? array : nullptr;
    if (Is("destroyed")) aclDestroyTensor(x);
    double bias = Is("negative") ? -1 : 0.5;
    if (Fails(Is("second version") ? aclnnAxpyV2GetWorkspaceSize(x, alpha, shifts, bias, array, y, &size, &executor)
                                   : aclnnAxpyGetWorkspaceSize(Is("null") ? nullptr : x, alpha, shifts, bias, y, &size, &executor)))
        return;
    aclDestroyTensor(y), aclDestroyScalar(alpha), aclDestroyIntArray(array);
    void* workspace = Allocate(size);
    if (Is("repeated")) aclSetAclOpExecutorRepeatable(executor);
    if (Fails(aclnnAxpy(workspace, size - Is("small workspace"), executor, stream))) return;  // @launch
    if (Is("repeated")) aclSetInputTensorAddr(executor, 0, x, Counting(100));
    if ((Is("repeated") || Is("used up")) && Fails(aclnnAxpy(workspace, size, executor, stream))) return;
    if (Is("ended twice") && Fails(aclDestroyAclOpExecutor(executor))) return;
    Print(to, 6);
}

static void Twice()
{
    void* data = Counting(0);
    Fails(aclnnTwiceGetWorkspaceSize(Tensor(data, {4}, {3}, 1), &size, &executor));
    Fails(aclnnTwice(Allocate(size), size, executor, stream));
    Print(data, 12);
}

static void Positives()
{
    aclTensor* members[] = {Tensor(Counting(0), {4}, {Is("strided list") ? 2 : 1}), Tensor(Counting(10), {4})};
    double floors[] = {1.5, 12.5};
    aclScalar* scalars[] = {aclCreateScalar(floors, ACL_DOUBLE), aclCreateScalar(floors + 1, ACL_DOUBLE)};
    aclTensorList* xs = aclCreateTensorList(members, 2);
    void* to = Counting(50);
    aclTensor* y = Tensor(to, {8});
    Fails(aclnnPositivesGetWorkspaceSize(xs, aclCreateScalarList(scalars, 2), y, &size, &executor));
    if (Fails(aclnnPositives(nullptr, size, executor, stream))) return;
    int64_t* dims;
    aclGetViewShape(y, &dims, &size);
    Print(to, size == 1 ? dims[0] : 0);
    delete[] dims;
    aclDestroyTensorList(xs);
}

int main(int, char** argv)
{
    wanted = argv[1];
    aclInit(nullptr), aclrtSetDevice(0), aclrtCreateStream(&stream);
    Is("in place") ? Twice() : Is("list") || Is("strided list") ? Positives() : Axpy();
    aclrtDestroyStream(stream);
    for (void* allocation : allocations) aclrtFree(allocation);
}
