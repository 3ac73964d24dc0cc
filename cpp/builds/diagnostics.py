"""Sorts a compiler's complaints into the user's mistakes and names that are not emulated."""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Collection, Iterator, Mapping

from ascemu.cpp.builds.headers import INCLUDE
from ascemu.cpp.errors import CompileError, MissingNames

SHOWN_ERRORS = 10
_PLACE = re.compile(r"(.+?):(\d+):(?:\d+:)? +(fatal error|error|note|required)(.*)")
_OUR_PLACE = re.compile(
    rf"(?:In file included from | +from )?(?:{re.escape(str(INCLUDE))}/|<(?=ascemu|built-in|command))"
)
_OURS = r"(?:AscendC|matmul_tiling|platform_ascendc|matmul|ge|gert)\b"
_QUALIFIED = [
    re.compile(pattern)
    for pattern in (
        rf"'(?P<name>\w+)' is not a member of '(?P<scope>{_OURS}[\w:]*)",
        rf"'(?P<name>\w+)' in (?:namespace|class|struct) '(?P<scope>{_OURS}[\w:]*).* does not name a",
        rf"'(?:const )?(?:class|struct) (?P<scope>{_OURS}[\w:]*).*' has no member named '(?P<name>\w+)'",
        rf"'(?P<scope>{_OURS}[\w:]*)::(?P<name>\w+)' has not been declared",
        rf"no (?:member|type|template) named '(?P<name>\w+)' in (?:namespace )?'(?:::)?(?P<scope>{_OURS}[\w:]*)",
    )
]
_UNDECLARED = re.compile(
    r"'(\w+)' (?:was not declared|does not name a|has not been declared)|no arguments to '(\w+)'"
    r"|(?:undeclared identifier|unknown type name|no template named) '(\w+)'"
    r"|'(\w+)' is not a namespace-name"
)
_MISSING_HEADER = re.compile(r": '?(\S+?)'?(?:: No such file or directory| file not found)")
_UNLINKED = re.compile(r"(/[^:\n]+):(\d+):(?:\S+:)? undefined reference to `(\w+)")
_CLANG = "The device's compiler is a clang, and g++ rejects some code that it accepts. If this builds for a card, "
_CLANG += "install clang 15 or later, or name one in CXX."


def _reason(name: str, refusals: Mapping[str, str]) -> str | None:
    matches = (reason for pattern, reason in refusals.items() if "*" in pattern and fnmatch.fnmatchcase(name, pattern))
    return refusals.get(name) or next(matches, None)


def _unknown(message: str, refusals: Mapping[str, str]) -> str | None:
    """The vendor's name that this message says is not declared."""
    for pattern in _QUALIFIED:
        if match := pattern.search(message):
            return f"{match['scope']}::{match['name']}"
    match = _MISSING_HEADER.search(message) or _UNDECLARED.search(message)
    name = match and next(filter(None, match.groups()))
    return name if name and _reason(name, refusals) else None


def undeclared(output: str) -> Iterator[tuple[str, str, int]]:
    """Each name that the compiler did not know, without its scope, and the file and line of its complaint."""
    for place in filter(None, map(_PLACE.match, output.splitlines())):
        qualified = next(filter(None, (pattern.search(place[4]) for pattern in _QUALIFIED)), None)
        if "error" in place[3] and (match := qualified or _UNDECLARED.search(place[4])):
            name = match["name"] if qualified else next(filter(None, match.groups()))
            yield name, os.path.normpath(place[1]), int(place[2])


def is_pedantry(output: str) -> bool:
    """Whether g++ objects only to what the device's compiler accepts, such as a member `P P;`."""
    errors = [line for line in output.splitlines() if " error: " in line]
    return bool(errors) and all("changes meaning" in line for line in errors)


def _abridged(output: str) -> str:
    """The first errors, without the notes about our headers' insides."""
    lines, errors, skipping = [], 0, False
    for line in output.splitlines():
        errors += " error: " in line
        if errors > SHOWN_ERRORS:
            lines.append(f"... and {output.count(' error: ') - SHOWN_ERRORS} more errors")
            break
        is_ours = bool(_OUR_PLACE.match(line))
        if not line.startswith(" "):
            skipping = is_ours and not re.search("error: |candidate|In instantiation", line)
        if not skipping and not (is_ours and line.startswith(" ")):
            lines.append(re.sub(r"(::)?__ascemu_kernel_\w+::", "", line.replace(f"{INCLUDE}/", "")))
    return "\n".join(lines)


def explain(output: str, user_files: Collection[str], refusals: Mapping[str, str], is_clang: bool) -> Exception:
    """The error to raise for a failed compilation."""
    missing: dict[str, tuple[str, int]] = {}
    site = None
    for line in output.splitlines():
        if not (place := _PLACE.match(line)):
            continue
        if (file := os.path.normpath(place[1])) in user_files or place[3] == "fatal error":
            site = (file, int(place[2]))
        if site and "error" in place[3] and (name := _unknown(place[4], refusals)):
            missing.setdefault(name, site)
    for file, line, name in _UNLINKED.findall(output):
        if name.startswith("aclnn"):  # Its own header declares it, and its source is not emulated.
            missing.setdefault(name, (os.path.normpath(file), int(line)))
    if missing:
        reasons = {name: why for name in missing if (why := _reason(name.rpartition("::")[2], refusals))}
        return MissingNames(missing, reasons, _abridged(output))
    may_be_dialect = not is_clang and site is not None and "fatal error" not in output
    return CompileError("\n".join([_abridged(output), *[_CLANG] * may_be_dialect]))
