"""A table in a CSV file, as a profiler wrote it or a spreadsheet saved it again."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Final, NamedTuple

from ascemu.tools.process.status import BadUsage
from ascemu.tools.spreadsheets import MalformedCsv, find_table

_MISSING: Final = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "–", "—")
_NUMBERS: Final = {
    mark: re.compile(
        rf"\+?(\d+|[1-9]\d{{0,2}}([{other} '’]\d{{3}})+|(?=[{mark}]\d))([{mark}]\d*)?(e[-+]?\d{{1,2}})?", re.I
    )
    for mark, other in (".,", ",.")
}


def key(heading: str) -> str:
    """A heading without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", heading.casefold().replace("μ", "u"))


def _tidied(cells: list[str]) -> list[str]:
    return [unicodedata.normalize("NFKC", cell).strip(" \t\ufeff\u200b") for cell in cells]


class SheetRow(NamedTuple):
    line: int
    cells: dict[str, str]  # by the heading's key; those that say that they are missing are left out


class Sheet:
    """The rows under the first line that has any of the `numeric` headings. Titles and notes are left out."""

    def __init__(self, path: Path, numeric: Collection[str], expected: str) -> None:
        self.path = path
        text = path.read_text("utf-8-sig", errors="replace")
        if "\0" in text:
            raise self.error(0, "it is a workbook or UTF-16 text; save it as CSV UTF-8")
        try:
            table = find_table(text, lambda cells: not set(numeric).isdisjoint(map(key, _tidied(cells))))
        except MalformedCsv as error:
            raise self.error(error.line, str(error)) from None
        if table is None:
            raise self.error(0, f"no line has the headings of {expected}")
        headings = _tidied(table.headings)
        self.headings = dict(zip(map(key, headings), headings, strict=True))
        lines = ((line, _tidied(cells)) for line, cells in table.lines)
        self.rows = list(self._rows(list(map(key, headings)), numeric, lines))
        self._mark = self._decimal_mark(numeric, table.delimiter)

    def error(self, line: int, message: str) -> BadUsage:
        return BadUsage(f"{self.path}{f', line {line}' if line else ''}: {message}")

    def _rows(
        self, keys: list[str], numeric: Collection[str], lines: Iterator[tuple[int, list[str]]]
    ) -> Iterator[SheetRow]:
        if twice := [name for name in numeric if keys.count(name) > 1]:
            raise self.error(0, f"it has two columns named {self.headings[twice[0]]}")
        width = max(index for index, name in enumerate(keys) if name) + 1
        for line, cells in lines:
            filled = [cell for cell in cells if cell]
            if not filled or (len(filled) == 1 and not filled[0].isdigit()) or filled[0].startswith("#"):
                continue
            if list(map(key, cells))[:width] == keys[:width]:
                continue
            if len(cells) < width or any(cells[len(keys) :]):
                raise self.error(line, f"it has {len(cells)} cells, and there are {width} headings")
            pairs = zip(keys, cells, strict=False)
            yield SheetRow(line, {name: cell.lstrip("'") for name, cell in pairs if cell.casefold() not in _MISSING})

    def _decimal_mark(self, numeric: Collection[str], delimiter: str) -> str | None:
        """The mark that some number can only be read with. None if the file does not show it."""
        cells = [row.cells[name].rstrip("% ") for row in self.rows for name in numeric if name in row.cells]
        readings = ([mark for mark, form in _NUMBERS.items() if form.fullmatch(cell)] for cell in cells)
        shown = [marks[0] for marks in readings if len(marks) == 1]
        return max(".,", key=shown.count) if shown else "." if delimiter == "," else None

    def number(self, row: SheetRow, name: str) -> float | None:
        if name not in row.cells:
            return None
        cell, mark = row.cells[name], self._mark or "."
        digits = cell.rstrip("% ") if name.endswith("ratio") else cell
        if not _NUMBERS[mark].fullmatch(digits):
            raise self.error(row.line, f"{self.headings[name]} is {cell!r}, which is not a number like 12{mark}5")
        if self._mark is None and re.search("[.,]", digits):
            raise self.error(row.line, f"{cell!r} may have a decimal or a thousands mark; save it with more decimals")
        return float(re.sub(rf"[^\deE+\-{mark}]", "", digits).replace(",", ".")) / (1 if digits == cell else 100)
