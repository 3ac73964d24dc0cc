"""Pointers and tensors."""

import math
from collections.abc import Sequence
from typing import Any, NoReturn, TypeVar

from ascemu.emulator.block import Block
from ascemu.emulator.checks.operands import memory_map, require_bound
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.diagnostics.findings import ERROR, NOTE, WARNING, Detail
from ascemu.emulator.hardware import architecture as arch
from ascemu.emulator.hardware.architecture import round_up
from ascemu.emulator.hardware.dtypes import DataType, uint8
from ascemu.emulator.memory.tensor import NO_BUFFER, MemoryRange, Tensor
from ascemu.lang.calling.expect import expect, member, whole
from ascemu.lang.calling.mistakes import mismatch
from ascemu.lang.calling.origin import here
from ascemu.lang.calling.positions import local_space
from ascemu.lang.enums import CacheMode, CacheRwMode, DataFormat, Hardware, TPosition

__all__ = [
    "BaseTensor",
    "GlobalAddress",
    "GlobalTensor",
    "LocalMemAllocator",
    "LocalTensor",
    "ShapeInfo",
    "get_shape_size",
]

Self = TypeVar("Self", bound="BaseTensor")


class GlobalAddress:
    """A typed pointer into GM. Adding to it advances by elements."""

    __slots__ = ("address", "buffer", "dtype")

    def __init__(self, buffer: MemoryRange, address: int, dtype: DataType) -> None:
        self.buffer = buffer
        self.address = address
        self.dtype = dtype

    def __add__(self, elements: int) -> "GlobalAddress":
        offset = whole("a pointer's +", "its offset", elements) * self.dtype.bits >> 3
        return GlobalAddress(self.buffer, self.address + offset, self.dtype)

    __radd__ = __add__

    def __sub__(self, elements: int) -> "GlobalAddress":
        return self + -whole("a pointer's -", "its offset", elements)

    def cast(self, dtype: DataType) -> "GlobalAddress":
        """The same address, as a pointer to another type."""
        return GlobalAddress(self.buffer, self.address, expect("cast", "dtype", dtype, DataType))


class ShapeInfo:
    """A shape that travels with a tensor. Only library functions read it."""

    def __init__(
        self,
        shape: Sequence[int] = (),
        original_shape: Sequence[int] | None = None,
        data_format: DataFormat = DataFormat.ND,
    ) -> None:
        self.dims = tuple(map(int, shape))
        self.original_dims = self.dims if original_shape is None else tuple(map(int, original_shape))
        self.data_format = data_format

    def shape(self, dim: int) -> int:
        return self.dims[dim]

    def original_shape(self, dim: int) -> int:
        return self.original_dims[dim]


def get_shape_size(shape_info: ShapeInfo) -> int:
    return math.prod(shape_info.dims)


class BaseTensor(Tensor):
    """`t[i]` and `t[i:]` are both views that start at element i."""

    shape: tuple[int, ...] | None = None

    def __getitem__(self: Self, index: int | slice) -> Self:
        if isinstance(index, slice):
            index = _start_of(index)
        if not isinstance(index, int):
            index = whole("a tensor's subscript", "its start", index)
        view: Self = view_of(self, index * self.dtype.bits >> 3, here(False)[1] if self.place else self.site)
        return view

    def __setitem__(self, index: object, value: object) -> NoReturn:
        message = "t[i] is a view that starts at element i, and cannot be assigned to"
        raise Fault("bad-argument", message, "write one element with set_value, or many with duplicate or data_copy")

    def __iter__(self) -> Any:
        raise Fault("bad-argument", "a tensor cannot be iterated over: read its elements with get_value")

    def reinterpret_cast(self: Self, dtype: DataType) -> Self:
        view = self[0]
        view.dtype = expect("reinterpret_cast", "dtype", dtype, DataType)
        return view

    def get_value(self, index: int = 0, *, offset: int = 0) -> Any:
        """One element, read by the scalar unit. A GlobalTensor's argument is called `offset`."""
        block, site = here(False)
        if offset or not isinstance(index, int):
            index = whole("get_value", "index", index) + whole("get_value", "offset", offset)
        return self._access(block, index, None, site).item()

    __call__ = get_value

    def set_value(self, index: int = 0, value: Any = None, *, offset: int = 0) -> None:
        block, site = here(False)
        if value is None:
            raise Fault("bad-argument", "set_value needs an index and a value")
        if offset or not isinstance(index, int):
            index = whole("set_value", "index", index) + whole("set_value", "offset", offset)
        if not isinstance(value, (int, float)) and (not hasattr(value, "__float__") or getattr(value, "ndim", 0) != 0):
            raise mismatch("set_value", "value", float, value)
        self._access(block, index, value, site)

    def _access(self, block: Block, index: int, value: Any, site: int) -> Any:
        """A library function's accesses, which have its caller's site, are not summarised."""
        is_plain = not block.site and self.room >= 0 and (index >= 0 or not self.place)
        key = (site, self.buffer, self.address + self.room, self.dtype, value is None) if is_plain else None
        operations, block.operations = block.operations, 0
        return block.scalar_runs.access(self, index, value, site, key, operations)

    def get_shape_info(self) -> ShapeInfo:
        return self.shape_info or ShapeInfo()

    def set_shape_info(self, shape_info: ShapeInfo) -> None:
        self.shape_info = shape_info


