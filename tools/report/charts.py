"""The page's two charts: a map of a core's memories, and the roofline."""

import math
from collections.abc import Iterator, Sequence
from typing import Final

from ascemu.emulator import sites
from ascemu.emulator.architecture import SPACE_NAMES, SPACES, M
from ascemu.emulator.chip import Chip
from ascemu.emulator.trace import BlockTrace
from ascemu.tools.analysis import traffic
from ascemu.tools.record import LaunchRecord
from ascemu.tools.report.markup import Html, table, tag
from ascemu.tools.views.picture import COLOURS

_MOST_BUFFERS: Final = 64
_PALETTE: Final = list(COLOURS.values())[1:]
_REPEAT_BYTES: Final = 256
_CUBE_FLOPS: Final = 2 * 16**3  # a cycle, in float16
_WIDTH, _HEIGHT, _LEFT, _BOTTOM = 640, 330, 56, 290
_DECADES_ACROSS, _DECADES_UP = (-3, 4), (-4, 3)


def memory_maps(chip: Chip, block: BlockTrace) -> Iterator[Html]:
    for space in SPACES[block.kind]:
        buffers = sorted((start, end, site) for (at, start, end), site in block.buffers.items() if at == space)
        if not buffers:
            continue
        size, used = chip.capacity(space), max(end for _, end, _ in buffers)
        lines = {site: _PALETTE[n % len(_PALETTE)] for n, site in enumerate(dict.fromkeys(one[2] for one in buffers))}
        boxes = [
            tag(
                "span",
                title=f"bytes {start:,} to {end:,}: {sites.location(site).text}",
                data_go=sites.site_of(*sites.location(site)),
                style=f"left:{start / size:.3%};width:{(end - start) / size:.3%};background:{lines[site]}",
            )
            for start, end, site in buffers[: 8 * _MOST_BUFFERS]
        ]
        rows = []
        for site, colour in list(lines.items())[:_MOST_BUFFERS]:
            own, place = [one for one in buffers if one[2] == site], sites.location(site)
            label = [
                tag("span", class_="swatch", style=f"background:{colour}"),
                tag("a", place.with_callers, data_go=sites.site_of(*place)),
            ]
            total = sum(end - start for start, end, _ in own)
            rows.append([label, tag("code", place.text), str(len(own)), f"{own[0][0]:,}", f"{total:,}"])
        yield tag("h3", f"{SPACE_NAMES[space]} of {block.core}: {used:,} of {size:,} bytes ({used / size:.0%})")
        yield tag("div", boxes, class_="memory")
        yield table(["line", "", "buffers", "from", "bytes"], rows, left=2)


def roofline(chip: Chip, launches: Sequence[LaunchRecord]) -> Html:
    """Arithmetic a second against arithmetic a byte of HBM, under the limits of the whole chip."""

    def x(intensity: float) -> float:
        low, high = _DECADES_ACROSS
        return round(_LEFT + min(max((math.log10(intensity) - low) / (high - low), 0), 1) * (_WIDTH - _LEFT - 20), 1)

    def y(tflops: float) -> float:
        low, high = _DECADES_UP
        return round(_BOTTOM - min(max((math.log10(tflops) - low) / (high - low), 0), 1) * (_BOTTOM - 10), 1)

    parts = [tag("text", "operations a byte of HBM traffic", x=_WIDTH / 2, y=_HEIGHT - 4, text_anchor="middle")]
    parts.append(tag("text", "TFLOPS", transform="translate(12 170) rotate(-90)"))
    for value in (10.0**power for power in range(_DECADES_ACROSS[0], _DECADES_ACROSS[1] + 1)):
        parts.append(tag("path", d=f"M{x(value)} 10V{_BOTTOM}", class_="grid"))
        parts.append(tag("text", f"{value:g}", x=x(value), y=_BOTTOM + 16, text_anchor="middle"))
    for value in (10.0**power for power in range(_DECADES_UP[0], _DECADES_UP[1] + 1)):
        parts.append(tag("path", d=f"M{_LEFT} {y(value)}H{_WIDTH - 20}", class_="grid"))
        parts.append(tag("text", f"{value:g}", x=_LEFT - 4, y=y(value) + 4, text_anchor="end"))
    bandwidth, least, add = chip.hbm_gb_per_s / 1000, 10.0 ** _DECADES_ACROSS[0], chip.vector["vadd"]
    for name, flops in (
        ("vector, float32", chip.vector_cores * _REPEAT_BYTES / 4 / add.repeat_cycles_32),
        ("cube, float16", chip.cube_cores * _CUBE_FLOPS),
    ):
        peak = flops * chip.mhz / 1e6
        roof = f"M{x(least)} {y(least * bandwidth)}L{x(peak / bandwidth)} {y(peak)}H{_WIDTH - 20}"
        parts.append(tag("path", d=roof, class_="roof"))
        parts.append(tag("text", f"{name}: {peak:,.1f}", x=_WIDTH - 24, y=y(peak) + 14, text_anchor="end"))
    rows = []
    for launch in launches:
        counts = [(one.pipe, one.flops * count) for one, count in traffic.instructions(launch.trace)]
        flops, size_bytes = (
            sum(total for _, total in counts),
            min(traffic.gm_bytes(launch.trace), launch.trace.hbm_bytes),
        )
        seconds = launch.cycles / chip.mhz / 1e6
        if flops:
            at_x, at_y = x(flops / size_bytes if size_bytes else math.inf), y(flops / seconds / 1e12)
            colour = COLOURS["M" if any(pipe == M for pipe, _ in counts) else "V"]
            parts.append(tag("circle", tag("title", launch.kernel), cx=at_x, cy=at_y, r=5, fill=colour))
            parts.append(tag("text", launch.kernel[:30], x=min(at_x + 8, _WIDTH - 80), y=at_y + 12))
        rates = f"{flops / seconds / 1e12:,.3f}", f"{size_bytes / seconds / 1e9:,.0f}"
        rows.append([launch.kernel, f"{flops:,}", f"{size_bytes:,}", *rates])
    chart = tag("svg", parts, viewBox=f"0 0 {_WIDTH} {_HEIGHT}", class_="roofline", role="img", aria_label="roofline")
    return tag("div", chart, table(["kernel", "operations", "HBM bytes", "TFLOPS", "GB/s"], rows), class_="columns")
