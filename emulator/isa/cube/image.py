"""LoadImageToLocal: crops an image in GM, converts and pads it, and lays it in L1 as one block of channels."""

from typing import Final, NamedTuple

import numpy as np

from ascemu.emulator.diagnostics.errors import Fault, NotEmulated
from ascemu.emulator.hardware.architecture import BLOCK_BYTES, GM, L1, MTE2
from ascemu.emulator.hardware.dtypes import Array, DataType, float16, int8, uint8
from ascemu.emulator.isa.costs import TransferCost
from ascemu.emulator.isa.cube.fractal import check_fields, check_type, plan
from ascemu.emulator.isa.instruction import READ, WRITE, Instruction, Operand

_CONSTANT: Final = 0
_BLOCK: Final = 2
_NUMPY_PADDING: Final = {1: "edge", 3: "symmetric"}


class Levels(NamedTuple):
    """The values that the instruction takes as its argument. All but the last have one for each channel."""

    mean: Array
    minimum: Array
    scale: Array
    border: Array
    filler: float


@plan
def load_image(
    dtype: DataType,
    pixel_bytes: int,
    order: tuple[int, ...],
    crop: tuple[int, ...],
    pads: tuple[int, ...],
    padding_mode: int,
    channel_mode: int,
    single_line: int,
) -> Instruction:
    """`order` picks the bytes of a pixel. `crop` is width, height, x, y and the image's width; `pads` is t, b, l, r."""
    name = "LoadImageToLocal"
    check_type(name, dtype, (int8, float16))
    (width, height, x, y, pitch), (top, bottom, left, right) = crop, pads
    height = 1 if single_line else height
    check_fields(
        name,
        horizSize=(width, 2, 4095),
        vertSize=(height, 2 - single_line, 4095),
        horizStartPos=(x, 0, 4095),
        vertStartPos=(y, 0, 4095),
        srcHorizSize=(pitch, 2, 4095),
        paddingMode=(padding_mode, 0, 3),
        cPaddingMode=(channel_mode, 0, 1),
    )
    most_rows = 0 if padding_mode == _CONSTANT else 32 if padding_mode == 1 else min(height, 32)
    most_columns = 32 if padding_mode < _BLOCK else min(width, 32)
    check_fields(
        f"In padding mode {padding_mode}, {name}",
        topPadSize=(top, 0, most_rows),
        botPadSize=(bottom, 0, most_rows),
        leftPadSize=(left, 0, most_columns),
        rightPadSize=(right, 0, most_columns),
    )
    if x % 2:
        raise Fault("bad-argument", f"{name}'s horizStartPos is {x}; it must be even")
    if padding_mode == _BLOCK and any(pads):
        raise NotEmulated(f"{name} with block padding")
    channels = len(order)

    def place(dst: Array, pixels: Array, border: Array | int, filler: float) -> None:
        dst[..., channels:] = filler
        if padding_mode in _NUMPY_PADDING:
            mode = _NUMPY_PADDING[padding_mode]
            dst[..., :channels] = np.pad(pixels, ((top, bottom), (left, right), (0, 0)), mode)  # type: ignore[call-overload]
        else:
            dst[..., :channels] = border
            dst[:, left : left + width, :channels] = pixels

    def effect(dst: Array, src: Array, levels: Levels) -> None:
        pixels = src[..., order] - levels.mean[:channels]
        if dtype is int8:
            pixels = np.clip(pixels, -128, 127)
        else:
            pixels = (pixels.astype(np.float16) - levels.minimum[:channels]) * levels.scale[:channels]
        place(dst, pixels, levels.border[:channels], levels.filler)

    def flow(dst: Array, src: Array, levels: Levels) -> None:
        place(dst, src[..., order], 0, 0)

    depth = 4 if channel_mode else BLOCK_BYTES // dtype.sizeof()
    target = Operand(WRITE, L1, dtype, (top + height + bottom, left + width + right, depth))
    strides, offset = (pitch * pixel_bytes, pixel_bytes, 1), (y * pitch + x) * pixel_bytes
    source = Operand(READ, GM, uint8, (height, width, pixel_bytes), strides, offset=offset)
    cost = TransferCost("gm_to_l1", target.shape[0], target.size_bytes // target.shape[0])
    return Instruction(name, MTE2, (target, source), effect, cost, flow, estimated=True)