class GlobalTensor(BaseTensor):
    """A view of GM. It may reach to the end of its allocation, whatever size it was given."""

    def __init__(self, dtype: DataType = uint8) -> None:
        site = here()[1]
        if isinstance(dtype, GlobalAddress):
            raise Fault(
                "bad-argument", "GlobalTensor is not constructed from a pointer", "call set_global_buffer on it"
            )
        self.bind(NO_BUFFER, expect("GlobalTensor", "dtype", dtype, DataType), 0, 0, site, site)

    def set_global_buffer(self, buffer: GlobalAddress, buffer_size: int | None = None) -> None:
        site = here()[1]
        if not isinstance(buffer, GlobalAddress):
            raise mismatch("set_global_buffer", "buffer", GlobalAddress, buffer)
        if buffer_size is not None:
            buffer_size = whole("set_global_buffer", "buffer_size", buffer_size)
        self.point(buffer.buffer, buffer.dtype, buffer.address, buffer.buffer.end, site, site)
        self.size_bytes = None if buffer_size is None else buffer_size * self.dtype.bits >> 3

    def get_phy_addr(self, offset: int = 0) -> GlobalAddress:
        return GlobalAddress(self.buffer, self.address, self.dtype) + offset

    def get_size(self) -> int:
        if self.size_bytes is not None:
            return (self.size_bytes << 3) // self.dtype.bits
        block, site = here()
        message = (
            f"GetSize is undefined: the tensor was given no size at {sites.location(self.site)}. Here it returns 0"
        )
        block.report("uninitialized", ERROR, (site, self.site), Detail(message, "pass the length to SetGlobalBuffer"))
        return 0

    def set_l2_cache_hint(
        self, mode: CacheMode = CacheMode.CACHE_MODE_NORMAL, rw_mode: CacheRwMode = CacheRwMode.RW
    ) -> None:
        mode = member("set_l2_cache_hint", "mode", mode, CacheMode)
        rw_mode = member("set_l2_cache_hint", "rw_mode", rw_mode, CacheRwMode)
        if mode not in (CacheMode.CACHE_MODE_NORMAL, CacheMode.CACHE_MODE_DISABLE):
            block, site = here()
            block.report("not-modelled", NOTE, (site,), f"L2 treats {mode.name} as CACHE_MODE_NORMAL here")
        if rw_mode & CacheRwMode.READ:
            self.l2_reads = mode != CacheMode.CACHE_MODE_DISABLE
        if rw_mode & CacheRwMode.WRITE:
            self.l2_writes = mode != CacheMode.CACHE_MODE_DISABLE


