"""Writes the headers of the vector library from the `CppForm` with which each function of `lang.adv` is declared.

For each of the vendor's folders, such as math, `ascemu/library/math/kernel.h` has the functions that kernels call and
`ascemu/library/math/host.h` has the host's calculators. Two headers of those names one level up include all folders'.
"""

from __future__ import annotations

import functools
import inspect
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import attrs

from ascemu.cpp.bridge.targets import snake
from ascemu.host.structs import Struct
from ascemu.lang import adv
from ascemu.lang.adv._declaration import CppForm

_FOLDER = "ascemu/library"
_SIGNATURE = re.compile(r"(?:template <(?P<template>.*)> )?(?P<result>\w+) (?P<name>\w+)\((?P<parameters>.*)\)")
_OUTER_COMMA = re.compile(r",(?![^<]*>)(?![^{]*\})")
_CALCULATORS = "cpp.api.library_tiling"
_signature, _keyword = functools.cache(inspect.signature), functools.cache(snake)


class _Passed(NamedTuple):
    """A C++ parameter that has a name."""

    type: str
    name: str

    @property
    def is_output(self) -> bool:
        return self.type.endswith("&") and not self.type.startswith("const ")


class _LibraryOverload(NamedTuple):
    head: str
    result: str
    name: str
    passed: list[_Passed]


def _split(parameters: str | None) -> list[str]:
    return [part.strip() for part in _OUTER_COMMA.split(parameters)] if parameters else []


def _spelt_out(parameter: str) -> str:
    if not parameter.isidentifier():
        return parameter
    return f"const LocalTensor<{'uint8_t' if parameter == 'tempBuffer' else 'T'}>& {parameter}"


def _overloads(signature: str) -> Iterator[_LibraryOverload]:
    """One for each choice of the parameters in square brackets."""
    match = _SIGNATURE.fullmatch(" ".join(signature.split()))
    if not match:
        raise ValueError(f"{signature!r} does not have the form [template <...>] Result Name(...)")
    template = f"template <{match['template']}> " if match["template"] else ""
    choices = [(each[1:-1], "") if each.startswith("[") else (each,) for each in _split(match["parameters"])]
    for chosen in itertools.product(*choices):
        parameters = [_spelt_out(each) for each in chosen if each]
        declared = (each.partition("=")[0].strip() for each in (*parameters, *_split(match["template"])))
        passed = [_Passed(*each.rsplit(maxsplit=1)) for each in declared if not each.endswith("*/")]
        head = f"{template}inline {match['result']} {match['name']}({', '.join(parameters)})"
        yield _LibraryOverload(head, match["result"], match["name"], passed)


def _arguments(overload: _LibraryOverload, target: Callable[..., Any]) -> tuple[str, list[str]]:
    """The keywords to add to a target's path, and the arguments. As many as can go by position do, which is quicker."""
    taken = _signature(target).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in taken.values())
    values: dict[str, str] = {}
    for each in overload.passed:
        keyword = _keyword(each.name)
        if each.type in ("typename", "class"):
            values |= {keyword: f"__ascemu::type<{each.name}>"} if keyword in taken else {}
        elif not each.is_output:
            if keyword not in taken and not takes_any:
                raise ValueError(f"{overload.name} has the parameter {each.name}, and Python takes no {keyword}")
            values[keyword] = each.name
    leading = [values.pop(name) for name in list(itertools.takewhile(values.__contains__, taken))]
    return "".join(f" {keyword}" for keyword in values), [*leading, *values.values()]


def _kernel_function(overload: _LibraryOverload, name: str) -> str:
    keywords, arguments = _arguments(overload, getattr(adv, name))
    call = ", ".join([f'"lang.adv.{name}{keywords}"', *arguments])
    return f"{overload.head} {{ return __ascemu::vector<{overload.result}>({call}); }}"


def _host_function(overload: _LibraryOverload, calculator: Callable[..., Any], key: str) -> str:
    """One that returns bool answers a bad shape with false, and one that returns a number gives one of the sizes."""
    keywords, arguments = _arguments(overload, calculator)
    outputs = [f"__ascemu::out({each.name})" for each in overload.passed if each.is_output]
    if overload.result == "void":
        entry, first = "answer", ["__func__"]
    elif overload.result == "bool":
        entry, first = "sizes_if_any" if len(outputs) == 2 else "tiling_if_any", []
    else:
        entry, first = "size", ["1" if overload.name.endswith("MinTmpSize") else "0", "__func__"]
    call = ", ".join([f'"{_CALCULATORS}.{entry}{keywords}"', *first, f'"{key}"', *arguments, *outputs])
    return f"{overload.head} {{ return __ascemu::ask<{overload.result}>({call}); }}"


