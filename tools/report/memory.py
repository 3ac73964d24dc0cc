"""A map of each local memory of a block."""

from collections.abc import Iterator
from typing import Final, NamedTuple

import numpy as np

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.hardware.architecture import SPACE_NAMES, SPACES
from ascemu.emulator.hardware.chip import Chip
from ascemu.emulator.memory import intervals
from ascemu.emulator.trace import BlockTrace
from ascemu.tools.analysis.dependencies import local_operands
from ascemu.tools.report.links import Links
from ascemu.tools.report.markup import Html, table, tag
from ascemu.tools.views.picture import COLOURS

_MOST_LINES: Final = 64
_MOST_BOXES: Final = 512
_PALETTE: Final = list(COLOURS.values())[1:]


class _Region(NamedTuple):
    start: int
    end: int
    site: int


def maps(chip: Chip, block: BlockTrace, links: Links) -> Iterator[Html]:
    for space in SPACES[block.kind]:
        buffers = [_Region(start, end, site) for (at, start, end), site in block.buffers.items() if at == space]
        unclaimed = _written_outside(block, space, buffers)
        regions = sorted(buffers + unclaimed)
        if not regions:
            continue
        size, used = chip.capacity(space), _runs(regions).size
        lines = dict.fromkeys(region.site for region in regions)
        colours = {site: _PALETTE[number % len(_PALETTE)] for number, site in enumerate(lines)}
        boxes = [
            tag(
                "span",
                title=f"bytes {start:,} to {end:,}: {sites.location(site).text}",
                data_go=links.target(sites.location(site).frame.place),
                style=f"left:{start / size:.3%};width:{(end - start) / size:.3%};background:{colours[site]}",
            )
            for start, end, site in regions[:_MOST_BOXES]
        ]
        rows = []
        for site, colour in list(colours.items())[:_MOST_LINES]:
            own, place = [region for region in regions if region.site == site], sites.location(site)
            label = [tag("span", class_="swatch", style=f"background:{colour}"), links.route(place)]
            count = str(sum(region.site == site for region in buffers) or "–")
            rows.append(
                [
                    label,
                    tag("code", place.text, title=place.text, class_="cut"),
                    count,
                    f"{own[0].start:,}",
                    f"{_runs(own).size:,}",
                ]
            )
        yield tag("h3", f"{SPACE_NAMES[space]} of {block.core}: {used:,} of {size:,} bytes ({used / size:.0%})")
        yield tag("div", boxes, class_="memory")
        yield table(["line", "code", "buffers", "from", "bytes"], rows, left=2)
        if unclaimed:
            yield tag("p", "Bytes that no buffer claims are shown at the line that first wrote them.", class_="quiet")


def _runs(regions: list[_Region]) -> intervals.Runs:
    starts, ends = np.array([region[:2] for region in regions], np.int64).reshape(-1, 2).T
    return intervals.merged(starts, ends) if regions else intervals.NOTHING


def _written_outside(block: BlockTrace, space: int, buffers: list[_Region]) -> list[_Region]:
    """What instructions wrote outside every buffer, as the Matmul object does in L0A and L0B."""
    taken, found = _runs(buffers), []
    for row in np.sort(np.unique(block.rows["code"], return_index=True)[1]).tolist():
        for operand, address in local_operands(block, int(block.rows["code"][row])):
            if operand.space == space and operand.writes:
                start, end = address + operand.start, address + operand.end
                span = intervals.span(start, end)
                new = intervals.complement(intervals.intersection(taken, span), start, end)
                if new.size:
                    site = int(block.rows["site"][row])
                    found += [_Region(*ends, site) for ends in zip(new.starts.tolist(), new.ends.tolist(), strict=True)]
                    taken = intervals.union(taken, span)
    return found
