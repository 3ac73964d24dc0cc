"""Scratch and tilings for the softmax family, which works on as many whole rows as its scratch holds."""

from typing import Final

from ascemu.host.library_tiling._shapes import BLOCK, Shape, checked_size, require_scratch, rows_and_columns
from ascemu.host.library_tiling.records import SoftmaxTiling
from ascemu.host.tiling import TmpSize

_STRIP: Final = 64  # the float32 lanes of one repeat, into which a row is folded
_LARGEST_BASIC_PASS: Final = 16384


def _per_block(type_size: int) -> int:
    return BLOCK // checked_size(type_size)


def _tiling(rows: int, columns: int, type_size: int, split: int) -> SoftmaxTiling:
    lanes = _per_block(type_size)
    passes, tail = divmod(rows, split)
    return SoftmaxTiling(
        src_m=rows,
        src_k=columns,
        src_size=rows * columns,
        out_max_m=rows,
        out_max_k=lanes,
        out_max_size=rows * lanes,
        split_m=split,
        split_k=columns,
        split_size=split * columns,
        reduce_m=split,
        reduce_k=lanes,
        reduce_size=split * lanes,
        range_m=passes,
        tail_m=tail,
        tail_split_size=tail * columns,
        tail_reduce_size=tail * lanes,
    )


def _split(rows: int, columns: int, row_bytes: int, scratch_bytes: int, even: bool = True) -> int:
    """Rows in a pass. With `even`, a shape of whole 8 x 64 blocks is cut into equal passes."""
    require_scratch("softmax", scratch_bytes, row_bytes)
    split = min(scratch_bytes // row_bytes, rows)
    if 8 < split < rows:
        split -= split % 8
    if even and split > 8 and rows % 8 == 0 and columns % _STRIP == 0:
        split = max(n for n in range(8, split + 1, 8) if rows % n == 0)
        while split > 1 and split * columns >= _LARGEST_BASIC_PASS:
            split //= 2
    return split


def softmax_tmp_size(shape: Shape, type_size: int) -> TmpSize:
    """For `softmax`, `simple_softmax` and `log_softmax`."""
    rows, columns = rows_and_columns(shape)
    row_bytes = 4 * (_per_block(type_size) + columns + _STRIP)
    return TmpSize(rows * row_bytes, row_bytes)


def softmax_tiling(shape: Shape, type_size: int, scratch_bytes: int) -> SoftmaxTiling:
    rows, columns = rows_and_columns(shape)
    row_bytes = softmax_tmp_size(columns, type_size).min_bytes
    return _tiling(rows, columns, type_size, _split(rows, columns, row_bytes, scratch_bytes))


def softmax_grad_tmp_size(shape: Shape, type_size: int, is_front: bool = False) -> TmpSize:
    rows, columns = rows_and_columns(shape)
    statistics = _per_block(type_size) * (1 if is_front and type_size == 4 else 2)
    row_bytes = 4 * (statistics + columns * (3 if type_size == 2 else 1) + _STRIP)
    return TmpSize(rows * row_bytes, row_bytes)


def softmax_grad_tiling(shape: Shape, type_size: int, scratch_bytes: int, is_front: bool = False) -> SoftmaxTiling:
    rows, columns = rows_and_columns(shape)
    row_bytes = softmax_grad_tmp_size(columns, type_size, is_front).min_bytes
    return _tiling(rows, columns, type_size, _split(rows, columns, row_bytes, scratch_bytes))


def softmax_flash_tmp_size(shape: Shape, type_size: int, is_update: bool = False) -> TmpSize:
    if not is_update:
        return softmax_tmp_size(shape, type_size)
    rows, columns = rows_and_columns(shape)
    row_bytes = 4 * (4 * _per_block(type_size) + 2 * columns)
    return TmpSize(rows * row_bytes, row_bytes)


def softmax_flash_tiling(shape: Shape, type_size: int, scratch_bytes: int, is_update: bool = False) -> SoftmaxTiling:
    rows, columns = rows_and_columns(shape)
    row_bytes = softmax_flash_tmp_size(columns, type_size, is_update).min_bytes
    return _tiling(rows, columns, type_size, _split(rows, columns, row_bytes, scratch_bytes))


def _flash_row_bytes(columns: int, type_size: int, statistic_size: int, basic: bool) -> int:
    lanes, widened = _per_block(statistic_size), checked_size(type_size) == 2
    if basic:
        return 4 * (lanes + columns * widened + _STRIP * (2 if columns == 1024 else 1))
    return 4 * (lanes + (lanes + columns) * widened + _STRIP)


def softmax_flash_v2_tmp_size(
    shape: Shape, type_size: int, statistic_size: int, basic_block: bool = False, packed_statistics: bool = False
) -> TmpSize:
    """`statistic_size` is the element size of the sums and maxima."""
    rows, columns = rows_and_columns(shape)
    basic = basic_block and columns % _STRIP == 0
    least_rows = min(_per_block(type_size), rows) if packed_statistics else 8 if basic else 1
    least = least_rows * _flash_row_bytes(columns, type_size, statistic_size, basic)
    basic = basic and rows % 8 == 0
    while basic and rows > 1 and rows * columns >= _LARGEST_BASIC_PASS:
        rows //= 2
    return TmpSize(max(least, rows * _flash_row_bytes(columns, type_size, statistic_size, basic)), least)


def softmax_flash_v2_tiling(
    shape: Shape,
    type_size: int,
    statistic_size: int,
    scratch_bytes: int,
    basic_block: bool = False,
    packed_statistics: bool = False,
) -> SoftmaxTiling:
    rows, columns = rows_and_columns(shape)
    basic = basic_block and columns % _STRIP == 0 and rows % 8 == 0
    split = _split(rows, columns, _flash_row_bytes(columns, type_size, statistic_size, basic), scratch_bytes, basic)
    group = _per_block(type_size) if packed_statistics else 8
    return _tiling(rows, columns, statistic_size, split - split % group if group < split < rows else split)


def softmax_flash_v3_tmp_size(shape: Shape, statistic_size: int = 4) -> TmpSize:
    rows, columns = rows_and_columns(shape)
    row_bytes = 4 * (5 * _per_block(statistic_size) + 2 * columns + _STRIP)
    return TmpSize(rows * row_bytes, row_bytes)


def softmax_flash_v3_tiling(shape: Shape, statistic_size: int, scratch_bytes: int) -> SoftmaxTiling:
    rows, columns = rows_and_columns(shape)
    row_bytes = softmax_flash_v3_tmp_size(columns, statistic_size).min_bytes
    return _tiling(rows, columns, statistic_size, _split(rows, columns, row_bytes, scratch_bytes, even=False))


def is_basic_block(tiling: SoftmaxTiling, type_size: int) -> bool:
    """Whether a call with this tiling may promise `basic_block`."""
    columns: int = tiling.src_k
    return not tiling.tail_m and columns % _STRIP == 0 and 8 * _per_block(type_size) <= columns < 2048
