"""Compiles Ascend C sources into an executable, and keeps it for the next run."""

from __future__ import annotations

import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from ascemu.cpp import diagnostics, registry
from ascemu.cpp.errors import CompileError, CompilerMissing, MissingNames
from ascemu.cpp.rewrite import Rewritten, rewrite
from ascemu.cpp.unit import Unit
from ascemu.emulator.errors import UsageError

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
HERE = Path(__file__).resolve().parent
KEPT_BUILDS = 300
_LANGUAGE = ["-std=gnu++17", "-fno-pie", "-fsigned-char", "-pthread"]
_CODE = ["-w", "-Wno-narrowing", "-fno-strict-aliasing", "-fwrapv", "-ffp-contract=off"]
_CORE_MACROS = {
    "AIV": ["-D__DAV_C220_VEC__", "-D__DAV_VEC__"],
    "AIC": ["-D__DAV_C220_CUBE__", "-D__DAV_CUBE__"],
}
_CORE_MACRO = re.compile(r"^\s*#\s*(?:el)?if.*?\b(__DAV_(?:C220_)?(?:VEC|CUBE)__)", re.MULTILINE)
_IMPLIED = ("SetSysWorkspace", "GetUserWorkspace")


@attrs.frozen
class Recipe:
    """What to build. Paths are absolute; `exports` is None for a program that runs its `main`."""

    sources: tuple[str, ...]
    include_dirs: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()
    includes: tuple[str, ...] = ()
    exports: tuple[str, ...] | None = None
    debug: bool = False

    @classmethod
    def of(
        cls,
        sources: Paths,
        include_dirs: Paths,
        defines: Sequence[str],
        includes: Paths,
        *,
        exports: Sequence[str] | None = None,
        debug: bool = False,
    ) -> Recipe:
        """A recipe from what a user gives, checked. A lone path or string counts as a list of one."""

        def listed(items: Paths) -> tuple[str, ...]:
            return tuple(map(os.fspath, [items] if isinstance(items, str | os.PathLike) else items))

        def absolute(paths: Paths) -> tuple[str, ...]:
            return tuple(dict.fromkeys(map(os.path.abspath, listed(paths))))

        if not listed(sources):
            raise UsageError("no source file is given")
        if isinstance(defines, Mapping):
            defines = [f"{name}={value}" for name, value in defines.items()]
        for define in listed(defines):
            if not re.fullmatch(r"[A-Za-z_]\w*(\([\w\s,.]*\))?(=.*)?", define):
                raise UsageError(f"a macro is defined as NAME or NAME=VALUE, not as {define!r}")
        for name in listed(exports or ()):
            if not re.fullmatch(r"[\w:]+\s*<[\w\s:,<>*+-]*>", name):
                raise UsageError(f"a template is instantiated as in 'Add<half, 8>', not as {name!r}")
        instances = None if exports is None else listed(exports)
        return cls(absolute(sources), absolute(include_dirs), listed(defines), absolute(includes), instances, debug)


@attrs.frozen
class Executable:
    """A finished build: the file, the families that it calls, and the user's files in it."""

    path: Path
    families: tuple[str, ...]
    user_files: frozenset[str]
    exports: dict[str, list[str]]


def cache_dir() -> Path:
    """Where builds are kept."""
    if chosen := os.environ.get("ASCEMU_CACHE_DIR"):
        return Path(chosen).resolve()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ascemu"


def compiler() -> list[str]:
    """The command that compiles C++: `$CXX`, or the first of g++, c++ and clang++."""
    if sys.platform != "linux":
        raise CompilerMissing("Ascend C source runs on Linux only; use WSL or a container.")
    chosen = shlex.split(os.environ.get("CXX", ""))
    for command in [chosen] if chosen else [["g++"], ["c++"], ["clang++"]]:
        if shutil.which(command[0]):
            return command
    problem = f"CXX names {chosen[0]!r}, which was not found" if chosen else "no C++ compiler was found"
    raise CompilerMissing(
        f"Ascend C source needs g++ 12 or later, and {problem}. Install it with `apt install g++` "
        "or `dnf install gcc-c++`, or set CXX. Python kernels need no compiler."
    )


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def _contents(paths: Iterable[str | Path]) -> str:
    return _digest([Path(path).read_bytes() if os.path.isfile(path) else None for path in sorted(paths)])


