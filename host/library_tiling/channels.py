"""Scratch and tilings for BatchNorm over [B, S, H] and GroupNorm over [N, C, H, W]."""

from typing import Final

from ascemu.emulator.hardware.architecture import round_up
from ascemu.host._validate import whole
from ascemu.host.library_tiling._shapes import BLOCK, Shape, checked_size, extents, require_scratch, whole_blocks
from ascemu.host.library_tiling.normalization import matrices_in_scratch
from ascemu.host.library_tiling.records import BatchNormTiling, GroupNormTiling
from ascemu.host.tiling import TmpSize

_STRIP: Final = 64  # the float32 lanes of one repeat


def _column_group(batch: int, columns: int, type_size: int, basic_block: bool) -> int:
    """BatchNorm takes its columns in multiples of this."""
    if basic_block and (batch % 8 or columns % _STRIP):
        raise ValueError(f"a basic block has B a multiple of 8 and S x H of 64, not {batch} and {columns}")
    return _STRIP if basic_block else BLOCK // checked_size(type_size)


def batchnorm_tmp_size(shape: Shape, type_size: int, basic_block: bool = False) -> TmpSize:
    b, s, h = extents(shape, 3)
    statistics, group = 2 * round_up(4 * s * h, BLOCK), _column_group(b, s * h, type_size, basic_block)
    most, least = (3 * round_up(4 * b * columns, BLOCK) + statistics for columns in (s * h, group))
    return TmpSize(max(most, least), least)


def batchnorm_tiling(shape: Shape, type_size: int, scratch_bytes: int, basic_block: bool = False) -> BatchNormTiling:
    b, s, h = extents(shape, 3)
    columns, floats = s * h, scratch_bytes // 4
    if columns * checked_size(type_size) % BLOCK:
        raise ValueError(f"BatchNorm needs S x H to fill whole 32-byte blocks, and {columns} elements do not")
    require_scratch("BatchNorm", scratch_bytes, batchnorm_tmp_size(shape, type_size, basic_block).min_bytes)
    first, group = 2 * columns * (type_size == 2), _column_group(b, columns, type_size, basic_block)
    width = min(columns, (floats - first) // (3 * b * group) * group)
    passes, tail = divmod(columns, width)
    return BatchNormTiling(
        original_b_length=b,
        mean_var_size=columns,
        variance_tmp_tensor_pos=columns,
        tmp_buf_size=floats,
        one_tmp_size=b * width,
        first_tmp_start_pos=first,
        second_tmp_start_pos=first + b * width,
        third_tmp_start_pos=first + 2 * b * width,
        loop_round=passes,
        input_tail_size=b * tail,
        input_tail_pos=columns - tail,
        mean_var_tail_size=tail,
        mean_var_tail_pos=columns - tail,
        bsh_cur_length=b * width,
        sh_cur_length=width,
        first_dim_value_back=1 / b,
        cast_half_rep_stride=4,
        sh_cur_length_block_num=width // 8,
        cast_half_out_rep_stride=columns // 16,
    )


def _groups(shape: Shape, type_size: int, groups: int) -> tuple[int, int, int]:
    """How many groups the whole batch has, the channels in each, and the length of a channel as it is stored."""
    n, c, h, w = extents(shape, 4)
    if c % whole("groups", groups):
        raise ValueError(f"{c} channels do not make {groups} equal groups")
    return n * groups, c // groups, whole_blocks(h * w, checked_size(type_size))


def groupnorm_tmp_size(shape: Shape, type_size: int, groups: int, reuse_source: bool = False) -> TmpSize:
    total, depth, pitch = _groups(shape, type_size, groups)
    each, statistics = 4 * matrices_in_scratch(type_size, reuse_source) * depth * pitch, 2 * round_up(4 * total, BLOCK)
    return TmpSize(total * each + statistics, each + statistics)


def _repeats_of_small_group(depth: int, pitch: int) -> int:
    """The equal repeats in which one instruction reduces a group, or 0 if the group is too large for that."""
    blocks = depth * pitch // 8
    divisor = max(n for n in range(1, 9) if blocks % n == 0)
    return blocks // divisor if pitch <= _STRIP and blocks <= 8 * divisor else 0


def groupnorm_tiling(
    shape: Shape, type_size: int, scratch_bytes: int, groups: int, reuse_source: bool = False
) -> GroupNormTiling:
    require_scratch("GroupNorm", scratch_bytes, groupnorm_tmp_size(shape, type_size, groups, reuse_source).min_bytes)
    (n, c, h, w), (total, depth, pitch) = extents(shape, 4), _groups(shape, type_size, groups)
    size, number, statistic = depth * pitch, matrices_in_scratch(type_size, reuse_source), round_up(total, 8)
    floats, first = scratch_bytes // BLOCK * 8, 2 * statistic * (type_size == 2)
    split, repeats = (floats - first) // number // size, _repeats_of_small_group(depth, pitch)
    if repeats:
        split = min(split, 255 // repeats // 8 * 8)
    if type_size == 2 and split * size < c:
        raise ValueError(f"GroupNorm widens its {c} weights in a pass's scratch, which holds only {split * size}")
    split = min(split, total)
    passes, tail = divmod(total, split)
    return GroupNormTiling(
        n=n,
        c=c,
        hw=h * w,
        g=groups,
        d=depth,
        hw_align_size=pitch,
        dhw_align_size=size,
        input_x_size=total * size,
        mean_var_size=total,
        number_of_tmp_buf=number,
        mean_tmp_tensor_size=statistic,
        variance_tmp_tensor_pos=statistic,
        variance_tmp_tensor_size=statistic,
        tmp_buf_size=floats,
        one_tmp_size=split * size,
        first_tmp_start_pos=first,
        second_tmp_start_pos=first + split * size,
        third_tmp_start_pos=first + 2 * split * size,
        loop_round=passes,
        input_round_size=split * size,
        input_tail_size=tail * size,
        input_tail_pos=(total - tail) * size,
        mean_var_round_size=split,
        mean_var_tail_size=tail,
        mean_var_tail_pos=total - tail,
        bsh_cur_length=split * size,
        bs_cur_length=split,
        factor=1 / (depth * h * w),
        small_shape=bool(repeats),
    )
