"""Sorts a compiler's complaints into the user's mistakes and names that are not emulated."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping

from ascemu.cpp.errors import CompileError, MissingNames

SHOWN_ERRORS = 10
_PLACE = re.compile(r"(.+?):(\d+):(?:\d+:)? +(fatal error|error|note|required)(.*)")
_OURS = r"(?:AscendC|matmul_tiling|platform_ascendc|matmul|ge|gert)\b"
_QUALIFIED = [
    re.compile(pattern)
    for pattern in (
        rf"'(?P<name>\w+)' is not a member of '(?P<scope>{_OURS}[\w:]*)",
        rf"'(?P<name>\w+)' in (?:namespace|class|struct) '(?P<scope>{_OURS}[\w:]*).* does not name a",
        rf"'(?:const )?(?:class|struct) (?P<scope>{_OURS}[\w:]*).*' has no member named '(?P<name>\w+)'",
        rf"'(?P<scope>{_OURS}[\w:]*)::(?P<name>\w+)' has not been declared",
        rf"no (?:member|type|template) named '(?P<name>\w+)' in (?:namespace )?'(?P<scope>{_OURS}[\w:]*)",
    )
]
_UNDECLARED = re.compile(
    r"'(\w+)' (?:was not declared|does not name a|has not been declared)|no arguments to '(\w+)'"
    r"|(?:undeclared identifier|unknown type name) '(\w+)'"
)
_VENDOR_NAME = re.compile(
    r"acl[A-Za-z]\w+|ACL_\w+|ASCEND\w+|ascendc_\w+|asc_\w+|gert|ge|__\w+__|TRACE_ST(ART|OP)"
    r"|(copy|load)_\w+_to_(gm|ubuf|cbuf|ca|cb)\w*|set_(mask|vector|atomic)_\w+|dcci"  # the compiler's intrinsics
)
_MISSING_HEADER = re.compile(r": '?(\S+?)'?(?:: No such file or directory| file not found)")
_VENDOR_HEADER = re.compile(
    r"(acl|aclnn|ascendc|adv_api|basic_api|c_api|simt_api|ge|graph|register|hccl|lib|tiling|torch|torch_npu|utils)/.*"
    r"|kernel_operator\w+\.h|aclnn_.*|aclrtlaunch_.*"
)


def _unknown(message: str, refusals: Collection[str], uses_namespace: bool) -> str | None:
    """The vendor's name that this message says is not declared."""
    for pattern in _QUALIFIED:
        if match := pattern.search(message):
            return f"{match['scope']}::{match['name']}"
    if match := _MISSING_HEADER.search(message):
        return match[1] if _VENDOR_HEADER.fullmatch(match[1]) else None
    if match := _UNDECLARED.search(message):
        name = match[1] or match[2] or match[3]
        could_be_ours = uses_namespace and re.fullmatch(r"[A-Z]\w*[a-z]\w*", name)
        return name if name in refusals or _VENDOR_NAME.fullmatch(name) or could_be_ours else None
    return None


def is_pedantry(output: str) -> bool:
    """Whether g++ objects only to what the device's compiler accepts, such as a member `P P;`."""
    errors = [line for line in output.splitlines() if " error: " in line]
    return bool(errors) and all("changes meaning" in line for line in errors)


def _abridged(output: str) -> str:
    """The first errors, without the generated wrappers' text and the notes about their insides."""
    lines, errors, skipping = [], 0, False
    for line in output.splitlines():
        errors += " error: " in line
        if errors > SHOWN_ERRORS:
            lines.append(f"... and {output.count(' error: ') - SHOWN_ERRORS} more errors")
            break
        if not line.startswith(" "):
            skipping = line.startswith("<ascemu") and not re.search("error: |candidate: |In instantiation", line)
        if not skipping and not re.match(r"(In file included)? +from <", line):
            line = re.sub(r"^<ascemu \w+>(:\d+)*: ", "  ", line)
            lines.append(re.sub(r",? ?ascemu::Site(?=\))", "", line))
    return "\n".join(lines)


def explain(output: str, user_files: Collection[str], refusals: Mapping[str, str], uses_namespace: bool) -> Exception:
    """The error to raise for a failed compilation."""
    missing: dict[str, tuple[str, int]] = {}
    site = None
    for line in output.splitlines():
        if not (place := _PLACE.match(line)):
            continue
        if place[1] in user_files or place[3] == "fatal error":
            site = (place[1], int(place[2]))
        if site and "error" in place[3] and (name := _unknown(place[4], refusals, uses_namespace)):
            missing.setdefault(name, site)
    if missing:
        reasons = {name: refusals[key] for name in missing if (key := name.rpartition("::")[2]) in refusals}
        return MissingNames(missing, reasons, _abridged(output))
    return CompileError(_abridged(output))
