"""The latest access to each byte of GM, for accesses that lie too thickly to be compared in pairs."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import Generic, TypeVar

T = TypeVar("T")


class Layer(Generic[T]):
    """Ranges that each hide what was there before. `seq` is the highest that any has had."""

    def __init__(self) -> None:
        self.seq = 0
        self._edges: list[int] = []
        self._owners: list[T | None] = [None]  # before, between and after the edges

    def cover(self, start: int, end: int, owner: T) -> None:
        first, last = bisect_left(self._edges, start), bisect_right(self._edges, end)
        self._owners[first : last + 1] = self._owners[first], owner, self._owners[last]
        self._edges[first:last] = start, end

    def under(self, start: int, end: int) -> Iterator[T]:
        """What shows within a range."""
        for index in range(bisect_right(self._edges, start), bisect_left(self._edges, end) + 1) if start < end else ():
            if (owner := self._owners[index]) is not None:
                yield owner
