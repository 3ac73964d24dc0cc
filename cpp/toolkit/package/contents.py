"""What a package's library holds: its operators' sources, and how each is built."""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Iterable, Mapping
from typing import Any

import attrs

from ascemu.emulator.diagnostics.errors import UsageError

_FORM = b"ascemu package 1 "


def _fixed(words: Iterable[str]) -> tuple[str, ...]:
    return tuple(words)


@attrs.frozen
class BuildSettings:
    """The host code, or one operator's kernel. Paths are absolute."""

    sources: tuple[str, ...] = attrs.field(converter=_fixed)
    include_dirs: tuple[str, ...] = attrs.field(converter=_fixed)
    includes: tuple[str, ...] = attrs.field(converter=_fixed)
    defines: tuple[str, ...] = attrs.field(converter=_fixed)
    auto_sync: bool

    def under(self, root: str) -> BuildSettings:
        """The same, for a copy of the files that has `root` in the place of `/`."""
        moved = ([root + path for path in paths] for paths in (self.sources, self.include_dirs, self.includes))
        sources, include_dirs, includes = moved
        return BuildSettings(sources, include_dirs, includes, self.defines, self.auto_sync)


@attrs.frozen
class Package:
    name: str
    #: The project's top folder.
    home: str
    host: BuildSettings
    #: By chip, and then by the operator's type.
    kernels: Mapping[str, Mapping[str, BuildSettings]]
    #: What every source and header held when the package was built.
    files: Mapping[str, bytes]

    @property
    def builds(self) -> list[BuildSettings]:
        return [self.host, *(build for builds in self.kernels.values() for build in builds.values())]

    def packed(self) -> bytes:
        """As characters that a C string can hold as they are."""
        fields = attrs.asdict(self) | {"files": {path: data.decode("latin-1") for path, data in self.files.items()}}
        return _FORM + base64.b64encode(zlib.compress(json.dumps(fields).encode()))

    @classmethod
    def unpacked(cls, text: bytes) -> Package:
        if not text.startswith(_FORM):
            raise UsageError("this operator package was built by another version of ascemu; build and install it again")
        fields: dict[str, Any] = json.loads(zlib.decompress(base64.b64decode(text.removeprefix(_FORM))))
        kernels = {
            chip: {op: BuildSettings(**one) for op, one in some.items()} for chip, some in fields["kernels"].items()
        }
        files = {path: data.encode("latin-1") for path, data in fields["files"].items()}
        return cls(fields["name"], fields["home"], BuildSettings(**fields["host"]), kernels, files)
