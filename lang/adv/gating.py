"""The activations that are single steps, each a value times a gate. Each computes in float64 and rounds once."""

import math
from typing import Any, Final

import numpy as np

from ascemu.emulator.hardware.dtypes import Array, bfloat16, float16, float32
from ascemu.host.library_tiling.elementwise import TEMPORARIES
from ascemu.lang.adv._checks import FLOATS, common_type
from ascemu.lang.adv._conduct import ALLOWED, EITHER, Conduct
from ascemu.lang.adv._declaration import SIZES, SOURCE, CppForm, library_function
from ascemu.lang.adv._elementwise import REUSING, apply, binary, factor_query, in_float64, unary, usual_cpp
from ascemu.lang.adv._step import SingleStep
from ascemu.lang.adv.activation import GELU_SIGNATURE
from ascemu.lang.memory.tensor import LocalTensor

__all__ = ["faster_gelu", "faster_gelu_v2", "geglu", "reglu", "silu", "swiglu", "swish"]

_GLU: Final = {"": Conduct("dst in1"), "half": Conduct("in1 tmp", "", EITHER)}


def _swish(x: Array, beta: Any = 1.0) -> Any:
    return x / (1 + np.exp(-beta * x))


def _tanh_gelu(x: Array) -> Any:
    return x / (1 + np.exp(-math.sqrt(8 / math.pi) * (x + 0.044715 * x**3)))


def _polynomial_gelu(x: Array) -> Any:
    curve = 0.5 - 0.1444 * (np.minimum(np.abs(0.7071 * x), 1.769) - 1.769) ** 2
    return x * (0.5 + np.where(x < 0, -curve, curve))


@unary(
    "Silu",
    "activation/silu",
    6,
    Conduct("dst src"),
    TEMPORARIES["silu"],
    host={f"void GetSiluTmpSize({SOURCE}, const bool reuseSource, {SIZES})": TEMPORARIES["silu"].tmp_size},
)
def silu(x: Array) -> Any:
    """x / (1 + exp(-x))."""
    return _swish(x)


@binary("GeGLU", "activation/geglu", 11, _GLU, TEMPORARIES["geglu"])
def geglu(a: Array, b: Array) -> Any:
    """src0 x gelu(src1)."""
    return a * _tanh_gelu(b)


@binary(
    "ReGlu",
    "activation/reglu",
    2,
    {"": Conduct("src in1 tmp", "", EITHER), "float": Conduct("dst in1", "", "dst=in1", scratch=False)},
    TEMPORARIES["reglu"],
    (float16, bfloat16, float32),
)
def reglu(a: Array, b: Array) -> Any:
    """src0 x max(src1, 0)."""
    return a * np.maximum(b, 0)


_SWISH: Final = SingleStep("Swish", in_float64(_swish), 6)
_SWIGLU: Final = SingleStep("SwiGLU", in_float64(lambda a, b, beta: a * _swish(b, beta)), 7)
_FASTER_GELU: Final = SingleStep("FasterGelu", in_float64(lambda x: _swish(x, 1.702)), 9)
_FASTER_GELU_V2: Final = SingleStep("FasterGeluV2", in_float64(_polynomial_gelu), 13)


@library_function(
    "Swish",
    conduct=Conduct("dst src"),
    cpp=CppForm(
        "activation/swish",
        kernel=[f"{REUSING} Swish(dst, src, uint32_t count, const T scalar)"],
        host={f"void GetSwishTmpSize({SOURCE}, const bool reuseSource, {SIZES})": TEMPORARIES["swish"].tmp_size},
    ),
)
def swish(
    dst: LocalTensor,
    src: LocalTensor,
    scalar: float,
    count: int | None = None,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    """x / (1 + exp(-scalar x))."""
    value = common_type(_SWISH.name, FLOATS, dst).convert(scalar)
    apply(_SWISH, TEMPORARIES["swish"], dst, (src,), count, temp_buffer, is_reuse_source, value)


@library_function(
    "SwiGLU",
    conduct=_GLU,
    scratch=TEMPORARIES["swiglu"].tmp_size,
    cpp=usual_cpp(
        "SwiGLU",
        "activation/swiglu",
        TEMPORARIES["swiglu"],
        "src0, src1, const float& beta",
        host={
            f"void GetSwiGLUMaxMinTmpSize({SOURCE}, {SIZES}, const bool reuseSource)": TEMPORARIES["swiglu"].tmp_size,
            **factor_query("SwiGLU", TEMPORARIES["swiglu"]),
        },
    ),
)
def swiglu(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    beta: float,
    count: int | None = None,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    """src0 x swish(src1, beta)."""
    apply(_SWIGLU, TEMPORARIES["swiglu"], dst, (src0, src1), count, temp_buffer, is_reuse_source, float32.convert(beta))


def _costed_gelu(
    step: SingleStep,
    dst: LocalTensor,
    src: LocalTensor,
    count: int | None,
    scratch: LocalTensor | None,
    high_precision: bool,
    high_performance: bool,
) -> None:
    """`high_precision` adds two casts to float16, and `high_performance` saves an instruction."""
    casts = 2 * (high_precision and common_type(step.name, FLOATS, dst) is float16)
    costed = step._replace(instructions=step.instructions + casts - high_performance)
    apply(costed, TEMPORARIES["gelu"], dst, (src,), count, scratch, False)


@library_function(
    "FasterGelu",
    conduct=ALLOWED,
    scratch=TEMPORARIES["gelu"].tmp_size,
    cpp=CppForm("activation/gelu", [GELU_SIGNATURE.format(name="FasterGelu")]),
)
def faster_gelu(
    dst: LocalTensor,
    src: LocalTensor,
    count: int | None = None,
    temp_buffer: LocalTensor | None = None,
    high_precision: bool = False,
    high_performance: bool = False,
) -> None:
    """x / (1 + exp(-1.702 x)). The two options change only the cost."""
    _costed_gelu(_FASTER_GELU, dst, src, count, temp_buffer, high_precision, high_performance)


@library_function(
    "FasterGeluV2",
    conduct=ALLOWED,
    scratch=TEMPORARIES["gelu"].tmp_size,
    cpp=CppForm("activation/gelu", [GELU_SIGNATURE.format(name="FasterGeluV2")]),
)
def faster_gelu_v2(
    dst: LocalTensor,
    src: LocalTensor,
    count: int | None = None,
    temp_buffer: LocalTensor | None = None,
    high_precision: bool = False,
    high_performance: bool = False,
) -> None:
    """GELU with a parabola in place of the error function. The two options change only the cost."""
    _costed_gelu(_FASTER_GELU_V2, dst, src, count, temp_buffer, high_precision, high_performance)
