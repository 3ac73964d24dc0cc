"""The other normalisations, their gradients and Welford's algorithm, as single steps."""

from collections.abc import Sequence
from typing import Any, Final

import attrs
import numpy as np

from ascemu.emulator.hardware.dtypes import Array, float32, int32
from ascemu.emulator.hardware.widths import U32
from ascemu.host import library_tiling
from ascemu.host.library_tiling.records import LayerNormGradBetaTiling, LayerNormGradTiling, LayerNormTiling
from ascemu.host.tiling import TmpSize
from ascemu.lang.adv._checks import FLOATS, common_type, number, require, require_basic_block, row_length
from ascemu.lang.adv._conduct import EITHER, FREE, Conduct
from ascemu.lang.adv._declaration import SIZES, SOURCE, CppForm, library_function
from ascemu.lang.adv._lanes import lanes
from ascemu.lang.adv._step import LANEWISE, Mixing, SingleStep, issue
from ascemu.lang.adv.normalization import TWO_SHAPES, LayerNormPara, from_two_shapes, para_matrix, tiled_matrix
from ascemu.lang.memory.tensor import LocalTensor

__all__ = [
    "WelfordFinalizePara",
    "WelfordUpdateParam",
    "deepnorm",
    "layernorm_grad",
    "layernorm_grad_beta",
    "normalize",
    "welford_finalize",
    "welford_update",
]


@attrs.define
class WelfordUpdateParam:
    """`ab_compute_length` of the `ab_length` lanes take a new sample. `n_rec` is 1 / the samples so far."""

    rn_length: U32
    ab_length: U32
    ab_compute_length: U32
    n_rec: float


@attrs.define
class WelfordFinalizePara:
    """The first `head_count_length` lanes had `head_count` samples, and the rest `tail_count`; `r_rec` is 1 / all."""

    rn_length: U32
    ab_length: U32
    head_count: U32
    head_count_length: U32
    tail_count: U32
    tail_count_length: U32
    ab_rec: float
    r_rec: float


def _wide(*arrays: Array) -> list[Array]:
    return [array.astype(np.float64) for array in arrays]


def _deepnorm(x: Array, gx: Array, gamma: Array, beta: Array, alpha: Any, epsilon: Any, length: int) -> tuple[Any, ...]:
    x, gx = _wide(x, gx)
    x = alpha * x + gx
    mean, variance = x[:, :length].mean(-1, keepdims=True), x[:, :length].var(-1, keepdims=True)
    return (x - mean) / np.sqrt(variance + epsilon) * gamma + beta, mean, variance


def _deepnorm_trace(shapes: Sequence[tuple[int, ...]], marks: Sequence[Array], *scalars: Any) -> tuple[Any, ...]:
    y, mean, variance = Mixing(scalars[-1])(shapes, marks[:2])
    return np.maximum(y, np.maximum(marks[2], marks[3])), mean, variance


def _deepnorm_sizes(shape: Sequence[int], type_size: int, reuse_source: bool, basic_block: bool) -> TmpSize:
    library_tiling.rmsnorm_tmp_size(shape, type_size, basic_block)  # it has the same rule for a basic block
    return library_tiling.layernorm_tmp_size(shape, type_size, reuse_source)


_DEEPNORM: Final = SingleStep("DeepNorm", _deepnorm, 18, _deepnorm_trace)


