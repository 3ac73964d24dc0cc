"""The machine's C++ compiler: which one, and the flags that it takes."""

from __future__ import annotations

import functools
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import attrs

from ascemu.cpp.errors import CompilerMissing

HERE = Path(__file__).resolve().parents[1]
OLDEST_CLANG = 15  # The first with `half` on x86-64, and the device compiler's own version.

_LANGUAGE = ["-std=gnu++17", "-fPIC", "-fsigned-char", "-pthread"]
_VALUES = ["-fno-strict-aliasing", "-fwrapv", "-ffp-contract=off"]
# A variable that nothing sets would otherwise hold bits of this process's addresses, which differ from run to run.
_ZEROED = "-ftrivial-auto-var-init=zero"
# Each call keeps a frame and an address of its own, and each function a section, from which kinds are read.
# Unless an inlined function has a linkage name, addr2line gives it the name of the function that it is in.
_INLINED_NAMES = "-fdebug-info-for-profiling"
_STACKS = ["-fno-omit-frame-pointer", "-fno-optimize-sibling-calls", "-gdwarf-4"]
_SECTIONS = ["-ffunction-sections", "-fdata-sections", "-fno-semantic-interposition", "-fno-plt"]
_UNMERGED = ["-enable-tail-merge=0", "-simplifycfg-sink-common=0", "-simplifycfg-hoist-common=0"]
_CLANG_HOOKS = [f"-tsan-instrument-{what}" for what in ("func-entry-exit=0", "atomics=0", "read-before-write")]
_CLANG_HOOKS += ["-disable-loop-idiom-all"]  # A loop of stores stays one.
COPIES = ("memcpy", "memmove", "memset")
_CALLED = [f"-fno-builtin-{name}" for name in COPIES]
#: Sends a build's own calls of these through the runtime, which sees whether they touch the device's memory.
WRAPPED = [f"-Wl,--wrap={name}" for name in COPIES]
#: Has clang precompile headers such that the sources that use them leave their inline functions to one object file.
SHARE_CODE = ["-Xclang", "-fmodules-codegen"]


@attrs.frozen
class Compiler:
    """A command that compiles C++. `identity` changes when it is replaced, and `options` are a project's own."""

    command: tuple[str, ...]
    is_clang: bool
    identity: str
    options: tuple[str, ...] = ()

    @property
    def language(self) -> list[str]:
        """The command, with the flags that every step takes."""
        quiet = ["-Wno-everything", "-ferror-limit=200"] if self.is_clang else ["-w", "-Wno-narrowing"]
        return [*self.command, *_LANGUAGE, *self.options, *quiet]

    @property
    def preprocess(self) -> list[str]:
        # Otherwise g++ marks what one of our macros expands to as a system header's text.
        return [*self.language, "-E", "-x", "c++", *([] if self.is_clang else ["-ftrack-macro-expansion=0"])]

    @property
    def precompile(self) -> list[str]:
        """What a compile command needs besides to precompile preprocessed headers, whose file is then deleted."""
        if self.is_clang:
            return ["-c", *_each("-Xclang", ["-emit-pch", "-fmodules-embed-all-files", "-fpch-instantiate-templates"])]
        return ["-x", "c++-header", "-fpreprocessed"]

    def including(self, precompiled: Path) -> tuple[list[str], str]:
        """The flags, and the first lines of the text, that bring in what was precompiled."""
        if self.is_clang:
            return _each("-Xclang", ["-fno-validate-pch", "-include-pch", str(precompiled)]), ""
        return [], f'#pragma GCC pch_preprocess "{precompiled}"\n'

    def generating(self, precompiled: Path) -> list[str]:
        """What clang's compile command needs besides to make that object file; see `SHARE_CODE`."""
        return ["-Xclang", "-fno-validate-pch", "-g0", "-c", str(precompiled)]

    def compile(self, debug: bool, has_device_code: bool, is_quick: bool = False) -> list[str]:
        """Device code calls hooks of the runtime's, for its accesses and, under clang, its lossy conversions."""
        level = ["-O0", "-g"] if debug else ["-O0" if is_quick else "-O1" if self.is_clang else "-Og", "-g1"]
        if self.is_clang:
            hooks = ["-fsanitize=thread,implicit-integer-truncation", *_each("-mllvm", _CLANG_HOOKS)]
            level += [*_each("-mllvm", _UNMERGED), "-Xclang", _ZEROED, _INLINED_NAMES]
        else:
            hooks = ["-fsanitize=thread", "--param=tsan-instrument-func-entry-exit=0", *_CALLED]
            level += [_ZEROED, "-fno-lifetime-dse"]
        return [*self.language, *_VALUES, *_STACKS, *_SECTIONS, *level, *hooks * has_device_code]


def _each(flag: str, options: Sequence[str]) -> list[str]:
    return [word for option in options for word in (flag, option)]


def call(command: Sequence[str | Path]) -> subprocess.CompletedProcess[str]:
    environment = {**os.environ, "LC_ALL": "C"}
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="surrogateescape", env=environment)


@functools.cache
def _clang_version(path: str, identity: str) -> int:
    """0 for another compiler. Distributions put the version in the file's path, which saves running it."""
    if named := re.search(r"(?:llvm|clang|clang\+\+)-(\d+)\b", os.path.realpath(path)):
        return int(named[1])
    if "g++" in os.path.basename(os.path.realpath(path)).replace("clang++", ""):
        return 0
    found = re.search(r"clang version (\d+)", call([path, "--version"]).stdout)
    return int(found[1]) if found else 0


def _examine(command: Sequence[str]) -> tuple[Compiler, int] | None:
    path = shutil.which(command[0])
    if path is None:
        return None
    status = os.stat(path)
    identity = f"{os.path.realpath(path)} {status.st_size} {status.st_mtime_ns} {shlex.join(command[1:])}"
    version = _clang_version(path, identity) or int(any("clang" in word for word in command[1:2]))
    return Compiler(tuple(command), bool(version), identity), version


def compiler() -> Compiler:
    """`$ASCEMU_CXX` or `$CXX`; or else a clang that is new enough, as the device's compiler is one; or else g++."""
    if sys.platform != "linux":
        raise CompilerMissing("Ascend C source runs on Linux only; use WSL or a container.")
    chosen = shlex.split(os.environ.get("ASCEMU_CXX") or os.environ.get("CXX", ""))
    chosen = [] if chosen and os.path.basename(chosen[0]) in ("bisheng", "ccec") else chosen
    if chosen and (found := _examine(chosen)):
        return found[0]
    for name in [] if chosen else ["clang++", *(f"clang++-{n}" for n in range(30, OLDEST_CLANG - 1, -1)), "g++", "c++"]:
        if (found := _examine([name])) and not 0 < found[1] < OLDEST_CLANG:
            return found[0]
    problem = f"CXX names {chosen[0]!r}, which was not found" if chosen else "no C++ compiler was found"
    raise CompilerMissing(
        f"Ascend C source needs clang {OLDEST_CLANG} or g++ 12 or later, and {problem}. Install one with "
        "`apt install g++` or `dnf install clang`, or set CXX. Python kernels need no compiler."
    )
