"""The form of DataCopy that takes slices."""

from collections.abc import Sequence
from operator import index

import attrs

from ascemu.emulator.block import Block
from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware.widths import U32
from ascemu.emulator.isa.slices import Slice, sliced
from ascemu.emulator.isa.vector.lanes import check_range
from ascemu.lang.memory.copy import FORMS
from ascemu.lang.memory.tensor import BaseTensor

__all__ = ["SliceInfo"]


@attrs.define
class SliceInfo:
    """One dimension, in elements. `end_index` is included, `stride` is the gap and `burst_len` counts blocks.

    Without a `shape_value`, the dimension's length comes from the tensor's ShapeInfo.
    """

    start_index: U32 = 0
    end_index: U32 = 31
    stride: U32 = 0
    burst_len: U32 = 32
    shape_value: U32 = 0


def _slices(tensor: BaseTensor, infos: Sequence[SliceInfo], dimensions: int) -> tuple[Slice, ...]:
    if len(infos) < dimensions or not all(isinstance(info, SliceInfo) for info in infos):
        raise Fault("bad-argument", f"a sliced DataCopy in {dimensions} dimensions needs that many SliceInfo a side")
    lengths = [info.shape_value for info in infos] if infos[0].shape_value else tensor.get_shape_info().dims
    if len(lengths) < dimensions:
        raise Fault("bad-argument", "a sliced DataCopy needs each dimension's length: give SliceInfo a shapeValue")
    return tuple(
        Slice(*map(index, (info.start_index, info.end_index, info.stride, info.burst_len, length)))
        for info, length in zip(infos[:dimensions], lengths, strict=False)
    )


def _sliced(
    block: Block, site: int, dst: BaseTensor, src: BaseTensor, to: Sequence[SliceInfo], source: Sequence[SliceInfo],
    dimensions: int = 1,
) -> None:  # fmt: skip
    check_range("DataCopy", "dimValue", dimensions, 8, 1)
    if dst.dtype is not src.dtype or not 8 <= dst.dtype.bits <= 32:
        raise Fault("bad-argument", f"a sliced DataCopy takes one type of 8 to 32 bits, not {src.dtype} to {dst.dtype}")
    slices = _slices(dst, to, dimensions), _slices(src, source, dimensions)
    block.issue(sliced(dst.space, src.space, dst.dtype.sizeof(), *slices), site, (dst, src))


FORMS[list, list, int] = FORMS[list, list] = FORMS[tuple, tuple, int] = FORMS[tuple, tuple] = _sliced
