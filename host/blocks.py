"""A caching allocator whose blocks may be used on several streams.

All of it is bookkeeping done on the host as work is enqueued. Memory is reused only on a stream
that is known, through its own order and the events it waited for, to come after every last use.
"""

from __future__ import annotations

import itertools
from bisect import bisect_left, insort
from collections import OrderedDict, defaultdict
from collections.abc import Hashable, Iterable
from typing import Generic, Protocol, TypeVar

import attrs

from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.hardware.architecture import round_up
from ascemu.host._validate import whole

S = TypeVar("S", bound=Hashable)

_GRANULE_BYTES = 512


class Backing(Protocol):
    """The allocator underneath, which all streams share."""

    def allocate(self, size_bytes: int) -> int:
        """The address of fresh memory; raises MemoryError when there is none."""

    def release(self, address: int) -> None:
        """Take back what `allocate` gave."""

    def synchronize(self) -> None:
        """Wait until every stream is idle."""


class CachedBlock(Generic[S]):
    """One backing allocation, and what each stream knows of the others' use of it."""

    def __init__(self, address: int, size_bytes: int, birth: S, streams: Iterable[S]) -> None:
        self.address = address
        self.size_bytes = size_bytes
        self.birth = birth
        self.version = 0
        self.counts = dict.fromkeys(streams, 0)
        # Accesses are numbered per stream, so that news of an old release cannot cancel a newer access.
        self.accesses: dict[S, int] = {}
        self.known_released: dict[S, dict[S, int]] = {}
        # The sender, peer and number of each notice about this version.
        self.posted: list[tuple[S, S, int]] = []

    def view(self, stream: S) -> set[S]:
        """The streams that, as far as `stream` knows, may still touch the block."""
        known = self.known_released.get(stream, {})
        return {user for user, latest in self.accesses.items() if known.get(user, 0) < latest}


@attrs.frozen
class Notice(Generic[S]):
    """News of a block: the accesses that the sender knows to be over, or with None that it has borrowed it."""

    block: CachedBlock[S]
    released: dict[S, int] | None


@attrs.frozen
class NoticeBatch(Generic[S]):
    """What an event carries: the sender's notices with numbers below `number`."""

    sender: S
    number: int


class _Shelf(Generic[S]):
    """Idle blocks, found by size."""

    def __init__(self) -> None:
        self._blocks: list[tuple[int, int, CachedBlock[S]]] = []

    def blocks(self) -> list[CachedBlock[S]]:
        return [block for _, _, block in self._blocks]

    def put(self, block: CachedBlock[S]) -> None:
        insort(self._blocks, (block.size_bytes, block.address, block))

    def remove(self, block: CachedBlock[S]) -> None:
        del self._blocks[bisect_left(self._blocks, (block.size_bytes, block.address))]

    def take(self, least_bytes: int, most_bytes: float = float("inf")) -> CachedBlock[S] | None:
        index = bisect_left(self._blocks, (least_bytes,))
        if index == len(self._blocks) or self._blocks[index][0] > most_bytes:
            return None
        return self._blocks.pop(index)[2]

    def clear(self) -> list[CachedBlock[S]]:
        blocks, self._blocks = self.blocks(), []
        return blocks


