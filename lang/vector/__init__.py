"""Calls that run on the vector pipe."""

# ruff: noqa: F405

from ascemu.lang.vector.absent import *  # noqa: F403
from ascemu.lang.vector.casts import *  # noqa: F403
from ascemu.lang.vector.comparisons import *  # noqa: F403
from ascemu.lang.vector.elementwise import *  # noqa: F403
from ascemu.lang.vector.fills import *  # noqa: F403
from ascemu.lang.vector.gathers import *  # noqa: F403
from ascemu.lang.vector.masks import *  # noqa: F403
from ascemu.lang.vector.params import *  # noqa: F403
from ascemu.lang.vector.reductions import *  # noqa: F403
from ascemu.lang.vector.slices import *  # noqa: F403
from ascemu.lang.vector.sorting import *  # noqa: F403
from ascemu.lang.vector.transposes import *  # noqa: F403

__all__ = [
    "BinaryRepeatParams", "BrcbRepeatParams", "CMPMODE", "CopyRepeatParams", "GatherMaskMode", "GatherMaskParams",
    "GatherRepeatParams", "MASK_PLACEHOLDER", "MaskMode", "MrgSort4Info", "MrgSortSrcList", "ReduceOrder", "RoundMode",
    "SaturationMode", "SelMode", "SliceInfo", "TransDataTo5HDParams", "TransposeParamsExt", "TransposeType",
    "UnaryRepeatParams", "VdeqInfo", "abs", "add", "add_deq_relu", "add_relu", "add_relu_cast", "adds", "axpy",
    "bilinear_interpolation", "bitwise_and", "bitwise_not", "bitwise_or", "block_reduce_max", "block_reduce_min",
    "block_reduce_sum", "brcb", "cast", "cast_deq", "compare", "compare_scalar", "copy", "create_vec_index", "div",
    "duplicate", "exp", "fused_mul_add", "fused_mul_add_relu", "gather", "gather_mask", "gatherb", "get_cmp_mask",
    "get_gather_mask_remain_count", "get_mrg_sort_result", "get_reduce_repeat_max_min_spr", "get_reduce_repeat_sum_spr",
    "get_saturation_flag", "get_sort_len", "get_sort_offset", "leaky_relu", "ln", "max", "maxs", "min", "mins",
    "mrg_sort", "mrg_sort4", "mul", "mul_add_dst", "mul_cast", "muls", "pair_reduce_sum", "proposal_concat",
    "proposal_extract", "reciprocal", "reduce_max", "reduce_min", "reduce_sum", "relu", "repeat_reduce_sum",
    "reset_mask", "rp_sort16", "rsqrt", "scatter", "select", "set_cmp_mask", "set_deq_scale", "set_mask_count",
    "set_mask_norm", "set_saturation_flag", "set_vector_mask", "shift_left", "shift_right", "sort", "sort32", "sqrt",
    "sub", "sub_relu", "sub_relu_cast", "trans_data_to_5hd", "transpose", "whole_reduce_max", "whole_reduce_min",
    "whole_reduce_sum",
]  # fmt: skip