def _run(command: Sequence[str | Path]) -> subprocess.CompletedProcess[str]:
    environment = {**os.environ, "LC_ALL": "C"}
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="surrogateescape", env=environment)


def _runtime(cxx: list[str], scratch: Path) -> Path:
    source = HERE / "runtime" / "runtime.cpp"
    kept = cache_dir() / f"runtime-{_digest(cxx, _contents([source, HERE / 'include/ascemu/runtime.h']))}.o"
    if not kept.exists():
        done = _run([*cxx, *_LANGUAGE, "-O1", f"-I{HERE / 'include'}", "-c", source, "-o", scratch / "runtime.o"])
        if done.returncode:
            raise CompileError(f"{cxx[0]} cannot build ascemu's runtime; it needs g++ 12 or later:\n{done.stderr}")
        os.replace(scratch / "runtime.o", kept)
    return kept


class _Builder:
    def __init__(self, recipe: Recipe, scratch: Path) -> None:
        self.recipe, self.scratch, self.cxx = recipe, scratch, compiler()
        self.registry = registry.load()
        self.generated = scratch / "include"
        self.user_files: set[str] = set()
        self.names: set[str] = set()
        self.exports: dict[str, list[str]] = {}
        self.uses_namespace = False
        for path, text in self.registry.headers().items():
            (self.generated / path).parent.mkdir(parents=True, exist_ok=True)
            (self.generated / path).write_text(text)

    def failure(self, output: str) -> Exception:
        return diagnostics.explain(output, self.user_files, self.registry.refusals(), self.uses_namespace)

    def preprocess(self, source: str, core: str) -> tuple[Unit, Rewritten]:
        ours = (str(HERE / "include"), str(self.generated))
        done = _run(
            [*self.cxx, *_LANGUAGE, "-E", "-w", "-x", "c++", *_CORE_MACROS[core]]
            + ([] if "clang" in self.cxx[-1] else ["-ftrack-macro-expansion=0"])
            + [f"-I{folder}" for folder in (*ours, *self.recipe.include_dirs)]
            + [f"-D{define}" for define in self.recipe.defines]
            + [word for header in ("ascemu/prelude.h", *self.recipe.includes) for word in ("-include", header)]
            + [source]
        )
        if done.returncode:
            raise self.failure(done.stderr)
        unit = Unit(done.stdout, lambda name: name.startswith(ours))
        return unit, rewrite(unit, self.recipe.exports)

    def for_its_cores(self, source: str) -> tuple[Unit, Rewritten]:
        unit, rewritten = self.preprocess(source, "AIV")
        if rewritten.kinds <= {"AIV_ONLY", "MIX_AIV_1_0"}:
            return unit, rewritten
        for file in sorted(filter(os.path.isfile, unit.files)):
            text = Path(file).read_text(errors="replace")
            if test := _CORE_MACRO.search(text):
                if rewritten.kinds <= {"AIC_ONLY", "MIX_AIC_1_0"}:
                    return self.preprocess(source, "AIC")
                reason = "both kinds of core share one build of this file; test ASCEND_IS_AIV or ASCEND_IS_AIC"
                raise MissingNames({test[1]: (file, text.count("\n", 0, test.end()) + 1)}, {test[1]: reason})
        return unit, rewritten

    def translate(self, source: str, target: Path) -> bool:
        """Write one unit as standard C++, and say whether it has a `main`."""
        unit, rewritten = self.for_its_cores(source)
        names = unit.identifiers() | {"ascemu_assert"}  # A library's header may use assert too.
        names |= set(_IMPLIED) if "__kfc_workspace__" in names else set()
        self.names |= names & self.registry.by_name.keys()
        self.user_files |= unit.files
        self.exports |= rewritten.exports
        self.uses_namespace |= bool(re.search(r"using\s+namespace\s+(::)?AscendC\b", unit.code))
        early, late = map(self.registry.render, self.registry.select(names))
        text = rewritten.text.replace("__ascemu_container_declarations__", "\n" + late, 1)
        target.write_text(text.replace("__ascemu_declarations__", "\n" + early, 1), "utf-8", "surrogateescape")
        return rewritten.has_main

    def link(self, output: Path) -> None:
        units = [self.scratch / f"unit{index}.ii" for index in range(len(self.recipe.sources))]
        mains = [self.translate(source, unit) for source, unit in zip(self.recipe.sources, units, strict=True)]
        if self.recipe.exports is None and not any(mains):
            raise CompileError(
                f"{', '.join(self.recipe.sources)}: no main function. Add the file that has it, "
                "or launch the kernels from Python with ascemu.cpp.load."
            )
        if unknown := set(self.recipe.exports or ()) - self.exports.keys():
            raise CompileError(f"cannot instantiate {', '.join(sorted(unknown))}: no such template is defined")
        level = ["-O0", "-g"] if self.recipe.debug else ["-Og", "-g1"]
        command: list[str | Path] = [*self.cxx, *_LANGUAGE, *_CODE, *level, *units, _runtime(self.cxx, self.scratch)]
        command += ["-no-pie", "-Wl,--wrap=main", "-o", output]
        done = _run(command)
        if done.returncode and diagnostics.is_pedantry(done.stderr):
            done = _run([*command, "-fpermissive"])
        if done.returncode:
            raise self.failure(done.stderr)


