"""Finds the Python that a header names: a function to call, an enum, or a record."""

from __future__ import annotations

import enum
import functools
import importlib
import inspect
import re
from collections.abc import Callable, Mapping
from itertools import takewhile
from types import SimpleNamespace
from typing import Any

#: A callable, and the keywords under which it takes the last of the values that C++ sends.
Target = tuple[Callable[..., Any], tuple[str, ...]]


def snake(name: str) -> str:
    """`isSetMask` as Python spells it: `is_set_mask`."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


@functools.cache
def resolve(path: str) -> Any:
    """The object at a dotted path under `ascemu`."""
    if path == "record":
        return SimpleNamespace
    outer, _, name = path.rpartition(".")
    owner = resolve(outer) if outer else importlib.import_module("ascemu")
    return getattr(owner, name) if hasattr(owner, name) else importlib.import_module(f"{owner.__name__}.{name}")


@functools.cache
def parameters(path: str) -> Mapping[str, inspect.Parameter]:
    """A callable's parameters, in order."""
    try:
        return inspect.signature(resolve(path)).parameters
    except ValueError:  # Classes that are written in C may not say.
        return {}


def call(text: str) -> Target:
    """What a header's `path keyword keyword` names."""
    path, *keywords = text.split()
    return resolve(path), tuple(keywords)


def numbered(kind: type[enum.Enum]) -> dict[str, int]:
    """An enum's members in C++: their values or, where those are not whole numbers, their positions."""
    members = enumerate(kind.__members__.items())
    return {name: int(member.value) if isinstance(member.value, int) else at for at, (name, member) in members}


class Members(dict[int, Any]):
    """What the numbers of a C++ enum are in Python, from `path` or from `Name:A, B = 4`."""

    def __init__(self, text: str) -> None:
        path, _, listed = text.partition(":")
        self.name = path.rpartition(".")[2]
        self.numbers: dict[str, int] = {} if listed else numbered(resolve(path))
        number = -1
        for part in filter(str.strip, listed.split(",")):
            name, _, given = (word.strip() for word in part.partition("="))
            number = self.numbers[given] if given in self.numbers else _integer(given) if given else number + 1
            self.numbers[name] = number
        for name, number in reversed(self.numbers.items()):
            self[number] = name if listed else resolve(path)[name]

    def number_of(self, member: Any) -> int:
        return self.numbers[member if isinstance(member, str) else member.name]


def _integer(literal: str) -> int:
    value, _, shift = re.sub(r"[uUlL\s()]", "", literal).partition("<<")
    return int(value, 0) << int(shift or "0")


members = functools.cache(Members)


@functools.cache
def field_names(text: str) -> tuple[str, ...]:
    """The Python names of the fields of a record, which a header describes as `path field, field`."""
    path, *fields = text.replace(",", " ").split()
    return tuple(field if field in parameters(path) else snake(field) for field in fields)


def record_maker(text: str) -> Target:
    """What makes such a record. The fields that come in its own order are passed by position, which is quicker."""
    path, names = text.split()[0], field_names(text)
    positional = [name for name, given in parameters(path).items() if given.kind is given.POSITIONAL_OR_KEYWORD]
    in_order = len(list(takewhile(bool, map(str.__eq__, names, positional))))
    return resolve(path), names[in_order:]
