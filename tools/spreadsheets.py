"""CSV files that may pass through a spreadsheet, which runs formulas, adds titles and changes the delimiter."""

import csv
import io
import re
from collections.abc import Callable
from typing import Final, NamedTuple

_DELIMITERS: Final = ",;\t|"


def csv_cell(value: str | int | float) -> str:
    """A spreadsheet would run text that starts like a formula, unless an apostrophe comes first."""
    if isinstance(value, str):
        return "'" + value if re.match(r"\s*[=+\-@]|[\t\r\n]", value) else value
    return f"{value:.6f}" if isinstance(value, float) else str(value)


class MalformedCsv(ValueError):
    """Text that cannot be read as CSV, with the line at which reading failed."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


class CsvTable(NamedTuple):
    """`lines` has the number and the cells of each line under the headings."""

    delimiter: str
    headings: list[str]
    lines: list[tuple[int, list[str]]]


def find_table(text: str, are_headings: Callable[[list[str]], bool]) -> CsvTable | None:
    """The table under the first line that reads as its headings, with whichever delimiter makes it read so."""
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        try:
            for cells in reader:
                if are_headings(cells):
                    return CsvTable(delimiter, cells, [(reader.line_num, below) for below in reader])
        except csv.Error as error:
            raise MalformedCsv(reader.line_num, str(error)) from None
    return None
