"""Choosing elements by a mask, as single steps."""

from collections.abc import Sequence
from typing import Any, Final

import attrs
import numpy as np

from ascemu.emulator import dtypes
from ascemu.emulator.dtypes import Array, float32, uint8
from ascemu.host import library_tiling
from ascemu.lang.adv._checks import FLOATS, common_type, number, require, row_length, vector_function
from ascemu.lang.adv._step import Step, issue, lanes
from ascemu.lang.adv.math import scratch_sizes
from ascemu.lang.tensor import LocalTensor

_MASK_TYPES: Final = (dtypes.int1, dtypes.int8, uint8, dtypes.int16, dtypes.uint16, dtypes.int32, dtypes.uint32)


@attrs.define
class MaskShapeInfo:
    """The rows, and the length of a row of the source and of the mask, each in its own elements."""

    first_axis: int = 0
    src_last_axis: int = 0
    mask_last_axis: int = 0


def _drop(x: Array, mask: Array, scale: Any, is_bits: bool) -> Any:
    if is_bits:
        return np.where(np.unpackbits(mask, 1, x.shape[1], bitorder="little"), x * scale, 0)
    return x * mask.astype(x.dtype) * scale


def _drop_trace(_: object, marks: Sequence[Array], __: Any, is_bits: bool) -> Any:
    x, mask = marks
    return np.maximum(x, mask.repeat(8, 1)[:, : x.shape[1]] if is_bits else mask)


_DROPOUT: Final = Step("DropOut", _drop, 3, _drop_trace)


@vector_function
def dropout(
    dst: LocalTensor,
    src: LocalTensor,
    mask: LocalTensor,
    keep_prob: float,
    info: MaskShapeInfo,
    temp_buffer: LocalTensor | None = None,
    mode: int = 0,
) -> None:
    """src / keep_prob where the mask is set, and 0 elsewhere.

    The mask has a byte for each element in modes 1 and 2, and a bit in modes 3 and 4. Mode 0 goes by the shapes.
    """
    name = _DROPOUT.name
    dtype = common_type(name, FLOATS, dst, src)
    common_type(name, (uint8,), mask)
    rows, columns = (
        number(name, "firstAxis", info.first_axis),
        row_length(name, "srcLastAxis", info.src_last_axis, dtype),
    )
    require(0 < keep_prob <= 1, f"{name} needs keepProb in (0, 1], not {keep_prob}")
    is_bits = mode > 2 if number(name, "dropOutMode", mode, 0, 4) else info.mask_last_axis < columns
    used = columns // 8 if is_bits else columns
    pitch = number(name, "maskLastAxis", info.mask_last_axis, used)
    issue(
        _DROPOUT,
        [lanes(dst, rows, columns)],
        [lanes(src, rows, columns), lanes(mask, rows, used, pitch=used if mode in (2, 3) else pitch)],
        dtype.convert(1 / float32.convert(keep_prob)),
        is_bits,
        scratch=temp_buffer,
        sizes=scratch_sizes("dropout", rows * columns, dtype.sizeof()),
        in_place=True,
    )


def _choose(x: Array, mask: Array, scalar: Any, tensor_first: bool) -> Any:
    return np.where((mask == 0) == tensor_first, x, scalar)


_SELECT: Final = Step("Select", _choose, 3)


@vector_function
def select(
    dst: LocalTensor,
    src0: LocalTensor | float,
    src1: LocalTensor | float,
    mask: LocalTensor,
    info: MaskShapeInfo,
    temp_buffer: LocalTensor | None = None,
    is_reuse_mask: bool = True,
) -> None:
    """`src0` where the mask's element is 0, and `src1` elsewhere. One of the two is a scalar.

    With `is_reuse_mask`, a mask whose rows are longer than the source's is left undefined.
    """
    name, tensor_first = _SELECT.name, isinstance(src0, LocalTensor)
    src, scalar = (src0, src1) if tensor_first else (src1, src0)
    require(not isinstance(scalar, LocalTensor), f"the library's {name} takes one tensor and one scalar")
    dtype = common_type(name, FLOATS, dst, src)
    assert isinstance(src, LocalTensor)
    mask_size = common_type(name, _MASK_TYPES, mask).numpy.itemsize
    rows, columns = (
        number(name, "firstAxis", info.first_axis),
        row_length(name, "srcLastAxis", info.src_last_axis, dtype),
    )
    pitch = number(name, "maskLastAxis", info.mask_last_axis, columns)
    issue(
        _SELECT,
        [lanes(dst, rows, columns)],
        [lanes(src, rows, columns), lanes(mask, rows, columns, pitch=pitch)],
        dtype.convert(scalar),
        tensor_first,
        scratch=temp_buffer,
        sizes=library_tiling.select_tmp_size((rows, columns), (rows, pitch), mask_size, is_reuse_mask),
        in_place=True,
        spoilt=[lanes(mask, rows * columns)] * (is_reuse_mask and pitch != columns and rows > 1),
    )
