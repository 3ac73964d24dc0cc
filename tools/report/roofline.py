"""The roofline: arithmetic a second against arithmetic a byte of GM, under the limits of the whole chip."""

import math
from collections.abc import Iterator, Mapping
from typing import Final

from ascemu.emulator.hardware.architecture import M
from ascemu.emulator.hardware.chip import Chip
from ascemu.tools.analysis import traffic
from ascemu.tools.record import LaunchRecord
from ascemu.tools.report.markup import Content, Html, launch_button, table, tag

_REPEAT_BYTES: Final = 256
_CUBE_FLOPS: Final = 2 * 16**3  # a cycle, in float16
_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 640, 330, 56, 620, 10, 290
_DECADES_ACROSS, _DECADES_UP = (-3, 4), (-4, 3)
_CAPTION: Final = (
    "A point counts every byte that the launch moved to or from GM. It lies under the L2 roof, and can lie above the "
    "HBM roof only as far as L2 held those bytes. Rates are over the launch's cycles, without its overhead."
)


def _share(value: float, decades: tuple[int, int]) -> float:
    low, high = decades
    return min(max((math.log10(value) - low) / (high - low), 0), 1)


def _x(intensity: float) -> float:
    return round(_LEFT + _share(intensity, _DECADES_ACROSS) * (_RIGHT - _LEFT), 1)


def _y(tflops: float) -> float:
    return round(_BOTTOM - _share(tflops, _DECADES_UP) * (_BOTTOM - _TOP), 1)


def roofline(chip: Chip, launches: Mapping[int, LaunchRecord]) -> Html:
    """`launches` are by number. Only the chosen one's point is named, so that names never overprint."""
    points: list[Html] = []
    rows: list[list[Content]] = []
    for number, launch in launches.items():
        counts = [(one.pipe, one.flops * count) for one, count in traffic.instructions(launch.trace)]
        flops, gm_bytes = sum(total for _, total in counts), traffic.gm_bytes(launch.trace)
        seconds, name = launch.cycles / chip.mhz / 1e6, f"{number}: {launch.kernel}"
        if flops:
            x, y = _x(flops / gm_bytes if gm_bytes else math.inf), _y(flops / seconds / 1e12)
            pipe = "M" if any(pipe == M for pipe, _ in counts) else "V"
            dot = tag("circle", tag("title", name), cx=x, cy=y, r=5, style=f"fill:var(--{pipe})", data_launch=number)
            side = "start" if x < 0.75 * _WIDTH else "end"
            words = tag("text", name[:40], x=x, y=y + (18 if y < _BOTTOM - 20 else -10), text_anchor=side)
            points.append(tag("g", dot, words, data_point=number))
        sizes = flops, gm_bytes, min(gm_bytes, launch.trace.hbm_bytes)
        rates = f"{flops / seconds / 1e12:,.3f}", f"{gm_bytes / seconds / 1e9:,.0f}"
        rows.append([launch_button(number, name), *(f"{size:,}" for size in sizes), *rates])
    box = f"0 0 {_WIDTH} {_HEIGHT}"
    chart = tag("svg", _axes(), _roofs(chip), points, viewBox=box, class_="roofline", role="img", aria_label="roofline")
    figures = table(["launch", "operations", "GM bytes", "through HBM", "TFLOPS", "GB/s"], rows)
    facts = tag("div", tag("div", figures, class_="rates"), tag("p", _CAPTION, class_="quiet"))
    return tag("section", tag("h2", f"Roofline of {chip.name}"), tag("div", chart, facts, class_="columns"))


def _axes() -> Iterator[Html]:
    yield tag("text", "operations a byte of GM traffic", x=_WIDTH / 2, y=_HEIGHT - 4, text_anchor="middle")
    yield tag("text", "TFLOPS", transform="translate(12 170) rotate(-90)")
    for value in (10.0**power for power in range(_DECADES_ACROSS[0], _DECADES_ACROSS[1] + 1)):
        yield tag("path", d=f"M{_x(value)} {_TOP}V{_BOTTOM}", class_="grid")
        yield tag("text", f"{value:g}", x=_x(value), y=_BOTTOM + 16, text_anchor="middle")
    for value in (10.0**power for power in range(_DECADES_UP[0], _DECADES_UP[1] + 1)):
        yield tag("path", d=f"M{_LEFT} {_y(value)}H{_RIGHT}", class_="grid")
        yield tag("text", f"{value:g}", x=_LEFT - 4, y=_y(value) + 4, text_anchor="end")


def _roofs(chip: Chip) -> Iterator[Html]:
    """Each roof is named in a key in the top left corner, which lies above them all."""
    vector = chip.vector_cores * _REPEAT_BYTES / 4 / chip.vector["vadd"].repeat_cycles_32 * chip.mhz / 1e6
    cube = chip.cube_cores * _CUBE_FLOPS * chip.mhz / 1e6
    top, least = max(vector, cube), 10.0 ** _DECADES_ACROSS[0]
    roofs = {}
    for name, gb_per_s in (("L2", chip.l2_gb_per_s), ("HBM", chip.hbm_gb_per_s)):
        slope = gb_per_s / 1000
        roofs[name] = f"{name}: {gb_per_s:,.0f} GB/s", f"M{_x(least)} {_y(least * slope)}L{_x(top / slope)} {_y(top)}"
    for pipe, name, peak in (("M", "cube, float16", cube), ("V", "vector, float32", vector)):
        roofs[pipe] = f"{name}: {peak:,.1f} TFLOPS", f"M{_x(peak * 1000 / chip.l2_gb_per_s)} {_y(peak)}H{_RIGHT}"
    for place, (style, (words, path)) in enumerate(roofs.items()):
        y = _TOP + 14 + 16 * place
        yield tag("path", d=path, class_=f"roof {style}")
        yield tag("path", d=f"M{_LEFT + 8} {y}h22", class_=f"key {style}")
        yield tag("text", words, x=_LEFT + 36, y=y + 4)
