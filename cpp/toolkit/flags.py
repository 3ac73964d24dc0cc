"""Reads the command line of the vendor's compiler, which is clang's with some flags of its own."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

import attrs

from ascemu.emulator.diagnostics.errors import NotEmulated, UsageError
from ascemu.emulator.hardware.chip import chip_names

_SOURCES = {".asc", ".cce", ".cpp", ".cc", ".cxx", ".c++", ".C"}
_JOINED = ("-isystem", "-iquote", "-idirafter", "-I", "-D", "-U", "-L", "-l", "-o", "-x", "-MF", "-MT", "-MQ")
_SEPARATE = {*_JOINED, "-include", "-mllvm", "-Xlinker", "-Xclang", "-z", "-u", "-T", "-target", "--param"}
_SEPARATE |= {"--npu-arch", "--npu-soc", "--cce-aicore-arch", "--run-mode", "-rpath"}

# These steer the device compiler's optimiser, its reports or its own checks, or choose what the emulator stands in for.
_NO_EFFECT = re.compile(
    r"""-O[1-3sz]?|-Ofast|-g.*|-w|-W(?!l,).*|-pedantic.*|-pipe|-pthread|-f(?:no-)?(?:pic|PIC|pie|PIE|lto.*|fat-lto-objects)
      | -f(?:no-)?(?:fast-math|stack-protector.*|omit-frame-pointer|trapv|common|color-diagnostics|diagnostics-.*)
      | --gcc-toolchain=.* | --run-mode | --sanitizer | --asc-aicore-lang | -X(?:host|aicore)-(?:start|end)
      | --cce-(?:aicore-lang|enable-print|enable-sanitizer|res-usage|mask-opt|long-call|long-scbz|ignore-always-inline
              |simd-vf-fusion|disable-kernel-global-attr-check|disable-vf-stack-reserved-ubuf|aicore-input-parameter-size
              |use-legacy-mixkernel-mangling|enable-pipe-sync-warning)(?:=.*)?""",
    re.VERBOSE,
)
_CACHE_REASON = "the scalar cache is written back at a kernel's end, and nowhere else unless the kernel says so"
_REFUSED = {
    r"--enable-simt": "SIMT is for later chips",
    r"--cce-aicpu.*": "the AI CPU is not",
    r"--cce-(aicore|host)-only": "host and device code are built together",
    r"--cce-no-dcache-flush|-cce-aicore-dcci-(before-kernel-end=false|insert-for-scalar(=true)?)": _CACHE_REASON,
    r"-fsanitize=.*": "the emulator's own checks use the sanitizers' hooks",
    r"-S|-emit-llvm": "there is no device code to show",
    r"--(cce|npu|asc)-.*": "",
}
_FOR_LINKER = re.compile(
    r"-Wl,.*|-Xlinker|-[LlzuTs]|-rpath|-shared|-static.*|-r|-rdynamic|-(no-)?pie|-fuse-ld=.*|-v|-nos.*"
)


@attrs.define
class CompilerRequest:
    """`link` has the linker's arguments in order, with each source where its object belongs."""

    sources: dict[str, str] = attrs.Factory(dict)  # with the language of each: "asc" or "c"
    link: list[str] = attrs.Factory(list)
    output: str | None = None
    #: "link", "compile", "archive", "check" or "preprocess".
    goal: str = "link"
    include_dirs: list[str] = attrs.Factory(list)
    defines: list[str] = attrs.Factory(list)
    includes: list[str] = attrs.Factory(list)
    options: list[str] = attrs.Factory(list)  # those that the machine's compiler takes as they are
    is_unoptimised: bool = False
    has_debug_flag: bool = False
    auto_sync: bool = True
    chip: str | None = None
    lists_dependencies: bool = False
    dependency_file: str | None = None
    dependency_targets: list[str] = attrs.Factory(list)


