"""A device, as the host program sees it."""

from __future__ import annotations

import heapq
import math
import os
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, Final

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import FindingsError, UsageError
from ascemu.emulator.diagnostics.findings import Finding
from ascemu.emulator.hardware.chip import DEFAULT_CHIP, Chip, load_chip
from ascemu.emulator.launch import KernelRun
from ascemu.emulator.machine import Machine
from ascemu.emulator.state.extensions import State
from ascemu.emulator.streams.tasks import Marker, Scheduler, Task, TaskQueue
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
from ascemu.host.turns import Turns, takes_turn

MAX_STREAMS: Final = 1984
MAX_EVENTS: Final = 65536


class Device:
    """One emulated card. An error finding raises at the next synchronise, unless the device is told to `collect`.

    Work queued behind a kernel that fails still runs, unless `stop_on_failure` is set. With `explain`, every launch
    keeps all that `Launch.why` needs, however large it is.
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
        fresh_memory: str = "poison",
        explain: bool = False,
    ) -> None:
        if not isinstance(chip, Chip | str | os.PathLike):
            raise UsageError(f"a device is made from a chip's name or file, such as {DEFAULT_CHIP!r}, not {chip!r}")
        suppress = [suppress] if isinstance(suppress, str) else suppress
        settings.check_fresh_memory(fresh_memory)
        outer = settings.active()
        self.chip = load_chip(outer.chip or load_chip(chip))
        #: What unwritten GM and pinned memory hold: "poison" or "zero".
        self.fresh_memory = outer.fresh_memory or fresh_memory
        # What collects findings for a run or a test never hears from a fork, so there they are raised.
        self.collect = collect or (outer.collect and outer.process == os.getpid())
        self.auto_sync = auto_sync
        self.stop_on_failure = stop_on_failure
        self.on_launch = outer.on_launch
        self.machine = Machine(
            self.chip,
            values=not (timing_only or outer.timing_only),
            checks=checks,
            suppress=suppress,
            is_zeroed=self.fresh_memory == "zero",
            explains=explain or outer.explain,
        )
        self.machine.findings.suppress += outer.suppress
        self.turns = Turns(self.machine)
        #: The thread of each `with` that is open on it.
        self.entered_by: list[threading.Thread] = []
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
        for watcher in settings.watchers:
            watcher(self)

    def __enter__(self) -> Device:
        self.entered_by.append(threading.current_thread())
        settings.active().entered.append(self)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        settings.active().entered.remove(self)
        ours = threading.current_thread()
        self.entered_by.remove(ours if ours in self.entered_by else self.entered_by[-1])
        if kind is None and not self.turns.is_inherited:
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
    @takes_turn
    def free_bytes(self) -> int:
        return self.heap.free_bytes

    @takes_turn
    def create_stream(self) -> Stream:
        if len(self._streams) == MAX_STREAMS:
            raise Exhausted(f"a device has at most {MAX_STREAMS} streams; destroy those that are done with")
        number = heapq.heappop(self._spare_ids) if self._spare_ids else len(self._streams)
        self.hazards.queues[number] = TaskQueue(number)
        self._streams[number] = Stream(self, self.hazards.queues[number])
        return self._streams[number]

    @takes_turn
    def create_event(self, *, resettable: bool = False) -> Event:
        if len(self.events) == MAX_EVENTS:
            raise Exhausted(f"a device has at most {MAX_EVENTS} events; one can be recorded again and again")
        event = Event(self, resettable)
        self.events.add(event)
        return event

    @takes_turn
    def empty(self, shape: Shape, dtype: Any) -> DeviceBuffer:
        """`aclrtMalloc`: a buffer that holds poison."""
        shape, dtype = as_shape(shape), as_dtype(dtype)
        allocation = self.heap.allocate(math.prod(shape) * dtype.itemsize, sites.caller())
        return DeviceBuffer(self, allocation, self.heap.lease(allocation), shape, dtype)

    @takes_turn
    def pinned(self, shape: Shape, dtype: Any) -> HostBuffer:
        """`aclrtMallocHost`: host memory, holding poison, that a stream can copy while the host goes on."""
        shape, dtype = as_shape(shape), as_dtype(dtype)
        allocation = self.heap.allocate_on_host(math.prod(shape) * dtype.itemsize, sites.caller())
        return HostBuffer(self, allocation, self.heap.lease(allocation), shape, dtype)

    @takes_turn
    def to_device(self, array: Any) -> DeviceBuffer:
        """A new buffer with a copy of an array, or of a struct's bytes."""
        array = as_array(array)
        allocation = self.heap.allocate(array.nbytes, sites.caller(), poison=False)
        buffer = DeviceBuffer(self, allocation, self.heap.lease(allocation), array.shape, array.dtype)
        self.copy(buffer, array)
        return buffer

    @takes_turn
    def copy(self, destination: Any, source: Any) -> None:
        """`aclrtMemcpy`: all of `source` to the start of `destination`, now, without waiting for any stream."""
        Copy.between(self, destination, source, sites.caller()).block()

    @takes_turn
    def memset(self, destination: Any, value: int) -> None:
        """`aclrtMemset`: set every byte, now, without waiting for any stream."""
        Copy.fill(self, destination, value, sites.caller()).block()

    @takes_turn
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

    def submit(self, queue: TaskQueue, task: Task, buffers: Iterable[Buffer]) -> Marker:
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


_making_default: Final = threading.RLock()
os.register_at_fork(
    before=_making_default.acquire, after_in_parent=_making_default.release, after_in_child=_making_default.release
)
# A fork never drops these, since the cleaning up of their kernels could write to its parent's memory.
_inherited: list[Device] = []


def current_device() -> Device:
    """The device of this thread's innermost `with`, or else of the main thread's, or else a default one."""
    active = settings.active()
    for thread in (threading.current_thread(), threading.main_thread()):
        for device in active.entered[::-1]:
            if thread in device.entered_by:
                return device
    return default_device()


def default_device() -> Device:
    """A forked process gets one of its own."""
    active = settings.active()
    with _making_default:
        if active.default_device is None:
            active.default_device = Device()
        elif active.default_device.turns.is_inherited:
            _inherited.append(active.default_device)
            active.default_device = Device(active.default_device.chip)
        return active.default_device
