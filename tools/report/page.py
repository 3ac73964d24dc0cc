"""Putting the page together."""

import base64
import hashlib
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Final

from ascemu.emulator import sites
from ascemu.emulator.findings import Finding
from ascemu.emulator.stacks import Frame, Site, distinct_stacks
from ascemu.tools.advice import Study, advise
from ascemu.tools.record import PIPE_ORDER, LaunchRecord, Run
from ascemu.tools.report import charts, source
from ascemu.tools.report.data import Timeline
from ascemu.tools.report.markup import Content, Html, joined, table, tag
from ascemu.tools.text import counted
from ascemu.tools.views import advice as words
from ascemu.tools.views import summary, timeline

_MOST_KERNELS: Final = 12
_MOST_LAUNCHES: Final = 500
_MOST_FINDINGS: Final = 200
_HELP: Final = "Drag to pan. Ctrl and the wheel, or + and -, zoom. Click a bar for its line."


def write(run: Run, path: Path) -> None:
    featured = [summary.featured(run)] if run.launches else []
    others = [launch for launch in run.longest_of_each_kernel if launch.kernel != featured[0].kernel]
    shown = (featured + others)[:_MOST_KERNELS]
    studies = {launch: Study(launch) for launch in shown if launch.is_whole}
    findings = run.findings[:_MOST_FINDINGS]
    lanes = Timeline(run, studies)
    views = {launch.kernel: number for number, launch in enumerate(shown)}
    body: list[Content] = [
        tag("h1", run.program),
        tag("p", f"{run.chip.name} · {counted(len(run.launches), 'launch')} · {summary.verdict(run)}", class_="quiet"),
        _findings(findings, len(run.findings)),
    ]
    if shown:
        body += [
            tag("section", _launches(run, featured[0], views), class_="launches"),
            [tag("p", line, class_="quiet") for line in summary.caveats(shown)],
            _timeline(lanes.left_out),
            [_kernel(run, launch, studies.get(launch), findings, views[launch.kernel]) for launch in shown],
            tag(
                "section",
                tag("h2", "Roofline"),
                charts.roofline(run.chip, [one for one in studies if one.chip.name == run.chip.name]),
            ),
        ]
    path.write_text(_document(run.program, joined(body), json.dumps(lanes.document(findings))), "utf-8")


