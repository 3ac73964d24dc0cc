"""The DataCopy that takes a regular selection of bursts from an array of up to eight dimensions."""

import math
from functools import lru_cache
from typing import NamedTuple

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware.architecture import BLOCK_BYTES, GM, SPACE_NAMES, UB
from ascemu.emulator.hardware.dtypes import Array, uint8
from ascemu.emulator.isa.copy import PATHS
from ascemu.emulator.isa.costs import TransferCost
from ascemu.emulator.isa.instruction import READ, WRITE, Flow, Instruction, Operand


class Slice(NamedTuple):
    """One dimension, innermost first. `last` is included; `burst` counts blocks in the first and is 1 in the others."""

    first: int
    last: int
    gap: int
    burst: int
    length: int


def _operand(access: int, space: int, size: int, slices: tuple[Slice, ...]) -> Operand:
    shape, strides, offset, pitch = [slices[0].burst * BLOCK_BYTES], [1], 0, size
    for axis, (first, last, gap, burst, length) in enumerate(slices):
        where = f"dimension {axis} of DataCopy's {'destination' if access == WRITE else 'source'} slice"
        if burst < 1 or (axis and burst != 1):
            raise Fault("bad-argument", f"{where} has a burstLen of {burst}: it is blocks in dimension 0, and else 1")
        if gap < 0 or not 0 <= first <= last <= length:
            raise Fault(
                "bad-argument", f"{where} runs from {first} to {last} with gaps of {gap}, in a length of {length}"
            )
        piece = 1 if axis else burst * BLOCK_BYTES // size
        count, rest = divmod(last - first + 1 + gap, piece + gap)
        if rest:
            message = f"{where}, from {first} to {last}, is not a whole number of pieces of {piece} with gaps of {gap}"
            raise Fault("bad-argument", message, "endIndex is the last element of the last piece")
        shape.insert(0, count)
        strides.insert(0, (piece + gap) * pitch)
        offset, pitch = offset + first * pitch, pitch * length
    steps = [offset, *[stride for stride, count in zip(strides[:-1], shape, strict=False) if count > 1]]
    if space == UB and any(step % BLOCK_BYTES for step in steps):
        raise Fault(
            "misaligned", f"every piece of DataCopy's slice in UB must start at a multiple of {BLOCK_BYTES} bytes"
        )
    return Operand(access, space, uint8, shape, strides, offset=offset)


def _move(dst: Array, src: Array) -> None:
    dst[...] = src.reshape(dst.shape)


@lru_cache(maxsize=1024)
def sliced(dst: int, src: int, size: int, to: tuple[Slice, ...], source: tuple[Slice, ...]) -> Instruction:
    """From one memory to another, for elements of `size` bytes."""
    if {dst, src} != {GM, UB}:
        raise Fault("bad-argument", f"a sliced DataCopy joins GM and UB, not {SPACE_NAMES[src]} and {SPACE_NAMES[dst]}")
    written, read = _operand(WRITE, dst, size, to), _operand(READ, src, size, source)
    bursts = [math.prod(operand.shape[:-1]) for operand in (written, read)]
    if written.shape[-1] != read.shape[-1] or bursts[0] != bursts[1]:
        raise Fault(
            "bad-argument",
            f"DataCopy's source slice has {bursts[1]} pieces of {read.shape[-1]} bytes, "
            f"and its destination slice {bursts[0]} of {written.shape[-1]}",
        )
    pipe, link = PATHS[src, dst]
    cost = TransferCost(link, bursts[0], read.shape[-1])
    return Instruction("DataCopy", pipe, (written, read), _move, cost, Flow.MOVE, whole_blocks=True)
