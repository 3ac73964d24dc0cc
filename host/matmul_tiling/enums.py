"""The enumerations of the `matmul_tiling` namespace, with the values that Ascend C gives them."""

from __future__ import annotations

from enum import IntEnum


class TPosition(IntEnum):
    """Where a matrix lives. A kernel has its own TPosition, which pyasc numbers differently from 12 on."""

    GM = 0
    A1 = 1
    A2 = 2
    B1 = 3
    B2 = 4
    C1 = 5
    C2 = 6
    CO1 = 7
    CO2 = 8
    VECIN = 9
    VECOUT = 10
    VECCALC = 11
    LCM = 11
    SPM = 12
    SHM = 12
    TSCM = 13
    MAX = 14


class CubeFormat(IntEnum):
    """How a matrix is laid out."""

    ND = 0
    NZ = 1
    ZN = 2
    ZZ = 3
    NN = 4
    ND_ALIGN = 5
    SCALAR = 6
    VECTOR = 7
    ROW_MAJOR = 0
    COLUMN_MAJOR = 8


class DataType(IntEnum):
    """The vendor's codes for element types, which are not a kernel's dtypes. A matrix can have those in `BITS`."""

    DT_FLOAT = 0
    DT_FLOAT16 = 1
    DT_INT8 = 2
    DT_INT32 = 3
    DT_UINT8 = 4
    DT_INT16 = 6
    DT_UINT16 = 7
    DT_UINT32 = 8
    DT_INT64 = 9
    DT_UINT64 = 10
    DT_DOUBLE = 11
    DT_BOOL = 12
    DT_STRING = 13
    DT_DUAL_SUB_INT8 = 14
    DT_DUAL_SUB_UINT8 = 15
    DT_COMPLEX64 = 16
    DT_COMPLEX128 = 17
    DT_QINT8 = 18
    DT_QINT16 = 19
    DT_QINT32 = 20
    DT_QUINT8 = 21
    DT_QUINT16 = 22
    DT_RESOURCE = 23
    DT_STRING_REF = 24
    DT_DUAL = 25
    DT_VARIANT = 26
    DT_BF16 = 27
    DT_UNDEFINED = 28
    DT_INT4 = 29
    DT_UINT1 = 30
    DT_INT2 = 31
    DT_UINT2 = 32
    DT_BFLOAT16 = 33
    DT_HIFLOAT8 = 34
    DT_FLOAT8_E4M3FN = 35
    DT_FLOAT8_E5M2 = 36
    DT_FLOAT4_E2M1 = 37
    DT_FLOAT8_E8M0 = 38
    DT_FLOAT4_E1M2 = 39
    DT_MAX = 40


class MatrixTraverse(IntEnum):
    """The axis along which `iterate` moves first."""

    NOSET = 0
    FIRSTM = 1
    FIRSTN = 2


class MatrixMadType(IntEnum):
    """The kind of multiplication."""

    NORMAL = 0
    HF32 = 1
    MXMODE = 2


class DequantType(IntEnum):
    """One quantisation factor for the whole result, or one for each column."""

    SCALAR = 0
    TENSOR = 1


class ScheduleType(IntEnum):
    """The loop order between L1 and L0. Only a tiler takes `N_BUFFER_33`; a kernel asks for that by its policy."""

    INNER_PRODUCT = 0
    OUTER_PRODUCT = 1
    N_BUFFER_33 = 2


BITS = {
    DataType[f"DT_{name}"]: bits
    for bits, names in {
        4: "INT4",
        8: "INT8 UINT8",
        16: "FLOAT16 BF16 BFLOAT16 INT16 UINT16",
        32: "FLOAT INT32 UINT32",
        64: "INT64 UINT64",
    }.items()
    for name in names.split()
}
