// The older way to ask for the address through which cores synchronise.
// paths: runtime/rt.h runtime/base.h runtime/runtime/rt_ffts.h experiment/runtime/runtime/rt{,_ffts}.h
// refuses: rtKernelLaunch* rtDevBinary* rtFunctionRegister rtMalloc* rtFree* rtMem* rtStream*: use ACL's calls
#pragma once
#include "../acl/acl_base.h"

using rtError_t = int32_t;
constexpr rtError_t RT_ERROR_NONE = 0;

__ASCEMU_C rtError_t rtGetC2cCtrlAddr(uint64_t* addr, uint32_t* len)
__ASCEMU_BODY(return __ascemu::acl("rtGetC2cCtrlAddr", __ascemu::out(addr), __ascemu::out(len)))