def _pairs(arguments: Sequence[str]) -> Iterator[tuple[str, str | None]]:
    """Each flag with its value, if it takes one, and each input with None."""
    words = iter(arguments)
    for word in words:
        name, equals, value = word.partition("=")
        if word.startswith("@") and os.path.isfile(word[1:]):
            yield from _pairs(shlex.split(os.fsdecode(Path(word[1:]).read_bytes())))
        elif word in _SEPARATE:
            if (following := next(words, None)) is None:
                raise UsageError(f"{word} needs a value")
            yield word, following
        elif equals and name in _SEPARATE:
            yield name, value
        elif word != "-lib" and (joined := next((flag for flag in _JOINED if word.startswith(flag)), None)):
            yield joined, word[len(joined) :]
        else:
            yield word, None


def chip_named(soc: str) -> str:
    """The chip for a SoC version, in any case."""
    known = {name.lower(): name for name in chip_names()}
    if soc.lower() not in known:
        raise NotEmulated(f"the SoC version {soc}", f"the chips are {', '.join(chip_names())}")
    return known[soc.lower()]


def _refuse(flag: str) -> None:
    for pattern, reason in _REFUSED.items():
        if re.fullmatch(pattern, flag):
            raise NotEmulated(f"the flag {flag}", reason)


def _take_valued(request: CompilerRequest, flag: str, value: str) -> None:
    match flag:
        case "-o":
            request.output = value
        case "-I" | "-isystem" | "-iquote" | "-idirafter":
            request.include_dirs.append(value)
        case "-D":
            request.defines.append(value)
        case "-U":
            request.defines = [define for define in request.defines if define.partition("=")[0] != value]
        case "-include":
            request.includes.append(value)
        case "-MF":
            request.dependency_file = value
        case "-MT" | "-MQ":
            request.dependency_targets.append(value)
        case "--npu-arch" | "--cce-aicore-arch":
            if not re.fullmatch(r"dav-(2201|c220)(-vec|-cube)?", value):
                raise NotEmulated(f"the architecture {value}", "only dav-2201 (Atlas A2 and A3) is")
        case "--npu-soc":
            request.chip = chip_named(value)
        case "-mllvm":
            _refuse(value)
        case _:
            (request.link if _FOR_LINKER.fullmatch(flag) else request.options).extend((flag, value))


def _take(request: CompilerRequest, flag: str) -> None:
    goals = {"-c": "compile", "-dc": "compile", "-lib": "archive", "--cce-build-static-lib": "archive"}
    goals |= {"-E": "preprocess", "-fsyntax-only": "check"}
    if flag in goals:
        request.goal = goals[flag]
    elif flag in ("-MD", "-MMD", "-MP"):
        request.lists_dependencies = True
    elif flag == "-O0":
        request.is_unoptimised = True
    elif choice := re.fullmatch(r"--cce-auto-sync(?:=(on|off|true|false))?", flag):
        request.auto_sync = choice[1] not in ("off", "false")
    elif standard := re.fullmatch(r"--?std=(?:c|gnu)\+\+(\w+)", flag):  # The headers need C++17.
        request.options += [f"-std=gnu++{standard[1]}"] * standard[1].startswith("2")
    elif flag == "--shared" or _FOR_LINKER.fullmatch(flag):
        request.link.append(flag)
    else:
        _refuse(flag)
        request.options.append(flag)


def parse(arguments: Sequence[str]) -> CompilerRequest:
    request, language = CompilerRequest(), "none"
    for flag, value in _pairs(arguments):
        if _NO_EFFECT.fullmatch(flag):
            request.has_debug_flag |= flag in ("-g", "-g2", "-g3", "-ggdb")
            request.is_unoptimised &= not flag.startswith("-O")
        elif flag == "-x" and value:
            if value not in ("asc", "cce", "c++", "c", "none"):
                raise NotEmulated(f"the language {value}")
            language = value
        elif value is not None:
            _take_valued(request, flag, value)
        elif flag.startswith("-"):
            _take(request, flag)
        else:
            suffix = Path(flag).suffix
            is_built = suffix in (".o", ".a") or ".so" in Path(flag).suffixes
            if suffix == ".aicpu":
                raise NotEmulated(f"{flag}, which is for the AI CPU,")
            if not is_built and (language != "none" or suffix in (*_SOURCES, ".c")):
                request.sources[flag] = "c" if language == "c" or (language, suffix) == ("none", ".c") else "asc"
            request.link.append(flag)
    return request
