"""Asking every adviser about a launch."""

from typing import Final

from ascemu.tools.advice import banks, barriers, copies, cores, round_trips, scalar_loops, tiles
from ascemu.tools.advice.study import Study
from ascemu.tools.record import Advice

_ADVISERS: Final = (
    tiles.small_tiles,
    banks.bank_conflicts,
    copies.short_copies,
    scalar_loops.scalar_loops,
    round_trips.round_trips,
    cores.cores,
    barriers.synchronisation,
)


def advise(study: Study) -> list[Advice]:
    """The changes that are worth making, the greatest saving first. Each saving is that of the change made alone."""
    found = [advice for adviser in _ADVISERS for advice in adviser(study) if study.is_worthwhile(advice.cycles)]
    return sorted(found, key=lambda advice: -advice.cycles)
