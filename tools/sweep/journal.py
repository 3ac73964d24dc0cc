"""The CSV file that keeps a search's outcomes, and from which one can resume."""

import csv
import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Final, NamedTuple

from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.tools.process import files
from ascemu.tools.spreadsheets import csv_cell, find_table
from ascemu.tools.sweep import results
from ascemu.tools.sweep.grid import RESULT_COLUMNS, Grid, Point, spelt
from ascemu.tools.sweep.results import Outcome

FORMAT: Final = 1

#: It begins the detail of a case that ran without its arithmetic.
_TIMING_ONLY: Final = "(timing only)"
#: These may say more about the machine than about the case.
_UNSETTLED: Final = (results.CRASHED, results.TIMEOUT)
_MOST_CELL_CHARACTERS: Final = 1 << 30


class _CaseRow(NamedTuple):
    values: Sequence[str]
    outcome: Outcome
    timing_only: bool

    def cells(self) -> list[str]:
        status, cycles, task_us = self.outcome.status, self.outcome.cycles, float(self.outcome.task_us)
        detail = f"{_TIMING_ONLY} {self.outcome.detail}".rstrip() if self.timing_only else self.outcome.detail
        return [*self.values, status, str(cycles), csv_cell(task_us), csv_cell(detail), str(FORMAT)]


