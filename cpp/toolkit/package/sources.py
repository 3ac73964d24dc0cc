"""Gathers the files that a package is built from, and gives them back when the originals have changed."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from ascemu.cpp.builds import cache
from ascemu.cpp.toolkit.package.contents import BuildSettings, Package

_INCLUDED = re.compile(rb'(?m)^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)')


def gathered(builds: Iterable[BuildSettings]) -> dict[str, bytes]:
    """The sources and all that they include, under any condition, since a kernel's macros vary from call to call."""
    files: dict[str, bytes] = {}
    for build in dict.fromkeys(builds):
        paths = dict.fromkeys([*build.includes, *build.sources])
        for path in (pending := list(paths)):
            files[path] = Path(path).read_bytes()
            for name in map(os.fsdecode, _INCLUDED.findall(files[path])):
                folders = (os.path.dirname(path), *build.include_dirs)
                for found in (os.path.normpath(os.path.join(folder, name)) for folder in folders):
                    if found not in paths and os.path.isfile(found):
                        paths[found] = None
                        pending.append(found)
    return files


def changed(files: Mapping[str, bytes]) -> str | None:
    """The first file that is gone, or that holds something else by now."""
    return next((p for p, data in files.items() if not os.path.isfile(p) or Path(p).read_bytes() != data), None)


def _write(data: bytes, path: Path) -> None:
    path.write_bytes(data)


def copied(package: Package) -> str:
    """A folder that has the package's files as they were, with itself in the place of `/`."""
    root = os.fspath(cache.folder() / f"package-{cache.digest(package.files)}")
    for folder in (folder for build in package.builds for folder in build.include_dirs):
        os.makedirs(root + folder, exist_ok=True)
    for path, data in package.files.items():
        cache.kept(Path(root + path), functools.partial(_write, data))
    return root
