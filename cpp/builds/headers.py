"""The headers that a build sees: ours, and the few that are generated from them once for each version of ascemu."""

from __future__ import annotations

import functools
import os
import re
from pathlib import Path

import attrs

from ascemu.cpp.builds import cache, stamp
from ascemu.cpp.builds.toolchain import HERE

INCLUDE = HERE / "include"
# The toolkit puts these folders on the search path too, or links to them under other names.
_ALSO_AT = {"basic_api/": ("",), "adv_api/": ("lib/", "highlevel_api/lib/")}
_UMBRELLAS = ("acl/acl_rt.h", "kernel_operator.h", "adv_api/matmul/matmul_intf.h", "tiling/tiling_api.h")


@attrs.frozen
class Headers:
    """The folders to search, and the reason for each name or pattern that is refused."""

    folders: tuple[str, ...]
    refusals: dict[str, str]

    def declaring(self, name: str) -> str | None:
        """The umbrella header that seems to declare a name, if any does."""
        return next((str(INCLUDE / each) for each in _UMBRELLAS if name in _words(each, self.folders[-1])), None)


@functools.cache
def version() -> str:
    """Changes with any file of ascemu's from which a header or a build is made."""
    layers = (HERE, *(HERE.parent / layer for layer in ("emulator", "host", "lang")))
    files = (os.path.join(at, name) for layer in layers for at, _, names in os.walk(layer) for name in names)
    return cache.digest(HERE, stamp.state(sorted(file for file in files if file.endswith((".py", ".h", ".cpp")))))


@functools.cache
def _words(umbrella: str, generated: str) -> frozenset[str]:
    """The names that a header of ours, and those that it includes, use as types, constants, functions or namespaces."""
    paths, words = [INCLUDE / umbrella], set()
    for path in paths:
        text = re.sub("//.*", "", path.read_text())
        words.update(re.findall(r"\b(?:[A-Z]\w+|acl\w+|\w+(?=\s*\{)(?<!else)|(?<=namespace )\w+)", text))
        names = re.findall(r'#include "(.*)"', text)
        included = (Path(os.path.normpath(Path(at, name))) for name in names for at in (path.parent, generated))
        paths += [other for other in included if other.exists() and other not in paths]
    return frozenset(words)


def _expanded(pattern: str) -> list[str]:
    """`a{b,c}` as a shell reads it."""
    head, *rest = re.split(r"\{([^{}]*)\}", pattern, maxsplit=1)  # An innermost group, so that groups may nest.
    if not rest:
        return [pattern]
    return list(dict.fromkeys(name for choice in rest[0].split(",") for name in _expanded(head + choice + rest[1])))


def _generate() -> dict[str, dict[str, str]]:
    from ascemu.cpp.builds import elementwise, library, shared  # They import all of the library.

    texts = {path.relative_to(INCLUDE).as_posix(): path.read_text() for path in sorted(INCLUDE.rglob("*.h"))}
    texts |= (declared := library.headers(INCLUDE))
    included: dict[str, list[str]] = {}
    refusals: dict[str, str] = {}
    for path, text in texts.items():
        patterns = " ".join(re.findall(r"(?m)^// paths: (.*)", text)).split()
        for name in [path, *(name for pattern in patterns for name in _expanded(pattern))]:
            others = [new + name[len(old) :] for old in _ALSO_AT if name.startswith(old) for new in _ALSO_AT[old]]
            for alias in {name, *others}.difference(texts):
                included.setdefault(alias, []).append(path if path in declared else str(INCLUDE / path))
        for names, reason in re.findall(r"(?m)^// refuses: (.*?): (.*)", text):
            refusals |= {name: reason for pattern in names.split() for name in _expanded(pattern)}
    files = {alias: "".join(f'#include "{path}"\n' for path in paths) for alias, paths in included.items()}
    files |= {**declared, **elementwise.headers(), "ascemu/shared.h": shared.header(texts)}
    return {"files": files, "refusals": refusals}


def paths(headers: Headers) -> dict[str, Path]:
    """Every header, by the path under which it is included."""
    found = ((Path(folder), path) for folder in reversed(headers.folders) for path in Path(folder).rglob("*.h"))
    return {path.relative_to(folder).as_posix(): path for folder, path in found}


def load() -> Headers:
    """Put the generated headers in place, unless they are there and whole."""
    note = cache.folder() / f"headers-{version()}.json"
    generated = cache.read(note)
    if generated is None:
        cache.write(note, generated := _generate())
    return Headers((str(INCLUDE), str(cache.files("include", generated["files"]))), generated["refusals"])
