"""ACL's devices, contexts, streams and events. Each function returns its call's outputs, or raises `Refused`."""

from __future__ import annotations

import enum
import json
from pathlib import Path
from typing import Final

from ascemu import host
from ascemu.cpp.api.acl_state import Code, EventRecord, Refused, Runtime
from ascemu.emulator.diagnostics.findings import NOTE

EVENT_FLAGS: Final = {"SYNC": 1, "CAPTURE_STREAM_PROGRESS": 2, "TIME_LINE": 8}
# These change only what the host spends on a launch or a wait, which is not modelled.
STREAM_FLAGS: Final = {"FAST_LAUNCH": 1, "FAST_SYNC": 2, "HUGE": 8}
_SYNC, _TIME_LINE = EVENT_FLAGS["SYNC"], EVENT_FLAGS["TIME_LINE"]


class DeviceAttribute(enum.IntEnum):
    """`aclrtDevAttr`."""

    ACL_DEV_ATTR_AICORE_CORE_NUM = 101
    ACL_DEV_ATTR_CUBE_CORE_NUM = 102
    ACL_DEV_ATTR_VECTOR_CORE_NUM = 201
    ACL_DEV_ATTR_UBUF_PER_VECTOR_CORE = 204
    ACL_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE = 301
    ACL_DEV_ATTR_L2_CACHE_SIZE = 302
    ACL_DEV_ATTR_NPU_ARCH = 601


def initialize(runtime: Runtime, config_path: str | None) -> None:
    if runtime.initialized:
        raise Refused(Code.REPEAT_INITIALIZE, "ACL is initialised already")
    if config_path:
        try:
            options = json.loads(Path(config_path).read_bytes().strip() or b"{}")
        except (OSError, ValueError) as error:
            raise Refused(Code.INVALID_PARAM, f"{config_path} cannot be read: {error}") from None
        if options:
            raise host.NotEmulated("an aclInit configuration", f"pass nullptr in place of {config_path}")
    runtime.initialized = True


def finalize(runtime: Runtime) -> None:
    runtime.initialized = False


def check_device(device_id: int) -> None:
    if device_id:
        raise Refused(Code.RT_INVALID_DEVICEID, f"there is one device, number 0, and no device {device_id}")


def package_version(runtime: Runtime, package: str) -> int:
    reason = f"the emulator stands in for no particular version of {package}"
    raise Refused(Code.RT_FEATURE_NOT_SUPPORT, reason, "not-modelled", NOTE)


def set_device(runtime: Runtime, device_id: int) -> None:
    check_device(device_id)
    runtime.device_references += 1
    runtime.contexts.add(runtime.default_context)
    runtime.thread.context = runtime.default_context


def reset_device(runtime: Runtime, device_id: int, force: bool = False) -> None:
    check_device(device_id)
    runtime.device_references = 0 if force else max(runtime.device_references - 1, 0)
    if not runtime.device_references:
        runtime.close_context(runtime.default_context)


def get_device(runtime: Runtime) -> int:
    runtime.context()
    return 0


def device_info(runtime: Runtime, device_id: int, attribute: int) -> int:
    check_device(device_id)
    chip = runtime.device.chip
    figures: dict[int, int] = {
        DeviceAttribute.ACL_DEV_ATTR_AICORE_CORE_NUM: chip.cube_cores,
        DeviceAttribute.ACL_DEV_ATTR_CUBE_CORE_NUM: chip.cube_cores,
        DeviceAttribute.ACL_DEV_ATTR_VECTOR_CORE_NUM: chip.vector_cores,
        DeviceAttribute.ACL_DEV_ATTR_UBUF_PER_VECTOR_CORE: chip.ub_bytes,
        DeviceAttribute.ACL_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE: chip.hbm_bytes,
        DeviceAttribute.ACL_DEV_ATTR_L2_CACHE_SIZE: chip.l2_bytes,
        DeviceAttribute.ACL_DEV_ATTR_NPU_ARCH: 2201,
    }
    if attribute not in figures:
        raise host.NotEmulated(f"the device attribute {attribute}")
    return figures[attribute]


def create_context(runtime: Runtime, device_id: int) -> int:
    check_device(device_id)
    runtime.thread.context = runtime.new_handle()
    runtime.contexts.add(runtime.thread.context)
    return runtime.thread.context


def set_context(runtime: Runtime, context: int) -> None:
    if context not in runtime.contexts:
        raise Refused(Code.RT_CONTEXT_NULL, "the context was destroyed or never created")
    runtime.thread.context = context


def destroy_context(runtime: Runtime, context: int) -> None:
    if context not in runtime.contexts or context == runtime.default_context:
        raise Refused(Code.RT_CONTEXT_NULL, "this is not a live context from aclrtCreateContext")
    runtime.close_context(context)


def synchronize_device(runtime: Runtime, timeout_ms: int = -1) -> None:
    runtime.wait(runtime.streams_of(runtime.context()), timeout_ms, Code.RT_STREAM_SYNC_TIMEOUT)


