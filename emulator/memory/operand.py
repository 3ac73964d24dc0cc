"""Operands: the elements that an instruction touches in one tensor."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Final

import numpy as np

from ascemu.emulator.hardware.architecture import ALIGNMENT
from ascemu.emulator.hardware.dtypes import Array, DataType, uint8
from ascemu.emulator.memory import intervals

READ: Final = 1
WRITE: Final = 2
UPDATE: Final = READ | WRITE


class Operand:
    """The elements that an instruction touches in one tensor, as a strided array from that tensor's address.

    `strides` and `offset` are bytes and never negative; strides default to packed rows. `mask` is a boolean array
    that broadcasts to `shape`: lanes where it is false are neither read nor written, and the effect must leave them
    alone. `alignment` is what the tensor's address must be a multiple of, by default its memory's granule.
    """

    def __init__(
        self,
        access: int,
        space: int,
        dtype: DataType,
        shape: Sequence[int],
        strides: Sequence[int] | None = None,
        *,
        offset: int = 0,
        mask: Array | None = None,
        alignment: int | None = None,
    ) -> None:
        self.access = access
        self.reads = bool(access & READ)
        self.writes = bool(access & WRITE)
        self.space = space
        self.dtype = dtype.numpy
        self.shape = tuple(map(int, shape))
        size = self.dtype.itemsize
        packed = tuple(size * math.prod(self.shape[axis + 1 :]) for axis in range(len(self.shape)))
        self.strides = packed if strides is None else tuple(map(int, strides))
        self.offset = offset
        self.mask = mask
        self.alignment = alignment or ALIGNMENT[space]
        self.plain_bytes = self.dtype == np.uint8 and self.strides == (1,)
        #: The size of a lane, if the lanes simply follow each other from the tensor's address. Otherwise 0.
        self.step = size if self.strides == (size,) and mask is None and not offset else 0
        if mask is None:
            self.start = offset
            self.end = offset + size + sum((n - 1) * step for n, step in zip(self.shape, self.strides, strict=True))
            self.size_bytes = size * math.prod(self.shape)
            self.dense = self._bursts()[1] == self.end - self.start
        else:
            self.start, self.end = int(self.runs.starts[0]), int(self.runs.ends[-1])
            self.size_bytes = self.runs.size
            self.dense = len(self.runs.starts) == 1

    def _bursts(self) -> tuple[list[tuple[int, int]], int]:
        """The (stride, count) of the axes that leave gaps, and the length of the gapless piece that they repeat."""
        length = self.dtype.itemsize
        axes = []
        for stride, count in sorted(zip(self.strides, self.shape, strict=True)):
            if stride <= length:
                length += (count - 1) * stride
            elif count > 1:
                axes.append((stride, count))
        return axes, length

    @cached_property
    def rectangle(self) -> tuple[int, int, int]:
        """Its pitch, its rows and their length in bytes. All are 0 unless it is evenly spaced rows."""
        axes, length = self._bursts()
        return (axes[0][0], axes[0][1], length) if len(axes) == 1 and self.mask is None else (0, 0, 0)

    @cached_property
    def runs(self) -> intervals.Runs:
        """The bytes touched, counted from the tensor's address."""
        if self.mask is not None:
            starts = self.offsets()[np.broadcast_to(self.mask, self.shape)]
            return intervals.merged(starts, starts + self.dtype.itemsize)
        axes, length = self._bursts()
        starts = np.array([self.offset])
        for stride, count in axes:
            starts = (np.arange(count)[:, None] * stride + starts).ravel()
        return intervals.merged(starts, starts + length)

    def offsets(self) -> Array:
        """The byte offset of every lane."""
        total = np.full(self.shape, self.offset)
        for index, stride in zip(np.indices(self.shape, sparse=True), self.strides, strict=True):
            total += index * stride
        return total

    def view(self, memory: Array, address: int) -> Array:
        start = address + self.offset
        if self.plain_bytes:  # slicing is the quicker way
            return memory[start : start + self.shape[0]]
        return np.ndarray(self.shape, self.dtype, memory, start, self.strides)

    def byte_view(self, memory: Array, address: int) -> Array:
        """A view of a byte array with one more axis, for the bytes of each lane."""
        return np.ndarray(
            (*self.shape, self.dtype.itemsize), np.uint8, memory, address + self.offset, (*self.strides, 1)
        )


@lru_cache(maxsize=4096)
def packed(access: int, space: int, dtype: DataType, count: int) -> Operand:
    """`count` consecutive elements."""
    return Operand(access, space, dtype, (count,))


@lru_cache(maxsize=4096)
def rows(access: int, space: int, count: int, length: int, pitch: int) -> Operand:
    """`count` rows of `length` bytes that start `pitch` bytes apart."""
    return Operand(access, space, uint8, (count, length), (pitch, 1))


def shared_bytes(a: Operand, address_a: int, b: Operand, address_b: int) -> tuple[int, int] | None:
    """The first byte that two operands both touch and the end of the last, if there is one."""
    start = max(address_a + a.start, address_b + b.start)
    end = min(address_a + a.end, address_b + b.end)
    if start >= end:
        return None
    if a.dense and b.dense:
        return start, end
    both = intervals.intersection(a.runs.shifted(address_a), b.runs.shifted(address_b))
    return (int(both.starts[0]), int(both.ends[-1])) if len(both.starts) else None
