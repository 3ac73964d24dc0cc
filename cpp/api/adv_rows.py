"""The library's softmax family and normalisations."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ascemu.cpp.api._overloads import Lazy, overloads
from ascemu.cpp.family import Family
from ascemu.emulator.errors import NotEmulated

api = Family()
adv = Lazy("ascemu.lang.adv")
bind = partial(overloads, api)

_MATRIX = "uint32_t srcM; uint32_t srcK; uint32_t oriSrcM; uint32_t oriSrcK"
api.struct("SoftMaxShapeInfo", _MATRIX, adv.SoftMaxShapeInfo, aggregate=True)
api.struct(
    "SoftMaxParams",
    f"{_MATRIX}; uint32_t loopCnt = 1; uint32_t splitMeanCnt = 8; float alpha = 0.9375f",
    adv.SoftMaxParams,
    aggregate=True,
)
api.enum("SoftmaxMode", "SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC")
api.struct(
    "SoftmaxConfig",
    "bool isCheckTiling = true; uint32_t oriSrcM; uint32_t oriSrcK; SoftmaxMode mode = SoftmaxMode::SOFTMAX_NORMAL",
    counts=(1, 3),
)
api.text("inline constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG = {true};")


def _configured(target: Callable[..., None], packs: bool = False) -> Callable[..., None]:
    """Turns a SoftmaxConfig, which restates the shape at compile time, into plain arguments."""

    def call(config: Any, **arguments: Any) -> None:
        tiling, shape = arguments["tiling"], arguments.get("shape_info") or arguments["params"]
        if not config.is_check_tiling and tiling.src_m:  # the tiling is trusted, whatever the shape says
            shape.src_m, shape.src_k = tiling.src_m, tiling.src_k
            shape.ori_src_m, shape.ori_src_k = shape.ori_src_m or tiling.src_m, shape.ori_src_k or tiling.src_k
        if config.ori_src_m and config.ori_src_k:
            shape.ori_src_m, shape.ori_src_k = config.ori_src_m, config.ori_src_k
        if config.mode == "SOFTMAX_OUTPUT_WITHOUT_BRC":
            if not packs:
                raise NotEmulated("SOFTMAX_OUTPUT_WITHOUT_BRC outside SoftmaxFlashV2")
            arguments["packed_statistics"] = True
        target(**arguments)

    return call


_REUSE, _BASIC, _NZ = "bool reuse_source = false", "bool basic_block = false", "bool data_format_nz = false"
_CONFIG = "const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG"
_FLAGS = f"{_REUSE}, {_BASIC}, {_NZ}, {_CONFIG}"
_TILING, _SHAPE = "?TMP, const SoftMaxTiling& tiling", "const SoftMaxShapeInfo& shape_info = {}"
for _data, _statistic in (("T", "T"), ("half", "float")):
    _operands = f"[{_data}] dst, [{_statistic}] sum, [{_statistic}] max, [{_data}] src, {_TILING}, {_SHAPE}"
    bind("SoftMax", f"typename T, {_FLAGS}", _operands, _configured(adv.softmax))
    bind("SimpleSoftMax", f"typename T, {_FLAGS}", _operands, _configured(adv.simple_softmax))
    bind(
        "SoftmaxFlashV2",
        f"typename T, bool is_update = false, {_FLAGS}",
        f"[{_data}] dst, [{_statistic}] exp_sum, [{_statistic}] max, [{_data}] src, [{_data}] exp_max,"
        f" [{_statistic}] in_exp_sum, [{_statistic}] in_max, {_TILING}, {_SHAPE}",
        _configured(adv.softmax_flash_v2, packs=True),
    )
bind(
    "SoftMax",
    f"typename T, {_REUSE}, {_BASIC}, {_CONFIG}",
    f"[T] dst, [T] src, {_TILING}, {_SHAPE}",
    _configured(partial(adv.softmax, sum=None, max=None)),
)
bind(
    "LogSoftMax",
    f"typename T, {_REUSE}, {_NZ}",
    f"[T] dst, [T] sum, [T] max, [T] src, TMP, const LogSoftMaxTiling& tiling, {_SHAPE}",
    adv.log_softmax,
)
bind(
    "SoftmaxFlashV3",
    f"typename T, typename U, bool is_update = false, {_FLAGS}",
    "[T] dst, [U] mean, [U] exp_sum, [U] max, [T] src, [T] exp_max, [U] in_mean, [U] in_exp_sum, [U] in_max,"
    f" {_TILING}, const SoftMaxParams& params",
    _configured(adv.softmax_flash_v3),
)
bind(
    "SoftmaxGrad",
    f"typename T, {_REUSE}, {_NZ}",
    f"[T] dst, [T] grad, [T] src, {_TILING}, bool is_front = false, {_SHAPE}",
    adv.softmax_grad,
)
bind(
    "SoftmaxGradFront",
    f"typename T, {_BASIC}, {_NZ}",
    f"[T] dst, [T] grad, [T] src, {_TILING}, {_SHAPE}",
    partial(adv.softmax_grad, is_front=True),
)
bind(
    "AdjustSoftMaxRes",
    f"typename T, typename U, {_NZ}, uint8_t step_size_mode = 0",
    "[T] result, [U] max, uint32_t from_bits, T to, const SoftMaxShapeInfo& shape_info",
    lambda **arguments: bool(adv.adjust_softmax_res(**arguments)),
    result="bool",
)

_REUSING = "bool is_reuse_source = false"
bind(
    "RmsNorm",
    f"typename T, {_BASIC}",
    "[T] dst, [T] src, [T] gamma, ?TMP, T epsilon, const RmsNormTiling& tiling",
    adv.rmsnorm,
)
bind(
    "LayerNorm",
    f"typename T, {_REUSING}",
    "[T] dst, [T] mean, [T] variance, [T] src, [T] gamma, [T] beta, ?TMP, T epsilon, const LayerNormTiling& tiling",
    adv.layernorm,
)
bind(
    "DeepNorm",
    f"typename T, {_REUSING}, {_BASIC}",
    "[T] dst, [T] mean, [T] variance, [T] src, [T] gx, [T] beta, [T] gamma, ?TMP, T alpha, T epsilon,"
    " const DeepNormTiling& tiling",
    adv.deepnorm,
)


def _weighted(target: Callable[..., None]) -> Callable[..., None]:
    """Leaves out the weights that a LayerNormConfig or NormalizeConfig says there are none of."""

    def call(config: Any, gamma: Any, beta: Any, **arguments: Any) -> None:
        options = vars(config)
        if config.is_only_output or not options.get("is_output_rstd", True):
            raise NotEmulated("a normalisation without its rstd output", "only later chips have it")
        if options.get("reduce_pattern", "AR") != "AR" or options.get("a_length", -1) not in (
            -1,
            arguments["para"].a_length,
        ):
            raise NotEmulated("a NormalizeConfig with a pattern other than AR, or an aLength other than the call's")
        target(gamma=None if config.is_no_gamma else gamma, beta=None if config.is_no_beta else beta, **arguments)

    return call


_OMITS = "bool isNoBeta; bool isNoGamma; bool isOnlyOutput"
api.enum("ReducePattern", "AR, RA, R, ARA, ARAR, ARARA, ARARAR, ARARARA, ARARARAR, ARARARARA", base="uint32_t")
api.struct("LayerNormConfig", f"{_OMITS}; bool isOutputRstd = true", aggregate=True)
api.struct("NormalizeConfig", f"ReducePattern reducePattern; int32_t aLength = -1; {_OMITS}", aggregate=True)
api.text("inline constexpr LayerNormConfig LNCFG_NORM = {};")
for _suffix, _omits in (("NORM", "0, 0"), ("NOBETA", "1, 0"), ("NOGAMMA", "0, 1"), ("NOOPT", "1, 1")):
    api.text(f"inline constexpr NormalizeConfig NLCFG_{_suffix} = {{ReducePattern::AR, -1, {_omits}}};")
for _name in ("LayerNormPara", "NormalizePara"):
    api.struct(
        _name, "uint32_t aLength; uint32_t rLength; uint32_t rLengthWithPadding", adv.LayerNormPara, aggregate=True
    )
bind(
    "LayerNorm",
    f"typename U, typename T, {_REUSING}, const LayerNormConfig& config = LNCFG_NORM",
    "[T] dst, [float] mean, [float] rstd, [T] src, [U] gamma, [U] beta, float epsilon, ?TMP, const LayerNormPara& para,"
    " const LayerNormSeparateTiling& tiling",
    _weighted(adv.layernorm_rstd),
)
bind(
    "Normalize",
    f"typename U, typename T, {_REUSING}, const NormalizeConfig& config = NLCFG_NORM",
    "[T] dst, [float] rstd, [float] mean, [float] variance, [T] src, [U] gamma, [U] beta, ?TMP, float epsilon,"
    " const NormalizePara& para",
    _weighted(adv.normalize),
)


def _layernorm_grad(shape_info: Any, **arguments: Any) -> None:
    if shape_info.data_format:
        raise NotEmulated("LayerNormGrad on a format other than ND")
    adv.layernorm_grad(**arguments)


api.struct("LayerNormGradShapeInfo", "DataFormat dataFormat = DataFormat::ND", aggregate=True)
bind(
    "LayerNormGrad",
    f"typename T, {_REUSING}",
    "[T] pd_x, [T] res_for_gamma, [T] dy, [T] src, [T] variance, [T] mean, [T] gamma, ?TMP, T epsilon,"
    " const LayerNormGradTiling& tiling, const LayerNormGradShapeInfo& shape_info = {}",
    _layernorm_grad,
)
bind(
    "LayerNormGradBeta",
    f"typename T, {_REUSING}",
    "[T] pd_gamma, [T] pd_beta, [T] res_for_gamma, [T] dy, ?TMP, const LayerNormGradBetaTiling& tiling",
    adv.layernorm_grad_beta,
)

api.struct("WelfordUpdateConfig", "bool isInplace")
api.text("inline constexpr WelfordUpdateConfig WFUPDATE_DEFAULT_CFG = {false};")
api.struct(
    "WelfordUpdateParam",
    "uint32_t rnLength; uint32_t abLength; uint32_t abComputeLength; float nRec",
    adv.WelfordUpdateParam,
    aggregate=True,
)
api.struct(
    "WelfordFinalizePara",
    "uint32_t rnLength; uint32_t abLength; uint32_t headCount; uint32_t headCountLength; uint32_t tailCount;"
    " uint32_t tailCountLength; float abRec; float rRec",
    adv.WelfordFinalizePara,
    aggregate=True,
)
bind(
    "WelfordUpdate",
    f"typename T, typename U, {_REUSING}, const WelfordUpdateConfig& config = WFUPDATE_DEFAULT_CFG",
    "[U] mean, [U] variance, [U] in_mean, [U] in_variance, [T] src, ?TMP, const WelfordUpdateParam& para",
    lambda config, **arguments: adv.welford_update(**arguments, is_inplace=config.is_inplace),
)
bind(
    "WelfordFinalize",
    _REUSING,
    "[float] mean, [float] variance, [float] in_mean, [float] in_variance, ?[int32_t] counts, ?TMP,"
    " const WelfordFinalizePara& para",
    adv.welford_finalize,
)
