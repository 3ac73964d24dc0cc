"""Reductions and running sums over a matrix, as single steps."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Final, Protocol

import attrs
import numpy as np

from ascemu.emulator.hardware.architecture import round_up
from ascemu.emulator.hardware.dtypes import Array, DataType, float16, float32, int16, int32, uint8
from ascemu.emulator.hardware.widths import U32
from ascemu.host import library_tiling
from ascemu.host.tiling import TmpSize
from ascemu.lang.adv._checks import FLOATS, common_type, number, require, row_length
from ascemu.lang.adv._conduct import ALLOWED, DIRECT, EITHER, ONE_INSTRUCTION, SAME, STAGED, Conduct
from ascemu.lang.adv._declaration import FACTORS, SIZES, SOURCE, CppForm, library_function
from ascemu.lang.adv._lanes import lanes
from ascemu.lang.adv._step import SingleStep, issue
from ascemu.lang.memory.tensor import LocalTensor

__all__ = [
    "CumSumInfo",
    "SumParams",
    "cumsum",
    "mean",
    "reduce_all",
    "reduce_any",
    "reduce_max",
    "reduce_mean",
    "reduce_min",
    "reduce_prod",
    "reduce_sum",
    "reduce_xor_sum",
    "sum",
]


@attrs.define
class SumParams:
    """`outter` rows of `n`, stored `inner` apart. `mean` takes the same."""

    outter: U32 = 1
    inner: U32 = 0
    n: U32 = 0


@attrs.define
class CumSumInfo:
    outter: U32 = 0
    inner: U32 = 0


def _pairwise(values: Array, axis: int = 1) -> Array:
    """Adds neighbours, then neighbouring sums, in the values' own type. float16 saturates, as the hardware's does."""
    values = np.moveaxis(values, axis, 0)
    while len(values) > 1:
        sums = values[:-1:2] + values[1::2]
        if values.dtype == np.float16:
            sums = np.where(np.isfinite(values[:-1:2]) & np.isfinite(values[1::2]), sums.clip(-65504, 65504), sums)
        values = np.concatenate([sums, values[len(sums) * 2 :]])
    return np.moveaxis(values, 0, axis)


def _row_sums(
    step: SingleStep, dst: LocalTensor, src: LocalTensor, params: SumParams, *scalars: Any, **options: Any
) -> None:
    rows, pitch = number(step.name, "outter", params.outter), row_length(step.name, "inner", params.inner, src.dtype)
    source = lanes(src, rows, number(step.name, "n", params.n, 1, pitch), pitch=pitch)
    issue(step, [lanes(dst, rows, 1)], [source], *scalars, **options)


_SUM: Final = SingleStep("Sum", _pairwise, 7)
_MEAN: Final = SingleStep("Mean", lambda x, kind: _pairwise(x.astype(kind)) * kind.type(1 / x.shape[1]), 8)


@library_function(
    "Sum",
    conduct={"": STAGED._replace(mask="partial"), "short": ONE_INSTRUCTION},
    scratch=library_tiling.sum_tmp_size,
    cpp=CppForm(
        "reduce/sum",
        kernel=[
            """template <typename T, int32_t /* reduceDim */ = -1, bool /* isReuseSource */ = false,
            bool /* isBasicBlock */ = false> void Sum(dst, src, [tempBuffer], const SumParams& params)"""
        ],
        host={
            f"""void GetSumMaxMinTmpSize(const uint32_t n, const uint32_t typeSize, const bool /* isReuseSource */,
                {SIZES})""": library_tiling.sum_tmp_size
        },
        records={"SumParams": SumParams},
    ),
)
def sum(dst: LocalTensor, src: LocalTensor, params: SumParams, temp_buffer: LocalTensor | None = None) -> None:
    """Each row's sum, added up in pairs. Rows longer than a repeat leave their last count behind as the mask."""
    size = common_type("Sum", FLOATS, dst, src).sizeof()
    sizes = library_tiling.sum_tmp_size(number("Sum", "n", params.n), size)
    left = repeats = -(-params.n * size // 256)
    while left * size > 256:
        left = -(-left * size // 256)
    _row_sums(_SUM, dst, src, params, scratch=temp_buffer, sizes=sizes, cases={"short": repeats == 1}, mask=left)


@library_function(
    "Mean",
    conduct={
        "": STAGED._replace(last="dst", mask="partial"),
        "short": DIRECT._replace(last="dst"),
        "widened": STAGED._replace(last="dst tmp"),
    },
    scratch=library_tiling.mean_tmp_size,
    cpp=CppForm(
        "reduce/mean",
        kernel=[
            """template <typename T, typename accType = T, bool /* isReuseSource */ = false,
            bool /* isBasicBlock */ = false, int32_t /* reduceDim */ = -1>
            void Mean(dst, src, [tempBuffer], const MeanParams& params)"""
        ],
        host={
            f"""void GetMeanMaxMinTmpSize(const uint32_t n, const uint32_t typeSize, const uint32_t accumulatorSize,
                const bool /* isReuseSource */, {SIZES})""": library_tiling.mean_tmp_size,
            f"""void GetMeanTmpBufferFactorSize(const uint32_t /* typeSize */,
                {FACTORS})""": library_tiling.mean_tmp_factor,
        },
        records={"MeanParams": SumParams},
    ),
)
def mean(
    dst: LocalTensor,
    src: LocalTensor,
    params: SumParams,
    temp_buffer: LocalTensor | None = None,
    acc_type: DataType | None = None,
) -> None:
    """Each row's mean. float16 may be added up in an `acc_type` of float32."""
    dtype = common_type("Mean", FLOATS, dst, src)
    acc_type = acc_type or dtype
    require(acc_type in (dtype, float32), f"Mean cannot add up {dtype} in {acc_type}")
    sizes = library_tiling.mean_tmp_size(number("Mean", "n", params.n), dtype.sizeof(), acc_type.sizeof())
    cases = {"short": params.n * dtype.sizeof() <= 256, "widened": acc_type is not dtype}
    _row_sums(
        _MEAN, dst, src, params, acc_type.numpy, scratch=temp_buffer, sizes=sizes, cases=cases, mask=params.outter
    )


class ReduceFunction(Protocol):
    tmp_size: Callable[..., TmpSize]

    def __call__(
        self,
        dst: LocalTensor,
        src: LocalTensor,
        shape: Sequence[int],
        pattern: str = "AR",
        temp_buffer: LocalTensor | None = None,
        is_reuse_source: bool = False,
        src_inner_pad: bool = True,
    ) -> None: ...


def _reduction(
    kind: str, conduct: Mapping[str, Conduct], function: Callable[..., Any], *types: DataType
) -> ReduceFunction:
    name = f"Reduce{kind.title()}"

    def compute(x: Array, axis: int) -> Any:
        return np.expand_dims(function(x, axis), axis)

    step = SingleStep(name, compute, 2)

    def call(
        dst: LocalTensor,
        src: LocalTensor,
        shape: Sequence[int],
        pattern: str = "AR",
        temp_buffer: LocalTensor | None = None,
        is_reuse_source: bool = False,
        src_inner_pad: bool = True,
    ) -> None:
        """Reduces each row ("AR") or column ("RA") of a matrix whose rows are padded to whole blocks."""
        size = common_type(name, types, dst, src).sizeof()
        require(pattern in ("AR", "RA"), f"{name} has the patterns AR and RA on this chip, not {pattern}")
        require(len(shape) == 2, f"{name} takes a shape of two axes, not {list(shape)}")
        rows, columns = (number(name, "each extent", extent) for extent in shape)
        pitch = round_up(columns, 32 // size)
        require(src_inner_pad or pitch == columns, f"{name} needs padded rows on this chip: srcInnerPad must be true")
        source = lanes(src, rows, columns, pitch=pitch)
        issue(
            step,
            [lanes(dst, rows, 1) if pattern == "AR" else lanes(dst, 1, columns)],
            [source],
            int(pattern == "AR"),
            scratch=temp_buffer,
            sizes=library_tiling.reduce_tmp_size(kind, (rows, columns), size, pattern, is_reuse_source),
            spoilt=[source] * is_reuse_source,
            cases={pattern: True},
        )

    call.__name__ = call.__qualname__ = f"reduce_{kind}"
    return library_function(name, conduct=conduct, scratch=partial(library_tiling.reduce_tmp_size, kind))(call)


_ADDING: Final = {"": STAGED}
_FOLDING: Final = {"": STAGED, "float AR": STAGED._replace(last="dst tmp")}

reduce_sum = _reduction("sum", _ADDING, lambda x, axis: _pairwise(x, axis).squeeze(axis), float32, int32)
reduce_mean = _reduction("mean", _ADDING, lambda x, axis: _pairwise(x, axis).squeeze(axis) / x.shape[axis], float32)
reduce_max = _reduction("max", _FOLDING, np.max, float16, float32, int32)
reduce_min = _reduction("min", _FOLDING, np.min, float16, float32, int32)
reduce_prod = _reduction("prod", {"": STAGED, "AR": Conduct("src", "dst tmp", SAME)}, np.prod, float32)
reduce_any = _reduction("any", _FOLDING, np.max, uint8, float32)
reduce_all = _reduction("all", _FOLDING, np.min, uint8, float32)


def _xor_sum(a: Array, b: Array) -> Any:
    return np.rint(_pairwise((a ^ b).astype(np.float32), 0)).clip(-32768, 32767)


_XOR_SUM: Final = SingleStep("ReduceXorSum", _xor_sum, 9)


@library_function(
    "ReduceXorSum",
    conduct=Conduct("src in1 tmp", "", EITHER, waits=True),
    scratch=library_tiling.reduce_xor_sum_tmp_size,
    cpp=CppForm(
        "reduce/reduce_xor_sum",
        kernel=[
            """template <typename T, bool isReuseSource = false>
            void ReduceXorSum(dst, src0, src1, [tempBuffer], const uint32_t count)"""
        ],
        host={
            f"""void GetReduceXorSumMaxMinTmpSize({SOURCE}, const bool reuseSource,
                {SIZES})""": library_tiling.reduce_xor_sum_tmp_size
        },
    ),
)
def reduce_xor_sum(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    count: int,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    """The sum of src0 ^ src1, added up in float32 and saturated to int16. `is_reuse_source` gives up `src1`."""
    common_type(_XOR_SUM.name, (int16,), dst, src0, src1)
    count = number(_XOR_SUM.name, "its count", count)
    first, second = lanes(src0, count), lanes(src1, count)
    sizes = library_tiling.reduce_xor_sum_tmp_size(count, 2, is_reuse_source)
    issue(
        _XOR_SUM, [lanes(dst, 1)], [first, second], scratch=temp_buffer, sizes=sizes, spoilt=[second] * is_reuse_source
    )


def _running(accumulate: Callable[..., Array], values: Array, axis: int) -> tuple[Array, Array]:
    result = accumulate(values, axis)
    return result, result[-1:]


_CUMSUM: Final = SingleStep(
    "CumSum",
    lambda x, axis: _running(np.cumsum, x.astype(np.float32), axis),
    6,
    lambda _, marks, axis: _running(np.maximum.accumulate, marks[0], axis),
)


@library_function(
    "CumSum",
    conduct={"": ALLOWED, "float down": DIRECT._replace(documented=True)},
    scratch=library_tiling.cumsum_tmp_size,
)
def cumsum(
    dst: LocalTensor,
    last_row: LocalTensor | None,
    src: LocalTensor,
    info: CumSumInfo,
    temp_buffer: LocalTensor | None = None,
    is_last_axis: bool = True,
) -> None:
    """Running sums in float32, along each row or down each column. `last_row`, unless None, gets the result's."""
    name = _CUMSUM.name
    kept = [] if last_row is None else [last_row]
    dtype = common_type(name, FLOATS, dst, src, *kept)
    rows, columns = number(name, "outter", info.outter), row_length(name, "inner", info.inner, dtype)
    issue(
        _CUMSUM,
        [lanes(dst, rows, columns), *[lanes(each, 1, columns) for each in kept]],
        [lanes(src, rows, columns)],
        int(is_last_axis),
        scratch=temp_buffer,
        sizes=library_tiling.cumsum_tmp_size((rows, columns), dtype.sizeof(), is_last_axis),
        cases={"down": not is_last_axis},
    )
