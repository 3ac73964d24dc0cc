"""How values enter and leave a `jit` function."""

from __future__ import annotations

import enum
import re
import types
import typing
from types import FunctionType
from typing import Any

import numpy as np

from ascemu.emulator.hardware.dtypes import DataType
from ascemu.host.structs import Struct
from ascemu.lang.pyasc.notes import RUN, note, rejected
from ascemu.lang.values.constexpr import Constant
from ascemu.lang.values.numbers import PYTHON_NUMBERS, RUNTIME_CLASSES, runtime, runtime_class

PASSABLE: set[type] = set(RUNTIME_CLASSES)
"""Classes whose objects pass between `jit` functions as they are. It grows as they are met."""

_UNSEEN = object()


class ConstantParameter:
    """A parameter annotated `ConstExpr`, and the classes that its value may have."""

    def __init__(self, function: str, name: str, classes: tuple[type, ...]) -> None:
        self.function = function
        self.name = name
        self.classes = classes

    def checked(self, value: Any) -> Any:
        """`value` unwrapped, if the annotation allows it."""
        value = Constant.unwrap(value)
        if not self.classes or isinstance(value, self.classes):
            return value
        if isinstance(value, np.generic) and isinstance(value.item(), self.classes):
            return value
        wanted = " | ".join(cls.__name__ for cls in self.classes)
        raise ConstExprError(
            f"{self.function}() needs a ConstExpr[{wanted}] for {self.name}; {value!r} is a {type(value).__name__}"
        )


class ConstExprError(TypeError, RuntimeError):
    """A ConstExpr argument has the wrong type. pyasc raises RuntimeError for that."""


def _classes(annotation: Any) -> tuple[type, ...]:
    """The classes to check a value against, or none if the annotation does not come down to classes."""
    origin = typing.get_origin(annotation)
    if origin is typing.Union or origin is types.UnionType:
        parts = [_classes(part) for part in typing.get_args(annotation)]
        return sum(parts, ()) if all(parts) else ()
    cls = origin or annotation
    return (cls,) if isinstance(cls, type) and cls is not Any else ()


def constant_parameters(function: FunctionType) -> dict[str, ConstantParameter]:
    """The ConstExpr parameters of `function`, by name."""
    found = {}
    for name, annotation in function.__annotations__.items():
        if isinstance(annotation, str):
            try:
                annotation = eval(annotation, function.__globals__)
            except (NameError, AttributeError):  # it names something local, or imported for type checkers only
                annotation = Constant if re.match(r"(\w+\.)*ConstExpr\b", annotation) else None
        origin: object = typing.get_origin(annotation) or annotation
        if name != "return" and origin is Constant:
            classes = sum((_classes(part) for part in typing.get_args(annotation)), ())
            found[name] = ConstantParameter(function.__name__, name, classes)
    return found


def constant(value: Any, parameter: ConstantParameter) -> Any:
    """The value of a ConstExpr parameter, at each call."""
    run = RUN.get()
    first = _UNSEEN if run is None else run.constants.get(parameter, _UNSEEN)
    if first is value or (type(value) is type(first) is int and value == first):
        return value
    value = parameter.checked(value)
    if type(value) in RUNTIME_CLASSES:
        if parameter.classes:
            rejected(f"a run-time number for `{parameter.name}`, a ConstExpr")
        return value
    if parameter.classes and not isinstance(value, parameter.classes):
        rejected(f"a NumPy scalar for `{parameter.name}`, a ConstExpr")
        return value.item()
    if first is _UNSEEN:
        if run is not None:
            run.constants[parameter] = value
    elif isinstance(value, int | float | str | enum.Enum | DataType) and (type(value), value) != (type(first), first):
        note(
            f"pyasc compiles {parameter.function}() once, and would use the first call's `{parameter.name}` "
            "in every call; here each call has its own"
        )
    return value


def _passed(value: Any, what: str) -> Any:
    value = Constant.unwrap(value)
    cls = type(value)
    if cls in PYTHON_NUMBERS:
        return runtime(value)
    if isinstance(value, np.number | np.bool_):
        return runtime_class(value.dtype.name).convert(value.item())
    is_ours = cls.__module__.startswith("ascemu.") and not isinstance(value, enum.Enum | DataType)
    if is_ours or isinstance(value, Struct):
        PASSABLE.add(cls)
    else:
        rejected(what.format(cls.__name__))
    return value


def argument(value: Any, name: str) -> Any:
    """The value of an ordinary parameter: Python numbers become run-time ones."""
    if type(value) is int:
        return runtime(value)
    return _passed(value, f"a value of type {{}} for `{name}`, which is not a ConstExpr")


def returned(value: Any) -> Any:
    """What a `jit` function returns: Python numbers become run-time ones."""
    cls = type(value)
    if cls in PASSABLE or value is None:
        return value
    if cls is tuple or cls is list:
        return cls(map(returned, value))
    return _passed(value, "returning a value of type {}")
