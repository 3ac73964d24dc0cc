"""The cube's basic instructions, and the copies that change a matrix's layout."""

from functools import partial
from types import SimpleNamespace
from typing import Any

from ascemu import lang
from ascemu.cpp.family import Family
from ascemu.emulator.errors import Fault, NotEmulated

api = Family()


def _record(head: str, fields: str, make: Any, *constructors: str) -> None:
    """A struct with a constructor for all its fields, and one for each list of field names in `constructors`."""
    name = head.split()[-1]
    types = {
        words[1].partition("[")[0]: words[0] + "*" * ("[" in words[1]) for words in map(str.split, fields.split(";"))
    }
    body = ""
    for names in map(str.split, constructors):
        parameters = ", ".join(f"const {types[field]} {field}_" for field in names)
        steps = "".join(
            f"for (int i = 0; i < 4; ++i) {field}[i] = {field}_[i];" if "*" in types[field] else f"{field} = {field}_;"
            for field in names
        )
        body += f"constexpr {name}({parameters}) {{ {steps} }}\n"
    api.struct(head, fields, make, body=body)


def _all(ctype: str, names: str) -> str:
    return "; ".join(f"{ctype} {name}" for name in names.split(","))


_LOCAL = "const LocalTensor<T>& dst, const LocalTensor<T>& src"
_FROM_GM = "const LocalTensor<T>& dst, const GlobalTensor<T>& src"

# Copies.
_record(
    "Nd2NzParams",
    _all("uint16_t", "ndNum,nValue,dValue,srcNdMatrixStride,srcDValue,dstNzC0Stride,dstNzNStride,dstNzMatrixStride"),
    lang.Nd2NzParams,
)
_record(
    "Nz2NdParamsFull",
    _all("uint16_t", "ndNum = 1,nValue,dValue,srcNdMatrixStride = 1,srcNStride,dstDStride,dstNdMatrixStride = 1"),
    lang.Nz2NdParamsFull,
)
for _rest in (
    f"{_FROM_GM}, const Nd2NzParams& params",
    f"{_LOCAL}, const Nd2NzParams& params",
    "const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Nz2NdParamsFull& params",
):
    api.function(f"template <typename T> void DataCopy({_rest})", lang.data_copy)
api.function(
    "template <typename T, typename U> void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src,"
    " const DataCopyParams& params)",
    lang.data_copy,
)
for _enum in (lang.BlockMode, lang.DeqScale):
    api.enum(_enum.__name__, _enum, base="uint8_t", scoped=False)
api.within("").enum("pad_t", lang.pad_t, scoped=False)
api.struct(
    "DataCopyEnhancedParams",
    "BlockMode blockMode; DeqScale deqScale; uint64_t deqValue; uint8_t sidStoreMode; bool isRelu; pad_t padMode;"
    " uint64_t padValue",
    lambda **fields: lang.DataCopyEnhancedParams(*fields.values()),
)
for _tensors in (_LOCAL, _FROM_GM, "const GlobalTensor<T>& dst, const LocalTensor<T>& src"):
    api.function(
        f"template <typename T> void DataCopy({_tensors}, const DataCopyParams& params,"
        " const DataCopyEnhancedParams& enhanced)",
        lang.data_copy,
    )
for _rows in ("DataCopyExtParams", "DataCopyParams"):
    api.function(
        f"template <typename T> void DataCopyPad({_LOCAL}, const {_rows}& params, const Nd2NzParams& layout)",
        lang.data_copy_pad,
    )

# LoadData and Fill.
_record(
    "LoadData2DParams",
    "uint16_t startIndex; uint8_t repeatTimes; uint16_t srcStride; uint8_t sid; uint16_t dstGap; bool ifTranspose;"
    " uint8_t addrMode",
    lang.LoadData2DParams,
)
api.text("using LoadData2dParams = LoadData2DParams;")
_record(
    "LoadData2DParamsV2",
    "uint32_t mStartPosition; uint32_t kStartPosition; uint16_t mStep; uint16_t kStep; int32_t srcStride;"
    " uint16_t dstStride; bool ifTranspose; uint8_t sid",
    lang.LoadData2DParamsV2,
)
_SQUARES = "uint16_t startIndex; uint8_t repeatTimes; uint16_t srcStride; uint16_t dstGap; uint16_t dstFracGap"
api.struct("LoadData2dTransposeParams", f"{_SQUARES}; uint8_t addrMode", lang.LoadData2dTransposeParams, counts=[5])
api.struct(
    "LoadData2dTransposeParamsV2",
    f"{_SQUARES}; uint16_t srcFracGap; uint8_t addrMode",
    lang.LoadData2dTransposeParamsV2,
    counts=[6],
)
api.struct(
    "template <typename T> struct LoadData3DParamsV2",
    "uint8_t padList[4]; "
    + _all("uint16_t", "l1H,l1W,channelSize,kExtension,mExtension,kStartPt,mStartPt")
    + "; "
    + _all("uint8_t", "strideW = 1,strideH = 1,filterW = 1,filterH = 1,dilationFilterW = 1,dilationFilterH = 1")
    + "; bool enTranspose; bool enSmallK; T padValue; bool filterSizeW; bool filterSizeH; bool fMatrixCtrl",
    lang.LoadData3DParamsV2,
    counts=[17],
)
_record(
    "LoadData3DParamsV2Pro",
    f"uint16_t channelSize; {_all('bool', 'enTranspose,enSmallK,filterSizeW,filterSizeH,fMatrixCtrl')};"
    " uint64_t extConfig; uint64_t filterConfig = 0x10101010101",
    lang.LoadData3DParamsV2Pro,
)
_record(
    "LoadDataRepeatParam", "uint16_t repeatStride; uint8_t repeatTime = 1; uint8_t repeatMode", lang.LoadDataRepeatParam
)
_record(
    "template <typename T> struct InitConstValueParams",
    "uint16_t repeatTimes; uint16_t blockNum; uint16_t dstGap; T initValue",
    lang.InitConstValueParams,
    "repeatTimes initValue",
)
api.struct("IsResetLoad3dConfig", "bool isSetFMatrix = true; bool isSetPadding = true")
api.text("inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG = {true, true};")
api.enum("FmatrixMode", lang.FmatrixMode, base="uint8_t")


