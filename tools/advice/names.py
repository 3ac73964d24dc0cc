"""A block's buffers, as the user's source makes and names them."""

import re
from typing import Final, NamedTuple

from ascemu.emulator.diagnostics import sites, source
from ascemu.emulator.trace import BlockTrace

_INITIALISED: Final = re.compile(r"(?:init_buffer|InitBuffer)\s*(?:<[^(]*>)?\(\s*(?:\w+\s*=\s*)?([^,()]+)[,)]")
_POOLED: Final = re.compile(r"pool\w*(\.|->)init", re.IGNORECASE)
_MAKES: Final = re.compile(r"init_buffer|InitBuffer|LocalTensor|Alloc\s*<|\.alloc\(")


class Made(NamedTuple):
    """The buffers that one call stack makes: `ranges` has the start and end of each, in order."""

    site: int
    space: int
    ranges: tuple[tuple[int, int], ...]
    tensors: int = 1  # how many share them out, as when one line in a loop sets up several queues

    def holds(self, space: int, address: int) -> bool:
        return space == self.space and any(start <= address < end for start, end in self.ranges)

    @property
    def size_bytes(self) -> int:
        return max(end - start for start, end in self.ranges)

    @property
    def is_users(self) -> bool:
        """Whether the user's own code sets their number and place, and may use any room that is left.

        A TBufPool has less room, and the trace does not show it, so a source that mentions one is left alone.
        """
        place = sites.location(self.site)
        text, files = place.frames[0].text, {frame.file for frame in place.frames}
        if _POOLED.search(text) or any("TBufPool" in line for file in files for line in source.lines(file)):
            return False
        return not place.within and bool(_MAKES.search(text))

    @property
    def name(self) -> str:
        """If a function or a class makes them for a caller that names the result, that name comes first."""
        inner, *callers = sites.location(self.site).frames
        match = _INITIALISED.search(inner.text)
        own = (match[1].strip() if match else sites.assigned_name(self.site)) or "this buffer"
        caller = next((frame for frame in callers if "__init__(" not in frame.text), None)
        outer = source.assigned(*caller.place) if match and caller else None
        if outer and inner.function == "__init__":
            return f"{outer}.{own.removeprefix('self.')}"
        return (
            outer if outer and inner.line in source.lines(inner.file).returns else re.sub(r"^(self\.|this->)", "", own)
        )


def made(block: BlockTrace) -> list[Made]:
    """In order of address. A tensor within a buffer is left out."""
    ranges: dict[tuple[int, int], list[tuple[int, int]]] = {}
    reach: dict[int, int] = {}
    for (space, start, end), site in sorted(block.buffers.items(), key=lambda item: (item[0][:2], -item[0][2])):
        if end > reach.get(space, 0):
            reach[space] = end
            ranges.setdefault((site, space), []).append((start, end))
    return [Made(site, space, tuple(found)) for (site, space), found in ranges.items()]
