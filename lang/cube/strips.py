"""A vector core's copies between ND and NZ. It has no hardware for them, so each is a DataCopyPad for each strip."""

from ascemu.emulator.block import Block
from ascemu.emulator.hardware.architecture import BLOCK_BYTES
from ascemu.emulator.hardware.dtypes import float32
from ascemu.emulator.isa import copy
from ascemu.emulator.isa.cube import layout
from ascemu.emulator.isa.cube.fractal import SIDE, check_fields, lane_type, whole
from ascemu.lang.cube._state import no_effect
from ascemu.lang.cube.records import Nd2NzParams, Nz2NdParamsFull
from ascemu.lang.memory.copy import NO_PADDING
from ascemu.lang.memory.tensor import BaseTensor

_ROWS_AT_ONCE = 255
_WORD = 0xFFFF


def to_nz(block: Block, site: int, dst: BaseTensor, src: BaseTensor, p: Nd2NzParams) -> None:
    """From GM to UB. It departs from the reference in several ways, and says so where one of them matters."""
    size = lane_type("DataCopy with Nd2NzParams", src.dtype).sizeof()
    matrices, rows, columns, src_first, pitch = whole(
        (p.nd_num, p.n_value, p.d_value, p.src_nd_matrix_stride, p.src_d_value)
    )
    strip_stride, row_stride, dst_first = whole((p.dst_nz_c0_stride, p.dst_nz_n_stride, p.dst_nz_matrix_stride))
    check_fields("DataCopy", ndNum=(matrices, 0, 4095), nValue=(rows, 0, 16384))
    if not matrices * rows * columns:
        return
    wide = src.dtype is float32
    width = SIDE if wide else BLOCK_BYTES // size
    check_fields("DataCopy", srcDValue=(pitch, min(columns, width) * (rows > 1), _WORD))
    check_fields("DataCopy", dstNzNStride=(row_stride, 2 * (wide and rows > 1 and columns >= width), 16384))
    gap = row_stride - 2 if wide else max(row_stride // BLOCK_BYTES - 1, 0)

    def departs(fact: str, repair: str) -> None:
        no_effect(block, site, f"from GM to UB, this chip's DataCopy with Nd2NzParams {fact}", repair)

    if matrices > 1 or src_first or dst_first:
        departs("moves one matrix, from one matrix stride on", "call it for each matrix, with both matrix strides at 0")
    if rows > 1 and row_stride != gap + 1 + wide:
        departs(f"puts rows {gap + 1} apart, not dstNzNStride = {row_stride}", "use DataCopyPad for each strip")
    if rows > _ROWS_AT_ONCE and (pitch != columns or gap or _ROWS_AT_ONCE * columns > _WORD):
        departs(f"misplaces the rows after the first {_ROWS_AT_ONCE}", f"copy {_ROWS_AT_ONCE} rows at a time")
    for strip, column in enumerate(range(0, columns, width)):
        length = min(width, columns - column) * size
        between = max(gap, 0) if length == width * size or not wide else (width * size - length) // BLOCK_BYTES
        start = dst_first + (strip * strip_stride * (BLOCK_BYTES // size) & _WORD)
        for part, row in enumerate(range(0, rows, _ROWS_AT_ONCE)):
            count = min(_ROWS_AT_ONCE, rows - row)
            plan = copy.padded_load(size, count, length, max(pitch * size - length, 0), between, 0, 0, False)
            step = part * (_ROWS_AT_ONCE * columns & _WORD) if count == _ROWS_AT_ONCE else row * columns
            tensors = dst.shifted((start + row * width) * size), src.shifted((src_first + column + step) * size)
            block.issue(plan, site, tensors, NO_PADDING)


def to_nd(block: Block, site: int, dst: BaseTensor, src: BaseTensor, p: Nz2NdParamsFull) -> None:
    """From UB to GM. A last strip of fewer than 16 columns is read as rows of whole 32-byte blocks."""
    strips, rest = divmod(whole(p.d_value), SIDE)
    check_fields("DataCopy", dValue=(p.d_value, 1, 8192))
    if rest:
        message = f"DataCopy's dValue is {p.d_value}; from NZ to ND it should be a multiple of {SIDE}"
        no_effect(block, site, message, "store the last columns with DataCopyPad")
    for first, count, width in ((0, strips, SIDE), (strips, rest and 1, rest)):
        plan = layout.nz_to_nd(
            src.dtype, p.nd_num, p.n_value, (first, count, width), p.src_nd_matrix_stride, p.src_n_stride,
            p.dst_d_stride, p.dst_nd_matrix_stride,
        )  # fmt: skip
        block.issue(plan, site, (dst, src))
