"""Scratch and tilings for the functions that select or rearrange elements."""

from typing import Final

from ascemu.emulator.hardware.architecture import round_up
from ascemu.host._validate import whole
from ascemu.host.library_tiling._shapes import (
    BLOCK,
    NO_SCRATCH,
    Shape,
    checked_size,
    elements,
    exactly,
    extents,
    rows_and_columns,
    whole_blocks,
)
from ascemu.host.library_tiling.records import ConfusionTransposeTiling, PadTiling, UnPadTiling
from ascemu.host.tiling import TmpSize

#: The number of TRANSPOSE_ND2ND_ONLY, the last of the library's transposes that this chip has.
PLAIN_TRANSPOSE: Final = 7
_FRACTAL: Final = 256


def select_tmp_size(shape: Shape, mask_shape: Shape, mask_size: int = 1, reuse_mask: bool = True) -> TmpSize:
    (rows, columns), mask_columns = rows_and_columns(shape), rows_and_columns(mask_shape)[1]
    count, gathers = rows * columns, mask_columns not in (1, columns) and not reuse_mask
    gathered = round_up(count * checked_size(mask_size, (1, 2, 4)), BLOCK) * gathers
    most, least = (max(1024, 2 * round_up(n, 32) + 512) + gathered for n in (count, min(count, 4096)))
    return TmpSize(most, least)


def broadcast_tmp_size(src_shape: Shape, dst_shape: Shape, type_size: int) -> TmpSize:
    source, target = extents(src_shape, 1, 2), extents(dst_shape, 1, 2)
    counts = elements(source), elements(target)
    widened = 0
    if checked_size(type_size, (1, 2, 4)) == 1:  # bytes are broadcast as float16
        type_size, widened = 2, sum(round_up(2 * count, BLOCK) for count in counts)
    if counts[0] in (1, counts[1]):
        return exactly(widened and widened + BLOCK)
    if source[-1] != 1:
        return exactly(widened + BLOCK)
    rows, columns = rows_and_columns(target)
    lanes = BLOCK // type_size
    staged = round_up(columns * type_size, BLOCK) if columns % lanes else 0
    least = lanes * (BLOCK + staged) + widened
    return TmpSize(max(least, round_up(rows, 8) * BLOCK + rows * staged + widened), least)


def pad_tmp_size(shape: Shape) -> TmpSize:
    return TmpSize(2 * BLOCK * round_up(elements(extents(shape, 2)), 16), 2 * BLOCK * 16)


def pad_tiling(shape: Shape, original_width: int, type_size: int) -> PadTiling:
    """`shape` is the source as it is stored; `original_width` is how much of each row is data."""
    height, width = extents(shape, 2)
    return PadTiling(
        src_height=height,
        src_width=width,
        src_ori_width=whole("original_width", original_width, 1, width),
        width_without_last_block=max(width - whole_blocks(1, checked_size(type_size)), 0),
        blocks_per_row=width * type_size // BLOCK,
    )


def unpad_tiling(shape: Shape) -> UnPadTiling:
    height, width = extents(shape, 2)
    return UnPadTiling(src_height=height, src_width=width)


def transpose_tmp_size(shape: Shape, type_size: int, transpose_type: int) -> TmpSize:
    """`shape` is [B, N, S, H/N], or [H, W] for TRANSPOSE_ND2ND_ONLY."""
    plain = whole("transpose_type", transpose_type, 1, PLAIN_TRANSPOSE) == PLAIN_TRANSPOSE
    axes, fractal_bytes = extents(shape, 2 if plain else 4), _FRACTAL * checked_size(type_size)
    if plain:
        return NO_SCRATCH
    if transpose_type <= 2:
        return TmpSize(round_up(axes[2], 16) // 16 * fractal_bytes, fractal_bytes)
    return exactly(2 * fractal_bytes)


def transpose_tiling(shape: Shape, type_size: int, transpose_type: int) -> ConfusionTransposeTiling:
    """The elements in a block, then the shape: H and W, or B, N, H/N, and in `param4` S in whole fractals."""
    transpose_tmp_size(shape, type_size, transpose_type)
    if transpose_type == PLAIN_TRANSPOSE:
        height, width = extents(shape, 2)
        return ConfusionTransposeTiling(param0=BLOCK // type_size, param1=height, param2=width)
    b, n, s, head = extents(shape, 4)
    head = round_up(head, 16) if transpose_type <= 2 else head
    return ConfusionTransposeTiling(param0=BLOCK // type_size, param1=b, param2=n, param3=head, param4=round_up(s, 16))


def trans_data_tmp_size(ncdhw: Shape, src_format: str, dst_format: str) -> TmpSize:
    """`ncdhw` is the shape on the NCDHW side. The other format is "NDC1HWC0" or "FRACTAL_Z_3D"."""
    n, c, d, h, w = extents(ncdhw, 5)
    plane, padded_n, padded_c = d * round_up(h * w, 16), round_up(n, 16), round_up(c, 16)
    staged = padded_n * padded_c * plane
    counts = {
        ("NCDHW", "NDC1HWC0"): plane * (1 + padded_c),
        ("NDC1HWC0", "NCDHW"): plane * padded_c + _FRACTAL,
        ("NCDHW", "FRACTAL_Z_3D"): staged + max(c * plane, d * h * w * padded_n),
        ("FRACTAL_Z_3D", "NCDHW"): staged * (1 if (n, c) == (padded_n, padded_c) else 2),
    }
    if (src_format, dst_format) not in counts:
        raise ValueError(f"TransData goes between NCDHW and NDC1HWC0 or FRACTAL_Z_3D, not {src_format} to {dst_format}")
    return exactly(2 * counts[src_format, dst_format])
