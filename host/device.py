"""A device, as the host program sees it."""

from __future__ import annotations

import math
import os
import threading
import warnings
from collections.abc import Iterable
from typing import Any, Final

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.diagnostics.findings import flaw_in_rule
from ascemu.emulator.hardware.chip import DEFAULT_CHIP, Chip, load_chip
from ascemu.emulator.machine import Machine
from ascemu.host import settings
from ascemu.host.base_device import BaseDevice
from ascemu.host.buffer import BaseBuffer, Shape, as_dtype, as_shape
from ascemu.host.copies import Copy, as_array
from ascemu.host.device_buffer import DeviceBuffer
from ascemu.host.errors import Exhausted
from ascemu.host.host_buffer import HostBuffer
from ascemu.host.launch import Launch, LaunchLog
from ascemu.host.stream import Event, Stream
from ascemu.host.turns import takes_turn

MAX_EVENTS: Final = 65536


class Device(BaseDevice):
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
        suppress = [suppress] if isinstance(suppress, str) else list(suppress)
        for rule in suppress:
            if flaw := flaw_in_rule(str(rule), "suppress"):
                warnings.warn(flaw, stacklevel=2)  # not an error, since released programs may give such rules
        settings.check_fresh_memory(fresh_memory)
        outer = settings.active()
        machine = Machine(
            load_chip(outer.chip or load_chip(chip)),
            values=not (timing_only or outer.timing_only),
            checks=checks,
            suppress=suppress,
            is_zeroed=(outer.fresh_memory or fresh_memory) == "zero",
            explains=explain or outer.explain,
        )
        machine.findings.suppress += outer.suppress
        # A run or a test collects findings only in its own process, so in a fork they must be raised.
        collect = collect or (outer.collect and outer.process == os.getpid())
        super().__init__(machine, collect=collect, auto_sync=auto_sync, stop_on_failure=stop_on_failure)
        if outer.on_launch is not None:
            self.state(LaunchLog).watchers.append(outer.on_launch)
        self._streams: dict[int, Stream] = {}
        self.default_stream = self.create_stream()
        if outer.on_device is not None:
            outer.on_device(self)
        for watcher in settings.watchers:
            watcher(self)

    @staticmethod
    def of(owned: Stream | BaseBuffer) -> Device:
        """`owned.device`, with its full type. Streams and buffers declare only the `BaseDevice` that they need."""
        assert isinstance(owned.device, Device)
        return owned.device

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
    def streams(self) -> list[Stream]:
        """Those that have not been destroyed."""
        return [self._streams[number] for number in self._queues]

    @property
    def launches(self) -> list[Launch]:
        """Every launch so far, in the order in which they were enqueued."""
        return self.state(LaunchLog).launches

    def auto_sync_for(self, requested: bool | None) -> bool:
        """The settings that are active at the launch overrule both the kernel and the device."""
        overruling = settings.active().auto_sync
        return super().auto_sync_for(requested if overruling is None else overruling)

    @takes_turn
    def create_stream(self) -> Stream:
        """`aclrtCreateStream`."""
        stream = Stream(self, self.open_queue())
        self._streams[stream.id] = stream
        return stream

    @takes_turn
    def create_event(self, *, resettable: bool = False) -> Event:
        """`aclrtCreateEvent`."""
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


_making_default: Final = threading.RLock()
os.register_at_fork(
    before=_making_default.acquire, after_in_parent=_making_default.release, after_in_child=_making_default.release
)
# A fork never drops these, since the cleaning up of their kernels could write to its parent's memory.
_inherited: list[BaseDevice] = []


def current_device() -> Device:
    """The device of this thread's innermost `with`, or else of the main thread's, or else a default one."""
    active = settings.active()
    for thread in (threading.current_thread(), threading.main_thread()):
        for device in active.entered[::-1]:
            if thread in device.entered_by and isinstance(device, Device):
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
        assert isinstance(active.default_device, Device)
        return active.default_device
