"""The ordinary cases: each one's chip and settings, and the state in which its source's method leaves L2.

A case is here if its kernel was measured by itself, from source that is public at the commit measured. The rest of
`ordinary.csv` was profiled inside a model, where neither the operator's version nor the contents of L2 are known.
"""

from typing import Any

import attrs

import ascemu.lang as asc
from silicon.compiled import Grouped, Stream
from silicon.tiled_matmul import ScaledMatmul, TiledMatmul
from silicon.vector_kernels import CubeLoads, SharedCubeLoads
from silicon.workload import Workload

# The sources name a count of cores, and a clock or a bandwidth, where they do not name the part.
B1, B3, B4, A3 = "Ascend910B1", "Ascend910B3", "Ascend910B4", "Ascend910_9382"
PLANE = 256 * 384


def _shared_out(name: str, items: int, cores: int, unit: int, **settings: Any) -> Stream:
    """Whole units of the items for each core, on as few of the cores as then have any."""
    each = -(-items // (unit * cores)) * unit
    return Stream(name=name, items=items, each=each, cores=-(-items // each), **{"tile": unit} | settings)


def _looped(name: str, batches: list[int], items: int = PLANE, unit: int = 8192, **settings: Any) -> list[Workload]:
    """The `bw` cases, which are timed in a loop on at most 20 cores."""
    return [_shared_out(name, batch * items, 20, unit, cached=True, **settings) for batch in batches]


def _codebook(rows: int, together: int) -> Stream:
    each = -(-rows // 40)
    sizes: dict[str, Any] = {"dtype": asc.float32, "inputs": 2, "width": 512, "result_bytes": 320}
    fits = rows * (4 * 512 + 320) < 96 << 20
    return _shared_out("codebook", rows, 40, 1, tile=min(each, together), cached=fits, **sizes, **_SCALAR)


def _pairs(dtype: Any) -> Stream:
    sizes = {"dtype": dtype, "inputs": 2, "result_bytes": 2 * dtype.sizeof(), "tile": 24576 // dtype.sizeof()}
    return _shared_out(f"pairs_of_{dtype.bits}", 1 << 24, 40, 1, **sizes, **_SCALAR)


def _gelu(tile: int) -> Stream:
    return _shared_out("gelu_with_barriers", 2048, 1, tile, dtype=asc.float32, result_bytes=4)


_SCALAR: dict[str, Any] = {"alike": True, "values": True}
_BYTES: dict[str, Any] = {"dtype": asc.uint8, "result_bytes": 1}
_DOUBLING, _QUADRUPLING = [1, 2, 4, 8, 16, 32, 64], [1, 4, 16, 64]
_WIDE = TiledMatmul(shape=(1024, 576, 6144))
_FLAT = TiledMatmul(shape=(20, 6144, 16384), b_layout="fractals")
_UNEVEN = TiledMatmul(shape=(160, 6144, 2048), b_layout="fractals", upright=True)
_ONE_ROW = TiledMatmul(shape=(1, 768, 5120), chunk=(128, 128, 256), dtype=asc.float32, staggered=False, cores=24)
_SCALED = [(512, 4096, 1024), (128, 16384, 1024), (1024, 4096, 1024), (512, 8192, 1024), (128, 16384, 2048)]
_ONE_MATRIX = SharedCubeLoads(tile=(256, 64), shape=(6144, 512), bypass=True, staggered=False)

#: Each kernel's chip, and its cases in the order of `ordinary.csv`.
KERNELS: dict[str, tuple[str, list[Workload]]] = {
    "bw-relu": (B4, _looped("relu", _DOUBLING)),
    "bw-mul": (B4, _looped("product", _DOUBLING, inputs=2)),
    "bw-add": (B4, _looped("sum_of_four", _DOUBLING, inputs=4)),
    "bw-div": (B4, _looped("row_quotient", [1, 2, 4, 8], 12 * 256 * 256, inputs=2, **_SCALAR)),
    "bw-not": (B4, _looped("negation", _QUADRUPLING, **_BYTES)),
    "bw-or": (B4, _looped("either", _QUADRUPLING, inputs=2, **_BYTES)),
    "bw-equal": (B4, _looped("equality", [1, 2, 4], inputs=2, result_bytes=1, **_SCALAR)),
    "bw-where": (B4, _looped("choice", [1, 2], inputs=3, **_SCALAR)),
    "bw-transpose": (B4, _looped("transposition", [1, 2], 96, 1, tile=32, width=1024, result_bytes=2048, values=True)),
    "bw-softmax": (B4, _looped("row_softmax", [1, 2, 4, 8, 16], 256, 1, tile=32, width=32, result_bytes=64, **_SCALAR)),
    "catlass-06": (B3, [_WIDE, attrs.evolve(_WIDE, chunk=(256, 128, 256))]),
    "catlass-21": (
        B3,
        [_FLAT, attrs.evolve(_FLAT, chunk=(32, 320, 128), step=32), _UNEVEN, attrs.evolve(_UNEVEN, strip=4)],
    ),
    "catlass-00": (B1, [_ONE_ROW, attrs.evolve(_ONE_ROW, chunk=(16, 32, 1024), step=256)]),
    "catlass-12": (B1, [ScaledMatmul(shape=shape) for shape in _SCALED]),
    "aprof-fast_gelu": (B4, [_gelu(256), _gelu(16)]),
    "exp": (A3, [_shared_out("exponential", 8192**2, 48, 1, tile=12208, dtype=asc.float32, result_bytes=4)]),
    "turbo_quant": (
        B4,
        [_codebook(rows, 12) for rows in (1, 32, 128, 512, 1024, 4096, 16384, 65536)]
        + [_codebook(rows, 1) for rows in (1024, 2048, 4096, 8192, 16384)],
    ),
    "complex": (B3, [_pairs(asc.uint32), _pairs(asc.uint16)]),
    "copy_l1": (
        B1,
        [CubeLoads(tile=(64, 1024), passes=4, slices=4), _ONE_MATRIX, attrs.evolve(_ONE_MATRIX, staggered=True)],
    ),
    "qgmm": (B1, [Grouped(vector_cores=cores, depth=depth) for cores, depth in ((1, 1), (2, 1), (2, 4))]),
}
