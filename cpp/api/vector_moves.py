"""Vector instructions that move elements: fills, gathers, transposes and sorts, and the sliced DataCopy."""

from collections.abc import Sequence
from typing import Any

from ascemu import lang
from ascemu.cpp.api.vector import RETIRED, masks, record, tensors
from ascemu.cpp.family import Family
from ascemu.cpp.tensors import local_address

api = Family()
_T = "template <typename T> void"

for _name, _make in (("BrcbRepeatParams", lang.BrcbRepeatParams), ("GatherRepeatParams", lang.GatherRepeatParams)):
    api.struct(_name, f"uint16_t dstBlkStride = 1; uint16_t dstRepStride = 8; {RETIRED}", record(_make), counts=(2,))
api.function(f"{_T} Brcb({tensors('dst src')}, uint8_t repeatTime, const BrcbRepeatParams& params)", lang.brcb)

_GATHERED = f"{tensors('dst src')}, {tensors('offset', 'uint32_t')}"
_INDEXED = f"{tensors('dst')}, PrimT<T> firstValue"
api.function(f"{_T} CreateVecIndex({_INDEXED}, uint32_t count)", lang.create_vec_index)
api.function(f"{_T} Gather({_GATHERED}, uint32_t srcBaseAddr, uint32_t count)", lang.gather)
api.function(f"{_T} Gatherb({_GATHERED}, uint8_t repeatTime, const GatherRepeatParams& params)", lang.gatherb)
for _mask in masks("T"):
    api.function(
        f"{_T} CreateVecIndex({_INDEXED}, {_mask}, uint8_t repeatTime, uint16_t dstBlkStride, uint8_t dstRepStride)",
        lang.create_vec_index,
    )
    api.function(f"{_T} Gather({_GATHERED}, uint32_t base, {_mask}, uint8_t repeatTime, uint16_t stride)", lang.gather)
    api.function(
        f"{_T} BilinearInterpolation({_GATHERED}, {tensors('src1')}, {_mask}, uint8_t hRepeat, bool repeatMode,"
        f" uint16_t dstBlkStride, uint16_t vROffset, uint8_t vRepeat, {tensors('tmp', 'uint8_t')})",
        lang.bilinear_interpolation,
    )

api.enum("GatherMaskMode", {"VERSION_V2": lang.GatherMaskMode.DEFAULT}, base="uint8_t")
api.text("constexpr GatherMaskMode defaultGatherMaskMode = GatherMaskMode::VERSION_V2;")
api.struct(
    "GatherMaskParams",
    "uint8_t src0BlockStride = 1; uint16_t repeatTimes; uint16_t src0RepeatStride = 8; uint8_t src1RepeatStride = 8",
    lang.GatherMaskParams,
)
for _types, _pattern in (("typename T", "uint8_t pattern"), ("typename T, typename U", tensors("pattern", "U"))):
    api.function(
        f"template <{_types}, GatherMaskMode gatherMaskMode = GatherMaskMode::VERSION_V2> void GatherMask("
        f"{tensors('dst src0')}, {_pattern}, bool reduceMode, uint32_t mask, const GatherMaskParams& params,"
        " OUT uint64_t& rsvdCnt)",
        lang.gather_mask,
    )
api.function("int64_t GetGatherMaskRemainCount()", lang.get_gather_mask_remain_count)


def _by_address(dst: Sequence[int], src: Sequence[int], params: Any, t: lang.DataType) -> None:
    lang.trans_data_to_5hd([*map(local_address, dst)], [*map(local_address, src)], params, t)


