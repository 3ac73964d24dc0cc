"""`aclrtlaunch_<kernel>`, the C function by which code that another compiler builds launches a kernel.

As in the vendor's build, it takes a pointer into GM as `void*` and a struct by its address.
"""

from __future__ import annotations

import re
from collections import Counter

from ascemu.cpp.source.editor import Editor
from ascemu.cpp.source.parameters import Parameter, parameter_list, parameters
from ascemu.cpp.source.unit import Unit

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


def _is_struct(unit: Unit, name: str) -> bool:
    pattern = rf"\bstruct\s+{name}\s*\{{"
    return (
        name.isidentifier()
        and name not in _NUMBERS
        and bool(re.search(pattern, unit.code) or unit.has_elsewhere(pattern))
    )


def _passed(unit: Unit, parameter: Parameter) -> tuple[str, str]:
    """The type that the function takes for a kernel's parameter, and what goes before its name to pass it on."""
    declared = parameter.text.partition("=")[0]
    written = "".join(declared.rsplit(parameter.name, 1)) if parameter.name else declared
    own = " ".join(_QUALIFIER.sub(" ", written).split())
    if "__gm__" in written:
        return "const void*" if re.search(r"\bconst\b.*\*", own) else "void*", f"({own})"
    if _is_struct(unit, re.sub(r"\b(const|struct)\b", "", own).strip()):
        return f"{own}*", "*"
    return own, ""


def define(editor: Editor) -> dict[str, str]:
    """Add the function of each kernel that is marked for one, and return the headers that declare them, by name.

    Templates and namesakes have none, since a C function has one signature.
    """
    unit, headers = editor.unit, {}
    namesakes = Counter(kernel.name for kernel in editor.kernels)
    for kernel in editor.kernels:
        if kernel.is_template or namesakes[kernel.name] > 1 or not editor.marked("__ascemu_launch__", kernel):
            continue
        listed = parameters(unit, *parameter_list(unit, kernel))
        passed = [_passed(unit, parameter) for parameter in listed]
        shown = [f"{kind} {parameter.name}".strip() for (kind, _), parameter in zip(passed, listed, strict=True)]
        declared = ", ".join(["uint32_t /* blocks */", "aclrtStream", *shown])
        headers[f"aclrtlaunch_{kernel.name}.h"] = _HEADER.format(name=kernel.name, parameters=declared)
        taken = "".join(f", {kind} __ascemu_{n}" for n, (kind, _) in enumerate(passed))
        given = ", ".join(f"{prefix}__ascemu_{n}" for n, (_, prefix) in enumerate(passed))
        function = (
            f'extern "C" __attribute__((weak, visibility("default"))) uint32_t aclrtlaunch_{kernel.name}'
            f"(uint32_t __ascemu_blocks, void* __ascemu_stream{taken})"
            f" {{ return ::__ascemu::Launch(__ascemu_blocks, nullptr, __ascemu_stream), {kernel.name}({given}), 0; }}"
        )
        editor.ending.append(f"namespace {kernel.namespace} {{ {function} }}" if kernel.namespace else function)
    return headers
