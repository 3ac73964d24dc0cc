"""What the functions of `acl/acl.h` do, and how a refusal becomes an error code and a finding."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, Final

from ascemu import host
from ascemu.cpp.api import acl_control as control
from ascemu.cpp.api import acl_memory as memory
from ascemu.cpp.api.acl_state import Code, Refused, Runtime
from ascemu.cpp.programs.program import Program

# Each call's action, and how many outputs it has. An action gets the runtime and then the call's inputs. It returns the
# outputs, or raises `Refused`.
_CALLS: Final[dict[str, tuple[Callable[..., Any], int]]] = {
    "aclInit": (control.initialize, 0),
    "aclFinalize": (control.finalize, 0),
    "aclsysGetVersionNum": (control.package_version, 1),
    "aclrtSetDevice": (control.set_device, 0),
    "aclrtResetDevice": (control.reset_device, 0),
    "aclrtResetDeviceForce": (partial(control.reset_device, force=True), 0),
    "aclrtGetDevice": (control.get_device, 1),
    "aclrtGetDeviceCount": (lambda _: 1, 1),
    "aclrtGetRunMode": (lambda _: 1, 1),
    "aclrtGetDeviceInfo": (control.device_info, 1),
    "aclrtGetHardwareSyncAddr": (memory.sync_address, 1),
    "rtGetC2cCtrlAddr": (lambda runtime: (memory.sync_address(runtime), memory.SYNC_AREA_BYTES), 2),
    "aclrtSynchronizeDevice": (control.synchronize_device, 0),
    "aclrtSynchronizeDeviceWithTimeout": (control.synchronize_device, 0),
    "aclrtCreateContext": (control.create_context, 1),
    "aclrtDestroyContext": (control.destroy_context, 0),
    "aclrtSetCurrentContext": (control.set_context, 0),
    "aclrtGetCurrentContext": (Runtime.context, 1),
    "aclrtCreateStream": (control.create_stream, 1),
    "aclrtCreateStreamWithConfig": (control.create_stream, 1),
    "aclrtDestroyStream": (control.destroy_stream, 0),
    "aclrtDestroyStreamForce": (partial(control.destroy_stream, force=True), 0),
    "aclrtSynchronizeStream": (control.synchronize_stream, 0),
    "aclrtSynchronizeStreamWithTimeout": (control.synchronize_stream, 0),
    "aclrtSetStreamFailureMode": (control.set_failure_mode, 0),
    "aclrtStreamGetId": (lambda runtime, stream: runtime.stream(stream).id, 1),
    "aclrtStreamQuery": (lambda runtime, stream: int(not control.is_over(runtime, runtime.stream(stream))), 1),
    "aclrtCreateEvent": (partial(control.create_event, family="plain"), 1),
    "aclrtCreateEventWithFlag": (partial(control.create_event, family="flagged"), 1),
    "aclrtCreateEventExWithFlag": (partial(control.create_event, family="extended"), 1),
    "aclrtDestroyEvent": (control.destroy_event, 0),
    "aclrtRecordEvent": (control.record_event, 0),
    "aclrtResetEvent": (control.reset_event, 0),
    "aclrtStreamWaitEvent": (control.wait_event, 0),
    "aclrtSynchronizeEvent": (control.synchronize_event, 0),
    "aclrtSynchronizeEventWithTimeout": (control.synchronize_event, 0),
    "aclrtEventElapsedTime": (control.elapsed_ms, 1),
    "aclrtQueryEvent": (control.query_event_the_old_way, 1),
    "aclrtQueryEventStatus": (lambda runtime, event: int(control.is_over(runtime, runtime.event(event).event)), 1),
    "aclrtMalloc": (partial(memory.allocate, call="aclrtMalloc"), 1),
    "aclrtMallocAlign32": (partial(memory.allocate, call="aclrtMallocAlign32"), 1),
    "aclrtMallocHost": (partial(memory.allocate, call="aclrtMallocHost"), 1),
    "aclrtFree": (partial(memory.free, on_host=False), 0),
    "aclrtFreeHost": (partial(memory.free, on_host=True), 0),
    "aclrtGetMemInfo": (lambda runtime: (runtime.device.free_bytes, runtime.device.chip.hbm_bytes), 2),
    "aclrtMemcpy": (memory.copy, 0),
    "aclrtMemcpyAsync": (memory.copy, 0),
    "aclrtMemset": (memory.memset, 0),
    "aclrtMemsetAsync": (memory.memset, 0),
}


def call(name: str, thread: int, *arguments: Any, program: Program, site: int) -> Any:
    """Run a call for a thread. Returns its error code, followed by its outputs if it has any."""
    action, outputs = _CALLS[name]
    runtime = program.kept(Runtime)
    runtime.thread, runtime.site = runtime.threads[thread], site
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


def last_error(thread: int, *, clear: bool, program: Program) -> int:
    caller = program.kept(Runtime).threads[thread]
    code = caller.last_error
    if clear:
        caller.last_error = Code.NONE
    return code.value


def take_message(thread: int, *, program: Program) -> str | None:
    caller = program.kept(Runtime).threads[thread]
    message, caller.message = caller.message, None
    return message


def soc_name(*, program: Program) -> str:
    return program.device.chip.name
