"""Builds the C++ half of the bridge, which is in cpp/runtime."""

from __future__ import annotations

from pathlib import Path

from ascemu.cpp.builds import cache, headers
from ascemu.cpp.builds.toolchain import HERE, Compiler, call
from ascemu.cpp.errors import CompileError

SOURCES = HERE / "runtime"
_FLAGS = ["-O2", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls", "-fno-strict-aliasing"]


def made(cxx: Compiler, suffix: str, *arguments: str | Path, depending_on: object = None) -> Path:
    """What the compiler makes of these arguments, from the cache if the runtime's sources are as they were."""

    def make(output: Path) -> None:
        done = call([*cxx.language, *_FLAGS, *arguments, "-o", output])
        if done.returncode:
            raise CompileError(f"{cxx.command[0]} cannot build ascemu's runtime; it may be too old:\n{done.stderr}")

    texts = [path.read_bytes() for path in sorted([*SOURCES.iterdir(), headers.INCLUDE / "ascemu" / "runtime.h"])]
    path = cache.folder() / f"runtime-{cache.digest(cxx, cache.folder(), texts, arguments, depending_on)}{suffix}"
    cache.kept(path, make)
    return path


def library(cxx: Compiler) -> Path:
    code = made(cxx, ".o", "-c", SOURCES / "runtime.cpp")
    return made(cxx, ".so", "-shared", "-Wl,-Bsymbolic-functions", code, "-ldl")


def runner(cxx: Compiler) -> Path:
    """The executable that loads a shared library."""
    return made(cxx, ".run", SOURCES / "runner.cpp", library(cxx))
