"""The enumerations that describe a Matmul, with pyasc's values."""

from enum import IntEnum

from ascemu.host.matmul_tiling.enums import CubeFormat as CubeFormat
from ascemu.host.matmul_tiling.enums import ScheduleType as ScheduleType


class LayoutMode(IntEnum):
    """How the matrices of a batch are interleaved."""

    NONE = 0
    NORMAL = 1
    BSNGD = 2
    SBNGD = 3
    BNGS1S2 = 4


class BatchMode(IntEnum):
    """How much of a batch fits in L1."""

    NONE = 0
    BATCH_LESS_THAN_L1 = 1
    BATCH_LARGE_THAN_L1 = 2
    SINGLE_LARGE_THAN_L1 = 3


class BatchOutMode(IntEnum):
    """How many results of a batch leave L0C together."""

    SINGLE_BATCH = 0
    MULTI_BATCH = 1
    DYNAMIC = 2


class IterateOrder(IntEnum):
    """The axis along which `iterate` moves first. `UNDEF` leaves it to the tiling."""

    ORDER_M = 0
    ORDER_N = 1
    UNDEF = 2


class IterateMode(IntEnum):
    """The iterate calls that an object allows, as bits."""

    ITERATE_MODE_NORMAL = 1
    ITERATE_MODE_ALL = 2
    ITERATE_MODE_BATCH = 4
    ITERATE_MODE_N_BATCH = 8
    ITERATE_MODE_DEFAULT = 255


class DecompressionMode(IntEnum):
    """How a later chip expands a compressed B."""

    DECOMP_NONE = 0
    DECOMP_2bitTo8bit = 1
    DECOMP_3bitTo8bit = 2
    DECOMP_4bitTo8bit = 3
    DECOMP_16bitTo64bit = 4
    DECOMP_1bitTo8bit = 5
    DECOMP_1bitTo4bit = 6
    DECOMP_2bitTo4bit = 7
    DECOMP_3bitTo4bit = 8


class MatmulConfigMode(IntEnum):
    """The template that `get_mm_config` starts from."""

    CONFIG_NORM = 1
    CONFIG_MDL = 2
    CONFIG_SPECIALMDL = 3
    CONFIG_IBSHARE = 4


class MatmulPolicy(IntEnum):
    """Which tiles are computed, and in what pattern."""

    MatmulPolicy = 0
    TrianUpperMatmulPolicy = 1
    TrianLowerMatmulPolicy = 2
    NBuffer33MatmulPolicy = 3
