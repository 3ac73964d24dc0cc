"""The text of users' source files, in Python or C++, and the little that is read from it."""

import linecache
import os
import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import takewhile

_ASSIGNED = re.compile(r"^[^=(]*?([A-Za-z_][\w.]*)\s*(?::[^=:]+)?=(?!=)|Tensor<.*>\s+(\w+)\s*[({]")
_NEXT_DECLARATOR = re.compile(r",\s*&?\w+\s*[=\0]")
_COMMENT = re.compile(r"(^|\s)#\s.*|(^|(?<=[;{}]))\s*//.*")
_RETURN = re.compile(r"(^|[{;:]\s*)return\b\s*([^;]*)")
_BRANCH = re.compile(r"\b(if|else|for|while|do|case|lambda)\b")
_JUMP = re.compile(r"\b(return|break|continue|goto|yield)\b")


class _Text(list[str]):
    @cached_property
    def returns(self) -> dict[int, tuple[int, str]]:
        """For each line that has one in the rest of its block, the next `return`'s line and what it returns."""
        found, nearest, least = {}, None, 0
        for at, whole in reversed(list(enumerate(self, 1))):
            if text := _code(whole):
                match, depth = _RETURN.search(text.strip()), _indentation(text)
                nearest, least = ((at, match[2]), depth) if match else (nearest, min(least, depth))
            if nearest and least >= _indentation(whole.rstrip()):
                found[at] = nearest
        return found


def lines(file: str) -> _Text:
    """A file's lines as it is now. Bytes that are not UTF-8 are replaced."""
    try:
        status = os.stat(file)
        return _read(file, status.st_mtime_ns, status.st_size)
    except OSError:  # a notebook's cell, say, which only Python knows
        return _Text(linecache.getlines(file))


@lru_cache(maxsize=256)
def _read(file: str, *_version: int) -> _Text:
    with open(file, encoding="utf-8-sig", errors="replace") as text:
        return _Text(text.readlines())


def line(file: str, number: int) -> str:
    """A line with its indentation, or nothing if there is no such line."""
    return "".join(lines(file)[max(number - 1, 0) : number]).rstrip()


def _outside_brackets(text: str) -> str:
    """Some code up to a comment or an open bracket, with a NUL for each pair of brackets and what is between them."""
    count = 1
    while count:
        text, count = re.subn(r"[({\[][^(){}\[\]]*[)}\]]", "\0", text)
    return re.split(r"[({\[#]|//", text)[0]


def assigned(file: str, number: int) -> str | None:
    """The variable that a line assigns or constructs, if there is just one."""
    text = line(file, number).strip()
    match = _ASSIGNED.search(text)
    if (
        match is None
        or ";" in text.partition("//")[0].rstrip("; ")
        or _NEXT_DECLARATOR.search(_outside_brackets(text[match.end() - 1 :]))
        or (match[1] and "," in re.sub(r"<.*>", "", match[0]))
    ):
        return None
    return (match[1] or match[2]).removeprefix("self.")


def is_returned(file: str, number: int) -> bool:
    """Whether a line's function returns what the line makes, at once or under the name that the line gives it."""
    name, found = assigned(file, number), lines(file).returns.get(number)
    return found is not None and (name is None if found[0] == number else found[1] == name)


def run_in_step(file: str, first: int, second: int) -> bool:
    """Whether two lines plainly run by turns: they are in one block, in this order, with no way out between them."""
    block = dict(takewhile(lambda item: item[0] <= second, _rest_of_block(file, first)))
    return (
        first < second
        and {first, second} <= block.keys()
        and _indentation(block[first]) == _indentation(block[second])
        and not _BRANCH.search(f"{block[first]} {block[second]}")
        and not any(_JUMP.search(text) for at, text in block.items() if at < second)
    )


def _rest_of_block(file: str, number: int) -> Iterator[tuple[int, str]]:
    """The code from a line on, with its numbers, for as long as it is indented as far."""
    depth, texts = _indentation(line(file, number)), lines(file)
    for at in range(max(number, 1), len(texts) + 1):
        if text := _code(texts[at - 1]):
            if _indentation(text) < depth:
                return
            yield at, text


def _code(whole: str) -> str:
    """A line without its comment, or nothing if it only closes brackets."""
    text = _COMMENT.sub("", whole).rstrip()
    return text if text.strip(" \t)]") else ""


def _indentation(text: str) -> int:
    return len(text) - len(text.lstrip())
