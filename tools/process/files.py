"""Output files: each appears whole or not at all, and none takes the place of a source or an input."""

import os
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Final

_SOURCE: Final = re.compile(
    r".*\.(py[ixw]?|ipynb|asc|cce|c|cc|cpp|cxx|cu|h|hh|hpp|hxx|inc|inl|sh|bash|cmake|mk|toml|ya?ml|ini|md"
    r"|bin|np[yz]|pth?|safetensors|onnx|pkl|so|a|o)|CMakeLists\.txt|CMakePresets\.json|(GNU)?Makefile",
    re.IGNORECASE,
)
#: How our own files begin: --json, --trace, --report, --svg and a sweep's CSV.
_OURS: Final = re.compile(rb'\{\s*"(format|displayTimeUnit)"|<!doctype html>|<svg |.*task_us.detail.format')
_MOST_BYTES_SEARCHED: Final = 1 << 20


def is_stream(path: Path) -> bool:
    """Whether it is a device, a pipe or a descriptor, which can be written to but not replaced."""
    if str(path.parent) in ("/dev", "/dev/fd", "/proc/self/fd"):
        return os.path.exists(path) and not os.path.isdir(path)
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


def can_write(path: Path) -> bool:
    """Whether a file or a folder can be put there, after the folders above it have been made."""
    if is_stream(path):
        return os.access(path, os.W_OK)
    path = Path(os.path.realpath(path))
    if os.path.exists(path) and not os.access(path, os.W_OK):
        return False
    folder = path if os.path.isdir(path) else next(place for place in path.parents if os.path.exists(place))
    return os.path.isdir(folder) and os.access(folder, os.W_OK)


def what_would_be_lost(path: Path, inputs: Iterable[str]) -> str | None:
    """What a file is, if it must not be written: one of the `inputs`, a file that one of them names, or a source."""
    real, inputs = os.path.realpath(path), list(inputs)
    if is_stream(path):
        return None
    if given := next((file for file in inputs if os.path.realpath(file) == real), None):
        return f"the input {given}"
    if not os.path.isfile(real):
        return None
    head = _head(real)
    if (
        _SOURCE.fullmatch(path.name)
        or _SOURCE.fullmatch(os.path.basename(real))
        or head.startswith((b"#!", b"\x7fELF"))
    ):
        return f"{path.name}, which looks like a source or an input"
    if head and not _OURS.match(head):
        mention = re.compile(rb"(?<![\w.-])%b(?![\w.-])" % re.escape(os.fsencode(path.name)))
        if reader := next((file for file in inputs if mention.search(_head(file))), None):
            return f"{path.name}, which {reader} names and ascemu did not write"
    return None


def _head(file: str) -> bytes:
    if is_stream(Path(file)) or not (os.path.isfile(file) and os.access(file, os.R_OK)):
        return b""
    with open(file, "rb") as stream:
        return stream.read(_MOST_BYTES_SEARCHED)


def draft_in(folder: Path) -> Path:
    return folder / f".ascemu-{uuid.uuid4().hex}.part"


@contextmanager
def whole(path: Path) -> Iterator[Path]:
    """Gives a path to write to. Only if nothing is raised does that file take the place of `path`."""
    if is_stream(path):
        yield path
        return
    target = Path(os.path.realpath(path))
    draft = draft_in(target.parent)
    try:
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
