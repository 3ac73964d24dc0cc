"""The part of a device that its buffers, streams and launches work on. It knows none of them."""

from __future__ import annotations

import heapq
import threading
import weakref
from collections import deque
from collections.abc import Iterable
from typing import Any, Final

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import FindingsError, UsageError
from ascemu.emulator.diagnostics.findings import Finding
from ascemu.emulator.launch import KernelRun
from ascemu.emulator.machine import Machine
from ascemu.emulator.state.extensions import Extensions
from ascemu.emulator.streams.tasks import Marker, Scheduler, Task, TaskQueue
from ascemu.host._validate import expected, noun
from ascemu.host.errors import DeviceStopped, Exhausted
from ascemu.host.hazards import Hazards
from ascemu.host.heap import Heap, MemoryLease
from ascemu.host.link import HostLink, Transfer
from ascemu.host.turns import Turns, takes_turn

MAX_STREAMS: Final = 1984


class BaseDevice:
    """A machine with its heap, the queues of its streams, and the errors that the host has yet to hear of.

    `Device` is its only subclass. That adds the calls which make buffers, streams and events.
    """

    def __init__(self, machine: Machine, *, collect: bool, auto_sync: bool, stop_on_failure: bool) -> None:
        self.machine = machine
        self.chip = machine.chip
        self.collect = collect
        self.auto_sync = auto_sync
        self.stop_on_failure = stop_on_failure
        self.turns = Turns(machine)
        #: The thread of each `with` that is open on it.
        self.entered_by: list[threading.Thread] = []
        self.hazards = Hazards(machine)
        self.scheduler = Scheduler(machine, self.hazards.report_conflicts)
        self.heap = Heap(machine, self.scheduler)
        self.link = HostLink(machine)
        #: The launches that a fault or an exception stopped, in the order in which they ended.
        self.failures: list[KernelRun] = []
        #: The events that count towards the device's limit.
        self.events: weakref.WeakSet[object] = weakref.WeakSet()
        self.state = Extensions()
        self._queues: dict[int, TaskQueue] = {}
        self._spare_ids: list[int] = []
        self._exceptions: deque[BaseException] = deque()
        self._stopped_by: KernelRun | None = None

    @property
    def fresh_memory(self) -> str:
        """What unwritten GM and pinned memory hold: "poison" or "zero"."""
        return "zero" if self.machine.gm.is_zeroed else "poison"

    @property
    def transfers(self) -> list[Transfer]:
        return self.link.transfers

    @property
    def findings(self) -> list[Finding]:
        return list(self.machine.findings.reported)

    @property
    def now(self) -> int:
        """The simulated time, in cycles."""
        return self.machine.now

    @property
    @takes_turn
    def free_bytes(self) -> int:
        return self.heap.free_bytes

    @takes_turn
    def synchronize(self) -> None:
        """Wait for every stream, and raise what went wrong on the device."""
        self.scheduler.drain(list(self._queues.values()), sites.caller())
        self.heap.reap()
        self.raise_errors()

    # What follows serves the rest of the host layer.

    def auto_sync_for(self, requested: bool | None) -> bool:
        """Whether a launch gets the compiler's automatic flags, given what its kernel asks for, if anything."""
        return self.auto_sync if requested is None else requested

    def open_queue(self) -> TaskQueue:
        """The queue for a new stream. It has the lowest id that is free."""
        if len(self._queues) == MAX_STREAMS:
            raise Exhausted(f"a device has at most {MAX_STREAMS} streams; destroy those that are done with")
        number = heapq.heappop(self._spare_ids) if self._spare_ids else len(self._queues)
        queue = self._queues[number] = self.hazards.queues[number] = TaskQueue(number)
        return queue

    def close_queue(self, queue: TaskQueue) -> None:
        del self._queues[queue.id]
        heapq.heappush(self._spare_ids, queue.id)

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

    def require_own(self, thing: Any, kind: type) -> None:
        """Refuses what is not a `kind` of buffer, stream or event, or is another device's."""
        if not isinstance(thing, kind):
            raise expected(kind, thing)
        if getattr(thing, "device", None) is not self:
            raise UsageError(f"this {noun(kind).lower()} belongs to another device")

    def require_running(self) -> None:
        if self._stopped_by is not None:
            launched = sites.location(self._stopped_by.site)
            raise DeviceStopped(f"the device stopped when {self._stopped_by.name}, launched at {launched}, failed")

    def submit(self, queue: TaskQueue, task: Task, leases: Iterable[MemoryLease]) -> Marker:
        """Enqueue work on the memory of some leases. The marker is reached when it is over."""
        self.require_running()
        task.fires = self.scheduler.marker()
        self.scheduler.enqueue(queue, task)
        for lease in leases:
            lease.last_uses[queue] = task.fires
        return task.fires

    def note_failure(self, run: KernelRun) -> None:
        self.failures.append(run)
        if run.error is not None:
            self._exceptions.append(run.error)
        if self.stop_on_failure and self._stopped_by is None:
            self._stopped_by = run
            for queue in self.scheduler.busy:
                self.scheduler.cancel(queue)
