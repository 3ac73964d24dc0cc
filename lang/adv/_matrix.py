"""The shape that a function of the softmax family works on."""

from typing import NamedTuple

import attrs

from ascemu.emulator.diagnostics.errors import NotEmulated
from ascemu.emulator.hardware.widths import U32
from ascemu.host.library_tiling.records import SoftmaxTiling
from ascemu.lang.adv._checks import number, require, require_basic_block, row_length
from ascemu.lang.memory.tensor import LocalTensor


@attrs.define
class SoftMaxShapeInfo:
    """The matrix as it is stored, and the part of it that is data. All zero means the source's ShapeInfo."""

    src_m: U32 = 0
    src_k: U32 = 0
    ori_src_m: U32 = 0
    ori_src_k: U32 = 0


class PaddedMatrix(NamedTuple):
    rows: int
    pitch: int
    length: int


def matrix_of(
    name: str,
    src: LocalTensor,
    shape: SoftMaxShapeInfo | None,
    tiling: SoftmaxTiling,
    basic_block: bool = False,
    data_format_nz: bool = False,
) -> PaddedMatrix:
    if data_format_nz:
        raise NotEmulated(f"{name} on the NZ format", "convert the matrix to ND first")
    require(isinstance(tiling, SoftmaxTiling), f"{name} needs a SoftmaxTiling, not {type(tiling).__name__}")
    if shape is not None and shape.src_m and shape.src_k:
        rows, pitch, length = shape.src_m, shape.src_k, shape.ori_src_k
        number(name, "oriSrcM", shape.ori_src_m, 1, rows)
    else:
        info = src.get_shape_info()
        require(
            info.dims and info.original_dims,
            f"{name} cannot tell the shape of {src.describe()}",
            "pass a SoftMaxShapeInfo, or call SetShapeInfo on the source",
        )
        rows, pitch, length = 1, info.dims[-1], info.original_dims[-1]
        for extent in info.dims[:-1]:
            rows *= extent
    rows, pitch = number(name, "the number of rows", rows), row_length(name, "the last axis", pitch, src.dtype)
    if basic_block:
        require_basic_block(name, rows, pitch)
    return PaddedMatrix(rows, pitch, number(name, "the original last axis", length, 1, pitch))


def least_scratch(tiling: SoftmaxTiling, matrix: PaddedMatrix, row_bytes: int) -> int:
    """A tiling for this very shape is obeyed, so the scratch must hold its rows. Any other is worked out afresh."""
    obeyed = (tiling.src_m, tiling.src_k) == matrix[:2]
    return row_bytes * (min(max(int(tiling.split_m), 1), matrix.rows) if obeyed else 1)
