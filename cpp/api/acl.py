"""`acl/acl.h`: the ACL runtime, over the host layer."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from ascemu import host
from ascemu.cpp.api import acl_control as control
from ascemu.cpp.api import acl_memory as memory
from ascemu.cpp.api.acl_state import Code, Refused, Runtime
from ascemu.cpp.family import Family
from ascemu.cpp.program import Program
from ascemu.emulator.chip import Chip

api = Family("")
api.header("acl/acl.h", "acl/acl_rt.h", "acl/acl_base.h", "acl/acl_base_rt.h", "acl/error_codes/rt_error_codes.h")

api.text("using aclError = int;")
api.text("using aclrtContext = void*; using aclrtStream = void*; using aclrtEvent = void*;")
for _name, _value in {
    "ACL_SUCCESS": 0,
    "ACL_RT_SUCCESS": 0,
    **{f"ACL_ERROR_{code.name}": code.value for code in Code},
}.items():
    api.text(f"constexpr int {_name} = {_value};")
for _name, _value in {
    "ACL_CONTINUE_ON_FAILURE": 0,
    "ACL_STOP_ON_FAILURE": 1,
    **{f"ACL_EVENT_{name}": bit for name, bit in control.EVENT_FLAGS.items()},
    **{f"ACL_STREAM_{name}": bit for name, bit in control.STREAM_FLAGS.items()},
}.items():
    api.text(f"constexpr uint32_t {_name} = {_value};")

# Contexts and the last error belong to a thread, so every call says which thread makes it.
api.text("inline uintptr_t ascemu_thread() { static thread_local char mark; return uintptr_t(&mark); }")
_THREAD = "uintptr_t ascemu_caller = ascemu_thread()"

api.text("using aclFloat16 = uint16_t;")
api.text("inline float aclFloat16ToFloat(aclFloat16 bits) { return float(__builtin_bit_cast(half, bits)); }")
api.text("inline aclFloat16 aclFloatToFloat16(float value) { return __builtin_bit_cast(aclFloat16, half(value)); }")


def _enum(name: str, prefix: str, members: str) -> None:
    api.enum(name, ", ".join(prefix + member.strip() for member in members.split(",")), scoped=False)


# GM is one kind of memory here, so every page size and memory attribute means the same.
_enum(
    "aclrtMemMallocPolicy",
    "ACL_MEM_",
    "MALLOC_HUGE_FIRST, MALLOC_HUGE_ONLY, MALLOC_NORMAL_ONLY, MALLOC_HUGE_FIRST_P2P, MALLOC_HUGE_ONLY_P2P, "
    "MALLOC_NORMAL_ONLY_P2P, TYPE_LOW_BAND_WIDTH = 0x100, TYPE_HIGH_BAND_WIDTH = 0x1000",
)
_enum("aclrtMemAttr", "ACL_", "DDR_MEM, HBM_MEM, HBM_MEM_HUGE = 4, HBM_MEM_NORMAL, MEM_NORMAL = 12, MEM_HUGE")
_enum(
    "aclrtMemcpyKind",
    "ACL_MEMCPY_",
    "HOST_TO_HOST, HOST_TO_DEVICE, DEVICE_TO_HOST, DEVICE_TO_DEVICE, DEFAULT, HOST_TO_BUF_TO_DEVICE, "
    "INNER_DEVICE_TO_DEVICE",
)
_enum("aclrtRunMode", "ACL_", "DEVICE, HOST")
_enum("aclrtStreamStatus", "ACL_STREAM_STATUS_", "COMPLETE, NOT_READY, RESERVED = 0xFFFF")
_enum("aclrtEventStatus", "ACL_EVENT_STATUS_", "COMPLETE, NOT_READY, RESERVED")
_enum("aclrtEventRecordedStatus", "ACL_EVENT_RECORDED_STATUS_", "NOT_READY, COMPLETE")
_enum("aclrtLastErrLevel", "ACL_RT_", "THREAD_LEVEL")
_enum(
    "aclDataType",
    "ACL_",
    "DT_UNDEFINED = -1, FLOAT, FLOAT16, INT8, INT32, UINT8, INT16 = 6, UINT16, UINT32, INT64, UINT64, DOUBLE, BOOL, "
    "BF16 = 27",
)

_ATTRIBUTES: dict[str, tuple[int, Callable[[Chip], int]]] = {
    "AICORE_CORE_NUM": (101, lambda chip: chip.cube_cores),
    "CUBE_CORE_NUM": (102, lambda chip: chip.cube_cores),
    "VECTOR_CORE_NUM": (201, lambda chip: chip.vector_cores),
    "UBUF_PER_VECTOR_CORE": (204, lambda chip: chip.ub_bytes),
    "TOTAL_GLOBAL_MEM_SIZE": (301, lambda chip: chip.hbm_bytes),
    "L2_CACHE_SIZE": (302, lambda chip: chip.l2_bytes),
}
_enum("aclrtDevAttr", "ACL_DEV_ATTR_", ", ".join(f"{name} = {number}" for name, (number, _) in _ATTRIBUTES.items()))


def _device_info(runtime: Runtime, device_id: int, attribute: str) -> int:
    control.check_device(device_id)
    return _ATTRIBUTES[attribute.removeprefix("ACL_DEV_ATTR_")][1](runtime.device.chip)


def _take_error(runtime: Runtime, level: str) -> int:
    code, runtime.thread.last_error = runtime.thread.last_error, Code.NONE
    return int(code)


def _take_message(runtime: Runtime) -> str | None:
    message, runtime.thread.message = runtime.thread.message, None
    return message


def _bind(declaration: str, action: Callable[..., Any]) -> None:
    """`action` gets the runtime and then the call's inputs."""

    def target(*arguments: Any, program: Program, site: int) -> Any:
        runtime = Runtime.of(program)
        runtime.thread, runtime.site = runtime.threads[arguments[-1]], site
        return action(runtime, *arguments[:-1])

    api.function(f"{declaration[:-1]}{'' if declaration.endswith('()') else ', '}{_THREAD})", target)


