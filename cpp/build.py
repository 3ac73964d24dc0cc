"""Builds executables, and keeps them for the next run."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs

from ascemu.cpp import catalogue, registry
from ascemu.cpp.errors import CppError
from ascemu.cpp.recipe import Recipe
from ascemu.cpp.toolchain import cache_dir, contents, digest

KEPT_BUILDS = 300


@attrs.frozen
class Executable:
    """A finished build: the file, the families that it calls, and the user's files in it.

    Source that is conditional on the kind of core has a second build, `cube`, for the cube cores' blocks.
    """

    path: Path
    families: tuple[str, ...]
    user_files: frozenset[str]
    exports: dict[str, list[str]]
    cube: Executable | None


def _declarations(families: Sequence[str], names: Sequence[str]) -> str:
    """Enums and defaults come from `lang`, so the generated text is part of what a build depends on."""
    known = registry.load(tuple(families))
    early, late = known.select(names)
    return digest(known.render([*early, *late]))


def _cached(folder: Path) -> dict[str, Any] | None:
    try:
        manifest: dict[str, Any] = json.loads((folder / "manifest.json").read_text())
        is_fresh = manifest["contents"] == contents(manifest["files"] + manifest["shadows"])
        if not is_fresh or manifest["declarations"] != _declarations(manifest["families"], manifest["names"]):
            return None
        os.utime(folder / manifest["contents"])
        os.utime(folder)
    except (OSError, ValueError, KeyError):
        return None
    return manifest


def _compiled(recipe: Recipe, folder: Path) -> dict[str, Any]:
    from ascemu.cpp.compilation import Compilation  # A cached run has no use for it.

    try:
        folder.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(dir=folder)
    except OSError as error:
        raise CppError(f"cannot keep builds in {cache_dir()} ({error.strerror}); set ASCEMU_CACHE_DIR") from None
    with scratch:
        done = Compilation(recipe, Path(scratch.name))
        program = done.link()
        families = list(done.catalogue.covering(done.names).families)
        files, names = sorted(done.user_files), sorted(done.names)
        # A header that appears later, earlier on the search path, must also make the build stale.
        searched = {*recipe.include_dirs, *map(os.path.dirname, files)}
        shadows = sorted({os.path.join(d, os.path.basename(f)) for d in searched for f in files} - {*files})
        manifest: dict[str, Any] = {"files": files, "shadows": shadows, "contents": contents(files + shadows)}
        manifest |= {"families": families, "names": names, "declarations": _declarations(families, names)}
        manifest |= {"exports": done.exports, "splits": done.splits}
        program.with_name("manifest.json").write_text(json.dumps(manifest))
        for stale in folder.glob("[0-9a-f]" * len(manifest["contents"])):
            if stale.name != manifest["contents"]:
                stale.unlink(missing_ok=True)
        os.replace(program, folder / manifest["contents"])
        os.replace(program.with_name("manifest.json"), folder / "manifest.json")
    _evict()
    return manifest


def _evict() -> None:
    def age(folder: Path) -> float:
        return folder.stat().st_mtime if folder.exists() else 0

    for folder in sorted(cache_dir().glob("build-*"), key=age)[:-KEPT_BUILDS]:
        shutil.rmtree(folder, ignore_errors=True)
    for file in sorted(cache_dir().glob("catalogue-*.json"), key=age)[:-KEPT_BUILDS]:
        file.unlink(missing_ok=True)


def build(recipe: Recipe) -> Executable:
    """The executable for a recipe. It is compiled only if something that went into it has changed."""
    for path in (*recipe.sources, *recipe.includes):
        if not os.path.isfile(path):
            raise FileNotFoundError(2, "No such source file", path)
    folder = cache_dir() / f"build-{digest(recipe, os.environ.get('CXX'), catalogue.version())}"
    manifest = _cached(folder) or _compiled(recipe, folder)
    cube = build(attrs.evolve(recipe, for_cube=True)) if manifest["splits"] and not recipe.for_cube else None
    families, files = tuple(manifest["families"]), frozenset(manifest["files"])
    return Executable(folder / manifest["contents"], families, files, manifest["exports"], cube)
