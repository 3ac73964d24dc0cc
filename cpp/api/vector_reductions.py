"""Vector reductions, under their present names and their earlier ones."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ascemu import lang
from ascemu.cpp.api.vector import masks, tensors
from ascemu.cpp.family import Family
from ascemu.emulator.errors import Fault

api = Family()

api.enum("ReduceOrder", lang.ReduceOrder)
api.enum("ReduceType", "NONE = -1, SUM, MAX, MIN")

_BLOCK = {"SUM": lang.block_reduce_sum, "MAX": lang.block_reduce_max, "MIN": lang.block_reduce_min}
_WHOLE = {"SUM": lang.whole_reduce_sum, "MAX": lang.whole_reduce_max, "MIN": lang.whole_reduce_min}


def _chosen(name: str, functions: dict[str, Callable[..., Any]], reduce_type: str) -> Callable[..., Any]:
    if reduce_type not in functions:
        raise Fault("bad-argument", f"{name} takes {', '.join(functions)}, not {reduce_type}")
    return functions[reduce_type]


def _mask_first(name: str, functions: dict[str, Callable[..., Any]]) -> Callable[..., None]:
    def call(dst: Any, src: Any, mask: Any, repeats: int, *strides: int, reduce_type: str, is_set_mask: bool) -> None:
        _chosen(name, functions, reduce_type)(dst, src, repeats, mask, *strides, is_set_mask)

    return call


def _reduce_repeat(*args: Any, reduce_type: str, is_set_mask: bool) -> None:
    """A sum has no index, so its order says nothing."""
    _chosen("ReduceRepeat", _WHOLE, reduce_type)(*(args[:-1] if reduce_type == "SUM" else args), is_set_mask)


def _extreme(t: lang.DataType) -> tuple[float, float]:
    """The index comes back as the bits of a T."""
    value, index = lang.get_reduce_repeat_max_min_spr(t)
    return value, float(np.array(index).astype(f"uint{t.bits}").view(t.numpy))


_STRIDES = "int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride"
_ORDER = "ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX"
_PLAIN = "template <typename T, bool isSetMask = true> void"
_TYPED = "template <ReduceType reduceType, typename T, typename U = T, bool isSetMask = true> void"
_WITH_SCRATCH = tensors("dst src sharedTmpBuffer")
_MASKS = "int32_t mask", masks("T")[1]
for _mask in _MASKS:
    _typed = f"{tensors('dst')}, {tensors('src', 'U')}, {_mask}, int32_t repeatTime, {_STRIDES}"
    api.function(f"{_TYPED} ReduceRepeat({_typed}, {_ORDER})", _reduce_repeat)
    api.function(f"{_TYPED} ReduceDataBlock({_typed})", _mask_first("ReduceDataBlock", _BLOCK))
    api.function(f"{_TYPED} ReducePairElem({_typed})", _mask_first("ReducePairElem", {"SUM": lang.pair_reduce_sum}))

    _repeats_first = f"{tensors('dst src')}, int32_t repeatTime, {_mask}, {_STRIDES}"
    _masked = f"{_mask}, int32_t repeatTime"
    api.function(f"{_PLAIN} PairReduceSum({_repeats_first})", lang.pair_reduce_sum)
    for _kind in _BLOCK:
        _order = "" if _kind == "SUM" else f", {_ORDER}"
        api.function(f"{_PLAIN} BlockReduce{_kind.title()}({_repeats_first})", _BLOCK[_kind])
        api.function(
            f"{_PLAIN} WholeReduce{_kind.title()}({tensors('dst src')}, {_masked}, {_STRIDES}{_order})", _WHOLE[_kind]
        )
    api.function(f"template <typename T> void ReduceSum({_WITH_SCRATCH}, {_masked}, int32_t stride)", lang.reduce_sum)
for _name, _function in (("ReduceMax", lang.reduce_max), ("ReduceMin", lang.reduce_min)):
    for _amount in ("int32_t count", *[f"{mask}, int32_t repeatTime, int32_t srcRepStride" for mask in _MASKS]):
        api.function(
            f"template <typename T> void {_name}({_WITH_SCRATCH}, {_amount}, bool calIndex = false)", _function
        )
api.function(f"{_PLAIN} ReduceSum({_WITH_SCRATCH}, int32_t count)", lang.reduce_sum)
api.function(
    f"{_PLAIN} RepeatReduceSum({tensors('dst src')}, int32_t repeatTime, int32_t mask, int32_t dstBlkStride,"
    " int32_t srcBlkStride, int32_t dstRepStride, int32_t srcRepStride)",
    lang.repeat_reduce_sum,
)
for _name in ("GetReduceRepeatSumSpr", "GetAccVal"):
    api.function(f"template <typename T> T {_name}()", lambda t: lang.get_reduce_repeat_sum_spr(t))
for _name in ("GetReduceRepeatMaxMinSpr", "GetReduceMaxMinCount"):
    api.function(f"template <typename T> void {_name}(OUT T& value, OUT T& index)", _extreme)
