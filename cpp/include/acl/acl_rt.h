// The ACL runtime: devices, contexts, streams, events, memory and copies.
// paths: acl/acl.h
// refuses: aclrt* aclsys* aclFinalizeReference ACL_DEV_ATTR_* ACL_HOST_REG*: this part of the ACL runtime is left out
#pragma once
#include "acl_base.h"

#define ACL_EVENT_SYNC 0x1U
#define ACL_EVENT_CAPTURE_STREAM_PROGRESS 0x2U
#define ACL_EVENT_TIME_LINE 0x8U
#define ACL_EVENT_DEVICE_USE_ONLY 0x10U
#define ACL_EVENT_EXTERNAL 0x20U
#define ACL_EVENT_IPC 0x40U
#define ACL_STREAM_FAST_LAUNCH 0x1U
#define ACL_STREAM_FAST_SYNC 0x2U
#define ACL_STREAM_PERSISTENT 0x4U
#define ACL_STREAM_HUGE 0x8U
#define ACL_STREAM_CPU_SCHEDULE 0x10U
#define ACL_STREAM_DEVICE_USE_ONLY 0x20U
#define ACL_CONTINUE_ON_FAILURE 0x0U
#define ACL_STOP_ON_FAILURE 0x1U

enum aclrtRunMode { ACL_DEVICE, ACL_HOST };
enum aclrtLastErrLevel { ACL_RT_THREAD_LEVEL };
enum aclrtStreamStatus { ACL_STREAM_STATUS_COMPLETE, ACL_STREAM_STATUS_NOT_READY, ACL_STREAM_STATUS_RESERVED = 0xFFFF };
enum aclrtEventStatus { ACL_EVENT_STATUS_COMPLETE, ACL_EVENT_STATUS_NOT_READY, ACL_EVENT_STATUS_RESERVED };
enum aclrtEventRecordedStatus { ACL_EVENT_RECORDED_STATUS_NOT_READY, ACL_EVENT_RECORDED_STATUS_COMPLETE };
__ASCEMU_C_ENUM(aclrtMemcpyKind, int, cpp.api.acl_memory.CopyKind);
__ASCEMU_C_ENUM(aclrtDevAttr, int, cpp.api.acl_control.DeviceAttribute);

// GM is one kind of memory here, so every page size and bandwidth means the same.
enum aclrtMemMallocPolicy {
    ACL_MEM_MALLOC_HUGE_FIRST, ACL_MEM_MALLOC_HUGE_ONLY, ACL_MEM_MALLOC_NORMAL_ONLY, ACL_MEM_MALLOC_HUGE_FIRST_P2P,
    ACL_MEM_MALLOC_HUGE_ONLY_P2P, ACL_MEM_MALLOC_NORMAL_ONLY_P2P, ACL_MEM_MALLOC_HUGE1G_ONLY,
    ACL_MEM_MALLOC_HUGE1G_ONLY_P2P, ACL_MEM_TYPE_LOW_BAND_WIDTH = 0x100, ACL_MEM_TYPE_HIGH_BAND_WIDTH = 0x1000
};
enum aclrtMemAttr {
    ACL_DDR_MEM, ACL_HBM_MEM, ACL_DDR_MEM_HUGE, ACL_DDR_MEM_NORMAL, ACL_HBM_MEM_HUGE, ACL_HBM_MEM_NORMAL,
    ACL_MEM_NORMAL = 12, ACL_MEM_HUGE
};

