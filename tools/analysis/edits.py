"""A block's rows as a list of steps, with its synchronisation changed to ask what would happen."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ascemu.emulator.hardware.architecture import S, flag_parts
from ascemu.emulator.trace import BARRIER, SET, WAIT, BlockTrace
from ascemu.tools.analysis.spans import distinct

#: From one pipe to another: a set and its wait or, from a pipe to itself, that pipe's barrier.
Handshake = tuple[int, int]


class Edits(NamedTuple):
    """`barriers` has, for some lines, the handshakes to put in place of their barriers.

    Where a line waits again and again for one of the `lagged` handshakes, each wait takes the set of the one before,
    as it would with one more buffer. The scalar unit no longer waits at the lines that are `unwaited`.
    """

    barriers: Mapping[int, tuple[Handshake, ...]] = {}
    lagged: frozenset[Handshake] = frozenset()
    unwaited: frozenset[int] = frozenset()


UNEDITED = Edits()


class OrderStep(NamedTuple):
    """`kind` is that of a trace's operation. A barrier's `pipe` is the one that it drains, or ALL.

    A set and its wait have the same `link`.
    """

    row: int
    kind: int
    pipe: int
    link: Hashable = None


def repeated_waits(block: BlockTrace, edits: Edits = UNEDITED) -> dict[Handshake, list[int]]:
    """The lines that wait more than once for each handshake. Waits that the hardware or compiler adds do not count."""
    counts: Counter[tuple[Handshake, int]] = Counter()
    rows = block.rows[np.isin(block.column("kind"), (WAIT, BARRIER))]
    for (code, site), count in Counter(rows[["code", "site"]].tolist()).items():
        operation = block.operations[code]
        if operation.kind == BARRIER:
            counts.update({(pair, site): count for pair in edits.barriers.get(site, ()) if pair[0] != pair[1]})
        elif not operation.inserted:
            counts[flag_parts(operation.flag)[:2], site] += count
    lines: dict[Handshake, list[int]] = {}
    for (pair, site), count in counts.items():
        if count > 1:
            lines.setdefault(pair, []).append(site)
    return lines


def steps(block: BlockTrace, edits: Edits = UNEDITED) -> Iterator[OrderStep]:
    operations = {code: block.operations[code] for code in distinct(block.rows["code"])}
    repeated = repeated_waits(block, edits) if edits.lagged else {}
    held: dict[tuple[Handshake, int], Hashable] = {
        (pair, site): None for pair in edits.lagged for site in repeated.get(pair, ())
    }

    def wait(row: int, pair: Handshake, site: int, link: Hashable) -> Iterator[OrderStep]:
        if (pair, site) in held:
            link, held[pair, site] = held[pair, site], link
        if link is not None and not (pair[1] == S and site in edits.unwaited):
            yield OrderStep(row, WAIT, pair[1], link)

    for row, (seq, code, site, extra) in enumerate(block.rows[["seq", "code", "site", "extra"]].tolist()):
        _, kind, pipe, flag, *_ = operations[code]
        if kind == SET:
            yield OrderStep(row, SET, pipe, seq)
        elif kind == WAIT:
            yield from wait(row, (flag_parts(flag)[0], pipe), site, extra)
        elif kind != BARRIER:
            yield OrderStep(row, kind, pipe)
        else:
            for source, target in edits.barriers.get(site, ((flag, flag),)):
                if source == target:
                    yield OrderStep(row, BARRIER, source)
                else:
                    yield OrderStep(row, SET, source, (row, source, target))
                    yield from wait(row, (source, target), site, (row, source, target))
