"""When each instruction of one block runs.

The scalar unit hands instructions to the pipes' queues in program order, and each pipe starts its own in order. A time
that follows from earlier ones is computed directly. Only a GM transfer must wait its turn in simulated time, since its
length depends on what other cores are doing when it starts.
"""

from collections.abc import Iterable, Iterator
from typing import Any, Final

import numpy as np
import simpy
from simpy.events import EventPriority

from ascemu.emulator import primitives
from ascemu.emulator.clocks import Clock
from ascemu.emulator.hardware.architecture import PIPES, CoreKind, S
from ascemu.emulator.hardware.chip import Chip
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.timing.memory_system import MemorySystem
from ascemu.emulator.trace import ROW

# Kinds of step, and the argument of each.
RAISE: Final = 0  # a Signal
AWAIT: Final = 1  # a Signal
RUN: Final = 2  # a Timing
MOVE: Final = 3  # a Timing, then the GM operand, its address and whether it is cached
DRAIN: Final = 4  # nothing; on the scalar pipe it drains every pipe
NOTIFY: Final = 5  # a function to call with the time at which the pipe's earlier work is complete

# A compiled module can keep only its private names as C numbers.
_RAISE, _AWAIT, _RUN, _MOVE, _DRAIN, _NOTIFY = RAISE, AWAIT, RUN, MOVE, DRAIN, NOTIFY
_RANK_BITS: Final = 16
_LAST: Final = EventPriority(2)  # after SimPy's urgent and normal events


class PipeStep:
    """An instruction on its way to being timed. One with seq 0 leaves no row in the trace.

    The scalar unit spends `bookkeeping` cycles before it. It entered its pipe's queue at `issue`, and made room there
    at `left`.
    """

    __slots__ = ("argument", "bookkeeping", "code", "issue", "kind", "left", "pipe", "seq", "site")

    argument: Any
    bookkeeping: int
    code: int
    issue: int
    kind: int
    left: int
    pipe: int
    seq: int
    site: int


class Backlog:
    """The steps that the scalar unit has yet to reach: `steps` from `head` on.

    Calls that only keep accounts, as a queue's do, add their cycles to `bookkeeping`, which the next step takes over.
    """

    __slots__ = ("bookkeeping", "head", "limit", "steps")

    def __init__(self) -> None:
        self.steps: list[PipeStep] = []
        self.head = 0
        self.limit = 0
        self.bookkeeping = 0

    def __len__(self) -> int:
        return len(self.steps) - self.head

    def is_long(self) -> bool:
        """Whether the kernel is to stop issuing, and let time catch up."""
        return len(self.steps) - self.head > self.limit

    def add(self, kind: int, pipe: int, seq: int, code: int, site: int, argument: Any) -> None:
        step = PipeStep.__new__(PipeStep)
        step.kind = kind
        step.pipe = pipe
        step.seq = seq
        step.code = code
        step.site = site
        step.argument = argument
        step.bookkeeping = self.bookkeeping
        self.bookkeeping = 0
        self.steps.append(step)

    def clear(self) -> None:
        self.steps = []
        self.head = 0


class Signal:
    """One set and the wait that consumes it. Either may be issued first."""

    __slots__ = ("arrival", "clock", "later", "lead", "seq", "site", "waiter")

    def __init__(self) -> None:
        self.seq = 0  # the set's, once it is issued
        self.site = 0
        self.clock: Clock | None = None  # what the set vouches for, once that is known
        self.arrival = -1
        self.lead = 0  # how long before the source pipe's work completes it may fire, as the unit flag does
        self.waiter: Lane | None = None
        self.later: Signal | None = None  # the next unpaired use of the same flag