def create_stream(runtime: Runtime, priority: int = 0, flags: int = 0) -> int:
    if flags & ~sum(STREAM_FLAGS.values()):
        raise host.NotEmulated(f"a stream with the flags {flags:#x}")
    if priority > 7:  # the runtime accepts a priority, and has no use for it yet
        raise Refused(Code.RT_PARAM_INVALID, f"a priority is from 0 to 7, not {priority}")
    context, handle = runtime.context(), runtime.new_handle()
    try:
        runtime.program.streams[handle] = runtime.device.create_stream()
    except host.Exhausted as error:
        raise Refused(Code.RT_NO_STREAM_RESOURCE, error.message, "capacity") from None
    runtime.origins[handle] = ("aclrtCreateStream", context, runtime.site)
    return handle


def destroy_stream(runtime: Runtime, handle: int, force: bool = False) -> None:
    stream = runtime.stream(handle)
    if handle not in runtime.origins:
        raise Refused(Code.INVALID_PARAM, "only a stream that the program created can be destroyed")
    if force:
        runtime.device.scheduler.cancel(stream.queue)
    runtime.destroy(handle)


def synchronize_stream(runtime: Runtime, handle: int, timeout_ms: int = -1) -> None:
    runtime.wait([runtime.stream(handle)], timeout_ms, Code.RT_STREAM_SYNC_TIMEOUT)


def is_over(runtime: Runtime, waitable: host.Stream | host.Event) -> bool:
    with runtime.watch.waiting(runtime.site):
        return waitable.query()


def set_failure_mode(runtime: Runtime, handle: int, mode: int) -> None:
    runtime.stream(handle)
    if mode not in (0, 1) or handle in runtime.failure_modes:
        raise Refused(Code.RT_PARAM_INVALID, "a stream's mode is set once, to continue or to stop on failure")
    runtime.failure_modes.add(handle)
    runtime.device.stop_on_failure |= bool(mode)


def create_event(runtime: Runtime, flags: int = _SYNC | _TIME_LINE, *, family: str) -> int:
    if flags & ~sum(EVENT_FLAGS.values()):
        raise host.NotEmulated(f"an event with the flags {flags:#x}")
    if not flags:
        raise Refused(Code.RT_PARAM_INVALID, "an event needs at least one flag")
    context, handle = runtime.context(), runtime.new_handle()
    try:
        event = runtime.device.create_event(resettable=family == "flagged" and bool(flags & _SYNC))
    except host.Exhausted as error:
        raise Refused(Code.RT_NO_EVENT_RESOURCE, error.message, "capacity") from None
    runtime.events[handle] = EventRecord(event, flags, family)
    runtime.origins[handle] = ("aclrtCreateEvent", context, runtime.site)
    return handle


def destroy_event(runtime: Runtime, handle: int) -> None:
    runtime.event(handle)
    runtime.destroy(handle)


def record_event(runtime: Runtime, handle: int, stream: int) -> None:
    runtime.stream(stream).record(runtime.event(handle).event)


def wait_event(runtime: Runtime, stream: int, handle: int) -> None:
    record = runtime.event(handle)
    if not record.flags & _SYNC:
        raise Refused(Code.RT_FEATURE_NOT_SUPPORT, "the event was created without ACL_EVENT_SYNC")
    if record.family == "plain" and not record.event.recorded:
        raise Refused(Code.RT_PARAM_INVALID, "an event from aclrtCreateEvent must be recorded before a wait")
    runtime.stream(stream).wait(record.event)


def reset_event(runtime: Runtime, handle: int, stream: int) -> None:
    event = runtime.event(handle).event
    if not event.resettable:
        raise Refused(Code.RT_FEATURE_NOT_SUPPORT, "only aclrtCreateEventWithFlag's ACL_EVENT_SYNC events can be reset")
    runtime.stream(stream).reset(event)


def synchronize_event(runtime: Runtime, handle: int, timeout_ms: int = -1) -> None:
    runtime.wait([runtime.event(handle).event], timeout_ms, Code.RT_EVENT_SYNC_TIMEOUT)


def query_event_the_old_way(runtime: Runtime, handle: int) -> int:
    if runtime.event(handle).family == "extended":
        raise Refused(
            Code.RT_FEATURE_NOT_SUPPORT, "use aclrtQueryEventStatus for an event from aclrtCreateEventExWithFlag"
        )
    return int(not is_over(runtime, runtime.event(handle).event))


def elapsed_ms(runtime: Runtime, *handles: int) -> float:
    start, end = records = [runtime.event(handle) for handle in handles]
    for record in records:
        if not record.event.recorded:
            raise Refused(Code.RT_INTERNAL_ERROR, "an event has not been recorded")
        if not record.flags & _TIME_LINE:
            raise Refused(Code.RT_EVENT_TIMESTAMP_INVALID, "an event was created without ACL_EVENT_TIME_LINE")
        if not is_over(runtime, record.event):
            raise Refused(Code.RT_EVENT_NOT_COMPLETE, "an event has not been reached yet; synchronise it first")
    elapsed = start.event.elapsed_ms(end.event)
    if elapsed < 0:
        raise Refused(Code.RT_EVENT_TIMESTAMP_REVERSAL, "the end event was reached before the start event")
    return elapsed
