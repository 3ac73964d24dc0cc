"""Conversions between integers and floating point with a scale and an offset, as single steps."""

from collections.abc import Sequence
from typing import Any, Final

import attrs
import numpy as np

from ascemu.emulator.hardware.architecture import round_up
from ascemu.emulator.hardware.dtypes import Array, bfloat16, float16, float32, int4, int8, int32, uint8, uint64
from ascemu.emulator.hardware.widths import U32
from ascemu.host import library_tiling
from ascemu.host.library_tiling.elementwise import TEMPORARIES
from ascemu.lang.adv._checks import FLOATS, common_type, count_of, number, require, row_length
from ascemu.lang.adv._conduct import FREE, SAME, Conduct
from ascemu.lang.adv._declaration import library_function
from ascemu.lang.adv._elementwise import scratch_sizes
from ascemu.lang.adv._lanes import TensorLanes, lanes
from ascemu.lang.adv._step import LANEWISE, SingleStep, issue
from ascemu.lang.memory.tensor import LocalTensor

__all__ = ["AntiQuantShapeInfo", "DequantParams", "QuantConfig", "antiquant", "dequant", "quant"]


@attrs.define
class QuantConfig:
    """Sizes that are known at compile time. Those that are not 0 take the place of the call's own."""

    calc_count: U32 = 0
    offset_count: U32 = 0
    scale_count: U32 = 0
    work_local_size: U32 = 0


@attrs.define
class DequantParams:
    """`m` rows of `n`, of which the first `cal_count` are converted."""

    m: U32
    n: U32
    cal_count: U32


@attrs.define
class AntiQuantShapeInfo:
    offset_height: U32 = 0
    offset_width: U32 = 0
    scale_height: U32 = 0
    scale_width: U32 = 0


def _quantize(x: Array, scale: Any, offset: Any) -> Any:
    scaled = x.astype(np.float16) * np.float16(scale) + np.float16(offset)
    return np.nan_to_num(np.rint(scaled)).clip(-128, 127)


_QUANT: Final = SingleStep("AscendQuant", _quantize, 4)


@library_function(
    "AscendQuant",
    conduct={"": FREE._replace(first="src tmp"), "float channels": FREE._replace(first="in1", spoils="in1 in2")},
    scratch=TEMPORARIES["quant"].tmp_size,
)
def quant(
    dst: LocalTensor,
    src: LocalTensor,
    scale: LocalTensor | float,
    offset: LocalTensor | float,
    count: int | None = None,
    temp_buffer: LocalTensor | None = None,
    reuse_source: bool = False,
    config: QuantConfig | None = None,
    scale_count: int | None = None,
    offset_count: int | None = None,
) -> None:
    """round(src x scale + offset) as int8, computed in float16. Tensors of scales and offsets repeat along `src`.

    As on the card, float32 ones are narrowed where they are, and so cannot be used again.
    """
    name, config = _QUANT.name, config or QuantConfig()
    common_type(name, (int8,), dst)
    tensors = [each for each in (scale, offset) if isinstance(each, LocalTensor)]
    dtype = common_type(name, FLOATS, src, *tensors)
    width = count = count_of(name, config.calc_count or count, src)
    if isinstance(scale, LocalTensor):
        width = row_length(name, "the number of scales", count_of(name, config.scale_count or scale_count, scale), int8)
        require(count % width == 0, f"{name} needs its count, {count}, to be a multiple of its {width} scales")
    if isinstance(offset, LocalTensor):
        require(isinstance(scale, LocalTensor), f"{name} takes a tensor of offsets only with a tensor of scales")
        offsets = count_of(name, config.offset_count or offset_count, offset)
        require(offsets == width, f"{name} has {width} scales but {offsets} offsets")
    if config.work_local_size and temp_buffer is not None:
        promised = number(name, "the config's workLocalSize", config.work_local_size, 1, temp_buffer.get_length())
        temp_buffer = temp_buffer[0]
        temp_buffer.set_buffer_len(promised)
    rows = count // max(width, 1)
    issue(
        _QUANT,
        [lanes(dst, rows, width)],
        [lanes(src, rows, width), *[lanes(each, 1, width) for each in tensors]],
        *[dtype.convert(each) for each in (scale, offset) if not isinstance(each, LocalTensor)],
        scratch=temp_buffer,
        sizes=scratch_sizes(TEMPORARIES["quant"], count or 1, dtype.sizeof()),
        cases={"float": dtype is float32, "channels": tensors},
    )


def _dequantize(x: Array, scale: Any) -> Any:
    if scale.dtype == np.uint64:  # the low word is a float32, of which the hardware keeps 10 bits of fraction
        scale = (scale.astype(np.uint32) & np.uint32(0xFFFFE000)).view(np.float32)
    return x.astype(np.float32) * scale.astype(np.float32)


_DEQUANT: Final = SingleStep("AscendDequant", _dequantize, 3)


