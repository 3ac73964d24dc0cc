"""Device memory that is shared between streams: a caching allocator, and the handles to its blocks."""

from __future__ import annotations

import enum
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

import attrs
import numpy as np

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.diagnostics.findings import WARNING, Detail
from ascemu.emulator.memory.allocations import Allocation
from ascemu.emulator.streams.order import StepTouch
from ascemu.host._validate import expected, whole
from ascemu.host.base_device import BaseDevice
from ascemu.host.blocks import BlockLedger, CachedBlock
from ascemu.host.buffer import BaseBuffer
from ascemu.host.device_buffer import DeviceBuffer
from ascemu.host.errors import DeviceOutOfMemory
from ascemu.host.hazards import Context
from ascemu.host.heap import MemoryLease
from ascemu.host.stream import Stream
from ascemu.host.turns import takes_turn


class Placement(enum.Enum):
    """Whose memory a `TensorData` refers to."""

    DEVICE = "device"
    HOST = "host"


@attrs.define
class _Tenancy:
    """One trip of a block out of the allocator."""

    tick: int
    allocated_at: int
    released_at: int = sites.UNKNOWN


class _Gm:
    """The device's GM as the allocator's backing, with the history of each block."""

    def __init__(self, device: BaseDevice, streams: tuple[Stream, ...], capacity_bytes: int | None) -> None:
        self.allocations: dict[int, Allocation] = {}
        self.tenancies: dict[int, list[_Tenancy]] = {}
        self._device, self._streams = device, streams
        self._room = device.chip.hbm_bytes if capacity_bytes is None else whole("capacity_bytes", capacity_bytes)

    def allocate(self, size_bytes: int) -> int:
        if size_bytes > self._room:
            raise DeviceOutOfMemory(f"the allocator has no room for {size_bytes} bytes: {self._room} are left")
        allocation = self._device.heap.allocate(size_bytes, sites.caller(), name="a block of the caching allocator")
        self._room -= size_bytes
        self.allocations[allocation.start] = allocation
        tenancies = self.tenancies[allocation.start] = []
        self._device.hazards.explainers[allocation] = lambda first, second, _: _explain(tenancies, first, second)
        return allocation.start

    def release(self, address: int) -> None:
        allocation = self.allocations.pop(address)
        del self.tenancies[address]
        self._room += allocation.size_bytes
        self._device.heap.free(allocation, sites.caller())

    def synchronize(self) -> None:
        self._device.scheduler.drain([stream.queue for stream in self._streams], sites.caller())


def _explain(tenancies: list[_Tenancy], first: StepTouch, second: StepTouch) -> Context:
    old, new = (tenancies[bisect_right(tenancies, x.step.tick, key=lambda t: t.tick) - 1] for x in (first, second))
    places = (old.allocated_at, old.released_at, new.allocated_at)
    allocated, released, reused = map(sites.location, places)
    if old is new:
        return Context(f"The block was allocated at {allocated}", places[:1])
    return Context(
        f"The block was allocated at {allocated}, released at {released} and reused at {reused}",
        places,
        f"give stream {first.step.timeline} a handle of its own with wander_from, and free that after its last use",
    )


class StreamAllocator:
    """Caches freed blocks, and reuses one only on a stream that events have put after its every use.

    Each `record` and `wait` on the allocator's streams carries the news of what has been freed.
    """

    def __init__(self, streams: Iterable[Stream], capacity_bytes: int | None = None) -> None:
        self.streams = (streams,) if isinstance(streams, Stream) else tuple(streams)
        if not self.streams or not isinstance(self.streams[0], Stream):
            raise UsageError("an allocator needs at least one stream")
        self.device = self.streams[0].device
        for stream in self.streams:
            self.device.require_own(stream, Stream)
            stream.check_alive()
        self._gm = _Gm(self.device, self.streams, capacity_bytes)
        self._ledger = BlockLedger(self.streams, self._gm)
        # The garbage collector may run at any moment, so all it does is append here.
        self._dropped: deque[tuple[CachedBlock[Stream], Stream, int]] = deque()
        self._closed = False
        for stream in self.streams:
            stream.loaders.append(self._load)

    @property
    @takes_turn
    def ledger(self) -> BlockLedger[Stream]:
        """The bookkeeping, brought up to date with the handles that have been dropped."""
        while self._dropped:
            block, stream, site = self._dropped.popleft()
            self._gm.tenancies[block.address][-1].released_at = site
            self._ledger.release(block, stream)
        return self._ledger

    @property
    def reserved_bytes(self) -> int:
        """What the allocator holds of the device's memory, in use or idle."""
        return self.ledger.reserved_bytes

    def _load(self, sender: Stream) -> Callable[[Stream], None]:
        message = self.ledger.send(sender)
        return lambda stream: self.ledger.receive(message, stream) if stream in self.streams else None

    def _check(self, stream: Stream) -> None:
        if self._closed:
            raise UsageError("this allocator is closed")
        self._ledger.check(stream)
        stream.check_alive()

    @takes_turn
    def allocate(self, size_bytes: int, stream: Stream) -> TensorData:
        """Memory for work on `stream`."""
        self._check(stream)
        block = self.ledger.allocate(size_bytes, stream)
        self._gm.tenancies[block.address].append(_Tenancy(self.device.scheduler.tick(), sites.caller()))
        allocation = self._gm.allocations[block.address]
        handle = TensorData(DeviceBuffer(self.device, allocation, MemoryLease(), (int(size_bytes),), np.uint8), stream)
        handle._owner = self, block
        return handle

    @takes_turn
    def join(self) -> None:
        """Wait for the streams, and give the device back every block that has no handle."""
        self.ledger.join()
        self.device.raise_errors()

    @takes_turn
    def close(self) -> None:
        """Join, and report each block that still has a handle as a leak."""
        if self._closed:
            return
        self._closed = True
        for block in self.ledger.join():
            site = self._gm.tenancies[block.address][-1].allocated_at
            holders = ", ".join(f"{count} on {stream}" for stream, count in block.counts.items() if count)
            message = f"a block of {block.size_bytes} bytes still has handles when its allocator closes: {holders}"
            self.device.machine.findings.report("leak", WARNING, (site,), Detail(message, "free every handle"))
        for stream in self.streams:
            if self._load in stream.loaders:  # one that was destroyed has none
                stream.loaders.remove(self._load)
        self.device.raise_errors()

    def __enter__(self) -> StreamAllocator:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None:
            self.close()


