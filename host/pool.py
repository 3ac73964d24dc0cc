"""Rings of blocks that carry tiling data from the host to kernels."""

from __future__ import annotations

import abc
from collections.abc import Callable
from typing import Any, Final, Generic, TypeVar

import numpy as np

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.hardware.architecture import round_up
from ascemu.emulator.streams.order import StepTouch
from ascemu.host._validate import expected, whole
from ascemu.host.buffer import BaseBuffer
from ascemu.host.copies import as_array
from ascemu.host.device import Device
from ascemu.host.device_buffer import DeviceBuffer
from ascemu.host.errors import DeviceOutOfMemory
from ascemu.host.hazards import Context
from ascemu.host.heap import MemoryLease
from ascemu.host.host_buffer import HostBuffer
from ascemu.host.stream import Stream
from ascemu.host.turns import takes_turn

B = TypeVar("B", bound=BaseBuffer)

BLOCK_BYTES: Final = 3 << 20
_TILING_GRANULE_BYTES: Final = 512
_MAX_CONTEXT_BLOCKS: Final = 1024


class _TilingPool(abc.ABC, Generic[B]):
    """One allocation cut into equal blocks, handed out in turn and never given back."""

    def __init__(self, device: Device, block_count: int, block_bytes: int, guarded: bool) -> None:
        if not isinstance(device, Device):
            raise expected(Device, device)
        self.device = device
        self.block_count = whole("block_count", block_count)
        self.block_bytes = whole("block_bytes", block_bytes)
        self.guarded = guarded
        self._memory: B | None = None
        self._leases: dict[int, MemoryLease] = {}
        self._index = 0

    @abc.abstractmethod
    def _allocate(self, site: int) -> B: ...

    def _free(self, memory: B) -> None:
        memory.free()

    @property
    def total_bytes(self) -> int:
        return self.block_count * self.block_bytes

    @property
    def index(self) -> int:
        """The number of the block that `get` gives next."""
        return self._index

    @property
    def initialized(self) -> bool:
        return self._memory is not None

    @takes_turn
    def init(self) -> None:
        """Free any earlier allocation, allocate, and start again at block 0."""
        self.destroy()
        memory = self._memory = self._allocate(sites.caller())
        count, size, base = self.block_count, self.block_bytes, memory.offset

        def explain(first: StepTouch, second: StepTouch, offset: int) -> Context:
            story = f"They are in block {(offset - base) // size} of a ring of {count} tiling blocks"
            return Context(story, repair="if the ring came round, make the pool guarded or larger")

        self.device.hazards.explainers[memory.allocation] = explain

    @takes_turn
    def destroy(self) -> None:
        """Free the memory, if there is any. Only a guarded pool waits for the work that uses it."""
        if self._memory is None:
            return
        for lease in self._leases.values():
            self._guard(lease)
        self._free(self._memory)
        self._memory, self._leases, self._index = None, {}, 0

    def _guard(self, lease: MemoryLease) -> None:
        if self.guarded:
            for marker in lease.last_uses.values():
                self.device.scheduler.reach(marker, sites.caller())

    @takes_turn
    def get(self) -> B:
        """The next block, as bytes. A guarded pool first waits for the copies and kernels that were last given it."""
        if self._memory is None:
            raise UsageError("the pool has no memory: call init() before get()")
        block = self._memory._rows(slice(self._index * self.block_bytes, (self._index + 1) * self.block_bytes))
        if previous := self._leases.get(self._index):
            self._guard(previous)
            previous.end(f"the ring of {self.block_count} came round and gave its block out again", sites.caller())
        elif self.device.machine.values and not block.allocation.written.complete:
            block.raw[:] = self.device.machine.gm.fresh_byte  # only now, so that unused blocks cost nothing
        block.lease = self._leases[self._index] = MemoryLease(keeps=self._memory.lease)
        self._index = (self._index + 1) % self.block_count
        return block


class HostTilingPool(_TilingPool[HostBuffer]):
    """Blocks in host memory, which is pageable unless `pinned`."""

    def __init__(
        self,
        device: Device,
        block_count: int = 128,
        block_bytes: int = BLOCK_BYTES,
        *,
        guarded: bool = False,
        pinned: bool = False,
    ) -> None:
        super().__init__(device, block_count, block_bytes, guarded)
        self.pinned = pinned

    def _allocate(self, site: int) -> HostBuffer:
        heap = self.device.heap
        allocation = heap.allocate_on_host(self.total_bytes, site, poison=False, name="the host tiling pool")
        memory = HostBuffer(self.device, allocation, heap.lease(allocation), (self.total_bytes,), np.uint8)
        memory.pinned = self.pinned
        return memory


