"""The high-level library: math, activations, normalisations and Matmul. See library.md and matmul.md in the manual."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from ascemu.host.library_tiling.records import RmsNormTiling, SoftmaxTiling
from ascemu.lang.adv._matrix import SoftMaxShapeInfo
from ascemu.lang.adv.activation import gelu, sigmoid, tanh
from ascemu.lang.adv.attention import (
    SoftMaxParams,
    adjust_softmax_res,
    simple_softmax,
    softmax_flash,
    softmax_flash_v2,
    softmax_flash_v3,
    softmax_grad,
)
from ascemu.lang.adv.channels import batchnorm, groupnorm
from ascemu.lang.adv.filling import arange, fill
from ascemu.lang.adv.layout import PadParams, Permutation, broadcast, pad, trans_data, transpose, unpad
from ascemu.lang.adv.math import (
    acos,
    acosh,
    asin,
    asinh,
    atan,
    atanh,
    axpy,
    ceil,
    clamp_max,
    clamp_min,
    cos,
    cosh,
    erf,
    erfc,
    exp,
    faster_gelu,
    faster_gelu_v2,
    floor,
    fmod,
    frac,
    geglu,
    lgamma,
    log,
    log2,
    log10,
    power,
    reglu,
    round,
    sign,
    silu,
    sin,
    sinh,
    swiglu,
    swish,
    tan,
    trunc,
    xor,
)
from ascemu.lang.adv.normalization import LayerNormPara, layernorm, layernorm_rstd, rmsnorm
from ascemu.lang.adv.quantization import AntiQuantShapeInfo, DequantParams, QuantConfig, antiquant, dequant, quant
from ascemu.lang.adv.reduction import (
    CumSumInfo,
    SumParams,
    cumsum,
    mean,
    reduce_all,
    reduce_any,
    reduce_max,
    reduce_mean,
    reduce_min,
    reduce_prod,
    reduce_sum,
    reduce_xor_sum,
    sum,
)
from ascemu.lang.adv.selection import MaskShapeInfo, dropout, dropout_bit_mode_init, select
from ascemu.lang.adv.softmaxes import log_softmax, softmax
from ascemu.lang.adv.sorting import TopKInfo, concat, extract, topk
from ascemu.lang.adv.special import digamma
from ascemu.lang.adv.statistics import (
    WelfordFinalizePara,
    WelfordUpdateParam,
    deepnorm,
    layernorm_grad,
    layernorm_grad_beta,
    normalize,
    welford_finalize,
    welford_update,
)
from ascemu.lang.pyasc.names import PYASC_NAMES as _PYASC_NAMES
from ascemu.lang.pyasc.refusal import refuse as _refuse

__all__ = [
    "AntiQuantShapeInfo",
    "CumSumInfo",
    "DequantParams",
    "LayerNormPara",
    "MaskShapeInfo",
    "PadParams",
    "Permutation",
    "QuantConfig",
    "RmsNormTiling",
    "SoftMaxParams",
    "SoftMaxShapeInfo",
    "SoftmaxTiling",
    "SumParams",
    "TopKInfo",
    "WelfordFinalizePara",
    "WelfordUpdateParam",
    "acos",
    "acosh",
    "adjust_softmax_res",
    "antiquant",
    "arange",
    "asin",
    "asinh",
    "atan",
    "atanh",
    "axpy",
    "batchnorm",
    "broadcast",
    "ceil",
    "clamp_max",
    "clamp_min",
    "concat",
    "cos",
    "cosh",
    "cumsum",
    "deepnorm",
    "dequant",
    "digamma",
    "dropout",
    "dropout_bit_mode_init",
    "erf",
    "erfc",
    "exp",
    "extract",
    "faster_gelu",
    "faster_gelu_v2",
    "fill",
    "floor",
    "fmod",
    "frac",
    "geglu",
    "gelu",
    "groupnorm",
    "layernorm",
    "layernorm_grad",
    "layernorm_grad_beta",
    "layernorm_rstd",
    "lgamma",
    "log",
    "log10",
    "log2",
    "log_softmax",
    "mean",
    "normalize",
    "pad",
    "power",
    "quant",
    "reduce_all",
    "reduce_any",
    "reduce_max",
    "reduce_mean",
    "reduce_min",
    "reduce_prod",
    "reduce_sum",
    "reduce_xor_sum",
    "reglu",
    "rmsnorm",
    "round",
    "select",
    "sigmoid",
    "sign",
    "silu",
    "simple_softmax",
    "sin",
    "sinh",
    "softmax",
    "softmax_flash",
    "softmax_flash_v2",
    "softmax_flash_v3",
    "softmax_grad",
    "sum",
    "swiglu",
    "swish",
    "tan",
    "tanh",
    "topk",
    "trans_data",
    "transpose",
    "trunc",
    "unpad",
    "welford_finalize",
    "welford_update",
    "xor",
]

if TYPE_CHECKING:
    from ascemu.lang.adv.matmul import *  # noqa: F403
else:

    def __getattr__(name):
        """Matmul is loaded when it is first asked for."""
        if not name.startswith("_"):
            matmul = _import_module(f"{__name__}.matmul")
            if name in matmul.__all__:
                return getattr(matmul, name)
        _refuse("asc.adv", name, _PYASC_NAMES["asc.adv"])
