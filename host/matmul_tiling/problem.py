"""What a tiling is asked for: the matrices, the memories, and whatever the user fixed."""

from __future__ import annotations

import attrs

from ascemu.emulator.hardware.architecture import round_up
from ascemu.host.matmul_tiling.enums import BITS, CubeFormat, DataType, MatrixTraverse, ScheduleType, TPosition

FRACTAL = 16
"""Rows of a fractal; also the columns of one in L0C."""

WIDEST_FRACTAL = 64
"""Columns of a fractal of int4."""

ACCUMULATOR_BYTES = 4
QUANT_FACTOR_BYTES = 8


class NoTiling(Exception):
    """No legal tiling satisfies the request. The message says which rule stands in the way."""


def ceil_div(value: int, divisor: int) -> int:
    """`value / divisor`, rounded up."""
    return -(-value // divisor)


def block_bytes(rows: int, columns: int, bits: int) -> int:
    """The bytes that a block takes in L1 or L0, in whole fractals, whichever way it is transposed."""
    c0 = 256 // bits
    return round_up(rows, max(FRACTAL, c0)) * round_up(columns, max(FRACTAL, c0)) * bits // 8


def tile_bytes(rows: int, columns: int, bits: int) -> int:
    """The bytes that a tile takes in L0C. A narrow B is transposed in whole squares, which can widen it."""
    return rows * round_up(columns, 256 // bits) * ACCUMULATOR_BYTES


@attrs.frozen
class Matrix:
    """The type of A, B, C or the bias."""

    position: TPosition = TPosition.GM
    format: CubeFormat = CubeFormat.ND
    dtype: DataType = DataType.DT_FLOAT
    transposed: bool = False

    @property
    def bits(self) -> int:
        return BITS[self.dtype]

    @property
    def c0(self) -> int:
        """Elements in one 32-byte row of a fractal."""
        return 256 // self.bits


@attrs.define
class Axis:
    """One of M, N and K. None leaves a size to the search."""

    name: str
    size: int | None = None
    single: int | None = None
    single_min: int | None = None
    single_max: int | None = None
    single_align: int | None = None
    base: int | None = None
    base_min: int | None = None
    base_max: int | None = None


@attrs.define
class TilingProblem:
    """Everything that the setters of a tiling class have been told."""

    l1_bytes: int
    l0a_bytes: int
    l0b_bytes: int
    l0c_bytes: int
    ub_bytes: int
    bt_bytes: int
    cores: int = 1
    a: Matrix = Matrix()
    b: Matrix = Matrix()
    c: Matrix = Matrix()
    bias: Matrix = Matrix()
    m: Axis = attrs.Factory(lambda: Axis("M"))
    n: Axis = attrs.Factory(lambda: Axis("N"))
    k: Axis = attrs.Factory(lambda: Axis("K"))
    has_bias: bool = False
    quant_vector: bool = False
    split_k: bool = False
    sparse: bool = False
    traverse: MatrixTraverse = MatrixTraverse.NOSET
    schedule: ScheduleType = ScheduleType.INNER_PRODUCT
    double_buffer: tuple[bool, bool, bool] = (True, True, True)

    @property
    def grain(self) -> tuple[int, int, int]:
        """The multiples of M, N and K at which a matrix can be cut without cutting a fractal."""
        m = max(FRACTAL, self.a.c0 if self.a.transposed else 0)
        n = max(FRACTAL, 0 if self.b.transposed else self.b.c0, self.c.c0 if self.c.format != CubeFormat.ND else 0)
        return m, n, max(FRACTAL, self.a.c0 * (2 if self.sparse else 1))

    @property
    def c_in_ub(self) -> bool:
        return self.c.position in (TPosition.VECIN, TPosition.VECOUT, TPosition.VECCALC)
