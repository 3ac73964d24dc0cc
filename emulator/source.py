"""The text of users' source files, in Python or C++, and the little that is read from it."""

import linecache
import os
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

_ASSIGNED = re.compile(r"^[^=(]*?([A-Za-z_][\w.]*)\s*(?::[^=:]+)?=(?!=)|Tensor<.*>\s+(\w+)\s*[({]")
_COMMENT = re.compile(r"(^|\s)#\s.*|(^|(?<=[;{}]))\s*//.*")
_RETURN = re.compile(r"(^|[{;:]\s*)return\b\s*([^;]*)")
_BRANCH = re.compile(r"\b(if|else|for|while|do|case|lambda)\b")
_JUMP = re.compile(r"\b(return|break|continue|goto|yield)\b")


def lines(file: str) -> Sequence[str]:
    """A file's lines as it is now. Bytes that are not UTF-8 are replaced."""
    try:
        status = os.stat(file)
        return _read(file, status.st_mtime_ns, status.st_size)
    except OSError:  # a notebook's cell, say, which only Python knows
        return linecache.getlines(file)


@lru_cache(maxsize=256)
def _read(file: str, *_version: int) -> list[str]:
    with open(file, encoding="utf-8-sig", errors="replace") as text:
        return text.readlines()


def line(file: str, number: int) -> str:
    """A line with its indentation, or nothing if there is no such line."""
    return "".join(lines(file)[max(number - 1, 0) : number]).rstrip()


def assigned(file: str, number: int) -> str | None:
    """The variable that a line assigns or constructs, if there is just one."""
    text = line(file, number).strip()
    match = _ASSIGNED.search(text)
    if (
        match is None
        or ";" in text.partition("//")[0].rstrip("; ")
        or (match[1] and "," in re.sub(r"<.*>", "", match[0]))
    ):
        return None
    return (match[1] or match[2]).removeprefix("self.")


def is_returned(file: str, number: int) -> bool:
    """Whether a line's function returns what the line makes, at once or under the name that the line gives it."""
    name = assigned(file, number)
    for at, text in _rest_of_block(file, number):
        if match := _RETURN.search(text.strip()):
            return name is None if at == number else match[2] == name
    return False


def run_in_step(file: str, first: int, second: int) -> bool:
    """Whether two lines plainly run by turns: they are in one block, in this order, with no way out between them."""
    block = {at: text for at, text in _rest_of_block(file, first) if at <= second}
    return (
        first < second
        and {first, second} <= block.keys()
        and _indentation(block[first]) == _indentation(block[second])
        and not _BRANCH.search(f"{block[first]} {block[second]}")
        and not any(_JUMP.search(text) for at, text in block.items() if at < second)
    )


def _rest_of_block(file: str, number: int) -> Iterator[tuple[int, str]]:
    """The code from a line on, with its numbers, for as long as it is indented as far."""
    depth = _indentation(line(file, number))
    for at, whole in enumerate(lines(file)[number - 1 :], number):
        text = _COMMENT.sub("", whole).rstrip()
        if text.strip(" \t)]"):
            if _indentation(text) < depth:
                return
            yield at, text


def _indentation(text: str) -> int:
    return len(text) - len(text.lstrip())
