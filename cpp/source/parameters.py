"""Reads a function's parameter list, as far as is needed to name each parameter."""

from __future__ import annotations

import re
from typing import NamedTuple

from ascemu.cpp.source.unit import TopLevelItem, Unit

_NESTING = {"(": 1, "[": 1, "{": 1, "<": 1, ")": -1, "]": -1, "}": -1, ">": -1}
_NO_TYPE = re.compile(r"\b(?:const|volatile|struct|class|enum|union|typename|__restrict\w*|__[a-z_]+__)\b")
_BUILT_IN = re.compile(r"bool|char|short|int|long|float|double|signed|unsigned")


class FunctionParameter(NamedTuple):
    """`end` is the offset in the unit at which its name ends, or would."""

    name: str
    end: int
    is_pack: bool
    text: str


def _parameter(text: str, start: int) -> FunctionParameter:
    declarator = text.partition("=")[0].rstrip()
    plain = _NO_TYPE.sub(lambda match: " " * len(match[0]), declarator)
    nested = re.search(r"\(\s*[*&]\s*(\w*)\s*\)", plain)  # A pointer to a function or an array.
    if nested:
        return FunctionParameter(nested[1], start + nested.end(1), False, text)
    end = len(re.sub(r"(\[[^\]]*\]\s*)+$", "", declarator))
    last = re.fullmatch(r"(?s)(.*?)\b([A-Za-z_]\w*)\s*", plain[:end])
    is_named = last and last[1].strip() and not last[1].rstrip().endswith("::") and not _BUILT_IN.fullmatch(last[2])
    is_pack = bool(re.search(r"\.\.\.\s*\w*\s*$", plain))
    return FunctionParameter(last[2] if last and is_named else "", start + end, is_pack, text)


def parameter_list(unit: Unit, function: TopLevelItem) -> tuple[int, int]:
    """The offsets of what is between a function's parentheses."""
    name = re.compile(rf"\b{re.escape(function.name)}\s*(<[^()]*>\s*)?\(")
    opening = name.search(unit.code, function.start, function.end)
    assert opening is not None
    return opening.end(), unit.closing(opening.end() - 1)


def parameters(unit: Unit, start: int, end: int) -> list[FunctionParameter]:
    """The parameters between two offsets."""
    cuts, depth = [start - 1], 0
    for mark in re.compile(r" [<>] |[^\w\s]").finditer(unit.code, start, end):
        depth += _NESTING.get(mark[0], 0)
        if mark[0] == "," and not depth:
            cuts.append(mark.start())
    spans = [(first + 1, last) for first, last in zip(cuts, [*cuts[1:], end], strict=True)]
    return [_parameter(unit.code[a:b], a) for a, b in spans if unit.code[a:b].strip() not in ("", "void")]
