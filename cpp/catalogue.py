"""Which family declares which name, kept on disk so that a build imports only the families that it uses."""

from __future__ import annotations

import contextlib
import json
import os
import tempfile
from collections.abc import Set
from pathlib import Path

import attrs

from ascemu.cpp import api, registry
from ascemu.cpp.toolchain import HERE, cache_dir, contents


def version() -> str:
    """A digest of the front end's own files."""
    families = [path for folder in api.__path__ for path in Path(folder).glob("*.py")]
    return contents([*HERE.glob("*.py"), *families, *HERE.glob("include/**/*.h"), *HERE.glob("runtime/*")])


@attrs.frozen
class Catalogue:
    """What every program needs of every family."""

    families: dict[str, list[str]]
    headers: dict[str, str]
    refusals: dict[str, str]

    def covering(self, names: Set[str]) -> registry.Registry:
        """A registry with all that these identifiers need."""
        modules: set[str] = set()
        while more := {module for name in names for module in self.families.get(name, ())} - modules:
            modules |= more
            early, late = registry.load(tuple(sorted(modules))).select(names)
            names = {*names, *(name for declaration in (*early, *late) for name in declaration.mentions())}
        return registry.load(tuple(sorted(modules)))


def load() -> Catalogue:
    """The catalogue from the cache, or a new one."""
    path = cache_dir() / f"catalogue-{version()}.json"
    with contextlib.suppress(OSError, ValueError, TypeError):
        return Catalogue(**json.loads(path.read_text()))
    known = registry.load()
    families = {name: sorted({known.family_of[d.number] for d in found}) for name, found in known.by_name.items()}
    catalogue = Catalogue(families, known.headers(), known.refusals())
    with contextlib.suppress(OSError):
        with tempfile.NamedTemporaryFile("w", dir=cache_dir(), delete=False) as file:
            json.dump(attrs.asdict(catalogue), file)
        os.replace(file.name, path)
    return catalogue
