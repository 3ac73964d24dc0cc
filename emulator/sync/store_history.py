"""What a launch's stores replaced in GM, so that a block can be shown GM without those that it is not ordered after."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import takewhile
from typing import Final

import numpy as np

from ascemu.emulator.clocks import Clock, Knowledge, covers, pooled
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.memory.operand import Operand, shared_bytes
from ascemu.emulator.state.block import BlockState
from ascemu.emulator.state.registers import Atomic

#: Every store that spans at most this much is kept. Larger ones are kept up to a budget for each allocation, which
#: starts again whenever a block is seen to wait on that allocation.
SMALL_BYTES: Final = 256
BUDGET_BYTES: Final = 1 << 20
_LEAST_CHARGE: Final = 4096
_PAGE_BITS: Final = 12
_WIDE: Final = -1  # the page of the stores that span more than one page's worth

#: What makes a `Store`. Most stores are never read in their launch, so they stay as cheap as this.
Record = tuple[BlockState, int, int, Clock, bool, Operand, int, bytes, tuple[Atomic, Array] | None]


class Store:
    """One store, and the bytes that it replaced. `clock` is what its pipe had waited for.

    It is `alone` if no earlier work of that pipe could still be under way. An atomic one keeps its `update`.
    """

    __slots__ = ("address", "alone", "before", "clock", "done", "number", "operand", "pipe", "seq", "update", "writer")

    def __init__(self, record: Record) -> None:
        self.writer, self.pipe, self.seq, self.clock, self.alone, self.operand, self.address, before, self.update = (
            record
        )
        self.before = np.frombuffer(before, np.uint8).reshape(*self.operand.shape, -1)
        self.number = 0  # its place among the stores to its allocation
        self.done: int | None = None

    def is_known_to(self, block: BlockState) -> bool:
        return block is self.writer or covers(block.known, self.writer.index, self.pipe, self.seq, self.address)

    def is_complete_by(self, time: int) -> bool:
        if self.done is None:
            self.done = self.writer.pipes.completion(self.seq)
        return self.done is not None and self.done <= time

    def touches(self, operand: Operand, address: int) -> bool:
        mine, gap = self.operand, address - self.address
        return mine.start < gap + operand.end and gap + operand.start < mine.end and _overlap(mine, operand, gap)

    def vouches_for(self) -> Knowledge:
        """What is complete for one who has seen it: itself, and what its writer had waited for."""
        index, clock = self.writer.index, [self.seq, *self.clock[1:]]
        waited = tuple(clock)
        clock[self.pipe] = self.seq
        own: Knowledge = {index: tuple(clock)} if self.alone else {index: waited, (index, self.address): tuple(clock)}
        return pooled(self.writer.known_at(self.seq), own)


@lru_cache(maxsize=1 << 14)
def _overlap(a: Operand, b: Operand, gap: int) -> bool:
    return shared_bytes(a, 0, b, gap) is not None


#: The stores of one pipe of one block to each place, oldest first.
_Places = dict[tuple[int, Operand], list[Store]]


class StoreHistory:
    """The stores to one allocation. They are indexed only once something reads it."""

    def __init__(self) -> None:
        self.budget = BUDGET_BYTES
        self.added: list[Record] = []
        self._count = 0
        self._latest: dict[tuple[BlockState, int], int] = {}  # the seq of each pipe's
        self._pages: dict[int, dict[tuple[BlockState, int], _Places]] = {}

    def spend(self, operand: Operand) -> None:
        """Counts a store that is not small against the budget."""
        self.budget -= max(operand.size_bytes, _LEAST_CHARGE)

    def unordered(self, reader: BlockState, operand: Operand, address: int) -> list[Store]:
        """The stores to some bytes that a block is not ordered after, oldest first."""
        self._index()
        known = reader.known

        def is_news(writer: BlockState, pipe: int) -> bool:
            return writer is not reader and not covers(known, writer.index, pipe, self._latest[writer, pipe])

        if not any(is_news(*lane) for lane in self._latest):
            return []
        return self._find(operand, address, is_news, lambda store: not store.is_known_to(reader))

    @contextmanager
    def without(self, hidden: Collection[Store], operand: Operand, address: int, arena: Array) -> Iterator[None]:
        """For a moment, an operand's bytes are as if some stores had yet to arrive."""
        first, absent = min(store.number for store in hidden), set(hidden)
        undone = []
        for store in reversed(self._find(operand, address, lambda *_: True, lambda store: store.number >= first)):
            view = store.operand.byte_view(arena, store.address)
            undone.append((store, view, view.copy()))
            view[...] = store.before
        undone.reverse()
        try:
            for store, view, after in undone:
                if store not in absent:
                    view[...] = after if store.update is None else store.update[0].apply(view.copy(), store.update[1])
            yield
        finally:
            for _, view, after in undone:
                view[...] = after

    def _find(
        self, operand: Operand, address: int, by: Callable[[BlockState, int], bool], recent: Callable[[Store], bool]
    ) -> list[Store]:
        """The stores to some bytes by the pipes chosen, back to the first at each place that is not `recent`."""
        found = {
            store
            for page in (_WIDE, *_pages(operand, address))
            if page in self._pages
            for lane, places in self._pages[page].items()
            if by(*lane)
            for stores in places.values()
            if stores[0].touches(operand, address)
            for store in takewhile(recent, reversed(stores))
        }
        return sorted(found, key=lambda store: store.number)

    def _index(self) -> None:
        for store in map(Store, self.added):
            store.number = self._count = self._count + 1
            lane, pages = (store.writer, store.pipe), _pages(store.operand, store.address)
            self._latest[lane] = store.seq
            listed: Iterable[int] = pages if len(pages) <= 2 else (_WIDE,)
            for page in listed:
                places = self._pages.setdefault(page, {}).setdefault(lane, {})
                places.setdefault((store.address, store.operand), []).append(store)
        self.added.clear()


def _pages(operand: Operand, address: int) -> range:
    return range(address + operand.start >> _PAGE_BITS, (address + operand.end - 1 >> _PAGE_BITS) + 1)
