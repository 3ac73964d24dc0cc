"""Sources to object files: preprocess, rewrite and compile. Each is kept under a digest of its text."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ascemu.cpp.builds import cache, diagnostics, headers, objects
from ascemu.cpp.builds.recipe import Recipe
from ascemu.cpp.builds.toolchain import Compiler, call, compiler
from ascemu.cpp.errors import CompileError, MissingNames
from ascemu.cpp.source.rewrite import Rewritten, rewrite
from ascemu.cpp.source.unit import Unit

_VECTOR_MACROS = ["-D__DAV_C220_VEC__", "-D__DAV_VEC__", "-Dg_coreType=2"]
_CUBE_MACROS = ["-D__DAV_C220_CUBE__", "-D__DAV_CUBE__", "-Dg_coreType=1"]
_CORE_MACRO = re.compile(rb"\b(__DAV_(C220_)?(VEC|CUBE)__|g_coreType)\b")
_LAUNCH_HEADER = re.compile(r"error: '?aclrtlaunch_(\w+)\.h(?:: No such file|' file not found)")
_TOOLKIT_HEADERS = ("kernel_operator.h", "acl/acl.h")
# Large libraries with no device code, whose headers need not be rewritten and hold none of the user's lines.
_FOREIGN_HEADERS = ("ATen/ATen.h", "torch/all.h", "torch_npu/csrc", "pybind11/pybind11.h", "Python.h", "pyconfig.h")


def preprocessed(recipe: Recipe) -> list[Unit]:
    """A recipe's one source as the vector cores see it and, if that may differ, as the cube cores do."""
    build = Compilation(recipe, compiler())
    units = [build._preprocess(recipe.sources[0], _VECTOR_MACROS)]
    return [*units, build._preprocess(recipe.sources[0], _CUBE_MACROS)] if build._is_split else units


