// ACL's handles, error codes and element types.
// paths: acl/acl_base_rt.h
// refuses: ACL_ERROR_* ACL_APP_LOG aclAppLog aclGetCannAttribute* aclCannAttr: this part of ACL is left out
// refuses: aclDataBuffer aclCreateDataBuffer aclDestroyDataBuffer aclGetDataBuffer*: models are not run
// refuses: aclTensorDesc aclCreateTensorDesc aclDestroyTensorDesc aclmdl* aclop*: models are not run
// refuses: acl/acl_mdl.h acl/acl_op.h acl/acl_op_compiler.h acl/acl_tdt.h acl/acl_tdt_queue.h: models are not run
// refuses: aclprof* acl/acl_prof.h acl/acl_dump.h: use --profile or --trace
#pragma once
#include <stddef.h>
#include <stdint.h>

#include <ascemu/c_interface.h>

#include "error_codes/rt_error_codes.h"

#define ACL_FUNC_VISIBILITY

using aclError = int;
using aclFloat16 = uint16_t;
using aclrtContext = void*;
using aclrtEvent = void*;
using aclrtStream = void*;

constexpr int ACL_SUCCESS = 0, ACL_ERROR_NONE = 0;
constexpr int ACL_ERROR_INVALID_PARAM = 100000, ACL_ERROR_UNINITIALIZE = 100001, ACL_ERROR_REPEAT_INITIALIZE = 100002,
              ACL_ERROR_INVALID_FILE = 100003, ACL_ERROR_WRITE_FILE = 100004, ACL_ERROR_INVALID_FILE_SIZE = 100005,
              ACL_ERROR_PARSE_FILE = 100006, ACL_ERROR_UNSUPPORTED_DATA_TYPE = 100026,
              ACL_ERROR_FORMAT_NOT_MATCH = 100027, ACL_ERROR_KERNEL_NOT_FOUND = 100029,
              ACL_ERROR_REPEAT_FINALIZE = 100037;
constexpr int ACL_ERROR_BAD_ALLOC = 200000, ACL_ERROR_API_NOT_SUPPORT = 200001, ACL_ERROR_INVALID_DEVICE = 200002,
              ACL_ERROR_MEMORY_ADDRESS_UNALIGNED = 200003, ACL_ERROR_RESOURCE_NOT_MATCH = 200004,
              ACL_ERROR_INVALID_RESOURCE_HANDLE = 200005, ACL_ERROR_FEATURE_UNSUPPORTED = 200006,
              ACL_ERROR_STORAGE_OVER_LIMIT = 300000;
constexpr int ACL_ERROR_INTERNAL_ERROR = 500000, ACL_ERROR_FAILURE = 500001, ACL_ERROR_GE_FAILURE = 500002,
              ACL_ERROR_RT_FAILURE = 500003, ACL_ERROR_DRV_FAILURE = 500004;

enum aclDataType {
    ACL_DT_UNDEFINED = -1, ACL_FLOAT, ACL_FLOAT16, ACL_INT8, ACL_INT32, ACL_UINT8,
    ACL_INT16 = 6, ACL_UINT16, ACL_UINT32, ACL_INT64, ACL_UINT64, ACL_DOUBLE, ACL_BOOL, ACL_STRING,
    ACL_COMPLEX64 = 16, ACL_COMPLEX128, ACL_BF16 = 27, ACL_INT4 = 29, ACL_UINT1,
    ACL_COMPLEX32 = 33, ACL_HIFLOAT8, ACL_FLOAT8_E5M2, ACL_FLOAT8_E4M3FN, ACL_FLOAT8_E8M0,
    ACL_FLOAT6_E3M2, ACL_FLOAT6_E2M3, ACL_FLOAT4_E2M1, ACL_FLOAT4_E1M2
};

enum aclFormat {
    ACL_FORMAT_UNDEFINED = -1, ACL_FORMAT_NCHW, ACL_FORMAT_NHWC, ACL_FORMAT_ND, ACL_FORMAT_NC1HWC0,
    ACL_FORMAT_FRACTAL_Z, ACL_FORMAT_NC1HWC0_C04 = 12, ACL_FORMAT_HWCN = 16, ACL_FORMAT_NDHWC = 27,
    ACL_FORMAT_FRACTAL_NZ = 29, ACL_FORMAT_NCDHW, ACL_FORMAT_NDC1HWC0 = 32, ACL_FRACTAL_Z_3D, ACL_FORMAT_NC = 35,
    ACL_FORMAT_NCL = 47, ACL_FORMAT_FRACTAL_NZ_C0_16 = 50, ACL_FORMAT_FRACTAL_NZ_C0_32, ACL_FORMAT_FRACTAL_NZ_C0_2,
    ACL_FORMAT_FRACTAL_NZ_C0_4, ACL_FORMAT_FRACTAL_NZ_C0_8
};

#ifdef __ASCEMU_DEFINES
namespace __ascemu {

// Contexts and the last error belong to a thread, so every call says which thread makes it.
inline uintptr_t acl_thread() { return reinterpret_cast<uintptr_t>(__builtin_thread_pointer()); }

// Runs the entry of that name in the table of cpp/api/acl.py.
template <class... A>
aclError acl(const char* name, A&&... arguments)
{
    return ask<aclError>("cpp.api.acl.call", name, acl_thread(), static_cast<A&&>(arguments)...);
}

}  // namespace __ascemu
#endif

__ASCEMU_C float aclFloat16ToFloat(aclFloat16 value) __ASCEMU_BODY(return float(__builtin_bit_cast(_Float16, value)))
__ASCEMU_C aclFloat16 aclFloatToFloat16(float value) __ASCEMU_BODY(return __builtin_bit_cast(aclFloat16, _Float16(value)))
__ASCEMU_C const char* aclrtGetSocName() __ASCEMU_BODY(return __ascemu::ask<const char*>("cpp.api.acl.soc_name"))

__ASCEMU_C size_t aclDataTypeSize(aclDataType dataType) __ASCEMU_BODY(
    switch (dataType) {
        case ACL_DT_UNDEFINED: case ACL_STRING: return 0;
        case ACL_INT8: case ACL_UINT8: case ACL_BOOL: case ACL_INT4: case ACL_UINT1: return 1;
        case ACL_HIFLOAT8: case ACL_FLOAT8_E5M2: case ACL_FLOAT8_E4M3FN: case ACL_FLOAT8_E8M0: return 1;
        case ACL_FLOAT16: case ACL_BF16: case ACL_INT16: case ACL_UINT16: return 2;
        case ACL_FLOAT: case ACL_INT32: case ACL_UINT32: case ACL_COMPLEX32: return 4;
        case ACL_COMPLEX128: return 16;
        default: return 8;
    })
