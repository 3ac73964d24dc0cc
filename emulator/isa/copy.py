"""DataCopy and DataCopyPad: rows of bytes from one memory to another."""

from functools import lru_cache
from typing import Any, Final

import numpy as np

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware.architecture import BLOCK_BYTES, GM, L1, MTE2, MTE3, SPACE_NAMES, UB, V, round_up
from ascemu.emulator.hardware.dtypes import Array, uint8
from ascemu.emulator.isa.costs import TransferCost, VectorCost
from ascemu.emulator.isa.instruction import FILLER, READ, WRITE, Cost, Flow, Instruction, packed, rows

#: The pipe and link for each (source, destination) that plain copies join.
PATHS: Final = {
    (GM, UB): (MTE2, "gm_to_ub"),
    (UB, GM): (MTE3, "ub_to_gm"),
    (GM, L1): (MTE2, "gm_to_l1"),
    (L1, GM): (MTE3, "l1_to_gm"),
    (UB, UB): (V, ""),
}


def assign(dst: Array, src: Array) -> None:
    dst[...] = src


def check_range(name: str, field: str, value: int, limit: int) -> None:
    if not 0 <= value <= limit:
        raise Fault("bad-argument", f"{name}'s {field} is {value}; it must be from 0 to {limit}")


@lru_cache(maxsize=4096)
def copy(
    name: str, dst: int, src: int, count: int, length: int, dst_pitch: int, src_pitch: int, whole_blocks: bool = False
) -> Instruction | None:
    """`count` rows of `length` bytes, which start a pitch apart in each memory."""
    if (src, dst) not in PATHS:
        raise Fault("bad-argument", f"{name} has no path from {SPACE_NAMES[src]} to {SPACE_NAMES[dst]} in this form")
    if not count or not length:
        return None
    pipe, link = PATHS[src, dst]
    verbatim = count == 1 or dst_pitch == src_pitch == length
    if verbatim:
        operands = packed(WRITE, dst, uint8, count * length), packed(READ, src, uint8, count * length)
    else:
        operands = rows(WRITE, dst, count, length, dst_pitch), rows(READ, src, count, length, src_pitch)
    cost: Cost = TransferCost(link, count, length) if link else VectorCost("vcopy", 16, count * -(-length // 256))
    return Instruction(name, pipe, operands, assign, cost, Flow.MOVE, whole_blocks=whole_blocks, verbatim=verbatim)


@lru_cache(maxsize=4096)
def contiguous(dst: int, src: int, size_bytes: int) -> Instruction | None:
    """The count form of DataCopy, which rounds down to whole blocks."""
    return copy("DataCopy", dst, src, 1, size_bytes & -BLOCK_BYTES, 0, 0, whole_blocks=True)


@lru_cache(maxsize=4096)
def strided(dst: int, src: int, block_count: int, block_len: int, src_gap: int, dst_gap: int) -> Instruction | None:
    """DataCopy with DataCopyParams: the length and both gaps count 32-byte blocks."""
    length = block_len * BLOCK_BYTES
    pitches = length + dst_gap * BLOCK_BYTES, length + src_gap * BLOCK_BYTES
    return copy("DataCopy", dst, src, block_count, length, *pitches, whole_blocks=True)


def _check_length(block_len: int, size: int) -> None:
    if block_len % size:
        raise Fault("bad-argument", f"DataCopyPad's blockLen counts bytes: {block_len} is not a multiple of {size}")


@lru_cache(maxsize=4096)
def padded_store(size: int, block_count: int, block_len: int, src_gap: int, dst_gap: int) -> Instruction | None:
    """DataCopyPad from UB: exactly `block_len` bytes a row, of elements of `size` bytes."""
    _check_length(block_len, size)
    src_pitch = round_up(block_len) + src_gap * BLOCK_BYTES
    return copy("DataCopyPad", GM, UB, block_count, block_len, block_len + dst_gap, src_pitch)


@lru_cache(maxsize=4096)
def padded_load(
    size: int, block_count: int, block_len: int, src_gap: int, dst_gap: int, left: int, right: int, defined: bool
) -> Instruction | None:
    """DataCopyPad into UB. Its argument is the padding value's bytes, which count only if they are `defined`.

    Each row is rounded up to whole blocks. With no padding asked for, the filler repeats the row's first element.
    """
    _check_length(block_len, size)
    for field, elements in (("leftPadding", left), ("rightPadding", right)):
        check_range("DataCopyPad", field, elements, BLOCK_BYTES // size)
    if not block_count or not block_len:
        return None
    first, last = left * size, left * size + block_len
    length = round_up(last + right * size)
    padded = bool(left or right)

    def effect(dst: Array, src: Array, value: Array) -> None:
        dst[:, first:last] = src
        if padded:
            dst[:, :first] = np.tile(value, left)
        if length > last:
            dst[:, last:] = np.tile(value if padded else src[:, :size], (length - last) // size)

    def flow(dst: Array, src: Array, value: Any) -> None:
        effect(dst, src, np.full(size, garbage, np.uint8))
        if filler:
            dst[:, last:] = FILLER

    garbage, filler = padded and not defined, not padded and length > last
    operands = (
        rows(WRITE, UB, block_count, length, length + dst_gap * BLOCK_BYTES),
        rows(READ, GM, block_count, block_len, block_len + src_gap),
    )
    cost = TransferCost("gm_to_ub", block_count, block_len)
    return Instruction("DataCopyPad", MTE2, operands, effect, cost, flow, leaves_garbage=garbage, leaves_filler=filler)
