"""Launches as the vendor's older build has them, where a pointer into GM is a `void*` and a struct goes by address.

`aclrtlaunch_<kernel>` is a C function, for code that another compiler builds. `<<<>>>` takes the same arguments there.
"""

from __future__ import annotations

import re
from collections import Counter

from ascemu.cpp.source.editor import Editor
from ascemu.cpp.source.parameters import FunctionParameter, parameter_list, parameters
from ascemu.cpp.source.unit import TopLevelItem, Unit

_QUALIFIER = re.compile(r"\b__(?:gm|kfc_workspace|restrict)(?:__)?\b")
_NUMBERS = ("half", "bfloat16_t")  # Classes here, but not to the device's compiler.
_HEADER = """\
// Written by ascemu from the kernel {name}.
#pragma once
#include "acl/acl_base.h"

#ifndef ACLRT_LAUNCH_KERNEL
#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel
#endif

extern "C" uint32_t aclrtlaunch_{name}({parameters});
"""
_REFUSAL = '#error "ascemu: aclrtlaunch_{name} is not emulated for a template or an overloaded kernel; use <<<>>>"\n'


def _is_struct(unit: Unit, name: str) -> bool:
    pattern = rf"\bstruct\s+{name}\s*\{{"
    return (
        name.isidentifier()
        and name not in _NUMBERS
        and bool(re.search(pattern, unit.code) or unit.has_elsewhere(pattern))
    )


def _passed(unit: Unit, parameter: FunctionParameter, by_address: bool) -> tuple[str, str]:
    """The type that a launch takes for a kernel's parameter, and what goes before its name to pass it on."""
    declared = parameter.text.partition("=")[0]
    written = "".join(declared.rsplit(parameter.name, 1)) if parameter.name else declared
    own = " ".join(_QUALIFIER.sub(" ", written).split())
    if "__gm__" in written and not re.search(r"\bvoid\b", own):
        return "const void*" if re.search(r"\bconst\b.*\*", own) else "void*", f"({own})"
    if by_address and _is_struct(unit, re.sub(r"\b(const|struct)\b", "", own).strip()):
        return f"{own}*", "*"
    return own, ""


def _template_head(unit: Unit, kernel: TopLevelItem) -> tuple[str, str]:
    """A template's parameters, and their names as arguments. Both are empty for a specialisation."""
    start = re.compile(r"\btemplate\s*<").search(unit.code, kernel.start)
    assert start is not None
    end = unit.code.rindex(">", start.end(), unit.code.index("__global__", start.end()))
    names = [
        re.findall(r"\w+", one.text.partition("=")[0])[-1] + "..." * one.is_pack
        for one in parameters(unit, start.end(), end)
    ]
    return unit.flat(start.end(), end).strip(), ", ".join(names)


def _overload(editor: Editor, kernel: TopLevelItem, taken: list[str], given: str) -> None:
    """For `<<<>>>`. It is a template, so that the kernel itself is preferred wherever it will do."""
    head, names = _template_head(editor.unit, kernel) if kernel.is_template else ("class = void", "")
    call = f"{kernel.name}{f'<{names}>' * kernel.is_template}({given})"
    if head:
        editor.insert(
            kernel.end + 1,
            f' extern "C++" {{ template <{head}> void {kernel.name}({", ".join(taken)}) {{ {call}; }} }}',
        )


def _function(editor: Editor, kernel: TopLevelItem, taken: list[str], given: str) -> None:
    """It is weak, since a kernel in a header may be in several objects."""
    function = (
        f'extern "C" __attribute__((weak, visibility("default"))) uint32_t aclrtlaunch_{kernel.name}'
        f"({', '.join(['uint32_t __ascemu_blocks', 'void* __ascemu_stream', *taken])})"
        f" {{ return ::__ascemu::Launch(__ascemu_blocks, nullptr, __ascemu_stream), {kernel.name}({given}), 0; }}"
    )
    editor.ending.append(f"namespace {kernel.namespace} {{ {function} }}" if kernel.namespace else function)


def define(editor: Editor) -> dict[str, str]:
    """Add these for each kernel that is marked for them, and return the text of each C function's header, by name."""
    unit, headers = editor.unit, {}
    namesakes = Counter(kernel.name for kernel in editor.kernels)
    for kernel in (kernel for kernel in editor.kernels if editor.marked("__ascemu_launch__", kernel)):
        listed, header = parameters(unit, *parameter_list(unit, kernel)), f"aclrtlaunch_{kernel.name}.h"
        passed = [_passed(unit, parameter, by_address=not kernel.is_template) for parameter in listed]
        taken = [f"{kind} __ascemu_{n}" for n, (kind, _) in enumerate(passed)]
        given = ", ".join(f"{prefix}__ascemu_{n}" for n, (_, prefix) in enumerate(passed))
        is_alone = namesakes[kernel.name] == 1
        if is_alone and any(prefix for _, prefix in passed) and not any(parameter.is_pack for parameter in listed):
            _overload(editor, kernel, taken, given)
        if is_alone and not kernel.is_template:
            _function(editor, kernel, taken, given)
            shown = [f"{kind} {parameter.name}".strip() for (kind, _), parameter in zip(passed, listed, strict=True)]
            declared = ", ".join(["uint32_t /* blocks */", "aclrtStream", *shown])
            headers[header] = _HEADER.format(name=kernel.name, parameters=declared)
        else:
            headers[header] = _REFUSAL.format(name=kernel.name)
    return headers
