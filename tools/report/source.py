"""The source of a launch, with each line's cycles and findings."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Final

import numpy as np

from ascemu.emulator import sites, source
from ascemu.emulator.dtypes import Array
from ascemu.emulator.findings import Finding
from ascemu.emulator.trace import WORK
from ascemu.tools.advice import Study
from ascemu.tools.record import LaunchRecord
from ascemu.tools.report.markup import Content, Html, tag
from ascemu.tools.spans import spans
from ascemu.tools.text import counted

_CONTEXT_LINES: Final = 4
_MOST_CALLERS: Final = 8  # listed under a line
_COLUMNS: Final = {
    "busy": "cycles that the line's work was in flight, as a mean over the blocks that ran it",
    "waiting": "cycles that pipes stood idle at the line, as a mean over the blocks that ran it",
    "critical": "cycles of the critical path",
}


Line = tuple[str, int]


class Cycles:
    """The value of each of _COLUMNS, by line. A line's include those of all that it calls."""

    def __init__(self, launch: LaunchRecord, study: Study | None) -> None:
        self._totals: defaultdict[int, Array] = defaultdict(lambda: np.zeros(3))
        self._blocks: defaultdict[int, set[int]] = defaultdict(set)
        for block in filter(len, launch.trace):
            bars = spans(block)
            places, inverse = np.unique(block.rows["site"], return_inverse=True)
            for column, chosen in enumerate((bars.kinds == WORK, bars.kinds != WORK)):
                sums = np.bincount(inverse, (bars.ends - bars.starts) * chosen)
                for site, cycles in zip(places.tolist(), sums.tolist(), strict=True):
                    self._totals[site][column] += cycles
                    self._blocks[site].add(block.index)
        for link in study.path if study else ():
            self._totals[link.site][2] += link.end - link.start
        #: The stacks that pass through each line, by the line that called its function.
        self.stacks: dict[Line, dict[Line | None, list[int]]] = {}
        self.calling: set[Line] = set()
        for site in filter(None, self._totals):
            lines = [frame.place for frame in sites.location(site).frames]
            self.calling.update(lines[1:])
            for line, caller in dict(zip(lines, [*lines[1:], None], strict=True)).items():
                self.stacks.setdefault(line, {}).setdefault(caller, []).append(site)

    def of(self, line: Line) -> list[float]:
        return self._mean([site for stacks in self.stacks.get(line, {}).values() for site in stacks])

    def by_caller(self, line: Line) -> dict[Line, list[float]]:
        """A line's cycles for each caller of its function, the costliest first."""
        shares = {caller: self._mean(stacks) for caller, stacks in self.stacks.get(line, {}).items() if caller}
        return dict(sorted(shares.items(), key=lambda item: -sum(item[1])))

    def _mean(self, stacks: Collection[int]) -> list[float]:
        busy, waiting, critical = sum((self._totals[site] for site in stacks), np.zeros(3)).tolist()
        blocks = max(len(set().union(*(self._blocks[site] for site in stacks))), 1)
        return [busy / blocks, waiting / blocks, critical]


def listing(launch: LaunchRecord, study: Study | None, findings: Sequence[Finding]) -> Iterator[Html]:
    """Each file's lines that ran, with a few around them. The user's files come before a library's."""
    cycles = Cycles(launch, study)
    found: defaultdict[Line, dict[str, Finding]] = defaultdict(dict)
    for finding in findings:
        for frame in (frame for site in finding.sites for frame in site.frames):
            found[frame.place].setdefault(finding.kind, finding)
    files: defaultdict[str, set[int]] = defaultdict(set)
    for file, line in [*cycles.stacks, *found, launch.site]:
        last = max(len(source.lines(file)), line)
        files[file].update(range(max(line - _CONTEXT_LINES, 1), min(line + _CONTEXT_LINES, last) + 1))
    leading = {
        sites.location(site).file for one in cycles.stacks.values() for stacks in one.values() for site in stacks
    }
    for file, lines in sorted(files.items(), key=lambda item: item[0] not in leading):
        rows = [tag("tr", (tag("th", name, title=tip) for name, tip in _COLUMNS.items()), tag("th", file, colspan=2))]
        for line in sorted(lines):
            place = file, line
            marks = [
                tag("span", one.kind, class_=f"badge {one.severity}", title=one.message)
                for one in found[place].values()
            ]
            code = tag("td", source.line(file, line), marks, class_="code")
            styles = ["gap"] * (len(rows) > 1 and line - 1 not in lines) + ["calls"] * (place in cycles.calling)
            cells = _cells(launch, cycles.of(place)), tag("td", str(line)), code
            rows.append(tag("tr", cells, data_site=sites.site_of(*place), class_=" ".join(styles) or None))
            rows += _callers(launch, cycles.by_caller(place))
        yield tag("table", rows, class_="source")


def _cells(launch: LaunchRecord, values: Sequence[float]) -> list[Html]:
    return [
        tag("td", f"{value:,.0f}" if value else "", style=f"--share:{value / max(launch.cycles, 1):.0%}")
        for value in values
    ]


def _callers(launch: LaunchRecord, shares: dict[Line, list[float]]) -> Iterator[Html]:
    """A row for each caller of a line that has several."""

    def row(values: Sequence[float], *words: Content) -> Html:
        return tag(
            "tr", _cells(launch, values), tag("td"), tag("td", "        ", words, class_="code"), class_="caller"
        )

    if len(shares) > 1:
        for caller, values in list(shares.items())[:_MOST_CALLERS]:
            site = sites.site_of(*caller)
            yield row(values, "from ", tag("a", sites.describe(site), data_go=site))
    if len(shares) > _MOST_CALLERS:
        yield row([0, 0, 0], f"and {counted(len(shares) - _MOST_CALLERS, 'more caller')}")
