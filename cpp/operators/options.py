"""What a project's CMake files and `ascendc_config.json` say about building one operator for this chip.

CMake is read, not run: a command counts whichever branch it is in, unless that branch is plainly another chip's.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ascemu.cpp.operators.definition import CHIP
from ascemu.emulator.diagnostics.errors import UsageError

_CONFIGURATION = Path("scripts/kernel/binary_config/ascendc_config.json")
_PRECISE, _QUICK = "-DHIGH_PRECISION=1", "-DHIGH_PERFORMANCE=1"  # The second is the toolkit's default.
_KEYWORD = re.compile(r"[A-Z][A-Z_]{2,}")


def plain(name: str) -> str:
    """The same for `AddRmsNorm` and `add_rms_norm`."""
    return name.replace("_", "").lower()


class Command(NamedTuple):
    """`words` holds the arguments after each keyword, and under "" those before any."""

    name: str
    words: dict[str, list[str]]

    @property
    def is_for_this_chip(self) -> bool:
        chips = self.words.get("COMPUTE_UNITS") or self.words.get("COMPUTE_UNIT") or [CHIP]
        return CHIP in map(str.lower, chips)


def _for_this_chip(calls: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Leaves out the branches that a test of the chip's name rules out."""
    open_ifs: list[list[bool | None]] = []  # for each, whether each condition so far holds, if that is known
    for name, arguments in calls:
        chips = (
            [] if re.search(r"\b(NOT|AND|MATCHES)\b", arguments) else re.findall(r"\bascend\d\w*", arguments.lower())
        )
        if name.lower() == "if":
            open_ifs.append([])
        if name.lower() in ("if", "elseif", "else") and open_ifs:
            open_ifs[-1].append(CHIP in chips if chips else None)
        elif name.lower() == "endif":
            del open_ifs[-1:]
        elif not any(tests[-1] is False or any(tests[:-1]) for tests in open_ifs):
            yield name, arguments


def commands(files: Iterable[Path]) -> Iterator[Command]:
    for file in filter(Path.is_file, files):
        variables: dict[str, list[str]] = {}
        text = re.sub(r"(?m)(^|\s)#.*", "", file.read_text(errors="replace"))
        for name, arguments in _for_this_chip(re.findall(r"(\w+)\s*\(((?:[^()]|\([^()]*\))*)\)", text)):
            given = re.findall(r'[^\s";]+', arguments)
            given = [one for word in given for one in variables.get(word, [word])]
            if name.lower() == "set" and given:
                variables[f"${{{arguments.split()[0]}}}"] = given[1:]
            words: dict[str, list[str]] = {}
            current = words.setdefault("", [])
            for word in given:
                is_value = word in ("ALL", "OFF", "FALSE", "TRUE") or words.get("OP_NAME") == []
                if _KEYWORD.fullmatch(word) and not is_value:
                    current = words.setdefault(word, [])
                else:
                    current.append(word)
            yield Command(name.lower(), words)


class KernelOptions(NamedTuple):
    auto_sync: bool
    defines: tuple[str, ...]
    #: The kernel's file within `op_kernel`, if CMake names it.
    source: str | None
    #: The headers that are read before it.
    includes: tuple[str, ...] = ()


def _configured(root: Path, op_type: str) -> Iterator[str]:
    """The compiler's flags that the library's own list gives an operator."""
    path = root / _CONFIGURATION
    if not path.is_file():
        return
    try:
        entries: list[dict[str, Any]] = json.loads(path.read_bytes())
    except ValueError as error:
        raise UsageError(f"{path} is not JSON: {error}") from None
    for entry in entries:
        if entry.get("name") == op_type and CHIP in entry.get("compute_units", [CHIP]):
            choice = entry.get("auto_sync", True)
            if not (choice.get(CHIP, True) if isinstance(choice, dict) else choice):
                yield "--cce-auto-sync=off"
            yield from entry.get("compile_options", {}).get(CHIP, ())
            yield from [_PRECISE] * (entry.get("impl_mode") == "high_precision")


def for_kernel(root: Path, listed: Iterable[Command], op_type: str) -> KernelOptions:
    flags, source = list(_configured(root, op_type)), None
    for command in listed:
        words = command.words
        if not command.is_for_this_chip:
            continue
        if command.name == "add_kernel_sources":
            flags += words.get("OPTIONS", [])
            flags += ["--cce-auto-sync=off" for word in words.get("AUTO_SYNC", ()) if word.lower() in ("false", "off")]
            flags += [_PRECISE] * (words.get("IMPL_MODE") == ["high_precision"])
            source = next(iter(words.get("KERNEL_SRC", ())), source)
        elif command.name in ("add_ops_compile_options", "npu_op_kernel_options"):
            names = set(map(plain, words.get("OP_NAME", words[""])))
            flags += words.get("OPTIONS", []) if names & {"all", plain(op_type)} else []
    flags += [_QUICK] * (_PRECISE not in flags)
    defines = tuple(flag[2:] for flag in flags if re.fullmatch(r"-D\w+(=[^$]*)?", flag))
    return KernelOptions("--cce-auto-sync=off" not in flags, defines, source)
