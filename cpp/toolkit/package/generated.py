"""The C++ of a package: a header and a source for each operator's calls, and the source that holds its contents."""

from __future__ import annotations

from collections.abc import Iterable

from ascemu.cpp.aclnn.signature import signatures
from ascemu.cpp.operators.definition import Definition
from ascemu.cpp.toolkit.package.contents import Package

_EXPORTED = 'extern "C" __attribute__((visibility("default")))'
LENGTH_DIGITS = 12
_LINE = 4096


def _declared(package: str) -> tuple[str, str]:
    """The name of a package's contents, and their declaration. Several packages can be linked into one program."""
    symbol = f"__ascemu_package_{package.encode().hex()}"
    return symbol, f'extern "C" __attribute__((visibility("hidden"))) const char {symbol}[];\n'


def calls(package: str, definitions: Iterable[Definition], prefix: str) -> dict[str, str]:
    """Each function says which package it is from, since two that are loaded may have the same names."""
    symbol, declaration = _declared(package)
    files: dict[str, str] = {}
    for signature in (one for definition in definitions for one in signatures(definition, prefix)):
        header, source = signature.header, signature.header.removesuffix(".h") + ".cpp"
        files.setdefault(header, '#pragma once\n#include "aclnn/acl_meta.h"\n')
        files.setdefault(source, f'#include "{header}"\n#include "ascemu/package.h"\n{declaration}')
        for function in signature.functions():
            head, names = function.head, (name for name, _ in function.inputs)
            fields, values = "".join(f"{one}; " for one in function.declarations), ", ".join(function.arguments)
            results = "workspaceSize, executor" if function.prepares else "nullptr, nullptr"
            files[header] += f"\n// Takes {', '.join(names)}.\n{_EXPORTED}\n{head};\n"
            files[source] += (
                f"{head}\n{{\n    const struct {{ {fields}}} arguments = {{{values}}};\n"
                f'    return __ascemu_package_call({symbol}, "{prefix}", __func__, &arguments, {results});\n}}\n'
            )
    return files


def holding(package: Package) -> str:
    """The contents follow their length."""
    symbol, declaration = _declared(package.name)
    packed = package.packed().decode()
    text = f"{len(packed):0{LENGTH_DIGITS}}{packed}"
    lines = (f'"{text[start : start + _LINE]}"' for start in range(0, len(text), _LINE))
    return "\n".join([f"{declaration}const char {symbol}[] =", *lines, ";\n"])
