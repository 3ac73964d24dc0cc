"""A package's builds in the form of the projects that `cpp/operators/` runs. Nothing is searched for or guessed."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from pathlib import Path

import attrs

from ascemu.cpp.operators.definition import Definition
from ascemu.cpp.operators.options import KernelOptions
from ascemu.cpp.operators.project import Project
from ascemu.cpp.toolkit.package.contents import BuildSettings

_PRECISE, _QUICK = "HIGH_PRECISION", "HIGH_PERFORMANCE=1"


@attrs.frozen(slots=False)
class Listed(Project):
    build: BuildSettings

    @classmethod
    def of(cls, build: BuildSettings, home: str) -> Listed:
        return cls(Path(home), Path(home), build.include_dirs, build.defines, build)

    def host_sources(self) -> list[Path]:
        return [*map(Path, self.build.sources)]

    def host_include_dirs(self) -> list[str]:
        return [*self.include_dirs]

    def sources_defining(self, functions: Collection[str], headers: Iterable[str]) -> list[Path]:
        return []

    def kernel_source(self, definition: Definition) -> Path:
        return Path(self.build.sources[0])

    def kernel_include_dirs(self) -> list[str]:
        return [*self.include_dirs]

    def kernel_options(self, op_type: str) -> KernelOptions:
        is_precise = any(define.partition("=")[0] == _PRECISE for define in self.defines)
        return KernelOptions(self.build.auto_sync, () if is_precise else (_QUICK,), None, self.build.includes)
