"""Scratch and tilings for the normalisations.

A shape is [B, S, H], where H is the length of a row as it is stored, in whole 32-byte blocks. `original_h` is how much
of the row is data, by default all of it. Those for `layernorm_rstd` and `normalize` take [A, R] with R unpadded.
"""

import numpy as np

from ascemu.emulator.hardware.architecture import round_up
from ascemu.host._validate import whole
from ascemu.host.library_tiling._shapes import (
    BLOCK,
    REPEAT,
    Shape,
    checked_size,
    elements,
    extents,
    require_scratch,
    whole_blocks,
)
from ascemu.host.library_tiling.records import (
    LayerNormGradBetaTiling,
    LayerNormGradTiling,
    LayerNormSeparateTiling,
    LayerNormTiling,
    RmsNormTiling,
)
from ascemu.host.tiling import TmpSize


def _lengths(shape: Shape, type_size: int, original_h: int | None) -> dict[str, int]:
    b, s, h = extents(shape, 3)
    if h * checked_size(type_size) % BLOCK:
        raise ValueError(f"a row of {h} elements is not whole 32-byte blocks: pad it, and pass original_h")
    used = h if original_h is None else whole("original_h", original_h, 1, h)
    return {"b_length": b, "s_length": s, "h_length": h, "original_h_length": used}


def _require_basic_block(shape: Shape) -> None:
    b, s, h = extents(shape, 3)
    if h % 64 or h >= 2048 or b * s % 8:
        raise ValueError(f"a basic block has a multiple of 8 rows, each a multiple of 64 below 2048, not {b * s} x {h}")


def _passes(rows: int, pitch: int, split: int) -> dict[str, int]:
    """The members that describe `rows` taken `split` at a time."""
    passes, tail = divmod(rows, split)
    return {
        "input_x_size": rows * pitch,
        "mean_var_size": rows,
        "one_tmp_size": split * pitch,
        "loop_round": passes,
        "input_round_size": split * pitch,
        "input_tail_size": tail * pitch,
        "input_tail_pos": (rows - tail) * pitch,
        "mean_var_round_size": split,
        "mean_var_tail_size": tail,
        "mean_var_tail_pos": rows - tail,
    }


def rmsnorm_tmp_size(shape: Shape, type_size: int, basic_block: bool = False) -> TmpSize:
    b, s, h = extents(shape, 3)
    if basic_block:
        _require_basic_block(shape)
    row = h * 4 // checked_size(type_size)
    return TmpSize(4 * (b * s * row + whole_blocks(b * s, type_size)), 4 * (row + 8))


