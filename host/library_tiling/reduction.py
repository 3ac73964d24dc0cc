"""Scratch and tilings for reductions, running sums and sorting."""

from ascemu.emulator.hardware.architecture import round_up
from ascemu.host._validate import whole
from ascemu.host.library_tiling._shapes import (
    BLOCK,
    NO_SCRATCH,
    REPEAT,
    Shape,
    checked_size,
    elements,
    exactly,
    extents,
    whole_blocks,
)
from ascemu.host.library_tiling.records import TopkTiling
from ascemu.host.tiling import TmpFactor, TmpSize

_REDUCTIONS = ("sum", "mean", "max", "min", "prod", "any", "all")


def _repeats(n: int, type_size: int) -> int:
    return round_up(whole("n", n) * checked_size(type_size), REPEAT) // REPEAT


def sum_tmp_size(n: int, type_size: int) -> TmpSize:
    """For rows of `n` elements."""
    return exactly(round_up(_repeats(n, type_size) * type_size, BLOCK))


def mean_tmp_size(n: int, type_size: int, accumulator_size: int) -> TmpSize:
    widened = checked_size(accumulator_size) > checked_size(type_size)
    partial_sums = round_up(_repeats(n, 4 if widened else type_size), BLOCK)
    return exactly(partial_sums + 4 * whole_blocks(n, type_size) * widened)


def mean_tmp_factor() -> TmpFactor:
    return TmpFactor(1, 0)


def reduce_xor_sum_tmp_size(shape: Shape, type_size: int = 2, reuse_source: bool = False) -> TmpSize:
    return exactly((2 if reuse_source else 3) * max(elements(shape) * checked_size(type_size, (2,)), REPEAT))


def _first_fold(n: int) -> int:
    """The largest power of two below `n`: what is left when `n` things are first folded in two."""
    return 1 << max((n - 1).bit_length() - 1, 0)


def reduce_tmp_size(reduction: str, shape: Shape, type_size: int, pattern: str, reuse_source: bool = False) -> TmpSize:
    """For `reduce_sum`, `reduce_max` and the rest. `pattern` is "AR" to reduce each row, or "RA" for each column."""
    if reduction not in _REDUCTIONS:
        raise ValueError(f"reduction must be one of {', '.join(_REDUCTIONS)}, not {reduction!r}")
    if pattern not in ("AR", "RA"):
        raise ValueError(f"this chip reduces by the patterns AR and RA, not {pattern!r}")
    rows, columns = extents(shape, 2)
    row_bytes = round_up(columns * checked_size(type_size, (1, 2, 4)), BLOCK)
    if pattern == "RA":
        return NO_SCRATCH if reuse_source else exactly(_first_fold(rows) * row_bytes)
    if type_size == 1:
        return exactly(2 * row_bytes + rows * BLOCK)
    folded = _first_fold(columns + (rows == 1))
    if reduction == "prod":
        return exactly(REPEAT + (0 if reuse_source else 4 * max(folded, 8) + rows * BLOCK))
    if reuse_source:
        return NO_SCRATCH
    if reduction in ("sum", "mean"):
        return exactly(4 * rows * folded if columns > 64 else 0)
    return exactly(0 if row_bytes == BLOCK else rows * (BLOCK if columns * type_size < REPEAT else REPEAT))


def cumsum_tmp_size(shape: Shape, type_size: int, is_last_axis: bool = True) -> TmpSize:
    rows, columns = extents(shape, 2)
    widened = checked_size(type_size) == 2
    if not is_last_axis:
        return exactly(4 * rows * columns * widened)
    row_bytes = columns * type_size * (2 + widened)
    return TmpSize(round_up(rows, 16) * row_bytes, 16 * row_bytes)


def sort_tmp_size(count: int) -> TmpSize:
    """For a full sort: a score and an index take 8 bytes together."""
    return exactly(8 * whole("count", count))


def radix_sort_tmp_size(count: int, type_size: int, copied_bytes: int, makes_indices: bool) -> TmpSize:
    """What the vendor's calculator answers for a radix sort. `copied_bytes` of each element may not be overwritten."""
    wide = checked_size(type_size, (1, 2, 4, 8)) > 1
    each = 7 + (copied_bytes + 4 * makes_indices if wide else -2 * makes_indices)
    return exactly(round_up(whole("count", count), 32) * each + 512)


def topk_tmp_size(
    inner: int, outter: int, is_init_index: bool = False, small: bool = False, is_largest: bool = True
) -> TmpSize:
    """`small` is TOPK_NSMALL, the mode for rows of 32."""
    indices, count = 0 if is_init_index else 4, whole("inner", inner) * whole("outter", outter)
    return exactly(count * (8 + indices + 4 * (not is_largest)) + 64 if small else inner * (16 + indices))


def topk_tiling(
    inner: int,
    outter: int,
    k: int,
    type_size: int,
    is_init_index: bool = False,
    small: bool = False,
    is_largest: bool = True,
) -> TopkTiling:
    if whole("inner", inner) % 32 or (small and inner != 32):
        raise ValueError(f"inner must be {'32' if small else 'a multiple of 32'}, not {inner}")
    k = whole("k", k, 1, inner)
    scratch_bytes = topk_tmp_size(inner, outter, is_init_index, small, is_largest).min_bytes
    return TopkTiling(
        tmp_local_size=scratch_bytes // checked_size(type_size),
        all_data_size=inner * outter,
        inner_data_size=inner * (outter if small else 1) * 8 // type_size,
        sort_repeat=inner // 32,
        k_align_four_bytes=whole_blocks(k, 4),
        k_align_two_bytes=whole_blocks(k, 2),
        mask_offset=outter * (k if small else whole_blocks(k, type_size)),
    )
