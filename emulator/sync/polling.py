"""Cores that signal each other through GM: one stores, another reads until it sees the store.

`probing.py` finds out which reads poll. Here are a launch's results of that, and the stop to a loop that can never see
what it waits for.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, Final

from ascemu.emulator.diagnostics.errors import EndOfBlock, Fault
from ascemu.emulator.diagnostics.findings import ERROR, Detail
from ascemu.emulator.sync.store_history import StoreHistory

if TYPE_CHECKING:
    from ascemu.emulator.block import Block
    from ascemu.emulator.launch import KernelRun

_REMEMBERED: Final = 256  # distinct reads: a loop over more than these is making progress
_PATIENCE: Final = 100_000  # repeated reads in a launch, while no core of the device does anything else
_STUCK: Final = 250  # repeated reads after which a core counts as polling


class Signals:
    """The signals of one launch. `polled` holds each site that was seen to poll, with the number of the allocation."""

    def __init__(self) -> None:
        self.polled: set[tuple[int, int]] = set()
        self.histories: defaultdict[int, StoreHistory] = defaultdict(StoreHistory)  # by allocation number
        self.repeats: dict[Block, int] = {}
        self._stale: dict[tuple[int, int, int], Callable[[], Detail]] = {}  # by site, allocation and the fill's site
        self._stale_counts: Counter[tuple[int, int, int]] = Counter()
        self._seen: dict[Block, set[Hashable]] = defaultdict(set)
        self._others: list[tuple[Block, int, int]] = []  # how far the cores that do not poll had got
        self._idle_reads = 0

    def stale(self, site: int, number: int, filled_at: int, detail: Callable[[], Detail]) -> None:
        """Notes a stale value from the scalar cache, which does no harm to a loop that polls until it gets another."""
        self._stale.setdefault((site, number, filled_at), detail)
        self._stale_counts[site, number, filled_at] += 1

    def finish(self, run: "KernelRun") -> None:
        for key, detail in self._stale.items():
            site, number, filled_at = key
            if run.failed or (site, number) not in self.polled:
                count = self._stale_counts[key]
                run.machine.findings.report(
                    "cache-line", ERROR, (site, filled_at), detail, launch=run.number, count=count
                )

    def observe(self, block: "Block", site: int, address: int, value: Any) -> None:
        """Notes a scalar read. A loop whose reads bring nothing new may be stuck."""
        seen = self._seen[block]
        read = (site, address, value if value == value else None, block.gm.latest)
        if read in seen:
            self._repeat(block)
        else:
            if len(seen) >= _REMEMBERED:
                seen.clear()
            seen.add(read)
            self.repeats[block] = 0

    def _repeat(self, block: "Block") -> None:
        repeats = self.repeats[block] = self.repeats.get(block, 0) + 1
        if repeats % _STUCK:
            return
        others = [other for other in block.machine.running if other.run.signals.repeats.get(other, 0) < _STUCK]
        progress = [(other, other.seq, len(other.trace)) for other in others]
        idle = progress == self._others and all(other.asleep for other in others)
        self._others, self._idle_reads = progress, self._idle_reads + _STUCK if idle else 0
        if block.run.failed:  # whoever should signal may be the block that was stopped
            raise EndOfBlock
        if self._idle_reads >= _PATIENCE:
            raise Fault(
                "deadlock",
                f"{block} polls for ever: it has read the same values {repeats} times, and no other core is doing "
                "anything that could change them",
                "check that another running block stores the value; a cached GetValue sees it only after "
                "DataCacheCleanAndInvalid, and a cached SetValue shows it only after one",
            )
