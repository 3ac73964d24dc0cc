// The tensors, scalars, arrays and executors that an operator's aclnn calls take. They are handles to cpp/aclnn's.
// paths: aclnn/aclnn_base.h {aclnnop/,}aclnn_util.h
// refuses: aclDumpOpTensors: use --profile or --trace
// refuses: aclnn* aclnnop/* */aclnn_*: only the calls that are generated for a project given with --operator are emulated; call an operator whose API is written by hand through ascemu.cpp.load_operator
#pragma once
#include <cstdint>
#include <cstdlib>

#include "../acl/acl_base.h"

#define ACLNN_API

struct aclOpExecutor;
struct aclTensor;
struct aclScalar;
struct aclIntArray;
struct aclFloatArray;
struct aclBoolArray;
struct aclTensorList;
struct aclScalarList;
using aclnnStatus = int32_t;
constexpr aclnnStatus OK = 0;

#ifdef __ASCEMU_DEFINES
namespace __ascemu {

// Runs the entry of that name in the table of cpp/aclnn/calls.py.
template <class... A>
aclnnStatus aclnn(const char* name, const A&... arguments)
{
    return ask<aclnnStatus>("cpp.aclnn.calls.call", name, acl_thread(), arguments...);
}

template <class Made, class... A>
Made* aclnn_create(const char* name, const A&... arguments)
{
    Made* made = nullptr;
    return aclnn(name, arguments..., out(&made)), made;
}

// The caller deletes the array.
inline aclnnStatus aclnn_dims(const char* name, const aclTensor* tensor, int64_t** dims, uint64_t* count)
{
    uint64_t size = 0;
    if (aclnnStatus status = aclnn(name, dims && count ? tensor : nullptr, 0, out(size))) return status;
    *dims = new int64_t[*count = size];
    return aclnn(name, tensor, *dims, out(size));
}

}  // namespace __ascemu
#endif

__ASCEMU_C aclnnStatus aclnnInit(const char* configPath) __ASCEMU_BODY(return __ascemu::aclnn(__func__, configPath))
__ASCEMU_C aclnnStatus aclnnFinalize() __ASCEMU_BODY(return __ascemu::aclnn(__func__))

#define __ASCEMU_TENSOR \
    const int64_t *viewDims, uint64_t viewDimsNum, aclDataType dataType, const int64_t *stride, int64_t offset, \
        aclFormat format, const int64_t *storageDims, uint64_t storageDimsNum, void *tensorData
#define __ASCEMU_DESCRIBED \
    __ascemu::list(viewDims, viewDimsNum), viewDimsNum, dataType, __ascemu::list(stride, viewDimsNum), offset, \
        format, __ascemu::list(storageDims, storageDimsNum), storageDimsNum, tensorData
__ASCEMU_C aclTensor* aclCreateTensor(__ASCEMU_TENSOR)
__ASCEMU_BODY(return __ascemu::aclnn_create<aclTensor>(__func__, __ASCEMU_DESCRIBED))
__ASCEMU_C aclnnStatus aclInitTensor(aclTensor* tensor, __ASCEMU_TENSOR)
__ASCEMU_BODY(return __ascemu::aclnn(__func__, tensor, __ASCEMU_DESCRIBED))
#undef __ASCEMU_TENSOR
#undef __ASCEMU_DESCRIBED
__ASCEMU_C aclnnStatus aclDestroyTensor(const aclTensor* tensor) __ASCEMU_BODY(return __ascemu::aclnn(__func__, tensor))

__ASCEMU_C aclScalar* aclCreateScalar(void* value, aclDataType dataType)
__ASCEMU_BODY(return __ascemu::aclnn_create<aclScalar>(__func__, value, dataType))
__ASCEMU_C aclnnStatus aclDestroyScalar(const aclScalar* scalar) __ASCEMU_BODY(return __ascemu::aclnn(__func__, scalar))

#define __ASCEMU_SEQUENCE(Name, Item) \
    __ASCEMU_C acl##Name* aclCreate##Name(Item const* value, uint64_t size) \
    __ASCEMU_BODY(return __ascemu::aclnn_create<acl##Name>(__func__, __ascemu::list(value, size), size)) \
    __ASCEMU_C aclnnStatus aclDestroy##Name(const acl##Name* array) __ASCEMU_BODY(return __ascemu::aclnn(__func__, array)) \
    __ASCEMU_C aclnnStatus aclGet##Name##Size(const acl##Name* array, uint64_t* size) \
    __ASCEMU_BODY(return __ascemu::aclnn(__func__, size ? array : nullptr, __ascemu::out(size)))
__ASCEMU_SEQUENCE(IntArray, int64_t)
__ASCEMU_SEQUENCE(FloatArray, float)
__ASCEMU_SEQUENCE(BoolArray, bool)
__ASCEMU_SEQUENCE(TensorList, const aclTensor*)
__ASCEMU_SEQUENCE(ScalarList, const aclScalar*)
#undef __ASCEMU_SEQUENCE

#define __ASCEMU_GETS(name, Value) \
    __ASCEMU_C aclnnStatus name(const aclTensor* tensor, Value* value) \
    __ASCEMU_BODY(return __ascemu::aclnn(__func__, value ? tensor : nullptr, __ascemu::out(value)))
__ASCEMU_GETS(aclGetViewOffset, int64_t)
__ASCEMU_GETS(aclGetFormat, aclFormat)
__ASCEMU_GETS(aclGetDataType, aclDataType)
__ASCEMU_GETS(aclGetRawTensorAddr, void*)
#undef __ASCEMU_GETS
#define __ASCEMU_GETS(name) \
    __ASCEMU_C aclnnStatus name(const aclTensor* tensor, int64_t** dims, uint64_t* count) \
    __ASCEMU_BODY(return __ascemu::aclnn_dims(__func__, tensor, dims, count))
__ASCEMU_GETS(aclGetViewShape)
__ASCEMU_GETS(aclGetStorageShape)
__ASCEMU_GETS(aclGetViewStrides)
#undef __ASCEMU_GETS
__ASCEMU_C aclnnStatus aclSetRawTensorAddr(aclTensor* tensor, void* addr)
__ASCEMU_BODY(return __ascemu::aclnn(__func__, tensor, addr))

__ASCEMU_C aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor* executor)
__ASCEMU_BODY(return __ascemu::aclnn(__func__, executor))
__ASCEMU_C aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* executor)
__ASCEMU_BODY(return __ascemu::aclnn(__func__, executor))

// Each of these has two spellings.
#define __ASCEMU_SETS(prefix, Side) \
    __ASCEMU_C aclnnStatus prefix##Set##Side##TensorAddr(aclOpExecutor* executor, size_t index, aclTensor* tensor, \
                                                     void* addr) \
    __ASCEMU_BODY(return __ascemu::aclnn("aclSet" #Side "TensorAddr", executor, index, tensor, addr)) \
    __ASCEMU_C aclnnStatus prefix##SetDynamic##Side##TensorAddr(aclOpExecutor* executor, size_t irIndex, \
                                                            size_t relativeIndex, aclTensorList* tensors, void* addr) \
    __ASCEMU_BODY(return __ascemu::aclnn("aclSetDynamic" #Side "TensorAddr", executor, irIndex, relativeIndex, tensors, addr))
__ASCEMU_SETS(acl, Input) __ASCEMU_SETS(acl, Output) __ASCEMU_SETS(acl, )
__ASCEMU_SETS(Acl, Input) __ASCEMU_SETS(Acl, Output) __ASCEMU_SETS(Acl, )
#undef __ASCEMU_SETS
