"""Puts into words the accesses that streams and the host make with nothing to order them."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.findings import ERROR, WARNING, Detail
from ascemu.emulator.machine import Machine
from ascemu.emulator.memory.allocations import Allocation
from ascemu.emulator.memory.intervals import Runs
from ascemu.emulator.streams.order import HOST, Conflict, Mode, StepTouch
from ascemu.emulator.streams.tasks import TaskQueue
from ascemu.host.unwritten import unwritten


class Context(NamedTuple):
    """What the manager of some memory, such as a pool, can add to a race on it."""

    story: str = ""
    places: tuple[int, ...] = ()
    repair: str = ""


#: Given the earlier and the later access, in the order of enqueuing, and the offset of a byte that they share.
Explainer = Callable[[StepTouch, StepTouch, int], Context]


def describe(allocation: Allocation) -> str:
    return allocation.name or f"the GM allocated at {sites.describe(allocation.site)}"


def _actor(touch: StepTouch) -> str:
    step, place = touch.step, sites.location(touch.site)
    if step.timeline == HOST:
        return f"{step.what or 'the host'} at {place}"
    within = "" if touch.site == step.site else f" (in its line {place})"
    return f"{step.what} enqueued on stream {step.timeline} at {sites.location(step.site)}{within}"


def _is_of_lines(conflict: Conflict) -> bool:
    return Mode.LINE in (conflict.logged.mode, conflict.new.mode)


class Hazards:
    """Reports a device's findings about streams and host accesses. `explainers` can add to those on an allocation."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self.queues: dict[int, TaskQueue] = {}
        self.explainers: dict[Allocation, Explainer] = {}

    def report_conflicts(self, conflicts: list[Conflict]) -> None:
        """One finding for each pair of steps and allocation, however many of their lines collide."""
        seen = set()
        for conflict in sorted(conflicts, key=_is_of_lines):
            allocation = self._machine.gm.find(conflict.start)
            if allocation is not None and (conflict.logged.step, allocation) not in seen:
                seen.add((conflict.logged.step, allocation))
                self._report(conflict, allocation)

    def _report(self, conflict: Conflict, allocation: Allocation) -> None:
        first, second = sorted((conflict.logged, conflict.new), key=lambda touch: touch.step.tick)
        start, end = conflict.start - allocation.start, conflict.end - allocation.start
        context = self.explainers.get(allocation, lambda *_: Context())(first, second, start)
        earlier, later = first.step.timeline, second.step.timeline
        message = (
            f"{_actor(first)} {first.mode.value} bytes [{start}, {end}) of {describe(allocation)}, and "
            f"{_actor(second)} {second.mode.value} them without waiting for stream {earlier}"
        )
        places = [first.site, second.site]
        repair = f"synchronise stream {earlier}, or an event recorded on it, before {sites.location(second.step.site)}"
        if later != HOST:
            repair = f"record an event on stream {earlier} after the first, and make stream {later} wait for it"
            if wait := self.queues[earlier].awaited.get(later):
                message += f". The wait at {sites.location(wait)} orders only the other direction"
        kind = "use-after-free" if second.mode is Mode.FREE else "stream-race"
        if _is_of_lines(conflict):
            kind = "cache-line"
            message += ". A scalar store reaches GM as a whole 64-byte line, so it can undo a store to other elements"
            repair = f"keep the two 64 bytes apart, or {repair}"
        elif first.mode is second.mode is Mode.ATOMIC:
            message += ". Their operations or types differ, so the result depends on their order"
        if second.mode is not Mode.FREE:  # as it is, a kernel's own report of the free folds into this one
            places = list(dict.fromkeys([*places, first.step.site, second.step.site, *context.places]))
        detail = Detail(f"{message}. {context.story}" if context.story else message, context.repair or repair)
        self._machine.findings.report(kind, ERROR, places, detail)

    def report_stale(self, allocation: Allocation, how_ended: str, ended_at: int, site: int) -> None:
        message = f"a buffer in {describe(allocation)} is used after {how_ended} at {sites.location(ended_at)}"
        self._machine.findings.report("use-after-free", ERROR, (site, ended_at), message)

    def check_written(self, allocation: Allocation, start: int, end: int, site: int) -> None:
        """The host is reading these bytes of GM."""
        missing = unwritten(self._machine, allocation, start, end)
        if missing.size:
            self.report_unwritten("the host", allocation, missing, site)

    def report_unwritten(self, reader: str, allocation: Allocation, missing: Runs, site: int) -> None:
        message = f"{reader} reads bytes {missing} of {describe(allocation)}, which nothing ever wrote"
        detail = Detail(message, "write all of the output, or read only the part that is written")
        self._machine.findings.report("unwritten-output", WARNING, (site, allocation.site), detail)