class DeviceTilingPool(_TilingPool[DeviceBuffer]):
    """Blocks in GM, from the device or from the caller's own `allocate(size_bytes)` and `free(buffer)`."""

    def __init__(
        self,
        device: Device,
        block_count: int = 32,
        block_bytes: int = BLOCK_BYTES,
        *,
        guarded: bool = False,
        allocate: Callable[[int], DeviceBuffer | None] | None = None,
        free: Callable[[DeviceBuffer], object] | None = None,
    ) -> None:
        if (allocate is None) != (free is None):
            raise UsageError("allocate and free come as a pair")
        super().__init__(device, block_count, block_bytes, guarded)
        self._own_allocate, self._own_free = allocate, free
        self._given: DeviceBuffer | None = None

    def _allocate(self, site: int) -> DeviceBuffer:
        if self._own_allocate is None:
            heap = self.device.heap
            allocation = heap.allocate(self.total_bytes, site, poison=False, name="the device tiling pool")
            return DeviceBuffer(self.device, allocation, heap.lease(allocation), (self.total_bytes,), np.uint8)
        self._given = self._own_allocate(self.total_bytes)
        if self._given is None:
            raise DeviceOutOfMemory(f"the pool's allocate found no room for {self.total_bytes} bytes")
        self.device.require_own(self._given, DeviceBuffer)
        return self._given.view(np.uint8, self.total_bytes)

    def _free(self, memory: DeviceBuffer) -> None:
        if self._own_free is None or self._given is None:
            memory.free()
        else:
            self._own_free(self._given)
            self._given = None


class TilingContext:
    """A host pool and a device pool, and the two steps that take a tiling through them to a kernel.

    With a `copy_stream` the uploads run there, and the kernel's stream waits for each. Nothing makes an upload wait
    for the kernel that last read its block, unless the context is `guarded`.
    """

    def __init__(
        self,
        device: Device,
        *,
        host_blocks: int = 128,
        device_blocks: int = 32,
        block_bytes: int = BLOCK_BYTES,
        guarded: bool = False,
        pinned: bool = False,
        copy_stream: Stream | None = None,
    ) -> None:
        if not isinstance(device, Device):
            raise expected(Device, device)
        whole("host_blocks", host_blocks, 128, _MAX_CONTEXT_BLOCKS)
        whole("device_blocks", device_blocks, 32, _MAX_CONTEXT_BLOCKS)
        if whole("block_bytes", block_bytes) % _TILING_GRANULE_BYTES:
            raise UsageError(f"block_bytes must be a multiple of {_TILING_GRANULE_BYTES}, not {block_bytes}")
        if copy_stream is not None:
            device.require_own(copy_stream, Stream)
        self.device = device
        self.copy_stream = copy_stream
        self.host_pool = HostTilingPool(device, host_blocks, block_bytes, guarded=guarded, pinned=pinned)
        self.device_pool = DeviceTilingPool(device, device_blocks, block_bytes, guarded=guarded)
        self.device_pool.init()
        self.host_pool.init()

    @takes_turn
    def setup(self, tiling: Any) -> HostBuffer:
        """Put a struct, bytes or an array in the next host block, padded with zeros to a multiple of 512 bytes."""
        data = as_array(tiling).reshape(-1).view(np.uint8)
        size_bytes = round_up(data.size, _TILING_GRANULE_BYTES)
        if not 0 < size_bytes <= self.host_pool.block_bytes:
            raise UsageError(f"a tiling takes from 1 to {self.host_pool.block_bytes} bytes, not {data.size}")
        block = self.host_pool.get().view(np.uint8, size_bytes)
        block[:] = np.pad(data, (0, size_bytes - data.size))
        return block

    @takes_turn
    def upload(self, block: HostBuffer, stream: Stream) -> DeviceBuffer:
        """Copy what `setup` gave to the next device block, in time for the next kernel on `stream`."""
        self.device.require_own(block, HostBuffer)
        block.check_alive(sites.caller())
        for used in (stream, self.copy_stream or stream):
            self.device.require_own(used, Stream)
            used.check_alive()
        if block.nbytes > self.device_pool.block_bytes:
            raise UsageError(f"a device block has {self.device_pool.block_bytes} bytes, not {block.nbytes}")
        target = self.device_pool.get().view(np.uint8, block.nbytes)
        (self.copy_stream or stream).copy(target, block)
        if self.copy_stream is not None:
            copied = self.device.create_event()
            self.copy_stream.record(copied)
            stream.wait(copied)
        return target

    @takes_turn
    def destroy(self) -> None:
        self.device_pool.destroy()
        self.host_pool.destroy()
