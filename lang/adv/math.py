"""Element-wise mathematics, as single steps. Each function computes in float64 and rounds once."""

import math
from collections.abc import Callable
from typing import Any, Final

import numpy as np

from ascemu.emulator.hardware.dtypes import Array, float16, float32, int16, int32, uint16
from ascemu.host import library_tiling
from ascemu.host.library_tiling.elementwise import TEMPORARIES
from ascemu.lang.adv._checks import FLOATS, common_type, count_of, number, require
from ascemu.lang.adv._conduct import ALLOWED, APART, DIRECT, EITHER, ONE_INSTRUCTION, SAME, STAGED, Conduct
from ascemu.lang.adv._declaration import FACTORS, SIZES, SOURCE, CppForm, library_function
from ascemu.lang.adv._elementwise import (
    REUSING,
    apply,
    binary,
    factor_query,
    in_float64,
    scratch_sizes,
    unary,
    usual_queries,
)
from ascemu.lang.adv._lanes import lanes
from ascemu.lang.adv._step import SingleStep, issue
from ascemu.lang.memory.tensor import LocalTensor

__all__ = [
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atanh",
    "axpy",
    "ceil",
    "clamp_max",
    "clamp_min",
    "cos",
    "cosh",
    "erf",
    "erfc",
    "exp",
    "floor",
    "fmod",
    "frac",
    "lgamma",
    "log",
    "log10",
    "log2",
    "power",
    "round",
    "sign",
    "sin",
    "sinh",
    "tan",
    "trunc",
    "xor",
]

_LARGEST_ANGLE: Final = 65504
_PLATFORM: Final = "const platform_ascendc::PlatformAscendC& /* platform */"


def _each(function: Callable[[float], float], x: Array) -> Array:
    return np.fromiter(map(function, x.tolist()), np.float64, x.size)


def _of_angle(function: Callable[[Array], Array], x: Array) -> Array:
    """The hardware's range reduction holds only so far, and beyond it the result is invalid."""
    return np.where(np.abs(x) <= _LARGEST_ANGLE, function(x), np.nan)


@unary("Acos", "math/acos", 40, APART._replace(last="dst"), TEMPORARIES["acos"], short_passes=True)
def acos(x: Array) -> Any:
    return np.arccos(x)


@unary("Acosh", "math/acosh", 6, STAGED, TEMPORARIES["acosh"], short_passes=True)
def acosh(x: Array) -> Any:
    return np.arccosh(x)


@unary("Asin", "math/asin", 38, APART, TEMPORARIES["asin"], short_passes=True)
def asin(x: Array) -> Any:
    return np.arcsin(x)


@unary("Asinh", "math/asinh", 20, STAGED, TEMPORARIES["asinh"], short_passes=True)
def asinh(x: Array) -> Any:
    return np.arcsinh(x)


@unary("Atan", "math/atan", 70, STAGED, TEMPORARIES["atan"], short_passes=True)
def atan(x: Array) -> Any:
    return np.arctan(x)


@unary(
    "Atanh",
    "math/atanh",
    7,
    {"": STAGED, "half": STAGED._replace(last="dst tmp")},
    TEMPORARIES["atanh"],
    short_passes=True,
)
def atanh(x: Array) -> Any:
    return np.arctanh(x)


@unary("Ceil", "math/ceil", 1, {"": STAGED, "float": DIRECT}, TEMPORARIES["ceil"], short_passes=True)
def ceil(x: Array) -> Any:
    return np.ceil(x)


@unary("Cos", "math/cos", 34, {"": STAGED, "reuse": APART}, TEMPORARIES["cos"], short_passes=True)
def cos(x: Array) -> Any:
    """NaN beyond 65504 radians either way."""
    return _of_angle(np.cos, x)


@unary("Cosh", "math/cosh", 7, STAGED, TEMPORARIES["cosh"], short_passes=True)
def cosh(x: Array) -> Any:
    return np.cosh(x)


@unary("Erf", "math/erf", 26, STAGED, TEMPORARIES["erf"], short_passes=True)
def erf(x: Array) -> Any:
    return _each(math.erf, x)


