"""RMSNorm and LayerNorm, from basic instructions."""

from collections.abc import Callable, Sequence
from typing import Any, Final

import attrs

from ascemu.emulator.diagnostics.errors import NotEmulated
from ascemu.emulator.hardware.architecture import round_up
from ascemu.emulator.hardware.dtypes import DataType, float32
from ascemu.emulator.hardware.widths import U32
from ascemu.host import library_tiling
from ascemu.host.library_tiling.records import LayerNormSeparateTiling, LayerNormTiling, LibraryTiling, RmsNormTiling
from ascemu.lang import vector
from ascemu.lang.adv._checks import FLOATS, common_type, keep_apart, number, require, require_basic_block, row_length
from ascemu.lang.adv._conduct import ALLOWED, SAME, Conduct
from ascemu.lang.adv._declaration import SIZES, SOURCE, CppForm, library_function
from ascemu.lang.adv._edges import Call
from ascemu.lang.adv._lanes import lanes
from ascemu.lang.adv._matrix import PaddedMatrix
from ascemu.lang.adv._rows import MOST_ROWS, Rows
from ascemu.lang.adv._sequence import Run, chunks, sequence, slices, store, widened
from ascemu.lang.memory.tensor import LocalTensor

__all__ = ["LayerNormPara", "RmsNormTiling", "layernorm", "layernorm_rstd", "rmsnorm"]


@attrs.define
class LayerNormPara:
    """`a_length` rows of `r_length`, stored `r_length_with_padding` apart. Normalize takes the same."""

    a_length: U32
    r_length: U32
    r_length_with_padding: U32


def tiled_matrix(name: str, tiling: LibraryTiling, kind: type[LibraryTiling], dtype: DataType) -> PaddedMatrix:
    """The shape in a tiling for [B, S, H]."""
    require(isinstance(tiling, kind), f"{name} needs a {kind.__name__}, not {type(tiling).__name__}")
    rows = number(name, "the tiling's bLength x sLength", tiling.b_length * tiling.s_length)
    pitch = row_length(name, "the tiling's hLength", tiling.h_length, dtype)
    return PaddedMatrix(rows, pitch, number(name, "the tiling's originalHLength", tiling.original_h_length, 1, pitch))


def para_matrix(name: str, para: LayerNormPara, dtype: DataType) -> PaddedMatrix:
    pitch = row_length(name, "rLengthWithPadding", para.r_length_with_padding, dtype)
    return PaddedMatrix(number(name, "aLength", para.a_length), pitch, number(name, "rLength", para.r_length, 1, pitch))


#: How the C++ functions that make a normalisation's tiling begin: with the shape as stored, and the part that is data.
TWO_SHAPES: Final = (
    "const TensorShape& shape, const TensorShape& original, const uint32_t scratchBytes, const uint32_t typeSize"
)


def from_two_shapes(calculator: Callable[..., LibraryTiling]) -> Callable[..., LibraryTiling]:
    """A calculator that takes `original_h`, for a C++ function that takes the whole original shape."""

    def tiling(shape: Sequence[int], original: Sequence[int], **others: Any) -> LibraryTiling:
        if len(original) != 3 or original[:2] != shape[:2]:
            raise ValueError(f"only H may differ between {shape} and {original}")
        return calculator(shape, original_h=original[2], **others)

    return tiling


def _inverse_root(run: Run, dst: LocalTensor, src: LocalTensor, epsilon: float, work: LocalTensor, n: int) -> None:
    """1 / sqrt(src + epsilon), by division: Rsqrt is too coarse."""
    run(vector.adds, dst, src, epsilon, n)
    run(vector.sqrt, dst, dst, n)
    run(vector.duplicate, work, 1.0, n)
    run(vector.div, dst, work, dst, n)


