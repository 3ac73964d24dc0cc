"""`ascemu-package`, which the `npu_op_*` functions run: once as CMake configures, and once as it builds."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from ascemu import host
from ascemu.cpp.builds import cache, headers
from ascemu.cpp.errors import CompileError
from ascemu.cpp.toolkit.package import building, generated, options, sources
from ascemu.cpp.toolkit.package.contents import Package
from ascemu.cpp.toolkit.package.facts import Facts
from ascemu.emulator.diagnostics.errors import AscemuError, NotEmulated
from ascemu.host import settings


def _update(path: Path, text: str) -> None:
    """A file that would not change keeps its time, so that make leaves alone what is built from it."""
    if not path.is_file() or path.read_text() != text:
        path.write_text(text)


def _generate(package: str, folder: str, prefix: str, home: str, chips: str, listed: str, flags: str) -> None:
    """Write the calls, and print the files that they follow from. The last three are CMake's lists."""
    code = options.for_host(listed.split(";"), [*filter(None, flags.split(";"))])
    library = building.defined(code, home, chips.split(";")[0], host.Device())
    for name, text in generated.calls(package, library.definitions, prefix).items():
        _update(Path(folder, name), text)
    sys.stdout.buffer.write(os.fsencode(";".join(sources.gathered([code]))))


def _build(package: str, listed: str, output: str) -> None:
    """make runs this for every target that needs the package, so it ends early if nothing has changed."""
    facts, note = Facts(Path(listed), package), Path(output).with_suffix(".json")
    inputs, last = cache.digest(facts.rows, headers.version()), cache.read(note)
    built = Package.unpacked(last["package"].encode()) if last and last["inputs"] == inputs else None
    if built is None or sources.changed(built.files):
        built = building.build(facts, host.Device())
        cache.write(note, {"inputs": inputs, "package": built.packed().decode()})
    _update(Path(output), generated.holding(built))


def main(argv: Sequence[str]) -> int:
    if argv[:1] not in (["generate"], ["build"]):
        print("ascemu-package is for CMake's npu_op_* functions to run", file=sys.stderr)
        return 2
    try:
        (_generate if argv[0] == "generate" else _build)(*argv[1:])
    except NotEmulated as error:
        print(f"ascemu: {error.message}", file=sys.stderr)
        settings.note_refusal()
        return 3
    except CompileError as error:
        print(error, file=sys.stderr)
        return 1
    except (AscemuError, OSError) as error:
        print(f"ascemu: {error.message if isinstance(error, AscemuError) else error}", file=sys.stderr)
        return 1
    return 0
