"""Run-time numbers: Python numbers that remember the C type they have on the device.

The classes are tags and overload no operator, so the library computes with them as with any
`int` or `float`. It is `jit` that gives them C's arithmetic, by rewriting the kernel's operators.
"""

from __future__ import annotations

import math
import struct
from typing import Any, ClassVar

from ascemu.emulator.hardware.dtypes import DataType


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
        from ascemu.lang.syntax.arithmetic import cast

        return cast(self, runtime_class(dtype.name))

    def ceildiv(self, other: Any) -> Any:
        """`(self + other - 1) / other`, which rounds up when both are positive."""
        from ascemu.lang.syntax.arithmetic import ceildiv

        return ceildiv(self, other)

    def logical_and(self, other: Any) -> Bit:
        """Whether both numbers are other than zero."""
        return BITS[bool(self) and bool(other)]

    def logical_or(self, other: Any) -> Bit:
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
