"""The memory of npu tensors, under the rules of torch's caching allocator.

On a card a dropped tensor's block stays as it is until an allocation on the same stream takes it, and work that was
enqueued on that stream before then still finds it. Here every tensor has an allocation of its own, so that its bounds
and its unwritten bytes are exact, and a dropped one is freed at the point of its stream where it would be taken.
"""

from __future__ import annotations

import bisect
from collections import defaultdict
from typing import Final

import attrs

from ascemu import host
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.hardware.architecture import round_up
from ascemu.emulator.memory.allocations import Allocation
from ascemu.emulator.memory.tensor import FREED
from ascemu.emulator.streams.order import Mode, StepTouch
from ascemu.host.hazards import Context

_GRANULE_BYTES: Final = 512
_SMALL_BYTES: Final = 1 << 20  # Larger blocks have a pool of their own.
# Memory that is idle, or waits for its stream, is this machine's. Beyond this much it is given back early.
_SPARE_BYTES: Final = 1 << 30


def _rounded(size_bytes: int) -> int:
    return round_up(size_bytes + 32, _GRANULE_BYTES)


@attrs.define(eq=False)
class _TorchBlock:
    allocation: Allocation
    stream: host.Stream
    size_bytes: int
    #: Whether it waits for other streams before it is reused: after `record_stream`, or because it is pinned.
    is_shared: bool = False


@attrs.define
class Usage:
    """A number of bytes, and the most that it has been."""

    current: int = 0
    peak: int = 0

    def add(self, size_bytes: int) -> None:
        self.current += size_bytes
        self.peak = max(self.peak, self.current)


def _explain(first: StepTouch, second: StepTouch, _: int) -> Context:
    if Mode.FREE not in (first.mode, second.mode):
        return Context()
    user = second if first.mode is Mode.FREE else first
    return Context(
        "The tensor had been dropped, and torch reuses a block as soon as the stream that allocated it allows",
        repair=f"call record_stream on the tensor with stream {user.step.timeline}, or keep it until that work is over",
    )


class CachingAllocator:
    def __init__(self, device: host.Device) -> None:
        self._device = device
        self._live: dict[int, _TorchBlock] = {}  # by address
        self._idle: dict[tuple[host.Stream, bool], list[_TorchBlock]] = defaultdict(list)  # each pool's, by size
        self._leaving: list[_TorchBlock] = []
        self._leaving_bytes = 0
        self.allocated, self.reserved = Usage(), Usage()

    def allocate(self, size_bytes: int, stream: host.Stream) -> Allocation:
        site, rounded, heap = sites.caller(), _rounded(size_bytes), self._device.heap
        pool = self._idle[stream, rounded <= _SMALL_BYTES]
        if (fit := bisect.bisect_left(pool, rounded, key=lambda block: block.size_bytes)) < len(pool):
            self._free(pool.pop(fit), site)
        if self.reserved.current - self.allocated.current > _SPARE_BYTES or rounded > heap.free_bytes:
            self.empty_cache()
        name = f"the tensor allocated at {sites.describe(site)}"
        allocation = heap.allocate(size_bytes, site, name=name, padded_bytes=rounded)
        self._live[allocation.start] = _TorchBlock(allocation, stream, rounded)
        self.allocated.add(rounded)
        self.reserved.add(rounded)
        return allocation

    def allocate_pinned(self, size_bytes: int) -> Allocation:
        heap, site = self._device.heap, sites.caller()
        allocation = heap.allocate_on_host(size_bytes, site, name=f"the tensor pinned at {sites.describe(site)}")
        heap.host_memory.prepare_for_raw_writes(allocation)
        self._live[allocation.start] = _TorchBlock(allocation, self._device.default_stream, 0, is_shared=True)
        return allocation

    def record_stream(self, allocation: Allocation, stream: host.Stream) -> None:
        block = self._live.get(allocation.start)
        if block is not None and stream is not block.stream:
            block.is_shared = True

    def drop(self, address: int) -> None:
        block = self._live.pop(address)
        self.allocated.add(-block.size_bytes)
        if block.is_shared:
            self.reserved.add(-block.size_bytes)
            self._device.heap.lease(block.allocation)  # Dropped at once, it outlasts what every stream has enqueued.
        else:
            pool = self._idle[block.stream, block.size_bytes <= _SMALL_BYTES]
            bisect.insort_left(pool, block, key=lambda block: block.size_bytes)

    def empty_cache(self) -> None:
        """Give back the idle blocks, once all that has been enqueued is over."""
        for pool in self._idle.values():
            for block in pool:
                self.reserved.add(-block.size_bytes)
                self._device.heap.lease(block.allocation)
        self._idle.clear()

    def _free(self, block: _TorchBlock, site: int) -> None:
        allocation, device = block.allocation, self._device
        self.reserved.add(-block.size_bytes)
        allocation.name = f"the dropped tensor from {sites.describe(allocation.site)}"
        if len(device.streams) > 1:
            device.hazards.explainers[allocation] = _explain
        device.heap.free_in_order(allocation, block.stream.queue, "the allocation", site)
        self._leaving.append(block)
        self._leaving_bytes += round_up(block.size_bytes, 4096)
        if self._leaving_bytes > _SPARE_BYTES:
            for stream in {block.stream for block in self._leaving if block.allocation.state != FREED}:
                device.scheduler.catch_up(stream.queue, site)
            self._leaving, self._leaving_bytes = [], 0
