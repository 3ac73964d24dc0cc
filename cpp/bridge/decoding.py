"""Turns the words of a call into its arguments: tensors, enums, records, and the objects behind handles.

Every argument of every C++ call passes through here, so the module is compiled, and the commonest tags come first.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from ascemu.cpp.bridge import targets, tensors, wire
from ascemu.cpp.bridge.handles import HandleTable
from ascemu.cpp.bridge.process import CppProcess
from ascemu.cpp.bridge.wire import (
    ADDRESS,
    BOOL,
    DTYPE,
    END,
    ENUM,
    FUNCTION,
    GLOBAL,
    HANDLE,
    INT,
    LIST,
    NONE,
    PLACED,
    RECORD,
    SHAPE,
    SITE,
    VIEW,
    Words,
    dtype_of,
)
from ascemu.emulator.block import Block
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.hardware.dtypes import DataType
from ascemu.emulator.memory.tensor import Tensor
from ascemu.lang.enums import TPosition
from ascemu.lang.memory.tensor import LocalTensor, ShapeInfo, view_of

_TENSORS_KEPT = 256


def called(target: Callable[..., Any], arguments: list[Any], keywords: tuple[str, ...]) -> Any:
    """Call `target`, passing the last arguments under these keywords."""
    if not keywords:
        return target(*arguments)
    first = len(arguments) - len(keywords)
    named = {}
    for index in range(len(keywords)):
        named[keywords[index]] = arguments[first + index]
    return target(*arguments[:first], **named)


class Decoder:
    """Decodes for one thread of C++. `invoke` calls a C++ function that arrives as an argument."""

    def __init__(
        self, process: CppProcess, block: Block | None, objects: HandleTable, invoke: Callable[..., Any]
    ) -> None:
        self._process = process
        self._block = block
        self._objects = objects
        self._invoke = invoke
        self._enums = process.enums
        self._records = process.records
        self._global_tensors: dict[tuple[int, int, int], Tensor] = {}
        self._placed_tensors: dict[tuple[int, int], Tensor] = {}
        #: The tensor in GM that was last named. A block that comes to new addresses is making progress.
        self.last_global: Tensor | None = None

    def values(self, words: Words) -> list[Any]:
        """The values up to the next END."""
        found = []
        for word in words:
            tag = word & 255
            if tag == INT:
                found.append(word >> 8)
            elif tag == END:
                break
            else:
                found.append(self.value(word, words))
        return found

    def value(self, word: int, words: Words) -> Any:
        """The value that begins with `word`, and goes on in `words`."""
        tag, payload = word & 255, word >> 8
        if tag == HANDLE:
            return self._objects[payload]
        if tag == BOOL:
            return payload != 0
        if tag == ENUM:
            return self._member(payload, next(words))
        if tag == VIEW:
            handle, dtype = next(words), dtype_of(payload)
            return self._part(self._objects[handle] if handle else LocalTensor(dtype), dtype, words)
        if tag == GLOBAL:
            return self._global(payload, words)
        if tag == DTYPE:
            return dtype_of(payload) if payload else _type_name(self.value(next(words), words))
        if tag == RECORD:
            return self._record(payload, words)
        if tag == PLACED:
            return self._placed(payload, words)
        if tag == LIST:
            return self.values(words)
        if tag == SHAPE:
            return ShapeInfo(*self.values(words))
        if tag == ADDRESS:
            return tensors.global_address(self._process, dtype_of(payload), next(words))
        if tag == SITE:
            return self._process.site(payload)
        plain = wire.plain_value(word, words)
        return partial(self._invoke, plain) if tag == FUNCTION else plain

    def _part(self, whole: Tensor, dtype: DataType, words: Words) -> Tensor:
        """What slicing, casting, sizing and shaping a tensor in C++ have made of it."""
        offset_bits, length_bits, shape = next(words), next(words), next(words)
        view: Tensor = view_of(whole, offset_bits >> 3, whole.site)
        view.dtype = dtype
        if length_bits >= 0:
            view.size_bytes = length_bits >> 3
        if shape != NONE:
            view.shape_info = self.value(shape, words)
        return view

    def _global(self, code: int, words: Words) -> Tensor:
        pointer, stack = next(words), next(words)
        key = code, pointer, stack
        whole = self._global_tensors.get(key)
        if whole is None:
            process, dtype = self._process, dtype_of(code & 0xFFFF)
            site = process.site(stack) if stack else process.running_site(self._block)
            whole = tensors.global_tensor(process, dtype, pointer, code >> 16 & 255, code >> 24, site)
            if len(self._global_tensors) < _TENSORS_KEPT:
                self._global_tensors[key] = whole
        self.last_global = self._part(whole, whole.dtype, words)
        return self.last_global

    def _placed(self, code: int, words: Words) -> Tensor:
        """A local tensor that the kernel has put at an address of its own choosing."""
        place = next(words)
        key = code, place
        whole = self._placed_tensors.get(key)
        if whole is None:
            position = targets.members("lang.TPosition").get(code >> 16, TPosition.GM)
            whole = tensors.placed(dtype_of(code & 0xFFFF), position, place & 0xFFFF_FFFF, place >> 32 & 0xFFFF_FFFF)
            if len(self._placed_tensors) < _TENSORS_KEPT:
                self._placed_tensors[key] = whole
        return self._part(whole, whole.dtype, words)

    def _member(self, text: int, number: int) -> Any:
        members = self._enums.get(text)
        if members is None:
            members = self._enums[text] = targets.members(self._process.read_text(text))
        if number not in members:
            raise UsageError(f"{number} is not a value of {members.name}")
        return members[number]

    def _record(self, text: int, words: Words) -> Any:
        """`text` is the address of the record's description or, negated, of a call whose result is the value."""
        maker = self._records.get(text)
        if maker is None:
            described = self._process.read_text(abs(text))
            maker = self._records[text] = targets.call(described) if text < 0 else targets.record_maker(described)
        return called(maker[0], self.values(words), maker[1])


def _type_name(signature: str) -> str:
    """A type that is not a number arrives as the compiler's name for a function template that it instantiates."""
    return re.sub(r".*?\[(?:with )?T = (.*)\]", r"\1", signature)
