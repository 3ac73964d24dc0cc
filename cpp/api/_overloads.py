"""Binds all the overloads of a library function from one list of parameters."""

import inspect
import itertools
import re
from collections.abc import Callable
from importlib import import_module
from typing import Any

from ascemu.cpp.family import Family
from ascemu.cpp.signature import Parameter, split


def overloads(
    api: Family, name: str, template: str, parameters: str, target: Callable[..., Any], result: str = "void"
) -> None:
    """Binds `name` to `target`, which gets each parameter and template value as a keyword of the same name.

    `[T] x` is short for a LocalTensor<T>, and `TMP` for the scratch. A group that starts with `?` and is joined by `+`
    may be left out. Template types are passed if their names are in lower case. A name that starts with `reserved` is
    one that the vendor reserves, or that means nothing on this chip.
    """
    text = parameters.replace("TMP", "[uint8_t] temp_buffer")
    groups = split(re.sub(r"\[(\w+)\] ", r"const LocalTensor<\1>& ", text))
    types = re.findall(r"typename ([a-z]\w*)", template)
    head = f"template <{template}> " if template else ""
    for chosen in itertools.product(*[(g[1:], "") if g.startswith("?") else (g,) for g in groups]):
        declared = [part for group in chosen for part in split(group, "+")]
        names = [p.name for p in map(Parameter.parse, declared) if p.direction != "OUT"]
        api.function(f"{head}{result} {name}({', '.join(declared)})", _by_keyword(target, names, types))


def _by_keyword(target: Callable[..., Any], names: list[str], types: list[str]) -> Callable[..., Any]:
    def call(*values: Any, **template: Any) -> Any:
        given = dict(zip(names, values, strict=True)) | template
        return target(**{name: value for name, value in given.items() if not name.startswith("reserved")})

    positional = [inspect.Parameter(f"_{name}", inspect.Parameter.POSITIONAL_ONLY) for name in names]
    wanted = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in types]
    call.__signature__ = inspect.Signature(positional + wanted)  # type: ignore[attr-defined]
    return call


class Lazy:
    """A module's functions and classes, each looked up when it is first called. Most programs never need the module."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return lambda *args, **kwargs: getattr(import_module(self._module), name)(*args, **kwargs)
