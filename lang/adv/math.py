"""Element-wise functions that are single steps. Each computes in float64 and rounds once."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, Final, Protocol

import numpy as np

from ascemu.emulator.hardware.dtypes import Array, DataType, bfloat16, float16, float32, int16, int32, uint16
from ascemu.host import library_tiling
from ascemu.host.library_tiling.elementwise import overwrites_source
from ascemu.lang.adv._checks import FLOATS, common_type, count_of, number, require, vector_function
from ascemu.lang.adv._lanes import lanes
from ascemu.lang.adv._step import SingleStep, issue
from ascemu.lang.memory.tensor import LocalTensor

_LARGEST_ANGLE: Final = 65504

scratch_sizes: Final = lru_cache(maxsize=1024)(library_tiling.tmp_size)


class Unary(Protocol):
    def __call__(
        self,
        dst: LocalTensor,
        src: LocalTensor,
        count: int | None = None,
        temp_buffer: LocalTensor | None = None,
        is_reuse_source: bool = False,
    ) -> None: ...


class Binary(Protocol):
    def __call__(
        self,
        dst: LocalTensor,
        src0: LocalTensor,
        src1: LocalTensor,
        count: int | None = None,
        temp_buffer: LocalTensor | None = None,
        is_reuse_source: bool = False,
    ) -> None: ...


def _widened(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *values: function(*[np.asarray(value, np.float64) for value in values])


def _apply(
    step: SingleStep,
    sizing: str,
    dst: LocalTensor,
    sources: tuple[LocalTensor, ...],
    count: int | None,
    scratch: LocalTensor | None,
    reuse_source: bool,
    *scalars: Any,
    types: tuple[DataType, ...] = FLOATS,
) -> None:
    size = common_type(step.name, types, dst, *sources).sizeof()
    count = count_of(step.name, count, sources[0])
    read, reuse = [lanes(source, count) for source in sources], reuse_source and overwrites_source(sizing, size)
    issue(
        step,
        [lanes(dst, count)],
        read,
        *scalars,
        scratch=scratch,
        sizes=scratch_sizes(sizing, count or 1, size, reuse_source),
        spoilt=read if reuse else (),
        cases={"reuse": reuse, "plain": sizing == "log"},
    )


def _unary(name: str, function: Callable[[Array], Any], instructions: int) -> Unary:
    step, sizing = SingleStep(name, _widened(function), instructions), name.lower()

    def call(
        dst: LocalTensor,
        src: LocalTensor,
        count: int | None = None,
        temp_buffer: LocalTensor | None = None,
        is_reuse_source: bool = False,
    ) -> None:
        _apply(step, sizing, dst, (src,), count, temp_buffer, is_reuse_source)

    call.__name__ = call.__qualname__ = sizing
    return vector_function(call)


def _binary(name: str, function: Callable[..., Any], instructions: int, types: tuple[DataType, ...] = FLOATS) -> Binary:
    step, sizing = SingleStep(name, _widened(function) if float32 in types else function, instructions), name.lower()

    def call(
        dst: LocalTensor,
        src0: LocalTensor,
        src1: LocalTensor,
        count: int | None = None,
        temp_buffer: LocalTensor | None = None,
        is_reuse_source: bool = False,
    ) -> None:
        _apply(step, sizing, dst, (src0, src1), count, temp_buffer, is_reuse_source, types=types)

    call.__name__ = call.__qualname__ = sizing
    return vector_function(call)


def _each(function: Callable[[float], float]) -> Callable[[Array], Array]:
    return lambda x: np.fromiter(map(function, x.tolist()), np.float64, x.size)


def _lgamma(x: float) -> float:
    return math.inf if x <= 0 and x % 1 == 0 else math.lgamma(x)


def _of_angle(function: Callable[[Array], Array]) -> Callable[[Array], Array]:
    """The hardware's range reduction holds only so far, and beyond it the result is invalid."""
    return lambda x: np.where(np.abs(x) <= _LARGEST_ANGLE, function(x), np.nan)


def _swish(x: Array, beta: Any = 1.0) -> Any:
    return x / (1 + np.exp(-beta * x))


def _tanh_gelu(x: Array) -> Any:
    return x / (1 + np.exp(-math.sqrt(8 / math.pi) * (x + 0.044715 * x**3)))


