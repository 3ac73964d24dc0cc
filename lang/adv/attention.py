"""The rest of the softmax family, as single steps: given statistics, online updates and gradients."""

from collections.abc import Sequence
from typing import Any, Final

import attrs
import numpy as np

from ascemu.emulator.hardware.architecture import S, V
from ascemu.emulator.hardware.dtypes import Array, float16, float32, uint16, uint32
from ascemu.emulator.hardware.widths import U32
from ascemu.host import library_tiling
from ascemu.host.library_tiling.records import SoftmaxTiling
from ascemu.lang.adv._checks import FLOATS, common_type, number, require
from ascemu.lang.adv._conduct import FREE, Conduct
from ascemu.lang.adv._declaration import library_function
from ascemu.lang.adv._edges import hand_over
from ascemu.lang.adv._lanes import TensorLanes, lanes
from ascemu.lang.adv._matrix import SoftMaxShapeInfo, least_scratch, matrix_of
from ascemu.lang.adv._step import Mixing, SingleStep, issue
from ascemu.lang.calling.origin import here
from ascemu.lang.memory.tensor import LocalTensor

__all__ = [
    "SoftMaxParams",
    "adjust_softmax_res",
    "simple_softmax",
    "softmax_flash",
    "softmax_flash_v2",
    "softmax_flash_v3",
    "softmax_grad",
]


@attrs.define
class SoftMaxParams(SoftMaxShapeInfo):
    """`loop_cnt` is how many tiles have been seen, this one included."""

    loop_cnt: U32 = 1
    split_mean_cnt: U32 = 8
    alpha: float = 0.9375


