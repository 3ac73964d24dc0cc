"""Picking instructions out of a launch's trace."""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.diagnostics.sites import Frame, Site
from ascemu.emulator.hardware.architecture import PIPE_NAMES
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.trace import WORK, BlockTrace, Trace
from ascemu.host import Launch
from ascemu.tools.analysis.spans import distinct
from ascemu.tools.record import PIPE_ORDER


class Step(NamedTuple):
    """One instruction as it ran. Cycles count from the start of the launch's first block."""

    operation: str
    core: str
    block: int
    pipe: str
    site: Site
    tile: int
    start: int
    end: int

    def __str__(self) -> str:
        return (
            f"{self.operation} at {self.site} (tile {self.tile}, block {self.block}){self.site.route} "
            f"on {self.core} {self.pipe}, cycles {self.start:,} to {self.end:,}"
        )


class Selection:
    """Some instructions of one launch, block by block in program order. `select` makes one."""

    def __init__(self, trace: Trace, rows: Mapping[int, Array], words: str) -> None:
        self._trace = trace
        self._rows = {index: chosen for index, chosen in rows.items() if len(chosen)}
        self._words = words

    def __len__(self) -> int:
        return sum(map(len, self._rows.values()))

    def __iter__(self) -> Iterator[Step]:
        for index, rows in self._rows.items():
            yield from steps(self._trace, index, rows)

    def __getitem__(self, position: int | slice) -> "Selection":
        """The instructions at some positions, as a selection."""
        blocks = np.repeat(list(self._rows), [len(rows) for rows in self._rows.values()])
        rows = np.concatenate([*self._rows.values(), np.empty(0, int)])
        if not isinstance(position, slice) and not -len(rows) <= position < len(rows):
            raise IndexError(f"{self!r} has no position {position}")
        blocks, rows = np.atleast_1d(blocks[position]), np.atleast_1d(rows[position])
        chosen = {index: np.sort(rows[blocks == index]) for index in distinct(blocks)}
        return Selection(self._trace, chosen, f"{self._words}[{position}]")

    def __repr__(self) -> str:
        return f"<{len(self)} instructions: {self._words}>"


def select(
    source: Launch | Selection,
    *,
    core: str | Iterable[str] | None = None,
    block: int | Iterable[int] | None = None,
    pipe: str | Iterable[str] | None = None,
    operation: str | Iterable[str] | None = None,
    line: int | str | Iterable[int | str] | None = None,
    tile: int | Iterable[int] | None = None,
) -> Selection:
    """The instructions of a launch, or of a selection, that match all that is given. A list matches any of its items.

    `core` is a name such as "aiv3", or "aiv" or "aic" for all of a kind. `line` is a number, "file.py:12", or a piece
    of the line's text. If no instruction is at such a line, it selects all that was called from one. `tile` counts the
    earlier times that the block ran the same operation at the same line for the same callers; -1 is the last.
    Flags and barriers are left out unless `operation` names them.
    """
    if not isinstance(source, Launch | Selection):
        raise UsageError(f"select takes what a launch returns, or a selection, not {source!r}")
    given = {"core": core, "block": block, "pipe": pipe, "operation": operation, "line": line, "tile": tile}
    wanted = {name: _listed(value) for name, value in given.items() if value is not None}
    words = ", ".join(f"{name}={value!r}" for name, value in given.items() if value is not None)
    for name in wanted.get("pipe", ()):
        if name not in PIPE_ORDER:
            raise UsageError(f"no pipe is named {name!r}; the pipes are {', '.join(PIPE_ORDER)}")
    if isinstance(source, Selection):
        trace, candidates, words = source._trace, source._rows, f"{source._words}, {words}"
    else:
        trace = source.trace
        if trace.truncated:
            raise UsageError(f"the trace of {source.kernel} stops at the device's limit; test a smaller launch")
        candidates = {
            one.index: np.arange(len(one)) if operation else np.flatnonzero(one.column("kind") == WORK) for one in trace
        }
    if line is not None:
        used = {site for one in trace for site in distinct(one.rows["site"])}
        wanted["line"] = [site for one in wanted["line"] for site in _sites_at(one, used)]
    chosen = {}
    for index, rows in candidates.items():
        one = trace.blocks[index]
        if core is not None and not {one.core, one.kind.value} & set(wanted["core"]):
            continue
        if block is None or one.block_idx in wanted["block"]:
            chosen[index] = rows[_matches(one, wanted)[rows]]
    return Selection(trace, chosen, words or "all work")


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _matches(block: BlockTrace, wanted: Mapping[str, list[Any]]) -> Array:
    keep = np.ones(len(block), bool)
    if "pipe" in wanted:
        keep &= np.isin(block.column("pipe"), [PIPE_NAMES.index(name) for name in wanted["pipe"]])
    if "operation" in wanted:
        names = [_plain(name) for name in wanted["operation"]]
        keep &= _each(block.rows["code"], lambda code: _is_named(block.operations[code].name, names))
    if "line" in wanted:
        keep &= np.isin(block.rows["site"], wanted["line"])
    if "tile" in wanted:
        numbers, totals = tiles(block)
        asked = [operator.index(number) for number in wanted["tile"]]
        keep &= np.isin(numbers, asked) | np.isin(numbers - totals, asked)
    return keep


def _each(values: Array, test: Callable[[int], bool]) -> Array:
    return np.isin(values, [value for value in distinct(values) if test(value)])


def _plain(name: str) -> list[str]:
    """`data_copy` and `DataCopy` are one name."""
    return name.replace("_", "").lower().split()


def _is_named(name: str, wanted: list[list[str]]) -> bool:
    return any(_plain(name)[: len(words)] == words for words in wanted)


def _sites_at(line: int | str, used: set[int]) -> list[int]:
    """A call's text often repeats that of the function called, so callers count only if no site's own line matches."""
    own = [site for site in used if _is_line(sites.location(site).frame, line)]
    return own or [site for site in used if is_at(sites.location(site), line)]


def is_at(site: Site, line: int | str) -> bool:
    """Whether any line of a site's stack has this number, this `file:number`, or this in its text."""
    return any(_is_line(frame, line) for frame in site.frames)


def _is_line(frame: Frame, line: int | str) -> bool:
    if not isinstance(line, str):
        return frame.line == line
    return f"/{frame.file}:{frame.line}".endswith(f"/{line}") or line in frame.text


def tiles(block: BlockTrace) -> tuple[Array, Array]:
    """For each row, how often its stack had run the same operation on the same pipe before, and how often in all."""
    names = np.unique(block.column("name"), return_inverse=True)[1]
    keys = (block.rows["site"].astype(np.int64) << 32) + names * 8 + block.column("pipe").astype(np.int64)
    _, groups, totals = np.unique(keys, return_inverse=True, return_counts=True)
    numbers = np.empty(len(block), np.int64)
    numbers[np.argsort(groups, kind="stable")] = np.arange(len(block)) - np.repeat(np.cumsum(totals) - totals, totals)
    return numbers, totals[groups]


def steps(trace: Trace, index: int, rows: Array) -> Iterator[Step]:
    block, origin = trace.blocks[index], trace.start
    fields = block.rows[rows][["code", "site", "start", "end"]].tolist()
    for (code, site, start, end), tile in zip(fields, tiles(block)[0][rows].tolist(), strict=True):
        operation = block.operations[code]
        pipe, place = PIPE_NAMES[operation.pipe], sites.location(site)
        yield Step(operation.name, block.core, block.block_idx, pipe, place, tile, start - origin, end - origin)