class BlockLedger(Generic[S]):
    """The blocks of a fixed set of streams, with each stream's cache, borrow pool and notices."""

    def __init__(self, streams: Iterable[S], backing: Backing) -> None:
        self.streams = tuple(streams)
        if not self.streams or len(set(self.streams)) != len(self.streams):
            raise UsageError("an allocator needs at least one stream, and each only once")
        self._backing = backing
        self._in_use: dict[int, CachedBlock[S]] = {}
        self._caches: dict[S, _Shelf[S]] = {stream: _Shelf() for stream in self.streams}
        self._borrowed: dict[S, _Shelf[S]] = {stream: _Shelf() for stream in self.streams}
        # The notices, by number, that each stream has for each peer.
        self._outboxes: dict[tuple[S, S], OrderedDict[int, Notice[S]]] = defaultdict(OrderedDict)
        self._numbers = itertools.count()
        self.reserved_bytes = 0

    def check(self, stream: S) -> None:
        if stream not in self._caches:
            raise UsageError(f"{stream!r} is not one of this allocator's streams")

    def allocate(self, size_bytes: int, stream: S) -> CachedBlock[S]:
        """A block with one reference on `stream`."""
        size_bytes = round_up(whole("size_bytes", size_bytes), _GRANULE_BYTES)
        self.check(stream)
        # Blocks are never split, so a small request leaves a much larger cached block alone.
        block = self._caches[stream].take(size_bytes, 2 * size_bytes) or self._obtain(size_bytes, stream)
        self._in_use[block.address] = block
        self.acquire(block, stream)
        return block

    def _obtain(self, size_bytes: int, stream: S) -> CachedBlock[S]:
        try:
            return self._fresh(size_bytes, stream)
        except MemoryError:
            self._backing.synchronize()
            self._drain(self._caches.values())
        try:
            return self._fresh(size_bytes, stream)
        except MemoryError:
            if block := self._borrowed[stream].take(size_bytes):
                self._withdraw(block)
                return block
            raise

    def _fresh(self, size_bytes: int, stream: S) -> CachedBlock[S]:
        block = CachedBlock(self._backing.allocate(size_bytes), size_bytes, stream, self.streams)
        self.reserved_bytes += size_bytes
        return block

    def _drain(self, shelves: Iterable[_Shelf[S]]) -> None:
        for block in [block for shelf in shelves for block in shelf.clear()]:
            self._renew(block)
            self.reserved_bytes -= block.size_bytes
            self._backing.release(block.address)

    def acquire(self, block: CachedBlock[S], stream: S) -> None:
        """Add a reference on `stream`, which puts it in every stream's view."""
        block.counts[stream] += 1
        block.accesses[stream] = block.accesses.get(stream, 0) + 1

    def release(self, block: CachedBlock[S], stream: S) -> None:
        """Drop a reference on `stream`."""
        block.counts[stream] -= 1
        if not block.counts[stream]:
            self._learn(block, stream, {stream: block.accesses[stream]})

    def _learn(self, block: CachedBlock[S], stream: S, released: dict[S, int]) -> None:
        known = block.known_released.setdefault(stream, {})
        news = {user: access for user, access in released.items() if access > known.get(user, 0)}
        known.update(news)
        if not block.view(stream):
            self._retire(block, stream)
        elif news and stream in block.accesses and not block.counts[stream]:  # a local recycle
            self._post(Notice(block, dict(known)), stream, [peer for peer in self.streams if peer != stream])

    def _post(self, notice: Notice[S], sender: S, peers: list[S]) -> None:
        number = next(self._numbers)
        for peer in peers:
            self._outboxes[sender, peer][number] = notice
            notice.block.posted.append((sender, peer, number))

    def _withdraw(self, block: CachedBlock[S]) -> None:
        """Take back the block's notices, even from events already recorded."""
        for sender, peer, number in block.posted:
            self._outboxes[sender, peer].pop(number, None)
        block.posted.clear()

    def _renew(self, block: CachedBlock[S]) -> None:
        self._withdraw(block)
        block.version += 1
        block.accesses, block.known_released = {}, {}

    def _retire(self, block: CachedBlock[S], stream: S) -> None:
        """`stream` comes after every use: a birth recycle there, or else a borrow."""
        del self._in_use[block.address]
        self._renew(block)
        if stream == block.birth:
            self._caches[stream].put(block)
        else:
            self._borrowed[stream].put(block)
            self._post(Notice(block, None), stream, [block.birth])

    def send(self, stream: S) -> NoticeBatch[S]:
        """What an event recorded on `stream` now would carry. Later releases are not covered."""
        self.check(stream)
        return NoticeBatch(stream, next(self._numbers))

    def receive(self, message: NoticeBatch[S], stream: S) -> None:
        """`stream` waits for the event that carries `message`."""
        self.check(stream)
        outbox = self._outboxes[message.sender, stream]
        while outbox and next(iter(outbox)) < message.number:
            _, notice = outbox.popitem(last=False)
            if notice.released is not None:
                self._learn(notice.block, stream, notice.released)
            else:
                self._borrowed[message.sender].remove(notice.block)
                self._renew(notice.block)
                self._caches[stream].put(notice.block)

    def notices(self, sender: S, peer: S) -> list[Notice[S]]:
        return list(self._outboxes[sender, peer].values())

    def join(self) -> list[CachedBlock[S]]:
        """Wait for every stream and give back all idle memory. Returns the blocks still referenced."""
        self._backing.synchronize()
        for block in list(self._in_use.values()):
            if not any(block.counts.values()):
                self._retire(block, block.birth)
        self._drain(itertools.chain(self._caches.values(), self._borrowed.values()))
        return list(self._in_use.values())

    def cached(self, stream: S) -> list[CachedBlock[S]]:
        return self._caches[stream].blocks()

    def borrowed(self, stream: S) -> list[CachedBlock[S]]:
        return self._borrowed[stream].blocks()
