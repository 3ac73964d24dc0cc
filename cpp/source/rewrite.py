"""Turns preprocessed Ascend C into standard C++, without moving anything to another line."""

from __future__ import annotations

import re
from collections.abc import Sequence

import attrs

from ascemu.cpp.source import kernels, launch_functions, launches, operations, overloads, tiling
from ascemu.cpp.source.editor import Editor
from ascemu.cpp.source.forbidden import ForbiddenFinder
from ascemu.cpp.source.functions import ON_DEVICE
from ascemu.cpp.source.unit import Unit

_PRINTF = re.compile(
    r"(?:(?:::)?\bAscendC\s*::\s*|(?P<other>::\s*|\.|->|\b(?:int|void)\s+))?\b(?:printf|PRINTF)(?=\s*\()"
)


@attrs.frozen
class Rewritten:
    """Standard C++, and what was found on the way. `Image` in builds/image.py says what the dictionaries hold."""

    text: str
    own_start: int  # the offset of the line marker before the user's first token
    has_device_code: bool
    has_kernels: bool
    may_use_cube: bool
    exports: dict[str, list[str] | None]
    instances: dict[str, str]  # by the symbol of a variable that points to the kernel
    forbidden: dict[str, list[tuple[str, int, str]]]
    uncounted: list[tuple[str, int]]
    launch_headers: dict[str, str]  # by the file's name


def _route_prints(editor: Editor) -> None:
    for match in _PRINTF.finditer(editor.code):
        if not match["other"]:
            editor.replace(*match.span(), "::__ascemu::print")


def _fix_core(editor: Editor, core: int) -> None:
    """In a build for one kind of core, `if ASCEND_IS_AIV` discards a branch, as it does on the device."""
    for match in re.finditer(r"(\bif\s*)?\(::__ascemu::runs_on\((\d)\)\)", editor.code):
        editor.replace(*match.span(), f"{'if constexpr ' * bool(match[1])}({str(int(match[2]) == core).lower()})")


def _require_pairs(editor: Editor) -> None:
    """Without them the edits would land anywhere, and the compiler would complain of those."""
    if unpaired := editor.unit.unpaired():
        message = f"this '{editor.code[unpaired[0]]}' has no partner"
        for wrong in unpaired[1:]:
            file, line = editor.unit.site(wrong)
            message += f" before the '{editor.code[wrong]}' at {file}:{line}"
        raise editor.fail(unpaired[0], message + ", once macros are expanded and #if branches are chosen")


def rewrite(unit: Unit, exports: Sequence[str] | None = None, core: int | None = None) -> Rewritten:
    """Rewrite a unit. With `exports`, which lists templates to instantiate, Python can call into it.

    `core` is the value of g_coreType, where each kind of core has a build of its own.
    """
    editor = Editor(unit)
    _require_pairs(editor)
    may_use_cube = False
    for kernel in editor.kernels:
        keyed, default = kernels.kinds(editor, kernel)
        may_use_cube |= any("_AIV_" not in kind for kind in (*keyed.values(), default))
        kernels.wrap(editor, kernel)
    for _, start, end, _ in editor.markers:
        editor.replace(start, end)
    for step in (tiling.rewrite, launches.rewrite, overloads.merge, kernels.unclash, kernels.register_tables):
        step(editor)
    uncounted = operations.charge(editor)
    _route_prints(editor)
    if core:
        _fix_core(editor, core)
    exported, instances = ({}, {}) if exports is None else kernels.exports(editor, exports)
    finder = ForbiddenFinder(unit)
    forbidden = {kernel.full_name: found for kernel in editor.kernels if (found := finder.within(kernel))}
    holds = bool(ON_DEVICE.search(unit.code)), bool(editor.kernels), may_use_cube
    launch_headers = launch_functions.define(editor)
    return Rewritten(*editor.applied(), *holds, exported, instances, forbidden, uncounted, launch_headers)
