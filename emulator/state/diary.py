"""What a launch keeps, beyond its trace and its log of GM, so that it can be explained afterwards.

That is little: the scalars of its instructions, what the scalar unit stored, what its tensors were, and its inputs.
"""

from collections import deque
from collections.abc import Sequence
from typing import Any, Final, NamedTuple

import numpy as np

from ascemu.emulator.hardware.architecture import UB
from ascemu.emulator.hardware.dtypes import Array, DataType
from ascemu.emulator.memory.allocations import Allocation, GlobalMemory
from ascemu.emulator.memory.tensor import Tensor
from ascemu.emulator.state.core import Core

#: An ordinary launch keeps so many bytes of inputs, and so many of everything else. Its device keeps its latest.
INPUT_BYTES: Final = 512 << 10
NOTE_BYTES: Final = 2 << 20
DEVICE_BYTES: Final = 3 << 20
#: On a device that is to explain, the limit for each of those.
FULL_BYTES: Final = 2 << 30
_NOTE_SIZE: Final = 200  # roughly, with the objects that it holds
_OTHER_BYTES: Final = 16 << 20  # the largest allocation that is kept although it is no argument


class Argument(NamedTuple):
    """A pointer that a kernel is given. C++ may give no more than its address: then it has no `dtype` or `shape`."""

    name: str
    allocation: Allocation
    start: int
    end: int
    dtype: np.dtype[Any] | None = None
    shape: tuple[int, ...] | None = None


class Label(NamedTuple):
    """What a tensor was: its type, how far into its buffer it began, and the sites that made it."""

    dtype: DataType
    offset: int
    site: int
    root: int

    @classmethod
    def of(cls, tensor: Tensor) -> "Label":
        return cls(tensor.dtype, tensor.address - tensor.buffer.start, tensor.site, tensor.root)


#: The fields of a `Label`. Every instruction at a new address needs some, and a plain tuple is much quicker to make.
LabelFields = tuple[DataType, int, int, int]


class Kept(NamedTuple):
    """Bytes of GM as the launch found them."""

    allocation: Allocation
    start: int
    data: Array


class Diaries:
    """A device's diaries. Unless they `are_full`, they are small and the older ones are dropped."""

    def __init__(self, are_full: bool) -> None:
        self.are_full = are_full
        self._kept: deque[Diary] = deque()
        self._size_bytes = 0

    def add(self, diary: "Diary") -> None:
        self._kept.append(diary)
        self._size_bytes += diary.size_bytes
        while len(self._kept) > 1 and self._size_bytes > (FULL_BYTES if self.are_full else DEVICE_BYTES):
            oldest = self._kept.popleft()
            self._size_bytes -= oldest.size_bytes
            oldest.drop()


class Diary:
    """`notes` has a block's index, an instruction's seq, the block's seq when that took effect, and its arguments.

    It lists only instructions that have arguments or were held. Blocks add to it directly.
    """

    def __init__(self, diaries: Diaries, arguments: Sequence[Argument]) -> None:
        self._diaries = diaries
        self._room = FULL_BYTES if diaries.are_full else NOTE_BYTES
        self.arguments = arguments
        self.has_room = True
        self.most_notes = self._room // _NOTE_SIZE
        self.notes: list[tuple[int, int, int, tuple[Any, ...]]] = []
        #: The tensors that each line first gave to each operation, and to the scalar unit.
        self.labels: dict[int, dict[int, list[LabelFields]]] = {}
        self.scalar_labels: dict[int, tuple[Label, int]] = {}  # with the start of the buffer
        self.ub_stores: list[tuple[int, int, int, bytes]] = []  # block, seq, address and data
        self.gm_stores: dict[int, tuple[int, bytes]] = {}  # address and data, by the first entry in the log
        self.cores: list[Core] = []  # by block
        self.inputs: list[Kept] = []
        self.unfilled: set[Allocation] = set()  # arguments that were not all written when it began
        self.started = self.ended = self.size_bytes = 0
        self.is_dropped = False

    @property
    def is_whole(self) -> bool:
        return self.has_room and len(self.notes) < self.most_notes

    def open(self, cycle: int, gm: GlobalMemory, keeps_inputs: bool) -> None:
        """Copies the arguments that there is room for, the written and the small ones first."""
        self.started = cycle
        ranges = {(each.allocation, each.start, each.end): None for each in self.arguments}
        self.unfilled = {allocation for allocation, _, _ in ranges if not allocation.written.complete}
        if not keeps_inputs:
            return
        room = FULL_BYTES if self._diaries.are_full else INPUT_BYTES
        wanted = sorted(ranges, key=lambda each: (each[0] in self.unfilled, each[2] - each[1]))
        if self._diaries.are_full:  # A kernel may reach others, through a list of tensors.
            others = ((each, each.start, each.end) for each in gm.live() if each.size_bytes <= _OTHER_BYTES)
            wanted += [each for each in others if each not in ranges and each[0].written.complete]
        for allocation, start, end in wanted:
            if 0 < end - start <= room and allocation.is_there:
                self.inputs.append(Kept(allocation, start, gm.arena.bytes[start:end].copy()))
                room -= end - start
                self.size_bytes += end - start

    def label(self, site: int, code: int, tensors: list[LabelFields]) -> None:
        self.labels.setdefault(site, {})[code] = tensors
        self.size_bytes += 2 * _NOTE_SIZE

    def labels_of(self, site: int, code: int) -> list[Label]:
        return [Label(*fields) for fields in self.labels[site][code]]

    def label_scalar(self, site: int, tensor: Tensor) -> None:
        self.scalar_labels[site] = Label.of(tensor), tensor.buffer.start

    def store_to_ub(self, block: int, seq: int, site: int, start: int, end: int, tensor: Tensor) -> None:
        if site not in self.scalar_labels:
            self.label_scalar(site, tensor)
        if self._takes(end - start):
            self.ub_stores.append((block, seq, start, self.cores[block].memories[UB].bytes[start:end].tobytes()))

    def store_to_gm(self, entry: int, address: int, data: bytes | memoryview) -> None:
        if self._takes(len(data)):
            self.gm_stores[entry] = address, bytes(data)

    def _takes(self, size_bytes: int) -> bool:
        self._room -= size_bytes + _NOTE_SIZE
        self.has_room = self._room >= 0
        self.size_bytes += (size_bytes + _NOTE_SIZE) * self.has_room
        return self.has_room

    def close(self, cycle: int) -> None:
        self.ended = cycle
        if not self.is_whole:
            self.has_room = False
            self._clear()
        self.size_bytes += len(self.notes) * _NOTE_SIZE
        self._diaries.add(self)

    def drop(self) -> None:
        self.is_dropped = True
        self._clear()

    def _clear(self) -> None:
        for kept in (self.notes, self.labels, self.scalar_labels, self.ub_stores, self.gm_stores, self.cores):
            kept.clear()
        self.inputs, self.size_bytes = [], 0