@library_function(
    "RmsNorm",
    conduct=ALLOWED._replace(waits=True),
    scratch=library_tiling.rmsnorm_tmp_size,
    cpp=CppForm(
        "normalization/rmsnorm",
        kernel=[
            """template <typename T, bool basicBlock = false>
            void RmsNorm(dst, src, gamma, [tempBuffer], const T epsilon, const RmsNormTiling& tiling)"""
        ],
        host={
            f"""bool GetRmsNormMaxMinTmpSize({SOURCE}, {SIZES},
                const bool basicBlock = false)""": library_tiling.rmsnorm_tmp_size,
            f"""bool GetRmsNormTilingInfo({TWO_SHAPES}, tiling::RmsNormTiling& tiling,
                const bool basicBlock = false)""": from_two_shapes(library_tiling.rmsnorm_tiling),
        },
        records={"RmsNormTiling": RmsNormTiling},
    ),
)
def rmsnorm(
    dst: LocalTensor,
    src: LocalTensor,
    gamma: LocalTensor,
    epsilon: float,
    tiling: RmsNormTiling,
    temp_buffer: LocalTensor | None = None,
    basic_block: bool = False,
) -> None:
    """x / sqrt(mean(x^2) + epsilon) x gamma along the last axis, in float32. `dst` may be `src`."""
    name = "RmsNorm"
    dtype = common_type(name, FLOATS, dst, src, gamma)
    total, pitch, length = tiled_matrix(name, tiling, RmsNormTiling, dtype)
    if basic_block:
        require_basic_block(name, total, pitch)
    call = Call(name, [lanes(dst, total, pitch)], [lanes(src, total, pitch), lanes(gamma, pitch)])
    split, matrices = min(number(name, "the tiling's mainBsLength", tiling.main_bs_length), total), 4 // dtype.sizeof()
    sizes = 4 * (split * pitch * matrices + round_up(split, 8)), 4 * (split * pitch * matrices + 8)
    scratch, size_bytes = call.take_scratch(temp_buffer, sizes).extent
    split = min(split - (size_bytes < sizes[0]), MOST_ROWS)
    while 4 * (split * pitch * matrices + round_up(split, 8)) > size_bytes:
        split -= 1
    scales, squares, staging = slices(scratch, float32, split, split * pitch, 0)

    with sequence(call) as run:
        for first, count in chunks(total, split):
            rows, y = Rows(run, count, pitch, length), dst[first * pitch]
            x = widened(run, src[first * pitch], staging, rows.size)
            result = y if dtype is float32 else staging
            run(vector.mul, squares, x, x, rows.size)
            rows.sum_in_place(scales, squares)
            run(vector.muls, scales, scales, float(tiling.reciprocal_of_h_length), count)
            _inverse_root(run, scales, scales, float(dtype.convert(epsilon)), squares, count)
            rows.apply(vector.mul, result, x, rows.spread(scales, squares, split * pitch))
            rows.combine(vector.mul, result, result, widened(run, gamma, squares, pitch), pitch, 0)
            store(run, y, result, rows.size)


