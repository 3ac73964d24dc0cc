"""The machine's C++ compiler, and the folder in which its products are kept."""

from __future__ import annotations

import hashlib
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from ascemu.cpp.errors import CompileError, CompilerMissing

HERE = Path(__file__).resolve().parent
LANGUAGE = ["-std=gnu++17", "-fno-pie", "-fsigned-char", "-pthread"]


def cache_dir() -> Path:
    """Where builds are kept."""
    if chosen := os.environ.get("ASCEMU_CACHE_DIR"):
        return Path(chosen).resolve()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ascemu"


def compiler() -> list[str]:
    """The command that compiles C++: `$CXX`, or the first of g++ and c++."""
    if sys.platform != "linux":
        raise CompilerMissing("Ascend C source runs on Linux only; use WSL or a container.")
    chosen = shlex.split(os.environ.get("CXX", ""))
    for command in [chosen] if chosen else [["g++"], ["c++"]]:
        if shutil.which(command[0]):
            return command
    problem = f"CXX names {chosen[0]!r}, which was not found" if chosen else "no C++ compiler was found"
    raise CompilerMissing(
        f"Ascend C source needs g++ 12 or later, and {problem}. Install it with `apt install g++` "
        "or `dnf install gcc-c++`, or set CXX. Python kernels need no compiler."
    )


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def contents(paths: Iterable[str | Path]) -> str:
    return digest([Path(path).read_bytes() if os.path.isfile(path) else None for path in sorted(paths)])


def call(command: Sequence[str | Path]) -> subprocess.CompletedProcess[str]:
    environment = {**os.environ, "LC_ALL": "C"}
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="surrogateescape", env=environment)


def runtime_object(cxx: list[str], scratch: Path) -> Path:
    source = HERE / "runtime" / "runtime.cpp"
    kept = cache_dir() / f"runtime-{digest(cxx, contents([source, HERE / 'include/ascemu/runtime.h']))}.o"
    if not kept.exists():
        done = call([*cxx, *LANGUAGE, "-O1", f"-I{HERE / 'include'}", "-c", source, "-o", scratch / "runtime.o"])
        if done.returncode:
            raise CompileError(f"{cxx[0]} cannot build ascemu's runtime; it needs g++ 12 or later:\n{done.stderr}")
        os.replace(scratch / "runtime.o", kept)
    return kept