class TensorData:
    """One stream's reference to a block. It moves but is never copied, and dropping it frees it.

    `TensorData()` is empty. `TensorData(buffer, stream)` stands for memory that it does not own.
    """

    _owner: tuple[StreamAllocator, CachedBlock[Stream]] | None = None

    def __init__(self, buffer: BaseBuffer | None = None, stream: Stream | None = None) -> None:
        if (buffer is None) != (stream is None):
            raise UsageError("a handle has both a buffer and a stream, or neither")
        if buffer is not None:
            if not isinstance(stream, Stream):
                raise expected(Stream, stream)
            stream.device.require_own(buffer, BaseBuffer)
        self._buffer, self._stream = buffer, stream
        self._freed_at: int | None = None

    @property
    def stream(self) -> Stream | None:
        return self._stream

    @property
    def address(self) -> int | None:
        return None if self._buffer is None else self._buffer.address

    @property
    def size_bytes(self) -> int:
        return 0 if self._buffer is None else self._buffer.nbytes

    @property
    def placement(self) -> Placement | None:
        if self._buffer is None:
            return None
        return Placement.DEVICE if isinstance(self._buffer, DeviceBuffer) else Placement.HOST

    @property
    def counts(self) -> tuple[int, ...]:
        """The block's references on each of its allocator's streams."""
        if self._owner is None:
            return ()
        allocator, block = self._owner
        return tuple(block.counts[stream] for stream in allocator.ledger.streams)

    def _filled(self) -> tuple[BaseBuffer, Stream]:
        if self._buffer is None or self._stream is None:
            why = "is empty" if self._freed_at is None else f"was freed at {sites.location(self._freed_at)}"
            raise UsageError(f"this handle {why}")
        return self._buffer, self._stream

    def buffer(self, dtype: Any = np.uint8) -> Any:
        """The memory, for a kernel or a copy."""
        return self._filled()[0].view(dtype)

    def is_shared_with(self, other: TensorData) -> bool:
        """Whether both have the same memory, block and stream."""
        if not isinstance(other, TensorData):
            raise expected(TensorData, other)
        mine, theirs = ((x.address, x.size_bytes, x._owner, x._stream) for x in (self, other))
        return self._buffer is not None and mine == theirs

    def share_from(self, source: TensorData) -> None:
        """Become another reference to the source's memory, on the source's stream."""
        if not self.is_shared_with(source):
            self._take(source, source._filled()[1])

    def wander_from(self, source: TensorData, stream: Stream) -> None:
        """Become a reference to the source's memory on another stream. This orders nothing: that takes an event."""
        if not isinstance(source, TensorData):
            raise expected(TensorData, source)
        _, origin = source._filled()
        if stream is origin or self._stream is origin:
            raise UsageError(f"the source is on {origin} too; within one stream, use share_from")
        if self._owner is not None and self._stream is not stream:
            raise UsageError(f"this handle holds a block on {self._stream}; free it before it wanders to {stream}")
        self._take(source, stream)

    def _take(self, source: TensorData, stream: Stream) -> None:
        buffer, owner = source._filled()[0], source._owner
        if owner is None:
            buffer.device.require_own(stream, Stream)
            stream.check_alive()
        else:
            allocator, block = owner
            allocator._check(stream)
            with allocator.device.turns:
                allocator.ledger.acquire(block, stream)
            buffer = buffer.view(np.uint8)
            buffer.lease = MemoryLease()
        self._release()
        self._buffer, self._stream, self._owner, self._freed_at = buffer, stream, owner, None

    def _release(self) -> None:
        if self._owner is not None:
            (allocator, block), (buffer, stream), site = self._owner, self._filled(), sites.caller()
            allocator._dropped.append((block, stream, site))
            buffer.lease.end("its handle was freed", site)

    __del__ = _release

    def free(self) -> None:
        """Drop the reference, and become empty. A handle that owns nothing is left as it is."""
        if self._freed_at is not None:
            raise UsageError(f"this handle was already freed at {sites.location(self._freed_at)}")
        if self._owner is not None:
            self._release()
            self._buffer, self._stream, self._owner, self._freed_at = None, None, None, sites.caller()

    def move(self) -> TensorData:
        """A handle that takes this one's place, leaving it empty."""
        moved = TensorData()
        vars(moved).update(vars(self))
        self._buffer, self._stream, self._owner = None, None, None
        return moved

    def __reduce__(self) -> NoReturn:
        raise TypeError("a TensorData cannot be copied; use share_from, wander_from or move")
