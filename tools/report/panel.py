"""What the page says of one launch: its speed at a glance, its lines, its advice and its memories."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Final

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.findings import Finding
from ascemu.emulator.hardware.architecture import PIPE_NAMES
from ascemu.tools.advice import Advice, Study, advise
from ascemu.tools.analysis.critical_path import FLAG, ISSUE, stalls
from ascemu.tools.record import LaunchRecord, RunRecord
from ascemu.tools.report import memory, source
from ascemu.tools.report.links import Links
from ascemu.tools.report.markup import Content, Html, table, tag
from ascemu.tools.views import advice as words
from ascemu.tools.views import summary, timeline

#: So many launches get a panel whatever their length. Others do while the two limits after it allow.
_SURE_PANELS: Final = 12
MOST_PANELS: Final = 48
_MOST_FURTHER_INSTRUCTIONS: Final = 100_000
_MOST_ROWS: Final = 8

_NO_ADVICE: Final = "None of the changes that the emulator knows would save 2% of the task."
_LISTING: Final = (
    "Busy and waiting are means over the blocks that ran the line. Pipes work at the same time, so only the critical "
    "column adds up to the launch's cycles. Figures in italics include all that the line calls."
)
_PATH: Final = (
    "A line's cycles are its work, and the time to issue it, bookkeeping included, and for its flags to arrive. "
    "The listing shows that sum; --advice gives the work alone, and issue and flags in rows of their own."
)


def chosen(run: RunRecord, findings: Sequence[Finding]) -> list[LaunchRecord]:
    """The launches that get a panel: the featured one, each kernel's longest, those of findings, then the longest."""
    if not run.launches:
        return []
    faulty = [launch for finding in findings if (launch := run.launch_of(finding))]
    sure = list(dict.fromkeys([summary.featured(run), *run.longest_of_each_kernel]))[:_SURE_PANELS]
    launches, room = dict.fromkeys(sure), _MOST_FURTHER_INSTRUCTIONS
    for launch in [*faulty, *run.longest_of_each_kernel, *sorted(run.launches, key=lambda one: -one.cycles)]:
        if len(launches) < MOST_PANELS and launch not in launches and launch.instructions <= room:
            launches[launch] = None
            room -= launch.instructions
    return list(launches)


