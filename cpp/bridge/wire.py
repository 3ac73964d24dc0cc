"""Values as words: Python's side of the format that `include/ascemu/wire.h` writes and reads."""

from __future__ import annotations

import enum
import functools
import re
import struct
from array import array
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ascemu.cpp.bridge import targets, tensors
from ascemu.cpp.bridge.channel import BASE
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.hardware import dtypes
from ascemu.emulator.hardware.dtypes import DataType
from ascemu.emulator.memory.tensor import NO_BUFFER
from ascemu.lang import GlobalAddress, GlobalTensor, LocalTensor, ShapeInfo, TPosition

if TYPE_CHECKING:
    from ascemu.cpp.bridge.fiber import Fiber

(END, INT, HANDLE, GLOBAL, VIEW, ENUM, RECORD, BOOL, FLOAT, SIGNED, UNSIGNED) = range(11)
(NONE, DTYPE, LIST, TEXT, BYTES, ADDRESS, FUNCTION, SHAPE, PLACED, SITE) = range(11, 21)
Words = Iterator[int]
#: What C++ expects in a reply: an enum's text, a record's text and its fields' shapes, None and the shape of a
#: sequence's elements, or None where the value's own type tells.
Shape = str | list[Any] | None
_WORD, _DOUBLE = struct.Struct("q"), struct.Struct("d")
_TENSORS_KEPT = 256
_KINDS = {"i": "int", "u": "uint", "f": "float", "b": "bfloat", "?": "int"}


class Slot(NamedTuple):
    """A C++ parameter: a pointer to `dtype`, a `dtype`, or, with neither, a struct of `size_bytes`."""

    is_pointer: bool
    dtype: DataType | None
    size_bytes: int

    @classmethod
    def of(cls, is_pointer: bool, code: int, size_bytes: int) -> Slot:
        return cls(is_pointer, dtype_of(code) if code else None, size_bytes)

    @property
    def numpy(self) -> np.dtype[Any]:
        return np.dtype(np.uint64) if self.is_pointer or self.dtype is None else self.dtype.numpy


class Function(NamedTuple):
    """A function in the child, and the one that unpacks its arguments."""

    invoker: int
    address: int
    slots: list[Slot]


@functools.cache
def dtype_of(code: int) -> DataType:
    """The type for a letter and a width; a type that is not a number counts as bytes."""
    return DataType(f"{_KINDS[chr(code >> 8)]}{code & 255}") if code else dtypes.uint8


def values(fiber: Fiber, words: Words) -> list[Any]:
    """The values up to the next END."""
    found = []
    for word in words:
        if not word & 255:
            break
        found.append(DECODERS[word & 255](fiber, word >> 8, words))
    return found


def value(fiber: Fiber, words: Words) -> Any:
    """The next value."""
    word = next(words)
    return DECODERS[word & 255](fiber, word >> 8, words)


def _bytes(fiber: Fiber, size: int, words: Words) -> bytes:
    return array("q", islice(words, (size + 7) >> 3)).tobytes()[:size]


def _global(fiber: Fiber, code: int, words: Words) -> Any:
    key = code, next(words), next(words)
    whole = fiber.global_tensors.get(key)
    if whole is None:
        site = fiber.program.site(key[2]) if key[2] else fiber.site
        whole = tensors.global_tensor(fiber, dtype_of(code & 0xFFFF), key[1], code >> 16 & 255, code >> 24, site)
        if len(fiber.global_tensors) < _TENSORS_KEPT:
            fiber.global_tensors[key] = whole
    fiber.last_global = tensors.part(whole, whole.dtype, next(words), next(words), value(fiber, words))
    return fiber.last_global


def _view(fiber: Fiber, code: int, words: Words) -> Any:
    handle, dtype = next(words), dtype_of(code)
    whole = fiber.objects[handle] if handle else LocalTensor(dtype)
    return tensors.part(whole, dtype, next(words), next(words), value(fiber, words))


def _placed(fiber: Fiber, code: int, words: Words) -> Any:
    key = code, next(words)
    whole = fiber.placed_tensors.get(key)
    if whole is None:
        position = targets.members("lang.TPosition").get(code >> 16, TPosition.GM)
        whole = tensors.placed(dtype_of(code & 0xFFFF), position, key[1] & 0xFFFF_FFFF, key[1] >> 32 & 0xFFFF_FFFF)
        if len(fiber.placed_tensors) < _TENSORS_KEPT:
            fiber.placed_tensors[key] = whole
    return tensors.part(whole, whole.dtype, next(words), next(words), value(fiber, words))


