"""Streams and events."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable
from typing import Any

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.streams.tasks import Marker, Task, TaskQueue
from ascemu.host.base_device import BaseDevice
from ascemu.host.copies import Copy
from ascemu.host.errors import SynchronizeTimeout
from ascemu.host.turns import takes_turn

# What it costs the host to find that work is not over yet. An estimate; without it a polling loop would never end.
_POLL_US = 1


class _Resource:
    """Something of a device's that can be destroyed."""

    def __init__(self, device: BaseDevice) -> None:
        self.device = device
        self._destroyed_at: int | None = None

    def check_alive(self) -> None:
        if self._destroyed_at is not None:
            raise UsageError(
                f"this {type(self).__name__.lower()} was destroyed at {sites.location(self._destroyed_at)}"
            )

    @takes_turn
    def _wait(self, wait: Callable[[int, float], bool], timeout_ms: float | None) -> None:
        self.check_alive()
        if timeout_ms is not None and not (isinstance(timeout_ms, numbers.Real) and timeout_ms >= 0):
            raise UsageError(f"timeout_ms must be None or at least 0, not {timeout_ms!r}")
        over = wait(sites.caller(), math.inf if timeout_ms is None else timeout_ms * 1000 * self.device.chip.mhz)
        self.device.raise_errors()
        if not over:
            raise SynchronizeTimeout(f"the work is not over after {timeout_ms} ms")

    @takes_turn
    def _poll(self, wait: Callable[[int, float], bool], queue: TaskQueue) -> bool:
        self.check_alive()
        site = sites.caller()
        over = wait(site, 0)
        if not over:
            self.device.scheduler.poll(queue, site, round(_POLL_US * self.device.chip.mhz))
        return over


class Event(_Resource):
    """A point in a stream's work. A wait binds to the latest record, and passes if there is none.

    A `resettable` event is a flag instead: until it is recorded, and again after a reset, a wait holds its stream.
    """

    def __init__(self, device: BaseDevice, resettable: bool) -> None:
        super().__init__(device)
        self.resettable = resettable
        self.marker: Marker | None = None
        #: What the record carries to each stream that waits for it.
        self.cargo: list[Callable[[Stream], None]] = []

    @property
    def recorded(self) -> bool:
        return self.marker is not None and self.marker.queue is not None

    def _reach(self, site: int, cycles: float) -> bool:
        return self.marker is None or not self.recorded or self.device.scheduler.reach(self.marker, site, cycles)

    def query(self) -> bool:
        """Whether the work before the latest record is over."""
        self.check_alive()
        return self.marker is None or self.marker.queue is None or self._poll(self._reach, self.marker.queue)

    def synchronize(self, timeout_ms: float | None = None) -> None:
        """Wait for the work before the latest record."""
        self._wait(self._reach, timeout_ms)

    @property
    @takes_turn
    def cycle(self) -> int:
        """When the latest record was reached."""
        self.check_alive()
        if self.marker is None or not self.recorded:
            raise UsageError("this event has not been recorded")
        if not self._reach(sites.caller(), 0):
            raise UsageError("this event has not been reached yet; synchronise it first")
        return self.marker.cycle

    @takes_turn
    def elapsed_ms(self, end: Event) -> float:
        """The simulated time from this event to `end`."""
        self.device.require_own(end, Event)
        return (end.cycle - self.cycle) / self.device.chip.mhz / 1000

    @takes_turn
    def destroy(self) -> None:
        """Records and waits already enqueued still happen."""
        self.check_alive()
        self._destroyed_at = sites.caller()
        self.device.events.discard(self)


class Stream(_Resource):
    """Runs its tasks in order. Only events, and the host's waiting, order one stream after another."""

    def __init__(self, device: BaseDevice, queue: TaskQueue) -> None:
        super().__init__(device)
        self.queue = queue
        #: Each record on this stream calls these, and each wait for that record calls what they returned. That is how
        #: an allocator's news of freed blocks travels with an event.
        self.loaders: list[Callable[[Stream], Callable[[Stream], None]]] = []

    @property
    def id(self) -> int:
        return self.queue.id

    @property
    def is_default(self) -> bool:
        """Whether it is `device.default_stream`, which a device makes first."""
        return self.id == 0

    def __repr__(self) -> str:
        return str(self.queue)

    @takes_turn
    def copy(self, destination: Any, source: Any) -> None:
        """`aclrtMemcpyAsync`: all of `source` to the start of `destination`.

        Pinned memory is accessed when the copy runs. With anything pageable, such as a NumPy array, this returns only
        once the stream and the copy are done.
        """
        self.check_alive()
        Copy.between(self.device, destination, source, sites.caller()).enqueue(self.queue)

    @takes_turn
    def memset(self, destination: Any, value: int) -> None:
        """`aclrtMemsetAsync`: set every byte."""
        self.check_alive()
        Copy.fill(self.device, destination, value, sites.caller()).enqueue(self.queue)

    def _accept(self, event: Event) -> None:
        self.check_alive()
        self.device.require_own(event, Event)
        event.check_alive()
        self.device.require_running()

    @takes_turn
    def record(self, event: Event) -> None:
        """Make `event` stand for the work enqueued here so far."""
        self._accept(event)
        if event.marker is None or event.recorded:
            event.marker = self.device.scheduler.marker()
        self.device.scheduler.enqueue(self.queue, Task("a record", sites.caller(), fires=event.marker))
        event.cargo = [load(self) for load in self.loaders]

    @takes_turn
    def wait(self, event: Event) -> None:
        """Hold what is enqueued here from now on until `event` is reached."""
        self._accept(event)
        if event.marker is None and event.resettable:
            event.marker = self.device.scheduler.marker()
        if event.marker is not None:
            self.device.scheduler.enqueue(self.queue, Task("a wait", sites.caller(), awaits=event.marker))
            for deliver in event.cargo:
                deliver(self)

    @takes_turn
    def reset(self, event: Event) -> None:
        """Clear a resettable event, so that later waits need a new record."""
        self._accept(event)
        if not event.resettable:
            raise UsageError(
                "only an event made with resettable=True can be reset; any other can just be recorded again"
            )
        if event.recorded:
            event.marker, event.cargo = None, []

    def _drain(self, site: int, cycles: float) -> bool:
        return self.device.scheduler.drain([self.queue], site, cycles)

    def query(self) -> bool:
        """Whether all that has been enqueued is over."""
        return self._poll(self._drain, self.queue)

    def synchronize(self, timeout_ms: float | None = None) -> None:
        """Wait for all that has been enqueued, and raise what went wrong on the device."""
        self._wait(self._drain, timeout_ms)

    @takes_turn
    def destroy(self) -> None:
        """Wait for the stream's work, and give up its id."""
        self.check_alive()
        if self.is_default:
            raise UsageError("the default stream cannot be destroyed")
        site = sites.caller()
        self._drain(site, math.inf)
        self._destroyed_at = site
        self.loaders.clear()
        self.device.close_queue(self.queue)
        self.device.raise_errors()
