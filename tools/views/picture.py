"""A timeline as an SVG picture: for `--svg`, the docs and notebooks."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Final

import numpy as np

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.hardware.architecture import PIPE_NAMES, PIPES, S
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.trace import WORK, BlockTrace
from ascemu.tools.analysis.spans import covered, spans
from ascemu.tools.record import LaunchRecord, RunRecord, label
from ascemu.tools.text import counted, markup
from ascemu.tools.views import summary, timeline

__all__ = ["draw"]

COLOURS: Final = {
    "S": "#7a8699",
    "MTE2": "#2f7ed8",
    "MTE1": "#17a2b8",
    "M": "#d9730d",
    "FIX": "#c2418f",
    "V": "#2e9e5b",
    "MTE3": "#8659d1",
}
_ROLES: Final = {
    "S": "scalar",
    "MTE2": "load",
    "MTE1": "to L0",
    "M": "cube",
    "FIX": "from L0C",
    "V": "vector",
    "MTE3": "store",
}
_WIDTH, _LEFT, _RIGHT, _TOP, _LANE, _BAR = 900, 130, 60, 40, 28, 20
_MOST_BARS: Final = 400  # in a lane; more are drawn as shades


def write(run: RunRecord, path: Path) -> None:
    path.write_text(draw(summary.featured(run)) if run.launches else _document(_TOP, "no kernel ran", []), "utf-8")


def draw(launch: LaunchRecord, cycles: int | None = None) -> str:
    """The block that ends last on each kind of core, from the launch's start, for some cycles or until its end."""
    span = max(cycles or launch.cycles, 1)
    blocks = timeline.last_blocks(launch.trace)
    lanes = [(block, pipe) for block in blocks for pipe in PIPES[block.kind]]
    bottom = _TOP + len(lanes) * _LANE
    parts = list(_axis(span, bottom))
    for number, (block, pipe) in enumerate(lanes):
        y, name = _TOP + number * _LANE, PIPE_NAMES[pipe]
        busy = block.busy_cycles(launch.chip.issue_cycles)[pipe] / max(block.end - block.start, 1)
        parts += [
            _text(10, y + 14, block.core if pipe == S else "", 'fill="#667"'),
            _text(_LEFT - 8, y + 14, f"{name} {_ROLES[name]}", 'text-anchor="end"'),
            _text(_WIDTH - 12, y + 14, f"{busy:.0%}", 'text-anchor="end"'),
            f'<g fill="{COLOURS[name]}">',
            *_lane(launch, block, pipe, span, y),
            "</g>",
        ]
    parts.append(_text(_WIDTH - 12, _TOP - 6, "busy", 'text-anchor="end" fill="#667"'))
    title = (
        f"{launch.kernel} on {launch.chip.name}: {counted(launch.block_dim, 'block')}, "
        f"{launch.cycles:,} cycles, {launch.task_us:,.2f} µs with the launch"
    )
    return _document(bottom + 28, title + (f" (the first {span:,} cycles)" if span < launch.cycles else ""), parts)


def _document(height: int, title: str, parts: Sequence[str]) -> str:
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" role="img" '
            f'viewBox="0 0 {_WIDTH} {height}" '
            'font-family="sans-serif" font-size="12" fill="#223" style="max-width:100%;height:auto">',
            f"<title>{markup(title)}</title>",
            f'<rect width="{_WIDTH}" height="{height}" rx="6" fill="#fff"/>',
            _text(10, 22, title, 'font-size="14" font-weight="bold"'),
            *parts,
            "</svg>\n",
        ]
    )


def _text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{markup(words)}</text>'


def _axis(span: int, bottom: int) -> Iterator[str]:
    unit = 10 ** math.floor(math.log10(span))
    step = max(next(unit * factor // 10 for factor in (2, 5, 10, 20) if span <= unit * factor * 0.8), 1)
    for cycle in range(0, span + 1, step):
        x = _LEFT + cycle / span * (_WIDTH - _LEFT - _RIGHT)
        yield f'<path d="M{x:.1f} {_TOP - 4}V{bottom}" stroke="#e3e6ec"/>'
        yield _text(x, bottom + 15, f"{cycle:,}", 'text-anchor="middle" fill="#667"')
    yield _text(_LEFT - 20, bottom + 15, "cycles", 'text-anchor="end" fill="#667"')


def _lane(launch: LaunchRecord, block: BlockTrace, pipe: int, span: int, y: int) -> Iterator[str]:
    bars, origin, columns = spans(block), launch.trace.start, _WIDTH - _LEFT - _RIGHT
    work = (bars.pipes == pipe) & (bars.kinds == WORK)
    rows = np.flatnonzero((bars.pipes == pipe) & (bars.ends > bars.starts) & (bars.starts < origin + span))
    edges = np.linspace(origin, origin + span, columns + 1)
    if pipe == S:
        issued = block.rows["issue"][~work]
        yield from _shades(covered(issued - launch.chip.issue_cycles, issued, edges), y)
    if len(rows) > _MOST_BARS:
        yield from _shades(covered(bars.starts[work], bars.ends[work], edges), y)
        return
    for row in rows.tolist():
        left, right = (_LEFT + min(edge[row] - origin, span) / span * columns for edge in (bars.starts, bars.ends))
        name, site = label(block.operations[int(block.rows["code"][row])]), sites.location(int(block.rows["site"][row]))
        tip = f"<title>{markup(f'{name} at {site.with_callers}: {site.text}')}</title>"
        if work[row]:
            width = max(right - left - 0.7, 0.5)
            yield f'<rect x="{left:.1f}" y="{y}" width="{width:.1f}" height="{_BAR}" rx="1.5">{tip}</rect>'
            if width > 7 * len(name) + 6:
                yield _text(left + 4, y + 14, name, 'fill="#fff" font-size="11" pointer-events="none"')
        else:
            line = f"M{left:.1f} {y + _BAR / 2}H{right:.1f}"
            yield f'<path d="{line}" stroke="#b4bac6" stroke-width="2" stroke-dasharray="2 3">{tip}</path>'


def _shades(shares: Array, y: int) -> Iterator[str]:
    levels = np.ceil(np.round(shares, 6) * 5).astype(int)
    edges = np.flatnonzero(np.diff(levels, prepend=-1, append=-1)).tolist()
    for left, right in pairwise(edges):
        if levels[left]:
            size = f'width="{right - left}" height="{_BAR}"'
            yield f'<rect x="{_LEFT + left}" y="{y}" {size} opacity="{levels[left] / 5}"/>'
