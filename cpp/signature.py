"""Takes a C++ declaration apart, as far as is needed to write a wrapper for it."""

from __future__ import annotations

import re
from collections.abc import Iterator

import attrs

IDENTIFIER = re.compile(r"[A-Za-z_]\w*")
_NAME = re.compile(r"\b(operator\s*(?:\(\)|\[\])|\w+)\s*(?=\()")
_PUNCTUATION = re.compile(r" [<>] |[^\w\s]")
_NESTING = {"(": 1, "[": 1, "{": 1, "<": 1, ")": -1, "]": -1, "}": -1, ">": -1}


def snake(name: str) -> str:
    """`isSetMask` as Python spells it: `is_set_mask`."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def _depths(text: str) -> Iterator[tuple[int, str, int]]:
    """Each punctuation mark, with its index and the bracket depth after it. ` < ` is a comparison."""
    depth = 0
    for match in _PUNCTUATION.finditer(text):
        depth += _NESTING.get(match[0], 0)
        yield match.start(), match[0], depth


def split(text: str, separator: str = ",") -> list[str]:
    """The non-empty parts between separators that are outside all brackets."""
    cuts = [i for i, character, depth in _depths(text) if character == separator and not depth]
    parts = [text[a + 1 : b] for a, b in zip([-1, *cuts], [*cuts, len(text)], strict=True)]
    return [part.strip() for part in parts if part.strip()]


def _bracketed(text: str) -> tuple[str, str]:
    """What is inside the bracket that opens `text`, and what follows it."""
    for index, _, depth in _depths(text):
        if not depth:
            return text[1:index], text[index + 1 :].strip()
    raise ValueError(f"unbalanced brackets in {text!r}")


@attrs.frozen
class Parameter:
    """A function parameter, a template parameter or a struct's field."""

    type: str
    name: str
    extent: str | None = None
    default: str | None = None
    direction: str = "IN"

    @classmethod
    def parse(cls, text: str) -> Parameter:
        """Read `[OUT|INOUT] type name[extent] = default`."""
        declarator, *default = split(text, "=")
        match = re.fullmatch(r"(?:(OUT|INOUT)\s+)?(.*?[\s*&.>])\s*(\w+)\s*(?:\[(.*)\])?", declarator, re.DOTALL)
        if not match:
            return cls(declarator, "", None, "=".join(default) or None)
        direction, kind, name, extent = match.groups()
        return cls(kind.strip(), name, extent, "=".join(default) or None, direction or "IN")

    @property
    def is_type(self) -> bool:
        """Whether this template parameter stands for a type or a template."""
        return self.type in ("typename", "class") or self.type.startswith("template")

    @property
    def is_pack(self) -> bool:
        """Whether this stands for any number of arguments."""
        return self.type.endswith("...")


def _after_head(text: str) -> tuple[str | None, str]:
    text = " ".join(text.split())
    match = re.match(r"template\s*", text)
    return _bracketed(text[match.end() :]) if match else (None, text)


def template_head(text: str) -> tuple[str, list[Parameter], str]:
    """A leading `template <...>`, its named parameters, and the rest of `text`."""
    inside, rest = _after_head(text)
    if inside is None:
        return "", [], rest
    parameters = [Parameter.parse(part) for part in split(inside)]
    named = [p for p in parameters if p.name and not p.is_pack and "enable_if" not in p.type]
    return f"template <{inside}> ", named, rest


def _name_in(text: str) -> re.Match[str]:
    match = _NAME.search(text)
    if not match:
        raise ValueError(f"{text!r} does not declare a function")
    return match


def function_name(text: str) -> str:
    """The name that a function's declaration declares."""
    return _name_in(_after_head(text)[1])[1]


@attrs.frozen
class Signature:
    """A function's declaration. A constructor's has no result type."""

    head: str
    template: list[Parameter]
    static: bool
    result: str
    name: str
    parameters: list[Parameter]
    suffix: str

    @classmethod
    def parse(cls, text: str) -> Signature:
        """Read one declaration, without its semicolon."""
        head, template, rest = template_head(text.rstrip("; \n"))
        match = _name_in(rest)
        name = match[1]
        inside, suffix = _bracketed(rest[match.end() :])
        words = [w for w in rest[: match.start()].split() if w not in ("__aicore__", "inline")]
        parameters = [Parameter.parse(part) for part in split(inside) if part != "void"]
        for parameter in parameters:
            if not parameter.name or parameter.extent == "":
                raise ValueError(f"{text!r}: every parameter needs a name, every array a length")
        result = " ".join(word for word in words if word != "static")
        return cls(head, template, "static" in words, result, name, parameters, suffix)

    @property
    def outputs(self) -> list[Parameter]:
        """The parameters that the call writes."""
        return [p for p in self.parameters if p.direction != "IN"]
