"""When each instruction of one block runs.

The scalar unit hands instructions to the pipes' queues in program order, and each pipe starts its own in order. A time
that follows from earlier ones is computed directly. Only a GM transfer must wait its turn in simulated time, since its
length depends on what other cores are doing when it starts.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from heapq import heappop, heappush
from typing import Any, Final

import numpy as np
import simpy
from simpy.events import EventPriority

from ascemu.emulator.architecture import PIPES, CoreKind, S
from ascemu.emulator.chip import Chip
from ascemu.emulator.clocks import Clock
from ascemu.emulator.dtypes import Array
from ascemu.emulator.timing.memory_system import MemorySystem
from ascemu.emulator.trace import ROW, pack_row

# Kinds of step, and the argument of each.
RAISE: Final = 0  # a Signal
AWAIT: Final = 1  # a Signal
RUN: Final = 2  # a Timing
MOVE: Final = 3  # a Timing, then the GM operand, its address and whether it is cached
DRAIN: Final = 4  # nothing; on the scalar pipe it drains every pipe
NOTIFY: Final = 5  # a function to call with the time at which the pipe's earlier work is complete

_RANK_BITS: Final = 16

#: Kind, pipe, seq, code, site and argument. A step with seq 0 leaves no row in the trace.
Step = tuple[int, int, int, int, int, Any]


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
    """One pipe's queue. Its head is the step that it is held up by."""

    __slots__ = ("done", "free", "leave", "queue", "rank", "slots", "vacate")

    def __init__(self, rank: int, depth: int, now: int) -> None:
        self.queue: deque[tuple[int, Step]] = deque()
        self.slots = deque([now] * depth)  # when each empty place in the queue fell empty
        self.free = now  # when it can start something else
        self.done = now  # when all that it has started is complete
        self.rank = rank
        self.leave, self.vacate = self.queue.popleft, self.slots.append  # bound once, since every step calls both


class Arbiter:
    """Starts every core's transfers in order of time, then of rank, and after all else that happens in that cycle.

    One SimPy event serves all those that start before anything else is due.
    """

    def __init__(self, env: simpy.Environment, memory: MemorySystem) -> None:
        self.env = env
        self.memory = memory
        self.time = 0  # when the latest transfer started, which may be ahead of SimPy's clock
        self._requests: list[tuple[int, int, Pipes, Lane]] = []  # a heap, by time and rank as one number
        self._count = 0
        self._alarm = -1  # the earliest time at which `_serve` is sure to run, or -1

    def request(self, start: int, pipes: "Pipes", lane: Lane) -> None:
        self._count += 1
        heappush(self._requests, (start << _RANK_BITS | lane.rank, self._count, pipes, lane))
        if self._alarm < 0 or start < self._alarm:
            self._wake_at(start)

    def resume(self) -> None:
        """Goes on after an interrupt, which may have come in the middle of serving."""
        self._wake_at(int(self.env.now))

    def _wake_at(self, time: int) -> None:
        self._alarm = time
        event = self.env.event()
        event._ok, event._value = True, None
        event.callbacks.append(self._serve)
        self.env.schedule(event, EventPriority(2), time - self.env.now)

    def _serve(self, event: simpy.Event) -> None:
        requests, scheduled, now = self._requests, self.env._queue, self.env.now
        if self._alarm != now:  # an earlier alarm took this one's place
            return
        self._alarm = 0
        while requests:
            start = requests[0][0] >> _RANK_BITS
            if start > now and scheduled and start >= scheduled[0][0]:
                self._wake_at(start)
                return
            _, _, pipes, lane = heappop(requests)
            self.time = start
            pipes.transfer(lane)
        self._alarm = -1
        if self.time > now:
            self.env.timeout(self.time - now)


