"""Streams: queues of tasks that run in simulated time, and the host that waits for them.

Enqueuing costs the host no time and runs nothing. Time passes only while the host waits.
"""

from __future__ import annotations

import itertools
import math
from collections import deque
from collections.abc import Callable, Iterable

import attrs
import simpy

from ascemu.emulator.checks import loops
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.diagnostics.findings import ERROR, Detail
from ascemu.emulator.launch import Process
from ascemu.emulator.machine import Machine
from ascemu.emulator.state.launch import LaunchState
from ascemu.emulator.streams.crowding import Crowding
from ascemu.emulator.streams.order import HOST, AccessLog, Clock, Conflict, Footprint, RangeAccess, TimelineStep, join


@attrs.define(eq=False)
class Task:
    """One entry of a stream: it `awaits` a record, does its `work`, and `fires` a record, each if it has one."""

    what: str
    site: int
    work: Callable[[], Process] | None = None
    footprint: Footprint | None = None
    awaits: Marker | None = None
    fires: Marker | None = None
    run: LaunchState | None = None  # if it is a launch
    tick: int = 0
    host_clock: Clock = attrs.Factory(dict)


@attrs.define(eq=False)
class Marker:
    """One record of an event. Waits may bind to it before it has been put on a `queue`."""

    fired: simpy.Event
    queue: TaskQueue | None = None
    site: int = sites.UNKNOWN
    clock: Clock = attrs.Factory(dict)
    cycle: int = 0


@attrs.define(eq=False)
class TaskQueue:
    """A stream's unfinished tasks, the first of which is running, and what the stream comes after."""

    id: int
    tasks: deque[Task] = attrs.Factory(deque)
    clock: Clock = attrs.Factory(dict)
    #: The line of the latest wait for each other stream.
    awaited: dict[int, int] = attrs.Factory(dict)
    cancelled_tick: int = 0
    #: Ends the wait that holds the stream now, if one does.
    give_up: simpy.Event | None = None

    def idle(self) -> bool:
        return not self.tasks

    def __str__(self) -> str:
        return f"stream {self.id}"


