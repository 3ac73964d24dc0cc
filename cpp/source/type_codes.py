"""Lets `DT_FLOAT` and its kin be a kernel's macros and the members of the host's enums, in one file.

`basic_api/kernel_type.h` expands each to a sum that holds both its name and its number.
"""

from __future__ import annotations

import re

_CODE = r"\(\s*__ascemu_(?P<name>(?:DT|FORMAT)_\w+)\s*\+\s*(?P<number>\d+)\s*\)"
_USE = re.compile(rf"(?:(?P<kernel>(?:::)?\bAscendC\s*::\s*)|(?P<scope>::\s*))?{_CODE}")
_ENUM_BODY = re.compile(r"\benum\b[^{};()]*(\{[^{}]*\})")
_OPENS_HOST = re.compile(r"\bnamespace\s+(?:::)?ge\b")


def as_names(text: str) -> str:
    """For our own headers, which use them only on the host."""
    return re.sub(_CODE, r"\g<name>", text)


def resolved(text: str) -> str:
    """For the user's text. A code is a name where it is qualified, or where the file has declared it."""
    if not re.search(_CODE, text):
        return text
    declared = {found["name"] for found in re.finditer(rf"\busing\s+[\w:]+\s*{_CODE}", text)}
    for body in _ENUM_BODY.findall(text):
        declared |= {found["name"] for found in re.finditer(rf"[{{,](?:\s|^#.*$)*{_CODE}", body, re.MULTILINE)}
    sees_all = bool(_OPENS_HOST.search(text))

    def spelt(use: re.Match[str]) -> str:
        if use["kernel"]:
            return use["number"] + "\n" * use["kernel"].count("\n")
        is_name = use["scope"] or sees_all or use["name"] in declared
        return (use["scope"] or "") + use["name" if is_name else "number"]

    return _USE.sub(spelt, text)
