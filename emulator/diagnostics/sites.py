"""Sites: the call stack behind each instruction, kept as a small integer, and how Python's stack gives one."""

import ast
import os
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from types import CodeType, FrameType, FunctionType, TracebackType
from typing import Any

from greenlet import getcurrent

from ascemu.emulator.diagnostics import source
from ascemu.emulator.diagnostics.stacks import Frame as Frame
from ascemu.emulator.diagnostics.stacks import Site as Site
from ascemu.emulator.diagnostics.stacks import lead_of, shared_depth

UNKNOWN = 0
MOST_FRAMES = 48
FOREIGN = "<C++>"  # the name of a Python frame that stands for a site in another language

_sites = [Site("<unknown>", 0)]
_numbers: dict[tuple[Frame, ...], int] = {}
_numbering = threading.Lock()

_ROOT = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
_INTERNAL = tuple(os.path.join(_ROOT, layer, "") for layer in ("emulator", "host", "lang", "cpp", "tools"))
_COMPILED = ("emulator/", "lang/", "ascemu/")  # how a compiled module names its source in a traceback
_INSTALLED = (os.path.join(_ROOT, "kernels", ""), os.path.join(os.path.dirname(os.__file__), ""), "<frozen ")
_COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>")

#: For each site, what it becomes with one more caller, by that caller's bytecode offset. Hashing code or asking a frame
#: for its line is slow, so an entry is a chain, newest first, of (code, longer site, older entry).
extensions: list[dict[int, Any]] = [{}]


def site_of(file: str, line: int) -> int:
    """The number of a source line that has no callers."""
    return _interned((Frame(file, line, ""),))


def site_of_stack(frames: Sequence[Frame]) -> int:
    """The number of a call stack, given innermost first. Recursion is folded, and a very deep stack is shortened."""
    stack: tuple[Frame, ...] = ()
    for frame in frames:
        stack = _called_by(stack, frame)
    return _interned(stack) if stack else UNKNOWN


def _called_by(stack: tuple[Frame, ...], frame: Frame) -> tuple[Frame, ...]:
    stack = (*stack, frame)
    for period in range(1, len(stack) // 2 + 1):
        if stack[-period - 1] == frame and stack[-period:] == stack[-2 * period : -period]:
            return stack[:-period]
    if len(stack) <= MOST_FRAMES:
        return stack
    middle = MOST_FRAMES // 2
    middle += middle == lead_of(stack)
    return stack[:middle] + stack[middle + 1 :]


def _interned(stack: tuple[Frame, ...]) -> int:
    number = _numbers.get(stack)
    if number is None:
        with _numbering:
            _sites.append(Site.of(stack))
            extensions.append({})
            number = _numbers.setdefault(stack, len(_sites) - 1)
    return number


def location(site: int) -> Site:
    return _sites[site]


def number_of(site: Site) -> int:
    return _interned(site.frames)


def describe(site: int) -> str:
    """A site in a sentence, with its callers."""
    return _sites[site].with_callers


@cache
def line_of(site: int) -> int:
    """The site of a stack's innermost line alone, which is the same for all its callers."""
    return site and site_of(*_sites[site].frames[0].place)


def common(stacks: Iterable[int]) -> int:
    """For stacks that lead with the same line, that line with the callers that they all have."""
    first, *others = map(location, stacks)
    depth = min((shared_depth(first.callers, other.callers) for other in others), default=len(first.callers))
    within = first.within if all(other.within == first.within for other in others) else ()
    return _interned((*within, first.frame, *first.callers[:depth]))


def assigned_name(site: int) -> str | None:
    """The variable that holds what a site makes: the caller's, where a function returns it."""
    name = None
    for frame in location(site).frames:
        name = source.assigned(*frame.place) or name
        if not source.is_returned(*frame.place):
            break
    return name


@cache
def is_internal(file: str) -> bool:
    """Whether a file belongs to the emulator, or to a library that calls on its behalf. Stacks leave those out."""
    if file.startswith(_COMPILED) and os.path.exists(os.path.join(_ROOT, file.removeprefix("ascemu/"))):
        return True
    return file.startswith(_INTERNAL) or os.path.basename(file) in ("contextlib.py", "functools.py")


@cache
def is_library(file: str) -> bool:
    """Whether a Python file is installed: Python's own, a package's, a package's command or a kernel that ships."""
    return (
        file.startswith(_INSTALLED)
        or not {"site-packages", "dist-packages"}.isdisjoint(file.split(os.sep))
        or os.path.dirname(file) == sysconfig.get_path("scripts")
    )


def extended(site: int, frame: FrameType) -> int:
    """A stack with a running frame as its next caller, unless that frame is the emulator's."""
    code, known = frame.f_code, extensions[site]
    entry = newest = known.get(frame.f_lasti)
    while entry is not None and entry[0] is not code:
        entry = entry[2]
    if entry is None:
        entry = known[frame.f_lasti] = code, _with_line(site, code, frame.f_lineno), newest
    longer: int = entry[1]
    return longer


def _with_line(site: int, code: CodeType, line: int) -> int:
    if is_internal(code.co_filename):
        return site
    stack = _sites[site].frames if site else ()
    if stack and (stack[-1].function in _COMPREHENSIONS or stack[-1][:3] == (code.co_filename, line, "<genexpr>")):
        stack, line = stack[:-1], stack[-1].line  # to its author, that is part of this function
    return _interned(_called_by(stack, Frame(code.co_filename, line, code.co_name, is_library(code.co_filename))))


def caller(frame: FrameType | None = None) -> int:
    """The site of the running call, from `frame` outwards.

    A kernel's stack ends at the kernel. The host's ends where something else, such as a test runner, called the user.
    """
    frame = frame or sys._getframe(0)
    on_host = getcurrent().parent is None
    site, is_users = UNKNOWN, False
    while frame is not None:
        code = frame.f_code
        if code.co_name == FOREIGN:
            return site if is_users else int(frame.f_globals["site"])
        if not is_internal(code.co_filename) and not is_library(code.co_filename):
            is_users = True
        elif is_users and on_host:
            break
        site, frame = extended(site, frame), frame.f_back
    return line_of(site) if on_host and not is_users else site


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
    code = _TRAMPOLINE.replace(co_filename=place.file, co_firstlineno=max(place.line, 1), co_name=FOREIGN)
    return FunctionType(code, {"target": target, "site": site})


def raised_at(traceback: TracebackType | None) -> int:
    """The site at which a kernel raised an exception."""
    entries = []
    while traceback is not None:
        entries.append((traceback.tb_frame, traceback.tb_lineno))
        traceback = traceback.tb_next
    site = UNKNOWN
    for frame, line in reversed(entries):
        if frame.f_code.co_name == FOREIGN:
            return site or int(frame.f_globals["site"])
        site = _with_line(site, frame.f_code, line)
    return site
