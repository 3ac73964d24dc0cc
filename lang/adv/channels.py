"""BatchNorm and GroupNorm, as single steps."""

from collections.abc import Callable, Sequence
from typing import Any, Final

import numpy as np

from ascemu.emulator.checks.narrowing import UINT8, narrow
from ascemu.emulator.hardware.dtypes import Array, float32
from ascemu.host import library_tiling
from ascemu.host.library_tiling._shapes import extents
from ascemu.host.library_tiling.records import BatchNormTiling, GroupNormTiling
from ascemu.lang.adv._checks import FLOATS, common_type, number, require, row_length
from ascemu.lang.adv._conduct import ALLOWED, SAME, Conduct
from ascemu.lang.adv._declaration import SIZES, SOURCE, CppForm, library_function
from ascemu.lang.adv._lanes import lanes
from ascemu.lang.adv._step import LANEWISE, SingleStep, issue
from ascemu.lang.adv.normalization import TWO_SHAPES
from ascemu.lang.calling.origin import here
from ascemu.lang.memory.tensor import LocalTensor

__all__ = ["batchnorm", "groupnorm"]


def _batchnorm(x: Array, gamma: Array, beta: Array, epsilon: Any) -> tuple[Any, ...]:
    x = x.astype(np.float64)
    mean, variance = x.mean(0), x.var(0)
    return (x - mean) / np.sqrt(variance + epsilon) * gamma + beta, mean, variance


def _batchnorm_trace(shapes: Sequence[tuple[int, ...]], marks: Sequence[Array], _: Any) -> tuple[Any, ...]:
    columns = marks[0].max(0, keepdims=True)
    return LANEWISE(shapes[:1], [columns, *marks[1:]])[0], columns, columns


def _from_padded_batch(calculator: Callable[..., Any]) -> Callable[..., Any]:
    """In C++, BatchNorm's calculators take B from the original shape, and S and H from the padded one."""
    return lambda shape, original, **others: calculator((extents(original, 3)[0], *extents(shape, 3)[1:]), **others)


_BATCHNORM: Final = SingleStep("BatchNorm", _batchnorm, 14, _batchnorm_trace)


