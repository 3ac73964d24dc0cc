"""Collects edits to a unit, none of which moves anything to another line."""

from __future__ import annotations

import re

from ascemu.cpp.errors import CompileError
from ascemu.cpp.source import type_codes
from ascemu.cpp.source.unit import OPAQUE, TopLevelItem, Unit

_QUALIFIER = r"\b__(?:global|vector|cube|aicore|host|gm|ubuf|cbuf|ca|cb|cc|fbuf|kfc_workspace)__\b"
_MARKER = re.compile(
    r"\b(__mix__|__schedmode__|__ascemu_(?:key|kind|workspace|launch|no_host"
    r"|tiling_(?:defined|registered|default|keyed))__)\s*\("
)


class Editor:
    """A unit with its kernels and markers, and the edits so far."""

    def __init__(self, unit: Unit) -> None:
        self.unit, self.code = unit, unit.code
        self.edits: list[tuple[int, int, str]] = []
        self.leading: list[tuple[int, int, str]] = []
        self.ending = ["", '# 1 "<ascemu>"']
        self.kernels = [d for d in unit.definitions if d.body and "__global__" in unit.head(d)]
        #: Each marker's name, its span, and the text between its parentheses.
        self.markers = []
        for match in _MARKER.finditer(self.code):
            end = unit.closing(match.end() - 1)
            self.markers.append((match[1], match.start(), end + 1, unit.flat(match.end(), end)))

    def fail(self, offset: int, message: str) -> CompileError:
        file, line = self.unit.site(offset)
        return CompileError(f"{file}:{line}: error: {message}")

    def replace(self, start: int, end: int, text: str = "") -> None:
        """Keeps the line breaks and line markers of what it replaces."""
        kept = re.sub(r"(?m)^(#.*)|[^\n]", lambda m: m[1] or " ", self.unit.text[start:end])
        self.edits.append((start, end, text + kept))

    def insert(self, offset: int, text: str, first: bool = False) -> None:
        """It goes after what was inserted there before, unless it is to be `first`."""
        (self.leading if first else self.edits).append((offset, offset, text))

    def append(self, statement: str) -> None:
        """Register something with the runtime."""
        head = f"__attribute__((constructor(200))) static void __ascemu_export_{len(self.ending)}()"
        self.ending.append(f"{head} {{ static ::__ascemu::Export entry([] {{ {statement}; }}); }}")

    def marked(self, name: str, within: TopLevelItem) -> list[tuple[int, str]]:
        return [(at, text) for found, at, _, text in self.markers if found == name and within.start <= at < within.end]

    def applied(self) -> tuple[str, int]:
        pieces, position = [], 0
        for start, end, text in sorted([*self.leading, *self.edits], key=lambda edit: edit[:2]):
            if start >= position:  # One inside a launch's chevrons has gone with them.
                pieces += [self.unit.text[position:start], text]
                position = end
        edited = "".join([*pieces, self.unit.text[position:]])
        unqualified = re.compile(f"(?P<qualifier>{_QUALIFIER})|{OPAQUE.pattern}", OPAQUE.flags)
        edited = unqualified.sub(lambda match: " " * len(match[0]) if match["qualifier"] else match[0], edited)
        text, own_start = self.unit.restored(
            type_codes.resolved(edited), lambda ours: type_codes.as_names(ours.replace("__gm__", ""))
        )
        return text + "\n".join([*self.ending, ""]), own_start
