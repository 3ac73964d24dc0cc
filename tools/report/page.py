"""Putting the page together."""

import base64
import hashlib
import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Final

from ascemu.tools.record import PIPE_ORDER, LaunchRecord, RunRecord
from ascemu.tools.report import panel, source, verdict
from ascemu.tools.report.data import Timeline
from ascemu.tools.report.links import Links
from ascemu.tools.report.markup import Content, Html, joined, launch_button, sentence, table, tag
from ascemu.tools.report.roofline import roofline
from ascemu.tools.views import summary

_MOST_LAUNCHES: Final = 500
_MOST_FINDINGS: Final = 200
_SCRIPTS: Final = ("rows.js", "lanes.js", "drawing.js", "detail.js", "controls.js")
_HELP: Final = (
    "Click a bar, or select one with the arrow keys. Enter goes between a wait and its set. "
    "Zoom with + and − or Ctrl and the wheel. Pan by dragging or with A and D. F unfolds."
)
_NO_PANEL: Final = (
    f"To keep the page light, only up to {panel.MOST_PANELS} launches have their lines, advice and memories here, and "
    "fewer if they are long. This is not one of them. Its bars on the timeline still lead to their lines."
)


def write(run: RunRecord, path: Path) -> None:
    findings, links = run.findings[:_MOST_FINDINGS], Links()
    numbers = {launch: number for number, launch in enumerate(run.launches)}
    panels = {launch: panel.LaunchPanel(run, launch, numbers[launch]) for launch in panel.chosen(run, findings)}
    featured = next(iter(panels), None)
    lanes = Timeline(run, findings, panels, links)
    opening = [
        verdict.headline(run),
        verdict.ending(run, links),
        verdict.finding_cards(run, findings, panels, links),
        [one.glance() for one in panels.values()] if verdict.is_sound(run) else "",
    ]
    body: list[Content] = [tag("section", opening, id="verdict")]
    if panels:
        body += [
            tag("section", _launches(run, panels), class_="launches"),
            _timeline(lanes.left_out),
            tag("p", " ".join(map(sentence, summary.caveats(list(panels)))), class_="quiet"),
            [one.body([each for each in findings if run.launch_of(each) is launch]) for launch, one in panels.items()],
            tag("section", tag("h2"), tag("p", _NO_PANEL), id="no-panel", hidden=""),
        ]
    studied = sorted((launch for launch, one in panels.items() if one.study), key=numbers.__getitem__)
    for name, chip in {launch.chip.name: launch.chip for launch in studied}.items():
        body.append(roofline(chip, {numbers[launch]: launch for launch in studied if launch.chip.name == name}))
    if links.lines:
        listing = tag("div", source.plain_listing(links), class_="listing", tabindex=0)
        body.append(tag("section", tag("h2", "The host's lines, and others"), listing, id="other-lines"))
    data = json.dumps(lanes.document(featured), separators=(",", ":"), default=int)
    path.write_text(_document(run.program, joined(body), data), "utf-8")


def _document(title: str, body: Html, data: str) -> str:
    """The policy lets only the page's own script run, and lets nothing be fetched."""
    style, *parts = (Path(__file__).with_name(name).read_text("utf-8") for name in ("page.css", *_SCRIPTS))
    script = "\n".join(['"use strict";', *parts])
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


def _launches(run: RunRecord, with_panels: Collection[LaunchRecord]) -> Iterator[Html]:
    listed = {n: launch for n, launch in enumerate(run.launches) if n < _MOST_LAUNCHES or launch in with_panels}
    pipes = [pipe for pipe in PIPE_ORDER if any(pipe in launch.busy_cycles for launch in listed.values())]
    rows: list[list[Content]] = []
    for number, launch in listed.items():
        state = " (hangs)" if launch.trace.hangs else " (stopped)" * launch.failed
        busy = launch.busy_cycles
        rows.append(
            [
                launch_button(number, f"{number}: {launch.kernel}{state}"),
                str(launch.device),
                str(launch.stream),
                f"{launch.dispatched / launch.chip.mhz:,.2f}",
                *(f"{size:,}" for size in (launch.block_dim, launch.instructions, launch.cycles)),
                *(f"{us:,.2f}" for us in (launch.cycles / launch.chip.mhz, launch.overhead_us, launch.task_us)),
                *(f"{busy[pipe] / max(launch.cycles, 1):.0%}" if pipe in busy else "" for pipe in pipes),
                launch.limiting_pipe or "",
            ]
        )
    sizes = "blocks", "instructions", "cycles", "kernel µs", "overhead µs", "task µs"
    yield table(["launch", "device", "stream", "start µs", *sizes, *pipes, "limited by"], rows)
    if len(run.launches) > len(listed):
        yield tag("p", f"and {len(run.launches) - len(listed):,} more, which are on the timeline of the whole run")


def _timeline(left_out: int) -> Html:
    buttons = {"zoom-launch": "Launch", "zoom-run": "Whole run", "zoom-in": "Zoom in", "zoom-out": "Zoom out"}
    switches: dict[str, Content] = {
        "fold": "Fold like cores",
        "arrows": "Flags",
        "critical": ["Critical path", tag("i", class_="swatch critical")],
    }
    key = [tag("span", tag("i", class_=f"swatch {kind}"), kind) for kind in ("launch", "upload", "download", "copy")]
    canvas = tag(
        "canvas", id="canvas", tabindex=0, role="application", aria_label="timeline", aria_describedby="detail"
    )
    return tag(
        "section",
        tag(
            "div",
            tag("h2", "Timeline"),
            (tag("button", label, id=name) for name, label in buttons.items()),
            (
                tag("label", Html(f'<input type="checkbox" id="{name}" autocomplete="off" checked>'), label)
                for name, label in switches.items()
            ),
            tag("span", key, class_="legend quiet"),
            class_="toolbar",
        ),
        tag("div", canvas, tag("div", id="filler"), id="lanes"),
        tag("div", id="detail", aria_live="polite", data_help=_HELP),
        tag("p", f"{left_out:,} instructions are left out, to keep the page light.", class_="quiet")
        if left_out
        else "",
        id="timeline",
    )