def _declarations(families: Sequence[str], names: Sequence[str]) -> str:
    """Enums and defaults come from `lang`, so the generated text is part of what a build depends on."""
    known = registry.load(tuple(families))
    early, late = known.select(names)
    return _digest(known.render([*early, *late]))


def _described(folder: Path, manifest: dict[str, Any]) -> Executable:
    families, files = tuple(manifest["families"]), frozenset(manifest["files"])
    return Executable(folder / manifest["program"], families, files, manifest["exports"])


def _cached(folder: Path) -> Executable | None:
    try:
        manifest = json.loads((folder / "manifest.json").read_text())
        is_fresh = manifest["contents"] == _contents(manifest["files"] + manifest["shadows"])
        if not is_fresh or manifest["declarations"] != _declarations(manifest["families"], manifest["names"]):
            return None
        os.utime(folder / manifest["program"])
        os.utime(folder)
    except (OSError, ValueError, KeyError):
        return None
    return _described(folder, manifest)


def _evict() -> None:
    def age(folder: Path) -> float:
        return folder.stat().st_mtime if folder.exists() else 0

    for folder in sorted(cache_dir().glob("build-*"), key=age)[:-KEPT_BUILDS]:
        shutil.rmtree(folder, ignore_errors=True)


def build(recipe: Recipe) -> Executable:
    """The executable for a recipe. It is compiled only if something that went into it has changed."""
    for path in (*recipe.sources, *recipe.includes):
        if not os.path.isfile(path):
            raise FileNotFoundError(2, "No such source file", path)
    own = [*HERE.glob("*.py"), *HERE.glob("api/*.py"), *HERE.glob("include/**/*.h"), *HERE.glob("runtime/*")]
    folder = cache_dir() / f"build-{_digest(recipe, os.environ.get('CXX'), _contents(own))}"
    if found := _cached(folder):
        return found
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as name:
        scratch = Path(name)
        builder = _Builder(recipe, scratch)
        builder.link(scratch / "program")
        early, late = builder.registry.select(builder.names)
        families = sorted({builder.registry.family_of[d.number] for d in (*early, *late)})
        files, names = sorted(builder.user_files), sorted(builder.names)
        # A header that appears later, earlier on the search path, must also make the build stale.
        searched = {*recipe.include_dirs, *map(os.path.dirname, files)}
        shadows = sorted({os.path.join(d, os.path.basename(f)) for d in searched for f in files} - {*files})
        contents = _contents(files + shadows)
        manifest: dict[str, Any] = {"exports": builder.exports}
        manifest |= {"files": files, "shadows": shadows, "contents": contents, "program": f"program-{contents}"}
        manifest |= {"families": families, "names": names, "declarations": _declarations(families, names)}
        (scratch / "manifest.json").write_text(json.dumps(manifest))
        for stale in folder.glob("program-*"):
            if stale.name != f"program-{contents}":
                stale.unlink(missing_ok=True)
        os.replace(scratch / "program", folder / f"program-{contents}")
        os.replace(scratch / "manifest.json", folder / "manifest.json")
    _evict()
    return _described(folder, manifest)
