"""A GM operand as the lines of L2 that it touches."""

from functools import lru_cache

import numpy as np

from ascemu.emulator.memory.operand import Operand
from ascemu.emulator.timing.l2 import LINE_BITS, LINE_BYTES, PAGE_BITS, PAGE_LINES


class LineSpread:
    """`pieces` has the arguments of `L2.touch`, with lines counted from the one that holds the tensor's address.

    A burst makes one of the `requests` for each line that it touches. `straddles` are those that it would not make if
    it began on a line, and `fragments` the others that one long burst would not make.
    """

    __slots__ = ("first", "fragments", "pieces", "requests", "size_bytes", "straddles")

    def __init__(self, pieces: list[tuple[int, int, int]], size_bytes: int, requests: int, aligned: int) -> None:
        self.pieces = pieces
        self.first = pieces[0][0]
        self.size_bytes = size_bytes
        self.requests = requests
        self.straddles = requests - aligned
        self.fragments = max(aligned - _lines_for(size_bytes), 0)


def _lines_for(size_bytes: int) -> int:
    return size_bytes + LINE_BYTES - 1 >> LINE_BITS


@lru_cache(maxsize=4096)
def footprint(operand: Operand, skew: int) -> LineSpread:
    """The footprint at any address that is `skew` bytes into a line."""
    if operand.dense:
        first, end = operand.start + skew >> LINE_BITS, _lines_for(operand.end + skew)
        counts = [(line, min(end - line, PAGE_LINES)) for line in range(first, end, PAGE_LINES)]
        pieces = [(line, (1 << count) - 1, count) for line, count in counts]
        return LineSpread(pieces, operand.size_bytes, end - first, _lines_for(operand.end - operand.start))
    starts, ends = operand.runs.shifted(skew)
    firsts = starts >> LINE_BITS
    lengths = (ends + LINE_BYTES - 1 >> LINE_BITS) - firsts
    lines = np.unique(np.repeat(firsts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum()))
    pieces = []
    for group in np.split(lines, np.flatnonzero(np.diff(lines >> PAGE_BITS)) + 1):
        bits = np.packbits(np.bincount(group - group[0]), bitorder="little")
        pieces.append((int(group[0]), int.from_bytes(bits.tobytes(), "little"), len(group)))
    aligned = (ends - starts + LINE_BYTES - 1 >> LINE_BITS).sum()
    return LineSpread(pieces, operand.size_bytes, int(lengths.sum()), int(aligned))