def _document(title: str, body: Html, data: str) -> str:
    """The policy lets only the page's own script run, and lets nothing be fetched."""
    style, script = (Path(__file__).with_name(name).read_text("utf-8") for name in ("page.css", "timeline.js"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    data = data.replace("<", "\\u003c")
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        f"{tag('title', f'ascemu: {title}')}<style>{style}</style></head>\n<body>{body}\n"
        f'<script id="data" type="application/json">{data}</script>\n<script>{script}</script></body></html>\n'
    )


def _place(site: Site) -> Html:
    """A site's line, and under it the library's lines and the callers."""
    return tag(
        "div",
        _line(site.frame),
        (tag("div", "inside ", _line(frame), class_="call") for frame in site.within[::-1]),
        (tag("div", "called from ", _line(frame), class_="call") for frame in site.callers),
    )


def _line(frame: Frame) -> Content:
    return [tag("a", str(frame), data_go=sites.site_of(*frame.place), title=frame.title), " ", tag("code", frame.text)]


def _findings(findings: Sequence[Finding], total: int) -> Content:
    cards = [
        tag(
            "div",
            tag("span", f"{finding.severity}: {finding.kind}", class_=f"badge {finding.severity}"),
            f" {finding.count:,} times " if finding.count > 1 else " ",
            tag("button", "Show on the timeline", data_finding=number),
            (tag("p", line) for line in finding.message.split("\n")),
            map(_place, distinct_stacks(finding.sites)),
            tag("p", tag("b", "Repair: "), finding.repair) if finding.repair else "",
            class_="card",
        )
        for number, finding in enumerate(findings)
    ]
    rest = tag("p", f"and {total - len(findings):,} more, which --json lists") if total > len(findings) else ""
    return tag("section", tag("h2", "Findings"), tag("div", cards, rest, class_="findings")) if cards else ""


def _launches(run: Run, featured: LaunchRecord, views: dict[str, int]) -> Iterator[Html]:
    launches = run.launches[:_MOST_LAUNCHES]
    launches += [featured] * (featured not in launches)
    pipes = [pipe for pipe in PIPE_ORDER if any(pipe in launch.busy_cycles for launch in launches)]
    rows = []
    for launch in launches:
        core = max(launch.trace.blocks[::-1], key=lambda block: block.end).core
        button = tag(
            "button",
            launch.kernel + " (stopped)" * launch.failed,
            data_launch=json.dumps(
                [launch.device, launch.trace.start, launch.trace.end, views.get(launch.kernel), core]
            ),
            id="featured" if launch is featured else None,
        )
        busy = launch.busy_cycles
        shares = [f"{busy[pipe] / max(launch.cycles, 1):.0%}" if pipe in busy else "" for pipe in pipes]
        sizes = launch.stream, launch.block_dim, launch.instructions, launch.cycles
        rows.append(
            [button, *(f"{size:,}" for size in sizes), f"{launch.task_us:,.2f}", *shares, launch.limiting_pipe or ""]
        )
    yield table(["kernel", "stream", "blocks", "instructions", "cycles", "task µs", *pipes, "limited by"], rows)
    if len(run.launches) > len(launches):
        yield tag("p", f"and {len(run.launches) - len(launches):,} more, which are on the timeline")


def _timeline(left_out: int) -> Html:
    buttons = {"zoom-in": "Zoom in", "zoom-out": "Zoom out", "zoom-launch": "Launch", "zoom-run": "Whole run"}
    switches = {"arrows": "Flags", "critical": "Critical path"}
    return tag(
        "section",
        tag(
            "div",
            tag("h2", "Timeline"),
            (tag("button", label, id=name) for name, label in buttons.items()),
            (
                tag("label", Html(f'<input type="checkbox" id="{name}" checked>'), label)
                for name, label in switches.items()
            ),
            tag("span", _HELP, class_="quiet"),
            class_="toolbar",
        ),
        tag("div", tag("canvas", id="canvas", tabindex=0, aria_label="timeline"), tag("div", id="filler"), id="lanes"),
        tag("div", "Nothing is selected.", id="detail", aria_live="polite"),
        tag("p", f"{left_out:,} instructions are left out, to keep the page light.", class_="quiet")
        if left_out
        else "",
        id="timeline",
    )


def _kernel(run: Run, launch: LaunchRecord, study: Study | None, findings: Sequence[Finding], number: int) -> Html:
    own = [finding for finding in findings if (first := run.launch_of(finding)) and first.kernel == launch.kernel]
    facts: list[Content] = [tag("h2", f"Speed of {launch.kernel}")]
    if study is None:
        facts.append(tag("p", "It left no whole trace, so it has no critical path and no advice."))
    else:
        advice = run.advice[launch] if launch in run.advice else advise(study)
        facts += [
            tag(
                "div",
                tag("span", one.kind, class_="badge advice"),
                tag("b", f" {words.saving(study, one)}"),
                tag("p", f"{one.message}."),
                ([_place(site), tag("p", change, class_="change")] for site, change in one.lines),
                class_="card",
            )
            for one in advice
        ] or [tag("p", "No advice: none of the changes that the emulator knows would save 2% of the task.")]
        facts += [tag("h3", "Critical path"), table(words.PATH_COLUMNS, words.path_rows(study), left=3)]
        if stalls := words.stall_rows(study):
            facts += [tag("h3", f"Waits on {study.block.core}"), table(words.STALL_COLUMNS, stalls, left=3)]
    listing = tag("div", source.listing(launch, study, own), class_="listing")
    maps = [charts.memory_maps(launch.chip, block) for block in timeline.last_blocks(launch.trace)]
    code = tag("div", tag("h2", "Cycles by line"), listing, maps)
    return tag("section", code, tag("div", facts), class_="columns", data_view=number)
