"""Tensors as the engine sees them: an address in a buffer, and how far they may reach."""

from typing import Any, Final

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.hardware.architecture import GM, SPACE_NAMES
from ascemu.emulator.hardware.dtypes import DataType

USABLE: Final = 0
FREED: Final = 1
QUEUED: Final = 2
UNBOUND: Final = 3


class MemoryRange:
    """A range of one memory, made at `site`. `changed_at` is where `state` last changed."""

    __slots__ = ("changed_at", "end", "position", "site", "space", "start", "state", "user_tag")

    def __init__(self, space: int, start: int, end: int, site: int, state: int = USABLE, position: int = 0) -> None:
        self.space = space
        self.start = start
        self.end = end
        self.site = site
        self.state = state
        self.changed_at = site
        self.position = position  # the TPosition that the kernel named
        self.user_tag = 0


NO_BUFFER: Final = MemoryRange(GM, 0, 0, sites.UNKNOWN, UNBOUND)


class Tensor:
    """A typed view of a buffer. A local address counts from the start of its memory, a GM address from the arena's.

    `room` is the bytes from the address to the tensor's end, or -1 if the address lies before its buffer. `place`
    is the local address and memory as one number, 0 in GM. `site` made this view, and `root` the tensor it is of.
    """

    __slots__ = (
        "address",
        "buffer",
        "dtype",
        "l2_reads",
        "l2_writes",
        "place",
        "room",
        "root",
        "shape_info",
        "site",
        "size_bytes",
    )

    address: int
    buffer: MemoryRange
    dtype: DataType
    l2_reads: bool  # whether reads and writes of this GM tensor go through L2
    l2_writes: bool
    place: int
    room: int
    root: int
    shape_info: Any
    site: int
    size_bytes: int | None  # the size that the kernel gave it, where that is not `room`

    def bind(self, buffer: MemoryRange, dtype: DataType, address: int, end: int, site: int, root: int) -> None:
        """Sets up a new tensor."""
        self.l2_reads = self.l2_writes = True
        self.shape_info = self.size_bytes = None
        self.point(buffer, dtype, address, end, site, root)

    def point(self, buffer: MemoryRange, dtype: DataType, address: int, end: int, site: int, root: int) -> None:
        """Moves a tensor. It keeps its size, its shape and its cache modes."""
        self.buffer = buffer
        self.dtype = dtype
        self.address = address
        self.room = end - address if address >= buffer.start else -1
        self.place = address << 3 | buffer.space if buffer.space else 0
        self.site = site
        self.root = root

    def cover(self, buffer: MemoryRange, dtype: DataType, site: int) -> None:
        """Makes a new tensor one over all of a local buffer."""
        self.l2_reads = self.l2_writes = True
        self.shape_info = self.size_bytes = None
        self.buffer = buffer
        self.dtype = dtype
        self.address = buffer.start
        start, end = buffer.start, buffer.end
        self.room = end - start
        self.place = start << 3 | buffer.space
        self.site = self.root = site

    def follow(self, base: "Tensor", offset_bytes: int) -> None:
        """Makes a new tensor a view of another that starts further on."""
        buffer, address = base.buffer, base.address + offset_bytes
        self.buffer = buffer
        self.dtype = base.dtype
        self.address = address
        if address < buffer.start:
            self.room = -1
        else:
            self.room = base.room - offset_bytes if base.room >= 0 else base.end - address
        self.place = address << 3 | buffer.space if buffer.space else 0
        self.site = base.site
        self.root = base.root
        self.l2_reads = base.l2_reads
        self.l2_writes = base.l2_writes
        self.shape_info = base.shape_info
        self.size_bytes = None if base.size_bytes is None else base.size_bytes - offset_bytes

    def shifted(self, offset_bytes: int) -> "Tensor":
        """A copy that starts further on, and stays there if the kernel rebinds this tensor."""
        copy = Tensor()
        copy.follow(self, offset_bytes)
        return copy

    @property
    def end(self) -> int:
        return self.address + self.room if self.address >= self.buffer.start else self.buffer.end

    @property
    def space(self) -> int:
        return self.buffer.space

    def describe(self) -> str:
        """A local tensor's name, as the user's source has it."""
        name = sites.assigned_name(self.site) or sites.assigned_name(self.root)
        return name or f"the {SPACE_NAMES[self.space]} tensor (made at {sites.describe(self.root)})"