#define __ASCEMU_ACL(name, parameters, ...) \
    __ASCEMU_C aclError name parameters __ASCEMU_BODY(using __ascemu::out; return __ascemu::acl(#name, ##__VA_ARGS__))

__ASCEMU_C const char* aclGetRecentErrMsg()
__ASCEMU_BODY(return __ascemu::ask<const char*>("cpp.api.acl.take_message", __ascemu::acl_thread()))
__ASCEMU_C aclError aclrtGetLastError(aclrtLastErrLevel)
__ASCEMU_BODY(return __ascemu::ask<aclError>("cpp.api.acl.last_error clear", __ascemu::acl_thread(), true))
__ASCEMU_C aclError aclrtPeekAtLastError(aclrtLastErrLevel)
__ASCEMU_BODY(return __ascemu::ask<aclError>("cpp.api.acl.last_error clear", __ascemu::acl_thread(), false))

__ASCEMU_ACL(aclInit, (const char* configPath), configPath)
__ASCEMU_ACL(aclFinalize, ())
__ASCEMU_ACL(aclsysGetVersionNum, (char* pkgName, int32_t* versionNum), pkgName, out(versionNum))
__ASCEMU_ACL(aclrtSetDevice, (int32_t deviceId), deviceId)
__ASCEMU_ACL(aclrtResetDevice, (int32_t deviceId), deviceId)
__ASCEMU_ACL(aclrtResetDeviceForce, (int32_t deviceId), deviceId)
__ASCEMU_ACL(aclrtGetDevice, (int32_t* deviceId), out(deviceId))
__ASCEMU_ACL(aclrtGetDeviceCount, (uint32_t* count), out(count))
__ASCEMU_ACL(aclrtGetRunMode, (aclrtRunMode* runMode), out(runMode))
__ASCEMU_ACL(aclrtGetDeviceInfo, (uint32_t deviceId, aclrtDevAttr attr, int64_t* value), deviceId, int(attr),
             out(value))
__ASCEMU_ACL(aclrtGetHardwareSyncAddr, (void** addr), out(addr))
__ASCEMU_ACL(aclrtSynchronizeDevice, ())
__ASCEMU_ACL(aclrtSynchronizeDeviceWithTimeout, (int32_t timeout), timeout)

__ASCEMU_ACL(aclrtCreateContext, (aclrtContext* context, int32_t deviceId), out(context), deviceId)
__ASCEMU_ACL(aclrtDestroyContext, (aclrtContext context), context)
__ASCEMU_ACL(aclrtSetCurrentContext, (aclrtContext context), context)
__ASCEMU_ACL(aclrtGetCurrentContext, (aclrtContext* context), out(context))

__ASCEMU_ACL(aclrtCreateStream, (aclrtStream* stream), out(stream))
__ASCEMU_ACL(aclrtCreateStreamWithConfig, (aclrtStream* stream, uint32_t priority, uint32_t flag), out(stream),
             priority, flag)
__ASCEMU_ACL(aclrtDestroyStream, (aclrtStream stream), stream)
__ASCEMU_ACL(aclrtDestroyStreamForce, (aclrtStream stream), stream)
__ASCEMU_ACL(aclrtSynchronizeStream, (aclrtStream stream), stream)
__ASCEMU_ACL(aclrtSynchronizeStreamWithTimeout, (aclrtStream stream, int32_t timeout), stream, timeout)
__ASCEMU_ACL(aclrtSetStreamFailureMode, (aclrtStream stream, uint64_t mode), stream, mode)
__ASCEMU_ACL(aclrtStreamGetId, (aclrtStream stream, int32_t* streamId), stream, out(streamId))
__ASCEMU_ACL(aclrtStreamQuery, (aclrtStream stream, aclrtStreamStatus* status), stream, out(status))

__ASCEMU_ACL(aclrtCreateEvent, (aclrtEvent* event), out(event))
__ASCEMU_ACL(aclrtCreateEventWithFlag, (aclrtEvent* event, uint32_t flag), out(event), flag)
__ASCEMU_ACL(aclrtCreateEventExWithFlag, (aclrtEvent* event, uint32_t flag), out(event), flag)
__ASCEMU_ACL(aclrtDestroyEvent, (aclrtEvent event), event)
__ASCEMU_ACL(aclrtRecordEvent, (aclrtEvent event, aclrtStream stream), event, stream)
__ASCEMU_ACL(aclrtResetEvent, (aclrtEvent event, aclrtStream stream), event, stream)
__ASCEMU_ACL(aclrtStreamWaitEvent, (aclrtStream stream, aclrtEvent event), stream, event)
__ASCEMU_ACL(aclrtSynchronizeEvent, (aclrtEvent event), event)
__ASCEMU_ACL(aclrtSynchronizeEventWithTimeout, (aclrtEvent event, int32_t timeout), event, timeout)
__ASCEMU_ACL(aclrtEventElapsedTime, (float* ms, aclrtEvent startEvent, aclrtEvent endEvent), out(ms), startEvent,
             endEvent)
__ASCEMU_ACL(aclrtQueryEvent, (aclrtEvent event, aclrtEventStatus* status), event, out(status))
__ASCEMU_ACL(aclrtQueryEventStatus, (aclrtEvent event, aclrtEventRecordedStatus* status), event, out(status))

__ASCEMU_ACL(aclrtMalloc, (void** devPtr, size_t size, aclrtMemMallocPolicy), out(devPtr), size)
__ASCEMU_ACL(aclrtMallocAlign32, (void** devPtr, size_t size, aclrtMemMallocPolicy), out(devPtr), size)
__ASCEMU_ACL(aclrtMallocHost, (void** hostPtr, size_t size), out(hostPtr), size)
__ASCEMU_ACL(aclrtFree, (void* devPtr), devPtr)
__ASCEMU_ACL(aclrtFreeHost, (void* hostPtr), hostPtr)
__ASCEMU_ACL(aclrtGetMemInfo, (aclrtMemAttr, size_t* free, size_t* total), out(free), out(total))
__ASCEMU_ACL(aclrtMemcpy, (void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind), dst,
             destMax, src, count, int(kind))
__ASCEMU_ACL(aclrtMemcpyAsync,
             (void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind, aclrtStream stream), dst,
             destMax, src, count, int(kind), stream)
__ASCEMU_ACL(aclrtMemset, (void* devPtr, size_t maxCount, int32_t value, size_t count), devPtr, maxCount, value, count)
__ASCEMU_ACL(aclrtMemsetAsync, (void* devPtr, size_t maxCount, int32_t value, size_t count, aclrtStream stream), devPtr,
             maxCount, value, count, stream)

#undef __ASCEMU_ACL
