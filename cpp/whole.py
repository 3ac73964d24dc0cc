"""Runs a whole Ascend C program."""

from __future__ import annotations

import os
from collections.abc import Sequence

from ascemu import host
from ascemu.cpp import debugger
from ascemu.cpp.builds.image import build
from ascemu.cpp.builds.recipe import Defines, Paths, Recipe
from ascemu.cpp.module import Module, recipes
from ascemu.cpp.program import Ended, Program


def run(
    sources: Paths,
    args: Sequence[str] = (),
    *,
    include_dirs: Paths = (),
    defines: Defines = (),
    includes: Paths = (),
    libraries: Sequence[Module] = (),
    link: Sequence[str] = (),
    auto_sync: bool | None = None,
    gdb: bool = False,
    patience_seconds: int = 10,
) -> int:
    """Build a program, run it on the current device with its output passed through, and return its exit status.

    `defines` are `NAME` or `NAME=VALUE`, and `includes` are headers read before each source. The program is linked
    with `libraries`, which come from `load`, and with the system's libraries that `link` names.

    A kernel that uses `patience_seconds` of CPU time between two calls is taken for an endless loop; 0 lifts the
    limit.
    """
    recipe = Recipe.of(sources, include_dirs, defines, includes, debug=gdb, libraries=recipes(libraries), link=link)
    attach = debugger.find() if gdb else None
    image, device = build(recipe), host.current_device()
    argv = [os.path.splitext(recipe.sources[0])[0], *args]
    with device.turns:
        program = Program(image, argv, device, auto_sync=auto_sync, patience_seconds=0 if gdb else patience_seconds)
        try:
            with debugger.attached(attach, program.child.process.pid):
                program.start()
        except Ended as ended:
            program.finish()
            return ended.status
        finally:
            program.close()
    raise AssertionError("a program that runs its main ends by exiting")
