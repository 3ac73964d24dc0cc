"""Ranges of addresses that change one at a time. `intervals.py` has the arithmetic on whole arrays of ranges."""

from bisect import bisect_left, bisect_right
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class RangeMap(Generic[T]):
    """Gives each address the value that was last assigned to it, or None. With the one value True, it is a set.

    Neighbouring ranges that have the same object as their value are one, so memory that is filled in order takes two
    numbers however many steps that took. Every range is [start, end).
    """

    __slots__ = ("_edges", "_values")

    def __init__(self) -> None:
        self._edges: list[int] = []  # the addresses at which the value changes
        self._values: list[Any] = [None]  # before, between and after the edges

    def assign(self, start: int, end: int, value: T | None) -> None:
        """Gives a range a value, or with None takes it out."""
        if start >= end:
            return
        edges, values = self._edges, self._values
        first, last = bisect_left(edges, start), bisect_right(edges, end)
        before, after = values[first], values[last]
        if before is value and after is value:
            del edges[first:last], values[first:last]
        elif before is value:
            edges[first:last], values[first:last] = [end], [value]
        elif after is value:
            edges[first:last], values[first:last] = [start], [before]
        else:
            edges[first:last], values[first:last] = [start, end], [before, value]

    def mark(self: "RangeMap[bool]", start: int, end: int, is_member: bool) -> None:
        """Adds a range to a set, or takes it out."""
        self.assign(start, end, True if is_member else None)

    def overlaps(self, start: int, end: int) -> bool:
        """Whether any address of a range has a value."""
        index = bisect_right(self._edges, start)
        return self._values[index] is not None or (index < len(self._edges) and self._edges[index] < end)

    def covers(self, start: int, end: int) -> bool:
        """Whether all of a range has one value."""
        index = bisect_right(self._edges, start)
        return self._values[index] is not None and end <= self._edges[index]

    def within(self, start: int, end: int) -> list[tuple[int, int, T]]:
        """The start, end and value of each part of a range that has a value."""
        if start >= end:
            return []
        first, last = bisect_right(self._edges, start), bisect_left(self._edges, end)
        edges = [start, *self._edges[first:last], end]
        parts = zip(edges, edges[1:], self._values[first : last + 1], strict=False)
        return [part for part in parts if part[2] is not None]
