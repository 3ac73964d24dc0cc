"""The library's reductions, sorting, selection and changes of layout."""

from functools import partial
from typing import Any

from ascemu import lang
from ascemu.cpp.api._overloads import Lazy, overloads
from ascemu.cpp.family import Family
from ascemu.emulator.errors import NotEmulated

api = Family()
adv = Lazy("ascemu.lang.adv")
bind = partial(overloads, api)

_REUSING = "bool is_reuse_source = false"

for _name in ("SumParams", "MeanParams"):
    api.struct(_name, "uint32_t outter = 1; uint32_t inner; uint32_t n", adv.SumParams, aggregate=True)
bind(
    "Sum",
    "typename T, int32_t reserved_dim = -1, bool reserved_reuse = false, bool reserved_basic = false",
    "[T] dst, [T] src, ?TMP, const SumParams& params",
    adv.sum,
)
bind(
    "Mean",
    "typename T, typename acc_type = T, bool reserved_reuse = false, bool reserved_basic = false,"
    " int32_t reserved_dim = -1",
    "[T] dst, [T] src, ?TMP, const MeanParams& params",
    adv.mean,
)


def _reduce(kind: str, pattern: str, **arguments: Any) -> None:
    getattr(adv, f"reduce_{kind.lower()}")(**arguments, pattern=pattern.rpartition(":")[2])


api.text("namespace Pattern { namespace Reduce { struct AR {}; struct RA {}; } }", names=["Pattern"])
for _name in ("Sum", "Mean", "Max", "Min", "Prod", "Any", "All"):
    bind(
        f"Reduce{_name}",
        f"typename T, typename pattern, {_REUSING}",
        "[T] dst, [T] src, ?TMP, const uint32_t shape[2], bool src_inner_pad",
        partial(_reduce, _name),
    )


def _cumsum(config: Any, last_row: lang.LocalTensor, **arguments: Any) -> None:
    if config.algorithm != "CUMSUM_ALGORITHM_LINEBYLINE":
        raise NotEmulated(config.algorithm, "only later chips have it")
    adv.cumsum(**arguments, last_row=last_row if config.output_last_row else None, is_last_axis=config.is_last_axis)


api.enum("CumSumAlgorithm", "CUMSUM_ALGORITHM_LINEBYLINE, CUMSUM_ALGORITHM_SKLANSKY")
api.struct(
    "CumSumConfig",
    "bool isLastAxis = true; bool isReuseSource; bool outputLastRow; CumSumAlgorithm algorithm",
    aggregate=True,
)
api.text("inline constexpr CumSumConfig defaultCumSumConfig = {true, false, true};")
api.struct("CumSumInfo", "uint32_t outter; uint32_t inner", adv.CumSumInfo, aggregate=True)
bind(
    "CumSum",
    "typename T, const CumSumConfig& config = defaultCumSumConfig",
    "[T] dst, [T] last_row, [T] src, ?TMP, const CumSumInfo& info",
    _cumsum,
)


def _concat(**arguments: Any) -> lang.LocalTensor:
    dst = lang.LocalTensor()
    adv.concat(dst, **arguments)
    return dst


def _topk(has_index: bool, has_finish: bool, mode: str, src_index: Any, finish: Any, **arguments: Any) -> None:
    src_index, finish = src_index if has_index else None, finish if has_finish else None
    adv.topk(**arguments, src_index=src_index, finish=finish, small=mode == "TOPK_NSMALL")


bind("Concat", "typename T", "OUT LocalTensor<T>& dst, [T] src, [T] tmp, int32_t repeat_time", _concat)
bind("Extract", "typename T", "[T] dst_value, [uint32_t] dst_index, [T] src, int32_t repeat_time", adv.extract)
api.enum("TopKMode", "TOPK_NORMAL, TOPK_NSMALL")
api.struct("TopKInfo", "int32_t outter = 1; int32_t inner; int32_t n", adv.TopKInfo, aggregate=True)
bind(
    "TopK",
    "typename T, bool has_index = false, bool has_finish = false, bool reserved = false,"
    " TopKMode mode = TopKMode::TOPK_NORMAL",
    "[T] dst_value, [int32_t] dst_index, [T] src, [int32_t] src_index, [bool] finish, ?TMP, int32_t k,"
    " const TopkTiling& tiling, const TopKInfo& info, bool is_largest = true",
    _topk,
)

for _name in ("DropOutShapeInfo", "SelectWithBytesMaskShapeInfo"):
    api.struct(_name, "uint32_t firstAxis; uint32_t srcLastAxis; uint32_t maskLastAxis", adv.MaskShapeInfo)
bind(
    "DropOut",
    "typename T, bool reserved_init = false, uint32_t mode = 0",
    "[T] dst, [T] src, [uint8_t] mask, ?TMP, float keep_prob, const DropOutShapeInfo& info",
    adv.dropout,
)
for _name in ("Select", "SelectWithBytesMask"):
    for _sources in ("[T] src0, T src1", "T src0, [T] src1"):
        bind(
            _name,
            "typename T, typename U, bool is_reuse_mask = true",
            f"[T] dst, {_sources}, [U] mask, TMP, const SelectWithBytesMaskShapeInfo& info",
            adv.select,
        )

for _name in ("Broadcast", "BroadCast"):
    bind(
        _name,
        "typename T, int32_t reserved_dim, int32_t axis, bool reserved_reuse = false",
        "[T] dst, [T] src, const uint32_t dst_shape[reserved_dim], const uint32_t src_shape[reserved_dim], ?TMP",
        adv.broadcast,
    )
api.struct("PadParams", "uint16_t leftPad; uint16_t rightPad; int32_t padValue", adv.PadParams)
api.struct("UnPadParams", "uint16_t leftPad; uint16_t rightPad", adv.PadParams)
for _name in ("Pad", "UnPad"):
    _operands = f"[T] dst, [T] src, const {_name}Params& params, ?TMP, const {_name}Tiling& tiling"
    bind(_name, "typename T", _operands, getattr(adv, _name.lower()))
for _name in ("Transpose", "ConfusionTranspose"):
    bind(
        _name,
        "typename T",
        "[T] dst, [T] src, ?TMP, TransposeType transpose_type, const ConfusionTransposeTiling& tiling",
        adv.transpose,
    )


def _trans_data(config: Any, params: Any, **arguments: Any) -> None:
    ncdhw, _ = params.src_layout if config.src_format == lang.DataFormat.NCDHW else params.dst_layout
    adv.trans_data(**arguments, ncdhw=ncdhw, src_format=config.src_format, dst_format=config.dst_format)


api.struct("TransDataConfig", "DataFormat srcFormat; DataFormat dstFormat", aggregate=True)
api.struct("template <typename T, typename U> TransDataParams", "T srcLayout; U dstLayout", aggregate=True)
bind(
    "TransData",
    "const TransDataConfig& config, typename T, typename U, typename S",
    "[T] dst, [T] src, ?TMP, const TransDataParams<U, S>& params",
    _trans_data,
)
