"""Makes the toolkit's folder, and the environment in which projects find it.

Its path stays the same when ascemu changes, since build folders and built programs remember it.
"""

from __future__ import annotations

import fcntl
import os
import shlex
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from ascemu.cpp.builds import cache, headers, runtime, stamp
from ascemu.cpp.builds.toolchain import HERE, compiler
from ascemu.cpp.errors import CppError
from ascemu.cpp.toolkit import layout

FILES = Path(__file__).with_name("files")


def path() -> Path:
    """`ASCEND_HOME_PATH`. Each installation of ascemu has its own."""
    return cache.folder() / f"toolkit-{cache.digest(sys.prefix, HERE)[:12]}" / "latest"


def interface() -> str:
    """A digest of all that an object and the emulator must agree on."""
    return (ensured() / layout.INTERFACE).read_text()


def _commands() -> dict[str, str]:
    from importlib.metadata import entry_points  # slow to import, and only needed when the folder is filled

    commands = {point.name: _command(point.module, point.attr) for point in entry_points(group=layout.COMMANDS)}
    if layout.SERVER not in commands:
        raise CppError("this installation of ascemu does not list the toolkit's commands: install it again")
    return commands


def _command(module: str, function: str) -> str:
    """The project's own environment, which may be for another Python, must not change which ascemu this is."""
    package = Path(os.path.abspath(__file__)).parents[2]  # An editable install finds it by other means.
    homes = [str(package.parent)] * (package.name == "ascemu" and str(package.parent) in sys.path)
    code = f"import sys; sys.path[:1] = [home for home in {homes!r} if home not in sys.path]\n"
    code += f"from {module} import {function}; sys.exit({function}(sys.argv[1:]))"
    # Where there is no PATH the shell has one of its own, which the compiler needs to find its linker.
    settings = f'PATH="$PATH" ASCEMU_CACHE_DIR={shlex.quote(str(cache.folder()))}'
    return f'#!/bin/sh\n{settings} exec {shlex.join([sys.executable, "-E", "-c", code])} "$@"\n'


def _script(root: Path) -> str:
    lines = ["# Sourced, this makes a shell use ascemu's stand-in toolkit."]
    lines += [f"export {name}={shlex.quote(str(root / place))}" for name, place in layout.VARIABLES.items()]
    for name, place in layout.SEARCHED.items():
        lines.append(f'export {name}={shlex.quote(str(root / place))}"${{{name}:+:${name}}}"')
    return "\n".join([*lines, ""])


def _contents(root: Path) -> Iterator[tuple[str, bytes]]:
    known = headers.load()
    included = headers.paths(known)
    version = cache.digest([file.read_bytes() for file in sorted([*included.values(), *runtime.SOURCES.iterdir()])])
    folders = [word for folder in known.folders for word in ("-isystem", folder)]
    library = runtime.made(
        compiler(),
        ".so",
        *folders,
        f'-D__ASCEMU_SERVER=R"path({root / layout.SERVER})path"',
        *("-shared", "-Wl,-Bsymbolic-functions,-z,nodelete"),
        *("-Xlinker", f"-soname={root / layout.RUNTIME}"),  # What is linked with it then finds it with no search.
        *(runtime.SOURCES / "toolkit.cpp", "-ldl"),
        depending_on=version,
    )
    yield layout.RUNTIME, library.read_bytes()
    texts = {
        layout.INTERFACE: version,
        "set_env.sh": _script(root),
        **_commands(),
        # Ours is for kernels, and would hide the system's from another compiler.
        **{f"include/{name}": f'#include "{file}"\n' for name, file in included.items() if name != "assert.h"},
    }
    for name, reason in layout.REFUSED_LIBRARIES.items():
        texts[f"lib64/lib{name}.so"] = f'ASSERT(0, "ascemu: the library {name} is not emulated: {reason}")\n'
    yield from ((name, os.fsencode(text)) for name, text in texts.items())
    yield from ((file.relative_to(FILES).as_posix(), file.read_bytes()) for file in _shipped())


def _shipped() -> list[Path]:
    return sorted(file for file in FILES.rglob("*") if file.is_file() and file.suffix != ".pyc")


def _fill(root: Path) -> list[str]:
    """Writes what differs, so that make builds no more than it must. Returns the path of all that belongs there."""
    links = layout.LINKS | {f"lib64/lib{name}.so": layout.RUNTIME for name in layout.LIBRARIES}
    contents = dict(_contents(root))
    with cache.scratch() as scratch:
        for name, data in contents.items():
            if not (root / name).is_file() or (root / name).read_bytes() != data:
                (scratch / "new").write_bytes(data)
                (scratch / "new").chmod(0o755 if data.startswith((b"#!", b"\x7fELF")) else 0o644)
                cache.install(scratch / "new", root / name)
        for name, target in links.items():
            (scratch / "new").symlink_to(root / target)
            cache.install(scratch / "new", root / name)
    (root / "opp" / "vendors").mkdir(parents=True, exist_ok=True)
    return [str(root / name) for name in [*contents, *links] if not (root / name).is_dir()]


def ensured() -> Path:
    """The folder, made or mended if need be. What projects have installed into it stays."""
    root = path()
    with cache.scratch():
        root.mkdir(parents=True, exist_ok=True)
    with open(root.with_name("lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        version = cache.digest(headers.version(), stamp.state([*map(str, _shipped())]))
        made = cache.read(root.with_name("made.json")) or {"version": "", "files": []}
        if made["version"] != version or made["state"] != stamp.state(made["files"]):
            files = _fill(root)
            for stale in set(made["files"]) - set(files):
                Path(stale).unlink(missing_ok=True)
            cache.write(root.with_name("made.json"), {"version": version, "files": files, "state": stamp.state(files)})
    return root


def is_real_toolkit(folder: str) -> bool:
    """Whether a folder is part of an installation of the vendor's, or of its driver."""
    place = Path(os.path.abspath(folder))
    marks = ("ascend_toolkit_install.info", "*-linux/ascend_toolkit_install.info", "lib64/driver/libascend_hal.so")
    return any(any(above.glob(mark)) for above in (place, *place.parents)[:-1] for mark in marks)


def environment(outer: Mapping[str, str]) -> dict[str, str]:
    """`outer`, with this toolkit in place of any real one."""
    root = ensured()
    inner = dict(outer)
    for name, value in outer.items():
        if name in layout.SEARCHED or name.startswith(("ASCEND_", "ATB_", "DDK_", "NPU_HOST")) or name == "CPATH":
            kept = [entry for entry in value.split(os.pathsep) if not (os.path.isabs(entry) and is_real_toolkit(entry))]
            inner[name] = os.pathsep.join(kept)
            if not kept:
                del inner[name]
    inner |= {name: str(root / place) for name, place in layout.VARIABLES.items()}
    for name, place in layout.SEARCHED.items():
        inner[name] = os.pathsep.join([str(root / place), *filter(None, [inner.get(name)])])
    return inner | {"ASCEMU_CACHE_DIR": str(cache.folder()), "ASCEMU_CXX": shlex.join(compiler().command)}
