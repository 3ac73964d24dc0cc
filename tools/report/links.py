"""Links to source lines. Each is noted as it is made, so that a listing can hold every line that is linked to."""

from itertools import pairwise

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.stacks import Frame, Site
from ascemu.tools.report.markup import Content, Html, tag

Line = tuple[str, int]


class Links:
    """The links that lead into one listing."""

    def __init__(self) -> None:
        self.lines: dict[Line, None] = {}

    def target(self, line: Line) -> int:
        """The number by which the page finds a line."""
        self.lines[line] = None
        return sites.site_of(*line)

    def to(self, frame: Frame, label: str = "") -> Html:
        return tag("a", label or str(frame), href="#", data_go=self.target(frame.place), title=frame.title)

    def route(self, site: Site) -> Content:
        """A site's line and the user's callers, in a row. A file is not named twice running."""
        frames = own_frames(site)
        callers = [self.to(outer, f":{outer.line}" * (outer.file == inner.file)) for inner, outer in pairwise(frames)]
        return [[self.to(frame) for frame in frames[:1]], [[" from ", link] for link in callers]]

    def line(self, frame: Frame) -> Content:
        return [self.to(frame), " ", tag("code", frame.text)]

    def stack(self, site: Site) -> Html:
        """A site's line, and under it the library's lines and the callers."""
        return tag(
            "div",
            self.line(site.frame),
            (tag("div", "inside ", self.line(frame), class_="call") for frame in site.within[::-1]),
            (tag("div", "called from ", self.line(frame), class_="call") for frame in site.callers),
            class_="stack",
        )


def own_frames(site: Site) -> list[Frame]:
    """A site's line and those of its callers that the user can edit. An unknown site has none."""
    return [frame for frame in (site.frame, *site.callers) if frame.line and not site.is_foreign(frame)]
