"""The source of a launch, with each line's cycles and findings."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Final

import numpy as np

from ascemu.emulator.diagnostics import sites, source
from ascemu.emulator.diagnostics.findings import Finding
from ascemu.emulator.diagnostics.stacks import Frame
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.trace import WORK, BlockTrace
from ascemu.tools.advice import Study
from ascemu.tools.analysis.spans import distinct, spans
from ascemu.tools.record import LaunchRecord
from ascemu.tools.report.links import Line, Links
from ascemu.tools.report.markup import Content, Html, tag
from ascemu.tools.text import counted

_CONTEXT_LINES: Final = 4
_MOST_CALLERS: Final = 8  # listed under a line
_COLUMNS: Final = {
    "busy": "cycles that the line's work was in flight, as a mean over the blocks that ran it",
    "waiting": "cycles that pipes stood idle at the line, as a mean over the blocks that ran it",
    "critical": "cycles of the critical path",
}
CLEAN_UP: Final = "clean-up that has no line of its own, as when a TPipe's destructor waits for its queues' last flags."


class Cycles:
    """The value of each of _COLUMNS, by line. A line's include those of all that it calls."""

    def __init__(self, launch: LaunchRecord, study: Study | None) -> None:
        self._totals: defaultdict[int, Array] = defaultdict(lambda: np.zeros(3))
        self._blocks: defaultdict[int, set[int]] = defaultdict(set)
        self.cleaning: set[Line] = set()  # the lines to which clean-up is charged
        for block in filter(len, launch.trace):
            self.cleaning.update(
                sites.location(site).frame.place for site in distinct(block.rows["site"][is_clean_up(block)])
            )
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
        self.leading: dict[Line, Frame] = {}  # the user's innermost line of each stack
        self.own: Counter[Line] = Counter()  # such a line's critical cycles, without those of the user's lines under it
        for site in filter(None, self._totals):
            lead = sites.location(site).frame
            self.leading.setdefault(lead.place, lead)
            self.own[lead.place] += int(self._totals[site][2])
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


def is_clean_up(block: BlockTrace) -> Array:
    """Which rows a destructor issued, or the emulator in its place once the kernel had returned."""
    rows = block.rows
    destructors = [
        site for site in distinct(rows["site"]) if any("~" in frame.function for frame in sites.location(site).frames)
    ]
    chosen: Array = np.isin(rows["site"], destructors)
    return chosen if block.returned is None else chosen | (rows["seq"] > block.returned)


def listing(launch: LaunchRecord, cycles: Cycles, findings: Sequence[Finding], links: Links) -> Iterator[Html]:
    """The lines that ran or are linked to, with a few around them. The user's files come before a library's."""
    found: defaultdict[Line, dict[str, Finding]] = defaultdict(dict)
    for finding in findings:
        for frame in (frame for site in finding.sites for frame in site.frames):
            found[frame.place].setdefault(finding.kind, finding)
    files = _with_context([*cycles.stacks, *found, *links.lines])
    leading = {file for file, _ in cycles.leading}
    for file, lines in sorted(files.items(), key=lambda item: item[0] not in leading):
        rows = [tag("tr", (tag("th", name, title=tip) for name, tip in _COLUMNS.items()), _heading(file))]
        for line in sorted(lines):
            place = file, line
            badges = [
                tag("span", one.kind, class_=f"badge {one.severity}", title=one.message)
                for one in found[place].values()
            ]
            is_calling = place in cycles.calling
            rows.append(_row(place, lines, _cells(launch, cycles.of(place)), badges, ["calls"] * is_calling))
            if place in cycles.cleaning:
                rows.append(_aside(launch, [0, 0, 0], f"Charged to this line: {CLEAN_UP}"))
            rows += _callers(launch, cycles.by_caller(place), links)
        yield tag("table", rows, class_="source")


def plain_listing(links: Links) -> Iterator[Html]:
    """The lines that are linked to and a few around them, without cycles."""
    for file, lines in _with_context(links.lines).items():
        rows = (_row((file, line), lines) for line in sorted(lines))
        yield tag("table", tag("tr", _heading(file)), rows, class_="source")


def _heading(file: str) -> Html:
    """The file's last folder and name, which is as much of a long path as there is room for."""
    return tag("th", "/".join(file.split("/")[-2:]), title=file, colspan=2)


def _with_context(places: Iterable[Line]) -> dict[str, set[int]]:
    files: defaultdict[str, set[int]] = defaultdict(set)
    for file, line in places:
        last = max(len(source.lines(file)), line)
        files[file].update({line}, range(max(line - _CONTEXT_LINES, 1), min(line + _CONTEXT_LINES, last) + 1))
    return files


def _row(place: Line, listed: set[int], cells: Content = "", badges: Content = "", styles: Sequence[str] = ()) -> Html:
    line = place[1]
    classes = " ".join([*styles, *["gap"] * (line - 1 not in listed)]) or None
    code = tag("td", source.line(*place), badges, class_="code")
    return tag("tr", cells, tag("td", str(line)), code, data_site=sites.site_of(*place), class_=classes)


def _cells(launch: LaunchRecord, values: Sequence[float]) -> list[Html]:
    return [
        tag("td", f"{value:,.0f}" if value else "", style=f"--share:{value / max(launch.cycles, 1):.0%}")
        for value in values
    ]


def _aside(launch: LaunchRecord, values: Sequence[float], *words: Content) -> Html:
    return tag("tr", _cells(launch, values), tag("td"), tag("td", tag("div", words), class_="code"), class_="caller")


def _callers(launch: LaunchRecord, shares: dict[Line, list[float]], links: Links) -> Iterator[Html]:
    """A row for each caller of a line that has several."""
    if len(shares) > 1:
        for caller, values in list(shares.items())[:_MOST_CALLERS]:
            yield _aside(launch, values, "from ", links.to(Frame(*caller, "")))
    if len(shares) > _MOST_CALLERS:
        yield _aside(launch, [0, 0, 0], f"and {counted(len(shares) - _MOST_CALLERS, 'more caller')}")
