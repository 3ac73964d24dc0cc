"""Finds a count, stride or length that the compiler cut short on its way into a call.

By the time a call arrives, 300 repeats have become 44. But clang reports each implicit conversion that changes a value,
once for each place and block. One is a finding when its result is among a later call's arguments, and that call is in
the same statement or names the variable that the statement sets.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import attrs

from ascemu.emulator.block import Block
from ascemu.emulator.checks.narrowing import Width, narrow, unused_strides, width_of
from ascemu.emulator.diagnostics import sites, source
from ascemu.emulator.diagnostics.stacks import Frame
from ascemu.lang import BaseTensor
from ascemu.lang.calling.origin import here

_SET = re.compile(r"(\w+)(?:\s*(?:\.|->)\s*\w+|\[[^\]]*\])*\s*[-+*]?=(?!=)|[\w>]\s+(\w+)\s*[({]")
_LONGEST_STATEMENT = 12  # lines


class Truncation(NamedTuple):
    site: int
    value: int
    width: Width
    statement: str


def _statement(frame: Frame) -> str:
    """The lines of the statement around one."""

    def line(number: int) -> str:
        return source.line(frame.file, number).partition("//")[0].strip()

    first = last = frame.line
    while frame.line - first < _LONGEST_STATEMENT and line(first - 1).endswith(tuple(",(=*/+-<")):
        first -= 1
    while last - frame.line < _LONGEST_STATEMENT and not line(last).endswith((";", "{", "}")):
        last += 1
    return " ".join(map(line, range(first, last + 1)))


def _numbers(arguments: Sequence[Any], width: Width) -> Iterator[tuple[str, int]]:
    """The whole numbers of a call with their names, apart from those that may be elements of its tensors."""
    if any(isinstance(argument, str) for argument in arguments):  # It prints, or is the note of another conversion.
        return
    is_data = any(isinstance(each, BaseTensor) and f"{each.dtype.name}_t" == width.name for each in arguments)
    for argument in arguments:
        if type(argument) is int and not is_data:
            yield "argument", argument
        elif attrs.has(type(argument)):
            for name, value in attrs.asdict(argument, recurse=False).items():
                if type(value) is int and "value" not in name and name not in unused_strides(argument):
                    yield re.sub(r"_(.)", lambda match: match[1].upper(), name), value


class Truncations:
    """One block's conversions that no call has been seen to use."""

    def __init__(self) -> None:
        self.waiting: list[Truncation] = []
        self._related: dict[tuple[int, int], bool] = {}

    def _relates(self, cut: Truncation, site: int) -> bool:
        if (cut.site, site) not in self._related:
            statement, found = _statement(sites.location(site).frames[0]), _SET.search(cut.statement)
            is_named = found is not None and re.search(rf"\b{found[1] or found[2]}\b", statement) is not None
            self._related[cut.site, site] = statement == cut.statement or is_named
        return self._related[cut.site, site]

    def check(self, block: Block, site: int, arguments: Sequence[Any]) -> None:
        for cut in [cut for cut in self.waiting if self._relates(cut, site)]:
            kept = cut.width.wrap(cut.value)
            if names := [name for name, value in _numbers(arguments, cut.width) if value == kept]:
                name = max(names, key=lambda name: name in cut.statement)
                called = re.findall(r"\b([A-Z]\w*)\s*(?:<[^()]*>)?\(", _statement(sites.location(site).frames[0]))
                narrow(block, site, called[0] if called else "the call", name, cut.value, cut.width)
                self.waiting.remove(cut)


def note(file: str, value: int, bits: int, is_signed: bool, site: int) -> None:
    """What the runtime sends for a conversion."""
    width, frames = width_of(f"{'u' * (not is_signed)}int{bits}_t"), sites.location(site).frames
    if width and frames and os.path.normpath(file) == frames[0].file:
        here(False)[0].state(Truncations).waiting.append(Truncation(site, value, width, _statement(frames[0])))