@library_function(
    "BatchNorm",
    conduct={"": ALLOWED._replace(waits=True), "float": ALLOWED._replace(scalar="in1 in2"), "basic": ALLOWED},
    scratch=library_tiling.batchnorm_tmp_size,
    cpp=CppForm(
        "normalization/batchnorm",
        kernel=[
            """template <typename T, bool isReuseSource = false, bool basicBlock = false>
            void BatchNorm(dst, mean, variance, src, gamma, beta, [tempBuffer], const T epsilon,
                const BatchNormTiling& tiling)"""
        ],
        host={
            f"""bool GetBatchNormMaxMinTmpSize(const TensorShape& shape, const TensorShape& original,
                const uint32_t typeSize, const bool /* isReuseSource */, {SIZES},
                const bool basicBlock = false)""": _from_padded_batch(library_tiling.batchnorm_tmp_size),
            f"""bool GetBatchNormNDTilingInfo({TWO_SHAPES}, const bool /* isReuseSource */,
                tiling::BatchNormTiling& tiling,
                const bool basicBlock = false)""": _from_padded_batch(library_tiling.batchnorm_tiling),
        },
        records={"BatchNormTiling": BatchNormTiling},
    ),
)
def batchnorm(
    dst: LocalTensor,
    mean: LocalTensor,
    variance: LocalTensor,
    src: LocalTensor,
    gamma: LocalTensor,
    beta: LocalTensor,
    epsilon: float,
    tiling: BatchNormTiling,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
    basic_block: bool = False,
) -> None:
    """Normalises [B, S, H] along B. The statistics have S x H elements, and `gamma` and `beta` have B."""
    name = _BATCHNORM.name
    dtype = common_type(name, FLOATS, dst, mean, variance, src, gamma, beta)
    require(isinstance(tiling, BatchNormTiling), f"{name} needs a BatchNormTiling, not {type(tiling).__name__}")
    rows = number(name, "the tiling's originalBLength", tiling.original_b_length)
    columns = row_length(name, "the tiling's meanVarSize", tiling.mean_var_size, dtype)
    require(
        not basic_block or rows % 8 == columns % 64 == 0,
        f"{name} is promised a basic block, but {rows} x {columns} is not one",
        "that takes B to be a multiple of 8, and S x H of 64",
    )
    if basic_block:
        narrow(*here(), name, "stride from row to row, in blocks,", columns // 8, UINT8, "do not promise a basic block")
    size_bytes = 4 * (tiling.third_tmp_start_pos + tiling.one_tmp_size)
    issue(
        _BATCHNORM,
        [lanes(dst, rows, columns), lanes(mean, 1, columns), lanes(variance, 1, columns)],
        [lanes(src, rows, columns), lanes(gamma, rows, 1), lanes(beta, rows, 1)],
        dtype.convert(epsilon),
        scratch=temp_buffer,
        sizes=(size_bytes, size_bytes),
        cases={"basic": basic_block},
    )


def _groupnorm(x: Array, gamma: Array, beta: Array, epsilon: Any, length: int) -> tuple[Any, ...]:
    count, wide = x.shape[2] * length, x.astype(np.float64)
    mean = wide.sum((2, 3), keepdims=True) / count
    wide[..., :length] -= mean
    if x.dtype == np.float32:
        wide[..., length:] = 0
    variance = (wide**2).sum((2, 3), keepdims=True) / count
    wide /= np.sqrt(variance + epsilon)
    wide[..., :length] = wide[..., :length] * gamma + beta
    return wide, mean, variance


def _groupnorm_trace(shapes: Sequence[tuple[int, ...]], marks: Sequence[Array], *_: Any) -> tuple[Any, ...]:
    groups = marks[0].max((2, 3), keepdims=True)
    return LANEWISE(shapes[:1], [groups, *marks[1:]])[0], groups, groups


_GROUPNORM: Final = SingleStep("GroupNorm", _groupnorm, 16, _groupnorm_trace)


@library_function(
    "GroupNorm",
    conduct={"": Conduct(waits=True), "half": Conduct("tmp", "out1 out2 tmp", SAME, documented=True, waits=True)},
    scratch=library_tiling.groupnorm_tmp_size,
    cpp=CppForm(
        "normalization/groupnorm",
        kernel=[
            """template <typename T, bool isReuseSource = false> void GroupNorm(dst, mean, variance, src, gamma, beta,
            [tempBuffer], const T epsilon, const GroupNormTiling& tiling)"""
        ],
        host={
            f"""void GetGroupNormMaxMinTmpSize({SOURCE}, const bool reuseSource, const uint32_t groups,
                {SIZES})""": library_tiling.groupnorm_tmp_size,
            """void GetGroupNormNDTilingInfo(const TensorShape& shape, const uint32_t scratchBytes,
                const uint32_t typeSize, const bool reuseSource, const uint32_t groups,
                tiling::GroupNormTiling& tiling)""": library_tiling.groupnorm_tiling,
        },
        records={"GroupNormTiling": GroupNormTiling},
    ),
)
def groupnorm(
    dst: LocalTensor,
    mean: LocalTensor,
    variance: LocalTensor,
    src: LocalTensor,
    gamma: LocalTensor,
    beta: LocalTensor,
    epsilon: float,
    tiling: GroupNormTiling,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    """Normalises each group of channels of [N, C, H, W]. The statistics are [N, groups], and the weights have C.

    Each H x W plane is padded to whole blocks. The padding must be zeros, since it is added into the statistics.
    """
    name = _GROUPNORM.name
    dtype = common_type(name, FLOATS, dst, mean, variance, src, gamma, beta)
    require(isinstance(tiling, GroupNormTiling), f"{name} needs a GroupNormTiling, not {type(tiling).__name__}")
    n, groups, depth = (number(name, f"the tiling's {axis}", getattr(tiling, axis)) for axis in "ngd")
    pitch = row_length(name, "the tiling's hwAlignSize", tiling.hw_align_size, dtype)
    reuse, x = is_reuse_source and dtype is float32, lanes(src, n, groups, depth, pitch)
    size_bytes = 4 * (tiling.first_tmp_start_pos + (2 if reuse else 3) * tiling.one_tmp_size)
    issue(
        _GROUPNORM,
        [lanes(dst, n, groups, depth, pitch), lanes(mean, n, groups, 1, 1), lanes(variance, n, groups, 1, 1)],
        [x, lanes(gamma, 1, groups, depth, 1), lanes(beta, 1, groups, depth, 1)],
        dtype.convert(epsilon),
        number(name, "the tiling's hw", tiling.hw, 1, pitch),
        scratch=temp_buffer,
        sizes=(size_bytes, size_bytes),
        spoilt=[x] * reuse,
    )