def _enum(fiber: Fiber, text: int, words: Words) -> Any:
    members, number = targets.members(fiber.program.texts[text]), next(words)
    if number not in members:
        raise UsageError(f"{number} is not a value of {members.name}")
    return members[number]


def _record(fiber: Fiber, text: int, words: Words) -> Any:
    if text < 0:  # the result of a call
        path, *keywords = fiber.program.texts[-text].split()
        return targets.with_keywords(targets.resolve(path), keywords)(*values(fiber, words))
    make, names = targets.record(fiber.program.texts[text])
    return make(**dict(zip(names, values(fiber, words), strict=True)))


def _type(fiber: Fiber, code: int, words: Words) -> Any:
    return dtype_of(code) if code else re.sub(r".*?\[(?:with )?T = (.*)\]", r"\1", value(fiber, words))


def _function(fiber: Fiber, invoker: int, words: Words) -> Any:
    address = next(words)
    return functools.partial(fiber.invoke, Function(invoker, address, [Slot.of(*s) for s in values(fiber, words)]))


DECODERS: list[Callable[[Fiber, int, Words], Any]] = [
    lambda fiber, payload, words: None,
    lambda fiber, payload, words: payload,
    lambda fiber, payload, words: fiber.objects[payload],
    _global,
    _view,
    _enum,
    _record,
    lambda fiber, payload, words: bool(payload),
    lambda fiber, payload, words: _DOUBLE.unpack(_WORD.pack(next(words)))[0],
    lambda fiber, payload, words: next(words),
    lambda fiber, payload, words: next(words) % (1 << 64),
    lambda fiber, payload, words: None,
    _type,
    lambda fiber, payload, words: values(fiber, words),
    lambda fiber, payload, words: _bytes(fiber, payload, words).decode(errors="surrogateescape"),
    _bytes,
    lambda fiber, payload, words: tensors.global_address(fiber, dtype_of(payload), next(words)),
    _function,
    lambda fiber, payload, words: ShapeInfo(*values(fiber, words)),
    _placed,
    lambda fiber, payload, words: fiber.program.site(payload),
]


def _packed(tag: int, data: bytes) -> list[int]:
    return [len(data) << 8 | tag, *array("q", data + bytes(-len(data) % 8))]


def _fields(fiber: Fiber, item: Any, text: str, shapes: list[Shape]) -> list[int]:
    names = targets.record(text)[1]
    if isinstance(item, Mapping):
        if unknown := item.keys() - {*names}:
            raise TypeError(f"{text.split()[0]} has no field {', '.join(sorted(unknown))}")
        contents = [item.get(name) for name in names]
    else:
        contents = [getattr(item, name, None) for name in names]
    return [LIST, *(word for pair in zip(contents, shapes, strict=True) for word in encode(fiber, *pair)), END]


def encode(fiber: Fiber, item: Any, shape: Shape = None) -> list[int]:
    """The words for a value that C++ will read as `shape`."""
    if item is None:
        return [NONE]
    if isinstance(shape, str) and isinstance(item, str | enum.Enum):
        item = targets.members(shape).number_of(item)
    if isinstance(item, int | np.integer | np.bool_):
        number = int(item)
        return [number << 8 | INT] if abs(number) < 1 << 55 else [SIGNED, (number + (1 << 63)) % (1 << 64) - (1 << 63)]
    if isinstance(item, float | np.generic):
        return [FLOAT, _WORD.unpack(_DOUBLE.pack(float(item)))[0]]
    if isinstance(item, bytes):
        return _packed(BYTES, item)
    if isinstance(item, str):
        return _packed(TEXT, item.encode())
    if isinstance(item, GlobalTensor):
        return [GLOBAL, BASE + item.address, 8 * (item.room if item.size_bytes is None else item.size_bytes)]
    if isinstance(item, GlobalAddress):
        return encode(fiber, 0 if item.buffer is NO_BUFFER else BASE + item.address)
    if isinstance(shape, list):
        if shape[0] is not None:
            return _fields(fiber, item, shape[0], shape[1:])
        return [LIST, *(word for one in item for word in encode(fiber, one, shape[1])), END]
    return [fiber.handle_of(item) << 8 | HANDLE]
