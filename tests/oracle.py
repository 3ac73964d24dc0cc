"""A brute-force judge of races: a graph of every start and completion, and a comparison of every pair of accesses."""

import graphlib
import itertools
from collections import defaultdict
from typing import NamedTuple


class Step(NamedTuple):
    """`kind` is work, set, wait, barrier, send or receive.

    A wait's `link` is its set, and a receive's its sends, each as (block, index). `reads` and `writes` map a memory's
    name to a set of bytes, as the bits of an integer. `ordered` work needs no barrier on its own pipe.
    """

    kind: str
    pipe: str
    link: tuple = ()
    reads: dict = {}  # noqa: RUF012
    writes: dict = {}  # noqa: RUF012
    ordered: bool = False
    atomic: bool = False


def _graph(blocks):
    """What must have happened before each (event, block, index)."""
    before = defaultdict(set)
    for b, steps in enumerate(blocks):
        gate, latest, work = ("begin", b, 0), {}, defaultdict(list)
        for i, step in enumerate(steps):
            start, done, pipe = ("start", b, i), ("done", b, i), step.pipe
            before[start].add(gate)
            before[done].add(start)
            if pipe not in ("S", "ALL"):
                before[start] |= {latest[pipe]} if pipe in latest else set()
                latest[pipe] = start
            if step.kind == "work":
                work[pipe].append(done)
            elif step.kind in ("set", "send"):
                before[done] |= set(work[pipe])
            elif step.kind in ("wait", "receive"):
                before[start] |= {("done", *source) for source in step.link}
            elif pipe == "ALL":
                before[start] |= {*itertools.chain(*work.values()), *latest.values()}
            else:
                before[start] |= set(work[pipe])
            # The scalar unit stalls for its waits and its reads, but not for its writes.
            if pipe == "ALL" or (pipe == "S" and step.kind != "set" and not step.writes):
                gate = done
    return before


def ancestors(blocks):
    """For each event its own bit, and the bits of all that precede it. None if the program hangs."""
    before = _graph(blocks)
    try:
        order = list(graphlib.TopologicalSorter(before).static_order())
    except graphlib.CycleError:
        return None
    bit, earlier = {event: 1 << n for n, event in enumerate(order)}, {}
    for event in order:
        earlier[event] = 0
        for parent in before.get(event, ()):
            earlier[event] |= earlier[parent] | bit[parent]
    return bit, earlier


def _conflict(a, b, memories):
    return any(
        a.writes.get(m, 0) & (b.reads.get(m, 0) | b.writes.get(m, 0)) or a.reads.get(m, 0) & b.writes.get(m, 0)
        for m in memories
        if not (m == "GM" and a.atomic and b.atomic)
    )


def conflicts(blocks):
    """Every pair of accesses, as (block, index), that only synchronisation can order."""
    work = [((b, i), step) for b, steps in enumerate(blocks) for i, step in enumerate(steps) if step.kind == "work"]
    return [
        (p, q)
        for (p, a), (q, b) in itertools.combinations(work, 2)
        if not (p[0] == q[0] and a.pipe == b.pipe and (a.pipe == "S" or b.ordered))
        and _conflict(a, b, {*a.reads, *a.writes} if p[0] == q[0] else ["GM"])
    ]


def races(blocks, pairs=None):
    """The conflicts that nothing orders, as frozensets. None if the program hangs."""
    known = ancestors(blocks)
    if known is None:
        return None
    bit, earlier = known
    return {
        frozenset((p, q))
        for p, q in pairs or conflicts(blocks)
        if not (bit[("done", *p)] & earlier[("start", *q)] or bit[("done", *q)] & earlier[("start", *p)])
    }