class Lane:
    """One pipe's queue. Of the steps that have `entered`, so many have `ended`, and the next is what holds it up.

    A transfer has `vacated` its place when it starts, before it has ended.
    """

    __slots__ = ("depth", "done", "ended", "entered", "free", "rank", "ring", "vacated")

    def __init__(self, rank: int, depth: int, now: int) -> None:
        self.ring: list[Any] = [None] * (depth + 1)  # the latest steps, by their number modulo its length
        self.depth = depth
        self.entered = self.vacated = self.ended = 0
        self.free = now  # when it can start something else
        self.done = now  # when all that it has started is complete
        self.rank = rank

    def queued(self) -> list[PipeStep]:
        return [self.ring[number % len(self.ring)] for number in range(self.ended, self.entered)]


class _Request:
    """A transfer that is ready to start. `turn` is its time and its lane's rank as one number."""

    __slots__ = ("lane", "pipes", "turn")

    lane: Lane
    pipes: "Pipes"
    turn: int


class Arbiter:
    """Starts every core's transfers in order of time, then of rank, and after all else that happens in that cycle.

    One SimPy event serves all those that start before anything else is due.
    """

    def __init__(self, env: simpy.Environment, memory: MemorySystem) -> None:
        self.env = env
        self.memory = memory
        self.time = 0  # when the latest transfer started, which may be ahead of SimPy's clock
        self._requests: list[_Request] = []  # the next to start is the last
        self._alarm = -1  # the earliest time at which `_serve` is sure to run, or -1

    def request(self, start: int, pipes: "Pipes", lane: Lane) -> None:
        request = _Request.__new__(_Request)
        request.turn = turn = start << _RANK_BITS | lane.rank
        request.pipes = pipes
        request.lane = lane
        requests = self._requests
        low, high = 0, len(requests)
        while low < high:  # spelt out, since compiled it is several times quicker than `heapq` on tuples
            middle = low + high >> 1
            other = requests[middle]
            if other.turn > turn:
                low = middle + 1
            else:
                high = middle
        requests.insert(low, request)
        if self._alarm < 0 or start < self._alarm:
            self._wake_at(start)

    def resume(self) -> None:
        """Goes on after an interrupt, which may have come in the middle of serving."""
        self._wake_at(int(self.env.now))

    def _wake_at(self, time: int) -> None:
        self._alarm = time
        self.env.timeout(time - self.env.now).callbacks.append(self._wake)

    def _wake(self, event: simpy.Event) -> None:
        """Serves at once if nothing else is due in this cycle. Otherwise the event is queued again, behind that."""
        env = self.env
        if env.peek() > env.now:
            self._serve(event)
        else:
            event.callbacks = [self._serve]
            env.schedule(event, _LAST)

    def _serve(self, event: simpy.Event) -> None:
        requests, next_due, now = self._requests, self.env.peek, int(self.env.now)
        if self._alarm != now:  # an earlier alarm took this one's place
            return
        self._alarm = 0
        while requests:
            request = requests[-1]
            start = request.turn >> _RANK_BITS
            if start > now and start >= next_due():
                self._wake_at(start)
                return
            requests.pop()
            self.time = start
            request.pipes.transfer(request.lane)
        self._alarm = -1
        if self.time > now:
            self.env.timeout(self.time - now)


