"""Source sites: the user's line behind each instruction, kept as a small integer."""

import ast
import linecache
import os
import re
import sys
from collections.abc import Callable, Sequence
from types import CodeType, FrameType, FunctionType, TracebackType
from typing import Any, NamedTuple


class Site(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{os.path.basename(self.file)}:{self.line}"

    @property
    def text(self) -> str:
        return linecache.getline(self.file, self.line).strip()


class Frame(NamedTuple):
    """One call of a stack."""

    file: str
    line: int
    function: str
    is_library: bool = False


UNKNOWN = 0
_sites = [Site("<unknown>", 0)]
_numbers: dict[tuple[str, int], int] = {}

# Kernels that ship are user code: their findings and timelines show their own lines.
_ROOT = os.path.dirname(os.path.dirname(__file__))
_INTERNAL = tuple(os.path.join(_ROOT, layer, "") for layer in ("emulator", "host", "lang", "cpp", "tools"))
_COMPILED = ("emulator/", "lang/", "ascemu/")  # how a compiled module names its source in a traceback

# Hashing a code object or asking a frame for its line is slow, so calls are keyed by identity and bytecode offset.
_calls: dict[int, tuple[CodeType, dict[int, int] | None]] = {}


def site_of(file: str, line: int) -> int:
    """The number of a source line."""
    number = _numbers.get((file, line))
    if number is None:
        number = _numbers[file, line] = len(_sites)
        _sites.append(Site(file, line))
    return number


def site_of_stack(frames: Sequence[Frame]) -> int:
    """The number of a call stack, given innermost first."""
    return site_of(frames[0].file, frames[0].line) if frames else UNKNOWN


def location(site: int) -> Site:
    return _sites[site]


def is_internal(file: str) -> bool:
    """Whether a file belongs to the emulator, or to a library that calls on its behalf."""
    if file.startswith(_COMPILED) and os.path.exists(os.path.join(_ROOT, file.removeprefix("ascemu/"))):
        return True
    return file.startswith(_INTERNAL) or os.path.basename(file) in ("contextlib.py", "functools.py")


def calls_in(code: CodeType) -> dict[int, int] | None:
    """The sites met so far in some code, by bytecode offset. None if the code is the emulator's."""
    known = _calls.get(id(code))
    if known is None:
        known = _calls[id(code)] = code, None if is_internal(code.co_filename) else {}
    return known[1]


def caller(frame: FrameType | None = None) -> int:
    """The site of the innermost call, from `frame` outwards, that is the user's."""
    frame = frame or sys._getframe(0)
    while frame is not None:
        calls = calls_in(frame.f_code)
        if calls is not None:
            site = calls.get(frame.f_lasti)
            if site is None:
                site = calls[frame.f_lasti] = site_of(frame.f_code.co_filename, frame.f_lineno)
            return site
        frame = frame.f_back
    return UNKNOWN


def _trampoline() -> CodeType:
    tree = ast.parse("lambda *arguments, **keywords: target(*arguments, **keywords)", mode="eval")
    for node in ast.walk(tree):  # Without columns, a traceback underlines nothing in the C++ line.
        if isinstance(node, ast.expr):
            node.col_offset = node.end_col_offset = -1
    code: CodeType = compile(tree, "", "eval").co_consts[0]
    return code


_TRAMPOLINE = _trampoline()


def called_from(site: int, target: Callable[..., Any]) -> Callable[..., Any]:
    """`target`, called from a frame that stands for a site in another language, which `caller` then finds."""
    place = location(site)
    code = _TRAMPOLINE.replace(co_filename=place.file, co_firstlineno=max(place.line, 1), co_name="C++")
    return FunctionType(code, {"target": target})


def raised_at(traceback: TracebackType | None) -> int:
    """The site of the last of the user's lines in a traceback."""
    site = UNKNOWN
    while traceback is not None:
        file = traceback.tb_frame.f_code.co_filename
        if not is_internal(file):
            site = site_of(file, traceback.tb_lineno)
        traceback = traceback.tb_next
    return site


_ASSIGNED = re.compile(r"^[^=(]*?([A-Za-z_][\w.]*)\s*(?::[^=:]+)?=(?!=)|Tensor<.*>\s+(\w+)\s*[({]")


def assigned_name(site: int) -> str | None:
    """The variable that a line of Python or C++ assigns or constructs, if there is just one."""
    text = location(site).text
    match = _ASSIGNED.search(text)
    if (
        match is None
        or ";" in text.partition("//")[0].rstrip("; ")
        or (match[1] and "," in re.sub(r"<.*>", "", match[0]))
    ):
        return None
    return (match[1] or match[2]).removeprefix("self.")
