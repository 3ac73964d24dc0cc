"""The format in which values cross the bridge, as `include/ascemu/wire.h` writes and reads it.

A value is one or more 64-bit words. The low byte of the first is a tag, which says what kind of value it is, and
the rest of that word is the payload. This module reads the plain values, which need no knowledge of a kernel.
"""

from __future__ import annotations

import functools
import struct
from array import array
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ascemu.emulator.hardware import dtypes
from ascemu.emulator.hardware.dtypes import DataType

(END, INT, HANDLE, GLOBAL, VIEW, ENUM, RECORD, BOOL, FLOAT, SIGNED, UNSIGNED) = range(11)
(NONE, DTYPE, LIST, TEXT, BYTES, ADDRESS, FUNCTION, SHAPE, PLACED, SITE) = range(11, 21)
Words = Iterator[int]
#: What C++ expects in a reply: an enum's text, a record's text and its fields' shapes, None and the shape of a
#: sequence's elements, or None where the value's own type tells.
Shape = str | list[Any] | None
_WORD, _DOUBLE = struct.Struct("q"), struct.Struct("d")
_KINDS = {"i": "int", "u": "uint", "f": "float", "b": "bfloat", "?": "int"}


class CParameter(NamedTuple):
    """A C++ parameter: a pointer to `dtype`, a `dtype`, or, with neither, a struct of `size_bytes`."""

    is_pointer: bool
    dtype: DataType | None
    size_bytes: int

    @classmethod
    def of(cls, is_pointer: bool, code: int, size_bytes: int) -> CParameter:
        return cls(is_pointer, dtype_of(code) if code else None, size_bytes)

    @property
    def numpy(self) -> np.dtype[Any]:
        return np.dtype(np.uint64) if self.is_pointer or self.dtype is None else self.dtype.numpy


class RemoteFunction(NamedTuple):
    """A function in the child, and the one that unpacks its arguments."""

    invoker: int
    address: int
    slots: list[CParameter]


@functools.cache
def dtype_of(code: int) -> DataType:
    """The type for a letter and a width; a type that is not a number counts as bytes."""
    return DataType(f"{_KINDS[chr(code >> 8)]}{code & 255}") if code else dtypes.uint8


def packed(tag: int, data: bytes) -> list[int]:
    """The words for a text or for bytes."""
    return [len(data) << 8 | tag, *array("q", data + bytes(-len(data) % 8))]


def real(number: float) -> list[int]:
    """The words for a floating-point number."""
    return [FLOAT, _WORD.unpack(_DOUBLE.pack(number))[0]]


def plain_values(words: Words) -> list[Any]:
    """The plain values up to the next END."""
    found = []
    for word in words:
        if word & 255 == END:
            break
        found.append(plain_value(word, words))
    return found


def plain_value(word: int, words: Words) -> Any:
    """The plain value that begins with `word`, and goes on in `words`."""
    tag, payload = word & 255, word >> 8
    if tag == INT:
        return payload
    if tag == FLOAT:
        return _DOUBLE.unpack(_WORD.pack(next(words)))[0]
    if tag in (TEXT, BYTES):
        data = array("q", islice(words, (payload + 7) >> 3)).tobytes()[:payload]
        return data if tag == BYTES else data.decode(errors="surrogateescape")
    if tag == LIST:
        return plain_values(words)
    if tag == BOOL:
        return bool(payload)
    if tag == SIGNED:
        return next(words)
    if tag == UNSIGNED:
        return next(words) % (1 << 64)
    if tag == FUNCTION:
        return RemoteFunction(payload, next(words), [CParameter.of(*slot) for slot in plain_values(words)])
    if tag == NONE:
        return None
    raise ValueError(f"the tag {tag} does not begin a plain value")