def _struct(name: str, kind: type[Any], constructors: bool = False) -> str:
    module = "lang.adv" if kind.__module__.startswith(adv.__name__) else kind.__module__.removeprefix("ascemu.")
    members = f"__ASCEMU_FIELDS({name}, {module}.{kind.__name__});"
    if issubclass(kind, Struct):
        members += f" __ASCEMU_ACCESSORS({name})"
    elif constructors:
        members += f" {name}() = default; __ASCEMU_CONSTRUCTOR({name}, {len(attrs.fields(kind))})"
    return f"struct {name} {{ {members} }};"


def _tilings(form: CppForm) -> dict[str, type]:
    return {name: kind for name, kind in form.records.items() if issubclass(kind, Struct)}


def _text(paths: Sequence[str], includes: Sequence[object], namespace: str = "", lines: Sequence[str] = ()) -> str:
    body = [f"namespace {namespace} {{", *lines, "}"] if lines else []
    included = [f'#include "{each}"' for each in includes]
    return "\n".join([f"// paths: {' '.join(dict.fromkeys(paths))}", "#pragma once", *included, *body, ""])


def _kernel_header(forms: dict[str, CppForm], include: Path) -> str:
    includes = [include / "ascemu/call.h", include / "basic_api/kernel_tensor.h"]
    includes += [include / "kernel_tiling/kernel_tiling.h"] * any(map(_tilings, forms.values()))
    records = {
        name: _struct(name, kind, form.constructors)
        for form in forms.values()
        for name, kind in form.records.items()
        if not issubclass(kind, Struct)
    }
    functions = [
        _kernel_function(overload, name)
        for name, form in forms.items()
        for signature in form.kernel
        for overload in _overloads(signature)
    ]
    paths = [f"adv_api/{form.header}.h" for form in forms.values()]
    return _text(paths, includes, "AscendC", [*records.values(), *functions])


def _host_header(forms: dict[str, CppForm], include: Path) -> str:
    functions = [
        _host_function(overload, calculator, f"{name}:{place}")
        for name, form in forms.items()
        for place, (signature, calculator) in enumerate(form.host.items())
        for overload in _overloads(signature)
    ]
    paths = [f"{{adv_api,tiling}}/{form.header}_tiling.h" for form in forms.values()]
    return _text(paths, [include / "adv_api/utils/calculators.h"], "AscendC", functions)


def _tiling_headers(forms: Sequence[CppForm], include: Path) -> dict[str, str]:
    """Kernels know a tiling by a global name, and host code by one in `optiling`."""
    tilings = {name: kind for form in forms for name, kind in _tilings(form).items()}
    usings = [f"using AscendC::tiling::{name};" for name in tilings]
    structs = _text([], [include / "ascemu/call.h"], "AscendC::tiling", [*map(_struct, tilings, tilings.values())])
    paths = [f"{{adv_api,tiling}}/{form.header}_tilingdata.h" for form in forms if _tilings(form)]
    includes = [include / "kernel_tiling/kernel_tiling.h", include / "register/tilingdata_base.h"]
    return {"tilings.h": structs + "\n".join([*usings, ""]), "tilingdata.h": _text(paths, includes, "optiling", usings)}


def headers(include: Path) -> dict[str, str]:
    """The texts by their paths, given the folder of the headers that are written by hand."""
    declarations = {name: getattr(getattr(adv, name), "declaration", None) for name in dir(adv)}
    forms: dict[str, CppForm] = {name: each.cpp for name, each in declarations.items() if each and each.cpp}
    texts = _tiling_headers([*forms.values()], include)
    for side, write in (("kernel", _kernel_header), ("host", _host_header)):
        folders: dict[str, dict[str, CppForm]] = {}
        for name, form in forms.items():
            if getattr(form, side):
                folders.setdefault(f"{form.header.partition('/')[0]}/{side}.h", {})[name] = form
        texts |= {path: write(members, include) for path, members in folders.items()}
        texts[f"{side}.h"] = _text([], [f"{_FOLDER}/{path}" for path in folders])
    # Under these names the compiler's messages treat them as headers of ours, and not as files in the cache.
    return {f"{_FOLDER}/{path}": f'#line 2 "{include / _FOLDER / path}"\n{text}' for path, text in texts.items()}
