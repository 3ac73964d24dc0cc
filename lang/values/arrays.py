"""Typed numbers and small arrays on a core's stack."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator
from typing import Any

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware.dtypes import DataType
from ascemu.lang.values.constexpr import Constant
from ascemu.lang.values.numbers import cast, runtime_class


def _class_of(dtype: DataType) -> type[Any]:
    if not isinstance(dtype, DataType):
        raise TypeError(f"expected a type such as asc.int32, not {dtype!r}")
    return runtime_class(dtype.name)


def number(value: int | float, dtype: DataType) -> Any:
    """`value` as a run-time number of type `dtype`."""
    return cast(Constant.unwrap(value), _class_of(dtype))


class Array:
    """A C array of run-time numbers. `array` makes one."""

    def __init__(self, dtype: DataType, items: Iterable[Any]) -> None:
        self.dtype = dtype
        self._kind = _class_of(dtype)
        self._items = [None if item is None else cast(item, self._kind) for item in items]
        self.length = len(self._items)

    def __len__(self) -> int:
        return self.length

    def _checked(self, index: int) -> int:
        index = operator.index(index)
        if not 0 <= index < self.length:
            raise Fault("out-of-bounds", f"an array of {self.length} {self.dtype} has no element {index}")
        return index

    def __getitem__(self, index: int) -> Any:
        item = self._items[self._checked(index)]
        if item is None:
            message = f"element {index} of an array of {self.length} {self.dtype} is read before it is written"
            raise Fault("uninitialized", message, "give asc.array a fill_value")
        return item

    def __setitem__(self, index: int, value: int | float) -> None:
        self._items[self._checked(index)] = cast(value, self._kind)

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(self.length))

    def __repr__(self) -> str:
        return f"array({self.dtype}, {self._items})"


def array(
    dtype: DataType, length_or_values: int | Iterable[int | float], fill_value: int | float | None = None
) -> Array:
    """An array of the given values, or of a length whose elements start as `fill_value`."""
    if isinstance(length_or_values, Iterable):
        if fill_value is not None:
            raise ValueError("an array takes its values or a fill_value, not both")
        items: list[Any] = list(length_or_values)
    else:
        items = [fill_value] * operator.index(length_or_values)
    if not items:
        raise ValueError("an array needs at least one element")
    return Array(dtype, items)
