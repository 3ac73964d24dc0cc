"""Predicted against measured task time, as SVG. The times span six decades, so a second panel shows the errors."""

import math
from collections.abc import Iterator, Sequence

from silicon.cases import FITTED, LONG, SET_ASIDE, Result

_COLOURS = {SET_ASIDE: "#d55e00", FITTED: "#0072b2", LONG: "#009e73"}
_SIDE, _TOP = 330, 36
_LEFT, _RIGHT = 64, 470  # where the two panels start
_BOTTOM = _TOP + _SIDE


def plot(results: Sequence[Result]) -> str:
    times = [time for result in results for time in (result.case.measured["task"], result.predicted["task"])]
    decades = range(math.floor(math.log10(min(times))), math.floor(math.log10(max(times))) + 2)
    reach = max(2, math.ceil(10 * max(abs(result.error()) for result in results)))  # in tenths

    def along(us: float) -> float:
        return (math.log10(us) - decades[0]) / (len(decades) - 1) * _SIDE

    def height(error: float) -> float:
        return _TOP + _SIDE / 2 * (1 - 10 * error / reach)

    band = height(-0.1) - height(0.1)
    parts = [f'<rect x="{_RIGHT}" y="{height(0.1):.1f}" width="{_SIDE}" height="{band:.1f}" fill="#eef3f7"/>']
    for decade in decades:
        offset, label = along(10**decade), f"{10 ** (decade % 3)} {('µs', 'ms', 's')[decade // 3]}"
        for left in (_LEFT, _RIGHT):
            parts += [_line(left + offset, _TOP, left + offset, _BOTTOM), _text(left + offset, _BOTTOM + 16, label)]
        y = _BOTTOM - offset
        parts += [_line(_LEFT, y, _LEFT + _SIDE, y), _text(_LEFT - 6, y + 4, label, "end")]
    for tenth in range(-reach, reach + 1, -(-reach // 5)):
        y = height(tenth / 10)
        parts += [_line(_RIGHT, y, _RIGHT + _SIDE, y), _text(_RIGHT - 6, y + 4, f"{tenth / 10:+.0%}", "end")]
    parts += [_line(_LEFT, _BOTTOM, _LEFT + _SIDE, _TOP, "#888"), *_labels()]
    for result in results:
        x, colour = along(result.case.measured["task"]), _COLOURS[result.case.group]
        title = f"{result.case.name}: {result.error():+.1%}"
        parts.append(_dot(_LEFT + x, _BOTTOM - along(result.predicted["task"]), colour, result.case.exact, title))
        parts.append(_dot(_RIGHT + x, height(result.error()), colour, result.case.exact, title))
    opening = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 830 440" font-family="sans-serif" font-size="12">'
    return "\n".join([opening, '<rect width="830" height="440" fill="white"/>', *parts, "</svg>", ""])


def _labels() -> Iterator[str]:
    for left, title in ((_LEFT, "Predicted task time"), (_RIGHT, "Error")):
        yield _text(left + _SIDE / 2, _TOP - 14, title)
        yield _text(left + _SIDE / 2, _BOTTOM + 34, "Measured task time")
    for index, (name, colour) in enumerate([*_COLOURS.items(), ("through the Matmul library", _COLOURS[LONG])]):
        yield _dot(230 + 84 * index, _BOTTOM + 56, colour, name in _COLOURS, name)
        yield _text(239 + 84 * index, _BOTTOM + 60, name, "start")


def _line(x1: float, y1: float, x2: float, y2: float, colour: str = "#ddd") -> str:
    return f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="{colour}"/>'


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{text}</text>'


def _dot(x: float, y: float, colour: str, filled: bool, title: str) -> str:
    paint = f'stroke="{colour}" fill="{colour if filled else "none"}" fill-opacity="0.7"'
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4" {paint}><title>{title}</title></circle>'
