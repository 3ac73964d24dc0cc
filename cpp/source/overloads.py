"""Merges overloads that differ only in address spaces, or in being for the host or the device.

Here those qualifiers are not part of a type, so the overloads would be one function defined twice. The earlier ones
are renamed, and the last begins by choosing among them: a pointer's value tells its memory.
"""

from __future__ import annotations

import re
from collections import defaultdict
from typing import NamedTuple

from ascemu.cpp.source.editor import Editor
from ascemu.cpp.source.parameters import FunctionParameter, parameters
from ascemu.cpp.source.unit import IDENTIFIER
from ascemu.emulator.hardware import architecture as arch

_SPACES = {"gm": arch.GM, "ubuf": arch.UB, "cbuf": arch.L1, "ca": arch.L0A, "cb": arch.L0B, "cc": arch.L0C}
_SPACE = re.compile(rf"\b__({'|'.join(_SPACES)})__\b")
_DEFINED = re.compile(r"\s([A-Za-z_]\w*)\s*\(([^(){};]*)\)\s*(const\b\s*)?\{")
_STATEMENTS = {"if", "for", "while", "switch", "catch", "constexpr"}
_TEMPLATE = re.compile(r"(?s)\btemplate\s*<(.*)>(?=[^<>]*$)|\btemplate\s*<([^<>]*)>")


class _Overload(NamedTuple):
    name: re.Match[str]
    start: int
    is_on_device: bool
    listed: list[FunctionParameter]
    template: list[FunctionParameter]

    @property
    def spaces(self) -> tuple[int, ...]:
        """The memory that each parameter points into; -1 for the stack."""
        found = (_SPACE.search(p.text) for p in self.listed)
        return tuple(_SPACES[space[1]] if space else -1 for space in found)


def _read(editor: Editor, name: re.Match[str]) -> tuple[object, _Overload]:
    """An overload, and what it has in common with those that would clash with it."""
    code = editor.code
    start = max(code.rfind(end, 0, name.start()) for end in ";{}") + 1
    head = _TEMPLATE.search(code, start, name.start())
    template = parameters(editor.unit, *head.span(head.lastindex or 0)) if head else []
    template = [p._replace(name=IDENTIFIER.findall(p.text.partition("=")[0])[-1]) for p in template]
    listed = parameters(editor.unit, *name.span(2))
    types = [re.sub(rf"{_SPACE.pattern}|\b{p.name}\b|\s|=.*", "", p.text) for p in listed]
    signature = [re.sub(r"\s", "", p.text) for p in template], types, bool(name[3])
    return repr(signature), _Overload(name, start, "__aicore__" in code[start : name.start()], listed, template)


def _are_neighbours(editor: Editor, first: _Overload, second: _Overload) -> bool:
    """Whether they are in one class or namespace."""
    depth = 0
    for brace in re.compile("[{}]").finditer(editor.code, first.name.start(), second.name.start()):
        depth += 1 if brace[0] == "{" else -1
        if depth < 0:
            return False
    return depth == 0


def _choose(editor: Editor, earlier: _Overload, last: _Overload) -> None:
    renamed = f"{earlier.name[1]}__ascemu_{earlier.name.start()}"
    tests = [
        f"::__ascemu::space_of({'&' * ('*' not in p.text)}{p.name}) == {space}"
        for p, space, own in zip(last.listed, earlier.spaces, last.spaces, strict=True)
        if space != own
    ]
    if earlier.is_on_device != last.is_on_device:
        tests.append(f"{'!' * last.is_on_device}::__ascemu::in_kernel()")
    template = f"<{', '.join(p.name + '...' * p.is_pack for p in last.template)}>" if last.template else ""
    arguments = ", ".join(f"static_cast<decltype({p.name})&&>({p.name}){'...' * p.is_pack}" for p in last.listed)
    editor.replace(*earlier.name.span(1), renamed)
    editor.insert(last.name.end(), f"if ({' && '.join(tests)}) return {renamed}{template}({arguments});")


def merge(editor: Editor) -> None:
    named = defaultdict(list)
    for name in _DEFINED.finditer(editor.code):
        if name[1] not in _STATEMENTS:
            named[name[1], name[2].count(",")].append(name)
    for names in (names for names in named.values() if len(names) > 1):
        alike = defaultdict(list)
        for signature, overload in (_read(editor, name) for name in names):
            alike[signature].append(overload)
        for overloads in alike.values():
            while overloads:
                last = overloads.pop()
                differing = [o for o in overloads if (o.spaces, o.is_on_device) != (last.spaces, last.is_on_device)]
                for earlier in differing:
                    if _are_neighbours(editor, earlier, last) and all(p.name for p in (*last.listed, *last.template)):
                        _choose(editor, earlier, last)
                        overloads.remove(earlier)
