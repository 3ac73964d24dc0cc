"""pyasc's `Struct`, `Field` and `StructField`, and the copy of a struct that a kernel works on."""

from __future__ import annotations

import copy
import functools
import struct
from typing import Any, TypeVar

from ascemu.emulator.hardware.dtypes import Array, DataType, int1
from ascemu.host import structs
from ascemu.host.structs import REQUIRED
from ascemu.lang.values.numbers import cast, runtime_class

__all__ = ["Field", "Struct", "StructField"]

_S = TypeVar("_S", bound=structs.Struct)

Struct = structs.Struct


class Field(structs.Field):
    """A number in a `Struct`. Without a default, the host must give it a value.

    `name` and `enum` are what the member and its enumeration are called in C++.
    """

    def __init__(
        self, dtype: DataType, default: Any = REQUIRED, name: str | None = None, enum: str | None = None
    ) -> None:
        if not isinstance(dtype, DataType):
            raise TypeError(f"a Field takes a type such as asc.int32, not {dtype!r}; StructField nests a Struct")
        if dtype is not int1 and (dtype.is_void() or dtype.bits < 8):
            raise TypeError(f"a Field cannot be of type {dtype}")
        super().__init__(bool if dtype is int1 else dtype.numpy, default, name)
        self.dtype = dtype
        self.enum_name = enum

    def convert(self, value: Any) -> Any:
        """Integers wrap around, as pyasc's do."""
        if self.item_dtype.kind in "iu" and hasattr(value, "__index__"):
            return self.dtype.convert(value)
        return super().convert(value)


class StructField(structs.Field):
    """A `Struct` inside another."""

    def __init__(self, struct_cls: type[structs.Struct], default: Any = None, name: str | None = None) -> None:
        if not (isinstance(struct_cls, type) and issubclass(struct_cls, structs.Struct)):
            raise TypeError(f"a StructField takes a subclass of Struct, not {struct_cls!r}")
        super().__init__(struct_cls, default, name)
        self.struct_cls = struct_cls


class _KernelField(structs.Field):
    """A field as a kernel sees it: it gives run-time numbers, and converts what it is given as C does."""

    def __init__(self, field: structs.Field) -> None:
        vars(self).update(vars(field))
        if self.default is REQUIRED:
            self.default = None
        if self.struct_class is None:
            self._kind = runtime_class(self.item_dtype.name)
            code = self.item_dtype.char
            self._unpack = struct.Struct(code).unpack_from if code in "?bBhHiIlLqQefd" else None

    def load(self, data: Array, offset: int) -> Any:
        if self.struct_class is not None:
            return kernel_class(self.struct_class)._over(data[offset : offset + self.item_dtype.itemsize])
        return self._kind(super().load(data, offset) if self._unpack is None else self._unpack(data.data, offset)[0])

    def convert(self, value: Any) -> Any:
        number = cast(value, self._kind)
        return int(number) if isinstance(number, int) else float(number)


@functools.cache
def _kernel_class(cls: Any) -> Any:
    if any(isinstance(field, _KernelField) for field in cls.struct_fields.values()):
        return cls
    result: Any = type(cls.__name__, (cls,), {"__module__": cls.__module__, "__qualname__": cls.__qualname__})
    result.struct_fields = {name: _KernelField(field) for name, field in cls.struct_fields.items()}
    for name, field in result.struct_fields.items():
        setattr(result, name, field)
    return result


def kernel_class(cls: type[_S]) -> type[_S]:
    """The subclass of a struct whose fields are run-time numbers."""
    result: type[_S] = _kernel_class(cls)  # type: ignore[arg-type]
    return result


def kernel_copy(value: _S) -> _S:
    """A block's own copy of a struct argument."""
    private = copy.copy(value)
    private.__class__ = kernel_class(type(value))
    return private
