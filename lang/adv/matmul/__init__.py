"""The Matmul object of `asc.adv`, built from the cube core's basic instructions. See docs/reference/matmul.md."""

from ascemu.host.matmul_tiling import TCubeTiling
from ascemu.lang.adv.matmul.config import (
    MatmulBatchParams,
    MatmulConfig,
    MatmulFuncParams,
    MatmulQuantParams,
    MatmulShapeParams,
    get_basic_config,
    get_ib_share_norm_config,
    get_mdl_config,
    get_mm_config,
    get_normal_config,
    get_special_basic_config,
    get_special_mdl_config,
)
from ascemu.lang.adv.matmul.declarations import MatmulCallBackFunc, MatmulType, MatrixOffset
from ascemu.lang.adv.matmul.matmul import Matmul, register_matmul
from ascemu.lang.adv.matmul.products import MatmulIterator
from ascemu.lang.adv.matmul.tiling import MatmulApiStaticTiling, get_matmul_api_tiling

__all__ = [
    "Matmul",
    "MatmulApiStaticTiling",
    "MatmulBatchParams",
    "MatmulCallBackFunc",
    "MatmulConfig",
    "MatmulFuncParams",
    "MatmulIterator",
    "MatmulQuantParams",
    "MatmulShapeParams",
    "MatmulType",
    "MatrixOffset",
    "TCubeTiling",
    "get_basic_config",
    "get_ib_share_norm_config",
    "get_matmul_api_tiling",
    "get_mdl_config",
    "get_mm_config",
    "get_normal_config",
    "get_special_basic_config",
    "get_special_mdl_config",
    "register_matmul",
]


def __dir__() -> list[str]:
    return list(__all__)
