"""Which lanes of which repeats an instruction works on, and where those lie in each of its tensors."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Final, NamedTuple

import numpy as np

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware.architecture import BLOCK_BYTES, UB
from ascemu.emulator.hardware.dtypes import Array, DataType
from ascemu.emulator.isa.instruction import Operand, packed

REPEAT_BYTES: Final = 256
MAX_REPEATS: Final = 255
FULL_MASK: Final = (1 << 128) - 1
_MOST_LANES: Final = 1 << 22

#: A block stride and a repeat stride, start to start, in 32-byte blocks.
Strides = tuple[int, int]


def width_of(*dtypes: DataType) -> int:
    """The lanes in a repeat, which the widest type decides."""
    return REPEAT_BYTES * 8 // max(16, *[dtype.bits for dtype in dtypes])


class Lanes(NamedTuple):
    """`repeats` repeats of `width` lanes. `mask` has a bit for each lane; the last repeat also stops at `tail`."""

    width: int
    repeats: int
    mask: int
    tail: int

    @classmethod
    def masked(cls, width: int, repeats: int, mask: int = FULL_MASK) -> "Lanes":
        mask &= (1 << width) - 1
        return cls(width, repeats if mask else 0, mask, width)

    @classmethod
    def first(cls, width: int, count: int) -> "Lanes":
        """Counter mode: `count` lanes in all."""
        return cls(width, -(-count // width), (1 << width) - 1, (count - 1) % width + 1)

    @property
    def total(self) -> int:
        return self.repeats and self.repeats * self.mask.bit_count() - (self.width - self.tail)

    def on(self) -> Array:
        """Whether each lane takes part, as (repeats, width)."""
        return _on(self)

    def spread(self, view: Array, fill: Any) -> Array:
        """An operand's lanes as (repeats, width), with `fill` in those that are off."""
        if view.ndim > 2:
            return np.where(self.on(), view.reshape(self.repeats, self.width), view.dtype.type(fill))
        if view.size == self.repeats * self.width:
            return view.reshape(self.repeats, self.width)
        full = np.full((self.repeats, self.width), fill, view.dtype)
        self.pick(full, view.shape)[...] = view
        return full

    def pick(self, full: Array, shape: tuple[int, ...]) -> Array:
        """The part of a (repeats, width) array that an operand of this shape covers."""
        if len(shape) == 1:
            return full.reshape(-1)[: shape[0]]
        return full[:, : shape[1]] if len(shape) == 2 else full.reshape(shape)


@lru_cache(maxsize=256)
def _on(lanes: Lanes) -> Array:
    if lanes.repeats * lanes.width > _MOST_LANES:
        raise Fault(
            "out-of-bounds",
            f"a vector instruction over {lanes.total} elements reaches far beyond UB",
            "in counter mode the mask is the number of elements: set it, or call SetMaskNorm",
        )
    bits = np.frombuffer(lanes.mask.to_bytes(lanes.width // 8, "little"), np.uint8)
    on = np.tile(np.unpackbits(bits, bitorder="little").view(bool), (lanes.repeats, 1))
    on[-1:, lanes.tail :] = False
    on.flags.writeable = False
    return on


class TensorWalk(NamedTuple):
    """How one tensor is walked. Without strides it is packed. A block holds `per_block` lanes from byte `offset`."""

    access: int
    dtype: DataType
    strides: Strides | None = None
    per_block: int = 0
    offset: int = 0

    @property
    def block_lanes(self) -> int:
        return self.per_block or BLOCK_BYTES * 8 // self.dtype.bits

    def blocks(self, width: int) -> Strides:
        return self.strides or (1, width // self.block_lanes)


def lay_out(lanes: Lanes, streams: Sequence[TensorWalk]) -> list[Operand]:
    """An operand for each stream, all of one shape: the plainest of (lanes), (repeats, lanes) and four axes."""
    width, repeats = lanes.width, lanes.repeats
    strides = [stream.blocks(width) for stream in streams]
    leading = lanes.mask.bit_length() if lanes.mask & lanes.mask + 1 == 0 else 0
    used = min(leading, lanes.tail) if repeats == 1 else leading
    pairs = list(zip(streams, strides, strict=True))
    if leading and all(not s.per_block and (block == 1 or used <= s.block_lanes) for s, (block, _) in pairs):
        if repeats == 1 or (leading == width and all(step * s.block_lanes == width for s, (_, step) in pairs)):
            return [packed(s.access, UB, s.dtype, lanes.total) for s in streams]
        if lanes.tail == width and repeats * width <= _MOST_LANES:
            return [
                Operand(s.access, UB, s.dtype, (repeats, leading), (step * BLOCK_BYTES, s.dtype.sizeof()))
                for s, (_, step) in pairs
            ]
    inner, outer = min(s.block_lanes for s in streams), max(s.block_lanes for s in streams)
    shape = repeats, width // outer, outer // inner, inner
    on = lanes.on().reshape(shape)
    mask = None if lanes.total == on.size else on
    operands = []
    for stream, (block, step) in pairs:
        size, pitch = stream.dtype.sizeof(), block * BLOCK_BYTES
        middle = (pitch, inner * size) if stream.block_lanes == outer else (pitch * shape[2], pitch)
        steps = step * BLOCK_BYTES, *middle, size
        operands.append(Operand(stream.access, UB, stream.dtype, shape, steps, offset=stream.offset, mask=mask))
    return operands


def store(dst: Array, values: Any, mask: Array | None) -> None:
    """Writes the lanes that are on. Where repeats share an address the last one wins."""
    if mask is None and dst.ndim > 2 and dst.strides[0] < max(dst.strides[1:]):
        mask = np.ones(dst.shape, bool)  # a plain assignment would go in the order of the strides
    if mask is None:
        dst[...] = values
    else:
        dst[mask] = np.broadcast_to(values, dst.shape)[mask]


def check_strides(name: str, strides: Sequence[Strides | None], repeat_limit: int = 255) -> None:
    for block, step in filter(None, strides):
        check_range(name, "block stride", block, 65535)
        check_range(name, "repeat stride", step, repeat_limit)


def check_range(name: str, field: str, value: int, limit: int, least: int = 0) -> None:
    if not least <= value <= limit:
        raise Fault("bad-argument", f"{name}'s {field} is {value}; it must be from {least} to {limit}")
