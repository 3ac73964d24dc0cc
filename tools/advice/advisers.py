"""Asking every adviser about a launch."""

from typing import Final

from ascemu.tools.advice import barriers, cores, layout
from ascemu.tools.advice.study import Advice, Study

_ADVISERS: Final = (
    layout.small_tiles,
    layout.penalties,
    layout.scalar_work,
    cores.idle_cores,
    cores.launch_overhead,
    cores.uneven_cores,
    barriers.synchronisation,
)


def advise(study: Study) -> list[Advice]:
    """The changes that are worth making, the greatest saving first. Each saving is that of the change made alone."""
    found = [advice for adviser in _ADVISERS for advice in adviser(study) if study.is_worthwhile(advice.cycles)]
    return sorted(found, key=lambda advice: -advice.cycles)