@library_function("AscendDequant", conduct=Conduct("in1 tmp", "", SAME), scratch=library_tiling.dequant_tmp_size)
def dequant(
    dst: LocalTensor,
    src: LocalTensor,
    deq_scale: LocalTensor | float,
    params: DequantParams | int | None = None,
    temp_buffer: LocalTensor | None = None,
    multi_row: bool = False,
) -> None:
    """int32 x scale. Without DequantParams, that many elements, or all, are rows as long as `deq_scale`.

    One row that is a multiple of `cal_count` long is taken as rows of `cal_count`, unless `multi_row` is set.
    """
    name, is_tensor = _DEQUANT.name, isinstance(deq_scale, LocalTensor)
    dtype = common_type(name, (float16, bfloat16, float32), dst)
    common_type(name, (int32,), src)
    if is_tensor:
        common_type(name, (uint64,) if dtype is float16 else (bfloat16, float32), deq_scale)
    if not isinstance(params, DequantParams):
        require(is_tensor, f"{name} with a scalar scale needs DequantParams")
        assert isinstance(deq_scale, LocalTensor)
        count, scales = count_of(name, params, src), number(name, "the number of scales", deq_scale.get_size())
        require(count % scales == 0, f"{name} needs its count, {count}, to be a multiple of its {scales} scales")
        params = DequantParams(count // scales, scales, scales)
    rows, pitch = number(name, "m", params.m), row_length(name, "n", params.n, int32)
    width, block = number(name, "calCount", params.cal_count, 1, pitch), 32 // dtype.sizeof()
    if rows == 1 and not multi_row and width % block == 0 and pitch % width == 0:
        rows, pitch = pitch // width, width
    scale = [lanes(deq_scale, 1, width)] if isinstance(deq_scale, LocalTensor) else []
    issue(
        _DEQUANT,
        [lanes(dst, rows, width, pitch=round_up(pitch, block))],
        [lanes(src, rows, width, pitch=pitch), *scale],
        *([] if is_tensor else [float32.convert(deq_scale)]),
        scratch=temp_buffer,
        sizes=library_tiling.dequant_tmp_size((rows, pitch)),
    )


def _unpacked(packed: Array, shape: tuple[int, ...], is_marks: bool) -> Array:
    """int8 as it is, or pairs of int4 with the low one first."""
    if packed.size == np.prod(shape):
        return packed.reshape(shape)
    signed = packed.view(np.int8)
    return np.stack([packed, packed] if is_marks else [signed << 4 >> 4, signed >> 4], -1).reshape(shape)


def _antiquantize(packed: Array, scale: Any, *rest: Any) -> Any:
    *offset, shape = rest
    working = np.float16 if scale.dtype == np.float16 else np.float32
    x = _unpacked(packed, shape, False).astype(working)
    return (x + offset[0].astype(working) if offset else x) * scale.astype(working)


def _antiquant_trace(shapes: Sequence[tuple[int, ...]], marks: Sequence[Array], *_: Any) -> Any:
    return LANEWISE(shapes, [_unpacked(marks[0], shapes[0], True), *marks[1:]])


_ANTIQUANT: Final = SingleStep("AscendAntiQuant", _antiquantize, 3, _antiquant_trace)


@library_function(
    "AscendAntiQuant",
    conduct={"": Conduct("tmp"), "half": Conduct("dst src")},
    scratch=library_tiling.antiquant_tmp_size,
)
def antiquant(
    dst: LocalTensor,
    src: LocalTensor,
    offset: LocalTensor | float | None,
    scale: LocalTensor | float,
    k: int,
    temp_buffer: LocalTensor | None = None,
    shape_info: AntiQuantShapeInfo | None = None,
    is_transpose: bool = False,
) -> None:
    """scale x (src + offset) for int8 or int4 weights of [k, n], or [n, k] with `is_transpose`.

    Tensors of scales and offsets have one row, or with `is_transpose` one column, for each equal group along k.
    """
    name = _ANTIQUANT.name
    factors = [each for each in (scale, offset) if each is not None]
    tensors = [each for each in factors if isinstance(each, LocalTensor)]
    require(len(tensors) in (0, len(factors)), f"{name} needs its scale and offset to be both tensors or both scalars")
    dtype = common_type(name, (float16, bfloat16), dst, *tensors)
    bits = common_type(name, (int8, int4), src).bits
    k, count = row_length(name, "k", k, int8) if is_transpose else number(name, "k", k), src.get_size()
    require(count % k == 0, f"{name} needs the size of its source, {count}, to be a multiple of k, {k}")
    n = count // k
    groups = _groups(tensors, shape_info, n, is_transpose) if tensors else 1
    require(groups and k % groups == 0, f"{name} cannot share k = {k} among {groups} groups of {n} scales")
    shape, each_shape = ((n, groups, k // groups), (n, groups, 1))
    if not is_transpose:
        shape, each_shape = (groups, k // groups, n), (groups, 1, n)
    sources: list[TensorLanes] = [lanes(src if bits == 8 else src.reinterpret_cast(uint8), count * bits // 8)]
    scales = n * groups if tensors else 1
    issue(
        _ANTIQUANT,
        [lanes(dst, *shape)],
        sources + [lanes(each, *each_shape) for each in tensors],
        *[dtype.convert(each) for each in factors if not tensors],
        shape,
        scratch=temp_buffer,
        sizes=library_tiling.antiquant_tmp_size(
            (n, k) if is_transpose else (k, n), scales, is_transpose, dtype is bfloat16
        ),
    )


def _groups(tensors: Sequence[LocalTensor], info: AntiQuantShapeInfo | None, n: int, is_transpose: bool) -> int:
    """From the shape record, or else a tensor's ShapeInfo, or else the size of the scales."""
    shapes = [(info.scale_height, info.scale_width), (info.offset_height, info.offset_width)] if info else []
    for shape in shapes + [each.get_shape_info().dims for each in tensors]:
        if len(shape) == 2 and all(shape):
            return int(shape[is_transpose])
    return tensors[0].get_size() // n