acos = _unary("Acos", np.arccos, 40)
acosh = _unary("Acosh", np.arccosh, 6)
asin = _unary("Asin", np.arcsin, 38)
asinh = _unary("Asinh", np.arcsinh, 20)
atan = _unary("Atan", np.arctan, 70)
atanh = _unary("Atanh", np.arctanh, 7)
ceil = _unary("Ceil", np.ceil, 1)
cos = _unary("Cos", _of_angle(np.cos), 34)
cosh = _unary("Cosh", np.cosh, 7)
erf = _unary("Erf", _each(math.erf), 26)
erfc = _unary("Erfc", _each(math.erfc), 48)
floor = _unary("Floor", np.floor, 1)
frac = _unary("Frac", lambda x: x - np.trunc(x), 2)
lgamma = _unary("Lgamma", _each(_lgamma), 150)
log = _unary("Log", np.log, 2)
log2 = _unary("Log2", np.log2, 3)
log10 = _unary("Log10", np.log10, 3)
round = _unary("Round", np.rint, 1)
sign = _unary("Sign", lambda x: (x > 0) * 1.0 - (x < 0), 7)
silu = _unary("Silu", _swish, 6)
sin = _unary("Sin", _of_angle(np.sin), 30)
sinh = _unary("Sinh", np.sinh, 7)
tan = _unary("Tan", _of_angle(np.tan), 34)
trunc = _unary("Trunc", np.trunc, 1)

fmod = _binary("Fmod", np.fmod, 5)
geglu = _binary("GeGLU", lambda a, b: a * _tanh_gelu(b), 11)
reglu = _binary("ReGlu", lambda a, b: a * np.maximum(b, 0), 2, (float16, bfloat16, float32))
xor = _binary("Xor", np.bitwise_xor, 4, (int16, uint16))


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


_EXP: Final = SingleStep("Exp", _widened(_taylor_exp), 2)
_POWER: Final = SingleStep("Power", _power, 36)
_AXPY: Final = SingleStep("Axpy", _widened(lambda y, x, a: y + a * x), 2)
_CLAMP_MAX: Final = SingleStep("ClampMax", lambda x, limit: np.where(x < limit, x, limit), 2)
_CLAMP_MIN: Final = SingleStep("ClampMin", lambda x, limit: np.where(x > limit, x, limit), 2)
_SWISH: Final = SingleStep("Swish", _widened(_swish), 6)
_SWIGLU: Final = SingleStep("SwiGLU", _widened(lambda a, b, beta: a * _swish(b, beta)), 7)


@vector_function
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
    _apply(step, "exp" if level else "log", dst, (src,), count, temp_buffer, is_reuse_source, level)


@vector_function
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


@vector_function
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
    sizes = scratch_sizes("axpy", count or 1, src.dtype.sizeof())
    cases = {"float": src.dtype is float32}
    issue(_AXPY, [target], [target, source], src.dtype.convert(scalar), scratch=temp_buffer, sizes=sizes, cases=cases)


def _with_scalar(step: SingleStep, sizing: str) -> Callable[..., None]:
    def call(
        dst: LocalTensor,
        src: LocalTensor,
        scalar: float,
        count: int | None = None,
        temp_buffer: LocalTensor | None = None,
        is_reuse_source: bool = False,
    ) -> None:
        value = common_type(step.name, FLOATS, dst).convert(scalar)
        _apply(step, sizing, dst, (src,), count, temp_buffer, is_reuse_source, value)

    call.__name__ = call.__qualname__ = step.name
    return vector_function(call)


clamp_max = _with_scalar(_CLAMP_MAX, "clamp")
clamp_min = _with_scalar(_CLAMP_MIN, "clamp")
swish = _with_scalar(_SWISH, "swish")


@vector_function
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
    _apply(_SWIGLU, "swiglu", dst, (src0, src1), count, temp_buffer, is_reuse_source, float32.convert(beta))


def _polynomial_gelu(x: Array) -> Any:
    curve = 0.5 - 0.1444 * (np.minimum(np.abs(0.7071 * x), 1.769) - 1.769) ** 2
    return x * (0.5 + np.where(x < 0, -curve, curve))


def _gelu_like(name: str, function: Callable[[Array], Any], instructions: int) -> Callable[..., None]:
    def call(
        dst: LocalTensor,
        src: LocalTensor,
        count: int | None = None,
        temp_buffer: LocalTensor | None = None,
        high_precision: bool = False,
        high_performance: bool = False,
    ) -> None:
        """The two options change only the cost: the first adds two casts to float16, the second saves a step."""
        casts = 2 * (high_precision and common_type(name, FLOATS, dst) is float16)
        costed = step._replace(instructions=instructions + casts - high_performance)
        _apply(costed, "gelu", dst, (src,), count, temp_buffer, False)

    step = SingleStep(name, _widened(function), instructions)
    call.__name__ = call.__qualname__ = name
    return vector_function(call)


faster_gelu = _gelu_like("FasterGelu", lambda x: _swish(x, 1.702), 9)
faster_gelu_v2 = _gelu_like("FasterGeluV2", _polynomial_gelu, 13)
