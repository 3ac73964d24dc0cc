"""A preprocessed source file: which text is the user's, and what it defines at namespace level."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

import attrs

from ascemu.cpp.signature import IDENTIFIER

_MARKER = re.compile(r'^# (\d+) "((?:[^"\\]|\\.)*)"([ \d]*)$', re.MULTILINE)
_OPAQUE = re.compile(
    r"""R"([^(\s]*)\(.*?\)\1"      # a raw string
      | \b\d[\w'.]*'[\w'.]*        # a number with digit separators
      | "(?:[^"\\\n]|\\.)*" | '(?:[^'\\\n]|\\.)*'
      | ^\#[^\n]*""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_SCOPE = re.compile(r"\s*(?:(?:inline\s+)?namespace\s*([\w:]*)|extern)\s*")
_NOT_A_NAME = re.compile(r"__\w+__|decltype|alignas|noexcept|sizeof|throw")
_OMISSION = "#pragma ascemu omitted\n"
_CLOSER = {"(": ")", "{": "}"}


def _blanked(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0])


def _unescaped(name: str) -> str:
    return re.sub(r"\\(.)", r"\1", name) if "\\" in name else name


@attrs.frozen
class Definition:
    """A function, class or other statement at namespace level, as offsets into the text."""

    name: str
    namespace: str
    start: int
    body: int | None
    end: int
    is_function: bool
    is_template: bool


class Unit:
    """The preprocessor's output. `text` is the user's part of it, and `code` the same with its literals blank."""

    def __init__(self, output: str, is_ours: Callable[[str], bool]) -> None:
        self.files: set[str] = set()
        self.is_cube_only = "__ascemu_cube_only__" in output
        self._omitted: list[str] = []
        markers = list(_MARKER.finditer(output))
        pieces, taken = [], 0
        for marker, end in zip(markers, [*(marker.start() for marker in markers[1:]), len(output)], strict=False):
            name = _unescaped(marker[2])
            if not ("3" in marker[3] or name.startswith("<") or name.endswith("//") or is_ours(name)):
                self.files.add(name)
                self._omitted.append(output[taken : marker.start()])
                pieces.append(output[marker.start() : end])
                taken = end
        self._omitted.append(output[taken:])
        self.text = _OMISSION.join(["", *pieces, ""])
        self.code = _OPAQUE.sub(_blanked, self.text)
        self.definitions = list(self._definitions())

    def restored(self, text: str) -> str:
        """An edited `text`, with the headers that are not the user's put back."""
        pieces = text.split(_OMISSION)
        return "".join(piece + omitted for piece, omitted in zip(pieces, [*self._omitted, ""], strict=True))

    def site(self, offset: int) -> tuple[str, int]:
        """The file and line of an offset."""
        *_, marker = _MARKER.finditer(self.text, 0, offset)
        return _unescaped(marker[2]), int(marker[1]) + self.text.count("\n", marker.end() + 1, offset)

    def closing(self, offset: int) -> int:
        """The offset of the bracket that closes the one at `offset`, or the end of the text."""
        opener, depth = self.code[offset], 0
        for match in re.compile(f"[{opener}{_CLOSER[opener]}]").finditer(self.code, offset):
            depth += 1 if match[0] == opener else -1
            if not depth:
                return match.start()
        return len(self.code)

    def _definitions(self) -> Iterator[Definition]:
        scopes: list[str] = []
        start = position = 0
        delimiter = re.compile(r"[(){};]")
        while match := delimiter.search(self.code, position):
            at, position = match.start(), match.end()
            if match[0] in "()":
                position = self.closing(at) + 1 if match[0] == "(" else position
                continue
            namespace = "::".join(filter(None, scopes))
            if match[0] == "}":
                del scopes[-1:]
            elif match[0] == ";":
                yield self._define(namespace, start, None, at)
            elif scope := _SCOPE.fullmatch(self.code, start, at):
                scopes.append(scope[1] or "")
            else:
                position = self.closing(at) + 1
                yield self._define(namespace, start, at, position - 1)
            start = position

    def _define(self, namespace: str, start: int, body: int | None, end: int) -> Definition:
        head = " ".join(self.code[start : body or end].split())
        is_template = bool(re.search(r"\btemplate\b", head))
        count = 1
        while count:
            head, count = re.subn(r"<[^<>]*>", " ", head)
        calls = [m for m in re.finditer(r"([\w:]+) ?\(", head) if not _NOT_A_NAME.fullmatch(m[1])]
        plain = re.search(r"\b(?:class|struct|union|using) (\w+)|(\w+) ?=|(\w+) ?$", head)
        is_function = bool(calls) and (not plain or calls[0].start() < plain.start())
        name = calls[0][1] if is_function else next(filter(None, plain.groups())) if plain else ""
        return Definition(name, namespace, start, body, end, is_function, is_template)

    def identifiers(self) -> set[str]:
        """Every identifier in the user's code."""
        return set(IDENTIFIER.findall(self.code))

    def own_names(self) -> set[str]:
        """The types and constants that the user defines, and never qualifies as somebody else's."""
        qualified = set(re.findall(r"::\s*(\w+)", self.code))
        return {
            d.name
            for d in self.definitions
            if not (d.is_function or d.is_template) and (d.body or "=" in self.code[d.start : d.end])
        } - qualified

    def reachable(self, root: Definition) -> set[str]:
        """The identifiers in a definition, and in those that it names, and so on."""
        by_name = defaultdict(list)
        for definition in self.definitions:
            by_name[definition.name.partition("::")[0]].append(definition)
        found: set[str] = set()
        waiting = [root]
        while waiting:
            definition = waiting.pop()
            fresh = set(IDENTIFIER.findall(self.code, definition.start, definition.end)) - found
            found |= fresh
            waiting += [other for name in fresh for other in by_name.get(name, ())]
        return found