class LaunchPanel:
    """`body` comes last, because its listing must hold every line that `links` has led to."""

    def __init__(self, run: RunRecord, launch: LaunchRecord, number: int) -> None:
        self.launch, self.number = launch, number
        self.links = Links()
        self.study = Study(launch) if launch.is_whole else None
        self._cycles = source.Cycles(launch, self.study)
        self._advice: list[Advice] = []
        if self.study:
            self._advice = run.advice[launch] if launch in run.advice else advise(self.study)
        self._title = f"launch {number}, {launch.kernel}"

    def glance(self) -> Content:
        """The limiting pipe, the costliest line and the first change."""
        if self.study is None:
            return ""
        tiles = self._limiting_pipe(), self._costliest_line(), self._first_change(self.study)
        return tag("div", tiles, class_="tiles", data_view=self.number, hidden="")

    def _limiting_pipe(self) -> Html:
        launch, pipe = self.launch, self.launch.limiting_pipe
        heading = f"Limiting pipe of {self._title}"
        if pipe is None:
            return _tile(heading, "None", tag("p", "No pipe did any work."))
        shares = {name: cycles / launch.cycles for name, cycles in launch.busy_cycles.items()}
        bars = [
            [
                tag("span", name),
                tag("span", tag("i", style=f"width:{share:.1%};background:var(--{name})"), class_="meter"),
                tag("span", f"{share:.0%}", class_="number"),
            ]
            for name, share in shares.items()
        ]
        scalar = tag("p", "This includes issuing, which has no bars.", class_="quiet") if pipe == "S" else ""
        return _tile(heading, f"{pipe}, busy {shares[pipe]:.0%} of the time", tag("div", bars, class_="meters"), scalar)

    def _costliest_line(self) -> Html:
        if not self._cycles.own:
            return _tile("Costliest line", "None")
        ((line, cycles),) = self._cycles.own.most_common(1)
        frame, listed = self._cycles.leading[line], self._cycles.of(line)[2]
        share = f"{cycles:,} of the {self.launch.cycles:,} cycles of the critical path"
        share += f", or {listed:,.0f} with the lines that it calls" * (listed != cycles)
        return _tile(
            "Costliest line",
            [tag("span", self.links.to(frame), data_costliest=""), f", {cycles / self.launch.cycles:.0%}"],
            tag("p", tag("code", frame.text), class_="clamped"),
            tag("p", share + (f". It is charged with {source.CLEAN_UP}" if line in self._cycles.cleaning else ".")),
        )

    def _first_change(self, study: Study) -> Html:
        if not self._advice:
            return _tile("First change", "No advice", tag("p", _NO_ADVICE))
        first = self._advice[0]
        return _tile(
            "First change",
            [tag("span", first.kind, class_="badge advice"), f" {words.saving(study, first)}"],
            tag("p", f"{first.message}.", class_="clamped"),
            [tag("p", self.links.to(site.frame), f": {change}", class_="clamped") for site, change in first.lines[:2]],
            tag("p", f"and {len(first.lines) - 2} more, below", class_="quiet") if len(first.lines) > 2 else "",
        )

    def body(self, findings: Sequence[Finding]) -> Html:
        launch, study = self.launch, self.study
        facts: list[Content] = [tag("h2", f"Advice for {self._title}")]
        if study is None:
            facts.append(tag("p", "It left no whole trace, so it has no critical path and no advice."))
        else:
            facts += [self._card(study, one) for one in self._advice] or [tag("p", _NO_ADVICE)]
            facts += [*self._path(study), *self._waits(study)]
        maps = [list(memory.maps(launch.chip, block, self.links)) for block in timeline.last_blocks(launch.trace)]
        listing = tag("div", source.listing(launch, self._cycles, findings, self.links), class_="listing", tabindex=0)
        code = tag(
            "div", tag("h2", f"Cycles by line of {self._title}"), listing, tag("p", _LISTING, class_="quiet"), maps
        )
        return tag("section", code, tag("div", facts), class_="columns", data_view=self.number, hidden="")

    def _card(self, study: Study, advice: Advice) -> Html:
        return tag(
            "div",
            tag("span", advice.kind, class_="badge advice"),
            tag("b", f" {words.saving(study, advice)}"),
            tag("p", f"{advice.message}."),
            ([self.links.stack(site), tag("p", change, class_="change")] for site, change in advice.lines),
            class_="card",
        )

    def _path(self, study: Study) -> Iterator[Html]:
        stacks: dict[str, sites.Site] = {}  # one for each of the user's lines and its callers
        spent: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for link in study.path:
            site = sites.location(link.site)
            stacks.setdefault(key := site.with_callers, site)
            what = "" if link.what in (ISSUE, FLAG) else f"{link.what} on {PIPE_NAMES[link.pipe]}"
            spent[key][what] += link.end - link.start
        rows: list[list[Content]] = []
        rest = total = self.launch.cycles
        for key in sorted(spent, key=lambda key: -spent[key].total())[:_MOST_ROWS]:
            cycles, between = spent[key].total(), spent[key].pop("", 0)
            most = "".join(what for what, _ in spent[key].most_common(1)) + ", and more" * (len(spent[key]) > 1)
            figures = (f"{figure:,}" for figure in (cycles - between, between, cycles))
            rows.append([self.links.route(stacks[key]), most, *figures, f"{cycles / total:.0%}"])
            rest -= cycles
        rows += [["all else", "", "", "", f"{rest:,}", f"{rest / total:.0%}"]] * bool(rest)
        yield tag("h3", "Critical path")
        yield table(["line", "spent on", "work", "issue, flags", "cycles", "share"], rows, left=2)
        yield tag("p", _PATH, class_="quiet")

    def _waits(self, study: Study) -> Iterator[Html]:
        block = study.block
        length = max(block.end - block.start, 1)
        rows: list[list[Content]] = [
            [
                self.links.route(sites.location(stall.site)),
                stall.pipe,
                stall.cause,
                f"{cycles:,}",
                f"{cycles / length:.0%}",
            ]
            for stall, cycles in stalls(block).most_common(_MOST_ROWS)
        ]
        if rows:
            yield tag("h3", f"Waits of block {block.block_idx} on {block.core}")
            yield table(["line", "pipe", "waited for", "cycles", "share"], rows, left=3)
            yield tag(
                "p", "These are one block's and one pipe's. The listing has the mean of all blocks.", class_="quiet"
            )


def _tile(heading: str, answer: Content, *details: Content) -> Html:
    return tag("div", tag("h2", heading), tag("p", answer, class_="answer"), details, class_="card tile")
