"""Vector clocks: what synchronisation guarantees to be complete."""

from collections.abc import Mapping
from typing import Final

#: For each pipe of one block, the seq up to which its instructions are known to be complete.
Clock = tuple[int, ...]
#: The same for other blocks of the launch, by their index. A key of an index and a GM address speaks only for that
#: block's stores to that address: a flag that has been seen, though its pipe's earlier work may still be under way.
Knowledge = Mapping[int | tuple[int, int], Clock]

ZERO: Final[Clock] = (0,) * 7


def join(a: Clock, b: Clock) -> Clock:
    """What either clock knows. Unrolled, since it runs at every wait."""
    a0, a1, a2, a3, a4, a5, a6 = a
    b0, b1, b2, b3, b4, b5, b6 = b
    return (
        a0 if a0 > b0 else b0,
        a1 if a1 > b1 else b1,
        a2 if a2 > b2 else b2,
        a3 if a3 > b3 else b3,
        a4 if a4 > b4 else b4,
        a5 if a5 > b5 else b5,
        a6 if a6 > b6 else b6,
    )


def replaced(clock: Clock, pipe: int, seq: int) -> Clock:
    """A clock with one pipe's entry changed."""
    c0, c1, c2, c3, c4, c5, c6 = clock
    return (
        seq if pipe == 0 else c0,
        seq if pipe == 1 else c1,
        seq if pipe == 2 else c2,
        seq if pipe == 3 else c3,
        seq if pipe == 4 else c4,
        seq if pipe == 5 else c5,
        seq if pipe == 6 else c6,
    )


def covers(known: Knowledge, block: int, pipe: int, seq: int, stored_at: int = 0) -> bool:
    """Whether an instruction of some block is known to be complete. A store gives its address."""
    return known.get(block, ZERO)[pipe] >= seq or known.get((block, stored_at), ZERO)[pipe] >= seq


def pooled(*sources: Knowledge) -> Knowledge:
    """What any of the sources knows."""
    total = dict(sources[0])
    for source in sources[1:]:
        for block, clock in source.items():
            known = total.get(block)
            total[block] = clock if known is None or known is clock else join(known, clock)
    return total
