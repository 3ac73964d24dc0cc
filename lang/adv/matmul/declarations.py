"""What a Matmul object is declared with, and the combinations of types that the cube accepts."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import attrs

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware import dtypes
from ascemu.emulator.hardware.dtypes import DataType
from ascemu.emulator.hardware.widths import I32, U8, U16, U32, U64
from ascemu.lang.adv.matmul.enums import CubeFormat, LayoutMode
from ascemu.lang.enums import TPosition

INPUTS = (dtypes.float16, dtypes.bfloat16, dtypes.float32, dtypes.int8, dtypes.int4)


@attrs.frozen
class MatmulType:
    """The type of A, B, C or the bias. `ib_share` says that both vector cores give the same matrix."""

    position: TPosition = attrs.field(converter=TPosition)
    format: CubeFormat = attrs.field(converter=CubeFormat)
    dtype: DataType = attrs.field(converter=dtypes.data_type)
    is_trans: bool = False
    layout: LayoutMode = attrs.field(default=LayoutMode.NONE, converter=LayoutMode)
    ib_share: bool = False
    sparse: bool = False


@attrs.frozen
class MatmulCallBackFunc:
    """Functions that take the place of the object's own copies. They run on the cube core.

    `copy_a1(l1, gm, row, column, rows, columns, user_info, data)` and `copy_b1` bring one block into
    L1 as NZ. `data_copy_out(gm, l0c, params, user_info, data)` takes one tile out of L0C.
    """

    data_copy_out: Callable[..., Any] | None = None
    copy_a1: Callable[..., Any] | None = None
    copy_b1: Callable[..., Any] | None = None


@attrs.frozen
class DataCopyOutParams:
    """The tile that a `data_copy_out` callback is given."""

    quant_mode: U8 = 0
    c_burst_num: U16 = 0
    burst_len: U16 = 0
    src_stride: U16 = 0
    dst_stride: U32 = 0
    ori_n_size: U16 = 0
    en_unit_flag: bool = False
    quant_scalar: U64 = 0
    cur_m: I32 = 0
    cur_n: I32 = 0
    cbuf_workspace_addr: U64 = 0


@attrs.frozen
class MatrixOffset:
    """Where the current tile lies in C: its first element, its place among the tiles, and its size."""

    offset: I32
    row: I32
    col: I32
    height: I32
    width: I32


def accumulator(dtype: DataType) -> DataType:
    """The type in which L0C sums products of `dtype`."""
    return dtypes.int32 if dtype.is_int() else dtypes.float32


def check_types(a: MatmulType, b: MatmulType, c: MatmulType) -> None:
    """Stops the kernel if the cube cannot make such a C from such an A and B."""
    if a.dtype not in INPUTS or b.dtype is not a.dtype:
        raise Fault(
            "bad-argument",
            f"Matmul cannot multiply {a.dtype} by {b.dtype}",
            f"give A and B one of the types {', '.join(map(str, INPUTS))}",
        )
    results = [accumulator(a.dtype), dtypes.float16, dtypes.int8, dtypes.uint8]
    results += [dtypes.bfloat16] * a.dtype.is_float()
    if c.dtype not in results:
        raise Fault(
            "bad-argument",
            f"a product of {a.dtype} cannot be stored as {c.dtype}",
            f"give C one of the types {', '.join(map(str, results))}",
        )
    formats = (
        ("A", a, (CubeFormat.ND, CubeFormat.NZ, CubeFormat.VECTOR, CubeFormat.SCALAR)),
        ("B", b, (CubeFormat.ND, CubeFormat.NZ, CubeFormat.SCALAR)),
        ("C", c, (CubeFormat.ND, CubeFormat.NZ, CubeFormat.ND_ALIGN)),
    )
    for name, matrix, allowed in formats:
        if matrix.format not in allowed:
            choices = ", ".join(choice.name for choice in allowed)
            raise Fault("bad-argument", f"{name} cannot have the format {matrix.format.name}", f"use one of {choices}")
    if a.sparse or (b.sparse and not (b.dtype is dtypes.int8 and b.is_trans and b.format == CubeFormat.ND)):
        raise Fault("bad-argument", "only a transposed ND B of int8 can be sparse")
