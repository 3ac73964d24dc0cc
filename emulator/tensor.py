"""Tensors as the engine sees them: an address in a buffer, and how far they may reach."""

from typing import Final

from ascemu.emulator import sites
from ascemu.emulator.architecture import GM, SPACE_NAMES
from ascemu.emulator.dtypes import DataType

USABLE: Final = 0
FREED: Final = 1
QUEUED: Final = 2
UNBOUND: Final = 3


class Buffer:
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


NO_BUFFER: Final = Buffer(GM, 0, 0, sites.UNKNOWN, UNBOUND)


class Tensor:
    """A typed view of a buffer. A local address counts from the start of its memory, a GM address from the arena's.

    `room` is the bytes from the address to the tensor's end, or -1 if the address lies before its buffer. `place`
    is the local address and memory as one number, 0 in GM. `site` made this view, and `root` the tensor it is of.
    """

    __slots__ = ("address", "buffer", "dtype", "place", "room", "root", "site")

    #: Whether reads and writes of this GM tensor go through L2.
    l2_reads = True
    l2_writes = True

    address: int
    buffer: Buffer
    dtype: DataType
    place: int
    room: int
    root: int
    site: int

    def bind(self, buffer: Buffer, dtype: DataType, address: int, end: int, site: int, root: int) -> None:
        self.buffer = buffer
        self.dtype = dtype
        self.address = address
        self.room = end - address if address >= buffer.start else -1
        self.place = buffer.space and address << 3 | buffer.space
        self.site = site
        self.root = root

    def cover(self, buffer: Buffer, dtype: DataType, site: int) -> None:
        """Makes this a tensor over all of a local buffer."""
        self.buffer = buffer
        self.dtype = dtype
        self.address = buffer.start
        self.room = buffer.end - buffer.start
        self.place = buffer.start << 3 | buffer.space
        self.site = self.root = site

    def follow(self, base: "Tensor", offset_bytes: int) -> None:
        """Makes this a view of another tensor that starts further on."""
        end = base.address + base.room if base.room >= 0 else base.end
        self.bind(base.buffer, base.dtype, base.address + offset_bytes, end, base.site, base.root)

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
        return name or f"the {SPACE_NAMES[self.space]} tensor made at {sites.describe(self.root)}"
