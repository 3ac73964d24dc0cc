"""Values as words: Python's side of the format that `include/ascemu/wire.h` writes and reads."""

from __future__ import annotations

import functools
import re
import struct
from array import array
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ascemu.cpp import tensors
from ascemu.cpp.child import BASE
from ascemu.cpp.declarations import Class, Enumeration, Struct
from ascemu.cpp.signature import IDENTIFIER, snake
from ascemu.emulator import dtypes
from ascemu.emulator.dtypes import DataType
from ascemu.emulator.errors import UsageError
from ascemu.emulator.tensor import NO_BUFFER
from ascemu.lang import DataFormat, GlobalAddress, GlobalTensor, LocalTensor, ShapeInfo

if TYPE_CHECKING:
    from ascemu.cpp.fiber import Fiber

(END, INT, HANDLE, GLOBAL, VIEW, ENUM, STRUCT, BOOL, FLOAT) = range(9)
(SIGNED, UNSIGNED, NONE, DTYPE, LIST, TEXT, BYTES, ADDRESS, FUNCTION, SHAPE) = range(9, 19)
Words = Iterator[int]
_WORD, _DOUBLE = struct.Struct("q"), struct.Struct("d")
_TENSORS_KEPT = 256
_KINDS = {"i": "int", "u": "uint", "f": "float", "b": "bfloat", "?": "int"}


class Slot(NamedTuple):
    """A C++ parameter: a pointer to `dtype`, a `dtype`, or, with neither, a struct of `size_bytes`."""

    is_pointer: bool
    dtype: DataType | None
    size_bytes: int


class Entry(NamedTuple):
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
    return array("q", [next(words) for _ in range(0, size, 8)]).tobytes()[:size]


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


def _shape(fiber: Fiber, _: int, words: Words) -> ShapeInfo:
    shape, original, data_format = values(fiber, words)
    return ShapeInfo(shape, original, DataFormat(data_format))


def _enum(fiber: Fiber, number: int, words: Words) -> Any:
    declared: Any = fiber.declared[number]
    member = next(words)
    if member not in declared.values:
        raise UsageError(f"{member} is not a value of {declared.names[0]}")
    return declared.values[member]


def _struct(fiber: Fiber, number: int, words: Words) -> Any:
    declared: Any = fiber.declared[number]
    return declared.make(**dict(zip(declared.keywords, values(fiber, words), strict=True)))


def _type(fiber: Fiber, code: int, words: Words) -> Any:
    if code:
        return dtype_of(code)
    return re.sub(r".*?T = (.*)\]", r"\1", value(fiber, words))


def _function(fiber: Fiber, _: int, words: Words) -> Any:
    invoker, address = next(words), next(words)
    slots = [
        Slot(is_pointer, dtype_of(code) if code else None, size) for is_pointer, code, size in values(fiber, words)
    ]
    return functools.partial(fiber.invoke, Entry(invoker, address, slots))


DECODERS: list[Callable[[Fiber, int, Words], Any]] = [
    lambda fiber, payload, words: None,
    lambda fiber, payload, words: payload,
    lambda fiber, payload, words: fiber.objects[payload],
    _global,
    _view,
    _enum,
    _struct,
    lambda fiber, payload, words: bool(payload),
    lambda fiber, payload, words: _DOUBLE.unpack(_WORD.pack(next(words)))[0],
    lambda fiber, payload, words: next(words),
    lambda fiber, payload, words: next(words) % (1 << 64),
    lambda fiber, payload, words: None,
    _type,
    lambda fiber, payload, words: values(fiber, words),
    lambda fiber, payload, words: _bytes(fiber, payload, words).decode(errors="replace"),
    _bytes,
    lambda fiber, payload, words: tensors.global_address(fiber, dtype_of(payload), next(words)),
    _function,
    _shape,
]


def _packed(tag: int, data: bytes) -> list[int]:
    return [len(data) << 8 | tag, *array("q", data + bytes(-len(data) % 8))]


def _fields(fiber: Fiber, item: Any, declared: Struct) -> list[int]:
    given = item if isinstance(item, Mapping) else None
    if given and (unknown := given.keys() - {n for f in declared.fields for n in (f.name, snake(f.name))}):
        raise TypeError(f"{declared.name} has no field {', '.join(sorted(unknown))}")
    read: Any = given.get if given is not None else functools.partial(getattr, item)
    words = [LIST]
    for field in declared.fields:
        content = read(snake(field.name), read(field.name, None))
        if field.extent and content is not None:
            words += [LIST, *(word for one in content for word in encode(fiber, one, field.type)), END]
        else:
            words += encode(fiber, content, field.type)
    return [*words, END]


def _declared(fiber: Fiber, type_text: str) -> Struct | Enumeration | Class | None:
    """The declaration that a type such as `const ge::Shape&` names."""
    *scopes, name = [word for word in IDENTIFIER.findall(type_text.partition("<")[0]) if word != "const"] or [""]
    found = [d for d in fiber.program.registry.by_name.get(name, ()) if isinstance(d, Struct | Enumeration | Class)]
    return max(found, key=lambda d: d.namespace.endswith("::".join(scopes)), default=None)


def encode(fiber: Fiber, item: Any, type_text: str = "") -> list[int]:
    """The words for a value that C++ will read as `type_text`."""
    if item is None:
        return [NONE]
    if isinstance(item, int | np.integer | np.bool_):
        number = int(item)
        return [number << 8 | INT] if abs(number) < 1 << 55 else [SIGNED, (number + (1 << 63)) % (1 << 64) - (1 << 63)]
    if isinstance(item, float | np.generic):
        return [FLOAT, _WORD.unpack(_DOUBLE.pack(float(item)))[0]]
    if isinstance(item, bytes):
        return _packed(BYTES, item)
    if isinstance(item, GlobalTensor):
        return [GLOBAL, BASE + item.address, 8 * (item.room if item.size_bytes is None else item.size_bytes)]
    if isinstance(item, GlobalAddress):
        return encode(fiber, 0 if item.buffer is NO_BUFFER else BASE + item.address)
    declared = _declared(fiber, type_text)
    if isinstance(declared, Struct):
        return _fields(fiber, item, declared)
    if isinstance(declared, Enumeration):
        return encode(fiber, next(number for number, member in declared.members.values() if member == item))
    if isinstance(item, str):
        return _packed(TEXT, item.encode())
    if declared is None and isinstance(item, list | tuple | np.ndarray):
        return [LIST, *(word for one in item for word in encode(fiber, one)), END]
    return [fiber.handle_of(item) << 8 | HANDLE]
