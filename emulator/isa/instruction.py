"""The instruction: the one definition that values, checks, time and the trace all follow from."""

import math
from collections.abc import Callable, Sequence
from enum import Enum
from functools import cached_property, lru_cache
from typing import Any, Final, NamedTuple, Protocol

import numpy as np

from ascemu.emulator.hardware.architecture import ALIGNMENT, GM, UB
from ascemu.emulator.hardware.chip import Chip
from ascemu.emulator.hardware.dtypes import Array, DataType, uint8
from ascemu.emulator.memory import intervals

READ: Final = 1
WRITE: Final = 2
UPDATE: Final = READ | WRITE
#: What a flow marks the lanes with that only fill out a block.
FILLER: Final = 2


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


class Timing(NamedTuple):
    """An instruction holds its pipe for `occupancy` cycles and completes `latency` later.

    `penalty` is the part of the occupancy that a better layout would avoid, such as bank conflicts.
    """

    occupancy: int
    latency: int = 0
    penalty: int = 0


class Cost(Protocol):
    def timing(self, chip: Chip, instruction: "Instruction", addresses: tuple[int, ...]) -> Timing:
        """The time on `chip`, given each local operand's address. It never depends on values."""


class Flow(Enum):
    """How unwritten bytes pass from sources to destinations."""

    LANES = "each destination lane comes from the same lane of every source"
    MOVE = "the effect only moves elements, so it can move their marks too"
    ANY = "every destination lane depends on every source lane"


#: Clears the marks of results that do not depend on their unwritten sources after all. It gets each operand's marks,
#: its address and its values (None where they were not computed), and then the run-time scalars.
Settle = Callable[[Sequence[Array], Sequence[int], Sequence[Array | None], Sequence[Any]], None]


def nothing(*_: object) -> None:
    """The effect of an instruction that only stands for accesses, and leaves every byte as it was."""


class Instruction:
    """An immutable plan, reusable at any address. Builders cache theirs, since the engine keys its work on identity.

    `effect(*views, *arguments)` gets a NumPy view of each operand, then the run-time scalars that were passed to
    `Block.issue`. At most one operand is in GM.

    `flow` is a `Flow`, or a function called like `effect` on uint8 marks of the operands' shapes (0 where the lane was
    written, and all 0 in a pure destination) that fills in the destinations' marks, usually with `np.maximum`.
    With `leaves_garbage` it runs every time, and marks with 1 the lanes that the hardware leaves undefined.
    With `leaves_filler` it does too, and marks with `FILLER` the lanes whose value nobody asked for.
    Unwritten bytes do not pass through one that is `excused`, whatever its flow. A builder may also set `settle`,
    which then runs after the flow.

    `ordered` says that the hardware orders it after earlier work on its own pipe. `estimated` marks a cost that
    stands in for many real instructions. `flops` counts arithmetic operations. `whole_blocks` marks a copy that cannot
    move less than 32 bytes, and `verbatim` one whose effect is to copy one run of bytes.
    """

    def __init__(
        self,
        name: str,
        pipe: int,
        operands: Sequence[Operand],
        effect: Callable[..., Any],
        cost: Cost,
        flow: Flow | Callable[..., Any] = Flow.LANES,
        *,
        leaves_garbage: bool = False,
        leaves_filler: bool = False,
        excused: bool = False,
        ordered: bool = False,
        estimated: bool = False,
        whole_blocks: bool = False,
        verbatim: bool = False,
        flops: int = 0,
    ) -> None:
        self.name = name
        self.pipe = pipe
        self.operands = tuple(operands)
        self.effect = effect
        self.cost = cost
        self.flow = flow
        self.settle: Settle | None = None
        self.leaves_garbage = leaves_garbage
        self.leaves_filler = leaves_filler
        self.excused = excused
        self.ordered = ordered
        self.estimated = estimated
        self.whole_blocks = whole_blocks
        self.verbatim = verbatim
        self.flops = flops
        self.in_ub = any(operand.space == UB for operand in operands)
        self.gm = next((index for index, operand in enumerate(operands) if operand.space == GM), -1)

    def carry(self, lanes: Sequence[Array], arguments: Sequence[Any]) -> None:
        """Fills in the destinations' marks from the sources', as `flow` says. `lanes` has an array for each operand."""
        flow, operands = self.flow, self.operands
        if not isinstance(flow, Flow):
            flow(*lanes, *arguments)
        elif flow is Flow.MOVE:
            self.effect(*lanes, *arguments)
        else:
            sources = [marks for marks, operand in zip(lanes, operands, strict=True) if operand.reads]
            for marks, operand in zip(lanes, operands, strict=True):
                for source in sources if operand.writes else ():
                    np.maximum(marks, source if flow is Flow.LANES else source.max(), out=marks)

    def __repr__(self) -> str:
        return f"<{self.name}>"