class LocalTensor(BaseTensor):
    """A view of a local memory. With a position it is a static tensor of `tile_size` elements at byte `addr`."""

    def __init__(
        self, dtype: DataType = uint8, pos: TPosition | None = None, addr: int = 0, tile_size: int | None = None
    ) -> None:
        block, site = here()
        expect("LocalTensor", "dtype", dtype, DataType)
        if pos is None and tile_size is None and not addr:
            self.bind(NO_BUFFER, dtype, 0, 0, site, site)
            return
        position = TPosition.VECIN if pos is None else member("LocalTensor", "pos", pos, TPosition)
        space, start = local_space(position), whole("LocalTensor", "addr", addr)
        tile_size = 0 if tile_size is None else whole("LocalTensor", "tile_size", tile_size)
        capacity = block.chip.capacity(space)
        end = start + (tile_size * dtype.bits + 7 >> 3) if tile_size else capacity
        if not 0 <= start <= end <= capacity:
            memory = arch.SPACE_NAMES[space]
            raise Fault(
                "capacity",
                f"bytes [{start}, {end}) do not fit: {memory} holds {capacity}.{memory_map(block, space)}",
                "use smaller tiles or fewer buffers",
            )
        if tile_size:
            block.trace.buffers.setdefault((space, start, end), site)
        limit = min(start + round_up(end - start, arch.ALIGNMENT[space] if space != arch.UB else 32), capacity)
        self.bind(MemoryRange(space, start, limit, site, position=position), dtype, start, limit, site, site)
        self.size_bytes = end - start if tile_size else None

    def get_length(self) -> int:
        """The size in bytes."""
        return max(self.room if self.size_bytes is None else self.size_bytes, 0)

    def get_size(self) -> int:
        return (self.get_length() << 3) // self.dtype.bits

    def set_size(self, size: int = 0) -> None:
        self.set_buffer_len(whole("set_size", "size", size) * self.dtype.bits >> 3)

    def set_buffer_len(self, data_len: int) -> None:
        self.size_bytes = whole("set_buffer_len", "data_len", data_len)

    def get_phy_addr(self, offset: int = 0) -> int:
        """The byte address within the tensor's memory."""
        return self.address + (whole("get_phy_addr", "offset", offset) * self.dtype.bits >> 3)

    def get_position(self) -> int:
        return int(self.buffer.position)

    def get_user_tag(self) -> int:
        return self.buffer.user_tag

    def set_user_tag(self, tag: int = 0) -> None:
        require_bound("SetUserTag", self)
        self.buffer.user_tag = tag

    def set_addr_with_offset(self, src: "LocalTensor", offset: int) -> None:
        view = expect("set_addr_with_offset", "src", src, LocalTensor)[offset]
        self.point(view.buffer, self.dtype, view.address, view.end, view.site, view.site)

    def print(self, data_len: int | None = None) -> None:
        """Prints the elements as they stand, as CPU debugging does. It is not an access."""
        print(*self._elements(data_len))

    def to_file(self, file_name: str) -> None:
        self._elements(None).tofile(file_name)

    def _elements(self, count: int | None) -> Any:
        require_bound("Print", self)
        memory = here()[0].core.memories[self.space].bytes[self.address :]
        return memory[: self.get_length() if count is None else count * self.dtype.bits >> 3].view(self.dtype.numpy)


def _start_of(part: slice) -> Any:
    if part.stop is not None or part.step is not None:
        raise Fault("bad-argument", "a tensor's slice has only a start: write t[start:], and pass the length")
    return part.start or 0


def view_of(base: Tensor, offset_bytes: int, site: int) -> Any:
    """A tensor of the same class that starts further on."""
    kind = type(base)  # compiled code is quicker to make a class that it is given by name
    view = LocalTensor.__new__(LocalTensor) if kind is LocalTensor else kind.__new__(kind)
    Tensor.follow(view, base, offset_bytes)  # through the class, which spares compiled code a search for overrides
    view.site = site
    return view


def tensor_in(buffer: MemoryRange, dtype: DataType, site: int) -> LocalTensor:
    """A tensor over all of a buffer."""
    tensor = LocalTensor.__new__(LocalTensor)
    Tensor.cover(tensor, buffer, dtype, site)
    return tensor


def tensor_within(
    block: Block, buffer: MemoryRange, dtype: DataType, offset: int, count: int, site: int
) -> LocalTensor:
    """A tensor of `count` elements, `offset` bytes into a buffer."""
    start, size_bytes = buffer.start + offset, count * dtype.bits + 7 >> 3
    if not buffer.start <= start <= start + size_bytes <= buffer.end:
        message = (
            f"bytes [{offset}, {offset + size_bytes}) lie outside the buffer, which has {buffer.end - buffer.start}"
        )
        # The card makes the view all the same, and an access that leaves the buffer draws an error of its own.
        block.report("out-of-bounds", WARNING, (site, buffer.site), Detail(message, "give the buffer more bytes"))
    tensor = LocalTensor.__new__(LocalTensor)
    tensor.bind(buffer, dtype, start, min(start + round_up(size_bytes), buffer.end), site, site)
    tensor.size_bytes = size_bytes
    block.trace.buffers.setdefault((buffer.space, start, start + size_bytes), site)
    return tensor


class LocalMemAllocator:
    """Makes static tensors one after another from address 0."""

    def __init__(self, hard: Hardware = Hardware.UB) -> None:
        self._space = int(hard)
        self._next = 0

    def get_cur_addr(self) -> int:
        return self._next

    def alloc(self, pos: TPosition, data_type: DataType, tile_size: int) -> LocalTensor:
        if local_space(member("alloc", "pos", pos, TPosition)) != self._space:
            raise Fault(
                "bad-argument", f"{TPosition(pos).name} is not in this allocator's {Hardware(self._space).name}"
            )
        tensor = LocalTensor(data_type, pos, self._next, tile_size)
        self._next += round_up(int(tile_size) * data_type.bits + 7 >> 3)
        return tensor
