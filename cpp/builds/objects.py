"""Compiles preprocessed text to an object file, precompiling the headers that it begins with.

The precompiled part is found by its own text, after preprocessing, so it cannot differ from what the source includes.
It is made when that text is met for the second time: a program that is built once would only lose by it.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

from ascemu.cpp.builds import cache, diagnostics
from ascemu.cpp.builds.recipe import Recipe
from ascemu.cpp.builds.toolchain import Compiler, call
from ascemu.cpp.source.operations import CHARGE
from ascemu.cpp.source.rewrite import Rewritten

_NESTING = re.compile(r'(?m)^(# \d+ ".*") [12]\b')  # A file cannot be entered in one part and left in the other.
_MARKER = re.compile(r'(?m)^# \d+ ".*"(?: [12])?$\n*')  # Those of the user's files lack the 3 of a system header.


def _write(path: Path, text: str) -> Path:
    path.write_text(text, "utf-8", "surrogateescape")
    return path


def _precompiled(cxx: Compiler, command: list[str], headers: str) -> Path | None:
    headers = _NESTING.sub(r"\1", _MARKER.sub("", headers))
    path = cache.folder() / f"precompiled-{cache.digest(cxx, command, headers)}.pch"
    sighting = path.with_suffix(".seen")
    if not sighting.exists():
        sighting.touch()
        return None

    def make(output: Path) -> dict[str, bool]:
        source = _write(output.with_name("headers.ii"), f'# 1 "<ascemu>"\n{headers}')
        if call([*command, *cxx.precompile, source, "-o", output]).returncode:
            output.write_bytes(b"")
        return {"is_usable": output.stat().st_size > 0}

    return path if cache.kept(path, make)["is_usable"] else None


def compiled(cxx: Compiler, unit: Rewritten, recipe: Recipe, failure: Callable[[str], Exception]) -> Path:
    """The object file, from the cache if it is there. `failure` makes an error of the compiler's complaints."""
    command = cxx.compile(recipe.debug, unit.has_device_code and not recipe.is_host_library, recipe.is_host_library)

    def make(output: Path) -> None:
        source, text = output.with_name("unit.ii"), unit.text
        flags: list[str] = []
        if not recipe.debug and (headers := _precompiled(cxx, command, text[: unit.own_start])):
            flags, opening = cxx.including(headers)
            text = opening + _NESTING.sub(r"\1", text[unit.own_start :])
        if not call([*command, *flags, "-c", _write(source, text), "-o", output]).returncode:
            return
        # Errors are told from the whole text, which shows how each header came to be included, as the user wrote it.
        done = call([*command, "-fsyntax-only", _write(source, CHARGE.sub("", unit.text))])
        if not done.returncode or diagnostics.is_pedantry(done.stderr):
            done = call([*command, "-fpermissive", "-c", _write(source, unit.text), "-o", output])
        if done.returncode:
            raise failure(done.stderr)

    path = cache.folder() / f"object-{cache.digest(cxx, command, unit.text)}.o"
    cache.kept(path, make)
    return path