class Scheduler:
    """Runs a device's streams, and tells `on_conflicts` of accesses that nothing orders."""

    def __init__(self, machine: Machine, on_conflicts: Callable[[list[Conflict]], None]) -> None:
        self.env = machine.env
        self.log = AccessLog()
        self.host_clock: Clock = {}
        #: The streams that have unfinished tasks.
        self.busy: dict[TaskQueue, None] = {}
        self._machine = machine
        self._crowding = Crowding()
        self._on_conflicts = on_conflicts
        self._ticks = itertools.count(1)
        self._futile_polls = 0

    @property
    def now(self) -> int:
        return int(self.env.now)

    @property
    def settled(self) -> bool:
        """Whether the host knows all work to be over, so that nothing it does now can race."""
        return not self.busy and not self.log

    def tick(self) -> int:
        """A number above that of every task enqueued so far."""
        return next(self._ticks)

    def marker(self) -> Marker:
        return Marker(self.env.event())

    def enqueue(self, queue: TaskQueue, task: Task) -> None:
        task.tick, task.host_clock = self.tick(), dict(self.host_clock)
        self._futile_polls = 0
        if task.fires is not None:
            task.fires.queue, task.fires.site = queue, task.site
        if task.awaits is not None and task.awaits.queue is not None:
            queue.awaited[task.awaits.queue.id] = task.site
        queue.tasks.append(task)
        if queue not in self.busy:
            self.busy[queue] = None
            self.env.process(self._serve(queue))

    def _serve(self, queue: TaskQueue) -> Process:
        while queue.tasks:
            task = queue.tasks[0]
            join(queue.clock, task.host_clock)
            if task.awaits is not None and task.tick > queue.cancelled_tick:
                queue.give_up = self.env.event()
                yield task.awaits.fired | queue.give_up
                queue.give_up = None
                join(queue.clock, task.awaits.clock)
            queue.clock[queue.id] = task.tick
            if task.work is not None and task.tick > queue.cancelled_tick:
                yield from task.work()
                if task.footprint is not None:
                    self._log(TimelineStep(queue.id, task.tick, task.what, task.site), queue.clock, task.footprint)
                if task.run is not None and self._machine.checks:
                    self._crowding.add(task.run, queue.id, queue.clock)
            if task.fires is not None:
                task.fires.clock, task.fires.cycle = dict(queue.clock), self.now
                task.fires.fired.succeed()
            queue.tasks.popleft()
        del self.busy[queue]

    def _log(self, step: TimelineStep, clock: Clock, footprint: Footprint) -> None:
        if self._machine.checks and (conflicts := self.log.add(step, clock, footprint)):
            self._on_conflicts(conflicts)

    def host_touches(self, what: str, site: int, accesses: list[RangeAccess]) -> None:
        """The host accesses memory now, whatever the streams are doing."""
        tick = self.host_clock[HOST] = self.tick()
        self._log(TimelineStep(HOST, tick, what, site), self.host_clock, accesses.copy)
        if not self.busy:
            self._prune()

    def cancel(self, queue: TaskQueue) -> None:
        """The tasks enqueued so far that have not started will do nothing, and wait for nothing."""
        queue.cancelled_tick = self.tick()
        if queue.give_up is not None and not queue.give_up.triggered:
            queue.give_up.succeed()

    def run(self, done: Callable[[], bool], cycles: float = math.inf) -> bool:
        """Let time pass until `done`, for at most `cycles`. False if that ran out, or nothing more can happen."""
        if self.env.active_process is not None:
            raise UsageError("a kernel cannot wait for the device, or copy to or from it: that is the host's work")
        if cycles == math.inf:
            return self._machine.run_until(done)
        env, deadline = self.env, self.now + math.ceil(cycles)
        env.timeout(deadline - self.now)
        self._machine.run_until(lambda: done() or env.peek() > deadline)
        return done()

    def sleep(self, cycles: int) -> None:
        """The host is busy for a while, and the streams go on."""
        self.run(lambda: False, cycles)

    def drain(self, queues: Iterable[TaskQueue], site: int, cycles: float = math.inf) -> bool:
        """The host waits until the streams are idle. False if `cycles` ran out first."""
        deadline = self.env.now + cycles
        for queue in queues:
            if not self._wait(queue.idle, queue, site, deadline - self.env.now):
                return False
            join(self.host_clock, queue.clock)
        self._prune()
        return True

    def catch_up(self, queue: TaskQueue, site: int) -> None:
        """Run a stream until it is idle, without the host's learning of it, so that this orders nothing."""
        self._wait(queue.idle, queue, site, math.inf)

    def reach(self, marker: Marker, site: int, cycles: float = math.inf) -> bool:
        """The host waits for a record that has been enqueued. False if `cycles` ran out first."""
        assert marker.queue is not None
        reached = self._wait(lambda: marker.fired.triggered, marker.queue, site, cycles)
        if reached:
            join(self.host_clock, marker.clock)
            self._prune()
        return reached

    def poll(self, queue: TaskQueue, site: int, cycles: int) -> None:
        """The host has found `queue` still busy; asking took it `cycles`."""
        self._futile_polls = self._futile_polls + 1 if self.env.peek() == math.inf else 0
        if self._futile_polls > loops.FUTILE_QUERIES:  # It would ask for ever, so it waits, and the hang is reported.
            self._futile_polls = 0
            self._wait(lambda: self.env.peek() < math.inf, queue, site, math.inf)
        self.sleep(cycles)

    def _wait(self, done: Callable[[], bool], queue: TaskQueue, site: int, cycles: float) -> bool:
        while not self.run(done, cycles):
            if cycles != math.inf:
                return False
            self._break_deadlock(queue, site)
        return True

    def _prune(self) -> None:
        clocks = [self.host_clock]
        for queue in self.busy:
            clocks.append(dict(queue.clock))
            join(clocks[-1], queue.tasks[0].host_clock)
        self.log.prune(clocks)

    def _break_deadlock(self, start: TaskQueue, site: int) -> None:
        """Report the chain of waits that holds `start`, and give up the work queued behind them."""
        chain: dict[TaskQueue, Task] = {}
        queue: TaskQueue | None = start
        while queue is not None and queue not in chain:
            task = chain[queue] = queue.tasks[0]
            assert task.awaits is not None, "only a wait can hold a stream once nothing runs"
            queue = task.awaits.queue
        clauses, lines = [], []
        for waiter, task in chain.items():
            assert task.awaits is not None
            marker = task.awaits
            source = (
                f"that {marker.queue} records at {sites.location(marker.site)}" if marker.queue else "never recorded"
            )
            clauses.append(f"{waiter} waits at {sites.location(task.site)} for an event {source}")
            lines.append(task.site)
            self.cancel(waiter)
        repair = "record each event before any wait that its stream depends on"
        detail = Detail(f"the host would wait for ever: {'; '.join(clauses)}", repair)
        self._machine.findings.report("deadlock", ERROR, [*lines, site], detail, fatal=True)