class Pipes:
    """Times the steps in `backlog` and writes their rows. `rank` breaks ties with other cores' transfers."""

    def __init__(self, arbiter: Arbiter, chip: Chip, kind: CoreKind, rank: int, rows: bytearray) -> None:
        self.env = arbiter.env
        self.backlog: deque[Step] = deque()
        self.time = int(self.env.now)  # the scalar unit's
        self.lanes = [Lane(0, 0, self.time)] * 7  # the scalar unit and the pipes that the core lacks share an idle one
        for pipe in PIPES[kind][1:]:
            self.lanes[pipe] = Lane(rank * 8 + pipe, chip.queue_depth, self.time)
        self.caught_up: simpy.Event | None = None
        self._arbiter = arbiter
        self._rows = rows
        self._issue_cycles = chip.issue_cycles
        self._flag_cycles = chip.flag_cycles

    def finish(self, steps: Iterable[Step] = ()) -> None:
        """Takes a block's last steps, after which it ends when every pipe has drained."""
        self.backlog.extend((*steps, (DRAIN, S, 0, 0, 0, None)))

    def advance(self, ready: list[Lane]) -> None:
        """Works out every time that can be known now, starting with the lanes that are `ready` to move."""
        backlog, lanes, rows, issue_cycles = self.backlog, self.lanes, self._rows, self._issue_cycles
        while True:
            while ready:
                lane = ready.pop()
                queue, free = lane.queue, lane.free
                while queue:
                    issue, step = queue[0]
                    kind, _, seq, code, site, argument = step
                    start = free if free > issue else issue
                    if kind == AWAIT:
                        signal = argument
                        if signal.arrival < 0:
                            signal.waiter = lane
                            break
                        left = free = signal.arrival if signal.arrival > start else start
                        rows += pack_row(seq, code, site, signal.seq, issue, start, free)
                    elif kind == RAISE:
                        signal = argument
                        left = free = start
                        end = lane.done if lane.done > start else start
                        if signal.lead:
                            end = max(lane.done - signal.lead, issue, self._arbiter.time, int(self.env.now))
                        signal.arrival = end + self._flag_cycles
                        if signal.waiter is not None:
                            ready.append(signal.waiter)
                        rows += pack_row(seq, code, site, 0, issue, end, end)
                    elif kind == MOVE:
                        self._arbiter.request(start, self, lane)
                        lane.vacate(start)
                        break
                    elif kind == RUN:
                        left, free = start, start + argument[0]
                        end = free + argument[1]
                        if end > lane.done:
                            lane.done = end
                        rows += pack_row(seq, code, site, argument[2], issue, start, end)
                    else:
                        end = max(start, lane.done)
                        left = free = end if kind == DRAIN else start
                        rows += pack_row(seq, code, site, 0, issue, start if kind == DRAIN else end, end)
                        if kind == NOTIFY:
                            argument(end)
                    lane.vacate(left)
                    lane.leave()
                lane.free = free

            time = self.time
            while backlog:
                step = backlog[0]
                pipe = step[1]
                if pipe == S:
                    if ready:
                        break
                    end = self._scalar(step, time, ready)
                    if end < 0:
                        break
                    time = end
                else:
                    lane = lanes[pipe]
                    if not lane.slots:
                        break
                    left = lane.slots.popleft()
                    time = (left if left > time else time) + issue_cycles
                    if not lane.queue:
                        ready.append(lane)
                    lane.queue.append((time, step))
                backlog.popleft()
            self.time = time
            if not ready:
                break
        if not backlog and self.caught_up is not None:
            self.caught_up.succeed()
            self.caught_up = None

    def _scalar(self, step: Step, start: int, ready: list[Lane]) -> int:
        """Runs a step on the scalar unit itself. Returns when it ends, or -1 if that is not known yet."""
        kind, _, seq, code, site, argument = step
        end: int
        extra = 0
        if kind == RUN:
            end, extra = start + argument[0], argument[2]
        else:
            if seq:
                start += self._issue_cycles
            end = start
            if kind == AWAIT:
                if argument.arrival < 0:
                    return -1
                end, extra = max(start, argument.arrival), argument.seq
            elif kind == RAISE:
                argument.arrival = start + self._flag_cycles
                if argument.waiter is not None:
                    ready.append(argument.waiter)
            elif kind == NOTIFY:
                argument(start)
            else:
                for lane in self.lanes:
                    if lane.queue:
                        return -1
                    end = max(end, lane.free, lane.done)
        if seq:
            self._rows += pack_row(seq, code, site, extra, start, start, end)
        return end

    def transfer(self, lane: Lane) -> None:
        """Times the transfer at the head of a lane, whose turn has come."""
        if not lane.queue:  # the block was abandoned
            return
        issue, (_, _, seq, code, site, argument) = lane.leave()
        start = lane.free if lane.free > issue else issue
        lane.free, end, penalty = self._arbiter.memory.transfer(start, *argument)
        if end > lane.done:
            lane.done = end
        self._rows += pack_row(seq, code, site, penalty, issue, start, end)
        self.advance([lane])

    def record(self, seq: int, code: int, site: int, end: int) -> None:
        """Adds a row for time that the scalar unit, having caught up, spent waiting for another core."""
        end = max(end, self.time)
        self._rows += pack_row(seq, code, site, 0, self.time, self.time, end)
        self.time = end

    def held_up(self) -> Iterator[tuple[int, Step]]:
        """The step at which each pipe is stuck, and since when. The scalar unit's comes last."""
        for lane in self.lanes:
            if lane.queue:
                yield max(lane.free, lane.queue[0][0]), lane.queue[0][1]
        if self.backlog:
            yield self.time, self.backlog[0]

    def issued(self) -> Array:
        """The seq, code and site of everything issued so far, in program order, as the columns of an array."""
        rows = np.frombuffer(self._rows, ROW)
        steps = [step for lane in self.lanes for _, step in lane.queue] + list(self.backlog)
        waiting = np.array([step[2:5] for step in steps if step[2]], np.uint32).reshape(-1, 3)
        issued = np.concatenate([np.stack([rows["seq"], rows["code"], rows["site"]], axis=1), waiting])
        return issued[np.argsort(issued[:, 0], kind="stable")]

    def completion(self, seq: int) -> int | None:
        """When a recent instruction is complete, if that is known yet."""
        if any(step[2] == seq for step in [*self.backlog, *(step for lane in self.lanes for _, step in lane.queue)]):
            return None
        rows = np.frombuffer(self._rows[-1024 * ROW.itemsize :], ROW)
        return int(rows["end"][rows["seq"] == seq].max(initial=0))

    def abandon(self) -> int:
        """Drops what has not run, keeping rows for the waits that never ended. Returns the time."""
        end = max(int(self.env.now), self.time, *(lane.done for lane in self.lanes))
        for since, (kind, _, seq, code, site, _) in self.held_up():
            if seq and kind in (AWAIT, DRAIN):
                self._rows += pack_row(seq, code, site, 0, since, since, max(since, end))
        self.backlog.clear()
        for lane in self.lanes:
            lane.queue.clear()
        self.caught_up = None
        return end
