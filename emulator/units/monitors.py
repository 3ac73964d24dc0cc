"""The checks and records that a block's units keep informed as they execute instructions."""

from typing import NamedTuple

from ascemu.emulator.checks.loops import LoopGuard
from ascemu.emulator.checks.non_finite import Tracker
from ascemu.emulator.checks.timing_only import Skipper
from ascemu.emulator.checks.unwritten import Origins
from ascemu.emulator.sync.polling import Signals
from ascemu.emulator.sync.probing import Prober


class Monitors(NamedTuple):
    origins: Origins  # follows unwritten bytes
    tracker: Tracker  # follows infinities and NaN
    guard: LoopGuard  # stops endless loops
    prober: Prober  # finds out which reads poll
    signals: Signals  # the stores that the launch's blocks may poll for
    skipper: Skipper | None  # in timing-only mode, knows which bytes have values
