"""ACL's allocations, copies and memsets, on raw pointers."""

from __future__ import annotations

import contextlib
import enum
from typing import Final

import numpy as np

from ascemu import host
from ascemu.cpp.api.acl_state import Code, Refused, Runtime
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.findings import ERROR, WARNING, Detail
from ascemu.emulator.hardware.architecture import round_up
from ascemu.emulator.memory.allocations import Allocation, OutOfMemory
from ascemu.emulator.memory.tensor import FREED
from ascemu.host.buffer import BaseBuffer
from ascemu.host.hazards import describe
from ascemu.host.heap import MemoryLease

SYNC_AREA_BYTES: Final = 32


class CopyKind(enum.IntEnum):
    """`aclrtMemcpyKind`."""

    ACL_MEMCPY_HOST_TO_HOST = 0
    ACL_MEMCPY_HOST_TO_DEVICE = 1
    ACL_MEMCPY_DEVICE_TO_HOST = 2
    ACL_MEMCPY_DEVICE_TO_DEVICE = 3
    ACL_MEMCPY_DEFAULT = 4
    ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE = 5
    ACL_MEMCPY_INNER_DEVICE_TO_DEVICE = 6


# Whether the source and the destination are on the device. The default kind leaves it to the addresses.
_DIRECTIONS = {
    CopyKind.ACL_MEMCPY_HOST_TO_HOST: (False, False),
    CopyKind.ACL_MEMCPY_HOST_TO_DEVICE: (False, True),
    CopyKind.ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE: (False, True),
    CopyKind.ACL_MEMCPY_DEVICE_TO_HOST: (True, False),
    CopyKind.ACL_MEMCPY_DEVICE_TO_DEVICE: (True, True),
    CopyKind.ACL_MEMCPY_INNER_DEVICE_TO_DEVICE: (True, True),
}


def sync_address(runtime: Runtime) -> int:
    """The device address that a kernel hands to `SetSyncBaseAddr`. It is the same at every call."""
    runtime.context()
    if runtime.sync_area is None:
        runtime.sync_area = runtime.device.empty(SYNC_AREA_BYTES, np.uint8)
    return runtime.program.pointer_to(runtime.sync_area.address)


def allocate(runtime: Runtime, size_bytes: int, call: str) -> int:
    if not size_bytes:
        raise Refused(Code.INVALID_PARAM, "the size is 0")
    heap = runtime.device.heap
    try:
        if call == "aclrtMallocHost":
            allocation = heap.allocate_on_host(size_bytes, runtime.site)
            heap.host_memory.prepare_for_raw_writes(allocation)
        else:
            runtime.context()
            with runtime.watch.waiting(runtime.site):
                padded_bytes = round_up(size_bytes) if call == "aclrtMallocAlign32" else None
                allocation = heap.allocate(size_bytes, runtime.site, padded_bytes=padded_bytes)
    except OutOfMemory as error:
        raise Refused(Code.RT_MEMORY_ALLOCATION, error.message, "capacity") from None
    runtime.allocations[allocation] = call
    return runtime.program.pointer_to(allocation.start)


def free(runtime: Runtime, pointer: int, on_host: bool) -> None:
    if not pointer:
        raise Refused(Code.INVALID_PARAM, "the pointer is null")
    address = runtime.program.offset_of(pointer)
    allocation = None if address is None else runtime.device.machine.gm.find(address)
    if allocation is not None and allocation.start == address and allocation.state == FREED:
        reason = f"the memory was already freed at {sites.location(allocation.changed_at)}"
        raise Refused(Code.RT_PARAM_INVALID, reason, "use-after-free", ERROR)
    if (
        allocation is None
        or allocation.start != address
        or allocation not in runtime.allocations
        or on_host != (allocation in runtime.device.heap.on_host)
    ):
        raise Refused(Code.RT_PARAM_INVALID, f"the pointer did not come from aclrtMalloc{'Host' * on_host}")
    if on_host:
        with runtime.watch.waiting(runtime.site):
            runtime.watch.forget(allocation.start, allocation.end)
    del runtime.allocations[allocation]
    launch = _unfinished_launch_given(runtime.device, allocation)
    if launch is not None:  # with other values it may read what it leaves alone this time
        detail = Detail(
            f"argument {launch.run.names[allocation]} of {launch.kernel}, launched at "
            f"{sites.location(launch.run.site)}, is freed before the kernel has ended",
            f"synchronise stream {launch.stream.id} first: aclrtFree does not wait",
        )
        runtime.device.machine.findings.report("use-after-free", WARNING, (runtime.site, launch.run.site), detail)
    runtime.device.heap.free(allocation, runtime.site, linger=bool(runtime.device.scheduler.busy))


def _unfinished_launch_given(device: host.Device, allocation: Allocation) -> host.Launch | None:
    owners = (getattr(task.work, "__self__", None) for queue in device.scheduler.busy for task in queue.tasks)
    return next((owner for owner in owners if isinstance(owner, host.Launch) and allocation in owner.run.names), None)


