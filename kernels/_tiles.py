"""What the vector kernels share: double-buffered loads and stores of any length, and a block's share of the work."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

import ascemu.lang as asc
from ascemu.emulator.hardware.architecture import round_up
from ascemu.host import Device, UsageError
from ascemu.host.tiling import largest_tile, split_elements

#: The most rows that one DataCopyPad moves.
MOST_ROWS = 4095


def floats(function: str, values: ArrayLike, min_axes: int = 0) -> NDArray[Any]:
    """An argument as an array that the kernels take."""
    array = np.asarray(values)
    if array.dtype not in (np.float16, np.float32):
        raise UsageError(f"{function} takes float16 or float32, not {array.dtype}")
    if array.ndim < min_axes:
        raise UsageError(f"{function} works along the last axis, and a scalar has none")
    if array.size >= 2**31:
        raise UsageError(f"{function} takes fewer than 2**31 elements, not {array.size}")
    return array


def padded(length: int, element_bytes: int) -> int:
    """A length in whole 32-byte blocks."""
    return round_up(length, 32 // element_bytes)


def plan_elementwise(device: Device, array: NDArray[Any], scratch_bytes: int | Callable[[int], int]) -> tuple[int, int]:
    """The block_dim and tile length for a kernel with one input and one output."""
    split = split_elements(array.size, min(device.chip.vector_cores, -(-array.size // 256)), array.itemsize)
    tile = largest_tile(device.chip.ub_bytes, [array.dtype] * 4, scratch_bytes, 32)
    return split.used_cores, min(tile, round_up(max(split.counts), 32))


def own_tiles(total: int, tile: int, unit: int = 1) -> Iterator[tuple[int, int]]:
    """The start and length of each of this block's tiles. Shares are equal numbers of whole units."""
    share = round_up((total - 1) // asc.get_block_num() + 1, unit)
    first = share * asc.get_block_idx()
    return pieces(min(first + share, total), tile, first)


def pieces(end: int, tile: int, first: int = 0) -> Iterator[tuple[int, int]]:
    return ((start, min(tile, end - start)) for start in range(first, end, tile))


def scratch_tensor(pipe: asc.TPipe, dtype: asc.DataType, count: int) -> asc.LocalTensor:
    buffer = asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(buffer, count * dtype.sizeof())
    return buffer.get(dtype)


def after_vector() -> None:
    """Orders dependent vector instructions, which the compiler does only when automatic sync is on."""
    asc.pipe_barrier(asc.PipeID.PIPE_V)


def order(pipe: asc.TPipe, event: asc.HardEvent) -> None:
    """Makes the second pipe of `event` wait for all that the first has been given so far."""
    event_id = pipe.fetch_event_id(event)
    asc.set_flag(event, event_id)
    asc.wait_flag(event, event_id)


def as_float32(tile: asc.LocalTensor, staging: asc.LocalTensor, count: int) -> asc.LocalTensor:
    if tile.dtype is asc.float32:
        return tile
    asc.cast(staging, tile, asc.RoundMode.CAST_NONE, count)
    after_vector()
    return staging


class _Port:
    def __init__(
        self, pipe: asc.TPipe, position: asc.TPosition, pointer: asc.GlobalAddress, tile: int, depth: int
    ) -> None:
        self.dtype = pointer.dtype
        self._gm = asc.GlobalTensor()
        self._gm.set_global_buffer(pointer)
        self._queue = asc.TQue(position, 1)
        pipe.init_buffer(self._queue, depth, tile * self.dtype.sizeof())


class TileReader(_Port):
    """Brings rows in from GM. In UB each row starts a new block."""

    def __init__(self, pipe: asc.TPipe, pointer: asc.GlobalAddress, tile: int, depth: int = 2) -> None:
        super().__init__(pipe, asc.TPosition.VECIN, pointer, tile, depth)

    def load(self, offset: int, length: int, rows: int = 1) -> asc.LocalTensor:
        tile: asc.LocalTensor = self._queue.alloc_tensor(self.dtype)
        params = asc.DataCopyExtParams(rows, length * self.dtype.sizeof())
        asc.data_copy_pad(tile, self._gm[offset], params, asc.DataCopyPadExtParams(self.dtype))
        self._queue.enque(tile)
        arrived: asc.LocalTensor = self._queue.deque(self.dtype)
        return arrived

    def free(self, tile: asc.LocalTensor) -> None:
        self._queue.free_tensor(tile)


class TileWriter(_Port):
    """Takes rows out to GM."""

    def __init__(self, pipe: asc.TPipe, pointer: asc.GlobalAddress, tile: int, depth: int = 2) -> None:
        super().__init__(pipe, asc.TPosition.VECOUT, pointer, tile, depth)

    def take(self) -> asc.LocalTensor:
        tile: asc.LocalTensor = self._queue.alloc_tensor(self.dtype)
        return tile

    def store(self, tile: asc.LocalTensor, offset: int, length: int, rows: int = 1) -> None:
        self._queue.enque(tile)
        tile = self._queue.deque(self.dtype)
        asc.data_copy_pad(self._gm[offset], tile, asc.DataCopyExtParams(rows, length * self.dtype.sizeof()))
        self._queue.free_tensor(tile)


def map_tiles(
    function: Callable[[asc.LocalTensor, asc.LocalTensor, int, asc.LocalTensor], object],
    x: asc.GlobalAddress,
    y: asc.GlobalAddress,
    total: int,
    tile: int,
    scratch_bytes: int,
) -> None:
    """An element-wise kernel: it calls `function(y_tile, x_tile, count, scratch)` for each of this block's tiles."""
    pipe = asc.TPipe()
    source = TileReader(pipe, x, tile)
    target = TileWriter(pipe, y, tile)
    scratch = scratch_tensor(pipe, asc.uint8, scratch_bytes)
    for start, count in own_tiles(total, tile, 32):
        x_local = source.load(start, count)
        y_local = target.take()
        function(y_local, x_local, count, scratch)
        source.free(x_local)
        target.store(y_local, start, count)
