"""A caching allocator whose blocks may be used on several streams.

All of it is bookkeeping done on the host as work is enqueued. Memory is reused only on a stream
that is known, through its own order and the events it waited for, to come after every last use.
"""

from __future__ import annotations

import itertools
from bisect import bisect_left, insort
from collections.abc import Hashable, Iterable
from typing import Generic, Protocol, TypeVar

import attrs

from ascemu.emulator.errors import UsageError
from ascemu.host._validate import whole
from ascemu.host.structs import align_up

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


class Block(Generic[S]):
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

    def view(self, stream: S) -> set[S]:
        """The streams that, as far as `stream` knows, may still touch the block."""
        known = self.known_released.get(stream, {})
        return {user for user, latest in self.accesses.items() if known.get(user, 0) < latest}


@attrs.frozen
class Notice(Generic[S]):
    """The accesses to one version of a block that the sender knew to be over."""

    block: Block[S]
    version: int
    released: dict[S, int]


@attrs.frozen
class Message(Generic[S]):
    """What an event carries from the stream that recorded it."""

    sender: S
    notices: list[Notice[S]]
    borrowed: list[tuple[Block[S], int]]


class _Shelf(Generic[S]):
    """Idle blocks, found by size."""

    def __init__(self) -> None:
        self._blocks: list[tuple[int, int, Block[S]]] = []

    def blocks(self) -> list[Block[S]]:
        return [block for _, _, block in self._blocks]

    def put(self, block: Block[S]) -> None:
        insort(self._blocks, (block.size_bytes, block.address, block))

    def remove(self, block: Block[S]) -> None:
        del self._blocks[bisect_left(self._blocks, (block.size_bytes, block.address))]

    def take(self, least_bytes: int, most_bytes: float = float("inf")) -> Block[S] | None:
        index = bisect_left(self._blocks, (least_bytes,))
        if index == len(self._blocks) or self._blocks[index][0] > most_bytes:
            return None
        return self._blocks.pop(index)[2]

    def clear(self) -> list[Block[S]]:
        blocks, self._blocks = self.blocks(), []
        return blocks


class Ledger(Generic[S]):
    """The blocks of a fixed set of streams, with each stream's cache, borrow pool and notices."""

    def __init__(self, streams: Iterable[S], backing: Backing) -> None:
        self.streams = tuple(streams)
        if not self.streams or len(set(self.streams)) != len(self.streams):
            raise UsageError("an allocator needs at least one stream, and each only once")
        self._backing = backing
        self._in_use: dict[int, Block[S]] = {}
        self._caches: dict[S, _Shelf[S]] = {stream: _Shelf() for stream in self.streams}
        self._borrowed: dict[S, _Shelf[S]] = {stream: _Shelf() for stream in self.streams}
        # For each stream, the blocks it has let go of and the peers that have yet to hear of it.
        self._notices: dict[S, dict[Block[S], set[S]]] = {stream: {} for stream in self.streams}
        self.reserved_bytes = 0

    def check(self, stream: S) -> None:
        if stream not in self._caches:
            raise UsageError(f"{stream!r} is not one of this allocator's streams")

    def allocate(self, size_bytes: int, stream: S) -> Block[S]:
        """A block with one reference on `stream`."""
        size_bytes = align_up(whole("size_bytes", size_bytes), _GRANULE_BYTES)
        self.check(stream)
        # Blocks are never split, so a small request leaves a much larger cached block alone.
        block = self._caches[stream].take(size_bytes, 2 * size_bytes) or self._obtain(size_bytes, stream)
        self._in_use[block.address] = block
        self.acquire(block, stream)
        return block

    def _obtain(self, size_bytes: int, stream: S) -> Block[S]:
        try:
            return self._fresh(size_bytes, stream)
        except MemoryError:
            self._backing.synchronize()
            self._drain(self._caches.values())
        try:
            return self._fresh(size_bytes, stream)
        except MemoryError:
            if block := self._borrowed[stream].take(size_bytes):
                return block
            raise

    def _fresh(self, size_bytes: int, stream: S) -> Block[S]:
        block = Block(self._backing.allocate(size_bytes), size_bytes, stream, self.streams)
        self.reserved_bytes += size_bytes
        return block

    def _drain(self, shelves: Iterable[_Shelf[S]]) -> None:
        for block in [block for shelf in shelves for block in shelf.clear()]:
            block.version += 1
            self.reserved_bytes -= block.size_bytes
            self._backing.release(block.address)

    def acquire(self, block: Block[S], stream: S) -> None:
        """Add a reference on `stream`, which puts it in every stream's view."""
        block.counts[stream] += 1
        block.accesses[stream] = block.accesses.get(stream, 0) + 1

    def release(self, block: Block[S], stream: S) -> None:
        """Drop a reference on `stream`."""
        block.counts[stream] -= 1
        if block.counts[stream]:
            return
        block.known_released.setdefault(stream, {})[stream] = block.accesses[stream]
        if block.view(stream):
            self._notices[stream][block] = set(self.streams) - {stream}  # local recycle
        else:
            self._retire(block, stream)

    def _retire(self, block: Block[S], stream: S) -> None:
        """`stream` comes after every use: a birth recycle there, or else a borrow."""
        for user in block.accesses:
            self._notices[user].pop(block, None)
        del self._in_use[block.address]
        block.version += 1
        block.accesses, block.known_released = {}, {}
        (self._caches if stream == block.birth else self._borrowed)[stream].put(block)

    def send(self, stream: S) -> Message[S]:
        """What an event recorded on `stream` now would carry. Later releases are not covered."""
        self.check(stream)
        notices = [Notice(block, block.version, dict(block.known_released[stream])) for block in self._notices[stream]]
        return Message(stream, notices, [(block, block.version) for block in self._borrowed[stream].blocks()])

    def receive(self, message: Message[S], stream: S) -> None:
        """`stream` waits for the event that carries `message`."""
        self.check(stream)
        pending = self._notices[message.sender]
        for notice in message.notices:
            block, released = notice.block, notice.released
            if notice.version != block.version:
                continue
            if block in pending and released[message.sender] == block.known_released[message.sender][message.sender]:
                pending[block].discard(stream)
                if not pending[block]:
                    del pending[block]
            known = block.known_released.setdefault(stream, {})
            for user, access in released.items():
                known[user] = max(known.get(user, 0), access)
            if not block.view(stream):
                self._retire(block, stream)
        for block, version in message.borrowed:
            if version == block.version and block.birth == stream and block.address not in self._in_use:
                self._borrowed[message.sender].remove(block)
                block.version += 1
                self._caches[stream].put(block)

    def join(self) -> list[Block[S]]:
        """Wait for every stream and give back all idle memory. Returns the blocks still referenced."""
        self._backing.synchronize()
        for block in list(self._in_use.values()):
            if not any(block.counts.values()):
                self._retire(block, block.birth)
        self._drain(itertools.chain(self._caches.values(), self._borrowed.values()))
        return list(self._in_use.values())

    def cached(self, stream: S) -> list[Block[S]]:
        return self._caches[stream].blocks()

    def borrowed(self, stream: S) -> list[Block[S]]:
        return self._borrowed[stream].blocks()
