"""DataCopy and DataCopyPad in their plain forms."""

from functools import partial

from ascemu import lang
from ascemu.cpp.family import Family
from ascemu.emulator import dtypes

api = Family()

api.struct(
    "DataCopyParams",
    "uint16_t blockCount = 1; uint16_t blockLen; uint16_t srcStride; uint16_t dstStride",
    lang.DataCopyParams,
    aliases={"srcStride": "srcGap", "dstStride": "dstGap"},
)
api.struct(
    "DataCopyExtParams",
    "uint16_t blockCount = 1; uint32_t blockLen; uint32_t srcStride; uint32_t dstStride; uint32_t rsv",
    lang.DataCopyExtParams,
)
_PADS = "bool isPad; uint8_t leftPadding; uint8_t rightPadding"
api.struct("DataCopyPadParams", f"{_PADS}; uint64_t paddingValue", lang.DataCopyPadParams)
# The tensors decide the padding's type, as they must agree with T.
api.struct(
    "template <typename T> struct DataCopyPadExtParams",
    f"{_PADS}; T paddingValue",
    partial(lang.DataCopyPadExtParams, dtypes.void),
)

_LOAD = "const LocalTensor<T>& dst, const GlobalTensor<T>& src"
_STORE = "const GlobalTensor<T>& dst, const LocalTensor<T>& src"
for _tensors in (_LOAD, _STORE, "const LocalTensor<T>& dst, const LocalTensor<T>& src"):
    for _amount in ("uint32_t count", "const DataCopyParams& params"):
        api.function(f"template <typename T> void DataCopy({_tensors}, {_amount})", lang.data_copy)
for _rest in (
    f"{_LOAD}, const DataCopyExtParams& params, const DataCopyPadExtParams<PrimT<T>>& pad",
    f"{_LOAD}, const DataCopyParams& params, const DataCopyPadParams& pad",
    f"{_STORE}, const DataCopyExtParams& params",
    f"{_STORE}, const DataCopyParams& params",
):
    api.function(f"template <typename T> void DataCopyPad({_rest})", lang.data_copy_pad)
api.function("template <typename T, TPosition pos = TPosition::MAX> void SetPadValue(T value)", lang.set_pad_value)