def _load_3d(dst: lang.LocalTensor, src: lang.LocalTensor, params: Any, config: SimpleNamespace) -> None:
    lang.load_data(dst, src, params, is_set_fmatrix=config.is_set_f_matrix, is_set_padding=config.is_set_padding)


for _rest in (
    *(
        f"{tensors}, const LoadData2DParams{version}& params"
        for tensors in (_LOCAL, _FROM_GM)
        for version in ("", "V2")
    ),
    f"{_LOCAL}, const LoadData3DParamsV2Pro& params",
):
    api.function(f"template <typename T> void LoadData({_rest})", lang.load_data)
api.function(
    "template <typename T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG, typename U = PrimT<T>>"
    f" void LoadData({_LOCAL}, const LoadData3DParamsV2<U>& params)",
    _load_3d,
)
for _version in ("", "V2"):
    api.function(
        f"template <typename T> void LoadDataWithTranspose({_LOCAL},"
        f" const LoadData2dTransposeParams{_version}& params)",
        lang.load_data_with_transpose,
    )
api.function(
    f"template <typename T = int8_t, typename U = uint8_t> void LoadDataWithSparse({_LOCAL},"
    " const LocalTensor<U>& idx, const LoadData2DParams& params)",
    lang.load_data_with_sparse,
)
for _name in ("Fill", "InitConstValue"):
    api.function(
        f"template <typename T, typename U = PrimT<T>> void {_name}(const LocalTensor<T>& dst,"
        " const InitConstValueParams<U>& params)",
        lang.init_const_value,
    )
api.function(
    "void SetFmatrix(uint16_t l1H, uint16_t l1W, const uint8_t padList[4], FmatrixMode mode)", lang.set_fmatrix
)
api.function("template <typename T> void SetLoadDataPaddingValue(T value)", lang.set_load_data_padding_value)
api.function("void SetLoadDataBoundary(uint32_t boundary)", lang.set_load_data_boundary)
api.function("void SetLoadDataRepeat(const LoadDataRepeatParam& params)", lang.set_load_data_repeat)

# Mmad.
_record(
    "MmadParams",
    "uint16_t m; uint16_t n; uint16_t k; bool isBias; int32_t fmOffset; bool enSsparse; bool enWinogradA;"
    " bool enWinogradB; uint8_t unitFlag; bool kDirectionAlign; bool cmatrixSource; bool cmatrixInitVal = true",
    lang.MmadParams,
    "m n k isBias fmOffset enSsparse enWinogradA enWinogradB",
    "m n k unitFlag cmatrixSource cmatrixInitVal",
)
_PRODUCT = "const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<S>& filter"
api.function(
    f"template <typename T, typename U, typename S> void Mmad({_PRODUCT}, const MmadParams& params)", lang.mmad
)
api.function(
    f"template <typename T, typename U, typename S, typename V> void Mmad({_PRODUCT}, const LocalTensor<V>& bias,"
    " const MmadParams& params)",
    lang.mmad,
)
api.function(
    f"template <typename T = int32_t, typename U = int8_t, typename S = U> void MmadWithSparse({_PRODUCT},"
    " const MmadParams& params)",
    lang.mmad_with_sparse,
)
api.enum("HF32Mode", "ENABLE, DISABLE")
api.enum("HF32TransMode", "NEAREST_ZERO, NEAREST_EVEN")
api.function("void SetHF32Mode(HF32Mode mode)", lambda mode: lang.set_hf32_mode(mode == "ENABLE"))
api.function("void SetHF32Mode(bool on)", lang.set_hf32_mode)
api.function("void SetHF32TransMode(HF32TransMode mode)", lambda mode: lang.set_hf32_trans_mode(mode == "NEAREST_ZERO"))
api.function("void SetHF32TransMode(bool on)", lang.set_hf32_trans_mode)
api.function("void SetMMLayoutTransform(bool rowMajor)", lang.set_mm_layout_transform)
api.function("void SetMMRowMajor()", partial(lang.set_mm_layout_transform, True))
api.function("void SetMMColumnMajor()", partial(lang.set_mm_layout_transform, False))

