"""The host's tiling for the Matmul object: Ascend C's `matmul_tiling`, and pyasc's `asc.lib.host`."""

from ascemu.host.matmul_tiling.api import (
    BatchMatmulTiling,
    MatmulApiTiling,
    MatmulConfigParams,
    MultiCoreMatmulTiling,
    TilingWarning,
)
from ascemu.host.matmul_tiling.cube_tiling import TCubeTiling
from ascemu.host.matmul_tiling.enums import (
    CubeFormat,
    DataType,
    DequantType,
    MatrixMadType,
    MatrixTraverse,
    ScheduleType,
    TPosition,
)
from ascemu.host.matmul_tiling.platform import PlatformAscendC, PlatformAscendCManager, get_ascendc_platform

__all__ = [
    "BatchMatmulTiling",
    "CubeFormat",
    "DataType",
    "DequantType",
    "MatmulApiTiling",
    "MatmulConfigParams",
    "MatrixMadType",
    "MatrixTraverse",
    "MultiCoreMatmulTiling",
    "PlatformAscendC",
    "PlatformAscendCManager",
    "ScheduleType",
    "TCubeTiling",
    "TPosition",
    "TilingWarning",
    "get_ascendc_platform",
]


def __dir__() -> list[str]:
    return list(__all__)
