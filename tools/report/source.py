"""The source of a launch, with each line's cycles and findings."""

import linecache
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Final

import numpy as np

from ascemu.emulator import sites
from ascemu.emulator.findings import Finding
from ascemu.emulator.sites import Site
from ascemu.emulator.trace import WORK
from ascemu.tools.advice import Study
from ascemu.tools.record import LaunchRecord
from ascemu.tools.report.markup import Html, tag
from ascemu.tools.spans import spans

_CONTEXT_LINES: Final = 4
_COLUMNS: Final = {
    "busy": "cycles that the line's work was in flight, as a mean over the blocks that ran it",
    "waiting": "cycles that pipes stood idle at the line, as a mean over the blocks that ran it",
    "critical": "cycles of the critical path",
}


def cycles_by_line(launch: LaunchRecord, study: Study | None) -> dict[Site, list[float]]:
    """The value of each of _COLUMNS."""
    totals: defaultdict[int, list[float]] = defaultdict(lambda: [0.0] * 3)
    blocks: Counter[int] = Counter()
    for block in filter(len, launch.trace):
        bars = spans(block)
        places, inverse = np.unique(block.rows["site"], return_inverse=True)
        blocks.update(places.tolist())
        for column, chosen in enumerate((bars.kinds == WORK, bars.kinds != WORK)):
            sums = np.bincount(inverse, (bars.ends - bars.starts) * chosen)
            for site, cycles in zip(places.tolist(), sums.tolist(), strict=True):
                totals[site][column] += cycles
    for link in study.path if study else ():
        totals[link.site][2] += link.end - link.start
    return {
        sites.location(site): [busy / blocks[site], waiting / blocks[site], critical]
        for site, (busy, waiting, critical) in totals.items()
        if site
    }


def listing(launch: LaunchRecord, study: Study | None, findings: Sequence[Finding]) -> Iterator[Html]:
    """Each file's lines that ran, with a few around them."""
    cycles = cycles_by_line(launch, study)
    found: defaultdict[Site, list[Finding]] = defaultdict(list)
    for finding in findings:
        for site in set(finding.sites):
            found[site].append(finding)
    files: defaultdict[str, set[int]] = defaultdict(set)
    for file, line in [*cycles, *(site for finding in findings for site in finding.sites), launch.site]:
        last = max(len(linecache.getlines(file)), line)
        files[file].update(range(max(line - _CONTEXT_LINES, 1), min(line + _CONTEXT_LINES, last) + 1))
    for file, lines in files.items():
        rows = [tag("tr", (tag("th", name, title=tip) for name, tip in _COLUMNS.items()), tag("th", file, colspan=2))]
        for line in sorted(lines):
            site = Site(file, line)
            shown = [
                tag("td", f"{value:,.0f}" if value else "", style=f"--share:{value / max(launch.cycles, 1):.0%}")
                for value in cycles.get(site, [0.0] * 3)
            ]
            marks = [tag("span", one.kind, class_=f"badge {one.severity}", title=one.message) for one in found[site]]
            code = tag("td", linecache.getline(file, line).rstrip(), marks, class_="code")
            gap = "gap" if len(rows) > 1 and line - 1 not in lines else None
            rows.append(tag("tr", shown, tag("td", str(line)), code, data_site=sites.site_of(file, line), class_=gap))
        yield tag("table", rows, class_="source")
