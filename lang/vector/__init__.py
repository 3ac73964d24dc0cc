"""Calls that run on the vector pipe."""

# ruff: noqa: F405

from ascemu.lang.vector.casts import *  # noqa: F403
from ascemu.lang.vector.comparisons import *  # noqa: F403
from ascemu.lang.vector.elementwise import *  # noqa: F403
from ascemu.lang.vector.fills import *  # noqa: F403
from ascemu.lang.vector.masks import *  # noqa: F403
from ascemu.lang.vector.params import *  # noqa: F403
from ascemu.lang.vector.reductions import *  # noqa: F403

__all__ = [
    "BinaryRepeatParams", "BrcbRepeatParams", "CMPMODE", "CopyRepeatParams", "GatherMaskMode", "GatherMaskParams",
    "GatherRepeatParams", "MASK_PLACEHOLDER", "MaskMode", "ReduceOrder", "RoundMode", "SaturationMode", "SelMode",
    "UnaryRepeatParams", "VdeqInfo", "abs", "add", "add_deq_relu", "add_relu", "add_relu_cast", "adds", "axpy",
    "bitwise_and", "bitwise_not", "bitwise_or", "block_reduce_max", "block_reduce_min", "block_reduce_sum", "brcb",
    "cast", "cast_deq", "compare", "compare_scalar", "copy", "create_vec_index", "div", "duplicate", "exp",
    "fused_mul_add", "fused_mul_add_relu", "get_cmp_mask", "get_reduce_repeat_max_min_spr", "get_reduce_repeat_sum_spr",
    "get_saturation_flag", "leaky_relu", "ln", "max", "maxs", "min", "mins", "mul", "mul_add_dst", "mul_cast", "muls",
    "pair_reduce_sum", "reciprocal", "reduce_max", "reduce_min", "reduce_sum", "relu", "repeat_reduce_sum",
    "reset_mask", "rsqrt", "select", "set_cmp_mask", "set_deq_scale", "set_mask_count", "set_mask_norm",
    "set_saturation_flag", "set_vector_mask", "shift_left", "shift_right", "sqrt", "sub", "sub_relu", "sub_relu_cast",
    "whole_reduce_max", "whole_reduce_min", "whole_reduce_sum",
]  # fmt: skip
