"""Conflicts in UB, whose 32-byte blocks are dealt out to 16 groups, with one bank of each group in every 64 KiB.

In a cycle a group serves one read and one write, and a bank one access.
"""

from functools import lru_cache
from typing import Final, NamedTuple

import numpy as np

from ascemu.emulator.hardware.architecture import BLOCK_BYTES
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.isa.instruction import Operand

GROUPS: Final = 16
_BANK_SPAN: Final = 65536 // BLOCK_BYTES
_REPEAT_BLOCKS: Final = 8


class BlockWalk(NamedTuple):
    """One operand's way through UB, in blocks: repeat r touches `first + r * step + offset` for each offset."""

    first: int
    step: int
    offsets: tuple[int, ...]

    def reduced(self, repeats: int) -> "BlockWalk":
        """The lowest walk through the same banks, so that most addresses share one cached answer."""
        last = self.first + (repeats - 1) * self.step + self.offsets[-1]
        if self.first // _BANK_SPAN != last // _BANK_SPAN:
            return self
        return BlockWalk(self.first - self.first % _BANK_SPAN + self.first % GROUPS, self.step, self.offsets)


def pattern(addresses: tuple[int, ...], strides: tuple[tuple[int, int] | None, ...], repeats: int) -> tuple[int, ...]:
    """For each operand that has strides, the lowest block with the same banks, and which others start with it.

    Operands that are given as the same tensor are read once, so that is part of the pattern.
    """
    found = []
    for index in range(min(len(addresses), len(strides))):
        walk = strides[index]
        if walk is not None:
            address, (block_stride, step), alike = addresses[index], walk, 0
            first = address // BLOCK_BYTES
            within = first % _BANK_SPAN
            last = within + (repeats - 1) * step + (_REPEAT_BLOCKS - 1) * block_stride
            for other in range(index):
                address = addresses[other]
                alike = alike << 1 | (address // BLOCK_BYTES == first)
            found.append(first - within + first % GROUPS if last < _BANK_SPAN else ~first)
            found.append(alike)
    return tuple(found)


@lru_cache(maxsize=4096)
def block_offsets(operand: Operand, block_stride: int, bits: int) -> tuple[int, ...]:
    """The distinct blocks of a repeat on elements of `bits`: fewer than 8 for a narrower operand, or under a mask."""
    count = min(max(_REPEAT_BLOCKS * 8 * operand.dtype.itemsize // bits, 1), _REPEAT_BLOCKS)
    offsets = sorted({index * block_stride for index in range(count)})
    if operand.dense:
        used = [operand.start - BLOCK_BYTES < offset * BLOCK_BYTES < operand.end for offset in offsets]
    else:
        edges, (starts, ends) = np.array(offsets) * BLOCK_BYTES, operand.runs
        used = (np.searchsorted(starts, edges + BLOCK_BYTES) > np.searchsorted(ends, edges, "right")).tolist()
    return tuple([offset for offset, on in zip(offsets, used, strict=True) if on]) or (0,)


@lru_cache(maxsize=4096)
def repeat_cycles(
    reads: tuple[BlockWalk, ...], writes: tuple[BlockWalk, ...], repeats: int, own_cycles: float, clash_cycles: float
) -> float:
    """The time of all the repeats of an operation that takes `own_cycles` for each when nothing conflicts."""
    read, written = _blocks(reads, repeats), _blocks(writes, repeats)
    cycles = np.maximum(np.maximum(_fullest_group(read), _fullest_group(written)), float(own_cycles))
    # A repeat's results are written while the next one's sources are read.
    clashes = (_bank(read[1:, :, None]) == _bank(written[:-1, None, :])).any(axis=(1, 2))
    cycles[1:] = np.maximum(cycles[1:], clashes * (1 + clash_cycles))
    return float(cycles.sum())


def _blocks(walks: tuple[BlockWalk, ...], repeats: int) -> Array:
    """A row of block numbers for each repeat."""
    firsts = np.array([walk.first + offset for walk in walks for offset in walk.offsets], int)
    steps = np.array([walk.step for walk in walks for _ in walk.offsets], int)
    blocks: Array = firsts + np.arange(repeats)[:, None] * steps
    return blocks


def _fullest_group(blocks: Array) -> Array:
    slots = blocks % GROUPS + np.arange(len(blocks))[:, None] * GROUPS
    fullest: Array = np.bincount(slots.ravel(), minlength=len(blocks) * GROUPS).reshape(-1, GROUPS).max(axis=1)
    return fullest


def _bank(blocks: Array) -> Array:
    banks: Array = blocks // _BANK_SPAN * GROUPS + blocks % GROUPS
    return banks
