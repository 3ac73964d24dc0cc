"""Says which argument of a kernel's call is of the wrong kind. Python does not check them as a C++ compiler would."""

import inspect
import numbers
import typing
from enum import Enum
from types import FrameType, UnionType
from typing import Any, Final

import numpy as np

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import AscemuError, Fault, blamers
from ascemu.emulator.hardware.dtypes import DataType

_NAMES: Final = {
    "BaseTensor": "a tensor",
    "DataType": "an element type",
    "GlobalAddress": "a pointer into GM",
    "bool": "True or False",
    "float": "a number",
    "int": "a whole number",
    "ndarray": "a NumPy array",
}
_TENSORS: Final = ("BaseTensor", "GlobalTensor", "LocalTensor")
# How to get a tensor from the things that are mistaken for one.
_TO_TENSOR: Final = {
    "GlobalAddress": "bind a GlobalTensor to the pointer with set_global_buffer",
    "GlobalTensor": "copy it to a LocalTensor with data_copy first",
    "TBuf": "take a tensor from it with get(dtype)",
    "TQue": "take a tensor from it with alloc_tensor(dtype) or deque(dtype)",
    "TQueBind": "take a tensor from it with alloc_tensor(dtype) or deque(dtype)",
    "ndarray": "pass the array to the launch, and bind a GlobalTensor to that argument",
}


def _options(annotation: Any) -> tuple[Any, ...]:
    union = isinstance(annotation, UnionType) or typing.get_origin(annotation) is typing.Union
    return typing.get_args(annotation) if union else (annotation,)


def _noun(kind: Any) -> str:
    name = getattr(kind, "__name__", str(kind))
    return _NAMES.get(name) or f"{'an' if name[0] in 'AEIOaeio' else 'a'} {name}"


def described(value: object) -> str:
    """A value in a few words."""
    if isinstance(value, Enum):
        return f"{type(value).__name__}.{value.name}"
    if isinstance(value, type):
        return "the class " + f"{value.__module__}.{value.__name__}".removeprefix("builtins.")
    if isinstance(value, numbers.Number) and not isinstance(value, bool):
        return f"the {'number' if isinstance(value, numbers.Integral) else 'float'} {value}"
    if isinstance(value, DataType):
        return f"the type {value}"
    return repr(value) if value is None or isinstance(value, str | bool) else _noun(type(value))


def mismatch(call: str, parameter: str, wanted: Any, value: object) -> Fault:
    """The fault of giving `value` where a class, or one of a union of them, is `wanted`."""
    kinds = [kind for kind in _options(wanted) if kind is not type(None)]
    repair = ""
    if DataType in kinds:
        repair = "name a type of the language, such as asc.float32, or use a tensor's dtype"
    elif any(getattr(kind, "__name__", "") in _TENSORS for kind in kinds):
        repair = _TO_TENSOR.get(type(value).__name__, "")
    elif type(value).__name__ in _TENSORS and (int in kinds or float in kinds):
        repair = "t[i] is a view; read an element with t.get_value(i)"
    elif int in kinds and isinstance(value, float | np.floating):
        repair = "divide with //, or convert it"
    needs = " or ".join(map(_noun, kinds))
    return Fault("bad-argument", f"{call} needs {needs} for {parameter}, not {described(value)}", repair)


def _suits(value: object, kind: Any) -> bool:
    if kind in (int, bool, float) or (isinstance(kind, type) and issubclass(kind, Enum)):
        return isinstance(value, (numbers.Real if kind is float else numbers.Integral, np.bool_))
    return kind is Any or typing.get_origin(kind) is not None or not isinstance(kind, type) or isinstance(value, kind)


def _in_frame(frame: FrameType) -> Fault | None:
    code, values = frame.f_code, frame.f_locals
    function = getattr(type(values["self"]), code.co_name, None) if "self" in values else None
    function = inspect.unwrap(function or frame.f_globals.get(code.co_name) or _in_frame)
    if getattr(function, "__code__", None) is not code:
        return None
    try:
        hints = typing.get_type_hints(function)
    except NameError:  # it names a class that only type checkers import
        return None
    for name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]:
        if name in hints and name in values and not any(_suits(values[name], kind) for kind in _options(hints[name])):
            call = type(values["self"]).__name__ if code.co_name == "__init__" else code.co_name
            return mismatch(call, name, hints[name], values[name])
    return None


def _blame(error: BaseException) -> Fault | None:
    """If the library failed because a kernel gave it an argument that its annotation rules out, the fault of that."""
    if isinstance(error, AscemuError) or not isinstance(error, AttributeError | KeyError | TypeError | ValueError):
        return None
    called: list[FrameType] = []
    traceback = error.__traceback__
    while traceback is not None:
        frame, traceback = traceback.tb_frame, traceback.tb_next
        called = [*called, frame] if sites.is_internal(frame.f_code.co_filename) else []
    public = (frame for frame in called if frame.f_code.co_name[0] != "_" or frame.f_code.co_name == "__init__")
    fault = next(filter(None, map(_in_frame, public)), None)
    if fault is not None:
        fault.site = sites.raised_at(error.__traceback__)
    return fault


blamers.append(_blame)
