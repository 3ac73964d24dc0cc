"""What the page opens with: how the run ended, and what was found."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Final

from ascemu.emulator.diagnostics.findings import ERROR, NOTE, WARNING, Finding
from ascemu.emulator.diagnostics.stacks import distinct_stacks
from ascemu.tools.process.status import CLEAN, INTERRUPTED, NOT_EMULATED
from ascemu.tools.record import Failure, LaunchRecord, RunRecord
from ascemu.tools.report.links import Links
from ascemu.tools.report.markup import Content, Html, sentence, tag
from ascemu.tools.report.panel import LaunchPanel
from ascemu.tools.text import counted
from ascemu.tools.views import summary

_IN_VIEW: Final = 4  # findings; the others are one click away
_ENDINGS: Final = {
    NOT_EMULATED: "The program uses something that is not emulated",
    INTERRUPTED: "The run was interrupted",
}
_NO_VALUES: Final = "Timing only: values were not computed, so nothing here says that they are right."


def is_sound(run: RunRecord) -> bool:
    return run.status == CLEAN and all(finding.severity != ERROR for finding in run.findings)


def headline(run: RunRecord) -> Html:
    found, severities = summary.verdict(run), {finding.severity for finding in run.findings}
    words = found.capitalize()
    if run.status != CLEAN:
        words = _ENDINGS.get(run.status, "The program failed") + f", with {found}" * bool(run.findings)
    style = ERROR if not is_sound(run) else WARNING if WARNING in severities else "clean"
    total_us = sum(launch.task_us for launch in run.launches)
    launches = f"{counted(len(run.launches), 'launch')}, {total_us:,.2f} µs" if run.launches else "no kernel ran"
    chips = ", ".join(dict.fromkeys(launch.chip.name for launch in run.launches)) or run.chip.name
    return tag(
        "header",
        tag("h1", words, class_=style),
        tag("p", tag("b", run.program), f" · {chips} · {launches}", class_="quiet"),
    )


def ending(run: RunRecord, links: Links) -> Iterator[Html]:
    """Why the program failed, and whatever else limits what the page can say."""
    for number, failure in enumerate(run.failures):
        yield _failure(failure, links, is_first=not number)
    for remark in run.remarks:
        yield tag("p", sentence(remark), class_="card remark")
    if not all(launch.has_values for launch in run.launches):
        yield tag("p", _NO_VALUES, class_="card remark")


def _failure(failure: Failure, links: Links, is_first: bool) -> Html:
    printed = tag("pre", (tag("div", line or " ") for line in failure.text.split("\n")), tabindex=0)
    return tag(
        "div",
        tag("p", tag("b", failure.title), class_="clamped"),
        links.stack(failure.site) if failure.site else "",
        tag(
            "details", tag("summary", "As it was printed"), printed, open="" if is_first and not failure.site else None
        ),
        class_="card failure",
    )


def finding_cards(
    run: RunRecord, findings: Sequence[Finding], panels: Mapping[LaunchRecord, LaunchPanel], links: Links
) -> Content:
    """The first is open, unless it is a note. A finding's links lead into its launch's panel, if that has one."""
    cards = []
    for number, finding in enumerate(findings):
        launch = run.launch_of(finding)
        panel = panels.get(launch) if launch else None
        is_open = not number and finding.severity != NOTE
        cards.append(_finding(finding, number, launch, panel, panel.links if panel else links, is_open))
    more, unlisted = len(run.findings) - _IN_VIEW, len(run.findings) - len(findings)
    if more <= 0:
        return cards
    rest = cards[_IN_VIEW:], tag("p", f"and {unlisted:,} more, which --json lists") if unlisted else ""
    return [cards[:_IN_VIEW], tag("details", tag("summary", counted(more, "more finding")), rest)]


def _finding(
    finding: Finding, number: int, launch: LaunchRecord | None, panel: LaunchPanel | None, links: Links, is_open: bool
) -> Html:
    return tag(
        "details",
        tag(
            "summary",
            tag("span", f"{finding.severity}: {finding.kind}", class_=f"badge {finding.severity}"),
            f" {finding.count:,} times " if finding.count > 1 else " ",
            tag("span", f"in {launch.kernel}: " if launch else "", class_="quiet"),
            tag("span", " ".join(finding.message.split()), class_="gist"),
        ),
        (tag("p", line, class_="message") for line in finding.message.split("\n")),
        map(links.stack, distinct_stacks(finding.sites)),
        tag("p", tag("b", "Repair: "), finding.repair) if finding.repair else "",
        tag("button", "Show on the timeline", data_finding=number) if launch else "",
        class_="card finding",
        open="" if is_open else None,
        data_owner=panel.number if panel else None,
    )
