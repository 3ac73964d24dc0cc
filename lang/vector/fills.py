"""Brcb and CreateVecIndex."""

from operator import index

import numpy as np

from ascemu.emulator.hardware.architecture import BLOCK_BYTES
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.hardware.widths import U8, U16, U32
from ascemu.emulator.isa.vector import fills as isa
from ascemu.emulator.isa.vector.lanes import Lanes, Strides, check_strides, width_of
from ascemu.lang.memory.tensor import LocalTensor
from ascemu.lang.vector._conduct import BARRIER, BY_BLOCKS, INDICES
from ascemu.lang.vector._context import Mask, VectorCall, mask_bits
from ascemu.lang.vector._forms import overloaded
from ascemu.lang.vector.params import BrcbRepeatParams

__all__ = ["brcb", "create_vec_index"]


def _brcb(
    call: VectorCall, dst: LocalTensor, src0: LocalTensor, repeat_times: U8, repeat_params: BrcbRepeatParams
) -> None:
    strides = index(repeat_params.dst_blk_stride), index(repeat_params.dst_rep_stride)
    check_strides(call.name, [strides], 4095)
    if not strides[0] and repeat_times:
        call.zero_block_stride()
    plan = isa.brcb(repeat_times, dst.dtype, src0.dtype, (strides[0] or 1, strides[1]))
    call.perform(BY_BLOCKS, plan, (dst, src0))


class _Indices:
    """The scalar unit writes the first indices. Each later block, and then each repeat, adds to the one before."""

    def __init__(self, call: VectorCall, dst: LocalTensor, first_value: float, strides: Strides) -> None:
        isa.INDEX.require(dst.dtype)
        self.call, self.dst, self.strides = call, dst, strides
        self.width = width_of(dst.dtype)
        self.per_block = self.width // 8
        self.row = isa.first_indices(call.scalar(dst.dtype, first_value), dst.dtype, self.width)
        self.mask: int | None = None

    def by_scalar(self, bits: int, alone: bool) -> None:
        call = self.call
        for lane in range(min(bits.bit_length(), self.width)):
            if bits >> lane & 1:
                block, place = divmod(lane, self.per_block)
                where = block * self.strides[0] * self.per_block + place
                call.block.scalar.write(self.dst, where, self.row[lane], call.site)
        call.begin(INDICES, any_mode=alone)

    def first_repeat(self, count: int, alone: bool) -> None:
        size = self.per_block
        self.by_scalar((1 << min(count, size)) - 1, alone and count <= size)
        for start in range(size, count, size):
            self.row[start : start + size] = self._plus(self.row[start - size : start], size)
            self._write(start // size * self.strides[0], (1 << min(size, count - start)) - 1, np.roll(self.row, -start))
            self.call.sync(BARRIER)

    def later_repeats(self, bits: int, repeats: int, tail: int = 0) -> None:
        """No barrier follows a `tail`."""
        for repeat in range(1, repeats + bool(tail)):
            self.row = self._plus(self.row, self.width)
            self._write(repeat * self.strides[1], bits if repeat < repeats else (1 << tail) - 1, self.row)
            self.call.sync(BARRIER if repeat < repeats else ())
        self.call.end(INDICES, self.mask)

    def _plus(self, values: Array, step: int) -> Array:
        return isa.later_indices(values, step, self.dst.dtype, self.call.saturation)

    def _write(self, blocks: int, bits: int, row: Array) -> None:
        self.mask = bits
        plan = isa.index(Lanes.masked(self.width, 1, bits), self.dst.dtype, self.strides)
        self.call.block.issue(plan, self.call.site, (self.dst.shifted(blocks * BLOCK_BYTES),), row)


def _index_count(call: VectorCall, dst: LocalTensor, first_value: float, count: U32) -> None:
    indices = _Indices(call, dst, first_value, (1, 8))
    repeats, tail = divmod(count, indices.width)
    indices.first_repeat(min(count, indices.width), True)
    indices.later_repeats((1 << indices.width) - 1, repeats, tail if repeats else 0)


def _index_mask(
    call: VectorCall, dst: LocalTensor, first_value: float, mask: Mask, repeat_times: U8, dst_blk_stride: U16,
    dst_rep_stride: U8,
) -> None:  # fmt: skip
    """The first repeat is written even if there are to be none."""
    indices, bits = _Indices(call, dst, first_value, (dst_blk_stride, dst_rep_stride)), mask_bits(call.name, mask)
    call.strides(Lanes.masked(indices.width, max(repeat_times, 1), bits), dst.dtype, (indices.strides,))
    if not isinstance(mask, int):
        indices.by_scalar(bits, repeat_times <= 1)
    else:
        if 0 < mask < indices.per_block:
            call.error(
                f"{call.name} is given {mask} lanes, which is less than a block. The card then computes them from the "
                "block before the destination",
                f"pass the bit mask [{bits}, 0], or a count",
            )
        indices.first_repeat(min(mask, indices.width), repeat_times <= 1)
    indices.later_repeats(bits, repeat_times)


brcb = overloaded("brcb", "Brcb", _brcb)
create_vec_index = overloaded("create_vec_index", "CreateVecIndex", _index_count, _index_mask)
