"""Runs a whole Ascend C program."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence

from ascemu import host
from ascemu.cpp.bridge.process import Ended
from ascemu.cpp.builds.building import build
from ascemu.cpp.builds.recipe import Defines, Paths, Recipe
from ascemu.cpp.debugging import debugger
from ascemu.cpp.programs.module import Module, recipes
from ascemu.cpp.programs.program import BuiltProgram, Program
from ascemu.emulator.checks.loops import PATIENCE_SECONDS
from ascemu.host import settings


def _with_operators(
    recipe: Recipe, folders: Paths, device: host.Device
) -> tuple[Recipe, Callable[[Program], None] | None]:
    """The recipe with what the operator projects add to it, and what joins their calls to the running program."""
    from ascemu.cpp.aclnn.library import Library  # Other programs have no use for these.
    from ascemu.cpp.operators import unit_tests
    from ascemu.cpp.operators.project import Project

    listed = [folders] if isinstance(folders, str | os.PathLike) else folders
    distinct = dict.fromkeys(map(os.path.realpath, listed))
    projects = [Project.at(folder, recipe.include_dirs, recipe.defines) for folder in distinct]
    if tested := unit_tests.owner(projects, recipe.sources[0]):
        return unit_tests.completed(recipe, tested, device), None
    library = Library(projects, device)
    return library.added_to(recipe), library.serve


def run(
    sources: Paths,
    args: Sequence[str] = (),
    *,
    include_dirs: Paths = (),
    defines: Defines = (),
    includes: Paths = (),
    libraries: Sequence[Module] = (),
    link: Sequence[str] = (),
    operators: Paths = (),
    auto_sync: bool | None = None,
    gdb: bool = False,
    patience_seconds: int = PATIENCE_SECONDS,
) -> int:
    """Build a program, run it on the current device with its output passed through, and return its exit status.

    `defines` are `NAME` or `NAME=VALUE`, and `includes` are headers read before each source. The program is linked
    with `libraries`, which come from `load`, and with the system's libraries that `link` names.

    `operators` are the folders of operator projects, whose generated `aclnn` calls the program may make. If the first
    source is a kernel unit test of one of them, it is built with that operator's kernel and GoogleTest instead.

    A kernel that uses `patience_seconds` of CPU time between two calls is taken for an endless loop; 0 lifts the
    limit.
    """
    gdb = gdb or settings.active().gdb
    recipe = Recipe.of(sources, include_dirs, defines, includes, debug=gdb, libraries=recipes(libraries), link=link)
    attach = debugger.find() if gdb else None
    device = host.current_device()
    recipe, join = _with_operators(recipe, operators, device) if operators else (recipe, None)
    image = build(recipe)
    argv = [os.path.splitext(recipe.sources[0])[0], *args]
    with device.turns:
        patience = 0 if gdb else settings.active().patience(patience_seconds)
        program = BuiltProgram(image, argv, device, auto_sync=auto_sync, patience_seconds=patience)
        if join:
            join(program)
        try:
            with debugger.attached(attach, program.child.pid):
                program.start()
        except Ended as ended:
            program.finish()
            return ended.status
        finally:
            program.close()
    raise AssertionError("a program that runs its main ends by exiting")
