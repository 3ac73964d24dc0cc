"""Run-time numbers, which are Python numbers that remember their C type on the device, and C's arithmetic on them.

The classes are tags and overload no operator, so the library computes with them as with any `int` or `float`. It is
`jit` that gives them C's arithmetic, by rewriting each operator of a kernel into a call of one of `OPERATORS`. Those
leave all other operands to Python.

There is no promotion. The result has the type of the left run-time operand, and the other operand is converted to that
type first. Each operator begins with the int32 case, which is the most common.
"""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from greenlet import getcurrent

from ascemu.emulator.block import Block
from ascemu.emulator.checks.timing_only import Skipped
from ascemu.emulator.hardware.dtypes import DataType
from ascemu.lang.pyasc.notes import note, rejected

Binary = Callable[[Any, Any], Any]

PYTHON_NUMBERS = frozenset({int, float, bool})
NUMBERS = (int, float, np.integer, np.floating, np.bool_)


class RuntimeNumber:
    """A number that only exists when the kernel runs: an argument, a loop index, a loaded value."""

    __slots__ = ()
    type_name: ClassVar[str]
    bits: ClassVar[int]

    @classmethod
    def convert(cls, value: Any) -> Any:
        """`value` as C would convert it to this type."""
        raise NotImplementedError

    @property
    def dtype(self) -> DataType:
        """The number's type."""
        return DataType(self.type_name)

    def cast(self, dtype: DataType) -> Any:
        """The number converted to `dtype`."""
        return cast(self, runtime_class(dtype.name))

    def ceildiv(self, other: Any) -> Any:
        """`(self + other - 1) / other`, which rounds up when both are positive."""
        return ceildiv(self, other)

    def logical_and(self, other: Any) -> RuntimeNumber:
        """Whether both numbers are other than zero."""
        return BITS[bool(self) and bool(other)]

    def logical_or(self, other: Any) -> RuntimeNumber:
        """Whether either number is other than zero."""
        return BITS[bool(self) or bool(other)]


class RuntimeInt(RuntimeNumber, int):
    """An integer of fixed width."""

    __slots__ = ()
    low: ClassVar[int]
    high: ClassVar[int]

    def __init_subclass__(cls, bits: int, signed: bool = True) -> None:
        cls.type_name = f"int{bits}" if signed or bits == 1 else f"uint{bits}"
        cls.bits = bits
        cls.low = -(1 << bits - 1) if signed else 0
        cls.high = cls.low + (1 << bits) - 1

    @classmethod
    def convert(cls, value: Any) -> Any:
        """Integers wrap around. Floats lose their fraction and saturate, and NaN becomes 0."""
        if isinstance(value, int):
            return cls((value - cls.low) % (1 << cls.bits) + cls.low)
        return cls(0 if value != value else max(cls.low, min(cls.high, value)))


class Bit(RuntimeInt, bits=1, signed=False):
    """The result of comparing run-time numbers: C's `bool`."""

    __slots__ = ()

    @classmethod
    def convert(cls, value: Any) -> Any:
        """Anything but zero is true."""
        return BITS[bool(value)]

    def __repr__(self) -> str:
        return repr(bool(self))


class Int8(RuntimeInt, bits=8):
    __slots__ = ()


class Int16(RuntimeInt, bits=16):
    __slots__ = ()


class Int32(RuntimeInt, bits=32):
    __slots__ = ()


class Int64(RuntimeInt, bits=64):
    __slots__ = ()


class UInt8(RuntimeInt, bits=8, signed=False):
    __slots__ = ()


class UInt16(RuntimeInt, bits=16, signed=False):
    __slots__ = ()


class UInt32(RuntimeInt, bits=32, signed=False):
    __slots__ = ()


class UInt64(RuntimeInt, bits=64, signed=False):
    __slots__ = ()


class RuntimeFloat(RuntimeNumber, float):
    """A floating-point number, rounded to its format after every operation."""

    __slots__ = ()
    _format: ClassVar[struct.Struct]

    @classmethod
    def convert(cls, value: Any) -> Any:
        """Rounds to nearest, ties to even, and overflows to infinity."""
        try:
            return cls(cls._format.unpack(cls._format.pack(float(value)))[0])
        except OverflowError:
            return cls(math.inf if value > 0 else -math.inf)