api.enum("TransposeType", lang.TransposeType, base="uint8_t")
api.struct(
    "TransposeParamsExt",
    "uint16_t nSize; uint16_t cSize; uint16_t hSize; uint16_t wSize;"
    " TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16",
    lang.TransposeParamsExt,
)
api.struct(
    "TransDataTo5HDParams",
    "bool dstHighHalf; bool srcHighHalf; uint8_t repeatTimes = 1; uint16_t dstRepStride; uint16_t srcRepStride",
    lang.TransDataTo5HDParams,
)
api.function(f"{_T} Transpose({tensors('dst src')})", lang.transpose)
api.function(
    f"{_T} Transpose({tensors('dst src')}, {tensors('tmp', 'uint8_t')}, const TransposeParamsExt& params)",
    lang.transpose,
)
_5HD = "const TransDataTo5HDParams& params"
api.function(f"{_T} TransDataTo5HD(const uint64_t dstList[16], const uint64_t srcList[16], {_5HD})", _by_address)
api.function(
    f"{_T} TransDataTo5HD(const LocalTensor<T> dstList[16], const LocalTensor<T> srcList[16], {_5HD})",
    lang.trans_data_to_5hd,
)
api.function(
    f"{_T} TransDataTo5HD({tensors('dst src', 'uint64_t')}, {_5HD})",
    lambda dst, src, params, t: lang.trans_data_to_5hd(dst, src, params, t),
)


def _queues(**sources: Any) -> lang.MrgSortSrcList:
    return lang.MrgSortSrcList(sources["src1"].dtype, **sources)


api.struct(
    "template <typename T> struct MrgSortSrcList",
    "LocalTensor<T> src1; LocalTensor<T> src2; LocalTensor<T> src3; LocalTensor<T> src4",
    _queues,
)
api.struct(
    "MrgSort4Info",
    "uint16_t elementLengths[4]; bool ifExhaustedSuspension; uint16_t validBit; uint8_t repeatTimes = 1",
    lang.MrgSort4Info,
)
_SORTED = f"{tensors('dst scores')}, {tensors('index', 'uint32_t')}"
_MERGED = f"{tensors('dst')}, const MrgSortSrcList<T>& src"
api.function(f"{_T} Sort32({_SORTED}, int32_t repeatTime)", lang.sort32)
api.function(
    f"template <typename T, bool isFullSort> void Sort({_SORTED}, {tensors('tmp')}, int32_t repeats)", lang.sort
)
api.function(f"{_T} MrgSort({_MERGED}, const MrgSort4Info& params)", lang.mrg_sort)
api.function(
    "void GetMrgSortResult(OUT uint16_t& list1, OUT uint16_t& list2, OUT uint16_t& list3, OUT uint16_t& list4)",
    lang.get_mrg_sort_result,
)
api.text(
    f"""template <typename T, bool isExhaustedSuspension = false> void MrgSort({_MERGED}, const uint16_t lengths[4],
        uint32_t sortedNum[4], uint16_t validBit, int32_t repeatTime, ascemu::Site at = ascemu::Site())
    {{
        MrgSort(dst, src, MrgSort4Info(lengths, isExhaustedSuspension, validBit, repeatTime), at);
        if (!isExhaustedSuspension) return;
        uint16_t taken[4];
        GetMrgSortResult(taken[0], taken[1], taken[2], taken[3], at);
        for (int i = 0; i < 4; ++i) sortedNum[i] = taken[i];
    }}"""
)
api.function("template <typename T> uint32_t GetSortLen(uint32_t count)", lambda n, t: lang.get_sort_len(n, t))
api.function("template <typename T> uint32_t GetSortOffset(uint32_t offset)", lambda n, t: lang.get_sort_offset(n, t))

api.struct(
    "SliceInfo",
    "uint32_t startIndex; uint32_t endIndex = 31; uint32_t stride; uint32_t burstLen = 32; uint32_t shapeValue",
    lang.SliceInfo,
    counts=(4,),
)
_LOAD = "const LocalTensor<T>& dst, const GlobalTensor<T>& src"
_STORE = "const GlobalTensor<T>& dst, const LocalTensor<T>& src"
_SLICES = "const SliceInfo dstSliceInfo[dimValue], const SliceInfo srcSliceInfo[dimValue], uint32_t dimValue = 1"
for _tensors in (_LOAD, _STORE):
    api.function(f"{_T} DataCopy({_tensors}, {_SLICES})", lang.data_copy)
