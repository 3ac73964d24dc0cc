"""Where an operator's files are, in the small generated layout and in that of the vendor's open libraries."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import attrs

from ascemu.cpp.builds import cache
from ascemu.cpp.builds.recipe import Defines, Paths, Recipe
from ascemu.cpp.operators import options
from ascemu.cpp.operators.definition import Definition
from ascemu.cpp.operators.options import plain
from ascemu.emulator.diagnostics.errors import UsageError

# This chip's own folders are called arch22 or, in older libraries, arch32.
_ELSEWHERE = re.compile(r"arch(?!22|32)\d\d|regbase|_apt\.|(^|/)(op_api|tests?|build(_out)?)/|(^|/)aclnn_|fallback")
_INCLUDED_ABOVE = re.compile(r'#\s*include\s*["<](?:\./)?(?:\.\./)*(\w+)/')
_SHARED_ON_HOST = ("", "common/inc", "common/inc/op_host", "common/include", "common/stub/op_tiling")
_SHARED_IN_KERNEL = ("common/inc", "common/inc/op_kernel", "common/include/kernel", "common/include", "common/act")
_DEEPEST = 3  # as in experimental/math/abs


def _text(path: Path) -> str:
    return path.read_text(errors="replace")


def _sources(folder: Path) -> list[Path]:
    """Those below a folder that are built for this chip."""
    found = (path for suffix in ("cpp", "cc") for path in folder.rglob(f"*.{suffix}"))
    return sorted(path for path in found if not _ELSEWHERE.search(path.relative_to(folder).as_posix()))


def _code_folders(top: str, depth: int) -> Iterator[str]:
    """The folders below one that have an `op_host` or an `op_kernel`."""
    for name in sorted(os.listdir(top)) if depth and os.access(top, os.R_OK) else ():
        path = os.path.join(top, name)
        if os.path.isdir(f"{path}/op_host") or os.path.isdir(f"{path}/op_kernel"):
            yield path
        elif os.path.isdir(path) and not name.startswith((".", "build")):
            yield from _code_folders(path, depth - 1)


def _folders(candidates: Iterable[Path]) -> list[str]:
    return [str(folder) for folder in dict.fromkeys(candidates) if folder.is_dir()]


@attrs.frozen(slots=False)
class Project:
    """`folder` holds `op_host` and `op_kernel`. `root` is the library that it is part of, or else `folder` itself."""

    folder: Path
    root: Path
    include_dirs: tuple[str, ...]
    defines: tuple[str, ...]

    @classmethod
    def at(cls, folder: str | os.PathLike[str], include_dirs: Paths = (), defines: Defines = ()) -> Project:
        if not isinstance(folder, str | os.PathLike):
            raise UsageError(f"an operator is loaded from its folder, not from {folder!r}")
        path = Path(os.path.abspath(folder))
        if lacking := [name for name in ("op_host", "op_kernel") if not (path / name).is_dir()]:
            raise UsageError(f"{path} is not an operator's folder: it has no {' and no '.join(lacking)}")
        libraries = (above for above in path.parents[:4] if (above / "cmake").is_dir() and (above / "common").is_dir())
        checked = Recipe.of(path, include_dirs, defines, ())
        return cls(path, next(libraries, path), checked.include_dirs, checked.defines)

    @property
    def kernel_folder(self) -> Path:
        return self.folder / "op_kernel"

    @functools.cached_property
    def _commands(self) -> list[options.Command]:
        return _commands_of(self.folder)

    @property
    def aclnn_type(self) -> str:
        """Whether its API is generated (`aclnn`), generated and then wrapped (`aclnn_inner`), or written by hand."""
        return next((word for command in self._commands for word in command.words.get("ACLNNTYPE", ())), "aclnn")

    @property
    def communicates(self) -> bool:
        """Whether each of its definitions' files names a group of cards."""
        files = [*(self.folder / "op_host").glob("*_def.cpp")]
        return bool(files) and all(re.search(r"(?m)^[^/\n]*\.HcclGroup\s*\(", _text(file)) for file in files)

    def kernel_options(self, op_type: str) -> options.KernelOptions:
        return options.for_kernel(self.root, self._commands, op_type)

    @functools.cached_property
    def _neighbours(self) -> dict[str, list[Path]]:
        """The library's folders of host or kernel code by name, and the nearest of a name first."""
        top, depth = (self.folder.parent, 1) if self.root == self.folder else (self.root, _DEEPEST)
        found: dict[str, list[Path]] = {}
        folders = _code_folders(str(top), depth)
        for path in sorted(folders, key=lambda other: -len(os.path.commonpath([other, self.folder]))):
            found.setdefault(os.path.basename(path), []).append(Path(path))
        return found

    @functools.cached_property
    def _dependencies(self) -> list[Path]:
        """The folders that CMake says that it needs, and those that they need."""
        folders = [self.folder]
        for folder in folders:
            for command in _commands_of(folder):
                named = command.words.get("DEPENDENCIES", [])
                if command.name == "set" and "".join(command.words[""][:1]).endswith("_depends"):
                    named = command.words[""][1:]
                nearest = (other for name in named for other in self._neighbours.get(Path(name).name, [])[:1])
                folders += [other for other in nearest if other not in folders]
        return folders[1:]

    def host_include_dirs(self) -> list[str]:
        own = (self.folder / "op_host", self.folder, self.folder.parent)
        shared = (self.root / part for part in _SHARED_ON_HOST)
        group = (self.folder.parent / "common" / part for part in ("", "inc", "op_host"))
        needed = (folder / "op_host" for folder in self._dependencies)
        return [
            *self.include_dirs,
            *_folders((*own, *shared, *group, *needed, self.kernel_folder, self._side_by_side / "_")),
        ]

    def host_defines(self) -> list[str]:
        """A library is built as a package of its own, which looks for the toolkit's closed tilers as it runs."""
        return [*["NN_ENABLE_DLOPEN_LEGACY"] * (self.root != self.folder), *self.defines]

    def host_sources(self) -> list[Path]:
        """Its own, and those of a shared folder that register something under its name."""
        mention = re.compile(rf'(?m)^[a-z]+\(\s*"?{re.escape(plain(self.folder.name))}"?\s*[,)]')
        shared = (path for path in self._shared_sources() if mention.search(plain(_text(path))))
        inference = (path for path in _sources(self.folder / "op_graph") if path.stem.endswith("infer"))
        return [*_sources(self.folder / "op_host"), *inference, *shared]

    def _shared_sources(self) -> list[Path]:
        folders = dict.fromkeys([*self._dependencies, self.folder.with_name("common")])
        found = (path for folder in folders if folder != self.folder for path in _sources(folder / "op_host"))
        return [path for path in found if not path.stem.endswith("_def")]

    def sources_defining(self, functions: Collection[str], headers: Iterable[str]) -> list[Path]:
        """The library's sources that seem to define any of some functions, which those headers declare."""
        beside = {Path(header).parent for header in headers if Path(header).is_relative_to(self.root)}
        near = [path for folder in sorted(beside) for path in sorted(folder.glob("*.cpp"))]
        near = [path for path in near if not _ELSEWHERE.search(path.relative_to(self.root).as_posix())]
        names = "|".join(sorted(map(re.escape, functions)))
        body = re.compile(rf"(?m)^(?:\w[\w:<>*&, ]*[ *&:])?(?:{names})\s*\([^;{{}}]*\)[\w\s]*[{{:]")
        candidates = dict.fromkeys((*self._shared_sources(), *near, *_sources(self.root / "common" / "src")))
        return [path for path in candidates if "op_kernel" not in path.parts and body.search(_text(path))]

    def kernel_include_dirs(self) -> list[str]:
        shared = (self.root / part for part in _SHARED_IN_KERNEL)
        side = self._side_by_side
        return [*self.include_dirs, *_folders((self.kernel_folder, side / "_" / "_", side / "_", side, *shared))]

    @functools.cached_property
    def _side_by_side(self) -> Path:
        """Links to the kernel folders that it includes from, each under its operator's name.

        The vendor's build copies them so, and kernels write `../other_op/x.h`. That resolves from the empty `_`.
        """
        places = {name: [folder / "op_kernel" for folder in folders] for name, folders in self._neighbours.items()}
        places["inc"] = [self.root / "common/inc/op_kernel"]
        places["common"] = [*places.get("common", []), self.root / "common/include/kernel"]
        links, pending = {self.folder.name: self.kernel_folder}, [self.kernel_folder]
        for folder in pending:
            files = (path for path in folder.rglob("*") if path.suffix in (".h", ".hpp", ".cpp"))
            for name in sorted({name for path in files for name in _INCLUDED_ABOVE.findall(_text(path))}):
                if name not in links and (found := next(filter(Path.is_dir, places.get(name, [])), None)):
                    links[name] = found
                    pending.append(found)
        side = cache.folder() / f"kernels-{cache.digest(links)}"
        (side / "_" / "_").mkdir(parents=True, exist_ok=True)
        with cache.scratch() as scratch:
            for name, target in links.items():
                if not (side / name).is_symlink():
                    (scratch / name).symlink_to(target)
                    os.replace(scratch / name, side / name)
        return side

    def kernel_source(self, definition: Definition) -> Path:
        named = self.kernel_options(definition.type).source
        if named and (self.kernel_folder / named).is_file():
            return self.kernel_folder / named
        sources = sorted(_sources(self.kernel_folder), key=lambda path: len(path.parts))
        stems = [definition.settings.get("opFile.value", definition.type), definition.type, self.folder.name]
        for stem in stems:
            for path in sources:
                if plain(path.stem) == plain(stem):
                    return path
        if len(sources) == 1:
            return sources[0]
        raise UsageError(f"{self.kernel_folder} has no source named after {stems[0]}, so its kernel is not known")


def _commands_of(folder: Path) -> list[options.Command]:
    return list(options.commands(folder / part / "CMakeLists.txt" for part in ("", "op_host", "op_kernel")))