def _call(signature: str, action: Callable[..., Any]) -> None:
    """Bind a call that returns an error code. `action` returns its outputs, or raises `Refused`."""
    name, outputs = signature.partition("(")[0], signature.count("OUT ")

    def coded(runtime: Runtime, *arguments: Any) -> Any:
        try:
            result = action(runtime, *arguments)
            return (0, *result) if outputs > 1 else (0, result) if outputs else 0
        except host.DeviceStopped:
            refusal = runtime.failure()
        except Refused as refused:
            refusal = refused
        code = refusal.code
        runtime.thread.last_error, runtime.thread.message = code, f"{name}: {refusal}"
        if refusal.kind is not None:
            message = f"{name} returns {code.value} (ACL_ERROR_{code.name}): {refusal}"
            runtime.report(refusal.kind, refusal.severity, message)
        return (code.value, *[None] * outputs) if outputs else code.value

    _bind(f"aclError {signature}", coded)


_bind("aclError aclrtGetLastError(aclrtLastErrLevel level)", _take_error)
_bind("aclError aclrtPeekAtLastError(aclrtLastErrLevel level)", lambda runtime, _: int(runtime.thread.last_error))
_bind("const char* aclGetRecentErrMsg()", _take_message)
_bind("const char* aclrtGetSocName()", lambda runtime: runtime.device.chip.name)

_call("aclInit(const char* configPath)", control.initialize)
_call("aclFinalize()", control.finalize)
_call("aclrtSetDevice(int32_t deviceId)", control.set_device)
_call("aclrtResetDevice(int32_t deviceId)", control.reset_device)
_call("aclrtResetDeviceForce(int32_t deviceId)", partial(control.reset_device, force=True))
_call("aclrtGetDevice(OUT int32_t* deviceId)", control.get_device)
_call("aclrtGetDeviceCount(OUT uint32_t* count)", lambda _: 1)
_call("aclrtGetRunMode(OUT aclrtRunMode* runMode)", lambda _: 1)
_call("aclrtGetDeviceInfo(uint32_t deviceId, aclrtDevAttr attr, OUT int64_t* value)", _device_info)
_call("aclrtSynchronizeDevice()", control.synchronize_device)
_call("aclrtSynchronizeDeviceWithTimeout(int32_t timeout)", control.synchronize_device)

