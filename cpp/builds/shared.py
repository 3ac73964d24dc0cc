"""Writes the C++ members of the enums and records that Python declares, for the macros of `ascemu/records.h`."""

from __future__ import annotations

import enum
import re
import typing
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import attrs
import numpy as np

from ascemu.cpp.bridge import targets
from ascemu.emulator.hardware.widths import CType
from ascemu.host import structs

_OPENING = """#pragma once
#define __ASCEMU_JOINED(a, b) a##b
#define __ASCEMU_JOIN(a, b) __ASCEMU_JOINED(a, b)
#define __ASCEMU_SHARED(name) __ASCEMU_JOIN(name##_, __LINE__)
"""
_USE = re.compile(r"\b__ASCEMU_(?:PLAIN_|C_)?(ENUM|FIELDS|CONSTRUCTOR|ACCESSORS)\(([^()#]*)\)")
_PLAIN: dict[Any, str] = {bool: "bool", float: "float"}
_NUMPY = {"float16": "half", "float32": "float", "float64": "double", "bool": "bool"}
_ACCESSORS = (
    "void set_{name}({type} value) {{ {name} = value; }} {type} get_{name}() const {{ return {name}; }}",
    "void set_{name}(const void* values) {{ memcpy({name}, values, sizeof {name}); }}"
    " {type}* get_{name}() {{ return {name}; }}",
)


class _SharedField(NamedTuple):
    type: str
    name: str
    length: int
    default: Any
    keyword: str


def _camel(name: str) -> str:
    return re.sub(r"_(.)", lambda match: match[1].upper(), name)


def _literal(value: Any, type_name: str) -> str:
    if isinstance(value, enum.Enum) and value is not attrs.NOTHING:
        return f"static_cast<{type_name}>({targets.numbered(type(value))[value.name]})"
    if isinstance(value, list | tuple):
        return f"{{{', '.join(_literal(item, type_name) for item in value)}}}"
    if isinstance(value, bool | int | float) and value:
        return f"static_cast<{type_name}>({int(value) if isinstance(value, int) else value!r})"
    return "{}"


def _fields(kind: Any, names: Mapping[Any, str]) -> Iterator[_SharedField]:
    """`names` has the C++ name of each shared class."""
    if issubclass(kind, structs.Struct):
        for field in kind.struct_fields.values():
            number = np.dtype(field.item_dtype).name
            type_name = names[field.struct_class] if field.struct_class else _NUMPY.get(number, f"{number}_t")
            name = field.name or _camel(field.attribute)
            yield _SharedField(type_name, name, field.length or 0, field.default, field.attribute)
        return
    hints = typing.get_type_hints(kind, include_extras=True)
    for member in attrs.fields(kind):
        hint, ctype = hints[member.name], CType()
        for extra in getattr(hint, "__metadata__", ()):
            ctype = CType(extra.type or ctype.type, extra.name or ctype.name, extra.length or ctype.length)
        plain = typing.get_args(hint)[0] if hasattr(hint, "__metadata__") else hint
        type_name = ctype.type or _PLAIN.get(plain) or names.get(plain, "")
        if not type_name:
            raise TypeError(f"{kind.__name__}.{member.name} has no C type: annotate it with one from widths.py")
        if type_name != "-":
            keyword = member.alias or member.name
            yield _SharedField(type_name, ctype.name or _camel(member.name), ctype.length, member.default, keyword)


def _members(path: str, fields: list[_SharedField]) -> str:
    declared = (
        f"{f.type} {f.name}{f'[{f.length}]' if f.length else ''} = {_literal(f.default, f.type)};" for f in fields
    )
    text = " ".join([path, *(f.keyword for f in fields)])
    return f'{" ".join(declared)} __ASCEMU_VISITS("{text}", {", ".join(f.name for f in fields)})'


def _constructor(name: str, fields: list[_SharedField]) -> str:
    parameters = ", ".join(f"const {f.type} {f.name}In{'[]' * bool(f.length)}" for f in fields)
    scalars = ", ".join(f"{f.name}({f.name}In)" for f in fields if not f.length)
    arrays = "".join(f"for (int i = 0; i < {f.length}; ++i) {f.name}[i] = {f.name}In[i];" for f in fields if f.length)
    constant = "" if any("Tensor" in f.type for f in fields) else "constexpr "
    return f"{constant}{name}({parameters}) {scalars and ': ' + scalars} {{{arrays}}}"


def header(texts: Mapping[str, str]) -> str:
    """A macro for each use of ENUM, FIELDS, CONSTRUCTOR and ACCESSORS in these headers, named after its line."""
    uses = [
        (file, match[1], [word.strip() for word in match[2].split(",")], text.count("\n", 0, match.start()) + 1, match)
        for file, text in texts.items()
        for match in _USE.finditer(text)
        if file not in ("ascemu/records.h", "ascemu/c_interface.h")
    ]
    names = {targets.resolve(words[-1]): words[0] for _, what, words, *_ in uses if what in ("ENUM", "FIELDS")}
    fields: dict[str, list[_SharedField]] = {}
    macros: dict[str, str] = {}
    for file, what, (name, *rest), first, match in uses:
        if what == "ENUM":
            body = ", ".join(f"{key} = {value}" for key, value in targets.numbered(targets.resolve(rest[-1])).items())
        elif what == "FIELDS":
            fields[name] = list(_fields(targets.resolve(rest[0]), names))
            body = _members(rest[0], fields[name])
        elif what == "CONSTRUCTOR":
            body, name = _constructor(name, fields[name][: int(rest[0])]), f"{name}_{rest[0]}"
        else:
            body = " ".join(_ACCESSORS[bool(f.length)].format(**f._asdict()) for f in fields[name])
        for line in range(first, first + match[0].count("\n") + 1):
            if macros.setdefault(f"__ASCEMU_{what}_{name}_{line}", body) != body:
                raise ValueError(f"{file}:{line}: another header shares a different {name} on the same line; move one")
    return "".join([_OPENING, *(f"#define {name} {body}\n" for name, body in macros.items())])
