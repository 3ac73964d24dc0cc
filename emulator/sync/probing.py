"""Tells a block that polls GM from one that only reads it, by experiment.

A read is not shown the stores of other blocks that nothing orders it after, as it may not be on the card. A kernel that
goes on regardless has a race. One that keeps coming back and does nothing else is at last shown a store, and learns
what that vouches for. If it then moves on, it was polling; if it keeps reading, the loop did not depend on the value.
"""

from collections import Counter
from typing import Final, NamedTuple

import numpy as np

from ascemu.emulator.clocks import pooled
from ascemu.emulator.hardware.architecture import S
from ascemu.emulator.memory.cells import Cell
from ascemu.emulator.memory.operand import Operand
from ascemu.emulator.state.block import BlockState
from ascemu.emulator.state.gm_log import LOAD
from ascemu.emulator.sync.polling import Signals
from ascemu.emulator.sync.store_history import Store

#: The read at which a loop is shown a store: one that does nothing else, one that works meanwhile, and one that is
#: known to poll. A counted loop of exactly that length passes for a poll, so the first two are unusual lengths.
IDLE_READS: Final = 13
BUSY_READS: Final = 101
_PROVEN_READS: Final = 2
_SINGLE_STEPS: Final = 4  # values of a flag shown one by one, after which a loop that wants more skips ahead
_REMEMBERED: Final = 4096


class _Reader:
    """One site's reads of one address."""

    __slots__ = ("idle", "raced", "reads", "round", "seen", "seq", "shown", "steps")

    def __init__(self) -> None:
        self.seq = 0  # of the latest read
        self.raced = False  # whether any has met an unordered store
        self.reads = 0  # since it was last shown a store
        self.idle = 0  # of those, the latest that had no progress between them
        self.steps = 0  # how often it has been shown stores since the last progress
        self.seen: set[Store] = set()  # what it has been shown
        self.shown = False  # whether the latest read was shown more
        self.round = 0  # if so, and if the loop was idle, the seq of the read before


class _Landing(NamedTuple):
    """A load that brought stores into a local memory, where the scalar unit has yet to see them."""

    cell: Cell
    seq: int
    site: int
    operand: Operand
    address: int
    stores: list[Store]


