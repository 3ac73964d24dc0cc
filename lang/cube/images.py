"""Image preprocessing (AIPP) on the way from GM to L1."""

import copy
from enum import IntEnum
from typing import Annotated, Any

import attrs
import numpy as np

from ascemu.emulator.checks.operands import require_bound
from ascemu.emulator.diagnostics.errors import Fault, NotEmulated
from ascemu.emulator.hardware import dtypes
from ascemu.emulator.hardware.dtypes import DataType
from ascemu.emulator.hardware.widths import I16, U8, U16, U32, CType
from ascemu.emulator.isa.cube import image as isa
from ascemu.emulator.isa.cube.fractal import check_type
from ascemu.lang.calling.origin import here
from ascemu.lang.cube._state import no_effect, unset, wrong_record
from ascemu.lang.cube.records import Element
from ascemu.lang.memory import forms
from ascemu.lang.memory.tensor import GlobalTensor, LocalTensor

__all__ = [
    "AippChannelPaddingParams",
    "AippColorSpaceConvParams",
    "AippDataTypeConvParams",
    "AippInputFormat",
    "AippPaddingParams",
    "AippParams",
    "AippSingleLineParams",
    "AippSwapParams",
    "LoadImageToLocalParams",
    "load_image_to_local",
    "set_aipp_functions",
]

_Half = Annotated[float, CType("half")]


class AippInputFormat(IntEnum):
    YUV420SP_U8 = 0
    XRGB8888_U8 = 1
    RGB888_U8 = 4
    YUV400_U8 = 9


@attrs.define
class AippPaddingParams:
    """The modes pad with a constant, the nearest pixel, a block of the image and its mirror."""

    padding_mode: U32 = 0
    padding_value_ch0: Element = 0
    padding_value_ch1: Element = 0
    padding_value_ch2: Element = 0
    padding_value_ch3: Element = 0


@attrs.define
class AippSwapParams:
    is_swap_rb: Annotated[bool, CType(name="isSwapRB")] = False
    is_swap_uv: Annotated[bool, CType(name="isSwapUV")] = False
    is_swap_ax: Annotated[bool, CType(name="isSwapAX")] = False


@attrs.define
class AippSingleLineParams:
    is_single_line_copy: bool = False


@attrs.define
class AippDataTypeConvParams:
    """An int8 result is the pixel less its mean. A float16 one is (pixel - mean - min) * var."""

    dtc_mean_ch0: U8 = 0
    dtc_mean_ch1: U8 = 0
    dtc_mean_ch2: U8 = 0
    dtc_min_ch0: _Half = 0.0
    dtc_min_ch1: _Half = 0.0
    dtc_min_ch2: _Half = 0.0
    dtc_var_ch0: _Half = 1.0
    dtc_var_ch1: _Half = 1.0
    dtc_var_ch2: _Half = 1.0
    dtc_round_mode: U32 = 0


@attrs.define
class AippChannelPaddingParams:
    """Mode 0 pads each pixel to 32 bytes, and mode 1 to four channels."""

    c_padding_mode: U32 = 0
    c_padding_value: Element = 0


@attrs.define
class AippColorSpaceConvParams:
    is_enable_csc: bool = False
    csc_matrix_r0_c0: I16 = 0
    csc_matrix_r0_c1: I16 = 0
    csc_matrix_r0_c2: I16 = 0
    csc_matrix_r1_c0: I16 = 0
    csc_matrix_r1_c1: I16 = 0
    csc_matrix_r1_c2: I16 = 0
    csc_matrix_r2_c0: I16 = 0
    csc_matrix_r2_c1: I16 = 0
    csc_matrix_r2_c2: I16 = 0
    csc_bias_in_0: U8 = 0
    csc_bias_in_1: U8 = 0
    csc_bias_in_2: U8 = 0
    csc_bias_out_0: U8 = 0
    csc_bias_out_1: U8 = 0
    csc_bias_out_2: U8 = 0


@attrs.define
class AippParams:
    """`dtype` is the type of the result."""

    dtype: DataType
    padding_params: AippPaddingParams | None = None
    swap_params: AippSwapParams | None = None
    single_line_params: AippSingleLineParams | None = None
    dtc_params: AippDataTypeConvParams | None = None
    c_padding_params: AippChannelPaddingParams | None = None
    csc_params: AippColorSpaceConvParams | None = None


