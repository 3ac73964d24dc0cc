"""The host's scratch sizes and tilings for the vector library."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ascemu import lang
from ascemu.cpp.api._overloads import overloads
from ascemu.cpp.family import Family
from ascemu.emulator.errors import UsageError
from ascemu.host import library_tiling as sizes
from ascemu.host.library_tiling import records
from ascemu.host.library_tiling._shapes import elements

api = Family()

_C_TYPES = {"uint32": "uint32_t", "int32": "int32_t", "uint16": "uint16_t", "float32": "float"}
for _name, _record in {
    "SoftMax": records.SoftmaxTiling,
    "LogSoftMax": records.SoftmaxTiling,
    "RmsNorm": records.RmsNormTiling,
    "LayerNorm": records.LayerNormTiling,
    "DeepNorm": records.LayerNormTiling,
    "LayerNormSeparate": records.LayerNormSeparateTiling,
    "LayerNormGrad": records.LayerNormGradTiling,
    "LayerNormGradBeta": records.LayerNormGradBetaTiling,
    "Topk": records.TopkTiling,
    "Pad": records.PadTiling,
    "UnPad": records.UnPadTiling,
    "ConfusionTranspose": records.ConfusionTransposeTiling,
}.items():
    _fields = (f"{_C_TYPES[field.item_dtype.name]} {field.name}" for field in _record.struct_fields.values())
    api.tiling(f"{_name}Tiling", "; ".join(_fields), _record)

_GE_TYPES = {
    "FLOAT": (0, 4),
    "FLOAT16": (1, 2),
    "INT8": (2, 1),
    "INT32": (3, 4),
    "UINT8": (4, 1),
    "INT16": (6, 2),
    "UINT16": (7, 2),
    "UINT32": (8, 4),
    "INT64": (9, 8),
    "UINT64": (10, 8),
    "DOUBLE": (11, 8),
    "BOOL": (12, 1),
    "BF16": (27, 2),
    "INT4": (29, 1),
}
ge = api.within("ge")
ge.enum("DataType", ", ".join(f"DT_{name} = {number}" for name, (number, _) in _GE_TYPES.items()), scoped=False)
ge.text(
    """class Shape {
        std::vector<int64_t> dims;
    public:
        Shape() = default;
        explicit Shape(const std::vector<int64_t>& dims) : dims(dims) {}
        size_t GetDimNum() const { return dims.size(); }
        int64_t GetDim(size_t axis) const { return axis < dims.size() ? dims[axis] : 0; }
        uint32_t SetDim(size_t axis, int64_t extent) { return axis < dims.size() ? (dims[axis] = extent, 0) : -1; }
        std::vector<int64_t> GetDims() const { return dims; }
        int64_t GetShapeSize() const { int64_t size = !dims.empty(); for (auto n : dims) size *= n; return size; }
        void ascemu_put() const { ::ascemu::put(dims); }
    };""",
    names=["ge"],
)
api.text("using TensorShape = ::ge::Shape;")
api.text("using TensorDataType = ::ge::DataType;")


def _size_of(dtype: str) -> int:
    return _GE_TYPES[dtype.removeprefix("DT_")][1]


def bind(name: str, parameters: str, target: Callable[..., Any], result: str = "void") -> None:
    """A function that returns `bool` answers a shape that it cannot take with false. The others stop the program."""
    outputs = parameters.count("OUT ")

    def call(**arguments: Any) -> Any:
        try:
            answer = target(**arguments)
        except (TypeError, ValueError, OverflowError) as error:
            if result == "bool" and outputs:
                return (False, *[None] * outputs)
            raise UsageError(f"{name}: {error}") from None
        return (True, *(answer if outputs > 1 else [answer])) if result == "bool" and outputs else answer

    overloads(api, name, "", parameters, call, result)


def bind_each(stem: str, parameters: str, target: Callable[..., Any]) -> None:
    """The pair of functions that return the largest size and the smallest."""
    bind(f"Get{stem}MaxTmpSize", parameters, lambda **given: target(**given)[0], "uint32_t")
    bind(f"Get{stem}MinTmpSize", parameters, lambda **given: target(**given)[1], "uint32_t")


_SHAPE, _SIZE, _SCRATCH = "const ge::Shape& shape", "uint32_t type_size", "uint32_t scratch_bytes"
_SOURCE, _REUSE, _UNUSED = f"{_SHAPE}, {_SIZE}", "bool reuse_source", "bool reserved"
_PLATFORM = "const platform_ascendc::PlatformAscendC& reserved_platform"
_RANGE, _FACTOR = "OUT uint32_t& most, OUT uint32_t& least", "OUT uint32_t& nodes, OUT uint32_t& extra"

_ELEMENTWISE = (
    "Acos Acosh Asin Asinh Atan Atanh Axpy Ceil Clamp Cos Cosh Digamma DropOut Erf Erfc Exp Floor Fmod Frac GeGLU "
    "Lgamma Log Log10 Log2 ReGlu Round Sigmoid Sign Sin Sinh SwiGLU Tan Tanh Trunc Xor"
)
for _name in _ELEMENTWISE.split():
    _first = f"{_PLATFORM}, " * (_name == "Round")
    _rest = f"{_RANGE}, {_REUSE}" if _name == "SwiGLU" else f"{_REUSE}, {_RANGE}"
    _function = partial(sizes.tmp_size, _name.lower())
    bind(f"Get{_name}MaxMinTmpSize", f"{_first}{_SOURCE}, {_rest}", _function, "bool" if _name == "Exp" else "void")
    bind(f"Get{_name}TmpBufferFactorSize", f"{_first}{_SIZE}, {_FACTOR}", partial(sizes.tmp_factor, _name.lower()))
for _name in ("Silu", "Swish"):
    bind(f"Get{_name}TmpSize", f"{_SOURCE}, {_REUSE}, {_RANGE}", partial(sizes.tmp_size, _name.lower()))
for _name in ("Gelu", "AscendQuant"):
    _function = partial(sizes.tmp_size, _name.removeprefix("Ascend").lower())
    bind(f"Get{_name}MaxMinTmpSize", f"{_SOURCE}, {_RANGE}", _function)
for _name in ("Arange", "ArithProgression"):
    bind(f"Get{_name}MaxMinTmpSize", _RANGE, lambda: (0, 0))
bind_each("Gelu", _SOURCE, partial(sizes.tmp_size, "gelu"))
bind_each("DropOut", f"{_SOURCE}, {_REUSE}", partial(sizes.tmp_size, "dropout"))
bind(
    "GetPowerMaxMinTmpSize",
    f"const ge::Shape& base_shape, const ge::Shape& exponent_shape, bool is_int, {_SIZE}, {_UNUSED}, {_RANGE}",
    sizes.power_tmp_size,
)
bind(
    "GetPowerTmpBufferFactorSize",
    f"bool base_is_tensor, bool exponent_is_tensor, bool is_int, {_SIZE}, {_FACTOR}",
    sizes.power_tmp_factor,
)
bind("GetAscendDequantMaxMinTmpSize", f"{_SHAPE}, uint32_t reserved, {_RANGE}", sizes.dequant_tmp_size)


def _antiquant(output: str, **given: Any) -> Any:
    return sizes.antiquant_tmp_size(**given, to_bfloat16=output == "DT_BF16")


_ANTIQUANT = f"{_SHAPE}, const ge::Shape& scale_shape, bool is_transpose, ge::DataType reserved, ge::DataType output"
bind("GetAscendAntiQuantMaxMinTmpSize", f"{_ANTIQUANT}, {_RANGE}", _antiquant)
bind_each("AscendAntiQuant", _ANTIQUANT, _antiquant)

# The softmax family.
_OUT = "OUT SoftMaxTiling& tiling"
_FLASH = f"{_SOURCE}, uint32_t statistic_size"
_V2_FLAGS = "bool reserved_update, bool basic_block = false, bool packed_statistics = false"
_V3, _V3_FLAGS = (
    f"{_SHAPE}, uint32_t reserved, uint32_t statistic_size",
    "bool reserved_update, bool reserved_basic = false",
)
for _name in ("SoftMax", "LogSoftMax"):
    bind_each(_name, f"{_SOURCE}, {_UNUSED}", sizes.softmax_tmp_size)
    bind(f"{_name}TilingFunc", f"{_SOURCE}, {_SCRATCH}, OUT {_name}Tiling& tiling", sizes.softmax_tiling)
bind_each("SoftMaxGrad", f"{_SOURCE}, bool is_front, {_UNUSED}", sizes.softmax_grad_tmp_size)
bind("SoftMaxGradTilingFunc", f"{_SOURCE}, {_SCRATCH}, {_OUT}, bool is_front = false", sizes.softmax_grad_tiling)
bind_each("SoftMaxFlashV2", f"{_FLASH}, {_V2_FLAGS}", sizes.softmax_flash_v2_tmp_size)
bind("SoftMaxFlashV2TilingFunc", f"{_FLASH}, {_SCRATCH}, {_OUT}, {_V2_FLAGS}", sizes.softmax_flash_v2_tiling)
bind("GetSoftMaxFlashV3MaxMinTmpSize", f"{_V3}, {_RANGE}, {_V3_FLAGS}", sizes.softmax_flash_v3_tmp_size)
bind("SoftMaxFlashV3TilingFunc", f"{_V3}, {_SCRATCH}, {_OUT}, {_V3_FLAGS}", sizes.softmax_flash_v3_tiling)
bind("IsBasicBlockInSoftMax", f"const SoftMaxTiling& tiling, {_SIZE} = 2", sizes.is_basic_block, "bool")


# The normalisations. LayerNorm's shape is [B, S, H, original H], and the others have the original as a second shape.
def _of_three(target: Callable[..., Any]) -> Callable[..., Any]:
    return lambda shape, **given: target(shape[:3], **given)


def _of_four(target: Callable[..., Any]) -> Callable[..., Any]:
    def call(shape: Sequence[int], **given: Any) -> Any:
        if len(shape) != 4:
            raise ValueError(f"the shape must be [B, S, H, original H], not {shape}")
        return target(shape[:3], original_h=shape[3], **given)

    return call


def _with_original(target: Callable[..., Any]) -> Callable[..., Any]:
    def call(shape: Sequence[int], original: Sequence[int], **given: Any) -> Any:
        if len(original) != 3 or original[:2] != shape[:2]:
            raise ValueError(f"only H may differ between {shape} and {original}")
        return target(shape, original_h=original[2], **given)

    return call


def _deepnorm_sizes(basic_block: bool, **given: Any) -> Any:
    if basic_block:
        sizes.rmsnorm_tmp_size(given["shape"], given["type_size"], basic_block)  # it has the same rule
    return sizes.layernorm_tmp_size(**given)


_BOTH, _BASIC = f"{_SHAPE}, const ge::Shape& original, {_SCRATCH}, {_SIZE}", "bool basic_block"
_FOR_SCRATCH, _RSTD = f"{_SHAPE}, {_SCRATCH}, {_SIZE}", f"{_UNUSED}, bool reserved_rstd"
bind("GetRmsNormMaxMinTmpSize", f"{_SOURCE}, {_RANGE}, {_BASIC} = false", sizes.rmsnorm_tmp_size, "bool")
bind(
    "GetRmsNormTilingInfo",
    f"{_BOTH}, OUT RmsNormTiling& tiling, {_BASIC} = false",
    _with_original(sizes.rmsnorm_tiling),
    "bool",
)
bind("GetDeepNormMaxMinTmpSize", f"{_SOURCE}, {_REUSE}, {_BASIC}, {_RANGE}", _deepnorm_sizes, "bool")
bind(
    "GetDeepNormTilingInfo",
    f"{_BOTH}, {_REUSE}, {_BASIC}, OUT DeepNormTiling& tiling",
    _with_original(sizes.deepnorm_tiling),
    "bool",
)
for _name, _stem, _flag in (
    ("LayerNorm", "layernorm", _REUSE),
    ("LayerNormGrad", "layernorm_grad", _REUSE),
    ("LayerNormGradBeta", "layernorm_grad_beta", _UNUSED),
):
    bind(f"Get{_name}MaxMinTmpSize", f"{_SOURCE}, {_flag}, {_RANGE}", _of_three(getattr(sizes, f"{_stem}_tmp_size")))
    _function_of_four = _of_four(getattr(sizes, f"{_stem}_tiling"))
    for _spelling in ("Tiling", "Tilling")[: 1 + (_name == "LayerNorm")]:
        bind(f"Get{_name}ND{_spelling}Info", f"{_FOR_SCRATCH}, {_flag}, OUT {_name}Tiling& tiling", _function_of_four)
bind("GetLayerNormMaxMinTmpSize", f"{_SOURCE}, {_RSTD}, bool reserved_only, {_RANGE}", sizes.layernorm_rstd_tmp_size)
bind(
    "GetLayerNormNDTilingInfo",
    f"{_FOR_SCRATCH}, {_RSTD}, OUT LayerNormSeparateTiling& tiling",
    sizes.layernorm_rstd_tiling,
)
bind(
    "GetNormalizeMaxMinTmpSize",
    f"{_SHAPE}, uint32_t gamma_size, {_SIZE}, {_RSTD}, bool reserved_only, {_RANGE}",
    sizes.normalize_tmp_size,
)
bind(
    "GetWelfordUpdateMaxMinTmpSize",
    f"{_SOURCE}, uint32_t reserved_size, {_REUSE}, {_UNUSED}, {_RANGE}",
    sizes.welford_update_tmp_size,
)
bind(
    "GetWelfordFinalizeMaxMinTmpSize",
    f"{_SHAPE}, uint32_t reserved_size, {_UNUSED}, {_RANGE}",
    lambda shape: sizes.welford_finalize_tmp_size(elements(shape)),
)


# Reductions and sorting.
def _reduce_sizes(kind: str, dtype: str, **given: Any) -> Any:
    return sizes.reduce_tmp_size(kind, type_size=_size_of(dtype), **given)


def _full_sort_sizes(shape: Sequence[int], value: str, index: str, reuse_source: bool, config: Any) -> Any:
    if config.type == "MERGE_SORT":
        return sizes.sort_tmp_size(elements(shape))
    carried = _size_of(index) * config.has_src_index + _size_of(value)
    return sizes.radix_sort_tmp_size(
        elements(shape), _size_of(value), 0 if reuse_source else carried, config.has_dst_index > config.has_src_index
    )


def _topk(target: Callable[..., Any]) -> Callable[..., Any]:
    return lambda mode, **given: target(**given, small=mode == "TOPK_NSMALL")


bind("GetSumMaxMinTmpSize", f"uint32_t n, {_SIZE}, {_UNUSED}, {_RANGE}", sizes.sum_tmp_size)
bind(
    "GetMeanMaxMinTmpSize", f"uint32_t n, {_SIZE}, uint32_t accumulator_size, {_UNUSED}, {_RANGE}", sizes.mean_tmp_size
)
bind("GetCumSumMaxMinTmpSize", f"{_SOURCE}, bool is_last_axis, {_UNUSED}, {_RANGE}", sizes.cumsum_tmp_size)
for _name in ("Sum", "Mean", "Max", "Min", "Prod", "Any", "All"):
    bind(
        f"GetReduce{_name}MaxMinTmpSize",
        f"{_SHAPE}, ge::DataType dtype, ReducePattern pattern, {_UNUSED}, {_REUSE}, {_RANGE}",
        partial(_reduce_sizes, _name.lower()),
    )
api.enum("SortType", "RADIX_SORT, MERGE_SORT")
api.struct("SortConfig", "SortType type; bool isDescend; bool hasSrcIndex; bool hasDstIndex", aggregate=True)
bind(
    "GetSortMaxMinTmpSize",
    f"{_SHAPE}, ge::DataType value, ge::DataType index, {_REUSE}, const SortConfig& config, {_RANGE}",
    _full_sort_sizes,
)
_SORTED = f"{_PLATFORM}, uint32_t count, uint32_t reserved_size"
bind("GetSortTmpSize", _SORTED, lambda count: sizes.sort_tmp_size(count).min_bytes, "uint32_t")
bind("GetConcatTmpSize", _SORTED, lambda count: 0, "uint32_t")
_ROWS, _MODE = f"{_PLATFORM}, int32_t inner, int32_t outter", "bool is_init_index, TopKMode mode, bool is_largest"
bind(
    "TopKTilingFunc", f"{_ROWS}, int32_t k, {_SIZE}, {_MODE}, OUT TopkTiling& tiling", _topk(sizes.topk_tiling), "bool"
)
bind(
    "GetTopKMaxMinTmpSize",
    f"{_ROWS}, {_UNUSED}, {_MODE}, uint32_t reserved_size, {_RANGE}",
    _topk(sizes.topk_tmp_size),
    "bool",
)


# Selection and layout.
def _select_sizes(first: Sequence[int], second: Sequence[int], **given: Any) -> Any:
    return sizes.select_tmp_size(first if first and elements(first) > 1 else second, **given)


def _trans_data_sizes(source: Sequence[int], target: Sequence[int], config: Any) -> Any:
    formats = [lang.DataFormat(each).name for each in (config.src_format, config.dst_format)]
    return sizes.trans_data_tmp_size(source if formats[0] == "NCDHW" else target, *formats)


_SELECT = (
    "const ge::Shape& first, const ge::Shape& second, uint32_t reserved, const ge::Shape& mask_shape,"
    " uint32_t mask_size, bool reuse_mask"
)
for _name in ("Select", "SelectWithBytesMask"):
    bind(f"Get{_name}MaxMinTmpSize", f"{_SELECT}, {_RANGE}", _select_sizes)
    bind_each(_name, _SELECT, _select_sizes)
bind(
    "GetBroadCastMaxMinTmpSize",
    f"{_PLATFORM}, const ge::Shape& src_shape, const ge::Shape& dst_shape, {_SIZE}, {_UNUSED}, {_RANGE}",
    sizes.broadcast_tmp_size,
)
bind("GetPadMaxMinTmpSize", f"{_SHAPE}, uint32_t reserved, {_RANGE}", sizes.pad_tmp_size)
bind(
    "PadTilingFunc",
    f"{_SHAPE}, const ge::Shape& original, uint32_t reserved, {_SIZE}, OUT PadTiling& tiling",
    lambda shape, original, type_size: sizes.pad_tiling(shape, original[-1], type_size),
)
bind(
    "GetUnPadMaxMinTmpSize", f"{_PLATFORM}, const ge::Shape& reserved, uint32_t reserved_size, {_RANGE}", lambda: (0, 0)
)
bind(
    "UnPadTilingFunc",
    f"{_SHAPE}, uint32_t reserved, uint32_t reserved_size, OUT UnPadTiling& tiling",
    sizes.unpad_tiling,
)
for _name in ("Transpose", "ConfusionTranspose"):
    _kind = "uint32_t transpose_type"
    bind(f"Get{_name}MaxMinTmpSize", f"{_SOURCE}, {_kind}, {_RANGE}", sizes.transpose_tmp_size)
    bind(
        f"Get{_name}TilingInfo",
        f"{_SHAPE}, uint32_t reserved, {_SIZE}, {_kind}, OUT ConfusionTransposeTiling& tiling",
        sizes.transpose_tiling,
    )
bind(
    "GetTransDataMaxMinTmpSize",
    f"{_PLATFORM}, const ge::Shape& source, const ge::Shape& target, ge::DataType reserved,"
    f" const TransDataConfig& config, {_RANGE}",
    _trans_data_sizes,
    "bool",
)
