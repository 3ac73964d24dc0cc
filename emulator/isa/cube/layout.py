"""DataCopy between row-major (ND) and fractal (NZ) layouts."""

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware.architecture import BLOCK_BYTES, GM, L1, MTE2, MTE3, UB, round_up
from ascemu.emulator.hardware.dtypes import Array, DataType
from ascemu.emulator.isa.costs import TransferCost
from ascemu.emulator.isa.cube.fractal import SIDE, ceil_div, check_fields, copy_rows, lane_type, plan
from ascemu.emulator.isa.instruction import READ, WRITE, Flow, Instruction, Operand


def check_disjoint(name: str, destination: Operand) -> None:
    """The hardware writes an instruction's pieces in no fixed order."""
    reach = destination.dtype.itemsize
    for stride, count in sorted(zip(destination.strides, destination.shape, strict=True)):
        if count > 1 and stride < reach:
            if destination.mask is None and destination.runs.size < destination.size_bytes:
                raise Fault(
                    "bad-argument",
                    f"{name}'s destination strides make it write some bytes twice, in no defined order",
                    "make each destination stride at least as long as what it steps over",
                )
            return
        reach += (count - 1) * stride


@plan
def nd_to_nz(
    dtype: DataType,
    matrices: int,
    rows: int,
    columns: int,
    src_matrix_stride: int,
    src_row_stride: int,
    dst_block_stride: int,
    dst_row_stride: int,
    dst_matrix_stride: int,
) -> Instruction | None:
    """From GM to L1. Cuts each row into 32-byte blocks, and pads the last with zeros. For int4, sizes count bytes."""
    name = "DataCopy"
    lane = lane_type("DataCopy with Nd2NzParams", dtype)
    check_fields(name, ndNum=(matrices, 0, 4095), nValue=(rows, 0, 16384), dValue=(columns, 0, 65535))
    if not matrices * rows * columns:
        return None
    size = lane.sizeof()
    width = BLOCK_BYTES // size
    blocks, (full, tail) = ceil_div(columns, width), divmod(columns, width)
    check_fields(
        name,
        srcNdMatrixStride=(src_matrix_stride, 0, 65535),
        srcDValue=(src_row_stride, rows > 1, 65535),
        dstNzC0Stride=(dst_block_stride, blocks > 1, 16384),
        dstNzNStride=(dst_row_stride, rows > 1, 16384),
        dstNzMatrixStride=(dst_matrix_stride, 0, 65535),
    )
    if matrices > 1 and dst_matrix_stride % width:
        raise Fault("bad-argument", f"dstNzMatrixStride is {dst_matrix_stride} {dtype}, not whole 32-byte blocks")

    def effect(dst: Array, src: Array) -> None:
        if full:
            copy_rows(dst[:, :, :full], src[..., : full * width].reshape(matrices, rows, full, width))
        if tail:
            dst[:, :, full, :tail] = src[..., full * width :]
            dst[:, :, full, tail:] = 0

    strides = dst_matrix_stride * size, dst_row_stride * BLOCK_BYTES, dst_block_stride * BLOCK_BYTES, size
    operands = (
        Operand(WRITE, L1, lane, (matrices, rows, blocks, width), strides),
        Operand(READ, GM, lane, (matrices, rows, columns), (src_matrix_stride * size, src_row_stride * size, size)),
    )
    check_disjoint(name, operands[0])
    cost = TransferCost("gm_to_l1", matrices * rows, columns * size)
    return Instruction(name, MTE2, operands, effect, cost, Flow.MOVE)


@plan
def nz_to_nd(
    dtype: DataType,
    matrices: int,
    rows: int,
    strips: tuple[int, int, int],
    src_matrix_stride: int,
    src_column_stride: int,
    dst_row_stride: int,
    dst_matrix_stride: int,
) -> Instruction | None:
    """From UB to GM. The source's fractals are 16 x 16 elements, whatever their size.

    `strips` is the first strip of fractals, their number, and the columns to take from each.
    """
    name = "DataCopy"
    lane = lane_type("DataCopy with Nz2NdParamsFull", dtype, (16, 32))
    check_fields(
        name,
        ndNum=(matrices, 0, 4095),
        nValue=(rows, 1, 8192),
        srcNdMatrixStride=(src_matrix_stride, matrices > 1, 512),
        srcNStride=(src_column_stride, 0, 4096),
        dstDStride=(dst_row_stride, 1, 65535),
        dstNdMatrixStride=(dst_matrix_stride, matrices > 1, 65535),
    )
    first, count, width = strips
    if not matrices * count:
        return None
    size = lane.sizeof()
    shape, row = (matrices, rows, count, width), SIDE * size
    src_strides = src_matrix_stride * SIDE * row, round_up(width * size), src_column_stride * row, size
    operands = (
        Operand(
            WRITE, GM, lane, shape, (dst_matrix_stride * size, dst_row_stride * size, row, size), offset=first * row
        ),
        Operand(READ, UB, lane, shape, src_strides, offset=first * src_column_stride * row),
    )
    check_disjoint(name, operands[0])
    cost = TransferCost("ub_to_gm", matrices * rows * count, width * size)
    return Instruction(name, MTE3, operands, copy_rows, cost, Flow.MOVE)
