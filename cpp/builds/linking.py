"""A whole build: its objects, the runtime, and the executable or library that they make."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ascemu.cpp.builds import cache, reach, runtime
from ascemu.cpp.builds.compilation import Compilation
from ascemu.cpp.builds.image import Image
from ascemu.cpp.builds.recipe import Recipe
from ascemu.cpp.builds.toolchain import WRAPPED, Compiler, call
from ascemu.cpp.errors import CompileError
from ascemu.cpp.source.rewrite import Rewritten
from ascemu.cpp.source.unit import Unit

_UNDEFINED = re.compile(r"undefined reference to [`']([\w.$]+)'")


def _stubs(symbols: Sequence[str]) -> str:
    """Definitions that say, if they are ever called, that no source has them."""
    lines = (
        f'void stub{n}() asm("{symbol}"); void stub{n}() {{ __ascemu_unresolved("{symbol}"); }}'
        for n, symbol in enumerate(symbols)
    )
    return "\n".join(['extern "C" void __ascemu_unresolved(const char*);', *lines, ""])


class Build(Compilation):
    def __init__(self, recipe: Recipe, cxx: Compiler, libraries: Sequence[Image], folder: Path) -> None:
        super().__init__(recipe, cxx)
        self.libraries, self.folder = libraries, folder
        #: The runtime library, and the executable that loads a shared library.
        self.runtime: list[Path] = []

    def _check(self, units: Sequence[Unit]) -> None:
        recipe = self.recipe
        has_main = any(d.name == "main" and d.body for unit in units for d in unit.definitions)
        if recipe.exports is None and not has_main and not recipe.link:  # A library may bring one.
            raise CompileError(
                f"{', '.join(recipe.sources)}: no main function. Add the file that has it, "
                "or launch the kernels from Python with ascemu.cpp.load."
            )

    def _may_use_cube(self, units: Sequence[Rewritten]) -> bool:
        return any(unit.may_use_cube for unit in units)

    def _link(self, compiled: Sequence[tuple[Rewritten, Path]], for_cube: bool) -> tuple[Path, Any]:
        units, files = [unit for unit, _ in compiled], [*(file for _, file in compiled), *sorted(self.shared_code)]
        if for_cube:  # Only its kernels run, so what its host code lacks does not matter.
            flags = ["-shared", "-Wl,-Bsymbolic"]
        else:
            flags = [] if self.recipe.exports is None else ["-shared", "-Wl,-Bsymbolic,--no-undefined"]
        linked: list[str | Path] = [*(image.path for library in self.libraries for image in library), self.runtime[0]]
        linked += [f"-l{name}" for name in self.recipe.link]
        facts = {"runner": str(self.runtime[-1]), **self.facts(units)}

        def make(output: Path) -> dict[str, Any]:
            command = [*self.cxx.language, *flags, *WRAPPED, *files, "-Wl,--no-as-needed", *linked, "-o", output]
            done = call([*command, *["-Wl,--no-demangle"] * self.recipe.is_host_library])
            unresolved = sorted(set(_UNDEFINED.findall(done.stderr))) if self.recipe.is_host_library else []
            if unresolved:
                output.with_name("stubs.cpp").write_text(_stubs(unresolved))
                done = call([*command, output.with_name("stubs.cpp")])
            if done.returncode:
                raise self.failure(done.stderr)
            graph = reach.Graph([] if self.recipe.is_host_library else files)
            instances = {name: graph.kernel_behind(symbol) for unit in units for name, symbol in unit.instances.items()}
            return {**facts, "uses": graph.uses(), "instances": instances, "unresolved": unresolved}

        path = self.folder / cache.digest(files, flags, linked, facts)
        return path, cache.kept(path, make)

    def run(self) -> list[tuple[Path, Any]]:
        """Each product with its facts: the executable or library, then the cube cores' library if there is one."""
        builds = self.compile(lambda: runtime.library(self.cxx))
        self.runtime = [runtime.library(self.cxx)]
        if self.recipe.exports is not None or len(builds) > 1:
            self.runtime.append(runtime.runner(self.cxx))
        return [self._link(compiled, bool(n)) for n, compiled in enumerate(builds)]