class Float16(RuntimeFloat):
    __slots__ = ()
    type_name, bits, _format = "float16", 16, struct.Struct("<e")


class Float32(RuntimeFloat):
    __slots__ = ()
    type_name, bits, _format = "float32", 32, struct.Struct("<f")


class Float64(RuntimeFloat):
    __slots__ = ()
    type_name, bits, _format = "float64", 64, struct.Struct("<d")


class BFloat16(RuntimeFloat):
    __slots__ = ()
    type_name, bits = "bfloat16", 16

    @classmethod
    def convert(cls, value: Any) -> Any:
        """Rounds to nearest, ties to even, by way of float32."""
        from ml_dtypes import bfloat16

        return cls(bfloat16(float(Float32.convert(value))))


BITS = (Bit(0), Bit(1))
RUNTIME_CLASSES: frozenset[type[Any]] = frozenset(RuntimeInt.__subclasses__() + RuntimeFloat.__subclasses__())
_BY_NAME: dict[str, type[Any]] = {cls.type_name: cls for cls in RUNTIME_CLASSES} | {"bool": Bit}


def runtime_class(type_name: str) -> type[Any]:
    """The class of run-time numbers of the type with this name, such as "float32"."""
    try:
        return _BY_NAME[type_name]
    except KeyError:
        raise TypeError(f"a scalar cannot be of type {type_name}") from None


def _count(operations: int) -> None:
    """Adds to the scalar unit's work as `cpp/source/operations.py` does. Constants cost nothing, as in C++."""
    block: Block | None = getattr(getcurrent(), "block", None)
    if block is not None:
        block.operations += operations


def iteration(index: int) -> Any:
    """The index of a run-time loop, which costs an increment, a comparison and a branch."""
    _count(3)
    return Int32(index)


def runtime(value: int | float) -> Any:
    """A Python number as a run-time one: int32, float32 or a bit."""
    if isinstance(value, bool):
        return BITS[value]
    if isinstance(value, float):
        return Float32.convert(value)
    kind = _holding(value, Int32)
    return kind(value)


def _holding(value: int, kind: type[Any]) -> type[Any]:
    """`kind`, or as in C a wider type if the constant needs one."""
    if kind.low <= value <= kind.high:
        return kind
    rejected(f"a constant that does not fit {kind.type_name}")
    for wider in (Int32, Int64, UInt64):
        if wider.bits >= kind.bits and wider.low <= value <= wider.high:
            return wider
    if kind is UInt64 and Int64.low <= value < 0:
        return kind
    raise OverflowError(f"{value} does not fit a 64-bit integer")


def cast(value: Any, kind: type[Any]) -> Any:
    """Any number as a run-time number of class `kind`."""
    source = type(value)
    if source is kind or source is Skipped:
        return value
    if source in RUNTIME_CLASSES:
        if source.bits != kind.bits and issubclass(source, int) != issubclass(kind, int):
            rejected(f"a conversion from {source.type_name} to {kind.type_name}, whose widths differ")
    elif isinstance(value, np.generic):
        value = value.item()
    if not isinstance(value, int | float):
        raise TypeError(f"{value!r} is not a number")
    return kind.convert(value)


def _common(a: Any, b: Any) -> tuple[Any, Any, Any] | None:
    """The type of an operation and both operands in it, or None if the operation is Python's."""
    if type(a) in RUNTIME_CLASSES:
        kind, other = type(a), b
    elif type(b) in RUNTIME_CLASSES:
        kind, other = type(b), a
    else:
        return None
    if not isinstance(other, NUMBERS):
        return None
    if issubclass(kind, RuntimeInt) and kind is not Bit:
        if kind.low == 0:
            rejected(f"arithmetic or a comparison in {kind.type_name}, an unsigned type")
        if type(other) is int and not (kind.low == 0 and -kind.high <= other < 0):
            kind = _holding(other, kind)
        elif type(other) is float and not other.is_integer():
            note(f"a Python float beside a run-time {kind.type_name} loses its fraction, as in pyasc; cast first")
    return kind, cast(a, kind), cast(b, kind)


def _truncating_divide(a: int, b: int) -> int:
    if b == 0:
        raise ZeroDivisionError("integer division by zero, whose result on the device is undefined")
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def _truncating_remainder(a: int, b: int) -> int:
    return a - b * _truncating_divide(a, b)