@attrs.define
class LoadImageToLocalParams:
    """All in pixels."""

    horiz_size: U16 = 2
    vert_size: U16 = 2
    horiz_start_pos: U16 = 0
    vert_start_pos: U16 = 0
    src_horiz_size: U16 = 2
    top_pad_size: U8 = 0
    bot_pad_size: U8 = 0
    left_pad_size: U16 = 0
    right_pad_size: U16 = 0
    sid: U8 = 0


def set_aipp_functions(
    src0: GlobalTensor,
    *arguments: Any,
    src1: GlobalTensor | None = None,
    input_format: AippInputFormat | None = None,
    config: AippParams | None = None,
) -> None:
    """`set_aipp_functions(src0, [src1,] input_format, config)`: the image that `load_image_to_local` reads, and how."""
    block, _ = here()
    name, rest = "SetAippFunctions", list(arguments)
    if rest and isinstance(rest[0], GlobalTensor):
        src1 = rest.pop(0)
    rest += [given for given in (input_format, config) if given is not None]
    if len(rest) != 2 or not isinstance(rest[1], AippParams) or rest[0] not in list(AippInputFormat):
        raise Fault("bad-argument", f"{name} takes one or two planes, an AippInputFormat and AippParams")
    if src1 is not None and rest[0] != AippInputFormat.YUV420SP_U8:
        raise Fault("bad-argument", f"{name} takes a second plane only for YUV420SP_U8")
    require_bound(name, src0)
    block.registers.cube.image = src0.shifted(0), AippInputFormat(rest[0]), copy.deepcopy(rest[1])


def load_image_to_local(dst: LocalTensor, load_data_params: LoadImageToLocalParams) -> None:
    """Loads part of the image that `set_aipp_functions` named into L1."""
    block, site = here()
    name, p, image = "LoadImageToLocal", load_data_params, block.registers.cube.image
    if not isinstance(p, LoadImageToLocalParams):
        raise wrong_record(name, p, "LoadImageToLocalParams")
    if image is None:
        raise unset(name, "the image's address and format", "SetAippFunctions")
    p = forms.admit(block, site, forms.LOAD_IMAGE, p)
    source, layout, config = image
    if layout == AippInputFormat.YUV420SP_U8:
        raise NotEmulated(f"{name} of YUV420SP_U8")
    if config.csc_params and config.csc_params.is_enable_csc:
        raise NotEmulated(f"{name} with colour space conversion")
    check_type(f"{name}'s image", source.dtype, (dtypes.uint8,))
    check_type(f"{name} with these AippParams", dst.dtype, (config.dtype,))
    swap, conversion = config.swap_params or AippSwapParams(), config.dtc_params or AippDataTypeConvParams()
    padding, channels = (
        config.padding_params or AippPaddingParams(),
        config.c_padding_params or AippChannelPaddingParams(),
    )
    pixel_bytes = {AippInputFormat.XRGB8888_U8: 4, AippInputFormat.RGB888_U8: 3, AippInputFormat.YUV400_U8: 1}[layout]
    if swap.is_swap_uv or (swap.is_swap_ax and pixel_bytes < 4) or (swap.is_swap_rb and pixel_bytes < 3):
        no_effect(block, site, f"{name} is asked to swap channels that {layout.name} lacks", "turn that swap off")
    if conversion.dtc_round_mode:
        no_effect(block, site, f"{name} ignores dtcRoundMode on this chip", "leave it at 0")
    order = (1, 2, 3) if swap.is_swap_ax and pixel_bytes == 4 else (0, 1, 2)[:pixel_bytes]
    plan = isa.load_image(
        dst.dtype,
        pixel_bytes,
        order[::-1] if swap.is_swap_rb else order,
        (p.horiz_size, p.vert_size, p.horiz_start_pos, p.vert_start_pos, p.src_horiz_size),
        (p.top_pad_size, p.bot_pad_size, p.left_pad_size, p.right_pad_size),
        padding.padding_mode,
        channels.c_padding_mode,
        bool(config.single_line_params and config.single_line_params.is_single_line_copy),
    )
    mean, minimum, scale = np.reshape(attrs.astuple(conversion)[:9], (3, 3)).astype(np.float16)
    border = np.array([dst.dtype.convert(value) for value in attrs.astuple(padding)[1:]])
    levels = isa.Levels(mean, minimum, scale, border, dst.dtype.convert(channels.c_padding_value))
    block.issue(plan, site, (dst, source), levels)
