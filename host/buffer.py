"""What arrays in a device's GM share with arrays in pinned host memory."""

from __future__ import annotations

import copy
import math
import operator
from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.hardware.dtypes import Array, DataType
from ascemu.emulator.memory.allocations import Allocation
from ascemu.emulator.memory.tensor import FREED
from ascemu.host._validate import whole
from ascemu.host.base_device import BaseDevice
from ascemu.host.heap import MemoryLease
from ascemu.host.turns import takes_turn

_B = TypeVar("_B", bound="BaseBuffer")

Shape = int | Iterable[int]


def as_shape(shape: Shape, least: int = 1) -> tuple[int, ...]:
    return tuple(whole("each extent of a shape", n, least) for n in (shape if isinstance(shape, Iterable) else [shape]))


def as_dtype(dtype: Any) -> np.dtype[Any]:
    if dtype is None:
        raise UsageError("a buffer needs an element type, such as np.float32, not None")
    plain = dtype.numpy if isinstance(dtype, DataType) else np.dtype(dtype)
    if plain.hasobject or plain.kind in "SU" or not plain.itemsize or not plain.isnative:
        raise UsageError(f"a buffer holds numbers in the machine's byte order, not {plain}")
    return plain


class BaseBuffer:
    """A C-contiguous array that starts `offset` bytes into an allocation."""

    #: Whether the memory is the device's, and not the host's.
    in_gm = False
    #: Whether a copy to or from it can run while the host goes on.
    pinned = True

    def __init__(
        self,
        device: BaseDevice,
        allocation: Allocation,
        lease: MemoryLease,
        shape: tuple[int, ...],
        dtype: Any,
        offset: int = 0,
    ) -> None:
        self.device = device
        self.allocation = allocation
        self.lease = lease
        self.shape = shape
        self.dtype = as_dtype(dtype)
        self.offset = offset

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def address(self) -> int:
        return self.allocation.start + self.offset

    @property
    def raw(self) -> Array:
        """The memory itself, for the emulator's own use: nothing checks or times an access to it."""
        self.device.turns.require_own_process()
        return self.allocation.bytes[self.offset : self.offset + self.nbytes].view(self.dtype).reshape(self.shape)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a buffer with no dimensions has no length")
        return self.shape[0]

    def __repr__(self) -> str:
        return f"{type(self).__name__}(shape={self.shape}, dtype={self.dtype}, address={self.address:#x})"

    def _rows(self: _B, index: int | slice) -> _B:
        """A view of one row, or of consecutive ones."""
        rows = range(len(self))
        if isinstance(index, slice):
            if rows[index].step != 1:
                raise UsageError("a view of a buffer is contiguous, so its step must be 1")
            first, shape = rows[index].start, (len(rows[index]), *self.shape[1:])
        elif not -len(rows) <= index < len(rows):
            raise IndexError(f"index {index} is outside a buffer of shape {self.shape}")
        else:
            first, shape = rows[operator.index(index)], self.shape[1:]
        view = copy.copy(self)
        view.shape, view.offset = shape, self.offset + first * math.prod(self.shape[1:]) * self.dtype.itemsize
        return view

    def view(self: _B, dtype: Any, shape: Shape | None = None) -> _B:
        """The same memory as another type: all of it, flat, or as much of its start as `shape` takes."""
        view = copy.copy(self)
        view.dtype = as_dtype(dtype)
        view.shape = (self.nbytes // view.dtype.itemsize,) if shape is None else as_shape(shape, 0)
        if view.nbytes > self.nbytes or (shape is None and view.nbytes != self.nbytes):
            raise UsageError(f"{self.nbytes} bytes cannot be viewed as {shape or 'a whole number'} of {view.dtype}")
        return view

    @takes_turn
    def free(self) -> None:
        """Free the memory now, without waiting for any stream. Otherwise it goes when Python drops the buffer."""
        if self.allocation.state != FREED and (
            self.lease.owned is not self.allocation or self.nbytes != self.allocation.size_bytes
        ):
            raise UsageError("only a whole buffer can be freed, not a part of one or a block of a pool or allocator")
        self.device.heap.free(self.allocation, sites.caller())

    def check_alive(self, site: int) -> None:
        """The host names this buffer in a copy, or accesses it."""
        if self.allocation.state == FREED:
            raise UsageError(f"this buffer was freed at {sites.describe(self.allocation.changed_at)}")
        self.check_lease(site)

    def check_lease(self, site: int) -> None:
        if self.lease.how_ended:
            self.device.hazards.report_stale(self.allocation, self.lease.how_ended, self.lease.ended_at, site)