class Pipes:
    """Times the steps in `backlog` and writes their rows. `rank` breaks ties with other cores' transfers."""

    def __init__(self, arbiter: Arbiter, chip: Chip, kind: CoreKind, rank: int, rows: bytearray) -> None:
        self.env = arbiter.env
        self.backlog = Backlog()
        self.time = int(self.env.now)  # the scalar unit's
        self.lanes = [Lane(0, 0, self.time)] * 7  # the scalar unit and the pipes that the core lacks share an idle one
        for pipe in PIPES[kind][1:]:
            self.lanes[pipe] = Lane(rank * 8 + pipe, chip.queue_depth, self.time)
        self.caught_up: simpy.Event | None = None
        self.charges = bytearray()  # see `BlockTrace.charges`
        self._arbiter = arbiter
        self._rows = rows
        self._issue_cycles = chip.issue_cycles
        self._flag_cycles = chip.flag_cycles
        self._barrier_all_cycles = chip.barrier_all_cycles

    def finish(self, steps: Iterable[tuple[int, int, int, int, int, Any]] = ()) -> None:
        """Takes a block's last steps, as `Backlog.add` does, after which it ends when every pipe has drained."""
        for kind, pipe, seq, code, site, argument in steps:
            self.backlog.add(kind, pipe, seq, code, site, argument)
        self.backlog.add(DRAIN, S, 0, 0, 0, None)

    def advance(self, ready: list[Lane]) -> None:
        """Works out every time that can be known now, starting with the lanes that are `ready` to move."""
        backlog = self.backlog
        while True:
            while ready:
                self._run(ready.pop(), ready)
            if backlog.steps:
                self._feed(ready)
            if not ready:
                break
        if not backlog.steps and self.caught_up is not None:
            self.caught_up.succeed()
            self.caught_up = None

    def _run(self, lane: Lane, ready: list[Lane]) -> None:
        """Times a pipe's steps as far as a wait whose set has no time yet, or a transfer."""
        ring, free = lane.ring, lane.free
        while lane.ended < lane.entered:
            step = ring[lane.ended % len(ring)]
            kind, issue = step.kind, step.issue
            start = free if free > issue else issue
            if kind == _AWAIT:
                signal = step.argument
                if signal.arrival < 0:
                    signal.waiter = lane
                    break
                left = free = signal.arrival if signal.arrival > start else start
                primitives.append_row(self._rows, step.seq, step.code, step.site, signal.seq, issue, start, free)
            elif kind == _RAISE:
                signal = step.argument
                left = free = start
                end = lane.done if lane.done > start else start
                if signal.lead:
                    end = max(lane.done - signal.lead, issue, self._arbiter.time, int(self.env.now))
                signal.arrival = end + self._flag_cycles
                if signal.waiter is not None:
                    ready.append(signal.waiter)
                primitives.append_row(self._rows, step.seq, step.code, step.site, 0, issue, end, end)
            elif kind == _MOVE:
                self._arbiter.request(start, self, lane)
                step.left = start
                lane.vacated += 1
                break
            elif kind == _RUN:
                occupancy, latency, extra = step.argument
                left, free = start, start + occupancy
                end = free + latency
                if end > lane.done:
                    lane.done = end
                primitives.append_row(self._rows, step.seq, step.code, step.site, extra, issue, start, end)
            else:
                end = max(start, lane.done)
                left = free = end if kind == _DRAIN else start
                primitives.append_row(
                    self._rows, step.seq, step.code, step.site, 0, issue, start if kind == _DRAIN else end, end
                )
                if kind == _NOTIFY:
                    step.argument(end)
            step.left = left
            lane.vacated += 1
            lane.ended += 1
        lane.free = free

    def _feed(self, ready: list[Lane]) -> None:
        """Lets the scalar unit go through the backlog, until it must wait or a pipe's queue is full."""
        backlog, time = self.backlog, self.time
        steps, head = backlog.steps, backlog.head
        while head < len(steps):
            step = steps[head]
            if step.bookkeeping:
                time += step.bookkeeping
                primitives.append_charge(self.charges, step.seq, step.bookkeeping)
                step.bookkeeping = 0
            if step.pipe == S:
                if ready:
                    break
                end = self._scalar(step, time, ready)
                if end < 0:
                    break
                time = end
            else:
                lane = self.lanes[step.pipe]
                ring, number = lane.ring, lane.entered
                if number - lane.vacated >= lane.depth:
                    break
                if number >= lane.depth:  # it takes the place of an earlier step
                    earlier = ring[(number - lane.depth) % len(ring)]
                    if earlier.left > time:
                        time = earlier.left
                step.issue = time = time + self._issue_cycles
                if number == lane.ended:
                    ready.append(lane)
                ring[number % len(ring)] = step
                lane.entered = number + 1
            head += 1
        backlog.head = head
        if head == len(steps):
            backlog.clear()
        self.time = time

    def _scalar(self, step: PipeStep, start: int, ready: list[Lane]) -> int:
        """Runs a step on the scalar unit itself. Returns when it ends, or -1 if that is not known yet."""
        kind = step.kind
        end: int
        extra = 0
        if kind == _RUN:
            end, extra = start + step.argument[0], step.argument[2]
        else:
            if step.seq:
                start += self._issue_cycles
            end = start
            if kind == _AWAIT:
                signal = step.argument
                if signal.arrival < 0:
                    return -1
                end, extra = max(start, signal.arrival), signal.seq
            elif kind == _RAISE:
                signal = step.argument
                signal.arrival = start + self._flag_cycles
                if signal.waiter is not None:
                    ready.append(signal.waiter)
            elif kind == _NOTIFY:
                step.argument(start)
            else:
                for lane in self.lanes:
                    if lane.ended < lane.entered:
                        return -1
                    end = max(end, lane.free, lane.done)
                if step.seq:
                    end += self._barrier_all_cycles
        if step.seq:
            primitives.append_row(self._rows, step.seq, step.code, step.site, extra, start, start, end)
        return end

    def transfer(self, lane: Lane) -> None:
        """Times the transfer at the head of a lane, whose turn has come."""
        if lane.ended == lane.entered:  # the block was abandoned
            return
        step = lane.ring[lane.ended % len(lane.ring)]
        lane.ended += 1
        start = lane.free if lane.free > step.issue else step.issue
        link, operand, address, cached = step.argument
        lane.free, end, penalty = self._arbiter.memory.transfer(start, link, operand, address, cached)
        if end > lane.done:
            lane.done = end
        primitives.append_row(self._rows, step.seq, step.code, step.site, penalty, step.issue, start, end)
        self.advance([lane])

    def record(self, seq: int, code: int, site: int, end: int) -> None:
        """Adds a row for time that the scalar unit, having caught up, spent waiting for another core."""
        end = max(end, self.time)
        primitives.append_row(self._rows, seq, code, site, 0, self.time, self.time, end)
        self.time = end

    def held_up(self) -> Iterator[tuple[int, PipeStep]]:
        """The step at which each pipe is stuck, and since when. The scalar unit's comes last."""
        for lane in self.lanes:
            for step in lane.queued()[:1]:
                yield max(lane.free, step.issue), step
        if self.backlog.steps:
            yield self.time, self.backlog.steps[self.backlog.head]

    def _untimed(self) -> list[PipeStep]:
        return [step for lane in self.lanes for step in lane.queued()] + self.backlog.steps[self.backlog.head :]

    def issued(self, first_row: int = 0) -> Array:
        """The seq, code and site of everything issued so far, in program order, as the columns of an array.

        So many of the rows that were timed first can be left out.
        """
        rows = np.frombuffer(self._rows, ROW)[first_row:]
        waiting = np.array([(step.seq, step.code, step.site) for step in self._untimed() if step.seq], np.uint32)
        issued = np.concatenate([np.stack([rows["seq"], rows["code"], rows["site"]], axis=1), waiting.reshape(-1, 3)])
        return issued[np.argsort(issued[:, 0], kind="stable")]

    def completion(self, seq: int) -> int | None:
        """When a recent instruction is complete, if that is known yet."""
        if any(step.seq == seq for step in self._untimed()):
            return None
        rows = np.frombuffer(self._rows[-1024 * ROW.itemsize :], ROW)
        return int(rows["end"][rows["seq"] == seq].max(initial=0))

    def close(self) -> None:
        """Lets go of the steps at once, since the collector takes far longer over them."""
        for lane in self.lanes:
            lane.ring.clear()

    def abandon(self) -> int:
        """Drops what has not run, keeping rows for the waits that never ended. Returns the time."""
        end = max(int(self.env.now), self.time, *(lane.done for lane in self.lanes))
        for since, step in self.held_up():
            if step.seq and step.kind in (AWAIT, DRAIN):
                primitives.append_row(self._rows, step.seq, step.code, step.site, 0, since, since, max(since, end))
        self.backlog.clear()
        for lane in self.lanes:
            lane.vacated = lane.ended = lane.entered
        self.caught_up = None
        return end
