"""Cores that signal each other through GM: one stores, another reads until it sees the store.

Such a read orders the reader after all that the writer had completed, as a flag would. A loop that can never see what
it waits for is stopped.
"""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, Final

from ascemu.emulator import sites
from ascemu.emulator.architecture import S
from ascemu.emulator.clocks import Knowledge, pooled
from ascemu.emulator.errors import Fault

if TYPE_CHECKING:
    from ascemu.emulator.block import Block

_LINE_BITS: Final = 5
_REMEMBERED: Final = 256  # distinct reads: a loop over more than these is making progress
_PATIENCE: Final = 100_000  # repeated reads in all, while no core of the device does anything new
_STUCK: Final = 500  # repeated reads after which one core counts as doing nothing new


class Signals:
    """The signals of one launch. `polled` holds the sites that were seen to poll."""

    def __init__(self) -> None:
        self.polled: set[int] = set()
        self._published: dict[int, dict[Block, tuple[int, Knowledge, Knowledge]]] = {}
        self._seen: dict[Block, set[Hashable]] = {}
        self._acquired: dict[tuple[Block, Block], int] = {}
        self.repeats: dict[Block, int] = {}

    def publish(self, block: "Block", pipe: int, seq: int, start: int, end: int) -> None:
        """Notes a store that someone may be polling for."""
        if block.run.block_count > 1:
            clock = (seq if pipe == S else block.seq, *block.vouched(pipe)[1:])
            for line in {start >> _LINE_BITS, end - 1 >> _LINE_BITS}:
                self._published.setdefault(line, {})[block] = seq, block.known, {block.index: clock}

    def acquire(self, block: "Block", start: int, end: int) -> None:
        """Orders a reader after the stores that it has just seen, and holds it until they are complete."""
        lines = range(start >> _LINE_BITS, (end - 1 >> _LINE_BITS) + 1)
        news: list[Knowledge] = []
        for writer, (seq, known, own) in [item for line in lines for item in self._published.get(line, {}).items()]:
            if writer is not block and self._acquired.get((block, writer), 0) < seq:
                self._acquired[block, writer] = seq
                news += [known, own]
                block.catch_up()
                while (done := writer.pipes.completion(seq)) is None or done > block.pipes.time:
                    block.scalar.spend("Poll", block.chip.scalar_miss_cycles, block.site or sites.caller())
                    block.catch_up()
                    self._repeat(block)
                block.run.trace.joins.append(([(writer.index, seq)], block.index, block.seq))
        if news:
            block.learn(pooled(*news))

    def observe(self, block: "Block", site: int, address: int, value: Any) -> None:
        """Notes a scalar read. A loop whose reads bring nothing new is polling."""
        seen, latest = self._seen.setdefault(block, set()), block.gm.latest
        read = (site, address, value if value == value else None, latest)
        if read in seen:
            self.polled.add(site)
            self._repeat(block)
        else:
            if len(seen) >= _REMEMBERED:
                seen.clear()
            seen.add(read)
            self.repeats[block] = 0
        # Polling by DMA: the block loads the same bytes again and again, and reads them from UB.
        if latest is not None and address < block.chip.ub_bytes and block.gm.reloaded and not latest[2].writes:
            if site in self.polled:
                self.polled.add(latest[0])
            block.catch_up()
        if latest is not None and latest[0] in self.polled and not latest[2].writes:
            self.acquire(block, latest[1] + latest[2].start, latest[1] + latest[2].end)

    def _repeat(self, block: "Block") -> None:
        repeats = self.repeats[block] = self.repeats.get(block, 0) + 1
        if repeats % _STUCK:
            return
        counts = [other.run.signals.repeats.get(other, 0) for other in block.machine.running if not other.asleep]
        if min(counts) >= _STUCK and (sum(counts) >= _PATIENCE or block.run.failed):
            raise Fault(
                "deadlock",
                f"{block} polls for ever: it has read the same values {repeats} times, and no other core is doing "
                "anything that could change them",
                "check that another running block stores the value; a cached GetValue sees it only after "
                "DataCacheCleanAndInvalid, and a cached SetValue shows it only after one",
            )
