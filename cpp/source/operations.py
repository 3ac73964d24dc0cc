"""Has device code count its own arithmetic and branches, as the scalar unit's work.

The count is of operators in the source, so it is the same under every compiler and at every level of optimisation.
It is an estimate: operators between constants are left out, but nothing else that a compiler would save.
"""

from __future__ import annotations

import re

from ascemu.cpp.source import functions
from ascemu.cpp.source.editor import Editor

CHARGE = re.compile(r" ::__ascemu::charge<\d+>\(\);")
_SPACE = r"(?:\s+|\[\[[^\]]*\]\]|__ascemu_\w+__\s*\([^()]*\))*"
_START = re.compile(
    rf"{_SPACE}(?P<word>(?:if|for|while|switch|do|else|try)\b|[{{}}]|(?:case\b[^;{{}}]*?|\w+\s*)(?<!:):(?!:))?"
)
_ELSE = re.compile(r"\s*else\b")
_HEADER = re.compile(r"\s*(constexpr\s*)?\(")
_CAPTURES = re.compile(r"(?:[(,={?:]|\breturn)\s*(\[[^\[\]]*\])\s*")
_SPECIFIERS = re.compile(r"(?:[\w\s:<>,*&-]|\[\[[^\]]*\]\])*")
_DELIMITER = re.compile(r"[({;}]")
_COMPILE_TIME = re.compile(r"\s*(?:(?:static|const)\s+)*(?:constexpr|using|typedef|static_assert|struct|enum)\b")
_CONSTANT = r"(?:\b(?:\d[\w.']*|[A-Z][A-Z\d_]+\b|sizeof\s*\([^()]*\)))"
_FREE = [
    (re.compile(r"(?<=\w)<[\w\s:,*]*(?:<[\w\s:,*]*>[\w\s:,*]*)*>|->|(?<=[\w>])[*&]+(?=\s)|\*\s*(?=\))"), " "),
    (re.compile(rf"{_CONSTANT}(?:\s*(?:[-+*/%&|^]|<<|>>)\s*{_CONSTANT})+|[(,=]\s*-\s*\d"), "0"),
]
_OPERATOR = re.compile(r"\+\+|--|&&|\|\||<<|>>|[<>=!]=|[-+*/%&|^~!<>?\[]")


def count(text: str) -> int:
    """The operators in an expression or a simple statement that do something at run time."""
    if _COMPILE_TIME.match(text):
        return 0
    for pattern, replacement in _FREE:
        text = pattern.sub(replacement, text)
    return len(_OPERATOR.findall(text))


class _Unreadable(Exception):
    """A function's statements are not as expected. It is left as it is."""


class _OperationCounter:
    """Reads one function. A charge goes just after a brace, a label or a statement, never next to a `#pragma`."""

    def __init__(self, editor: Editor) -> None:
        self.unit, self.code = editor.unit, editor.code
        self.charges: list[tuple[int, int]] = []
        self.braces: list[tuple[int, int]] = []

    def simple(self, start: int) -> int:
        """The end of a statement that has no statements in it."""
        while (found := _DELIMITER.search(self.code, start)) and found[0] in "({":
            start = self.unit.closing(found.start()) + 1
        if not found or found[0] == "}":
            raise _Unreadable
        return found.end()

    def lambda_body(self, position: int) -> int | None:
        """The opening brace of a lambda whose captures end here."""
        while (specifiers := _SPECIFIERS.match(self.code, position)) and self.code.startswith("(", specifiers.end()):
            position = self.unit.closing(specifiers.end()) + 1
        return specifiers.end() if specifiers and self.code.startswith("{", specifiers.end()) else None

    def own_text(self, start: int, end: int) -> str:
        """Some code without its lambdas, which are charged when they run."""
        text, position = "", start
        while captures := _CAPTURES.search(self.code, position, end):
            position = captures.end()
            if (body := self.lambda_body(position)) is not None:
                text += self.code[start : captures.start(1)]
                start = position = self.block(body + 1)
        return text + self.code[start:end]

    def header(self, start: int) -> tuple[str, int]:
        """What is in a control statement's parentheses, unless it is constant, and where they end."""
        opening = _HEADER.match(self.code, start)
        if not opening:
            raise _Unreadable
        end = self.unit.closing(opening.end() - 1)
        return "" if opening[1] else self.own_text(opening.end(), end), end + 1

    def branch(self, start: int, operations: int = 0) -> int:
        """The body of a control statement, which is given braces if it needs a charge and has none."""
        first = _START.match(self.code, start)
        if first and first["word"] == "{":
            return self.block(first.end(), operations)
        own, end = self.statement(start)
        if own + operations:
            self.braces.append((start, end))
            self.charges.append((start, own + operations))
        return end

    def statement(self, start: int) -> tuple[int, int]:
        """What a statement costs before any that is in it runs, and its end."""
        first = _START.match(self.code, start)
        assert first is not None
        word = first["word"]
        if word is None:
            end = self.simple(first.end())
            return count(self.own_text(first.end(), end)), end
        if word == "{":
            return 0, self.block(first.end())
        if word == "do":
            condition = _START.match(self.code, self.branch(first.end(), 1))
            assert condition is not None
            return 0, self.simple(condition.end())
        if word not in ("if", "for", "while", "switch"):
            raise _Unreadable
        text, end = self.header(first.end())
        if word in ("for", "while"):
            once, _, each = text.partition(";") if ";" in text else ("", "", text)
            return count(once), self.branch(end, count(each) + 1)
        end = self.branch(end)
        if word == "if" and (otherwise := _ELSE.match(self.code, end)):
            end = self.branch(otherwise.end())
        return count(text) + bool(text), end

    def block(self, position: int, operations: int = 0) -> int:
        """Statements up to a closing brace. Those that come before the same call share a charge."""
        charge_at = position
        while (first := _START.match(self.code, position)) and first["word"] != "}":
            if first["word"] and first["word"].endswith(":"):
                own, end, is_last = 0, first.end(), True
            else:
                own, end = self.statement(position)
                is_last = bool(first["word"]) or bool(re.search(r"[\w>]\s*\(", self.code[position:end]))
            operations, position = operations + own, end
            if is_last:
                self.charges.append((charge_at, operations))
                charge_at, operations = end, 0
        assert first is not None
        self.charges.append((charge_at, operations))
        return first.end()


def charge(editor: Editor) -> list[tuple[str, int]]:
    """Returns the file and line of each function that could not be read."""
    unread = []
    for function in functions.on_device(editor.unit, 0, len(editor.code)):
        if function.body == function.end or re.search(r"\bconstexpr\b", editor.code[function.start : function.body]):
            continue
        counter = _OperationCounter(editor)
        try:
            counter.block(function.body + 1)
        except _Unreadable:
            unread.append(editor.unit.site(function.body))
            continue
        for start, end in counter.braces:
            editor.insert(start, "{")
            editor.insert(end, "}", first=True)
        for offset, operations in counter.charges:
            if operations:
                editor.insert(offset, f" ::__ascemu::charge<{operations}>();")
    return unread
