"""The host's Matmul tiling in C++: `matmul_tiling::*` and `TCubeTiling`."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

from ascemu.cpp.family import Family
from ascemu.cpp.program import Program
from ascemu.emulator import sites
from ascemu.host import matmul_tiling as mt
from ascemu.host.matmul_tiling.api import MatmulApiTilingBase as Base

api = Family("matmul_tiling")
for _folder in ("lib/matmul", "adv_api/matmul"):
    api.header(
        *(f"{_folder}/{name}.h" for name in ("matmul_tiling", "bmm_tiling", "matmul_tiling_base", "matmul_tilingdata"))
    )
api.refuse(
    "SetScaleAType SetScaleBType EnableL1BankConflictOptimise", "this part of the tiling belongs to other Ascend chips"
)


def _tiling(**fields: int) -> mt.TCubeTiling:
    return mt.TCubeTiling(**dict(zip(mt.TCubeTiling.struct_fields, fields.values(), strict=True)))


api.tiling(
    "TCubeTiling", "; ".join(f"int32_t {field.name}" for field in mt.TCubeTiling.struct_fields.values()), _tiling
)

for _enum in (
    mt.TPosition,
    mt.CubeFormat,
    mt.DataType,
    mt.MatrixTraverse,
    mt.MatrixMadType,
    mt.DequantType,
    mt.ScheduleType,
):
    api.enum(_enum.__name__, _enum)
_CONFIG = """int32_t mmConfigType = 1; bool enableL1CacheUB = false;
    ScheduleType scheduleType = ScheduleType::INNER_PRODUCT; MatrixTraverse traverse = MatrixTraverse::NOSET;
    bool enVecND2NZ = false"""
api.struct("MatmulConfigParams", _CONFIG, lambda **fields: mt.MatmulConfigParams(*fields.values()), counts=range(5))
api.struct(
    "PlatformInfo",
    """platform_ascendc::SocVersion socVersion; uint64_t l1Size; uint64_t l0CSize; uint64_t ubSize; uint64_t l0ASize;
    uint64_t l0BSize""",
    lambda **sizes: dict(zip(("", "l1", "l0c", "ub", "l0a", "l0b"), sizes.values(), strict=True)),
    aggregate=True,
)
api.struct("SysTilingTempBufSize", "int32_t ubSize; int32_t l1Size; int32_t l0cSize", aggregate=True)


def _make(kind: type[Base], platform: Any = None, *, program: Program) -> Base:
    if not isinstance(platform, mt.PlatformAscendC):
        sizes = {f"{memory}_bytes": size for memory, size in (platform or {}).items() if memory}
        platform = mt.PlatformAscendC.of(program.device.chip, **sizes)
    return kind(platform)


def _told(call: Callable[..., Any]) -> Callable[..., Any]:
    """`call`, with the reason for a refusal on standard error, where the vendor's library logs it."""

    def told(tiler: Base, *arguments: Any, site: int) -> Any:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", mt.TilingWarning)
            result = call(tiler, *arguments)
        for warning in caught:
            print(f"{sites.location(site)}: warning: {warning.message}", file=sys.stderr, flush=True)
        return result

    return told


def _get_tiling(tiler: Base) -> tuple[int, bytes | None]:
    tiling = mt.TCubeTiling()
    return (-1, None) if tiler.get_tiling(tiling) else (0, tiling.pack())


def _outputs(getter: Callable[[Any], tuple[int, ...] | None], count: int) -> Callable[[Base], tuple[int | None, ...]]:
    return lambda tiler: (0, *values) if (values := getter(tiler)) else (-1, *[None] * count)


def _ints(names: str, default: str = "", prefix: str = "int32_t") -> str:
    return ", ".join(f"{prefix} {name}{default and ' = ' + default}" for name in names.split())


