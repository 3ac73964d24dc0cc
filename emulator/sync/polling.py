"""Cores that signal each other through GM: one stores, another reads until it sees the store.

`probing.py` finds out which reads poll. Here is what the blocks of a launch share for that, and what they find.
"""

from collections import Counter, defaultdict
from collections.abc import Callable

from ascemu.emulator.diagnostics.findings import ERROR, Detail
from ascemu.emulator.state.launch import LaunchState
from ascemu.emulator.sync.store_history import StoreHistory


class Signals:
    """The signals of one launch. `polled` holds each site that was seen to poll, with the number of the allocation."""

    def __init__(self) -> None:
        self.polled: set[tuple[int, int]] = set()
        self.histories: defaultdict[int, StoreHistory] = defaultdict(StoreHistory)  # by allocation number
        self._stale: dict[tuple[int, int, int], Callable[[], Detail]] = {}  # by site, allocation and the fill's site
        self._stale_counts: Counter[tuple[int, int, int]] = Counter()

    def stale(self, site: int, number: int, filled_at: int, detail: Callable[[], Detail]) -> None:
        """Notes a stale value from the scalar cache, which does no harm to a loop that polls until it gets another."""
        self._stale.setdefault((site, number, filled_at), detail)
        self._stale_counts[site, number, filled_at] += 1

    def finish(self, run: LaunchState) -> None:
        for key, detail in self._stale.items():
            site, number, filled_at = key
            if run.failed or (site, number) not in self.polled:
                count = self._stale_counts[key]
                run.machine.findings.report(
                    "cache-line", ERROR, (site, filled_at), detail, launch=run.number, count=count
                )
