"""An executable or library that a project has built, as the emulator needs it."""

from __future__ import annotations

import functools
import os
import subprocess
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ascemu.cpp.builds import cache, reach, runtime
from ascemu.cpp.builds.image import Image, image_of
from ascemu.cpp.builds.toolchain import HERE, WRAPPED, call, compiler
from ascemu.cpp.errors import CompileError, CppError
from ascemu.cpp.toolkit import embedded, folder
from ascemu.emulator.diagnostics import sites

_NO_EXPORTS = "{ local: *; };\n"


class _UsersFiles:
    """Source that another compiler built has no list of these, so they are all but the system's and ours."""

    def __init__(self, listed: set[str]) -> None:
        self._listed = listed
        self._others = ("/usr/include/", "/usr/lib/", f"{HERE}/", f"{cache.folder()}/")

    def __contains__(self, file: Any) -> bool:
        is_other = file.startswith(self._others) or sites.is_library(file) or not os.path.isfile(file)
        return file in self._listed or not is_other


class BuiltFile:
    """It is `Described`, for its own lines. Its kernels can also run elsewhere, from `image`."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.file = open(path, "rb")  # noqa: SIM115
        weakref.finalize(self, self.file.close)
        elf = embedded.Elf(self.file)
        self.calls_runtime = elf.calls_runtime and path != str(folder.path() / "lib64" / "libascemu.so")
        self.has_lines = ".debug_line" in elf.sections
        self.parts = list(elf.parts())
        self.user_files = _UsersFiles(set(self._listed("user_files")))
        self.library_files = set(self._listed("library_files"))
        self.frames: dict[int, list[sites.Frame]] = {}

    def _listed(self, fact: str) -> list[Any]:
        return [item for part in self.parts for item in part.facts[fact]]

    def _merged(self, fact: str) -> dict[str, Any]:
        return {key: value for part in self.parts for key, value in part.facts[fact].items()}

    @property
    def chips(self) -> set[str]:
        """Those that its sources were compiled for by name."""
        return {part.facts["chip"] for part in self.parts} - {None}

    def require_current(self) -> None:
        if self.parts and {part.facts["interface"] for part in self.parts} != {folder.interface()}:
            raise CppError(f"{self.path} was built by another version of ascemu; build it again")

    @functools.cached_property
    def image(self) -> Image:
        """A library of its device code alone."""
        code = [part.code for part in self.parts if part.code]
        cube = self._linked([objects[-1] for objects in code], None) if max(map(len, code)) > 1 else None
        return self._linked([objects[0] for objects in code], cube)

    def _linked(self, objects: Sequence[bytes], cube: Image | None) -> Image:
        cxx = compiler()
        library = runtime.library(cxx)

        def make(output: Path) -> dict[str, Any]:
            files = [output.with_name(f"{number}.o") for number in range(len(objects))]
            for file, data in zip(files, objects, strict=True):
                file.write_bytes(data)
            graph = reach.Graph(files)
            # The host's initialisers go, and with them all host code. Ours have a priority, and so another section.
            # g++ drops priorities in templates and precompiled headers, so its objects keep every initialiser.
            for file in files if cxx.is_clang and not graph.needs_initialisers() else []:
                subprocess.run(["objcopy", "--remove-section=.init_array", file], check=True)
            exports = output.with_name("exports")
            exports.write_text(_NO_EXPORTS)
            flags = ["-shared", "-Wl,--gc-sections", "-Xlinker", f"--version-script={exports}", *WRAPPED]
            if (done := call([*cxx.language, *flags, *files, library, "-o", output])).returncode:
                raise CompileError(f"the device code of {self.path} does not link:\n{done.stderr}")
            return {"uses": graph.uses()}

        path = cache.folder() / f"device-{cache.digest(library, [*map(cache.checksum, objects)])}.so"
        facts: dict[str, Any]
        facts = {fact: self._listed(fact) for fact in ("user_files", "library_files", "implied", "uncounted")}
        facts |= {"runner": runtime.runner(cxx), "exports": {}, "instances": {}, "unresolved": []}
        merged = {fact: self._merged(fact) for fact in ("forbidden", "auto_sync")}
        return image_of(path, {**facts, **merged, **cache.kept(path, make)}, cube, ())