_call("aclrtCreateContext(OUT aclrtContext* context, int32_t deviceId)", control.create_context)
_call("aclrtDestroyContext(aclrtContext context)", control.destroy_context)
_call("aclrtSetCurrentContext(aclrtContext context)", control.set_context)
_call("aclrtGetCurrentContext(OUT aclrtContext* context)", Runtime.context)

_call("aclrtCreateStream(OUT aclrtStream* stream)", control.create_stream)
_call("aclrtCreateStreamWithConfig(OUT aclrtStream* stream, uint32_t priority, uint32_t flag)", control.create_stream)
_call("aclrtDestroyStream(aclrtStream stream)", control.destroy_stream)
_call("aclrtDestroyStreamForce(aclrtStream stream)", partial(control.destroy_stream, force=True))
_call("aclrtSynchronizeStream(aclrtStream stream)", control.synchronize_stream)
_call("aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout)", control.synchronize_stream)
_call("aclrtSetStreamFailureMode(aclrtStream stream, uint64_t mode)", control.set_failure_mode)
_call("aclrtStreamGetId(aclrtStream stream, OUT int32_t* id)", lambda runtime, stream: runtime.stream(stream).id)
_call(
    "aclrtStreamQuery(aclrtStream stream, OUT aclrtStreamStatus* status)",
    lambda runtime, stream: int(not control.is_over(runtime, runtime.stream(stream))),
)

_call("aclrtCreateEvent(OUT aclrtEvent* event)", partial(control.create_event, family="plain"))
_call("aclrtCreateEventWithFlag(OUT aclrtEvent* event, uint32_t flag)", partial(control.create_event, family="flagged"))
_call(
    "aclrtCreateEventExWithFlag(OUT aclrtEvent* event, uint32_t flag)", partial(control.create_event, family="extended")
)
_call("aclrtDestroyEvent(aclrtEvent event)", control.destroy_event)
_call("aclrtRecordEvent(aclrtEvent event, aclrtStream stream)", control.record_event)
_call("aclrtResetEvent(aclrtEvent event, aclrtStream stream)", control.reset_event)
_call("aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event)", control.wait_event)
_call("aclrtSynchronizeEvent(aclrtEvent event)", control.synchronize_event)
_call("aclrtSynchronizeEventWithTimeout(aclrtEvent event, int32_t timeout)", control.synchronize_event)
_call("aclrtEventElapsedTime(OUT float* ms, aclrtEvent start, aclrtEvent end)", control.elapsed_ms)
_call("aclrtQueryEvent(aclrtEvent event, OUT aclrtEventStatus* status)", control.query_event_the_old_way)
_call(
    "aclrtQueryEventStatus(aclrtEvent event, OUT aclrtEventRecordedStatus* status)",
    lambda runtime, event: int(control.is_over(runtime, runtime.event(event).event)),
)

_MALLOC = "(OUT void** pointer, size_t size, aclrtMemMallocPolicy policy)"
_call(f"aclrtMalloc{_MALLOC}", lambda runtime, size, _: memory.allocate(runtime, size, "aclrtMalloc"))
_call(f"aclrtMallocAlign32{_MALLOC}", lambda runtime, size, _: memory.allocate(runtime, size, "aclrtMallocAlign32"))
_call("aclrtMallocHost(OUT void** pointer, size_t size)", partial(memory.allocate, call="aclrtMallocHost"))
_call("aclrtFree(void* pointer)", partial(memory.free, on_host=False))
_call("aclrtFreeHost(void* pointer)", partial(memory.free, on_host=True))
_call(
    "aclrtGetMemInfo(aclrtMemAttr attr, OUT size_t* freeBytes, OUT size_t* totalBytes)",
    lambda runtime, _: (runtime.device.free_bytes, runtime.device.chip.hbm_bytes),
)

_COPY = "void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind"
_FILL = "void* dst, size_t maxCount, int32_t value, size_t count"
_call(f"aclrtMemcpy({_COPY})", memory.copy)
_call(f"aclrtMemcpyAsync({_COPY}, aclrtStream stream)", memory.copy)
_call(f"aclrtMemset({_FILL})", memory.memset)
_call(f"aclrtMemsetAsync({_FILL}, aclrtStream stream)", memory.memset)
