"""What the `npu_op_*` functions wrote down about a project, and the builds that follow from it."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from ascemu.cpp.operators.definition import Definition
from ascemu.cpp.operators.options import plain
from ascemu.cpp.toolkit.package import options
from ascemu.cpp.toolkit.package.contents import BuildSettings
from ascemu.emulator.diagnostics.errors import UsageError

_SOURCE = re.compile(r".*\.(cpp|cc|cxx|c)")


def _is_for(chip: str, listed: str) -> bool:
    """A list names a family, as `ascend910b` does, or one of its members, as `Ascend910B1` does."""
    return not listed or any(name.lower().startswith(chip) for name in listed.split())


class Facts:
    """Each line is a CMake list: a kind of fact, the package or library that it is about, and its words."""

    def __init__(self, path: Path, package: str) -> None:
        self.package = package
        self.rows: dict[tuple[str, str], list[list[str]]] = defaultdict(list)
        for file in (files := [path]):
            for line in os.fsdecode(file.read_bytes()).splitlines():
                kind, owner, *words = line.split(";")
                self.rows[kind, owner].append(words)
                files += map(Path, words if kind == "more" else ())

    def words(self, kind: str, owner: str | None = None) -> list[str]:
        return [word for row in self.rows[kind, owner or self.package] for word in row if word]

    def host(self) -> BuildSettings:
        rows = self.rows["host_sources", self.package]
        sources = (os.path.join(folder, name) for folder, *names in rows for name in names if _SOURCE.fullmatch(name))
        flags = [f"-I{folder}" for folder in self.words("host_folders")]
        flags += [f"-D{define}" for define in self.words("host_defines")]
        return options.for_host(sources, [*flags, *self.words("host_flags")])

    def kernel(self, definition: Definition, chip: str) -> BuildSettings:
        """Options for one operator come after those for all."""
        rows = [row for owner in ("ALL", definition.type) for row in self.rows["kernel_flags", ""] if row[0] == owner]
        flags = [word for _, chips, *words in rows if _is_for(chip, chips) for word in words]
        return options.for_kernel(self._kernel_source(definition, chip), flags)

    def _places(self, owner: str, chip: str) -> Iterable[Path]:
        for library in self.words("kernels"):
            for op_type, chips, place in self.rows["kernel_source", library]:
                if op_type == owner and _is_for(chip, chips):
                    yield Path(self.words("kernel_base", library)[0], place)

    def _kernel_source(self, definition: Definition, chip: str) -> Path:
        for path in self._places(definition.type, chip):
            if not path.is_file():
                raise UsageError(f"npu_op_kernel_sources names {path} for {definition.type}, and there is no such file")
            return path
        stem = definition.settings.get("opFile.value", definition.type)
        bases = (Path(base) for library in self.words("kernels") for base in self.words("kernel_base", library))
        folders = dict.fromkeys([*self._places("ALL", chip), *bases])
        for path in (path for folder in folders for path in sorted(folder.glob("*.cpp"))):
            if plain(path.stem) == plain(stem):
                return path
        raise UsageError(
            f"{definition.type} has no kernel for {chip}: npu_op_kernel_sources names none, "
            f"and no source in {' or '.join(map(str, folders))} is named after {stem}"
        )