@unary(
    "Erfc",
    "math/erfc",
    48,
    {"": STAGED, "float": STAGED._replace(first="dst src")},
    TEMPORARIES["erfc"],
    short_passes=True,
)
def erfc(x: Array) -> Any:
    return _each(math.erfc, x)


@unary("Floor", "math/floor", 1, {"": STAGED, "float": ONE_INSTRUCTION}, TEMPORARIES["floor"])
def floor(x: Array) -> Any:
    return np.floor(x)


@unary("Frac", "math/frac", 2, {"": STAGED, "float": Conduct("dst src")}, TEMPORARIES["frac"], short_passes=True)
def frac(x: Array) -> Any:
    """The part after the point, with the sign of x."""
    return x - np.trunc(x)


@unary(
    "Lgamma",
    "math/lgamma",
    150,
    {
        "": Conduct("tmp", "", SAME, compares=True),
        "half": Conduct("tmp", "dst tmp", SAME, compares=True),
        "reuse": Conduct("tmp", compares=True),
    },
    TEMPORARIES["lgamma"],
)
def lgamma(x: Array) -> Any:
    """ln |Gamma(x)|, which is infinite at the poles."""
    return _each(lambda each: math.inf if each <= 0 and each % 1 == 0 else math.lgamma(each), x)


@unary("Log", "math/log", 2, ONE_INSTRUCTION, TEMPORARIES["log"])
def log(x: Array) -> Any:
    """The natural logarithm."""
    return np.log(x)


@unary("Log2", "math/log", 3, {"": STAGED, "float": DIRECT._replace(last="dst")}, TEMPORARIES["log2"])
def log2(x: Array) -> Any:
    return np.log2(x)


@unary("Log10", "math/log", 3, DIRECT._replace(last="dst"), TEMPORARIES["log10"])
def log10(x: Array) -> Any:
    return np.log10(x)


@unary(
    "Round",
    "math/round",
    1,
    {"": ALLOWED, "float": ONE_INSTRUCTION._replace(documented=True)},
    TEMPORARIES["round"],
    host={
        f"void GetRoundMaxMinTmpSize({_PLATFORM}, {SOURCE}, const bool reuseSource, {SIZES})": TEMPORARIES[
            "round"
        ].tmp_size,
        f"void GetRoundTmpBufferFactorSize({_PLATFORM}, const uint32_t typeSize, {FACTORS})": TEMPORARIES[
            "round"
        ].tmp_factor,
    },
)
def round(x: Array) -> Any:
    """The nearest whole number. Ties go to even."""
    return np.rint(x)


@unary("Sign", "math/sign", 7, Conduct("dst", compares=True), TEMPORARIES["sign"])
def sign(x: Array) -> Any:
    """-1, 0 or 1. NaN gives 0."""
    return (x > 0) * 1.0 - (x < 0)


@unary("Sin", "math/sin", 30, {"": STAGED, "reuse": APART}, TEMPORARIES["sin"], short_passes=True)
def sin(x: Array) -> Any:
    """NaN beyond 65504 radians either way."""
    return _of_angle(np.sin, x)


@unary("Sinh", "math/sinh", 7, STAGED, TEMPORARIES["sinh"], short_passes=True)
def sinh(x: Array) -> Any:
    return np.sinh(x)


@unary("Tan", "math/tan", 34, STAGED, TEMPORARIES["tan"], short_passes=True)
def tan(x: Array) -> Any:
    """NaN beyond 65504 radians either way."""
    return _of_angle(np.tan, x)


@unary(
    "Trunc",
    "math/trunc",
    1,
    {"": ALLOWED, "float": DIRECT._replace(documented=True)},
    TEMPORARIES["trunc"],
    short_passes=True,
)
def trunc(x: Array) -> Any:
    return np.trunc(x)


@binary("Fmod", "math/fmod", 5, {"": Conduct(scratch=False), "half": Conduct("", "", EITHER)}, TEMPORARIES["fmod"])
def fmod(a: Array, b: Array) -> Any:
    """The remainder of src0 / src1, with the sign of src0."""
    return np.fmod(a, b)


