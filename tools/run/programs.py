"""Starting the user's program, in either language."""

import argparse
import builtins
import os
import shlex
import sys
import threading
from collections.abc import Callable
from functools import partial
from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import Final

from ascemu.tools.process.imports import load
from ascemu.tools.process.status import BadUsage
from ascemu.tools.text import printable_lines

CPP_SUFFIXES: Final = (".asc", ".cpp", ".cc", ".cxx", ".cce")
_CPP_OPTIONS: Final = {
    "include_dirs": "-I",
    "defines": "-D",
    "includes": "--include",
    "link": "-l",
    "operators": "--operator",
    "sources": "--source",
}


def _is_executable(program: str) -> bool:
    with open(program, "rb") as file:
        return file.read(4) == b"\x7fELF"


def prepare(options: argparse.Namespace) -> Callable[[], int]:
    """Checks the command line. Returns a function that runs the program and gives its exit status."""
    program = options.program
    if not os.path.isfile(program):
        raise BadUsage(
            f"{program} is a folder, not a program" if os.path.isdir(program) else f"no file is named {program}"
        )
    if not os.access(program, os.R_OK):
        raise BadUsage(f"{program} cannot be read")
    if program.endswith((".sh", ".bash")):
        raise BadUsage(f"{program} is a shell script; run it with `ascemu exec bash {shlex.quote(program)}`")
    if os.path.basename(program) in ("CMakeLists.txt", "Makefile") or _is_executable(program):
        raise BadUsage(f"{program} is not source; build and run a project with `ascemu exec COMMAND`")
    if program.endswith(CPP_SUFFIXES):
        arguments, sources = list(options.arguments), [program]
        while arguments and arguments[0].endswith(CPP_SUFFIXES) and os.path.isfile(arguments[0]):
            sources.append(arguments.pop(0))
        for source in options.sources:
            if not os.path.isfile(source):
                raise BadUsage(f"no file is named {source}")
        return partial(_run_cpp, [*sources, *options.sources], arguments, options)
    for name, flag in _CPP_OPTIONS.items():
        if getattr(options, name) not in (None, []):
            raise BadUsage(f"{flag} is for Ascend C programs ({', '.join(CPP_SUFFIXES)}), and {program} is not one")
    if options.gdb:
        from ascemu.cpp import CppError
        from ascemu.cpp.debugging import debugger

        try:
            debugger.find()
        except CppError as error:
            raise BadUsage(str(error)) from None
    return partial(_run_python, program, options.arguments)


def _run_python(program: str, arguments: list[str]) -> int:
    """As `python` would. Unlike runpy, this leaves `__main__` alive for kernels that are still queued."""
    load("ascemu.tools.run.aliases").install()
    path = os.path.abspath(program)
    loader = SourceFileLoader("__main__", path)
    module = sys.modules["__main__"] = ModuleType("__main__")
    vars(module).update(__file__=path, __loader__=loader, __builtins__=builtins, __cached__=None)
    sys.argv = [program, *arguments]
    sys.path[: 0 if getattr(sys.flags, "safe_path", False) else 1] = [os.path.dirname(os.path.realpath(program))]
    exec(loader.source_to_code(loader.get_data(path), path), vars(module))
    if threading.active_count() > 1:
        threading._shutdown()  # type: ignore[attr-defined]  # ends idle pools, then joins, as the interpreter does
    return 0


def _run_cpp(sources: list[str], arguments: list[str], options: argparse.Namespace) -> int:
    from ascemu import cpp

    try:
        status = cpp.run(
            sources,
            arguments,
            include_dirs=options.include_dirs,
            defines=options.defines,
            includes=options.includes,
            link=options.link,
            operators=options.operators,
            auto_sync=options.auto_sync != "off",
            gdb=bool(options.gdb),
        )
    except cpp.CppError as error:
        raise SystemExit(printable_lines(str(error))) from None
    return int(status)