def rmsnorm_tiling(
    shape: Shape, type_size: int, scratch_bytes: int, original_h: int | None = None, basic_block: bool = False
) -> RmsNormTiling:
    lengths = _lengths(shape, type_size, original_h)
    require_scratch("RmsNorm", scratch_bytes, rmsnorm_tmp_size(shape, type_size, basic_block).min_bytes)
    rows, h = lengths["b_length"] * lengths["s_length"], lengths["h_length"]
    row, floats = h * 4 // type_size, scratch_bytes // 4
    split = min(rows, floats // (row + 1))
    while split * row + round_up(split, 8) > floats:
        split -= 1
    split = (split - split % 8 or split) if basic_block else min(split, 255)
    passes, tail = divmod(rows, split)
    return RmsNormTiling(
        **lengths,
        reciprocal_of_h_length=1 / lengths["original_h_length"],
        main_bsh_length=split * h,
        main_bs_length=split,
        main_bs_length_align=round_up(split, 8),
        loop_round=passes,
        input_tail_pos=(rows - tail) * h,
        tail_bsh_length=tail * h,
        tail_bs_length=tail,
    )


def matrices_in_scratch(type_size: int, reuse_source: bool) -> int:
    return 2 if checked_size(type_size) == 4 and reuse_source else 3


def layernorm_tmp_size(shape: Shape, type_size: int, reuse_source: bool = False) -> TmpSize:
    """For `layernorm` and `deepnorm`."""
    b, s, h = extents(shape, 3)
    number, statistics = matrices_in_scratch(type_size, reuse_source), 2 * round_up(4 * b * s, BLOCK)
    most, least = (number * round_up(4 * count, BLOCK) + statistics for count in (b * s * h, h))
    return TmpSize(most, least)


def layernorm_tiling(
    shape: Shape, type_size: int, scratch_bytes: int, original_h: int | None = None, reuse_source: bool = False
) -> LayerNormTiling:
    return _layernorm_tiling(shape, type_size, scratch_bytes, original_h, reuse_source, 1)


def deepnorm_tiling(
    shape: Shape,
    type_size: int,
    scratch_bytes: int,
    original_h: int | None = None,
    reuse_source: bool = False,
    basic_block: bool = False,
) -> LayerNormTiling:
    whole("DeepNorm's H", extents(shape, 3)[2], 1, 2040)
    if basic_block:
        _require_basic_block(shape)
    return _layernorm_tiling(shape, type_size, scratch_bytes, original_h, reuse_source, 8 if basic_block else 1)


def _layernorm_tiling(
    shape: Shape, type_size: int, scratch_bytes: int, original_h: int | None, reuse_source: bool, group: int
) -> LayerNormTiling:
    lengths = _lengths(shape, type_size, original_h)
    require_scratch("LayerNorm", scratch_bytes, layernorm_tmp_size(shape, type_size, reuse_source).min_bytes)
    rows, h = lengths["b_length"] * lengths["s_length"], lengths["h_length"]
    number, statistic = matrices_in_scratch(type_size, reuse_source), round_up(rows, 8)
    first = 2 * statistic if type_size == 2 else 0
    split = min(rows, (scratch_bytes // 4 - first) // number // h)
    split = split - split % group or split
    return LayerNormTiling(
        **lengths,
        **_passes(rows, h, split),
        number_of_tmp_buf=number,
        mean_tmp_tensor_size=statistic,
        variance_tmp_tensor_pos=statistic,
        variance_tmp_tensor_size=statistic,
        tmp_buf_size=scratch_bytes // 4,
        first_tmp_start_pos=first,
        second_tmp_start_pos=first + split * h,
        third_tmp_start_pos=first + 2 * split * h,
        bsh_cur_length=split * h,
        bs_cur_length=split,
        last_dim_value_back=1 / lengths["original_h_length"],
    )


def normalize_tmp_size(shape: Shape, type_size: int, gamma_size: int) -> TmpSize:
    a, r = extents(shape, 2)
    row_bytes = 4 * whole_blocks(r, checked_size(type_size))
    least = max(round_up(4 * a, BLOCK), row_bytes * (2 if checked_size(gamma_size) == 4 else 4))
    return TmpSize(2 * row_bytes * (1 + round_up(a, 8)), least)


def layernorm_rstd_tmp_size(shape: Shape, type_size: int) -> TmpSize:
    most, least = normalize_tmp_size(shape, type_size, type_size)
    variances = round_up(4 * extents(shape, 2)[0], BLOCK)
    return TmpSize(most + variances, least + variances)


def layernorm_rstd_tiling(shape: Shape, type_size: int, scratch_bytes: int) -> LayerNormSeparateTiling:
    require_scratch("LayerNorm", scratch_bytes, layernorm_rstd_tmp_size(shape, type_size).min_bytes)
    a, r = extents(shape, 2)
    pitch, first = whole_blocks(r, type_size), round_up(a, 8)
    split = min(a, (scratch_bytes // 4 - first) // 2 // pitch)
    return LayerNormSeparateTiling(
        **_passes(a, pitch, split),
        a_length=a,
        r_length=r,
        number_of_tmp_buf=2,
        variance_tmp_tensor_size=first,
        tmp_buf_size=scratch_bytes // 4,
        first_tmp_start_pos=first,
        second_tmp_start_pos=first + split * pitch,
        ar_cur_length=split * pitch,
        a_cur_length=split,
        r_value_back=1 / r,
    )


def _grad_temporaries(type_size: int, reuse_source: bool) -> int:
    return 9 if checked_size(type_size) == 2 else 4 if reuse_source else 6


def layernorm_grad_tmp_size(shape: Shape, type_size: int, reuse_source: bool = False) -> TmpSize:
    b, s, h = extents(shape, 3)
    row_bytes = _grad_temporaries(type_size, reuse_source) * h * type_size
    return TmpSize(max(b * s, h) * row_bytes, min(b * s, h) * row_bytes)


def layernorm_grad_tiling(
    shape: Shape, type_size: int, scratch_bytes: int, original_h: int | None = None, reuse_source: bool = False
) -> LayerNormGradTiling:
    lengths = _lengths(shape, type_size, original_h)
    require_scratch("LayerNormGrad", scratch_bytes, layernorm_grad_tmp_size(shape, type_size, reuse_source).min_bytes)
    rows, h = lengths["b_length"] * lengths["s_length"], lengths["h_length"]
    split = whole_blocks(max(1, scratch_bytes // 4 // _grad_temporaries(type_size, reuse_source) // h), type_size)
    inverse, twice = (np.array([1, 2], np.float32) / np.float32(lengths["original_h_length"])).view(np.uint32)
    return LayerNormGradTiling(
        **lengths,
        stack_buffer_size=scratch_bytes,
        one_cal_size=split * h,
        noh_cal_size=split,
        loop_num=rows // split,
        tail_size=rows % split * h,
        noh_tail_size=rows % split,
        last_dim_value_back=inverse,
        last_dim_value_back_mul_two=twice,
    )


def layernorm_grad_beta_tmp_size(shape: Shape, type_size: int) -> TmpSize:
    b, s, h = extents(shape, 3)
    row_bytes = 4 * h * (4 if checked_size(type_size) == 2 else 2)
    return TmpSize(b * s * row_bytes, row_bytes)


def layernorm_grad_beta_tiling(
    shape: Shape, type_size: int, scratch_bytes: int, original_h: int | None = None
) -> LayerNormGradBetaTiling:
    lengths = _lengths(shape, type_size, original_h)
    require_scratch("LayerNormGradBeta", scratch_bytes, layernorm_grad_beta_tmp_size(shape, type_size).min_bytes)
    rows, h, floats = lengths["b_length"] * lengths["s_length"], lengths["h_length"], scratch_bytes // 4
    split = min(rows, floats // h if type_size == 4 else floats // h // 2 - 1)
    passes, tail = divmod(rows, split)
    return LayerNormGradBetaTiling(
        **lengths,
        stack_buffer_size=floats,
        bsh_length=rows * h,
        bs_length=rows,
        one_cal_size=split * h,
        number_of_tmp_buf=4 // type_size,
        loop_round=passes,
        input_tail_size=tail * h,
        input_tail_pos=(rows - tail) * h,
        bs_tail_size=tail,
        bsh_cur_length=split * h,
        bs_cur_length=split,
    )


def welford_update_tmp_size(shape: Shape, type_size: int, reuse_source: bool = False) -> TmpSize:
    least = REPEAT * (3 if checked_size(type_size) == 2 else 1 if reuse_source else 2)
    return TmpSize(least * round_up(elements(shape), 64) // 64, least)


def welford_finalize_tmp_size(length: int) -> TmpSize:
    return TmpSize(2 * REPEAT + 8 * max(whole("length", length), 64), 4 * REPEAT)