@binary("Xor", "math/xor", 4, Conduct("dst src in1 tmp"), TEMPORARIES["xor"], (int16, uint16))
def xor(a: Array, b: Array) -> Any:
    """src0 ^ src1."""
    return np.bitwise_xor(a, b)


def _taylor_exp(x: Array, level: Array) -> Any:
    if not level:
        return np.exp(x)
    whole = np.floor(x)
    series = np.ones_like(x)
    for order in range(int(level), 0, -1):
        series = 1 + series * (x - whole) / order
    return np.where(np.isfinite(x), np.exp(whole) * series, np.exp(x))


def _integer_power(base: Array, exponent: Array) -> Any:
    """A negative exponent gives the reciprocal, rounded toward zero. Overflow wraps."""
    result = np.power(base, np.abs(exponent.astype(np.int64)))
    return np.where((exponent < 0) & (np.abs(base) != 1), 0, result)


def _power(first: Array, second: Any, swapped: bool) -> Any:
    base, exponent = (np.asarray(second), first) if swapped else (first, np.asarray(second))
    if first.dtype.kind == "i":
        return _integer_power(base, exponent)
    return np.power(base.astype(np.float64), exponent.astype(np.float64))


_EXP: Final = SingleStep("Exp", in_float64(_taylor_exp), 2)
_POWER: Final = SingleStep("Power", _power, 36)
_AXPY: Final = SingleStep("Axpy", in_float64(lambda y, x, a: y + a * x), 2)
_CLAMP_MAX: Final = SingleStep("ClampMax", lambda x, limit: np.where(x < limit, x, limit), 2)
_CLAMP_MIN: Final = SingleStep("ClampMin", lambda x, limit: np.where(x > limit, x, limit), 2)


