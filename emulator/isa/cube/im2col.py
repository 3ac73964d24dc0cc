"""The 3-D LoadData, which unrolls a feature map's convolution windows into a matrix and loads part of that.

The matrix has a row for each window, and its columns run over channel blocks, filter rows, filter columns and the
channels of a block. With a 1 x 1 filter it is the source itself, read as NZ.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware.architecture import BLOCK_BYTES, L0B, L1, POISON, SPACE_NAMES, round_up
from ascemu.emulator.hardware.dtypes import Array, DataType
from ascemu.emulator.isa.costs import TransferCost
from ascemu.emulator.isa.cube.fractal import FRACTAL_BYTES, SIDE, ceil_div, check_fields, copy_rows, lane_type, plan
from ascemu.emulator.isa.cube.load import path
from ascemu.emulator.isa.instruction import READ, WRITE, Instruction, Operand
from ascemu.emulator.memory.cells import NEVER_WRITTEN

_NAME = "LoadData"
_MOST_FRACTALS = 2048  # above any chip's L0; it stops a wild size before an index is built for it
_PADDING, _ZERO = -1, -2  # in place of a source index


class _Map(NamedTuple):
    height: int
    width: int
    left: int
    right: int
    top: int
    bottom: int


class _Filter(NamedTuple):
    stride_w: int
    stride_h: int
    width: int
    height: int
    dilation_w: int
    dilation_h: int


class _Part(NamedTuple):
    columns: int
    rows: int
    first_column: int
    first_row: int
    repeats: int
    repeat_stride: int
    repeat_columns: int


#: Gives the loaded part as (column blocks, rows, lanes of a block), from the source's view and the padding value.
_Reader = Callable[[Array, Any], Array]


@plan
def load_3d(
    dst: int,
    src: int,
    dtype: DataType,
    channels: int,
    feature_map: tuple[int, ...],
    window: tuple[int, ...],
    extent: tuple[int, ...],
    transpose: int,
    ring: tuple[int, int] | None,
) -> Instruction | None:
    """Its argument is the padding value's bits.

    `ring` is the source's address and the boundary at which L1 wraps; the source operand then counts from address 0.
    """
    pipe, link = path(f"{_NAME} with 3-D parameters", dst, src)
    transpose = transpose or dst == L0B
    lane = lane_type(f"a transposing 3-D {_NAME}", dtype, (16, 32)) if transpose else lane_type(_NAME, dtype)
    image, kernel, part = _Map(*feature_map), _Filter(*window), _Part(*extent)
    _check(channels, image, kernel, part, dtype)
    if 0 in (image.height, image.width, channels, part.columns, part.rows, part.repeats, kernel.width, kernel.height):
        return None
    if dtype.bits == 4:
        channels //= 2
        part = part._replace(columns=ceil_div(part.columns, 2), first_column=part.first_column // 2)
    width = BLOCK_BYTES // lane.sizeof()
    rows = part.rows * (1 if part.repeat_columns else part.repeats)
    blocks = ceil_div(part.columns, width) * (part.repeats if part.repeat_columns else 1)
    # Whole fractals are written. Transposed, the rows become K, which only L0B lets end on a 32-byte block.
    all_rows = round_up(rows, width if dst == L0B else SIDE)
    all_blocks = round_up(blocks, SIDE // width) if transpose else blocks
    fractals = all_rows * all_blocks // SIDE
    if fractals > _MOST_FRACTALS:
        message = f"{_NAME} needs {fractals * FRACTAL_BYTES} bytes, far more than {SPACE_NAMES[dst]} holds"
        raise Fault("capacity", message, "use a smaller tile")
    source, read = _plain(lane, channels, image, kernel, part, ring) or _gathered(
        lane, channels, image, kernel, part, ring
    )
    ragged = (rows, blocks) != (all_rows, all_blocks)

    def move(dst_view: Array, matrix: Array, undefined: int) -> None:
        if ragged:
            matrix, known = np.empty((all_blocks, all_rows, width), matrix.dtype), matrix
            matrix.view(np.uint8).fill(undefined)
            matrix[:blocks, :rows] = known
        if transpose:
            squares = matrix.reshape(-1, SIDE // width, all_rows // width, width, width)
            squares = squares.transpose((2, 0, 1, 4, 3) if dst == L0B else (0, 2, 1, 4, 3))
            dst_view.reshape(squares.shape)[...] = squares
        else:
            columns = matrix.reshape(blocks, -1, SIDE * width)
            copy_rows(dst_view.reshape(-1, blocks, SIDE * width), columns.transpose(1, 0, 2))

    def effect(dst: Array, src: Array, padding: int) -> None:
        move(dst, read(src, padding), POISON)

    def flow(dst: Array, src: Array, padding: int) -> None:
        move(dst, read(src, 0), NEVER_WRITTEN)

    operands = Operand(WRITE, dst, lane, (fractals * SIDE * width,)), source
    cost = TransferCost(link, fractals, FRACTAL_BYTES)
    return Instruction(_NAME, pipe, operands, effect, cost, flow, leaves_garbage=ragged)


def _check(channels: int, image: _Map, kernel: _Filter, part: _Part, dtype: DataType) -> None:
    check_fields(
        _NAME,
        l1H=(image.height, 0, 32767),
        l1W=(image.width, 0, 32767),
        **{f"padList[{side}]": (padding, 0, 255) for side, padding in enumerate(image[2:])},
        channelSize=(channels, 0, 65535),
        kExtension=(part.columns, 0, 65535),
        mExtension=(part.rows, 0, 65535),
        kStartPt=(part.first_column, 0, 65535),
        mStartPt=(part.first_row, 0, 32767),
        strideW=(kernel.stride_w, 0, 63),
        strideH=(kernel.stride_h, 0, 63),
        filterW=(kernel.width, 0, 511),
        filterH=(kernel.height, 0, 511),
        dilationFilterW=(kernel.dilation_w, 0, 255),
        dilationFilterH=(kernel.dilation_h, 0, 255),
    )
    block = BLOCK_BYTES * 8 // dtype.bits
    if part.first_column % block:
        raise Fault(
            "bad-argument", f"{_NAME}'s kStartPt is {part.first_column}; for {dtype} it is a multiple of {block}"
        )
    tails = [tail for tail in (0, 4, 8, 16, 32) if tail < block and (tail, dtype.bits) != (4, 4)]
    if channels % block not in tails:
        raise Fault(
            "bad-argument",
            f"{_NAME}'s channelSize is {channels}; for {dtype} it must leave one of {tails} modulo {block}",
            f"round it up to a multiple of {block}",
        )


def _plain(
    lane: DataType, channels: int, image: _Map, kernel: _Filter, part: _Part, ring: tuple[int, int] | None
) -> tuple[Operand, _Reader] | None:
    """A part of an NZ matrix is a strided array."""
    size, pixels = lane.sizeof(), image.height * image.width
    width = BLOCK_BYTES // size
    blocks = ceil_div(part.columns, width)
    if (
        ring
        or any(image[2:])
        or max(kernel[:4]) > 1
        or part.repeats > 1
        or part.first_row + part.rows > pixels
        or part.first_column + blocks * width > channels
    ):
        return None
    offset = (part.first_column // width * pixels + part.first_row) * BLOCK_BYTES
    strides = pixels * BLOCK_BYTES, BLOCK_BYTES, size
    return Operand(READ, L1, lane, (blocks, part.rows, width), strides, offset=offset), lambda src, padding: src


def _gathered(
    lane: DataType, channels: int, image: _Map, kernel: _Filter, part: _Part, ring: tuple[int, int] | None
) -> tuple[Operand, _Reader]:
    """Any other part is gathered through an index of the source lanes."""
    size = lane.sizeof()
    index = _source_lanes(BLOCK_BYTES // size, channels, image, kernel, part)
    inside = index >= 0
    if ring:
        address, boundary = ring
        index[inside] = (index[inside] + address // size) % (boundary // size)
    used = index[inside] if inside.any() else np.zeros(1, int)
    first = int(used.min())
    mask = np.zeros(int(used.max()) + 1 - first, bool)
    mask[used - first] = True
    lanes, padded, zero = np.where(inside, index - first, 0).astype(np.int32), index == _PADDING, index == _ZERO

    def read(src: Array, padding: Any) -> Array:
        matrix: Array = src[lanes]
        matrix[padded] = padding
        matrix[zero] = 0
        return matrix

    return Operand(READ, L1, lane, mask.shape, offset=first * size, mask=None if mask.all() else mask), read


def _source_lanes(width: int, channels: int, image: _Map, kernel: _Filter, part: _Part) -> Array:
    """For each (column block, row, lane) of the part, its lane of the source."""
    stride_w, stride_h = max(kernel.stride_w, 1), max(kernel.stride_h, 1)
    across = (image.width + image.left + image.right - (kernel.width - 1) * kernel.dilation_w - 1) // stride_w + 1
    down = (image.height + image.top + image.bottom - (kernel.height - 1) * kernel.dilation_h - 1) // stride_h + 1
    if min(across, down) < 1:
        raise Fault("bad-argument", f"{_NAME}'s filter is larger than its padded feature map")
    steps = np.arange(part.repeats)[:, None] * part.repeat_stride
    row = (part.first_row + np.arange(part.rows) + (0 if part.repeat_columns else steps * SIDE)).reshape(1, -1, 1)
    column = (
        part.first_column + np.arange(round_up(part.columns, width)) + (steps * width if part.repeat_columns else 0)
    )
    column = column.reshape(-1, 1, width)

    # Channels that do not fill a block come last, and are packed without gaps in the source and in the matrix.
    taps, pixels = kernel.width * kernel.height, image.height * image.width
    full, tail = divmod(channels, width)
    group = np.minimum(column // (taps * width), full)
    depth = np.where(group < full, width, max(tail, 1))
    tap, channel = np.divmod(column - group * taps * width, depth)
    y = row // across * stride_h + tap // kernel.width * kernel.dilation_h - image.top
    x = row % across * stride_w + tap % kernel.width * kernel.dilation_w - image.left
    index: Array = group * pixels * width + (y * image.width + x) * depth + channel
    index[(y < 0) | (y >= image.height) | (x < 0) | (x >= image.width)] = _PADDING
    index[np.broadcast_to(column >= channels * taps, index.shape)] = _ZERO
    return index
