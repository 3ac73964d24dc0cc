"""A device, as the host program sees it."""

from __future__ import annotations

import heapq
import math
import os
import weakref
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, Final

from ascemu.emulator import sites
from ascemu.emulator.chip import DEFAULT_CHIP, Chip, load_chip
from ascemu.emulator.errors import FindingsError, UsageError
from ascemu.emulator.findings import Finding
from ascemu.emulator.launch import KernelRun
from ascemu.emulator.machine import Machine
from ascemu.emulator.state import State
from ascemu.emulator.streams import Marker, Queue, Scheduler, Task
from ascemu.host import settings
from ascemu.host._validate import expected
from ascemu.host.buffer import Buffer, DeviceBuffer, Shape, as_dtype, as_shape
from ascemu.host.copies import Copy, Transfer, as_array
from ascemu.host.errors import DeviceStopped, Exhausted
from ascemu.host.hazards import Hazards
from ascemu.host.heap import Heap
from ascemu.host.host_buffer import HostBuffer
from ascemu.host.launch import Launch
from ascemu.host.stream import Event, Stream

MAX_STREAMS: Final = 1984
MAX_EVENTS: Final = 65536


class Device:
    """One emulated card. An error finding raises at the next synchronise, unless the device is told to `collect`.

    Work queued behind a kernel that fails still runs, unless `stop_on_failure` is set.
    """

    def __init__(
        self,
        chip: Chip | str | os.PathLike[str] = DEFAULT_CHIP,
        *,
        collect: bool = False,
        auto_sync: bool = True,
        suppress: Iterable[str] = (),
        checks: bool = True,
        timing_only: bool = False,
        stop_on_failure: bool = False,
    ) -> None:
        if not isinstance(chip, Chip | str | os.PathLike):
            raise UsageError(f"a device is made from a chip's name or file, such as {DEFAULT_CHIP!r}, not {chip!r}")
        suppress = [suppress] if isinstance(suppress, str) else suppress
        outer = settings.active()
        self.chip = load_chip(outer.chip or load_chip(chip))
        self.collect = collect or outer.collect
        self.auto_sync = auto_sync
        self.stop_on_failure = stop_on_failure
        self.on_launch = outer.on_launch
        self.machine = Machine(
            self.chip, values=not (timing_only or outer.timing_only), checks=checks, suppress=suppress
        )
        self.machine.findings.suppress += outer.suppress
        self.hazards = Hazards(self.machine)
        self.scheduler = Scheduler(self.machine, self.hazards.report_conflicts)
        self.heap = Heap(self.machine, self.scheduler)
        self.launches: list[Launch] = []
        self.transfers: list[Transfer] = []
        #: The launches that a fault or an exception stopped, in the order in which they ended.
        self.failures: list[KernelRun] = []
        self.link_free: dict[str, int] = {}
        self.events: weakref.WeakSet[Event] = weakref.WeakSet()
        #: Each record on a stream calls its loaders, and each wait for that record calls what they returned.
        self.loaders: dict[Stream, list[Callable[[Stream], Callable[[Stream], None]]]] = {}
        self.state = State()
        self._streams: dict[int, Stream] = {}
        self._spare_ids: list[int] = []
        self._exceptions: deque[BaseException] = deque()
        self._stopped_by: KernelRun | None = None
        self.default_stream = self.create_stream()
        if outer.on_device is not None:
            outer.on_device(self)

    def __enter__(self) -> Device:
        settings.active().entered.append(self)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        settings.active().entered.remove(self)
        if kind is None:
            self.synchronize()

    @property
    def findings(self) -> list[Finding]:
        return list(self.machine.findings.reported)

    @property
    def streams(self) -> list[Stream]:
        return list(self._streams.values())

    @property
    def now(self) -> int:
        """The simulated time, in cycles."""
        return self.machine.now

    @property
    def free_bytes(self) -> int:
        return self.heap.free_bytes

    def create_stream(self) -> Stream:
        if len(self._streams) == MAX_STREAMS:
            raise Exhausted(f"a device has at most {MAX_STREAMS} streams; destroy those that are done with")
        number = heapq.heappop(self._spare_ids) if self._spare_ids else len(self._streams)
        self.hazards.queues[number] = Queue(number)
        self._streams[number] = Stream(self, self.hazards.queues[number])
        return self._streams[number]

    def create_event(self, *, resettable: bool = False) -> Event:
        if len(self.events) == MAX_EVENTS:
            raise Exhausted(f"a device has at most {MAX_EVENTS} events; one can be recorded again and again")
        event = Event(self, resettable)
        self.events.add(event)
        return event

    def empty(self, shape: Shape, dtype: Any) -> DeviceBuffer:
        """`aclrtMalloc`: a buffer that holds poison."""
        shape, dtype = as_shape(shape), as_dtype(dtype)
        allocation = self.heap.allocate(math.prod(shape) * dtype.itemsize, sites.caller())
        return DeviceBuffer(self, allocation, self.heap.lease(allocation), shape, dtype)

    def pinned(self, shape: Shape, dtype: Any) -> HostBuffer:
        """`aclrtMallocHost`: host memory, holding poison, that a stream can copy while the host goes on."""
        shape, dtype = as_shape(shape), as_dtype(dtype)
        allocation = self.heap.allocate_on_host(math.prod(shape) * dtype.itemsize, sites.caller())
        return HostBuffer(self, allocation, self.heap.lease(allocation), shape, dtype)

    def to_device(self, array: Any) -> DeviceBuffer:
        """A new buffer with a copy of an array, or of a struct's bytes."""
        array = as_array(array)
        allocation = self.heap.allocate(array.nbytes, sites.caller(), poison=False)
        buffer = DeviceBuffer(self, allocation, self.heap.lease(allocation), array.shape, array.dtype)
        self.copy(buffer, array)
        return buffer

    def copy(self, destination: Any, source: Any) -> None:
        """`aclrtMemcpy`: all of `source` to the start of `destination`, now, without waiting for any stream."""
        Copy.between(self, destination, source, sites.caller()).block()

    def memset(self, destination: Any, value: int) -> None:
        """`aclrtMemset`: set every byte, now, without waiting for any stream."""
        Copy.fill(self, destination, value, sites.caller()).block()

    def synchronize(self) -> None:
        """Wait for every stream, and raise what went wrong on the device."""
        self.scheduler.drain([stream.queue for stream in self._streams.values()], sites.caller())
        self.heap.reap()
        self.raise_errors()

    # What follows serves the rest of the host layer.

    def raise_errors(self) -> None:
        """Raise, once, what has gone wrong since the last call: a kernel's exception first, then findings."""
        if self._exceptions:
            error = self._exceptions.popleft()
            self._exceptions.clear()
            self.machine.findings.take_errors()
            raise error
        errors = self.machine.findings.take_errors()
        if errors and not self.collect:
            raise FindingsError(errors)

    def require_own(self, thing: Any, kind: type = Buffer) -> None:
        if not isinstance(thing, kind):
            raise expected(kind, thing)
        if getattr(thing, "device", None) is not self:
            raise UsageError(f"this {kind.__name__.lower()} belongs to another device")

    def require_running(self) -> None:
        if self._stopped_by is not None:
            launched = sites.location(self._stopped_by.site)
            raise DeviceStopped(f"the device stopped when {self._stopped_by.name}, launched at {launched}, failed")

    def submit(self, queue: Queue, task: Task, buffers: Iterable[Buffer]) -> Marker:
        """Enqueue work on some buffers. The marker is reached when it is over."""
        self.require_running()
        task.fires = self.scheduler.marker()
        self.scheduler.enqueue(queue, task)
        for buffer in buffers:
            buffer.lease.last_uses[queue] = task.fires
        return task.fires

    def note_failure(self, run: KernelRun) -> None:
        self.failures.append(run)
        if run.error is not None:
            self._exceptions.append(run.error)
        if self.stop_on_failure and self._stopped_by is None:
            self._stopped_by = run
            for queue in self.scheduler.busy:
                self.scheduler.cancel(queue)

    def retire(self, stream: Stream) -> None:
        del self._streams[stream.id]
        self.loaders.pop(stream, None)
        heapq.heappush(self._spare_ids, stream.id)


def current_device() -> Device:
    """The device of the innermost `with`, or else a default one."""
    active = settings.active()
    if active.entered:
        return active.entered[-1]
    if active.default_device is None:
        active.default_device = Device()
    return active.default_device
