"""Finds the functions that are marked for the device."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from ascemu.cpp.source.unit import Unit

ON_DEVICE = re.compile(r"\b__(?:aicore|global)__\b")
_OPENING = re.compile(r"[({;]")
_INITIALISERS = re.compile(r"\s*(noexcept\s*)?:")
_MARKER = re.compile(r"__\w+__\s*$")


class Function(NamedTuple):
    """Where its declaration begins, and the braces of its body. With no body, both are at the semicolon."""

    start: int
    body: int
    end: int


def on_device(unit: Unit, start: int, end: int) -> Iterator[Function]:
    code, position = unit.code, start
    while mark := ON_DEVICE.search(code, position, end):
        first = max(start, *(code.rfind(delimiter, start, mark.start()) + 1 for delimiter in ";{}"))
        position, parameters_end = mark.end(), 0
        while (opening := _OPENING.search(code, position)) and opening[0] != ";":
            before = code[position : opening.start()].rstrip()
            if opening[0] == "{":
                initialises = parameters_end and _INITIALISERS.match(code, parameters_end)
                if not (initialises and before and not before.endswith("...")):  # a member, before a constructor's body
                    break
            position = unit.closing(opening.start()) + 1
            parameters_end = parameters_end or (0 if _MARKER.search(before) else position)
        if opening is None:
            return
        position = opening.start() if opening[0] == ";" else unit.closing(opening.start())
        if parameters_end:
            yield Function(first, opening.start(), position)
