"""Builds a recipe into an executable or a shared library, or finds that in the cache."""

from __future__ import annotations

import os
import time
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import attrs

from ascemu.cpp.builds import cache, headers, stamp
from ascemu.cpp.builds.recipe import Recipe
from ascemu.cpp.builds.toolchain import compiler
from ascemu.emulator.diagnostics.sites import Frame


@attrs.define(eq=False)
class Image:
    """A finished build. Kernels are known by a key that is the same in every build of their source.

    Source that is conditional on the kind of core has a second build, `cube`, for the cube cores' blocks.
    """

    path: Path
    file: IO[bytes]
    #: The executable that loads a shared library.
    runner: Path
    user_files: frozenset[str]
    #: Those of `user_files` that are somebody else's template library.
    library_files: frozenset[str]
    #: What each kernel's code reaches; see reach.py.
    uses: dict[str, list[str]]
    #: What Python may call: for a launcher its parameters' names, and for a kernel None.
    exports: dict[str, list[str] | None]
    #: The keys of the kernel templates that the recipe instantiates.
    instances: dict[str, str]
    #: For each kernel's name, what it does that the device forbids: file, line and message.
    forbidden: dict[str, list[tuple[str, int, str]]]
    #: The like for headers that the source uses and does not include.
    implied: list[tuple[str, int, str]]
    #: The functions whose arithmetic is not counted, by file and line.
    uncounted: list[tuple[str, int]]
    #: The symbols that a host library uses and does not define.
    unresolved: list[str]
    cube: Image | None
    libraries: tuple[Image, ...]
    #: For the kernels whose compiler was told, by key, whether they have automatic synchronisation.
    auto_sync: dict[str, bool] = attrs.Factory(dict)
    frames: dict[int, list[Frame]] = attrs.Factory(dict)

    def __iter__(self) -> Iterator[Image]:
        """This image, and all that is loaded with it."""
        yield self
        for library in self.libraries:
            yield from library

    @property
    def is_kept(self) -> bool:
        """Whether the cache still has all that it takes to start a process."""
        return all(i.path.exists() and i.runner.exists() and (not i.cube or i.cube.is_kept) for i in self)


def image_of(path: Path, facts: dict[str, Any], cube: Image | None, libraries: tuple[Image, ...]) -> Image:
    image = Image(
        path,
        path.open("rb"),
        Path(facts["runner"]),
        frozenset(facts["user_files"]),
        frozenset(facts["library_files"]),
        facts["uses"],
        facts["exports"],
        facts["instances"],
        facts["forbidden"],
        facts["implied"],
        facts["uncounted"],
        facts["unresolved"],
        cube,
        libraries,
        facts.get("auto_sync", {}),
    )
    weakref.finalize(image, image.file.close)
    return image


def _unchanged(folder: Path) -> list[tuple[Path, Any]] | None:
    """The products of the last build with their facts, if a new one would be the same and they are whole."""
    manifest = cache.read(folder / "manifest.json")
    if manifest is None or stamp.state(manifest["watched"]) != manifest["state"]:
        return None
    products = [(Path(path), cache.facts(Path(path))) for path in manifest["products"]]
    is_whole = all(facts is not None for _, facts in products)
    return products if is_whole and all(cache.facts(Path(path)) is not None for path in manifest["runtime"]) else None


def build(recipe: Recipe) -> Image:
    """The image for a recipe. Only what has changed is compiled."""
    for path in (*recipe.sources, *recipe.includes):
        if not os.path.isfile(path):
            raise FileNotFoundError(2, "No such source file", path)
    libraries, cxx = tuple(map(build, recipe.libraries)), compiler()
    inputs = recipe, [library.path for library in libraries], cxx, stamp.search_path(), headers.version()
    folder = cache.folder() / f"build-{cache.digest(*inputs)}"
    products = _unchanged(folder)
    if products is None:
        from ascemu.cpp.builds.linking import Build  # A cached run has no use for it.

        started_ns = time.time_ns()
        done = Build(recipe, cxx, libraries, folder)
        products = done.run()
        if taken := stamp.take(done.files_read, done.user_files, recipe.include_dirs, started_ns):
            kept = {"products": [str(path) for path, _ in products], "runtime": [*map(str, done.runtime)]}
            cache.write(folder / "manifest.json", {"watched": taken[0], "state": taken[1], **kept})
        else:
            cache.write(folder / "manifest.json", None)
        cache.trim()
    cube = image_of(*products[1], None, libraries) if len(products) > 1 else None
    return image_of(*products[0], cube, libraries)
