"""The elements of a tensor that a library function reads or writes."""

import math
from typing import NamedTuple

from ascemu.emulator.hardware.architecture import UB
from ascemu.emulator.hardware.dtypes import DataType, uint8
from ascemu.emulator.isa.instruction import Operand
from ascemu.lang.adv._checks import Extent
from ascemu.lang.memory.tensor import LocalTensor


class Layout(NamedTuple):
    """An array in a tensor. `pitch` is the elements from one row of the last axis to the next, `first` to the first."""

    dtype: DataType
    shape: tuple[int, ...]
    pitch: int
    first: int = 0

    def operand(self, access: int) -> Operand:
        size, stored = self.dtype.numpy.itemsize, (*self.shape[:-1], self.pitch)
        strides = [size * math.prod(stored[axis + 1 :]) for axis in range(len(stored))]
        return Operand(access, UB, self.dtype, self.shape, strides, offset=self.first * size)


class TensorLanes(NamedTuple):
    tensor: LocalTensor
    layout: Layout

    @property
    def extent(self) -> Extent:
        dtype, shape, pitch, first = self.layout
        return self.tensor, (first + (math.prod(shape[:-1]) - 1) * pitch + shape[-1]) * dtype.numpy.itemsize


def lanes(tensor: LocalTensor, *shape: int, pitch: int | None = None, first: int = 0) -> TensorLanes:
    return TensorLanes(tensor, Layout(tensor.dtype, shape, pitch or shape[-1], first))


def span(tensor: LocalTensor, size_bytes: int) -> TensorLanes:
    """The first bytes of a tensor of any type."""
    return TensorLanes(tensor, Layout(uint8, (size_bytes,), size_bytes))
