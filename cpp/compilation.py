"""One compilation: preprocess, rewrite, add the declarations that are used, compile and link."""

from __future__ import annotations

import os
import re
from pathlib import Path

from ascemu.cpp import catalogue, diagnostics
from ascemu.cpp.errors import CompileError
from ascemu.cpp.recipe import Recipe
from ascemu.cpp.rewrite import rewrite
from ascemu.cpp.toolchain import HERE, LANGUAGE, call, compiler, runtime_object
from ascemu.cpp.unit import Unit

_CODE = ["-w", "-Wno-narrowing", "-fno-strict-aliasing", "-fwrapv", "-ffp-contract=off"]
_VECTOR_MACROS = ["-D__DAV_C220_VEC__", "-D__DAV_VEC__", "-Dg_coreType=2"]
_CUBE_MACROS = ["-D__DAV_C220_CUBE__", "-D__DAV_CUBE__", "-Dg_coreType=1"]
_CORE_MACRO = re.compile(rb"\b(__DAV_(C220_)?(VEC|CUBE)__|g_coreType)\b")
_LAUNCH_HEADER = re.compile(r"error: aclrtlaunch_(\w+)\.h: No such file")


class Compilation:
    """After `link`, its attributes say what went into the executable."""

    def __init__(self, recipe: Recipe, scratch: Path) -> None:
        self.recipe, self.scratch, self.cxx = recipe, scratch, compiler()
        self.catalogue = catalogue.load()
        self.user_files: set[str] = set()
        self.names: set[str] = set()
        self.exports: dict[str, list[str]] = {}
        #: Whether cube cores need a build of their own.
        self.splits = False
        self._generated = scratch / "include"
        self._launched_by_name: set[str] = set()
        self._uses_namespace = False
        for path, text in self.catalogue.headers.items():
            (self._generated / path).parent.mkdir(parents=True, exist_ok=True)
            (self._generated / path).write_text(text)

    def _failure(self, output: str) -> Exception:
        return diagnostics.explain(output, self.user_files, self.catalogue.refusals, self._uses_namespace)

    def _preprocess(self, source: str, for_cube: bool) -> Unit:
        ours = (str(HERE / "include"), str(self._generated))
        done = call(
            [*self.cxx, *LANGUAGE, "-E", "-w", "-x", "c++", "-ftrack-macro-expansion=0"]
            + (_CUBE_MACROS if for_cube else _VECTOR_MACROS)
            + [f"-I{folder}" for folder in (*ours, *self.recipe.include_dirs)]
            + [f"-D{define}" for define in self.recipe.defines]
            + [word for header in ("ascemu/prelude.h", *self.recipe.includes) for word in ("-include", header)]
            + [source]
        )
        if wanted := _LAUNCH_HEADER.search(done.stderr):  # The vendor's build writes one of these for each kernel.
            self._launched_by_name.add(wanted[1])
            text = f'#pragma once\n#include "acl/acl.h"\nASCEMU_DECLARE_LAUNCH({wanted[1]})\n'
            (self._generated / f"aclrtlaunch_{wanted[1]}.h").write_text(text)
            return self._preprocess(source, for_cube)
        if done.returncode:
            raise self._failure(done.stderr)
        unit = Unit(done.stdout, lambda name: name.startswith(ours))
        self.user_files |= unit.files
        return unit

    def declare(self, text: str, names: set[str]) -> str:
        """Preprocessed text, with the declarations that these identifiers need."""
        names = names | {"ascemu_assert"}  # A library's header may use assert too.
        if "__kfc_workspace__" in names:
            names |= {"SetSysWorkspace", "GetUserWorkspace"}
        names &= self.catalogue.families.keys()
        self.names |= names
        known = self.catalogue.covering(names)
        early, late = map(known.render, known.select(names))
        text = text.replace("__ascemu_container_declarations__", "\n" + late, 1)
        return text.replace("__ascemu_declarations__", "\n" + early, 1)

    def _translate(self) -> list[Path]:
        """Write each source as standard C++."""
        recipe = self.recipe
        units = [self._preprocess(source, recipe.for_cube) for source in recipe.sources]
        conditional = any(_CORE_MACRO.search(Path(f).read_bytes()) for f in self.user_files if os.path.isfile(f))
        paths: list[Path] = []
        for source, unit in zip(recipe.sources, units, strict=True):
            twin = self._preprocess(source, not recipe.for_cube) if conditional else None
            rewritten = rewrite(unit, twin, recipe.exports, self._launched_by_name)
            self.splits |= conditional and any("AIC" in kind for kind in rewritten.kinds)
            self.exports |= rewritten.exports
            self._uses_namespace |= bool(re.search(r"namespace\s+(::)?AscendC\b", unit.code))
            paths.append(self.scratch / f"unit{len(paths)}.ii")
            # Every family is on offer whichever headers are included, so the user's own definition comes first.
            text = self.declare(rewritten.text, unit.identifiers() - unit.own_names())
            paths[-1].write_text(text, "utf-8", "surrogateescape")
        if recipe.exports is None and not any(d.name == "main" and d.body for u in units for d in u.definitions):
            raise CompileError(
                f"{', '.join(recipe.sources)}: no main function. Add the file that has it, "
                "or launch the kernels from Python with ascemu.cpp.load."
            )
        if unknown := set(recipe.exports or ()) - self.exports.keys():
            raise CompileError(f"cannot instantiate {', '.join(sorted(unknown))}: no such template is defined")
        return paths

    def link(self) -> Path:
        """Build the executable, in the scratch folder."""
        level = ["-O0", "-g"] if self.recipe.debug else ["-Og", "-g1"]
        inputs = [*self._translate(), runtime_object(self.cxx, self.scratch)]
        output = self.scratch / "program"
        command: list[str | Path] = [*self.cxx, *LANGUAGE, *_CODE, *level, *inputs]
        command += ["-no-pie", "-Wl,--wrap=main", "-o", output]
        done = call(command)
        if done.returncode and diagnostics.is_pedantry(done.stderr):
            done = call([*command, "-fpermissive"])
        if done.returncode:
            raise self._failure(done.stderr)
        return output
