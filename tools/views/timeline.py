"""A timeline in characters."""

from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np

from ascemu.emulator.hardware.architecture import PIPE_NAMES, PIPES, S
from ascemu.emulator.trace import WORK, BlockTrace, Trace
from ascemu.tools.analysis.spans import covered, spans

_LABEL: Final = 12


class Glyphs(NamedTuple):
    shades: str  # from hardly busy to busy throughout
    waiting: str


BLOCKS: Final = Glyphs("░▒▓█", "·")
ASCII: Final = Glyphs(":+*#", ".")


class Underline(NamedTuple):
    """A letter to draw under one pipe, from one cycle to another."""

    letter: str
    block: int
    pipe: int
    start: int
    end: int


def last_blocks(trace: Trace) -> list[BlockTrace]:
    """The block that ends last on each kind of core."""
    kinds = dict.fromkeys(block.kind for block in trace)
    return [
        max((block for block in trace.blocks[::-1] if block.kind is kind), key=lambda block: block.end)
        for kind in kinds
    ]


def legend(glyphs: Glyphs) -> str:
    return f"{glyphs.shades[-1]} busy  {glyphs.shades[:-1]} partly busy  {glyphs.waiting} waiting"


def draw(
    trace: Trace,
    blocks: Sequence[BlockTrace],
    start: int,
    end: int,
    width: int = 100,
    glyphs: Glyphs = BLOCKS,
    marks: Sequence[Underline] = (),
) -> list[str]:
    """A line for each pipe of the blocks, over cycles `start` to `end`, and an axis from the launch's start."""
    columns = max(width - _LABEL - 2, 20)
    end = max(end, start + 1)
    edges = np.linspace(start, end, columns + 1)
    alphabet = np.array([" ", glyphs.waiting, *glyphs.shades])
    lines = []
    for block in blocks:
        bars = spans(block)
        for pipe in PIPES[block.kind]:
            work = (bars.pipes == pipe) & (bars.kinds == WORK)
            waits = (bars.pipes == pipe) & ~work & (bars.ends > bars.starts)
            busy = covered(bars.starts[work], bars.ends[work], edges)
            if pipe == S:
                issued = block.rows["issue"][~work]
                busy += covered(issued - trace.chip.issue_cycles, issued, edges)
            waiting = covered(bars.starts[waits], bars.ends[waits], edges)
            levels = np.where(busy > 1e-9, 2 + np.digitize(busy, (0.3, 0.6, 0.9)), waiting > 0.5)
            core = block.core if pipe == PIPES[block.kind][0] else ""
            lines.append(f"{core:<6} {PIPE_NAMES[pipe]:<4} |{''.join(alphabet[levels])}|")
            for mark in marks:
                if (mark.block, mark.pipe) == (block.index, pipe):
                    first = int(np.clip(np.searchsorted(edges, mark.start, "right") - 1, 0, columns - 1))
                    last = int(np.clip(np.searchsorted(edges, mark.end), first + 1, columns))
                    lines.append(" " * (_LABEL + 1 + first) + mark.letter * (last - first))
    origin = trace.start
    left, right = f"{start - origin:,}", f"{end - origin:,} cycles"
    return [*lines, " " * _LABEL + left + right.rjust(columns + 2 - len(left))]