@library_function(
    "DeepNorm",
    conduct={
        "": Conduct("src tmp", "", EITHER, waits=True),
        "basic": Conduct("src tmp", "", EITHER),
        "shared": Conduct("src tmp", "", EITHER, documented=True, waits=True),
        "shared basic": Conduct("src tmp", "", EITHER, documented=True),
    },
    scratch=library_tiling.layernorm_tmp_size,
    cpp=CppForm(
        "normalization/deepnorm",
        kernel=[
            """template <typename T, bool isReuseSource = false, bool basicBlock = false>
            void DeepNorm(dst, mean, variance, src, gx, beta, gamma, [tempBuffer], const T alpha, const T epsilon,
                const DeepNormTiling& tiling)"""
        ],
        host={
            f"""bool GetDeepNormMaxMinTmpSize({SOURCE}, const bool reuseSource, const bool basicBlock,
                {SIZES})""": _deepnorm_sizes,
            f"""bool GetDeepNormTilingInfo({TWO_SHAPES}, const bool reuseSource, const bool basicBlock,
                tiling::DeepNormTiling& tiling)""": from_two_shapes(library_tiling.deepnorm_tiling),
        },
        records={"DeepNormTiling": LayerNormTiling},
    ),
)
def deepnorm(
    dst: LocalTensor,
    mean: LocalTensor,
    variance: LocalTensor,
    src: LocalTensor,
    gx: LocalTensor,
    beta: LocalTensor,
    gamma: LocalTensor,
    alpha: float,
    epsilon: float,
    tiling: LayerNormTiling,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
    basic_block: bool = False,
) -> None:
    """LayerNorm of alpha x src + gx."""
    name = _DEEPNORM.name
    dtype = common_type(name, FLOATS, dst, mean, variance, src, gx, beta, gamma)
    rows, pitch, length = tiled_matrix(name, tiling, LayerNormTiling, dtype)
    number(name, "H", pitch, 1, 2040)
    if basic_block:
        require_basic_block(name, rows, pitch)
    reuse, x = is_reuse_source and dtype is float32, lanes(src, rows, pitch)
    issue(
        _DEEPNORM,
        [lanes(dst, rows, pitch), lanes(mean, rows, 1), lanes(variance, rows, 1)],
        [x, lanes(gx, rows, pitch), lanes(gamma, 1, pitch), lanes(beta, 1, pitch)],
        dtype.convert(alpha),
        dtype.convert(epsilon),
        length,
        scratch=temp_buffer,
        sizes=library_tiling.layernorm_tmp_size((1, rows, pitch), dtype.sizeof(), reuse),
        cases={"shared": is_reuse_source, "basic": basic_block},
        spoilt=[x] * reuse,
    )


def _normalize(variance: Array, mean: Array, x: Array, *rest: Any) -> tuple[Any, ...]:
    *weights, epsilon, has_gamma = rest
    rstd = 1 / np.sqrt(variance.astype(np.float64) + epsilon)
    y = (x.astype(np.float64) - mean) * rstd
    return (y * weights.pop(0) if has_gamma else y) + (weights[0] if weights else 0), rstd


def _normalize_trace(shapes: Sequence[tuple[int, ...]], marks: Sequence[Array], *_: Any) -> tuple[Any, ...]:
    return LANEWISE(shapes[:1], marks)[0], marks[0]


_NORMALIZE: Final = SingleStep("Normalize", _normalize, 8, _normalize_trace)


