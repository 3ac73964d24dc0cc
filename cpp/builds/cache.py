"""Files that are costly to make, kept under a digest of what they were made from.

Each has a note beside it with its checksum, so that one that is damaged or half written is made again.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import tempfile
import threading
import time
import weakref
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ascemu.cpp.errors import CppError

KEPT_BYTES = 1 << 30
_IN_USE_SECONDS = 3600
_NOTE = ".json"  # after the name of the file that it describes
# Threads that want the same file wait for the first to make it. Other processes may make it too, and never wait.
_making: weakref.WeakValueDictionary[Path, threading.Lock] = weakref.WeakValueDictionary()


def folder() -> Path:
    """Where builds are kept."""
    if chosen := os.environ.get("ASCEMU_CACHE_DIR"):
        return Path(chosen).resolve()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ascemu"


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder from which files can be moved into the cache."""
    try:
        folder().mkdir(parents=True, exist_ok=True)
        made = tempfile.TemporaryDirectory(dir=folder(), prefix="scratch-")
    except OSError as error:
        raise CppError(f"cannot keep builds in {folder()} ({error.strerror}); set ASCEMU_CACHE_DIR") from None
    with made:
        yield Path(made.name)


def install(made: Path, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    os.replace(made, path)


def write(path: Path, content: Any) -> None:
    """Keep something that JSON can hold."""
    with scratch() as temporary:
        (temporary / "note").write_text(json.dumps({"digest": digest(json.dumps(content)), "content": content}))
        install(temporary / "note", path)


def read(path: Path) -> Any:
    """What `write` kept, or None if that is gone or damaged."""
    with contextlib.suppress(OSError, ValueError, TypeError, KeyError):
        note = json.loads(path.read_text())
        if note["digest"] == digest(json.dumps(note["content"])):
            os.utime(path)
            return note["content"]
    return None


def _note(path: Path) -> Path:
    return path.with_name(path.name + _NOTE)


def facts(path: Path) -> Any:
    """What was learnt in making a file, or None if the file is gone or damaged."""
    note = read(_note(path))
    with contextlib.suppress(OSError):
        if note and note["checksum"] == zlib.crc32(path.read_bytes()):
            return note["facts"]
    return None


def kept(path: Path, make: Callable[[Path], Any]) -> Any:
    """See that `path` is there and whole, and return its facts. `make` writes it elsewhere, and returns those."""
    with _making.setdefault(path, threading.Lock()):
        known = facts(path)
        if known is None:
            with scratch() as temporary:
                made = temporary / path.name
                known = make(made) or {}
                crc = zlib.crc32(made.read_bytes())
                install(made, path)
            write(_note(path), {"checksum": crc, "facts": known})
    return known


def _holds(path: str, data: bytes) -> bool:
    """Every build asks this of some 1,500 headers, for which `pathlib` and `open` would take five times as long."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except OSError:
        return False
    try:
        return os.read(descriptor, len(data) + 1) == data
    finally:
        os.close(descriptor)


def files(kind: str, texts: Mapping[str, str]) -> Path:
    """A folder that holds these texts, by their paths. Those that are there and whole are left alone."""
    place = folder() / f"{kind}-{digest(sorted(texts.items()))}"
    wanted = {f"{place}/{name}": text.encode() for name, text in texts.items()}
    if lacking := [path for path, data in wanted.items() if not _holds(path, data)]:
        with scratch() as temporary:
            for parent in set(map(os.path.dirname, lacking)):
                os.makedirs(parent, exist_ok=True)
            made = temporary / "text"
            for path in lacking:
                made.write_bytes(wanted[path])
                os.replace(made, path)
    return place


def _contents() -> Iterator[tuple[float, int, str]]:
    """When each file that may be deleted was last used, its size, and its path."""
    root = str(folder())
    # Unlike rglob, os.walk passes over a folder that another build has just removed.
    for parent, folders, names in os.walk(root):
        if parent == root:  # Programs that users have built are linked with a toolkit, and install into it.
            folders[:] = [name for name in folders if not name.startswith("toolkit-")]
        present = set(names)
        for name in names:
            with contextlib.suppress(OSError):  # Another process may be trimming too.
                status = os.stat(path := os.path.join(parent, name))
                used = os.stat(path + _NOTE) if name + _NOTE in present else status
                yield used.st_mtime, status.st_size, path


def trim() -> None:
    """Once an hour, delete what was used longest ago until the rest fits."""
    mark = folder() / "trimmed"
    if mark.exists() and time.time() - mark.stat().st_mtime < _IN_USE_SECONDS:
        return
    mark.touch()
    total = 0
    for used, size, name in sorted(_contents(), reverse=True):
        total += size
        if total > KEPT_BYTES and time.time() - used > _IN_USE_SECONDS:
            path = Path(name)
            path.unlink(missing_ok=True)
            with contextlib.suppress(OSError):
                path.parent.rmdir()
