"""A built executable or shared library, with what the build learnt about its source."""

from __future__ import annotations

import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import attrs

from ascemu.emulator.diagnostics.sites import Frame


@attrs.define(eq=False)
class Image:
    """A finished build. Kernels are known by a key that is the same in every build of their source.

    Source that is conditional on the kind of core has a second build, `cube`, for the cube cores' blocks.
    """

    path: Path
    file: IO[bytes]
    #: The executable that loads a shared library.
    runner: Path
    user_files: frozenset[str]
    #: Those of `user_files` that are somebody else's template library.
    library_files: frozenset[str]
    #: What each kernel's code reaches; see reach.py.
    uses: dict[str, list[str]]
    #: What Python may call: for a launcher its parameters' names, and for a kernel None.
    exports: dict[str, list[str] | None]
    #: The keys of the kernel templates that the recipe instantiates.
    instances: dict[str, str]
    #: For each kernel's name, what it does that the device forbids: file, line and message.
    forbidden: dict[str, list[tuple[str, int, str]]]
    #: The like for headers that the source uses and does not include.
    implied: list[tuple[str, int, str]]
    #: The functions whose arithmetic is not counted, by file and line.
    uncounted: list[tuple[str, int]]
    #: The symbols that a host library uses and does not define.
    unresolved: list[str]
    cube: Image | None
    libraries: tuple[Image, ...]
    #: For the kernels whose compiler was told, by key, whether they have automatic synchronisation.
    auto_sync: dict[str, bool] = attrs.Factory(dict)
    frames: dict[int, list[Frame]] = attrs.Factory(dict)

    def __iter__(self) -> Iterator[Image]:
        """This image, and all that is loaded with it."""
        yield self
        for library in self.libraries:
            yield from library

    @property
    def is_kept(self) -> bool:
        """Whether the cache still has all that it takes to start a process."""
        return all(i.path.exists() and i.runner.exists() and (not i.cube or i.cube.is_kept) for i in self)


def image_of(path: Path, facts: dict[str, Any], cube: Image | None, libraries: tuple[Image, ...]) -> Image:
    image = Image(
        path,
        path.open("rb"),
        Path(facts["runner"]),
        frozenset(facts["user_files"]),
        frozenset(facts["library_files"]),
        facts["uses"],
        facts["exports"],
        facts["instances"],
        facts["forbidden"],
        facts["implied"],
        facts["uncounted"],
        facts["unresolved"],
        cube,
        libraries,
        facts.get("auto_sync", {}),
    )
    weakref.finalize(image, image.file.close)
    return image