def _buffer(runtime: Runtime, pointer: int, size_bytes: int, role: str) -> BaseBuffer | None:
    """The bytes at a pointer, short of any that lie in the allocation's padding. None for pageable memory."""
    if not pointer:
        raise Refused(Code.INVALID_PARAM, f"the {role} is null")
    address = runtime.program.offset_of(pointer)
    if address is None:
        return None
    allocation = runtime.device.machine.gm.find(address)
    if allocation is None:
        raise Refused(Code.RT_PARAM_INVALID, f"the {role} is in no allocation", "out-of-bounds", ERROR)
    if allocation.state == FREED:
        reason = f"the {role} was freed at {sites.location(allocation.changed_at)}"
        raise Refused(Code.RT_PARAM_INVALID, reason, "use-after-free", ERROR)
    offset = address - allocation.start
    if offset < 0 or offset + size_bytes > allocation.size_bytes:
        place = f"bytes [{offset}, {offset + size_bytes}) of {describe(allocation)}"
        reason = f"the {role} is {place}, which has {allocation.size_bytes}"
        if not 0 <= offset <= allocation.size_bytes or address + size_bytes > allocation.padded_end:
            raise Refused(Code.RT_PARAM_INVALID, reason, "out-of-bounds", ERROR)
        runtime.report("out-of-bounds", WARNING, f"{reason}. The rest lies in its padding, and is left out")
    kind = host.HostBuffer if allocation in runtime.device.heap.on_host else host.DeviceBuffer
    return kind(
        runtime.device, allocation, MemoryLease(), (min(size_bytes, allocation.size_bytes - offset),), np.uint8, offset
    )


def _check_room(room: int, size_bytes: int) -> None:
    if size_bytes > room:
        raise Refused(Code.RT_PARAM_INVALID, f"the count, {size_bytes}, is above the destination's capacity, {room}")


def copy(
    runtime: Runtime, to: int, room: int, source: int, size_bytes: int, number: int, handle: int | None = None
) -> None:
    """`aclrtMemcpy`, or with a stream's handle `aclrtMemcpyAsync`."""
    stream = None if handle is None else runtime.stream(handle)
    if not size_bytes:
        return
    if number not in list(CopyKind):
        raise Refused(Code.INVALID_PARAM, f"{number} is not a kind of copy on one device")
    kind = CopyKind(number)
    _check_room(room, size_bytes)
    origin, target = _buffer(runtime, source, size_bytes, "source"), _buffer(runtime, to, size_bytes, "destination")
    direction = (isinstance(origin, host.DeviceBuffer), isinstance(target, host.DeviceBuffer))
    if stream is not None and (kind is CopyKind.ACL_MEMCPY_HOST_TO_HOST or not any(direction)):
        raise Refused(Code.RT_FEATURE_NOT_SUPPORT, "a stream cannot copy from host memory to host memory")
    if _DIRECTIONS.get(kind, direction) != direction:
        first, second = ("the device" if on_device else "the host" for on_device in direction)
        runtime.report("bad-argument", WARNING, f"this {kind.name} copy goes from {first} to {second}")
    size_bytes = min([size_bytes, *(end.nbytes for end in (origin, target) if end is not None)])
    if not size_bytes:
        return
    origin, target = (None if end is None else end.view(np.uint8, size_bytes) for end in (origin, target))
    returns_at_once = stream is not None and origin is not None and target is not None
    with contextlib.nullcontext() if returns_at_once else runtime.watch.waiting(runtime.site):
        staged = np.empty(size_bytes, np.uint8) if target is None else target
        (stream or runtime.device).copy(staged, runtime.program.read(source, size_bytes) if origin is None else origin)
        if isinstance(staged, np.ndarray):
            runtime.program.write(to, staged.data)
    if stream is not None and returns_at_once:
        for end, writes in ((origin, False), (target, True)):
            if isinstance(end, host.HostBuffer):
                runtime.watch.add(stream, end, writes)


def memset(runtime: Runtime, to: int, room: int, value: int, size_bytes: int, handle: int | None = None) -> None:
    """`aclrtMemset`, or with a stream's handle `aclrtMemsetAsync`. As in C, only the value's low byte counts."""
    stream = None if handle is None else runtime.stream(handle)
    if not size_bytes:
        return
    _check_room(room, size_bytes)
    target = _buffer(runtime, to, size_bytes, "destination")
    if target is None and stream is not None:
        raise Refused(Code.RT_PARAM_INVALID, "a stream can set only memory from aclrtMalloc or aclrtMallocHost")
    if target is None:
        runtime.program.write(to, bytes([value & 255]) * size_bytes)
    elif stream is None:
        with runtime.watch.waiting(runtime.site):
            runtime.device.memset(target, value & 255)
    else:
        stream.memset(target, value & 255)
        if isinstance(target, host.HostBuffer) and target.nbytes:
            runtime.watch.add(stream, target, True)
