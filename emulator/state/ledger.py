"""What a block has issued, indexed so that explaining a finding does not read the whole trace again."""

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from ascemu.emulator.timing.pipes import Pipes
from ascemu.emulator.trace import BARRIER, SET, WAIT, BlockTrace, Operation


def _numbers() -> "array[int]":
    return array("I")


class Ledger:
    """It reads the block's trace only when `read_until` is called, which is when a finding is to be explained."""

    def __init__(self, pipes: Pipes, trace: BlockTrace) -> None:
        self._pipes = pipes
        self._trace = trace
        self._seq = self._rows = 0  # how far it has read
        self._operations: dict[int, Operation] = {}  # by code
        self._by_site: defaultdict[int, defaultdict[int, array[int]]] = defaultdict(lambda: defaultdict(_numbers))
        self._signals: dict[int, tuple[array[int], array[int]]] = {}  # by code: the seq and the site of each

    def read_until(self, latest: int) -> None:
        """Brings it up to date, given the seq of the block's latest instruction."""
        if self._seq < latest:
            issued = self._pipes.issued(min(self._rows, len(self._trace)))
            for seq, code, site in issued[issued[:, 0] > self._seq].tolist():
                self._add(seq, code, site)
            self._seq, self._rows = latest, len(self._trace)

    def _add(self, seq: int, code: int, site: int) -> None:
        if code not in self._operations:
            operation = self._operations[code] = self._trace.operations[code]
            if operation.kind in (SET, WAIT, BARRIER):
                self._signals[code] = _numbers(), _numbers()
        self._by_site[site][code].append(seq)
        if code in self._signals:
            self._signals[code][0].append(seq)
            self._signals[code][1].append(site)

    def before(self, seq: int, site: int) -> list[tuple[Operation, int]]:
        """How often a site issued each operation before an instruction."""
        return [(self._operations[code], bisect_left(seqs, seq)) for code, seqs in self._by_site[site].items()]

    def sites_between(self, first: int, second: int) -> Iterator[int]:
        for site, codes in self._by_site.items():
            if any(bisect_right(seqs, first) < bisect_left(seqs, second) for seqs in codes.values()):
                yield site

    def signals(self, *edges: int) -> list[tuple[int, Operation, int]]:
        """Each flag's and barrier's first and last use in each of the ranges between some edges, with seq and site."""
        found = set()
        for code, (seqs, places) in self._signals.items():
            for start, end in pairwise(bisect_left(seqs, edge) for edge in edges):
                found |= {(seqs[index], code, places[index]) for index in (start, end - 1) if start < end}
        return [(seq, self._operations[code], site) for seq, code, site in sorted(found)]
