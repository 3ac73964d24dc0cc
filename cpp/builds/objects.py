"""Compiles preprocessed text to an object file, precompiling the headers that it begins with.

The precompiled part is found by its own text, after preprocessing, so it cannot differ from what the source includes.
It is made when that text is met for the second time, since a program that is built once would only lose by it. An
operator's host code is the exception: its sources all begin with the same headers, so they are precompiled at once.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

from ascemu.cpp.builds import cache, diagnostics
from ascemu.cpp.builds.recipe import Recipe
from ascemu.cpp.builds.toolchain import SHARE_CODE, Compiler, call
from ascemu.cpp.source.operations import CHARGE
from ascemu.cpp.source.rewrite import Rewritten

_NESTING = re.compile(r'(?m)^(# \d+ ".*") [12]\b')  # A file cannot be entered in one part and left in the other.
_MARKER = re.compile(r'(?m)^# \d+ ".*"(?: [12])?$\n*')  # Those of the user's files lack the 3 of a system header.


def _write(path: Path, text: str) -> Path:
    path.write_text(text, "utf-8", "surrogateescape")
    return path


def _command(cxx: Compiler, unit: Rewritten, recipe: Recipe) -> list[str]:
    return cxx.compile(recipe.debug, unit.has_device_code and not recipe.is_host_library, recipe.is_host_library)


def _leading_headers(unit: Rewritten) -> str:
    return _NESTING.sub(r"\1", _MARKER.sub("", unit.text[: unit.own_start]))


def _precompiled(cxx: Compiler, command: list[str], headers: str, at_once: bool) -> Path | None:
    path = cache.folder() / f"precompiled-{cache.digest(cxx, command, headers)}.pch"
    sighting = path.with_suffix(".seen")
    if not at_once and not sighting.exists():
        sighting.touch()
        return None

    def make(output: Path) -> dict[str, bool]:
        source = _write(output.with_name("headers.ii"), f'# 1 "<ascemu>"\n{headers}')
        if call([*command, *cxx.precompile, source, "-o", output]).returncode:
            output.write_bytes(b"")
        return {"is_usable": output.stat().st_size > 0}

    return path if cache.kept(path, make)["is_usable"] else None


def shared_code(cxx: Compiler, unit: Rewritten, recipe: Recipe) -> Path | None:
    """For an operator's host code under clang, an object file with the inline functions of the leading headers.

    Without it each source would compile those again, which is three quarters of its time.
    """
    if recipe.debug or not (recipe.is_host_library and cxx.is_clang):
        return None
    command, headers = _command(cxx, unit, recipe), _leading_headers(unit)

    def make(output: Path) -> dict[str, bool]:
        precompiled = _precompiled(cxx, [*command, *SHARE_CODE], headers, at_once=True)
        if precompiled is None or call([*command, *cxx.generating(precompiled), "-o", output]).returncode:
            output.write_bytes(b"")
        return {"is_usable": output.stat().st_size > 0}

    path = cache.folder() / f"object-{cache.digest(cxx, command, SHARE_CODE, headers)}.o"
    return path if cache.kept(path, make)["is_usable"] else None


def compiled(
    cxx: Compiler, unit: Rewritten, recipe: Recipe, failure: Callable[[str], Exception], shares_code: bool
) -> Path:
    """The object file, from the cache if it is there. `failure` makes an error of the compiler's complaints.

    With `shares_code`, it must be linked with what `shared_code` returns.
    """
    command = _command(cxx, unit, recipe)

    def make(output: Path) -> None:
        source, text = output.with_name("unit.ii"), unit.text
        flags: list[str] = []
        precompiling, at_once = [*command, *SHARE_CODE * shares_code], recipe.is_host_library
        if not recipe.debug and (headers := _precompiled(cxx, precompiling, _leading_headers(unit), at_once)):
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

    path = cache.folder() / f"object-{cache.digest(cxx, command, shares_code, unit.text)}.o"
    cache.kept(path, make)
    return path
