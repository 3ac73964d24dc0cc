"""A set of addresses that changes one range at a time."""

from bisect import bisect_left, bisect_right


class Extents:
    """Ranges that touch are one, so memory that is filled in order takes two numbers."""

    __slots__ = ("_edges",)

    def __init__(self) -> None:
        self._edges: list[int] = []  # starts and ends in turn

    def mark(self, start: int, end: int, member: bool) -> None:
        """Adds a range to the set, or takes it out."""
        if start < end:
            first, last = bisect_left(self._edges, start), bisect_right(self._edges, end)
            self._edges[first:last] = [start] * (first & 1 != member) + [end] * (last & 1 != member)

    def overlaps(self, start: int, end: int) -> bool:
        index = bisect_right(self._edges, start)
        return bool(index & 1) or (index < len(self._edges) and self._edges[index] < end)

    def covers(self, start: int, end: int) -> bool:
        index = bisect_right(self._edges, start)
        return bool(index & 1) and end <= self._edges[index]