@library_function(
    "Exp",
    conduct={"": STAGED, "reuse": Conduct("src"), "plain": ONE_INSTRUCTION},
    scratch=TEMPORARIES["exp"].tmp_size,
    cpp=CppForm(
        "math/exp",
        kernel=[
            """template <typename T, uint8_t taylorExpandLevel, bool isReuseSource = false>
            void Exp(dst, src, [tempBuffer], const uint32_t count)"""
        ],
        host={
            f"bool GetExpMaxMinTmpSize({SOURCE}, const bool reuseSource, {SIZES})": TEMPORARIES["exp"].tmp_size,
            **factor_query("Exp", TEMPORARIES["exp"]),
        },
    ),
)
def exp(
    dst: LocalTensor,
    src: LocalTensor,
    count: int,
    taylor_expand_level: int,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    """e to the whole part, times that many Taylor terms for the fraction. Level 0 is the plain instruction."""
    level = number("Exp", "taylor_expand_level", taylor_expand_level, 0, 255)
    step = _EXP._replace(instructions=6 + 3 * level) if level else _EXP
    temporaries = TEMPORARIES["exp" if level else "log"]
    apply(step, temporaries, dst, (src,), count, temp_buffer, is_reuse_source, level, cases={"plain": not level})


@library_function(
    "Power",
    conduct={
        "": Conduct("tmp", "", SAME, compares=True),
        "half": Conduct("tmp", "", EITHER, compares=True),
        "float exponents": Conduct("tmp", compares=True),
        "int": Conduct("", "", "dst=in1", waits=True, compares=True),
    },
    scratch=library_tiling.power_tmp_size,
    cpp=CppForm(
        "math/power",
        kernel=[
            f"{REUSING} Power(dst, {sources}, [tempBuffer], [const uint32_t count])"
            for sources in ("src0, src1", "src0, const T& src1", "const T& src0, src1")
        ],
        host={
            f"""void GetPowerMaxMinTmpSize(const TensorShape& baseShape, const TensorShape& exponentShape,
                const bool isInt, const uint32_t typeSize, const bool /* isReuseSource */,
                {SIZES})""": library_tiling.power_tmp_size,
            f"""void GetPowerTmpBufferFactorSize(const bool baseIsTensor, const bool exponentIsTensor,
                const bool isInt, const uint32_t typeSize, {FACTORS})""": library_tiling.power_tmp_factor,
        },
    ),
)
def power(
    dst: LocalTensor,
    src0: LocalTensor | float,
    src1: LocalTensor | float,
    count: int | None = None,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    """`src0` to the power `src1`. One of the two may be a scalar."""
    tensors = [each for each in (src0, src1) if isinstance(each, LocalTensor)]
    require(tensors, "Power needs a LocalTensor as its base or its exponent")
    dtype = common_type("Power", (*FLOATS, int32), dst, *tensors)
    count = count_of("Power", count, tensors[0])
    scalars = [dtype.convert(each) for each in (src0, src1) if not isinstance(each, LocalTensor)]
    shapes = [max(count, 2) if isinstance(each, LocalTensor) else 1 for each in (src0, src1)]
    sizes = library_tiling.power_tmp_size(shapes[0], shapes[1], dtype is int32, dtype.sizeof())
    read = [lanes(tensor, count) for tensor in tensors]
    swapped = tensors[0] is not src0
    cases = {"exponents": swapped}
    issue(_POWER, [lanes(dst, count)], read, *scalars, swapped, scratch=temp_buffer, sizes=sizes, cases=cases)


@library_function(
    "Axpy",
    conduct={"": Conduct("in1 tmp", "", "dst=in1"), "float": Conduct("dst in1", "dst in1", "dst=in1")},
    scratch=TEMPORARIES["axpy"].tmp_size,
    cpp=CppForm(
        "math/axpy",
        kernel=[
            """template <typename T, typename U, bool isReuseSource = false>
            void Axpy(dst, const LocalTensor<U>& src, const U scalar, tempBuffer, const uint32_t count)"""
        ],
        host=usual_queries("Axpy", TEMPORARIES["axpy"]),
    ),
)
def axpy(
    dst: LocalTensor,
    src: LocalTensor,
    scalar: float,
    count: int | None = None,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    """dst += src x scalar. A float32 `dst` may have a float16 `src`."""
    common_type("Axpy", FLOATS if common_type("Axpy", FLOATS, dst) is float32 else (float16,), src)
    count = count_of("Axpy", count, src)
    target, source = lanes(dst, count), lanes(src, count)
    sizes = scratch_sizes(TEMPORARIES["axpy"], count or 1, src.dtype.sizeof())
    cases = {"float": src.dtype is float32}
    issue(_AXPY, [target], [target, source], src.dtype.convert(scalar), scratch=temp_buffer, sizes=sizes, cases=cases)


@library_function(
    "ClampMax",
    conduct=ONE_INSTRUCTION,
    scratch=TEMPORARIES["clamp"].tmp_size,
    cpp=CppForm(
        "math/clamp",
        [f"{REUSING} ClampMax(dst, src, [tempBuffer], const T scalar, const uint32_t count)"],
        usual_queries("Clamp", TEMPORARIES["clamp"]),
    ),
)
def clamp_max(
    dst: LocalTensor,
    src: LocalTensor,
    scalar: float,
    count: int | None = None,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    """The smaller of x and `scalar`."""
    value = common_type(_CLAMP_MAX.name, FLOATS, dst).convert(scalar)
    apply(_CLAMP_MAX, TEMPORARIES["clamp"], dst, (src,), count, temp_buffer, is_reuse_source, value)


@library_function(
    "ClampMin",
    conduct=ONE_INSTRUCTION,
    scratch=TEMPORARIES["clamp"].tmp_size,
    cpp=CppForm("math/clamp", [f"{REUSING} ClampMin(dst, src, [tempBuffer], const T scalar, const uint32_t count)"]),
)
def clamp_min(
    dst: LocalTensor,
    src: LocalTensor,
    scalar: float,
    count: int | None = None,
    temp_buffer: LocalTensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    """The larger of x and `scalar`."""
    value = common_type(_CLAMP_MIN.name, FLOATS, dst).convert(scalar)
    apply(_CLAMP_MIN, TEMPORARIES["clamp"], dst, (src,), count, temp_buffer, is_reuse_source, value)
