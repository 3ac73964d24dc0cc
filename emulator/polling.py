"""Cores that signal each other through GM: one stores, another reads until it sees the store.

Such a read orders the reader after all that the writer had completed, as a flag would. A loop that can never see what
it waits for is stopped.
"""

from collections import defaultdict
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, Final, NamedTuple

from ascemu.emulator.architecture import S
from ascemu.emulator.clocks import Knowledge, pooled
from ascemu.emulator.errors import EndOfBlock, Fault
from ascemu.emulator.sites import UNKNOWN, line_of

if TYPE_CHECKING:
    from ascemu.emulator.block import Block

_LINE_BITS: Final = 6
_REMEMBERED: Final = 256  # distinct reads: a loop over more than these is making progress
_PATIENCE: Final = 100_000  # repeated reads in a launch, while no core of the device does anything else
_STUCK: Final = 250  # repeated reads after which a core counts as polling


class _Store(NamedTuple):
    writer: "Block"
    seq: int
    start: int
    end: int
    before: bytes
    known: Knowledge
    own: Knowledge


class Signals:
    """The signals of one launch. `polled` holds the sites that were seen to poll.

    A read repeats an earlier one if it is at the same line, whoever called that: a loop may be primed by a first call.
    """

    def __init__(self) -> None:
        self.polled: set[int] = set()
        self.repeats: dict[Block, int] = {}
        self._published: dict[int, dict[tuple[Block, int], _Store]] = {}  # by line, then by writer and address
        self._seen: dict[Block, dict[Hashable, tuple[int, int]]] = defaultdict(dict)  # the read's site and its load's
        self._withheld: dict[tuple[Block, int, int], int] = {}  # the site, by reader, address and line
        self._others: list[tuple[Block, int, int]] = []  # how far the cores that do not poll had got
        self._idle_reads = 0

    def publish(self, block: "Block", pipe: int, seq: int, start: int, end: int) -> None:
        """Notes a store that someone may be polling for, before its bytes reach GM."""
        if block.run.block_count > 1 and end - start <= 1 << _LINE_BITS:
            own = {block.index: (block.seq, *block.vouched(pipe)[1:])}
            store = _Store(block, seq, start, end, block.machine.arena.map[start:end], block.known, own)
            for line in {start >> _LINE_BITS, end - 1 >> _LINE_BITS}:
                self._published.setdefault(line, {})[block, start] = store

    def _unseen(self, block: "Block", start: int, end: int) -> list[_Store]:
        """Other blocks' stores to a range that this block is not yet ordered after."""
        return [
            store
            for line in range(start >> _LINE_BITS, (end - 1 >> _LINE_BITS) + 1)
            for store in self._published.get(line, {}).values()
            if store.writer is not block
            and store.start < end
            and start < store.end
            and block.known.get(store.writer.index, (0,))[S] < store.seq
        ]

    def withhold(self, block: "Block", start: int, end: int, site: int) -> bytes | None:
        """The bytes from before an unordered store, the first time that a read would see it.

        The card may answer so too. A loop that polls then reads again, which tells it from a plain race.
        """
        read = block, start, line_of(site)
        if read in self._withheld:
            self.polled |= {site, self._withheld[read]}
        if site not in self.polled:
            for store in self._unseen(block, start, end):
                if store.start <= start and end <= store.end:
                    self._withheld[read] = site
                    return store.before[start - store.start : end - store.start]
        return None

    def acquire(self, block: "Block", start: int, end: int, site: int) -> None:
        """Orders a reader after the stores that it has just seen, and holds it until they are complete."""
        stores = self._unseen(block, start, end)
        for store in stores:
            block.catch_up()
            while (done := store.writer.pipes.completion(store.seq)) is None or done > block.pipes.time:
                block.scalar.spend("Poll", block.chip.scalar_miss_cycles, site)
                block.catch_up()
                self._repeat(block)
        if stores:
            block.learn(pooled(*(knowledge for store in stores for knowledge in (store.known, store.own))))
            block.run.trace.joins.append(([(s.writer.index, s.seq) for s in stores], block.index, block.seq))

    def observe(self, block: "Block", site: int, address: int, value: Any) -> None:
        """Notes a scalar read. A loop whose reads bring nothing new is polling."""
        seen, latest = self._seen[block], block.gm.latest
        load_site = latest[0] if latest else UNKNOWN
        read = (line_of(site), address, value if value == value else None, line_of(load_site), latest and latest[1:])
        earlier = seen.get(read)
        if earlier:
            self.polled |= {site, earlier[0]}
            self._repeat(block)
        else:
            if len(seen) >= _REMEMBERED:
                seen.clear()
            seen[read] = site, load_site
            self.repeats[block] = 0
        if latest is None:
            return
        # Polling by DMA: the block loads the same bytes again and again, and reads them from UB.
        _, source, operand = latest
        if earlier and block.gm.reloaded and not operand.writes:
            self.polled |= {load_site, earlier[1]}
            block.catch_up()
        if load_site in self.polled and not operand.writes:
            self.acquire(block, source + operand.start, source + operand.end, site)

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