@library_function(
    "Normalize",
    conduct=Conduct("out1 src", "", "dst=in2 out1=src", waits=True),
    scratch=library_tiling.normalize_tmp_size,
)
def normalize(
    dst: LocalTensor,
    rstd: LocalTensor,
    mean: LocalTensor,
    variance: LocalTensor,
    src: LocalTensor,
    gamma: LocalTensor | None,
    beta: LocalTensor | None,
    epsilon: float,
    para: LayerNormPara,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    """The second half of LayerNorm over [A, R], from means and variances. A weight may be None."""
    name = _NORMALIZE.name
    dtype = common_type(name, FLOATS, dst, src)
    common_type(name, (float32,), rstd, mean, variance)
    weights = [each for each in (gamma, beta) if each is not None]
    weight_type = common_type(name, (dtype, float32), *weights) if weights else float32
    rows, pitch, length = para_matrix(name, para, dtype)
    issue(
        _NORMALIZE,
        [lanes(dst, rows, pitch), lanes(rstd, rows, 1)],
        [lanes(variance, rows, 1), lanes(mean, rows, 1), lanes(src, rows, pitch)]
        + [lanes(each, 1, pitch) for each in weights],
        float32.convert(epsilon),
        gamma is not None,
        scratch=temp_buffer,
        sizes=library_tiling.normalize_tmp_size((rows, length), dtype.sizeof(), weight_type.sizeof()),
    )


def _gradient(x: Array, variance: Array, mean: Array, dy: Array, gamma: Array, epsilon: Any, length: int) -> Any:
    x, variance, mean, dy = _wide(x, variance, mean, dy)
    rstd, scaled = 1 / np.sqrt(variance + epsilon), dy * gamma
    normal = (x - mean) * rstd

    def average(values: Array) -> Any:
        return values[:, :length].mean(-1, keepdims=True)

    along = average(scaled * normal)
    return rstd * (scaled - average(scaled) - (normal - average(normal)) * along), normal


def _gradient_trace(shapes: Sequence[tuple[int, ...]], marks: Sequence[Array], _: Any, length: int) -> Any:
    return Mixing(length)(shapes[:1], marks) + LANEWISE(shapes[1:], marks[:3])


_GRAD: Final = SingleStep("LayerNormGrad", _gradient, 32, _gradient_trace)


@library_function(
    "LayerNormGrad",
    conduct={"": FREE._replace(first="in3 in4 tmp"), "reuse": Conduct("in3 in4")},
    scratch=library_tiling.layernorm_grad_tmp_size,
    cpp=CppForm("normalization/layernorm_grad", records={"LayerNormGradTiling": LayerNormGradTiling}),
)
def layernorm_grad(
    pd_x: LocalTensor,
    res_for_gamma: LocalTensor,
    dy: LocalTensor,
    src: LocalTensor,
    variance: LocalTensor,
    mean: LocalTensor,
    gamma: LocalTensor,
    epsilon: float,
    tiling: LayerNormGradTiling,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    """The gradient of LayerNorm's input, and the normalised input that `layernorm_grad_beta` needs."""
    name = _GRAD.name
    dtype = common_type(name, FLOATS, pd_x, res_for_gamma, dy, src, variance, mean, gamma)
    rows, pitch, length = tiled_matrix(name, tiling, LayerNormGradTiling, dtype)
    x, incoming, reuse = lanes(src, rows, pitch), lanes(dy, rows, pitch), is_reuse_source and dtype is float32
    issue(
        _GRAD,
        [lanes(pd_x, rows, pitch), lanes(res_for_gamma, rows, pitch)],
        [x, lanes(variance, rows, 1), lanes(mean, rows, 1), incoming, lanes(gamma, 1, pitch)],
        dtype.convert(epsilon),
        length,
        scratch=temp_buffer,
        sizes=library_tiling.layernorm_grad_tmp_size((1, rows, pitch), dtype.sizeof(), is_reuse_source),
        spoilt=[x, incoming] * reuse,
        cases={"reuse": reuse},
    )


_GRAD_BETA: Final = SingleStep(
    "LayerNormGradBeta",
    lambda dy, normal: ((dy.astype(np.float64) * normal).sum(0), dy.sum(0, np.float64)),
    3,
    lambda _, marks: (np.maximum(*marks).max(0), marks[0].max(0)),
)


@library_function(
    "LayerNormGradBeta",
    conduct={"": FREE._replace(first="src tmp"), "reuse": FREE._replace(first="src in1", scratch=False)},
    scratch=library_tiling.layernorm_grad_beta_tmp_size,
    cpp=CppForm("normalization/layernorm_grad_beta", records={"LayerNormGradBetaTiling": LayerNormGradBetaTiling}),
)
def layernorm_grad_beta(
    pd_gamma: LocalTensor,
    pd_beta: LocalTensor,
    res_for_gamma: LocalTensor,
    dy: LocalTensor,
    tiling: LayerNormGradBetaTiling,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    """The gradients of LayerNorm's gamma and beta."""
    name = _GRAD_BETA.name
    dtype = common_type(name, FLOATS, pd_gamma, pd_beta, res_for_gamma, dy)
    rows, pitch, _ = tiled_matrix(name, tiling, LayerNormGradBetaTiling, dtype)
    normal, reuse = lanes(res_for_gamma, rows, pitch), is_reuse_source and dtype is float32
    issue(
        _GRAD_BETA,
        [lanes(pd_gamma, 1, pitch), lanes(pd_beta, 1, pitch)],
        [lanes(dy, rows, pitch), normal],
        scratch=temp_buffer,
        sizes=library_tiling.layernorm_grad_beta_tmp_size((1, rows, pitch), dtype.sizeof()),
        spoilt=[normal] * reuse,
        cases={"reuse": reuse},
    )


def _update(mean: Array, squares: Array, x: Array, n_rec: Any) -> tuple[Any, ...]:
    used, x = len(x), x.astype(np.float32)
    delta = x - mean[:used]
    mean[:used] += delta * n_rec
    squares[:used] += delta * (x - mean[:used])
    return mean, squares


def _update_trace(_: object, marks: Sequence[Array], __: Any) -> tuple[Any, ...]:
    mean, squares, x = (each.copy() for each in marks)
    mean[: len(x)] = np.maximum(mean[: len(x)], x)
    squares[: len(x)] = np.maximum(squares, mean)[: len(x)]
    return mean, squares


_UPDATE: Final = SingleStep("WelfordUpdate", _update, 6, _update_trace)


@library_function(
    "WelfordUpdate",
    conduct={"": FREE, "reuse": Conduct("", "", "out1=in1", documented=True)},
    scratch=library_tiling.welford_update_tmp_size,
)
def welford_update(
    mean: LocalTensor,
    variance: LocalTensor,
    in_mean: LocalTensor,
    in_variance: LocalTensor,
    src: LocalTensor,
    para: WelfordUpdateParam,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
    is_inplace: bool = False,
) -> None:
    """Takes a sample into each lane's mean and sum of squared deviations. `is_inplace` copies the other lanes over."""
    name = _UPDATE.name
    dtype = common_type(name, FLOATS, src)
    common_type(name, (float32,), mean, variance, in_mean, in_variance)
    require(para.rn_length == 1, f"{name} needs rnLength to be 1, not {para.rn_length}")
    length = row_length(name, "abLength", para.ab_length, dtype)
    used = number(name, "abComputeLength", para.ab_compute_length, 1, length)
    written, x = length if is_inplace else used, lanes(src, used)
    reuse = is_reuse_source and dtype is float32
    issue(
        _UPDATE,
        [lanes(mean, written), lanes(variance, written)],
        [lanes(in_mean, written), lanes(in_variance, written), x],
        float32.convert(para.n_rec),
        scratch=temp_buffer,
        sizes=library_tiling.welford_update_tmp_size(used, dtype.sizeof(), is_reuse_source),
        spoilt=[x] * reuse,
        cases={"reuse": reuse},
    )


def _finalize(means: Array, squares: Array, counts: Array, weights: Array | None, r_rec: Any) -> tuple[Any, ...]:
    means, squares, counts = _wide(means, squares, counts)
    mean = (means * (counts * r_rec if weights is None else weights)).sum()
    first = np.arange(8) == 0
    return np.where(first, mean, 0), np.where(first, (squares + counts * (means - mean) ** 2).sum() * r_rec, 0)


def _finalize_trace(_: object, marks: Sequence[Array], *__: Any) -> tuple[Any, ...]:
    first, mean = np.arange(8) == 0, max(each.max() for each in marks[::2])
    return first * mean, first * max(mean, marks[1].max())


_FINALIZE: Final = SingleStep("WelfordFinalize", _finalize, 14, _finalize_trace)


@library_function(
    "WelfordFinalize",
    conduct=Conduct("tmp", "", "dst=src out1=in1", compares=True),
    scratch=library_tiling.welford_finalize_tmp_size,
)
def welford_finalize(
    mean: LocalTensor,
    variance: LocalTensor,
    in_mean: LocalTensor,
    in_variance: LocalTensor,
    para: WelfordFinalizePara,
    counts: LocalTensor | None = None,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    """Merges the lanes into one mean and variance, each followed by 7 zeros. `counts` has each lane's samples."""
    name = _FINALIZE.name
    common_type(name, (float32,), mean, variance, in_mean, in_variance)
    length = row_length(name, "abLength", para.ab_length, float32)
    head, tail = para.head_count_length, para.tail_count_length
    require(head + tail == length, f"{name} needs headCountLength + tailCountLength to be {length}, not {head + tail}")
    require(para.tail_count or not tail, f"{name} cannot have a tail of {tail} lanes with a tailCount of 0")
    sources = [lanes(in_mean, length), lanes(in_variance, length)]
    scalars: tuple[Any, ...]
    if counts is not None:
        common_type(name, (int32,), counts)
        sources.append(lanes(counts, length))
        scalars = (None,)
    elif tail:
        scalars = (np.repeat([para.head_count, para.tail_count], [head, tail]), None)
    else:
        scalars = (np.full(length, para.rn_length), float32.convert(para.ab_rec))
    sizes = library_tiling.welford_finalize_tmp_size(length)
    targets = [lanes(mean, 8), lanes(variance, 8)]
    issue(_FINALIZE, targets, sources, *scalars, float32.convert(para.r_rec), scratch=temp_buffer, sizes=sizes)