def _float_divide(a: float, b: float) -> float:
    if b != 0:
        return a / b
    return math.nan if a == 0 or a != a else math.copysign(math.inf, a) * math.copysign(1, b)


def _float_remainder(a: float, b: float) -> float:
    rejected("% on run-time floats")
    return a % b


def _shift_left(a: int, b: int) -> int:
    return a << min(b, 64)


def _general(python: Binary, on_ints: Binary, on_floats: Binary) -> Binary:
    def apply(a: Any, b: Any) -> Any:
        common = _common(a, b)
        if common is None:
            return python(a, b)
        kind, a, b = common
        _count(1)
        return kind.convert(on_ints(a, b) if issubclass(kind, int) else on_floats(a, b))

    return apply


def _ring(exact: Binary, python: Binary) -> Binary:
    """An operator on which C and Python agree as long as the result fits."""
    general = _general(python, exact, exact)

    def apply(a: Any, b: Any) -> Any:
        left, right = type(a), type(b)
        if right is Int32 or right is int:
            if left is Int32 or (left is int and right is Int32):
                result = exact(a, b)
                if -0x8000_0000 <= result <= 0x7FFF_FFFF:
                    _count(1)
                    return Int32(result)
            elif left is int:
                return exact(a, b)
        return general(a, b)

    return apply


def _division(natural: Binary, python: Binary, on_ints: Binary, on_floats: Binary) -> Binary:
    """An operator that is `natural` on positive integers."""
    general = _general(python, on_ints, on_floats)

    def apply(a: Any, b: Any) -> Any:
        if type(a) is Int32 and (type(b) is int or type(b) is Int32) and a >= 0 and b > 0:
            _count(1)
            return Int32(natural(a, b))
        return general(a, b)

    return apply


def _power(python: Binary) -> Binary:
    def apply(a: Any, b: Any) -> Any:
        result = python(a, b)
        kind = type(a) if type(a) in RUNTIME_CLASSES else type(b)
        if kind not in RUNTIME_CLASSES or not isinstance(result, int | float):
            return result
        rejected("** on a run-time number")
        return (kind if isinstance(result, int) == issubclass(kind, int) else Float32).convert(result)

    return apply


def _comparison(python: Binary) -> Binary:
    def apply(a: Any, b: Any) -> Any:
        if type(a) is Int32 and (type(b) is int or type(b) is Int32):
            _count(2)  # with its branch
            return BITS[python(a, b)]
        common = _common(a, b)
        if common is None:
            return python(a, b)
        _count(2)
        return BITS[python(common[1], common[2])]

    return apply


def _forms(name: str, make: Callable[[Binary], Binary]) -> dict[str, Binary]:
    """An operator and its in-place form, which differ for lists and arrays."""
    plain = getattr(operator, f"__{name}__")
    return {name: make(plain), f"i{name}": make(getattr(operator, f"__i{name}__"))}


OPERATORS: dict[str, Binary] = {
    **_forms("add", lambda python: _ring(operator.add, python)),
    **_forms("sub", lambda python: _ring(operator.sub, python)),
    **_forms("mul", lambda python: _ring(operator.mul, python)),
    **_forms("and", lambda python: _ring(operator.and_, python)),
    **_forms("or", lambda python: _ring(operator.or_, python)),
    **_forms("xor", lambda python: _ring(operator.xor, python)),
    **_forms("truediv", lambda python: _division(operator.floordiv, python, _truncating_divide, _float_divide)),
    **_forms("floordiv", lambda python: _division(operator.floordiv, python, _truncating_divide, _float_divide)),
    **_forms("mod", lambda python: _division(operator.mod, python, _truncating_remainder, _float_remainder)),
    **_forms("lshift", lambda python: _general(python, _shift_left, operator.lshift)),
    **_forms("rshift", lambda python: _general(python, operator.rshift, operator.rshift)),
    **_forms("pow", _power),
    **{name: _comparison(getattr(operator, name)) for name in ("eq", "ne", "lt", "le", "gt", "ge")},
}


def ceildiv(x: Any, y: Any) -> Any:
    """`(x + y - 1) // y`: the quotient of positive integers, rounded up. Works on the host too."""
    return OPERATORS["floordiv"](OPERATORS["sub"](OPERATORS["add"](x, y), 1), y)
