"""`bisheng`: compiles Ascend C and C++ to real object files, and links them with the runtime."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import attrs

from ascemu.cpp.builds import cache, diagnostics, headers, reach
from ascemu.cpp.builds.compilation import Compilation
from ascemu.cpp.builds.recipe import Recipe
from ascemu.cpp.builds.toolchain import Compiler, call, compiler
from ascemu.cpp.errors import CompileError
from ascemu.cpp.toolkit import embedded, flags, folder, layout
from ascemu.emulator.diagnostics.errors import AscemuError, NotEmulated
from ascemu.host import settings

_QUESTION = re.compile(r"--?(print-.*|dumpversion|dumpfullversion|dumpmachine)")
_HELP = "ascemu stands in for this compiler. It takes clang's flags and the vendor's; see docs/reference/toolkit.md."


def _own(folders: Iterable[str]) -> list[str]:
    """Without a toolkit's, for which the build has headers of its own, and without the system's."""
    places = (os.path.abspath(place) for place in folders if os.path.isdir(place))
    ours = folder.path()
    return [
        place
        for place in places
        if place != "/usr/include"
        and not folder.is_real_toolkit(place)
        and not Path(os.path.realpath(place)).is_relative_to(ours / "include")
    ]


def _recipe(request: flags.CompilerRequest, source: str) -> Recipe:
    folders = _own(request.include_dirs)
    ours = headers.load().folders
    includes = [
        next(filter(os.path.isfile, (os.path.join(place, name) for place in (".", *folders, *ours))), name)
        for name in request.includes
    ]
    for file in (source, *includes):
        if not os.path.isfile(file):
            raise CompileError(f"no file is named {file}")
    return Recipe.of(
        source, folders, request.defines, includes, debug=request.is_unoptimised and request.has_debug_flag
    )


def _list_dependencies(request: flags.CompilerRequest, output: str, files: Iterable[str]) -> None:
    def escaped(name: str) -> str:
        return re.sub(r"([ #])", r"\\\1", name).replace("$", "$$")

    needed = [*sorted(filter(os.path.isfile, files)), str(folder.path() / layout.INTERFACE)]
    rule = f"{' '.join(request.dependency_targets or [escaped(output)])}: {' '.join(map(escaped, needed))}\n"
    Path(request.dependency_file or Path(output).with_suffix(".d")).write_bytes(os.fsencode(rule))


def _write_launch_headers(request: flags.CompilerRequest, texts: dict[str, str]) -> None:
    """One that is right already is left alone, so that what includes it is not compiled again."""
    for name, text in texts.items():
        place = dict(define.partition("=")[::2] for define in request.defines).get("GEN_ACLRT", "")
        header = Path(place, name)
        if not header.is_file() or header.read_text() != text:
            header.parent.mkdir(parents=True, exist_ok=True)
            header.write_text(text)


def _run(command: Sequence[str | Path]) -> None:
    if subprocess.run(command).returncode:
        raise CompileError(f"{os.path.basename(command[0])} failed")


def _compile(request: flags.CompilerRequest, cxx: Compiler, source: str, output: str) -> None:
    if request.sources[source] == "c":
        folders, defines = (f"-I{place}" for place in request.include_dirs), (f"-D{one}" for one in request.defines)
        _run([*cxx.command, "-x", "c", "-fPIC", "-O2", *cxx.options, *folders, *defines, "-c", source, "-o", output])
        read = {os.path.abspath(source)}
    else:
        compilation = Compilation(_recipe(request, source), cxx)
        (unit, file), *cube = (compiled[0] for compiled in compilation.compile())
        facts = compilation.facts([unit]) | {"chip": request.chip, "interface": folder.interface()}
        facts["auto_sync"] = dict.fromkeys(reach.Graph([file]).uses(), request.auto_sync)
        device_code = [file, *(other for _, other in cube)] if unit.has_device_code else []
        embedded.write(file, facts, device_code, Path(output))
        _write_launch_headers(request, unit.launch_headers)
        read = compilation.user_files
    if request.lists_dependencies and request.goal == "compile":
        _list_dependencies(request, output, read)


def _link(request: flags.CompilerRequest, cxx: Compiler, objects: dict[str, str]) -> None:
    root, words = folder.path(), iter(request.link)
    arguments: list[str] = []
    for word in words:
        if word != "-L":
            arguments.append(objects.get(word, word))
        elif not folder.is_real_toolkit(place := next(words)):
            arguments.append(f"-L{place}")
    ours = [f"-L{root / 'lib64'}", str(root / layout.RUNTIME), "-ldl"]
    done = call([*cxx.language, *arguments, *ours, "-o", request.output or "a.out"])
    print(done.stdout, end="")
    if refused := re.search(r"ascemu: (.*) is not emulated: (.*)", done.stderr):
        raise NotEmulated(*refused.groups())
    if done.returncode:
        raise diagnostics.explain(done.stderr, (), headers.load().refusals, True)
    print(done.stderr, end="", file=sys.stderr)


def _build(request: flags.CompilerRequest) -> None:
    folder.ensured()
    cxx = attrs.evolve(compiler(), options=tuple(request.options))
    if not (request.sources if request.goal in ("compile", "check", "preprocess") else request.link):
        raise CompileError("no input files")
    if request.goal == "compile":
        if request.output and len(request.sources) > 1:
            raise CompileError("-o names one object, and there are several sources")
        for source in request.sources:
            _compile(request, cxx, source, request.output or f"{Path(source).stem}.o")
    elif request.goal == "preprocess":
        text = "".join(Compilation(_recipe(request, source), cxx).expanded() for source in request.sources)
        Path(request.output or "/dev/stdout").write_bytes(os.fsencode(text))
    else:
        with cache.scratch() as scratch:
            objects = {name: str(scratch / f"{Path(name).stem}-{n}.o") for n, name in enumerate(request.sources)}
            for source, output in objects.items():
                _compile(request, cxx, source, output)
            if request.goal == "link":
                _link(request, cxx, objects)
            elif request.goal == "archive":
                members = [objects.get(word, word) for word in request.link if word in objects or word.endswith(".o")]
                _run(["ar", "rcs", scratch / "archive", *members])
                shutil.move(scratch / "archive", request.output or "a.a")


def main(arguments: Sequence[str]) -> int:
    try:
        if {"-help", "--help"} & set(arguments):
            print(_HELP)
        elif "--version" in arguments or [*arguments] == ["-v"]:
            print(call([*compiler().command, "--version"]).stdout + _HELP)
        elif any(map(_QUESTION.fullmatch, arguments)):
            _run([*compiler().command, *filter(_QUESTION.fullmatch, arguments)])
        else:
            _build(flags.parse(arguments))
    except NotEmulated as error:
        print(f"bisheng: {error.message}", file=sys.stderr)
        settings.note_refusal()
        return 3
    except (AscemuError, OSError) as error:
        words = error.message if isinstance(error, AscemuError) else str(error)
        print(words if "error" in words else f"bisheng: error: {words}", file=sys.stderr)
        return 1
    return 0
