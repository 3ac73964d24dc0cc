"""Image preprocessing (AIPP)."""

from functools import partial
from typing import Any

import attrs

from ascemu import lang
from ascemu.cpp.family import Family

api = Family()


def _numbered(pattern: str, count: int = 3) -> str:
    return "; ".join(pattern.format(index) for index in range(count))


def _colour_space(**fields: Any) -> lang.AippColorSpaceConvParams:
    """The fields arrive in order, and pyasc spells them otherwise."""
    return lang.AippColorSpaceConvParams(*fields.values())


def _set_functions(*arguments: Any, U: lang.DataType) -> None:
    lang.set_aipp_functions(*arguments[:-1], attrs.evolve(arguments[-1], dtype=U))


_aggregate = partial(api.struct, aggregate=True)
api.enum("AippInputFormat", lang.AippInputFormat, base="uint8_t")
_aggregate(
    "template <typename T> struct AippPaddingParams",
    f"uint32_t paddingMode; {_numbered('T paddingValueCh{}', 4)}",
    lang.AippPaddingParams,
)
_aggregate("AippSwapParams", "bool isSwapRB; bool isSwapUV; bool isSwapAX", lang.AippSwapParams)
_aggregate("AippSingleLineParams", "bool isSingleLineCopy", lang.AippSingleLineParams)
_aggregate(
    "AippDataTypeConvParams",
    "; ".join(map(_numbered, ("uint8_t dtcMeanCh{}", "half dtcMinCh{}", "half dtcVarCh{} = 1.0")))
    + "; uint32_t dtcRoundMode",
    lang.AippDataTypeConvParams,
)
_aggregate(
    "template <typename T> struct AippChannelPaddingParams",
    "uint32_t cPaddingMode; T cPaddingValue",
    lang.AippChannelPaddingParams,
)
_MATRIX = [f"int16_t cscMatrixR{row}C{{}}" for row in range(3)]
_aggregate(
    "AippColorSpaceConvParams",
    "bool isEnableCsc; " + "; ".join(map(_numbered, (*_MATRIX, "uint8_t cscBiasIn{}", "uint8_t cscBiasOut{}"))),
    _colour_space,
)
_aggregate(
    "template <typename T> struct AippParams",
    "AippPaddingParams<T> paddingParams; AippSwapParams swapParams; AippSingleLineParams singleLineParams;"
    " AippDataTypeConvParams dtcParams; AippChannelPaddingParams<T> cPaddingParams; AippColorSpaceConvParams cscParams",
    partial(lang.AippParams, lang.void),
)
api.struct(
    "LoadImageToLocalParams",
    "uint16_t horizSize; uint16_t vertSize; uint16_t horizStartPos; uint16_t vertStartPos; uint16_t srcHorizSize;"
    " uint8_t topPadSize; uint8_t botPadSize; uint16_t leftPadSize; uint16_t rightPadSize; uint8_t sid",
    lang.LoadImageToLocalParams,
    counts=[9],
)
for _planes in ("const GlobalTensor<T>& src0", "const GlobalTensor<T>& src0, const GlobalTensor<T>& src1"):
    api.function(
        f"template <typename T, typename U> void SetAippFunctions({_planes}, AippInputFormat format,"
        " const AippParams<U>& config)",
        _set_functions,
    )
api.function(
    "template <typename T> void LoadImageToLocal(const LocalTensor<T>& dst, const LoadImageToLocalParams& params)",
    lang.load_image_to_local,
)
