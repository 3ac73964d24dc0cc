"""The Matmul object's share of a cube core: its buffers, and the flags that guard them."""

from __future__ import annotations

from itertools import cycle

from ascemu.emulator.block import Block
from ascemu.emulator.hardware import dtypes
from ascemu.emulator.hardware.architecture import GM, L1, MTE2, flag_key, round_up
from ascemu.emulator.hardware.dtypes import DataType
from ascemu.emulator.library.queues import RootPool
from ascemu.emulator.memory.tensor import FREED, MemoryRange, Tensor
from ascemu.lang import cube
from ascemu.lang.memory.tensor import BaseTensor, GlobalTensor, LocalTensor

FRACTAL_BYTES = 512


def view(tensor: Tensor, dtype: DataType, offset_bytes: int = 0) -> BaseTensor:
    """`tensor` from `offset_bytes` on, as `dtype`. It stays there if the kernel rebinds `tensor`."""
    kind = GlobalTensor if tensor.space == GM else LocalTensor
    part = kind.__new__(kind)
    part.bind(tensor.buffer, dtype, tensor.address + offset_bytes, tensor.end, tensor.site, tensor.root)
    part.l2_reads, part.l2_writes = tensor.l2_reads, tensor.l2_writes
    return part


class Guard:
    """Keeps a buffer's writer behind its readers. Set `used` after a read."""

    def __init__(self, block: Block, reader: int, writer: int) -> None:
        self.block = block
        self.event = flag_key(reader, writer)
        self.key = -1
        self.used = self.raised = False

    def release(self, used: bool = False) -> None:
        """The reads so far are the last ones before the next write."""
        if used or self.used:
            block = self.block
            if self.key < 0:
                self.key = RootPool.of(block).take_id(block, self.event)
            self.lower()
            block.set_flag(self.key, block.site)
            self.used, self.raised = False, True

    def acquire(self) -> None:
        """Holds the writer until every read so far has finished."""
        self.release()
        self.lower()

    def lower(self) -> None:
        """Waits for the flag if it is up."""
        if self.raised:
            self.block.wait_flag(self.key, self.block.site)
            self.raised = False


class Handoff:
    """Holds one pipe until another's work so far is done. With several ids the first pipe can run that far ahead."""

    def __init__(self, block: Block, source: int, target: int, ids: int) -> None:
        self.block = block
        self.keys = cycle([RootPool.of(block).take_id(block, flag_key(source, target)) for _ in range(ids)])

    def send(self) -> None:
        block, key = self.block, next(self.keys)
        block.set_flag(key, block.site)
        block.wait_flag(key, block.site)


class Memories:
    """Takes L1 and L0C from the kernel's TPipe, as far as is needed. L0A, L0B and the bias table are used from 0."""

    def __init__(self, block: Block) -> None:
        self.block = block
        self.chip = block.chip
        self.pipe = RootPool.of(block)
        self.guards: list[Guard] = []
        self.regions: dict[int, MemoryRange] = {}
        self.tensors: dict[tuple[int, int, DataType], LocalTensor] = {}

    @property
    def stale(self) -> bool:
        """Whether the TPipe has been reset or replaced, and so has taken everything back."""
        replaced = RootPool.current(self.block) is not self.pipe
        return replaced or any(region.state == FREED for region in self.regions.values())

    def guard(self, reader: int, writer: int) -> Guard:
        self.guards.append(Guard(self.block, reader, writer))
        return self.guards[-1]

    def handoff(self, source: int, target: int, ids: int) -> Handoff:
        return Handoff(self.block, source, target, ids)

    def drain(self) -> None:
        """Lowers every flag that is still up."""
        for guard in self.guards:
            guard.lower()

    def reserve(self, space: int, size_bytes: int, spare_bytes: int = 0) -> MemoryRange:
        """The region of `space`, grown to `size_bytes`, and by `spare_bytes` more as far as they fit."""
        pipe, block, region = self.pipe, self.block, self.regions.get(space)
        if region is not None and region.end - region.start >= size_bytes + spare_bytes:
            return region
        if region is None or (region.end != pipe.next[space] and region.end - region.start < size_bytes):
            pipe.reserve(block, space, -pipe.next[space] % (2 * FRACTAL_BYTES if space != L1 else 1))
            region = self.regions[space] = MemoryRange(space, pipe.next[space], pipe.next[space], block.site)
            pipe.buffers.append(region)
        if region.end == pipe.next[space]:
            block.trace.buffers.pop((space, region.start, region.end), None)
            size_bytes = max(size_bytes, min(size_bytes + spare_bytes, self.chip.capacity(space) - region.start))
            pipe.reserve(block, space, max(region.start + size_bytes - region.end, 0))
            region.end = pipe.next[space]
            block.trace.buffers[space, region.start, region.end] = region.site
        return region

    def set_aside(self, size_bytes: int) -> BaseTensor:
        """A buffer in L1 that is not the object's own: a vector core's TSCM."""
        block = self.block
        start = self.pipe.reserve(block, L1, size_bytes)
        block.trace.buffers[L1, start, start + size_bytes] = block.site
        return self.at(L1, start, dtypes.uint8)

    def at(self, space: int, address: int, dtype: DataType) -> LocalTensor:
        """The tensor from `address` to the end of `space`."""
        tensor = self.tensors.get((space, address, dtype))
        if tensor is None:
            tensor = self.tensors[space, address, dtype] = LocalTensor.__new__(LocalTensor)
            site, capacity = self.block.site, self.chip.capacity(space)
            tensor.bind(MemoryRange(space, 0, capacity, site), dtype, address, capacity, site, site)
        return tensor

    def barrier(self, pipe: int) -> None:
        self.block.barrier(pipe, self.block.site)

    def fill(self, address: int, size_bytes: int, dtype: DataType = dtypes.float16, value: float = 0) -> None:
        """Fills part of L1, and holds later copies until that is done."""
        params = cube.InitConstValueParams(1, round_up(size_bytes) // 32, 0, value)
        cube.init_const_value(self.at(L1, address, dtype), params)
        self.barrier(MTE2)
