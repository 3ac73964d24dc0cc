"""Happens-before between streams and the host, and the memory accesses that it leaves unordered.

Each stream, and the host, is a timeline of numbered steps. A step's vector clock says how much of
every other timeline is known to come before it. Steps are logged as they finish, so a logged step
that the newcomer's clock does not cover is concurrent with it.
"""

from __future__ import annotations

import enum
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import attrs

from ascemu.emulator.memory.range_map import RangeMap

Clock = dict[int, int]
"""The last known step of each timeline."""

HOST = -1
"""The host's timeline; a stream's is its id."""


def join(clock: Clock, other: Clock) -> None:
    """Teach `clock` what `other` knows."""
    for timeline, tick in other.items():
        if clock.get(timeline, 0) < tick:
            clock[timeline] = tick


class Mode(enum.Enum):
    READ = "reads"
    WRITE = "writes"
    ATOMIC = "updates atomically"
    ACCESS = "accesses"  # a read or a write, unknown which
    FREE = "frees"
    LINE = "writes back from its scalar cache"  # whole lines, with the bytes that it did not store


#: A mode, and for atomic stores a number for their operation and type.
_Way = tuple[Mode, int]


def _collide(a: _Way, b: _Way) -> bool:
    modes = {a[0], b[0]}
    if Mode.LINE in modes:
        return modes <= {Mode.LINE, Mode.WRITE, Mode.ATOMIC}
    return a != b or Mode.WRITE in modes


@attrs.frozen(eq=False)
class TimelineStep:
    """A launch, a copy or an action of the host."""

    timeline: int
    tick: int
    what: str
    site: int


class RangeAccess(NamedTuple):
    """Byte ranges, each (start, end), touched in one way by one source line."""

    mode: Mode
    site: int
    ranges: Sequence[tuple[int, int]]
    variant: int = 0


class StepTouch(NamedTuple):
    step: TimelineStep
    mode: Mode
    site: int


class Conflict(NamedTuple):
    logged: StepTouch
    new: StepTouch
    start: int
    end: int


Footprint = Callable[[], Iterable[RangeAccess]]
"""What a step touched. It is worked out only if something turns out to be concurrent."""


class _TimelineLog:
    """One timeline's latest access of each mode to each byte."""

    def __init__(self) -> None:
        self.last_tick = 0
        self.unindexed: deque[tuple[TimelineStep, Footprint]] = deque()
        self._maps: defaultdict[_Way, RangeMap[StepTouch]] = defaultdict(RangeMap)

    def indexed(self) -> dict[_Way, RangeMap[StepTouch]]:
        while self.unindexed:
            step, footprint = self.unindexed.popleft()
            for mode, site, ranges, variant in footprint():
                touch = StepTouch(step, mode, site)
                for start, end in ranges:
                    self._maps[mode, variant].assign(start, end, touch)
        return self._maps


class AccessLog:
    """The accesses that some step, running or yet to be enqueued, may still be concurrent with."""

    def __init__(self) -> None:
        self._histories: dict[int, _TimelineLog] = {}

    def __bool__(self) -> bool:
        return bool(self._histories)

    def add(self, step: TimelineStep, clock: Clock, footprint: Footprint) -> list[Conflict]:
        """Log a finished step. Returns one conflict for each pair of lines and steps that collide."""
        rivals = [
            (history.indexed(), clock.get(timeline, 0))
            for timeline, history in self._histories.items()
            if timeline != step.timeline and history.last_tick > clock.get(timeline, 0)
        ]
        conflicts: dict[tuple[StepTouch, StepTouch], Conflict] = {}
        if rivals:
            accesses = list(footprint())
            footprint = accesses.copy
            for access in accesses:
                new = StepTouch(step, access.mode, access.site)
                for maps, known in rivals:
                    for way, ranges in maps.items():
                        for span in access.ranges if _collide(way, (access.mode, access.variant)) else ():
                            for start, end, logged in ranges.within(*span):
                                if logged.step.tick > known:
                                    conflicts.setdefault((logged, new), Conflict(logged, new, start, end))
        history = self._histories.get(step.timeline) or self._histories.setdefault(step.timeline, _TimelineLog())
        history.last_tick = step.tick
        history.unindexed.append((step, footprint))
        return list(conflicts.values())

    def forget(self, start: int, end: int) -> None:
        """Drop all accesses to a range, which is about to become other memory."""
        for history in self._histories.values():
            for ranges in history.indexed().values():
                ranges.assign(start, end, None)

    def prune(self, clocks: Sequence[Clock]) -> None:
        """Drop what all of `clocks`, the least that any step still to come knows, already cover."""
        for timeline, history in list(self._histories.items()):
            known = min(clock.get(timeline, 0) for clock in clocks)
            if history.last_tick <= known:
                del self._histories[timeline]
            while history.unindexed and history.unindexed[0][0].tick <= known:
                history.unindexed.popleft()
