"""Turns the result of a call, or the arguments of a C++ function, into words."""

import enum
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ascemu.cpp.bridge import targets, wire
from ascemu.cpp.bridge.channel import BASE
from ascemu.cpp.bridge.handles import HandleTable
from ascemu.cpp.bridge.wire import BYTES, END, GLOBAL, HANDLE, INT, LIST, NONE, SIGNED, TEXT, Shape
from ascemu.emulator.memory.tensor import NO_BUFFER
from ascemu.lang import GlobalAddress, GlobalTensor


def _fields(objects: HandleTable, item: Any, text: str, shapes: list[Shape]) -> list[int]:
    names = targets.field_names(text)
    if isinstance(item, Mapping):
        if unknown := item.keys() - {*names}:
            raise TypeError(f"{text.split()[0]} has no field {', '.join(sorted(unknown))}")
        contents = [item.get(name) for name in names]
    else:
        contents = [getattr(item, name, None) for name in names]
    return [LIST, *(word for pair in zip(contents, shapes, strict=True) for word in encode(objects, *pair)), END]


def encode(objects: HandleTable, item: Any, shape: Shape = None) -> list[int]:
    """The words for a value that C++ will read as `shape`."""
    if item is None:
        return [NONE]
    if isinstance(shape, str) and isinstance(item, str | enum.Enum):
        item = targets.members(shape).number_of(item)
    if isinstance(item, int | np.integer | np.bool_):
        number = int(item)
        return [number << 8 | INT] if abs(number) < 1 << 55 else [SIGNED, (number + (1 << 63)) % (1 << 64) - (1 << 63)]
    if isinstance(item, float | np.generic):
        return wire.real(float(item))
    if isinstance(item, bytes):
        return wire.packed(BYTES, item)
    if isinstance(item, str):
        return wire.packed(TEXT, item.encode())
    if isinstance(item, GlobalTensor):
        return [GLOBAL, BASE + item.address, 8 * (item.room if item.size_bytes is None else item.size_bytes)]
    if isinstance(item, GlobalAddress):
        return encode(objects, 0 if item.buffer is NO_BUFFER else BASE + item.address)
    if isinstance(shape, list):
        if shape[0] is not None:
            return _fields(objects, item, shape[0], shape[1:])
        return [LIST, *(word for one in item for word in encode(objects, one, shape[1])), END]
    return [objects.handle_of(item) << 8 | HANDLE]


def reply(objects: HandleTable, result: Any, shapes: Sequence[Shape]) -> list[int]:
    """The words for a call's result, which is a tuple if C++ expects several values."""
    results = result if len(shapes) > 1 else [result][: len(shapes)]
    return [word for pair in zip(results, shapes, strict=True) for word in encode(objects, *pair)]
