"""Where synchronisation between two calls can go, so that a repair is safe to follow as written.

Half of a flag pair in a function would also run for that function's other callers. So a repair goes in the function in
which the two stacks part, and its halves are apart only if the two lines there run by turns.
"""

from collections.abc import Iterable
from typing import NamedTuple

from ascemu.emulator.diagnostics import source
from ascemu.emulator.diagnostics.stacks import Frame, Site, shared_depth


class Gap(NamedTuple):
    """The lines that lead to the first call and to the second. Anything just before `before` runs between the two."""

    after: Frame
    before: Frame

    @property
    def is_in_step(self) -> bool:
        a, b = self
        return (a.file, a.function) == (b.file, b.function) and source.run_in_step(a.file, a.line, b.line)


def gap(first: Site, second: Site, between: Iterable[Site] = ()) -> Gap:
    """`between` has the calls that ran between the two, which can show that a library returned in the meantime."""
    a, b = first.frames[::-1], second.frames[::-1]
    depth = min(shared_depth(a, b), len(a) - 1, len(b) - 1)
    own = [index for index, frame in enumerate(b) if not second.is_foreign(frame)]
    if depth <= own[-1]:
        return Gap(a[depth], b[next(index for index in own if index >= depth)])
    if any(shared_depth(other.frames[::-1], b) <= own[-1] for other in between):
        depth = own[-1]
    return Gap(a[depth], b[depth])


def ordering(first: Site, second: Site, pipes: tuple[str, str], between: Iterable[Site] = ()) -> str:
    """The barrier or flag pair that orders one pipe's work at a site before another's at a later one."""
    after, before = lines = gap(first, second, between)
    event = "_".join(pipes)
    place = f"just before the second access of {before}" if after.place == before.place else f"just before {before}"
    if pipes[0] == pipes[1]:
        place = f"between {after} and {before}" if lines.is_in_step else place
        repair = f"put PipeBarrier<PIPE_{pipes[0]}> {place}: a pipe overlaps its own instructions"
    elif lines.is_in_step:
        repair = f"SetFlag<{event}> after {after}, and WaitFlag<{event}> before {before}"
    else:
        repair = f"SetFlag<{event}> and then WaitFlag<{event}>, both {place}"
        repair += f": a set beside {after} might not run once for each wait" * (after.place != before.place)
    if second.is_foreign(before):
        repair += f". That line is the library's, so first check that the call at {second} uses it as it expects"
    return repair
