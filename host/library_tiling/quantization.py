"""Scratch for dequantisation. `quant` is element-wise: see `tmp_size`."""

from ascemu.host.library_tiling._shapes import NO_SCRATCH, Shape, elements, exactly, extents, rows_and_columns
from ascemu.host.tiling import TmpFactor, TmpSize


def dequant_tmp_size(shape: Shape) -> TmpSize:
    rows, columns = rows_and_columns(extents(shape, 1, 2))
    scales = columns + 8 + 64
    return TmpSize(4 * (rows * columns + scales), 4 * (columns + scales))


def dequant_tmp_factor(shape: Shape) -> TmpFactor:
    """The vendor counts the extra in float32 elements here, not in bytes."""
    axes = extents(shape, 1, 2)
    return TmpFactor(2, 8 + 64) if len(axes) == 1 else TmpFactor(1, 8 + 64 + axes[1])


def antiquant_tmp_size(shape: Shape, scale_shape: Shape, is_transpose: bool, to_bfloat16: bool) -> TmpSize:
    """Only a bfloat16 result needs any, since it is computed in float32."""
    count, scales = elements(shape), elements(scale_shape)
    if not to_bfloat16:
        return NO_SCRATCH
    if scales == 1:
        return TmpSize(max(4 * count, 1024), 1024)
    return exactly(4 * (80 * scales if is_transpose else 2 * scales + 64 * extents(shape)[0]))


def antiquant_tmp_factor(shape: Shape, scale_shape: Shape, is_transpose: bool, to_bfloat16: bool) -> TmpFactor:
    if to_bfloat16 and elements(scale_shape) == 1:
        return TmpFactor(1, 0)
    return TmpFactor(0, antiquant_tmp_size(shape, scale_shape, is_transpose, to_bfloat16).min_bytes)
