"""What to build, as the user asks for it."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence

import attrs

from ascemu.emulator.diagnostics.errors import UsageError

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
Defines = Sequence[str] | Mapping[str, object]


@attrs.frozen
class Recipe:
    """What to build. Paths are absolute; `exports` is None for a program that runs its `main`; otherwise the
    product is a shared library. `libraries` are those that it is linked with, and `link` names the
    system's, as `-l` does.
    """

    sources: tuple[str, ...]
    include_dirs: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()
    includes: tuple[str, ...] = ()
    exports: tuple[str, ...] | None = None
    debug: bool = False
    libraries: tuple[Recipe, ...] = ()
    link: tuple[str, ...] = ()
    #: An operator's host code: it is not optimised, and may name functions that only another chip's sources define.
    is_host_library: bool = False
    #: A folder whose files all count as the user's own, rather than as a template library's.
    home: str = ""
    #: Folders of text that ascemu has written for this build, which counts as its own.
    generated_dirs: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        sources: Paths,
        include_dirs: Paths,
        defines: Defines,
        includes: Paths,
        *,
        exports: Sequence[str] | None = None,
        debug: bool = False,
        libraries: Sequence[Recipe] = (),
        link: Sequence[str] = (),
    ) -> Recipe:
        """A recipe from what a user gives, checked. A lone path or string counts as a list of one."""

        def listed(items: Paths) -> tuple[str, ...]:
            items = [items] if isinstance(items, str | os.PathLike) else list(items)
            for item in items:
                if not isinstance(item, str | os.PathLike):
                    raise UsageError(f"each file, folder or name is given as a string or a path, not as {item!r}")
            return tuple(os.fspath(item) for item in items)

        def absolute(paths: Paths) -> tuple[str, ...]:
            return tuple(dict.fromkeys(map(os.path.abspath, listed(paths))))

        if not listed(sources):
            raise UsageError("no source file is given")
        if isinstance(defines, Mapping):
            defines = [f"{name}={value}" for name, value in defines.items()]
        for define in listed(defines):
            if not re.fullmatch(r"[A-Za-z_]\w*(\([\w\s,.]*\))?(=.*)?", define):
                raise UsageError(f"a macro is defined as NAME or NAME=VALUE, not as {define!r}")
        for name in listed(exports or ()):
            if not re.fullmatch(r"[\w:]+\s*<[\w\s:,<>*+-]*>", name):
                raise UsageError(f"a template is instantiated as in 'Add<half, 8>', not as {name!r}")
        for name in listed(link):
            if not re.fullmatch(r"\w[\w.+-]*", name):
                raise UsageError(f"a library is linked by its name, such as 'gtest' for libgtest, not as {name!r}")
        instances = None if exports is None else listed(exports)
        files = absolute(sources), absolute(include_dirs), listed(defines), absolute(includes)
        return cls(*files, instances, debug, tuple(libraries), listed(link))