@library_function(
    "LayerNorm",
    conduct=ALLOWED._replace(compares=True),
    scratch=library_tiling.layernorm_tmp_size,
    cpp=CppForm("normalization/layernorm", records={"LayerNormTiling": LayerNormTiling}),
)
def layernorm(
    dst: LocalTensor,
    mean: LocalTensor,
    variance: LocalTensor,
    src: LocalTensor,
    gamma: LocalTensor,
    beta: LocalTensor,
    epsilon: float,
    tiling: LayerNormTiling,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    """(x - mean) / sqrt(variance + epsilon) x gamma + beta along the last axis of [B, S, H]. `dst` may be `src`.

    As on the card, a row's padding is added into its mean and variance, which are then divided by the original H.
    """
    name = "LayerNorm"
    dtype = common_type(name, FLOATS, dst, mean, variance, src, gamma, beta)
    matrix = tiled_matrix(name, tiling, LayerNormTiling, dtype)
    reuse = is_reuse_source and dtype is float32
    sizes = library_tiling.layernorm_tmp_size((1, matrix.rows, matrix.pitch), dtype.sizeof(), reuse)
    split = number(name, "the tiling's bsCurLength", tiling.bs_cur_length)
    outputs, epsilon = (dst, mean, variance), float(dtype.convert(epsilon))
    _layernorm(outputs, src, (gamma, beta), epsilon, matrix, split, temp_buffer, sizes, reuse, keep_rstd=False)


@library_function(
    "LayerNorm",
    conduct=Conduct("tmp", "", SAME, waits=True),
    scratch=library_tiling.layernorm_rstd_tmp_size,
    cpp=CppForm("normalization/layernorm", records={"LayerNormSeparateTiling": LayerNormSeparateTiling}),
)
def layernorm_rstd(
    dst: LocalTensor,
    mean: LocalTensor,
    rstd: LocalTensor,
    src: LocalTensor,
    gamma: LocalTensor | None,
    beta: LocalTensor | None,
    epsilon: float,
    para: LayerNormPara,
    tiling: LayerNormSeparateTiling,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    """LayerNorm over [A, R], which gives float32 means and 1 / sqrt(variance + epsilon). A weight may be None."""
    name = "LayerNorm"
    dtype = common_type(name, FLOATS, dst, src)
    common_type(name, (float32,), mean, rstd)
    for weights in (gamma, beta):
        if weights is not None:
            common_type(name, (dtype, float32), weights)
    require(isinstance(tiling, LayerNormSeparateTiling), f"{name} over [A, R] needs a LayerNormSeparateTiling")
    matrix = para_matrix(name, para, dtype)
    if matrix.pitch != round_up(matrix.length, 32 // dtype.sizeof()):
        raise NotEmulated("LayerNorm with more padding than fills a row's last block")
    sizes = library_tiling.layernorm_rstd_tmp_size((matrix.rows, matrix.length), dtype.sizeof())
    split = number(name, "the tiling's aCurLength", tiling.a_cur_length)
    _layernorm((dst, mean, rstd), src, (gamma, beta), epsilon, matrix, split, temp_buffer, sizes, False, keep_rstd=True)


def _layernorm(
    outputs: Sequence[LocalTensor],
    src: LocalTensor,
    weights: Sequence[LocalTensor | None],
    epsilon: float,
    matrix: PaddedMatrix,
    split: int,
    given: LocalTensor | None,
    sizes: tuple[int, int],
    reuse_source: bool,
    keep_rstd: bool,
) -> None:
    name, (dst, mean, spread), (total, pitch, length) = "LayerNorm", outputs, matrix
    targets = [lanes(dst, total, pitch), lanes(mean, total), lanes(spread, total)]
    sources = [lanes(src, total, pitch), *[lanes(each, pitch) for each in weights if each is not None]]
    call = Call(name, targets, sources)
    keep_apart(name, *[each.extent for each in targets])
    # Statistics gather in float32, in the outputs if they can. The scratch also holds two matrices and a pass's values.
    narrow, split = mean.dtype is not float32, min(split, total)
    gathered = round_up(total, 8) * narrow
    least = max(sizes[1], 4 * (2 * gathered + 2 * split * pitch))
    scratch, size_bytes = call.take_scratch(given, (sizes[0], least)).extent
    split = min(split, MOST_ROWS)
    while split > 1 and 4 * (2 * gathered + 2 * split * pitch + round_up(split, 8)) > size_bytes:
        split -= 1
    means, spreads, values, work, staging = slices(scratch, float32, gathered, gathered, split, split * pitch, 0)
    means, spreads = (means, spreads) if narrow else (mean, spread)

    with sequence(call) as run:
        for first, count in chunks(total, split):
            rows, y = Rows(run, count, pitch, length if keep_rstd else pitch), dst[first * pitch]
            x = widened(run, src[first * pitch], staging, rows.size)
            centred = x if reuse_source else y if src.dtype is float32 else staging
            run(vector.muls, work, x, 1 / length, rows.size)
            rows.sum_in_place(values, work)
            _gather(run, means[first], values, count)
            rows.apply(vector.sub, centred, x, rows.spread(values, work, split * pitch))
            run(vector.mul, work, centred, centred, rows.size)
            rows.sum_in_place(values, work)
            run(vector.muls, values, values, 1 / length, count)
            if not keep_rstd:
                _gather(run, spreads[first], values, count)
            _inverse_root(run, values, values, epsilon, work, count)
            if keep_rstd:
                _gather(run, spreads[first], values, count)
            result = y if src.dtype is float32 else staging
            rows.apply(vector.mul, result, centred, rows.spread(values, work, split * pitch))
            for operation, tensor in zip((vector.mul, vector.add), weights, strict=True):
                if tensor is not None:
                    rows.combine(operation, result, result, widened(run, tensor, work, pitch), pitch, 0)
            store(run, y, result, rows.size)
        store(run, mean, means, total)
        store(run, spread, spreads, total)


def _gather(run: Run, dst: LocalTensor, values: LocalTensor, count: int) -> None:
    """Copies a few values to an address that need not start a block, as only a reduction can."""
    if dst.address % 32 == 0:
        store(run, dst, values, count)
        return
    for lane in range(min(count, 8)):
        repeats = -(-(count - lane) // 8)
        run(vector.whole_reduce_sum, dst[lane], values, [1 << lane, 0], repeats, 8, 1, 1)
