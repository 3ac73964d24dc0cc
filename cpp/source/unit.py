"""A preprocessed source file: which text is the user's, and what it defines at namespace level."""

from __future__ import annotations

import codecs
import functools
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator

import attrs

IDENTIFIER = re.compile(r"[A-Za-z_]\w*")
_MARKER = re.compile(r'^# (\d+) "((?:[^"\\]|\\.)*)"([ \d]*)$', re.MULTILINE)
OPAQUE = re.compile(
    r"""R"(?P<fence>[^(\s]*)\(.*?\)(?P=fence)"  # a raw string
      | \b\d[\w'.]*'[\w'.]*        # a number with digit separators
      | "(?:[^"\\\n]|\\.)*" | '(?:[^'\\\n]|\\.)*'
      | ^\#[^\n]*""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_RAW_QUALIFIER = r"\[[ ]*(?:host[ ]*,[ ]*)?aicore(?:[ ]*,[ ]*host)?[ ]*\](?=\s*[A-Za-z_~])"
_RAW_RATIO = r"\[\[[ ]*bisheng::core_ratio[ ]*(\([^()\n]*\))[ ]*\]\]"
_SCOPE = re.compile(r"\s*(?:(?:inline\s+)?namespace\s*([\w:]*)|extern)\s*")
_ATTRIBUTE = re.compile(r"\[\[.*?\]\]", re.DOTALL)
_NOT_A_NAME = re.compile(r"__\w+__|decltype|alignas|noexcept|sizeof|throw")
_OMISSION = "#pragma ascemu omitted\n"
_CLOSER = {"(": ")", "{": "}"}


def _blanked(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0])


def _spelt(match: re.Match[str]) -> str:
    """`[host, aicore]` as `__host__ __aicore__`, and anything else as it is."""
    return "".join(f" __{word}__ " for word in IDENTIFIER.findall(match[0])) if match["raw"] else match[0]


def _unescaped(name: str) -> str:
    """A line marker writes a file's name as a C string."""
    return os.fsdecode(codecs.escape_decode(os.fsencode(name))[0]) if "\\" in name else name


@attrs.frozen
class TopLevelItem:
    """A function, class or other statement at namespace level, as offsets into the text."""

    name: str
    namespace: str
    start: int
    body: int | None
    end: int
    is_function: bool
    is_template: bool

    @property
    def full_name(self) -> str:
        return f"{self.namespace}::{self.name}".removeprefix("::")


class Unit:
    """The preprocessor's output. `text` is the user's part of it, and `code` the same with its literals blank."""

    def __init__(self, output: str, is_ours: Callable[[str], bool]) -> None:
        self.files: set[str] = set()
        self.user_files: set[str] = set()
        self._omitted: list[str] = []
        markers = list(_MARKER.finditer(output))
        pieces, taken = [], 0
        for marker, end in zip(markers, [*(marker.start() for marker in markers[1:]), len(output)], strict=False):
            name = _unescaped(marker[2])
            if name.startswith("<") or name.endswith("//"):
                continue
            self.files.add(name)
            if not ("3" in marker[3] or is_ours(name)):
                self.user_files.add(os.path.normpath(name))
                self._omitted.append(output[taken : marker.start()])
                pieces.append(output[marker.start() : end])
                taken = end
        self._omitted.append(output[taken:])
        self.text = _OMISSION.join(["", *pieces, ""])
        if re.search(_RAW_QUALIFIER, self.text):
            self.text = re.sub(f"(?msx)(?P<raw>{_RAW_QUALIFIER})|{OPAQUE.pattern}", _spelt, self.text)
        self.text = re.sub(_RAW_RATIO, r" __mix__\1 ", self.text)
        self.code = OPAQUE.sub(_blanked, self.text)
        self._mentions: dict[TopLevelItem, frozenset[str]] = {}
        self.definitions = list(self._definitions())

    def restored(self, text: str, edit: Callable[[str], str]) -> tuple[str, int]:
        """An edited `text`, with the headers that are not the user's put back, after `edit`.

        Also the offset of the first piece of the user's that holds more than line markers.
        """
        pairs = zip(text.split(_OMISSION), [*self._omitted, ""], strict=True)
        pieces = [part for piece, omitted in pairs for part in (piece, edit(omitted))]
        first = next((n for n in range(0, len(pieces), 2) if _MARKER.sub("", pieces[n]).strip()), 0)
        return "".join(pieces), sum(map(len, pieces[:first]))

    def has_elsewhere(self, pattern: str) -> bool:
        """Whether something is found in the headers that are not the user's."""
        return any(re.search(pattern, omitted) for omitted in self._omitted)

    def flat(self, start: int, end: int) -> str:
        """Some of the text, on one line."""
        return re.sub(r"(?m)^#.*|\n", " ", self.text[start:end])

    def head(self, definition: TopLevelItem) -> str:
        return self.code[definition.start : definition.body or definition.end]

    def site(self, offset: int) -> tuple[str, int]:
        """The file and line of an offset."""
        *_, marker = _MARKER.finditer(self.text, 0, offset)
        file = os.path.normpath(_unescaped(marker[2]))
        return file, int(marker[1]) + self.text.count("\n", marker.end() + 1, offset)

    def closing(self, offset: int) -> int:
        """The offset of the bracket that closes the one at `offset`, or the end of the text."""
        opener, depth = self.code[offset], 0
        for match in re.compile(f"[{opener}{_CLOSER[opener]}]").finditer(self.code, offset):
            depth += 1 if match[0] == opener else -1
            if not depth:
                return match.start()
        return len(self.code)

    def unpaired(self) -> list[int]:
        """The offset of a bracket that has no partner, then that of the wrong one that comes in its place, if any."""
        if all(self.code.count(opener) == self.code.count(closer) for opener, closer in _CLOSER.items()):
            return []
        opened: list[int] = []
        for match in re.finditer(r"[(){}]", self.code):
            if match[0] in _CLOSER:
                opened.append(match.start())
            elif not opened or _CLOSER[self.code[opened[-1]]] != match[0]:
                return [*opened[-1:], match.start()]
            else:
                opened.pop()
        return opened[-1:]

    def _definitions(self) -> Iterator[TopLevelItem]:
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

    def _define(self, namespace: str, start: int, body: int | None, end: int) -> TopLevelItem:
        head = " ".join(_ATTRIBUTE.sub(" ", self.code[start : body or end]).split())
        is_template = bool(re.search(r"\btemplate\b", head))
        count = 1
        while count:
            head, count = re.subn(r"<[^<>]*>", " ", head)
        calls = [m for m in re.finditer(r"([\w:]+) ?\(", head) if not _NOT_A_NAME.fullmatch(m[1])]
        plain = re.search(r"\b(?:class|struct|union|using) (\w+)|(\w+) ?=|(\w+) ?$", head)
        is_function = bool(calls) and (not plain or calls[0].start() < plain.start())
        name = calls[0][1] if is_function else next(filter(None, plain.groups())) if plain else ""
        return TopLevelItem(name, namespace, start, body, end, is_function, is_template)

    @functools.cached_property
    def _by_name(self) -> dict[str, list[TopLevelItem]]:
        by_name = defaultdict(list)
        for definition in self.definitions:
            by_name[definition.name.partition("::")[0]].append(definition)
        return by_name

    def _identifiers(self, definition: TopLevelItem) -> frozenset[str]:
        if definition not in self._mentions:
            found = IDENTIFIER.findall(self.code, definition.start, definition.end)
            self._mentions[definition] = frozenset(found)
        return self._mentions[definition]

    def reachable(self, root: TopLevelItem) -> list[TopLevelItem]:
        """A definition, those that it names, and so on."""
        names: set[str] = set()
        found = [root]
        for definition in found:
            fresh = self._identifiers(definition) - names
            names |= fresh
            found += [other for name in sorted(fresh) for other in self._by_name.get(name, ()) if other is not root]
        return found