class Compilation:
    """After `compile`, its attributes say what went into the build."""

    def __init__(self, recipe: Recipe, cxx: Compiler) -> None:
        self.recipe, self.cxx = recipe, cxx
        self.headers = headers.load()
        self.user_files: set[str] = set()
        self.files_read: set[str] = set()
        #: Object files that must be linked with those of the sources.
        self.shared_code: set[Path] = set()
        self._complaints = ""
        self._read: dict[str, set[str]] = {}  # the files behind each source
        #: For a source and a header that it uses without including it, a warning's file, line and message.
        self._implied: dict[tuple[str, str], tuple[str, int, str]] = {}

    def failure(self, output: str) -> Exception:
        self._complaints += output
        return diagnostics.explain(output, self.user_files, self.headers.refusals, self.cxx.is_clang)

    def _preprocess(self, source: str, macros: Sequence[str]) -> Unit:
        launches = cache.folder() / "launches"
        ours = (*self.headers.folders, str(launches), *self.recipe.generated_dirs)
        command = [*self.cxx.preprocess, *macros, *(f"-D{define}" for define in self.recipe.defines)]
        command += [word for folder in ours for word in ("-isystem", folder)]
        for folder in self.recipe.include_dirs:  # Our headers stand in for a toolkit's, but not for the user's own.
            is_toolkit = any(os.path.exists(os.path.join(folder, name)) for name in _TOOLKIT_HEADERS)
            is_foreign = any(os.path.exists(os.path.join(folder, name)) for name in _FOREIGN_HEADERS)
            command += ["-idirafter" if is_toolkit else "-isystem" if is_foreign else "-I", folder]
        prelude = str(headers.INCLUDE / "ascemu" / "prelude.h")
        implied = (header for user, header in self._implied if user == source)
        command += [word for header in (prelude, *implied, *self.recipe.includes) for word in ("-include", header)]
        done = call([*command, source])
        while wanted := _LAUNCH_HEADER.search(done.stderr):  # The vendor's build writes one for each kernel.
            with cache.scratch() as scratch:
                text = f'#pragma once\n#include "acl/acl.h"\n__ASCEMU_DECLARE_LAUNCH({wanted[1]})\n'
                (scratch / "header").write_text(text)
                launches.mkdir(exist_ok=True)
                os.replace(scratch / "header", launches / f"aclrtlaunch_{wanted[1]}.h")
            done = call([*command, source])
        if done.returncode:
            raise self.failure(done.stderr)
        text = done.stdout
        for folder in self.recipe.include_dirs:  # One in the cache holds links, and the user knows where they lead.
            if Path(folder).is_relative_to(cache.folder()):
                text = re.sub(f'(?<="){re.escape(folder)}/[^"\n]*', lambda link: os.path.realpath(link[0]), text)
        unit = Unit(text, lambda name: name.startswith(ours))
        self.user_files |= unit.user_files
        self.files_read |= unit.files
        self._read[source] = {os.path.normpath(file) for file in unit.files}
        return unit

    def expanded(self) -> str:
        """The first source after preprocessing."""
        unit = self._preprocess(self.recipe.sources[0], _VECTOR_MACROS)
        return unit.restored(unit.text, str)[0]

    def _compile(self, unit: Rewritten) -> Path:
        if shared := objects.shared_code(self.cxx, unit, self.recipe):
            self.shared_code.add(shared)
        return objects.compiled(self.cxx, unit, self.recipe, self.failure, bool(shared))

    def _library_files(self) -> list[str]:
        """The files from an include folder that neither holds a source nor stands beside a folder that does."""
        sources = [Path(source) for source in self.recipe.sources]
        own = [*(str(source.parent) for source in sources), *filter(None, [self.recipe.home])]
        others: list[str] = []
        for folder in self.recipe.include_dirs:
            is_near = any(source.is_relative_to(os.path.dirname(folder)) for source in sources)
            is_near |= bool(self.recipe.home) and Path(folder).is_relative_to(self.recipe.home)
            (own if is_near else others).append(folder)

        def depth(file: str, folders: list[str]) -> int:
            return max((len(folder) for folder in folders if file.startswith(os.path.join(folder, ""))), default=0)

        return sorted(file for file in self.user_files if depth(file, others) > depth(file, own))

    @property
    def _is_split(self) -> bool:
        """Whether what has been read is conditional on the kind of core."""
        return any(_CORE_MACRO.search(Path(file).read_bytes()) for file in self.user_files if os.path.isfile(file))

    def _check(self, units: Sequence[Unit]) -> None:
        """Raises if the sources cannot be what they are built for."""

    def _may_use_cube(self, units: Sequence[Rewritten]) -> bool:
        """Device functions with no kernel may be called by that of another object."""
        return any(unit.may_use_cube for unit in units) or (
            any(unit.has_device_code for unit in units) and not any(unit.has_kernels for unit in units)
        )

    def _translate(self, pool: ThreadPoolExecutor) -> list[list[Rewritten]]:
        """Each source as standard C++: for the vector cores and, if they need their own, for the cube cores."""
        recipe = self.recipe
        units = list(pool.map(lambda source: self._preprocess(source, _VECTOR_MACROS), recipe.sources))
        is_split = self._is_split and not recipe.is_host_library
        builds = [[rewrite(unit, recipe.exports, 2 if is_split else None) for unit in units]]
        self._check(units)
        if unknown := set(recipe.exports or ()).difference(*(unit.exports for unit in builds[0])):
            raise CompileError(f"cannot instantiate {', '.join(sorted(unknown))}: no such template is defined")
        if is_split and self._may_use_cube(builds[0]):
            units = list(pool.map(lambda source: self._preprocess(source, _CUBE_MACROS), recipe.sources))
            builds.append([rewrite(unit, recipe.exports, 1) for unit in units])
        return builds

    def _imply_headers(self) -> bool:
        """Add the headers that would declare what the compiler missed, and say whether there were any."""
        known = len(self._implied)
        for name, file, line in diagnostics.undeclared(self._complaints):
            header = self.headers.declaring(name)
            for source, read in self._read.items():
                if header and file in read and header not in read:
                    message = f"{name} is used without including the header that declares it"
                    self._implied.setdefault((source, header), (file, line, message))
        return len(self._implied) > known

    def facts(self, units: Sequence[Rewritten]) -> dict[str, Any]:
        """What the sources say that an `Image` holds."""
        return {
            "user_files": sorted(self.user_files),
            "library_files": self._library_files(),
            "exports": {name: names for unit in units for name, names in unit.exports.items()},
            "forbidden": {name: found for unit in units for name, found in unit.forbidden.items()},
            "uncounted": [place for unit in units for place in unit.uncounted],
            "implied": list(self._implied.values()),
        }

    def compile(self, meanwhile: Callable[[], object] = lambda: None) -> list[list[tuple[Rewritten, Path]]]:
        """Each source with its object file: for the vector cores and, if they need their own, for the cube cores.

        Source that leaves out one of the vendor's headers still compiles, and `facts` has a warning.
        """
        while True:
            try:
                return self._attempt(meanwhile)
            except (CompileError, MissingNames) as error:
                if not self._imply_headers():
                    raise error.with_traceback(None) from None  # The thread pool's frames mean nothing to a user.

    def _attempt(self, meanwhile: Callable[[], object]) -> list[list[tuple[Rewritten, Path]]]:
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            builds = self._translate(pool)
            distinct = {unit.text: unit for units in builds for unit in units}
            compiled = pool.map(self._compile, distinct.values())
            other = pool.submit(meanwhile)
            files = dict(zip(distinct, compiled, strict=True))
            other.result()
        return [[(unit, files[unit.text]) for unit in units] for units in builds]