class Journal:
    """A search's CSV file. It gains a row as each case ends, so that even a killed sweep keeps its outcomes."""

    def __init__(self, path: str | os.PathLike[str] | None, grid: Grid, inputs: Sequence[str], resume: bool) -> None:
        self._path = None if path is None else Path(path).absolute()
        self._grid = grid
        self._rows: dict[Point, _CaseRow] = {}
        self._strays: list[_CaseRow] = []  # an earlier search's cases that are not in this grid
        if self._path is not None and resume and self._path.is_file() and not files.is_stream(self._path):
            self._read(self._path)
        elif self._path is not None and (lost := files.what_would_be_lost(self._path, inputs)):
            raise UsageError(f"the CSV file would overwrite {lost}")
        self._earlier = dict(self._rows)

    @property
    def has_earlier(self) -> bool:
        return bool(self._earlier)

    def settled(self, point: Point, timing_only: bool) -> Outcome | None:
        """A case's outcome from the earlier search, if running it now would add nothing."""
        row = self._earlier.get(point)
        if row is None or row.outcome.status in _UNSETTLED or (row.timing_only and not timing_only):
            return None
        return row.outcome._replace(case=self._grid.case(point))

    def begin(self) -> None:
        try:
            self.rewrite([])
        except OSError as error:
            raise UsageError(f"cannot write {self._path}: {error.strerror}") from None

    def add(self, point: Point, outcome: Outcome, timing_only: bool) -> None:
        if self._path is None:
            return
        self._rows[point] = row = _CaseRow(list(map(_cell, outcome.case.values())), outcome, timing_only)
        size = self._path.stat().st_size if self._path.exists() else 0
        with _naming(self._path):
            try:
                _write(self._path, "a", [row.cells()])
            except OSError:
                if not files.is_stream(self._path):
                    os.truncate(self._path, size)
                raise

    def rewrite(self, first: Sequence[Point]) -> None:
        """Puts those cases at the top. No row is dropped."""
        if self._path is None:
            return
        rows = [self._rows[point] for point in dict.fromkeys([*first, *self._rows]) if point in self._rows]
        headings = [*map(csv_cell, self._grid.axes), *RESULT_COLUMNS[1:], RESULT_COLUMNS[0]]
        with _naming(self._path), files.whole(self._path) as draft:
            _write(draft, "w", itertools.chain([headings], map(_CaseRow.cells, [*rows, *self._strays])))

    def _read(self, path: Path) -> None:
        places: list[dict[object, list[int]]] = []
        for name, values in self._grid.axes.items():
            places.append({})
            for index, value in enumerate(values):
                alike = places[-1].setdefault(_meaning(_cell(value)), [])
                if alike and values[alike[0]] is not value and (values[alike[0]] == value) is not True:
                    raise UsageError(f"a CSV file cannot tell two values of {name} apart: both are {spelt(value)}")
                alike.append(index)
        for row in _rows_in(path, list(self._grid.axes)):
            indices = [known.get(_meaning(cell), []) for known, cell in zip(places, row.values, strict=True)]
            self._strays += [row] * (not all(indices))
            for point in itertools.product(*indices):
                self._rows[point] = row._replace(values=list(map(_cell, self._grid.case(point).values())))


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """An error in writing names no file, or only the draft."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def _write(path: Path, mode: str, rows: Iterable[Sequence[str]]) -> None:
    with path.open(mode, encoding="utf-8", errors="backslashreplace", newline="") as file:
        csv.writer(file).writerows(rows)


def _cell(value: object) -> str:
    return csv_cell(value if isinstance(value, int) else spelt(value))


def _meaning(cell: str) -> object:
    """The same for every way in which a spreadsheet may save a value again."""
    text = cell.strip().removeprefix("'")
    for kind in (int, float):
        try:
            number = kind(text.replace(",", ".") if kind is float else text)
        except ValueError:
            continue
        return number if number == number else "nan"
    return text.lower() if text.lower() in ("true", "false") else text


def _lines_under_headings(path: Path) -> tuple[list[str], list[tuple[int, list[str]]]]:
    try:
        text = path.read_bytes().decode("utf-8-sig", errors="replace")
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    if not text:
        return [], []
    csv.field_size_limit(_MOST_CELL_CHARACTERS)
    table = None if "\0" in text else find_table(text, lambda cells: {*RESULT_COLUMNS} <= {*map(str.strip, cells)})
    if table is None:
        raise UsageError(f"cannot resume from {path}: no line has the headings of a sweep's CSV file, saved as UTF-8")
    headings = [heading.strip() for heading in table.headings]
    lines = [(line, cells) for line, cells in table.lines if any(map(str.strip, cells))]
    if lines and len(lines[-1][1]) <= len(headings) and not _has_its_end(lines[-1][1], headings):
        lines.pop()  # the sweep was killed while it wrote this one
    return headings, lines


def _has_its_end(cells: list[str], headings: list[str]) -> bool:
    last = headings.index(RESULT_COLUMNS[0])
    return len(cells) > last and bool(cells[last].strip())


def _rows_in(path: Path, names: list[str]) -> Iterator[_CaseRow]:
    headings, lines = _lines_under_headings(path)
    theirs = [heading for heading in headings if heading and heading not in RESULT_COLUMNS]
    if headings and sorted(theirs) != sorted(names):
        raise UsageError(f"cannot resume from {path}: its parameters are {', '.join(theirs)}, not {', '.join(names)}")
    for line, cells in lines:
        try:
            if len(cells) < len(theirs) + len(RESULT_COLUMNS) or any(cells[len(headings) :]):
                raise ValueError(f"it has {len(cells)} cells, and there are {len(headings)} headings")
            yield _row_of(dict(itertools.zip_longest(headings, cells, fillvalue="")), names)
        except ValueError as error:
            raise UsageError(
                f"cannot resume from {path}, line {line}: {error}; delete the row to run its case"
            ) from None


def _row_of(cells: dict[str, str], names: list[str]) -> _CaseRow:
    version, status, cycles, task_us = (_meaning(cells[name]) for name in RESULT_COLUMNS[:4])
    if version != FORMAT:
        raise ValueError(f"its format is {cells['format']!r}, and this version reads format {FORMAT}")
    if status not in results.STATUSES:
        raise ValueError(f"{status!r} is not a status")
    if not isinstance(cycles, int) or cycles < 0:
        raise ValueError(f"cycles is {cells['cycles']!r}, which is not a whole number in plain digits")
    if not isinstance(task_us, int | float) or task_us < 0:
        raise ValueError(f"task_us is {cells['task_us']!r}, which is not a time")
    detail = cells["detail"]
    detail = detail[1:] if detail[:1] == "'" and csv_cell(detail[1:]) == detail else detail
    outcome = Outcome({}, str(status), detail.removeprefix(_TIMING_ONLY).removeprefix(" "), cycles, float(task_us))
    return _CaseRow([cells[name] for name in names], outcome, detail.startswith(_TIMING_ONLY))
