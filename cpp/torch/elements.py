"""Where the elements of an npu tensor lie in GM."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ascemu.cpp.torch.card import Card
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.memory import intervals
from ascemu.emulator.memory.intervals import Runs
from ascemu.emulator.streams.order import Mode, RangeAccess
from ascemu.host.unwritten import unwritten


def extent(tensor: Any) -> int:
    """The elements from a tensor's first to its last, with those that it steps over."""
    steps = zip(tensor.shape, tensor.stride(), strict=True)
    return int(tensor.numel() and 1 + sum((size - 1) * stride for size, stride in steps))


def is_dense(tensor: Any) -> bool:
    """Whether its elements fill their extent once, in any order."""
    return bool(tensor.is_contiguous() or torch.ops.aten.is_non_overlapping_and_dense.default(tensor))


def _runs(shape: Sequence[int], strides: Sequence[int], item_bytes: int) -> Runs:
    length, starts = 1, np.zeros(1, np.int64)
    for stride, size in sorted(zip(strides, shape, strict=True)):
        if stride <= length and len(starts) == 1:
            length += (size - 1) * stride
        else:
            starts = (np.arange(size)[:, None] * stride + starts).ravel()
    return intervals.merged(starts * item_bytes, (starts + length) * item_bytes)


class TensorElements:
    """Of a tensor that has some. It does not keep the tensor alive."""

    def __init__(self, card: Card, tensor: Any) -> None:
        self._machine = card.device.machine
        self._shape, self._strides, self._dtype = tensor.shape, tensor.stride(), tensor.dtype
        self._is_conj, self._is_neg = tensor.is_conj(), tensor.is_neg()
        #: From the first to the last.
        self.buffer = card.buffer(tensor.const_data_ptr(), extent(tensor) * tensor.element_size())
        self.allocation = self.buffer.allocation

    @functools.cached_property
    def runs(self) -> Runs:
        """Their bytes, counted from the allocation's start."""
        return _runs(self._shape, self._strides, self._dtype.itemsize).shifted(self.buffer.offset)

    def access(self, mode: Mode, site: int) -> RangeAccess:
        starts, ends = self.runs.shifted(self.allocation.start)
        return RangeAccess(mode, site, list(zip(starts.tolist(), ends.tolist(), strict=True)))

    def unwritten(self) -> Runs:
        start = self.buffer.offset
        missing = unwritten(self._machine, self.allocation, start, start + self.buffer.nbytes)
        return intervals.intersection(missing, self.runs) if missing.size else missing

    @property
    def has_values(self) -> bool:
        """Always, except in timing-only mode."""
        return not self._machine.gm.skipped.overlaps(self.buffer.address, self.buffer.address + self.buffer.nbytes)

    def on_cpu(self, data: Array | None = None) -> Any:
        """A CPU tensor over the same memory, or over a copy of its bytes."""
        flat = torch.frombuffer(self.buffer.raw if data is None else data, dtype=self._dtype)
        tensor = flat.as_strided(self._shape, self._strides)
        tensor = tensor.conj() if self._is_conj else tensor
        return tensor._neg_view() if self._is_neg else tensor

    def perturbed(self) -> Any:
        """A CPU copy in which each unwritten byte is inverted."""
        data = self.buffer.raw.copy()
        edges = np.zeros(len(data) + 1, np.int8)
        starts, ends = self.unwritten().shifted(-self.buffer.offset)
        edges[starts], edges[ends] = -1, 1
        return self.on_cpu(data ^ np.cumsum(edges[:-1], dtype=np.int8).view(np.uint8))

    def mark_written(self, site: int, has_values: bool, garbage: Array | None) -> None:
        """`garbage` is true for each element that came from unwritten ones."""
        written, machine, buffer = self.allocation.written, self._machine, self.buffer
        if not written.complete:
            written.add(self.runs)
        if garbage is not None and garbage.any():
            size = self._dtype.itemsize
            starts = buffer.offset + size * (np.argwhere(garbage) @ np.array(self._strides, np.int64))
            written.remove(intervals.merged(starts, starts + size), site)
        if not machine.values and (not has_values or self.runs.size == buffer.nbytes):
            machine.gm.skipped.mark(buffer.address, buffer.address + buffer.nbytes, not has_values)
        machine.memory_system.invalidate(buffer.address, buffer.address + buffer.nbytes)