_TYPE = "TPosition pos, CubeFormat type, DataType dataType"
_OUT = "OUT int32_t&"
_COMMON: dict[str, Callable[..., Any]] = {
    f"int32_t SetAType({_TYPE}, bool isTrans = false)": Base.set_a_type,
    f"int32_t SetBType({_TYPE}, bool isTrans = false)": Base.set_b_type,
    f"int32_t SetCType({_TYPE})": Base.set_c_type,
    f"int32_t SetBiasType({_TYPE})": Base.set_bias_type,
    "int32_t EnableBias(bool isBias = false)": Base.enable_bias,
    "int32_t SetBias(bool isBias = false)": Base.enable_bias,
    f"int32_t SetShape({_ints('m n k')})": Base.set_shape,
    f"int32_t SetOrgShape({_ints('m n k')})": Base.set_org_shape,
    f"int32_t SetOrgShape({_ints('m n ka kb')})": Base.set_org_shape,
    f"int32_t SetSingleShape({_ints('m n k', '-1')})": Base.set_single_shape,
    f"int32_t SetFixSplit({_ints('m n k', '-1')})": Base.set_fix_split,
    f"int32_t SetSplitRange({_ints('maxM maxN maxK minM minN minK', '-1')})": Base.set_split_range,
    f"int32_t SetBufferSpace({_ints('l1 l0c ub bt', '-1')})": Base.set_buffer_space,
    "int32_t SetTraverse(MatrixTraverse traverse)": Base.set_traverse,
    "int32_t SetMadType(MatrixMadType type)": Base.set_mad_type,
    "int32_t SetDoubleBuffer(bool a, bool b, bool c, bool bias, bool in = 1, bool out = 1)": Base.set_double_buffer,
    "int32_t SetDequantType(DequantType type)": Base.set_dequant_type,
    "int32_t SetSparse(bool isSparse = false)": Base.set_sparse,
    f"void SetMatmulConfigParams({_CONFIG.replace(';', ',')})": Base.set_matmul_config_params,
    "void SetMatmulConfigParams(const MatmulConfigParams& params)": Base.set_matmul_config_params,
    f"int32_t SetALayout({_ints('b s n g d')})": Base.set_a_layout,
    f"int32_t SetBLayout({_ints('b s n g d')})": Base.set_b_layout,
    f"int32_t SetCLayout({_ints('b s n g d')})": Base.set_c_layout,
    f"int32_t SetBatchInfoForNormal({_ints('batchA batchB m n k')})": Base.set_batch_info_for_normal,
    "int32_t SetBatchNum(int32_t batch)": Base.set_batch_num,
    "int64_t GetTiling(OUT ::AscendC::tiling::TCubeTiling& tiling)": _get_tiling,
    "int32_t GetBaseM() const": Base.get_base_m,
    "int32_t GetBaseN() const": Base.get_base_n,
    "int32_t GetBaseK() const": Base.get_base_k,
    f"int32_t GetSingleShape({_ints('m n k', prefix=_OUT)})": _outputs(Base.get_single_shape, 3),
}
_Multi = mt.MultiCoreMatmulTiling
_OWN: dict[type[Base], dict[str, Callable[..., Any]]] = {
    mt.MatmulApiTiling: {},
    mt.BatchMatmulTiling: {
        f"int32_t GetCoreNum({_ints('all m n batchM batchN', prefix=_OUT)})": _outputs(
            mt.BatchMatmulTiling.get_core_num, 5
        )
    },
    _Multi: {
        "int32_t SetDim(int32_t dim)": _Multi.set_dim,
        f"int32_t SetSingleRange({_ints('maxM maxN maxK minM minN minK', '-1')})": _Multi.set_single_range,
        f"int32_t SetAlignSplit({_ints('m n k')})": _Multi.set_align_split,
        "void EnableMultiCoreSplitK(bool flag)": _Multi.enable_multi_core_split_k,
        "void SetSplitK(bool flag)": _Multi.enable_multi_core_split_k,
        f"int32_t GetCoreNum({_ints('all m n', prefix=_OUT)})": _outputs(_Multi.get_core_num, 3),
    },
}

_base = api.handle("class MatmulApiTilingBase")
for _signature, _call in _COMMON.items():
    _base.method(_signature, _told(_call))
for _kind, _methods in _OWN.items():
    _class = api.handle(f"class {_kind.__name__} : public MatmulApiTilingBase")
    for _parameter in ("", "const platform_ascendc::PlatformAscendC& platform", "const PlatformInfo& platform"):
        _class.method(f"{_kind.__name__}({_parameter})", partial(_make, _kind))
    for _signature, _call in _methods.items():
        _class.method(_signature, _told(_call))


def _used(tiling: mt.TCubeTiling) -> tuple[int, dict[str, int]]:
    return 0, {"ub_size": tiling.share_ub_size, "l1_size": tiling.share_l1_size, "l0c_size": tiling.share_l0c_size}


for _name in ("MatmulGetTmpBufSize", "MultiCoreMatmulGetTmpBufSize", "BatchMatmulGetTmpBufSize"):
    for _version in ("", "V2"):
        api.within("").function(
            f"int32_t {_name}{_version}(const ::AscendC::tiling::TCubeTiling& tiling,"
            " OUT matmul_tiling::SysTilingTempBufSize& sizes)",
            _used,
        )
