"""Lists of tensors, as the framework lays them out in GM for an operator with a variable number of inputs.

In 64-bit words: the byte offset of the pointers; for each tensor, its number of dimensions and its
index as two halves of a word, then its shape; and the pointers. The first index may hold the count.
"""

from __future__ import annotations

import math
from typing import Final

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware.dtypes import DataType, float32, uint64
from ascemu.lang.calling.origin import here
from ascemu.lang.memory.tensor import GlobalAddress, GlobalTensor
from ascemu.lang.values.numbers import Int32, Int64

__all__ = ["ListTensorDesc", "TensorDesc"]

UNCHECKED: Final = 0xFFFF_FFFF
_WORD: Final = 8
_ADDRESS_SPACE: Final = 1 << 45  # a C++ program's pointers have higher bits, for where it maps the device's memory


def _ranks(address: int, pointers: int, count: int) -> list[int]:
    """Each tensor's rank, if that many shapes end where the pointers begin. The card does not look, so it is free."""
    words = here()[0].machine.arena.bytes[address : address + pointers * _WORD].view("u8")
    ranks: list[int] = []
    at = 1
    while at < pointers:
        ranks.append(int(words[at]) & UNCHECKED)
        at += 1 + ranks[-1]
    return ranks if (at, len(ranks)) == (pointers, count) else []


class TensorDesc:
    """One tensor of a list: `ListTensorDesc.get_desc` fills it in."""

    def __init__(self, dtype: DataType = float32) -> None:
        self.dtype = dtype
        self.shape_addr: object = None
        self.dims: tuple[int, ...] = ()
        self._index = 0
        self._pointer: GlobalAddress | None = None

    def set_shape_addr(self, shape_ptr: object) -> None:
        """Names the array in which C++ keeps the shape. Python reads the shape with `get_shape`."""
        self.shape_addr = shape_ptr

    def get_dim(self) -> int:
        return Int64(len(self.dims))

    def get_index(self) -> int:
        return Int64(self._index)

    def get_shape(self, offset: int) -> int:
        if not 0 <= offset < len(self.dims):
            raise Fault("out-of-bounds", f"a shape of {len(self.dims)} dimensions has no dimension {offset}")
        return Int64(self.dims[offset])

    def get_data_ptr(self) -> GlobalAddress:
        if self._pointer is None:
            raise Fault("uninitialized", "this TensorDesc describes nothing yet", "pass it to get_desc first")
        return self._pointer

    def get_data_obj(self) -> GlobalTensor:
        """A tensor over the data. As in Ascend C, its `get_size` counts bytes."""
        tensor = GlobalTensor()
        tensor.set_global_buffer(self.get_data_ptr(), math.prod(self.dims) * self.dtype.sizeof())
        return tensor


class ListTensorDesc:
    """Reads the list at `data`. If both are given, `length` in bytes and the count `shape_size` are checked."""

    def __init__(self, data: GlobalAddress | None = None, length: int = UNCHECKED, shape_size: int = UNCHECKED) -> None:
        self._words = GlobalTensor()
        self._count = self._dim = self._pointers = 0
        self._ranks: list[int] = []
        if data is not None:
            self.init(data, length, shape_size)

    def init(self, data: GlobalAddress, length: int = UNCHECKED, shape_size: int = UNCHECKED) -> None:
        if not isinstance(data, GlobalAddress):
            raise Fault("bad-argument", f"a tensor list needs a pointer into GM, not {type(data).__name__}")
        words = self._words
        words.set_global_buffer(data.cast(uint64))
        offset = words.get_value(0)
        count, dim = divmod(words.get_value(1), 1 << 32)
        record, pointers = 1 + max(dim, 1), offset // _WORD
        valid = offset % _WORD == 0 and 1 + record <= pointers < words.room // _WORD
        if valid:
            count = count or (words.get_value(pointers - record) >> 32) + 1
            self._ranks = _ranks(data.address, pointers, count)
            has_shapes = pointers == 1 + count * record or bool(self._ranks)
            valid = has_shapes if dim else (pointers, words.get_value(2)) == (3, UNCHECKED)
        if not valid:
            raise Fault("bad-argument", f"this is not a tensor list: {dim} dimensions, and pointers at byte {offset}")
        actual = (offset + count * _WORD, count)
        if UNCHECKED not in (length & UNCHECKED, shape_size & UNCHECKED) and (length, shape_size) != actual:
            message = f"the list is {actual[0]} bytes and {count} tensors, not {length} bytes and {shape_size} tensors"
            raise Fault("bad-argument", message)
        self._count, self._dim, self._pointers = count, dim, pointers

    def get_size(self) -> int:
        """The number of tensors."""
        return Int32(self._count)

    def get_data_ptr(self, index: int, dtype: DataType) -> GlobalAddress:
        if not 0 <= index < self._count:
            raise Fault("out-of-bounds", f"a list of {self._count} tensors has no tensor {index}")
        address = self._words.get_value(self._pointers + index) % _ADDRESS_SPACE
        allocation = here()[0].machine.gm.find(address)
        if allocation is None:
            raise Fault("out-of-bounds", f"tensor {index} of the list points to {address:#x}, which is not in GM")
        return GlobalAddress(allocation, address, dtype)

    def get_desc(self, desc: TensorDesc, index: int) -> None:
        pointer = self.get_data_ptr(index, desc.dtype)
        if not self._dim:
            raise Fault("bad-argument", "this list holds pointers and no shapes", "use get_data_ptr")
        if others := [place for place, rank in enumerate(self._ranks[: index + 1]) if rank != self._dim]:
            message = (
                f"GetDesc reads every shape with the first tensor's {self._dim} dimensions, "
                f"but tensor {others[0]} of the list has {self._ranks[others[0]]}"
            )
            raise Fault("bad-argument", message, "give the tensors of a list one rank")
        first = 2 + index * (1 + self._dim)
        desc.dims = tuple(self._words.get_value(at) for at in range(first, first + self._dim))
        desc._index, desc._pointer = index, pointer