class Prober:
    """One block's side of it. Progress is a store to GM, or a read of an address that was not read lately."""

    def __init__(self, block: BlockState, signals: Signals) -> None:
        self._block = block
        self._traffic = block.traffic
        self._signals = signals
        self._reads = self._forgot_at = 0
        self._read_at: dict[int, int] = {}  # by address
        self._watches: dict[tuple[int, int, int], _Reader] = {}  # by site, allocation number and address
        self._probed = -1  # the seq of the latest read that was denied a store that had arrived
        self._awaited: list[_Landing] = []
        self._landings: dict[Cell, _Landing] = {}
        self._inspected: set[Cell] = set()  # where the scalar unit itself has looked at what was loaded

    @property
    def awaits_a_look(self) -> bool:
        """Whether a scalar read of UB may be the look at a flag that a load brought."""
        return bool(self._landings)

    def is_probe(self, address: int) -> bool:
        """Whether a read is only part of the experiment, and so takes no time: the card's loop has ended by now."""
        return min(self._probed, self._read_at.get(address, -1)) >= self._traffic.progress

    def read(
        self, number: int, operand: Operand, address: int, seq: int, site: int, *, anew: bool = True
    ) -> tuple[list[Store], list[Store]]:
        """The unordered stores under a read: those that it sees, and those that it does not.

        `number` is the allocation's. A read is not `anew` if it cannot be the next round of a poll: it repeats the last
        one from the cache, or the scalar unit has not waited for that one.
        """
        block, key = self._block, (site, number, address)
        watch, history = self._watches.get(key), self._signals.histories.get(number)
        if watch is not None and watch.shown and anew:
            if watch.round and self._traffic.progress > watch.seq:
                self._prove(key, watch)
            watch.shown = False
        if address not in self._read_at and not (watch and watch.raced):
            self._traffic.progress = seq
        self._reads += 1
        if self._reads % _REMEMBERED == 0:
            self._forget()
        self._read_at[address] = seq
        stores = history.unordered(block, operand, address) if history else []
        watch = self._watches[key] = watch or _Reader()
        if stores:
            self._traffic.armed = watch.raced = True
        if anew:
            hidden = [store for store in stores if store not in watch.seen]
            self._answer(watch, hidden, seq, (site, number) in self._signals.polled)
        return [s for s in stores if s in watch.seen], [s for s in stores if s not in watch.seen]

    def _forget(self) -> None:
        """Drops what has not been read since the last time, unless it met an unordered store."""
        since, self._forgot_at = self._forgot_at, self._block.seq
        self._read_at = {address: seq for address, seq in self._read_at.items() if seq >= since}
        self._watches = {key: watch for key, watch in self._watches.items() if watch.raced or watch.seq >= since}

    def last_read(self, site: int, number: int, address: int) -> int:
        watch = self._watches.get((site, number, address))
        return watch.seq if watch else 0

    def spins_on(self, address: int, waited: int) -> bool:
        """Whether a load repeats one that the scalar unit has waited for, with no progress since."""
        return self._traffic.progress <= self._read_at.get(address, -1) <= waited

    def _answer(self, watch: _Reader, hidden: list[Store], seq: int, proven: bool) -> None:
        """Counts a read, and shows it the next value of each flag if its turn has come."""
        if self._traffic.progress > watch.seq:
            watch.idle = watch.steps = 0
        previous, watch.seq = watch.seq, seq
        watch.reads += 1
        watch.idle += 1
        time = self._block.pipes.time
        if proven:
            spun = watch.idle >= _PROVEN_READS
        else:  # a loop's first round may count as progress, since its addresses are new
            spun = watch.reads % IDLE_READS == 0 and watch.idle >= min(IDLE_READS, watch.reads - 1)
        if not (spun or watch.reads % BUSY_READS == 0):
            if any(store.is_complete_by(time) for store in hidden):
                self._probed = seq
            return
        most = 1 << max(watch.steps - _SINGLE_STEPS + 1, 0)
        counts: Counter[object] = Counter()
        self._probed = -1
        for store in hidden:
            flag = store.address if store.update is None else (store.address, store.writer)
            counts[flag] += 1
            if not store.is_complete_by(time):
                counts[flag] += most
            elif counts[flag] <= most:
                watch.seen.add(store)
                watch.shown = True
            else:
                self._probed = seq
        if watch.shown:
            watch.round = previous if spun else 0
            watch.reads = watch.idle = 0
            watch.steps += 1

    def _prove(self, key: tuple[int, int, int], watch: _Reader) -> None:
        """Notes that a site polls. So do the other reads of its loop, and those of the same addresses just before."""
        polled = self._signals.polled
        if key[:2] in polled:
            return
        polled.add(key[:2])
        if watch.round:
            entries = self._block.run.log.entries
            mine = entries[(entries["block"] == self._block.index) & (entries["seq"] <= watch.seq)]
            loop = mine["address"][mine["seq"] > watch.round]
            others = (mine["kind"] != LOAD) | ~np.isin(mine["address"], loop)
            polled.update(mine[mine["seq"] > mine["seq"][others].max(initial=0)][["site", "allocation"]].tolist())

    def finish(self, stopped: bool) -> None:
        """A loop that was shown a store and never came back polled. So did one that a stopped block was caught in."""
        for key, watch in self._watches.items():
            if watch.shown or (stopped and watch.raced and watch.idle >= IDLE_READS):
                self._prove(key, watch)

    def acquire(self, stores: list[Store], site: int) -> None:
        """Orders all that the block issues from now on after what some stores vouch for."""
        block = self._block
        if stores := [store for store in stores if not store.is_known_to(block)]:
            sources = [(store.writer.index, store.seq) for store in stores]
            block.learn(pooled(*(store.vouches_for() for store in stores)), sources, site)

    def land(self, cell: Cell, seq: int, site: int, operand: Operand, address: int, stores: list[Store]) -> None:
        """Notes a load by DMA. What it sees can steer the block only once the scalar unit has waited for it."""
        landing, last = _Landing(cell, seq, site, operand, address, stores), self._landings.get(cell)
        if last is not None and (last.site != site or _is_used(last)):
            self._inspected.discard(cell)
        if cell.operand.dense and operand.dense and cell.operand.start == operand.start:
            self._landings[cell] = landing
        if stores:
            self._awaited.append(landing)
            self._block.on_wait = self._waited

    def _waited(self) -> None:
        over = [landing for landing in self._awaited if self._is_over(landing)]
        self._awaited = [landing for landing in self._awaited if not self._is_over(landing)]
        if not self._awaited:
            self._block.on_wait = None
        for landing in over:
            if landing.cell not in self._inspected or _is_used(landing):
                self.acquire(landing.stores, landing.site)

    def look(self, element: Operand, address: int) -> None:
        """Notes a scalar read of UB. Of several flags that one load brought, only those that are looked at count."""
        for cell, landing in list(self._landings.items()):
            if cell.seq != landing.seq or _is_used(landing):
                del self._landings[cell]
                self._inspected.discard(cell)
            elif cell.operand.start <= address - cell.address < cell.operand.end and self._is_over(landing):
                self._inspected.add(cell)
                source = landing.address + address - cell.address
                self.acquire([store for store in landing.stores if store.touches(element, source)], landing.site)

    def _is_over(self, landing: _Landing) -> bool:
        return landing.seq <= self._block.clocks[S][landing.cell.pipe]


def _is_used(landing: _Landing) -> bool:
    """Whether an instruction has touched what a load brought, other than the same load again."""
    return any(other.seq > landing.seq and other is not landing.cell for other in landing.cell.overlaps)
