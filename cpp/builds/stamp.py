"""Tells, without running the compiler, that preprocessing would give what it gave before.

A stamp holds the state of every file that was read, and of every place where a file, had it been there, would have
been read instead. A stamp that no longer holds costs only a run of the preprocessor, whose output is the real key.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path

from ascemu.cpp.builds.cache import digest

_NAMED = re.compile(rb"""(?:^[ \t]*\#[ \t]*include|__has_include)(?:_next)?\s*\(?\s*(?:["<]([^">\n]+)|\w)""", re.M)
_SEARCHED = ("CPATH", "CPLUS_INCLUDE_PATH")
_COARSEST_CLOCK_NS = 2_000_000_000  # of any file system's timestamps


def search_path() -> list[str]:
    """The folders that the environment adds to the compiler's search."""
    listed = (os.environ[name] for name in _SEARCHED if os.environ.get(name))
    return [os.path.abspath(folder) for folders in listed for folder in folders.split(os.pathsep)]


def _state(path: str) -> tuple[int, ...] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino


def state(paths: Sequence[str]) -> str:
    return digest([_state(path) for path in paths])


def take(
    read: Collection[str], user_files: Collection[str], folders: Sequence[str], started_ns: int
) -> tuple[list[str], str] | None:
    """The paths to watch and their state, or None if an edit since `started_ns` could go unseen."""
    folders = [*folders, *search_path()]
    names, paths = set(map(os.path.basename, read)), set(read)
    for file in filter(os.path.isfile, user_files):
        included = [os.fsdecode(name) for name in _NAMED.findall(Path(file).read_bytes())]
        if not all(included):  # A macro names the header.
            return None
        names.update(included)
        paths.update(os.path.join(os.path.dirname(file), name) for name in included)
    watched = sorted({*paths, *(os.path.join(folder, name) for folder in folders for name in names)})
    states = [_state(path) for path in watched]
    is_settled = all(found is None or found[0] < started_ns - _COARSEST_CLOCK_NS for found in states)
    return (watched, digest(states)) if is_settled and all(map(os.path.isfile, user_files)) else None
