"""The loops over tiles in a block's steps, and those steps with fewer times round."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from typing import Final, NamedTuple

from ascemu.emulator.hardware.architecture import S
from ascemu.emulator.trace import SET, WAIT, WORK
from ascemu.tools.analysis.parts import TimedStep

_USUAL: Final = 0.4  # of the times round, in which a step must occur to be part of the loop: ping and pong both are


class Loop(NamedTuple):
    """One pass through a loop. `marks` are the places of one of its transfers, which occurs once for each tile.

    It lies within steps `first` to `end`, where those with a key in `body` are its own.
    """

    marks: list[int]
    body: frozenset[Hashable]
    first: int
    end: int


def transfers(steps: Sequence[TimedStep]) -> dict[Hashable, list[int]]:
    """The places of each transfer to or from GM, by its key."""
    places = defaultdict(list)
    for index, step in enumerate(steps):
        if step.operand is not None:
            places[step.key].append(index)
    return places


def loops(steps: Sequence[TimedStep], marks: Sequence[int]) -> list[Loop]:
    """The passes through the loop that has a transfer at these places. There are several if it is inside another."""
    keys = [step.key for step in steps]
    seen = Counter(key for start, end in pairwise(marks) for key in set(keys[start:end]))
    body = frozenset(key for key, count in seen.items() if count > _USUAL * (len(marks) - 1))
    others = [i for i, step in enumerate(steps) if step.kind == WORK and step.pipe != S and keys[i] not in body]
    found, left = [], list(reversed(marks))
    for before, end in pairwise([-1, *others, len(steps)]):
        own = []
        while left and left[-1] < end:
            own.append(left.pop())
        if len(own) > 1:
            found.append(Loop(own, body, before + 1, end))
    return found


def shortened(steps: Sequence[TimedStep], cuts: Sequence[tuple[Loop, int]]) -> Iterator[tuple[int, TimedStep]]:
    """The steps that are left, with their places, when each of some loops keeps only so many of its last tiles.

    A wait for a set that is gone takes the like set from before the cut, if there is one.
    """
    gone = {index for loop, tiles in cuts for index in range(loop.marks[0], loop.marks[-tiles])}
    kept: defaultdict[Hashable, list[Hashable]] = defaultdict(list)
    lost: defaultdict[Hashable, list[Hashable]] = defaultdict(list)
    instead: dict[Hashable, Hashable] = {steps[index].link: None for index in gone if steps[index].kind == SET}
    for index, step in enumerate(steps):
        if step.kind == SET and index in gone:
            lost[step.key].append(step.link)
        if index in gone:
            continue
        while lost:
            key, links = lost.popitem()
            instead.update(zip(reversed(links), reversed(kept[key]), strict=False))
        if step.kind == SET:
            kept[step.key].append(step.link)
        if step.kind != WAIT or step.link not in instead:
            yield index, step
        elif instead[step.link] is not None:
            yield index, step._replace(link=instead[step.link])


def repeated(steps: Sequence[TimedStep], times: int) -> Iterator[TimedStep]:
    """Some steps again and again. Each time has its own flags, and the last has those that later steps wait for."""
    own = {step.link for step in steps if step.kind == SET}
    for turn in range(times - 1):
        yield from (step._replace(link=(step.link, turn)) if step.link in own else step for step in steps)
    yield from steps
