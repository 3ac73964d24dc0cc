"""Builds a recipe into an executable or a shared library, or finds that in the cache."""

import os
import time
from pathlib import Path
from typing import Any

from ascemu.cpp.builds import cache, headers, stamp
from ascemu.cpp.builds.image import Image, image_of
from ascemu.cpp.builds.recipe import Recipe
from ascemu.cpp.builds.toolchain import compiler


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
