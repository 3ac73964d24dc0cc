"""The enumerations and parameter records of vector calls. Strides count 32-byte blocks, start to start."""

from collections.abc import Sequence
from enum import IntEnum
from operator import index
from typing import Annotated, Final

import attrs

from ascemu.emulator.hardware.widths import U8, U16, CType
from ascemu.emulator.isa.vector.comparisons import CMPMODE
from ascemu.emulator.isa.vector.lanes import Strides
from ascemu.emulator.isa.vector.reductions import ReduceOrder
from ascemu.emulator.isa.vector.rounding import RoundMode

__all__ = [
    "CMPMODE", "MASK_PLACEHOLDER", "BinaryRepeatParams", "BrcbRepeatParams", "CopyRepeatParams", "GatherMaskMode",
    "GatherMaskParams", "GatherRepeatParams", "MaskMode", "ReduceOrder", "RoundMode", "SaturationMode",
    "SelMode", "UnaryRepeatParams", "VdeqInfo",
]  # fmt: skip

#: What to pass as the mask when `is_set_mask` is false.
MASK_PLACEHOLDER: Final = 0


class MaskMode(IntEnum):
    NORMAL = 0
    COUNTER = 1


class SelMode(IntEnum):
    VSEL_CMPMASK_SPR = 0
    VSEL_TENSOR_SCALAR_MODE = 1
    VSEL_TENSOR_TENSOR_MODE = 2


class GatherMaskMode(IntEnum):
    DEFAULT = 0


class SaturationMode(IntEnum):
    FLOAT = 0
    INT = 1
    CAST = 2


@attrs.define
class UnaryRepeatParams:
    dst_blk_stride: U16 = 1
    src_blk_stride: U16 = 1
    dst_rep_stride: U8 = 8
    src_rep_stride: U8 = 8

    def strides(self) -> tuple[Strides, ...]:
        return (
            (index(self.dst_blk_stride), index(self.dst_rep_stride)),
            (index(self.src_blk_stride), index(self.src_rep_stride)),
        )


@attrs.define
class BinaryRepeatParams:
    dst_blk_stride: U8 = 1
    src0_blk_stride: U8 = 1
    src1_blk_stride: U8 = 1
    dst_rep_stride: U8 = 8
    src0_rep_stride: U8 = 8
    src1_rep_stride: U8 = 8

    def strides(self) -> tuple[Strides, ...]:
        return (
            (index(self.dst_blk_stride), index(self.dst_rep_stride)),
            (index(self.src0_blk_stride), index(self.src0_rep_stride)),
            (index(self.src1_blk_stride), index(self.src1_rep_stride)),
        )


@attrs.define
class CopyRepeatParams:
    """The strides are between blocks, the repeat sizes between repeats."""

    dst_stride: U16 = 0
    src_stride: U16 = 0
    dst_repeat_size: U16 = 0
    src_repeat_size: U16 = 0


@attrs.define
class BrcbRepeatParams:
    dst_blk_stride: U16 = 1
    dst_rep_stride: U16 = 8


@attrs.define
class GatherRepeatParams:
    dst_blk_stride: U8 = 1
    dst_rep_stride: U16 = 8


@attrs.define
class GatherMaskParams:
    src0_block_stride: U8 = 1
    repeat_times: U16 = 1
    src0_repeat_stride: U16 = 0
    src1_repeat_stride: U8 = 0


@attrs.define
class VdeqInfo:
    """A scale, an offset and a signedness for each of a block's 16 lanes."""

    scale: Annotated[Sequence[float], CType("float", "vdeqScale", 16)]
    offset: Annotated[Sequence[int], CType("int16_t", "vdeqOffset", 16)]
    sign_mode: Annotated[Sequence[bool], CType("bool", "vdeqSignMode", 16)]
