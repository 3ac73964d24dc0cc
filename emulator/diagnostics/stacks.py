"""Call stacks as users see them: frames, and the site that leads with the user's own."""

import os
from collections.abc import Sequence
from typing import Any, Final, NamedTuple

from ascemu.emulator.diagnostics import source

_MOST_NAMED: Final = 3  # callers in a sentence
_MOST_LISTED: Final = 6  # callers, or library frames, under a line


class Frame(NamedTuple):
    """One call of a stack: a line, and the function that it is in."""

    file: str
    line: int
    function: str
    is_library: bool = False

    def __str__(self) -> str:
        return f"{os.path.basename(self.file)}:{self.line}" if self.line else "an unknown line"

    @property
    def place(self) -> tuple[str, int]:
        return self.file, self.line

    @property
    def text(self) -> str:
        return source.line(self.file, self.line).strip()

    @property
    def title(self) -> str:
        return f"{self.file}:{self.line}" + (f" in {self.function}" if self.function else "")

    def as_dict(self) -> dict[str, Any]:
        return {"file": self.file, "line": self.line, "function": self.function}


class _Line(NamedTuple):
    file: str
    line: int


class Site(_Line):
    """The user's innermost line of a call stack or, if none is the user's, the innermost line.

    It unpacks and compares as (file, line), whoever called it. To tell stacks apart, compare their `frames`.
    """

    _frames: tuple[Frame, ...] = ()
    _lead = 0

    @classmethod
    def of(cls, frames: Sequence[Frame]) -> "Site":
        lead = lead_of(frames)
        site = cls(*frames[lead].place)
        site._frames, site._lead = tuple(frames), lead
        return site

    def __repr__(self) -> str:
        return f"Site(file={self.file!r}, line={self.line})"

    def __str__(self) -> str:
        return str(self.frame)

    @property
    def frames(self) -> tuple[Frame, ...]:
        """The whole stack, innermost first."""
        return self._frames or (Frame(self.file, self.line, ""),)

    @property
    def frame(self) -> Frame:
        return self.frames[self._lead]

    @property
    def callers(self) -> tuple[Frame, ...]:
        """The calls that led to this line, innermost first."""
        return self.frames[self._lead + 1 :]

    @property
    def within(self) -> tuple[Frame, ...]:
        """The lines of the library that this line called, innermost first."""
        return self.frames[: self._lead]

    @property
    def text(self) -> str:
        return self.frame.text

    def is_foreign(self, frame: Frame) -> bool:
        """Whether one of its frames is in a library that the user's code uses, and so is not the user's to edit."""
        return frame.is_library and not self.frame.is_library

    @property
    def route(self) -> str:
        """The user's callers, to follow the line in a sentence: " from add.py:30 from add.py:52"."""
        names = [str(frame) for frame in self.callers if not self.is_foreign(frame)]
        if len(names) > _MOST_NAMED:
            names[_MOST_NAMED - 1 : -1] = ["..."]
        return "".join(f" from {name}" for name in names)

    @property
    def with_callers(self) -> str:
        return f"{self}{self.route}"

    def listing(self) -> list[str]:
        """The line and its text, then the library's lines under it, then its callers."""
        first = f"{self.file}:{self.line}: {self.text}"
        return [first, *_listed("inside", self.within[::-1]), *_listed("called from", self.callers)]

    def as_dict(self) -> dict[str, Any]:
        fields = {"file": self.file, "line": self.line, "callers": [frame.as_dict() for frame in self.callers]}
        return fields | {"within": [frame.as_dict() for frame in self.within]} if self.within else fields


def lead_of(frames: Sequence[Frame]) -> int:
    return next((index for index, frame in enumerate(frames) if not frame.is_library), 0)


def _listed(relation: str, frames: Sequence[Frame]) -> list[str]:
    rows = [f"  {relation} {frame.title}: {frame.text}" for frame in frames]
    if len(rows) > _MOST_LISTED:
        rows[_MOST_LISTED - 3 : -2] = [f"  ... {len(rows) - _MOST_LISTED + 1} more calls"]
    return rows


def distinct_stacks(places: Sequence[Site]) -> list[Site]:
    return list({site.frames: site for site in places}.values())


def shared_depth(first: Sequence[Frame], second: Sequence[Frame]) -> int:
    """How many lines two sequences of frames begin with in common."""
    pairs = list(zip(first, second, strict=False))
    return next((depth for depth, (a, b) in enumerate(pairs) if a.place != b.place), len(pairs))
