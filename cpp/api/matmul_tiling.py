"""The host's Matmul tilers as C++ calls them."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

from ascemu.cpp.api.platform import log
from ascemu.host import matmul_tiling
from ascemu.host.matmul_tiling import PlatformAscendC, TCubeTiling, TilingWarning
from ascemu.host.matmul_tiling.api import MatmulApiTilingBase

if TYPE_CHECKING:
    from ascemu.cpp.programs.program import Program


def make(kind: str, *, program: Program, **sizes: int) -> Any:
    """A tiler of the named class for the program's chip, with `sizes` in place of its memories'."""
    return getattr(matmul_tiling, kind)(PlatformAscendC.of(program.device.chip, **sizes))


def tell(tiler: MatmulApiTilingBase, method: str, *arguments: Any, site: int) -> Any:
    """Calls a method, and logs the reason if it refuses."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", TilingWarning)
        result = getattr(tiler, method)(*arguments)
    for warning in caught:
        log(site, warning.message)
    return result


def fetch(tiler: MatmulApiTilingBase, method: str, count: int) -> tuple[int | None, ...]:
    """A status, then the `count` numbers that a getter has once a tiling is made."""
    values = getattr(tiler, method)()
    return (0, *values) if values else (-1, *[None] * count)


def get_tiling(tiler: MatmulApiTilingBase, site: int) -> tuple[int, bytes | None]:
    """A status, then the tiling if there is one."""
    tiling = TCubeTiling()
    return (-1, None) if tell(tiler, "get_tiling", tiling, site=site) else (0, tiling.pack())
