"""Launches on unordered streams whose blocks wait for each other, and which do not all fit the chip at once.

The card may give each some of its cores, and then none ever gets the rest. Here the oldest launch is served first, so
the hang itself never shows.
"""

from typing import NamedTuple

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.findings import WARNING, Detail
from ascemu.emulator.hardware.architecture import CoreKind
from ascemu.emulator.state.launch import LaunchState
from ascemu.emulator.streams.order import Clock


class _CoreDemand(NamedTuple):
    """A launch's need for cores of one kind. `clock` has its own tick."""

    name: str
    site: int
    meets_at: int
    cores: int
    stream: int
    clock: Clock

    def precedes(self, other: "_CoreDemand") -> bool:
        return other.clock.get(self.stream, 0) >= self.clock[self.stream]

    def __str__(self) -> str:
        return f"{self.name} on stream {self.stream} ({self.cores} cores, launched at {sites.location(self.site)})"


class Crowding:
    def __init__(self) -> None:
        # Only the latest launch of each size on each stream is kept.
        self._claims: dict[CoreKind, dict[tuple[int, int], _CoreDemand]] = {kind: {} for kind in CoreKind}

    def add(self, run: LaunchState, stream: int, clock: Clock) -> None:
        """Notes a launch that has ended."""
        if not run.meets_at or run.batch_mode:
            return
        chip = run.machine.chip
        reported = False
        for kind, available in ((CoreKind.CUBE, chip.cube_cores), (CoreKind.VECTOR, chip.vector_cores)):
            new = _CoreDemand(run.name, run.site, run.meets_at, len(run.members[kind]), stream, dict(clock))
            if not 0 < new.cores <= available:
                continue
            claims = self._claims[kind]
            rivals = sorted((claim for claim in claims.values() if not claim.precedes(new)), key=lambda c: -c.cores)
            if not reported and (crowd := _crowd(rivals, available - new.cores)):
                _report(run, [*crowd, new], kind, available)
                reported = True
            claims[stream, new.cores] = new


def _crowd(claims: list[_CoreDemand], room: int) -> list[_CoreDemand]:
    """Some claims that nothing orders among themselves and that need more than `room`. The largest are tried first."""
    for first in range(len(claims)):
        crowd: list[_CoreDemand] = []
        for claim in claims[first:]:
            if not any(claim.precedes(other) or other.precedes(claim) for other in crowd):
                crowd.append(claim)
                if sum(each.cores for each in crowd) > room:
                    return crowd
    return []


def _report(run: LaunchState, crowd: list[_CoreDemand], kind: CoreKind, available: int) -> None:
    message = (
        f"nothing orders {' and '.join(map(str, crowd))}. Each has blocks that wait for its other blocks, and together "
        f"they need {sum(claim.cores for claim in crowd)} of the {available} {kind.name.lower()} cores. The card can "
        "give each only a part, and then they all hang"
    )
    repair = (
        "launch them in batch mode (__schedmode__(1) on the kernel, or SetScheduleMode(1) in its tiling), or make one "
        "stream wait for an event of the other"
    )
    places = dict.fromkeys([*(claim.meets_at for claim in crowd), *(claim.site for claim in crowd)])
    run.report("deadlock", WARNING, list(places), Detail(message, repair))