# Fixpipe.
api.within("").enum("QuantMode_t", lang.QuantModes, scoped=False)
api.text("using QuantMode_t = ::QuantMode_t;")
api.enum("CO2Layout", lang.CO2Layout, base="uint8_t")


def _fixpipe_config(format: lang.CO2Layout, is_to_ub: bool) -> lang.FixpipeConfig:
    if is_to_ub:
        raise Fault("bad-argument", "this chip's Fixpipe cannot write to UB", "store to GM, and load that")
    return lang.FixpipeConfig(format)


api.struct("FixpipeConfig", "CO2Layout format; bool isToUB", _fixpipe_config, counts=[1])
for _layout in lang.CO2Layout.__members__:
    api.text(f"inline constexpr FixpipeConfig CFG_{_layout} = {{CO2Layout::{_layout}}};")
api.struct(
    "FixpipeParamsV220",
    "uint16_t nSize; uint16_t mSize; uint16_t srcStride; uint32_t dstStride; bool reluEn; QuantMode_t quantPre;"
    " uint64_t deqScalar; uint16_t ndNum = 1; uint16_t srcNdStride; uint16_t dstNdStride; uint8_t unitFlag;"
    " bool isChannelSplit",
    lang.FixpipeParamsV220,
    counts=[5, 11],
)


def _copy_out_params(sid: int, clip_relu_pre: int, elt_wise_op: int, **fields: Any) -> lang.DataCopyCO12DstParams:
    if clip_relu_pre or elt_wise_op:
        raise Fault("bad-argument", "this chip's DataCopy from L0C has no clipReluPre and no eltWiseOp")
    return lang.DataCopyCO12DstParams(**fields)


api.struct(
    "DataCopyCO12DstParams",
    "uint16_t nSize; uint16_t mSize; uint32_t dstStride; uint16_t srcStride; QuantMode_t quantPre; uint8_t reluPre;"
    " bool channelSplit; bool nz2ndEn; uint8_t unitFlag; uint8_t sid; uint8_t clipReluPre; uint8_t eltWiseOp",
    _copy_out_params,
    counts=[8],
)
_FIXPIPE = "template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR"
for _kind in ("GlobalTensor", "LocalTensor"):
    _tensors = f"const {_kind}<T>& dst, const LocalTensor<U>& src"
    api.function(f"{_FIXPIPE}> void Fixpipe({_tensors}, const FixpipeParamsV220& params)", lang.fixpipe)
    api.function(
        f"{_FIXPIPE}, typename S = uint64_t> void Fixpipe({_tensors}, const LocalTensor<S>& scales,"
        " const FixpipeParamsV220& params)",
        lang.fixpipe,
    )
    api.function(
        f"template <typename T, typename U> void DataCopy({_tensors}, const DataCopyCO12DstParams& params)",
        lang.data_copy,
    )


def _set_config(words: lang.LocalTensor, is_unit_flag: bool, set_relu: bool) -> None:
    if set_relu:
        raise NotEmulated("SetFixPipeConfig with setRelu", "this chip has no tensor of ReLU slopes")
    lang.set_fix_pipe_config(words, is_unit_flag)


api.function(
    "template <typename T, bool setRelu = false> void SetFixPipeConfig(const LocalTensor<T>& words,"
    " bool isUnitFlag = false)",
    _set_config,
)
api.function(
    "template <typename T> void SetFixPipeConfig(const LocalTensor<T>& reserved, const LocalTensor<T>& words,"
    " bool isUnitFlag = false)",
    lambda reserved, words, is_unit_flag: lang.set_fix_pipe_config(words, is_unit_flag),
)
api.function(
    "void SetFixpipeNz2ndFlag(uint16_t ndNum, uint16_t srcNdStride, uint16_t dstNdStride)", lang.set_fixpipe_nz2nd_flag
)
api.function("void SetFixpipePreQuantFlag(uint64_t word)", lang.set_fix_pipe_pre_quant_flag)

api.refuse(
    "LoadData3DParamsV1 LoadData2DMxParams LoadDataWithStride SetLoadDataRepeatWithStride MmadMx MmadBitModeParams "
    "Load2DBitModeParam Load3DBitModeParam LoadUnzipIndex LoadDataUnzip BroadCastVecToMM Dn2NzParams DataCopyL1ToUB "
    "FixpipeParamsArch3510 FixpipeParamsM300 SetFixPipeClipRelu SetFixPipeAddr",
    "it belongs to another chip",
)
api.refuse("FixpipeParams", "it is deprecated; use FixpipeParamsV220")
api.refuse("Gemm Conv2D GetGemmTiling GetConv2dTiling", "it is deprecated; use Matmul, or LoadData and Mmad")