def _blocks(tensor: LocalTensor, rows: int, packed: bool = False) -> TensorLanes:
    """A statistic: a 32-byte block for each row or, if `packed`, one element."""
    return lanes(tensor, rows, 1 if packed else 32 // tensor.dtype.sizeof())


def _single(values: Array) -> Array:
    return values.astype(np.float32)


def _sum(values: Array) -> Any:
    return values.sum(-1, np.float64, keepdims=True).astype(np.float32)


def _simple(x: Array, total: Array, top: Array) -> Any:
    return np.exp(_single(x) - _single(top[:, :1])) / _single(total[:, :1])


def _simple_trace(_: object, marks: Sequence[Array]) -> Any:
    return np.maximum(marks[0], np.maximum(marks[1], marks[2])[:, :1])


_SIMPLE: Final = SingleStep("SimpleSoftMax", _simple, 6, _simple_trace)


@library_function(
    "SimpleSoftMax",
    conduct={
        "": FREE,
        "half basic": FREE._replace(last="dst tmp"),
        "float": FREE._replace(first="dst src in2", last="dst", scratch=False),
        "float basic": FREE._replace(last="dst", scratch=False),
    },
    scratch=library_tiling.softmax_tmp_size,
)
def simple_softmax(
    dst: LocalTensor,
    sum: LocalTensor,
    max: LocalTensor,
    src: LocalTensor,
    tiling: SoftmaxTiling,
    temp_buffer: LocalTensor | None = None,
    reuse_source: bool = False,
    basic_block: bool = False,
    data_format_nz: bool = False,
    shape_info: SoftMaxShapeInfo | None = None,
) -> None:
    """exp(x - max) / sum, from statistics that an earlier call made."""
    name = _SIMPLE.name
    dtype = common_type(name, FLOATS, dst, src)
    common_type(name, (dtype, float32), sum, max)
    rows, pitch, _ = matrix_of(name, src, shape_info, tiling, basic_block, data_format_nz)
    sizes = library_tiling.softmax_tmp_size((rows, pitch), dtype.sizeof())
    sources = [lanes(src, rows, pitch), _blocks(sum, rows), _blocks(max, rows)]
    issue(_SIMPLE, [lanes(dst, rows, pitch)], sources, scratch=temp_buffer, sizes=sizes, cases={"basic": basic_block})


def _flash(x: Array, *rest: Any) -> tuple[Any, ...]:
    *previous, length = rest
    x = _single(x)
    own_top = x[:, :length].max(-1, keepdims=True)
    if not previous:
        powers = np.exp(x - own_top)
        return powers, _sum(powers[:, :length]), own_top
    old_sum, old_top = (_single(each[:, :1]) for each in previous)
    top = np.maximum(own_top, old_top)
    powers, rescale = np.exp(x - top), np.exp(old_top - top)
    return powers, rescale * old_sum + _sum(powers[:, :length]), top, rescale, own_top


def _normalised_flash(x: Array, *rest: Any) -> tuple[Any, ...]:
    powers, total, top, *update = _flash(x, *rest)
    return powers / total, total, top, *[rescale * _single(rest[0][:, :1]) / total for rescale in update[:1]]


@library_function(
    "SoftmaxFlash",
    conduct={"": FREE._replace(last="dst"), "update": FREE, "update ragged": FREE._replace(waits=True)},
    scratch=library_tiling.softmax_flash_tmp_size,
)
def softmax_flash(
    dst: LocalTensor,
    sum: LocalTensor,
    max: LocalTensor,
    src: LocalTensor,
    exp_max: LocalTensor,
    in_sum: LocalTensor,
    in_max: LocalTensor,
    tiling: SoftmaxTiling,
    temp_buffer: LocalTensor | None = None,
    is_update: bool = False,
    reuse_source: bool = False,
    basic_block: bool = False,
    shape_info: SoftMaxShapeInfo | None = None,
) -> None:
    """A tile of the first FlashAttention: dst = exp(x - max) / sum, with the running sum and maximum.

    With `is_update` it carries on from `in_sum` and `in_max`, and `exp_max` gets the earlier tiles' share of the sum.
    As on the card, a float32 update of a basic block leaves its result in `src`, and does not write `dst`.
    """
    name = "SoftmaxFlash"
    dtype = common_type(name, FLOATS, dst, src, *[exp_max] * is_update)
    common_type(name, (dtype, float32), sum, max, *[in_sum, in_max] * is_update)
    rows, pitch, length = matrix = matrix_of(name, src, shape_info, tiling, basic_block)
    outputs, inputs = ([sum, max, exp_max], [in_sum, in_max]) if is_update else ([sum, max], [])
    most, row_bytes = library_tiling.softmax_flash_tmp_size((rows, pitch), dtype.sizeof(), is_update)
    result = src if is_update and basic_block and dtype is float32 else dst
    issue(
        SingleStep(name, _normalised_flash, 22 if is_update else 12, Mixing(length)),
        [lanes(result, rows, pitch), *[_blocks(each, rows) for each in outputs]],
        [lanes(src, rows, pitch), *[_blocks(each, rows) for each in inputs]],
        length,
        scratch=temp_buffer,
        sizes=(most, least_scratch(tiling, matrix, row_bytes)),
        cases={"update": is_update, "ragged": rows % 8},
    )


@library_function(
    "SoftmaxFlashV2",
    conduct={
        "": FREE._replace(last="out1 tmp"),
        "float basic": FREE._replace(last="out1 tmp", spoils="src"),
        "float basic update": FREE._replace(last="out1 tmp", spoils="in1"),
        "packed": FREE,
        "packed float basic": FREE._replace(spoils="src"),
        "packed wide basic update": FREE._replace(spoils="in1"),
    },
    scratch=library_tiling.softmax_flash_v2_tmp_size,
)
def softmax_flash_v2(
    dst: LocalTensor,
    exp_sum: LocalTensor,
    max: LocalTensor,
    src: LocalTensor,
    exp_max: LocalTensor,
    in_exp_sum: LocalTensor,
    in_max: LocalTensor,
    tiling: SoftmaxTiling,
    temp_buffer: LocalTensor | None = None,
    is_update: bool = False,
    reuse_source: bool = False,
    basic_block: bool = False,
    data_format_nz: bool = False,
    shape_info: SoftMaxShapeInfo | None = None,
    packed_statistics: bool = False,
    tile_max: LocalTensor | None = None,
) -> None:
    """A tile of FlashAttention-2: dst = exp(x - max), with the running sum and maximum.

    With `is_update` it carries on from `in_exp_sum` and `in_max`, and `exp_max` gets the factor for earlier tiles.
    `tile_max` then gets this tile's own maximum, which only a call with `packed_statistics` can give.
    """
    name = "SoftmaxFlashV2"
    dtype = common_type(name, FLOATS, dst, src, *[exp_max] * is_update)
    statistic = common_type(name, (dtype, float32), exp_sum, max, *[in_exp_sum, in_max] * is_update)
    rows, pitch, length = matrix_of(name, src, shape_info, tiling, basic_block, data_format_nz)
    outputs, inputs = ([exp_sum, max, exp_max], [in_exp_sum, in_max]) if is_update else ([exp_sum, max], [])
    if tile_max is not None:
        message = f"{name} with an outReduceMax does nothing unless its statistics are packed"
        require(packed_statistics, message, "give its config the mode SOFTMAX_OUTPUT_WITHOUT_BRC")
        common_type(name, (statistic,), tile_max)
        outputs += [tile_max] * is_update
    sizing = (rows, pitch), dtype.sizeof(), statistic.sizeof()
    most = library_tiling.softmax_flash_v2_tmp_size(*sizing, basic_block, packed_statistics).max_bytes
    issue(
        SingleStep(name, _flash, 16 if is_update else 11, Mixing(length)),
        [lanes(dst, rows, pitch), *[_blocks(each, rows, packed_statistics) for each in outputs]],
        [lanes(src, rows, pitch), *[_blocks(each, rows, packed_statistics) for each in inputs]],
        length,
        scratch=temp_buffer,
        sizes=(most, library_tiling.softmax_flash_v2_tmp_size(*sizing).min_bytes),
        cases={"basic": basic_block, "update": is_update, "packed": packed_statistics, "wide": statistic is float32},
    )


def _shifted_flash(x: Array, *rest: Any) -> tuple[Any, ...]:
    *previous, length, loops, alpha = rest
    x = _single(x)
    rows, gain = len(x), np.float32(alpha / (1 - alpha))
    # The eight partial means are those of the hardware's order: 512 columns in groups of 8, then the rest in strips.
    strip = x[:, :512].reshape(rows, 64, 8).sum(-1) + x[:, 512:length].reshape(rows, -1, 64).sum(1)
    partial = strip.reshape(rows, 8, 8).sum(-1) / np.float32(length // 8)
    mean = own_mean = partial.mean(-1, keepdims=True)
    x[:, :length] -= np.repeat((own_mean - partial) * gain, length // 8, axis=1)
    top = x[:, :length].max(-1, keepdims=True)
    if not previous:
        powers = np.exp(x - top)
        return powers, mean, _sum(powers[:, :length]), top
    old_mean, old_sum, old_top = (each[:, :1] for each in previous)
    mean = (own_mean + old_mean * np.float32(loops - 1)) / np.float32(loops)
    shift, old_top = (own_mean - mean) * gain, old_top + (old_mean - mean) * gain
    top = np.maximum(top + shift, old_top)
    powers, rescale = np.exp(x - (top - shift)), np.exp(old_top - top)
    return powers, mean, rescale * old_sum + _sum(powers[:, :length]), top, rescale


@library_function("SoftmaxFlashV3", conduct=FREE, scratch=library_tiling.softmax_flash_v3_tmp_size)
def softmax_flash_v3(
    dst: LocalTensor,
    mean: LocalTensor,
    exp_sum: LocalTensor,
    max: LocalTensor,
    src: LocalTensor,
    exp_max: LocalTensor,
    in_mean: LocalTensor,
    in_exp_sum: LocalTensor,
    in_max: LocalTensor,
    tiling: SoftmaxTiling,
    params: SoftMaxParams,
    temp_buffer: LocalTensor | None = None,
    is_update: bool = False,
    reuse_source: bool = False,
    basic_block: bool = False,
    data_format_nz: bool = False,
) -> None:
    """As `softmax_flash_v2`, for float16 scores from which a multiple of their mean has been subtracted."""
    name = "SoftmaxFlashV3"
    common_type(name, (float16,), dst, src, *[exp_max] * is_update)
    outputs, inputs = [mean, exp_sum, max], [in_mean, in_exp_sum, in_max] * is_update
    common_type(name, (float32,), *outputs, *inputs)
    rows, pitch, length = matrix = matrix_of(name, src, params, tiling, basic_block, data_format_nz)
    require(
        length >= 512 and length % 64 == 0 and rows % 8 == 0,
        f"{name} needs a multiple of 8 rows, each a multiple of 64 and at least 512, not {rows} x {length}",
    )
    require(params.split_mean_cnt == 8, f"{name} needs splitMeanCnt to be 8, not {params.split_mean_cnt}")
    require(0 <= params.alpha < 1, f"{name} needs alpha in [0, 1), not {params.alpha}")
    most, row_bytes = library_tiling.softmax_flash_v3_tmp_size((rows, pitch))
    least = least_scratch(tiling, matrix, row_bytes - 4 * pitch) + 4 * pitch  # the rows of a pass share one buffer
    issue(
        SingleStep(name, _shifted_flash, 26, Mixing(length)),
        [lanes(dst, rows, pitch), *[_blocks(each, rows) for each in outputs + [exp_max] * is_update]],
        [lanes(src, rows, pitch), *[_blocks(each, rows) for each in inputs]],
        length,
        number(name, "loopCnt", params.loop_cnt),
        params.alpha,
        scratch=temp_buffer,
        sizes=(most, least),
    )


def _gradient(grad: Array, y: Array, length: int, is_front: bool) -> Any:
    grad, y = _single(grad), _single(y)
    dot = _sum((grad * y)[:, :length])
    return dot if is_front else (grad - dot) * y


_GRADIENT: Final = FREE._replace(first="src in1 tmp", last="dst tmp")


@library_function(
    "SoftmaxGrad",
    conduct={
        "": _GRADIENT,
        "ragged": _GRADIENT._replace(waits=True),
        "front float": _GRADIENT._replace(last=""),
        "front float ragged": _GRADIENT._replace(last="", waits=True),
        "front float basic": _GRADIENT._replace(first=""),
    },
    scratch=library_tiling.softmax_grad_tmp_size,
)
def softmax_grad(
    dst: LocalTensor,
    grad: LocalTensor,
    src: LocalTensor,
    tiling: SoftmaxTiling,
    temp_buffer: LocalTensor | None = None,
    is_front: bool = False,
    reuse_source: bool = False,
    basic_block: bool = False,
    data_format_nz: bool = False,
    shape_info: SoftMaxShapeInfo | None = None,
) -> None:
    """(grad - s) x src, where s is each row's sum of grad x src. With `is_front`, s itself, as a block for each row."""
    name = "SoftmaxGradFront" if is_front else "SoftmaxGrad"
    dtype = common_type(name, FLOATS, dst, grad, src)
    rows, pitch, length = matrix = matrix_of(name, src, shape_info, tiling, basic_block, data_format_nz)
    most, row_bytes = library_tiling.softmax_grad_tmp_size((rows, pitch), dtype.sizeof(), is_front)
    issue(
        SingleStep(name, _gradient, 4 if is_front else 7, Mixing(length)),
        [_blocks(dst, rows) if is_front else lanes(dst, rows, pitch)],
        [lanes(grad, rows, pitch), lanes(src, rows, pitch)],
        length,
        is_front,
        scratch=temp_buffer,
        sizes=(most, least_scratch(tiling, matrix, row_bytes)),
        cases={"front": is_front, "basic": basic_block, "ragged": rows % 8},
    )


def _adjust(x: Array, top_bits: Array, bits: int, to: Any) -> Any:
    return np.where(top_bits == bits, to, x)


_ADJUST: Final = SingleStep("AdjustSoftMaxRes", _adjust, 2)


@library_function("AdjustSoftMaxRes", conduct=Conduct("", "dst"))
def adjust_softmax_res(
    result: LocalTensor,
    max: LocalTensor,
    from_bits: int,
    to: float,
    shape_info: SoftMaxShapeInfo,
    data_format_nz: bool = False,
    step_size_mode: int = 0,
) -> bool:
    """Fills with `to` the rows whose maximum has the bit pattern `from_bits`, and says whether there were any.

    `max` has a block for each row or, with a `step_size_mode` above 0, that many elements.
    """
    name = _ADJUST.name
    dtype = common_type(name, FLOATS, result)
    unsigned = uint32 if common_type(name, FLOATS, max) is float32 else uint16
    rows, pitch, _ = matrix_of(name, result, shape_info, SoftmaxTiling(), False, data_format_nz)
    step = number(name, "stepSizeMode", step_size_mode, 0, 255) or 32 // unsigned.sizeof()
    top, bits = max.reinterpret_cast(unsigned), int(unsigned.convert(from_bits))
    hand_over(V, S)
    found = any(top.get_value(row * step) == bits for row in range(rows))
    hand_over(S, V)
    here()[0].registers.reset_mask()
    if found:
        target = lanes(result, rows, pitch)
        issue(_ADJUST, [target], [target, lanes(top, rows, 1, pitch=step)], bits, dtype.convert(to))
    return found
