"""A search that times a few spread-out cases, then climbs from the best."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Final

from ascemu.tools.sweep.grid import Grid, Point
from ascemu.tools.sweep.results import NO_FIT, OK, SKIPPED, WRONG, Results
from ascemu.tools.sweep.search import Search, UserFunction

_SMALL_GRID: Final = 24  # one of so few cases is searched whole
_LEADERS: Final = 3
_STANDING: Final = {OK: 0, WRONG: 1, NO_FIT: 3, SKIPPED: 4}  # any other failure is 2


def tune(
    run: UserFunction,
    reference: UserFunction | None,
    grid: Mapping[str, Any],
    *,
    exhaustive: bool = False,
    **options: Any,
) -> Results:
    """Times cases without their arithmetic, and ranks those that fit and are clean. The options are `sweep`'s.

    The winner is then run with values. If it is wrong it drops out, and the next is tried.
    """
    search = Search(run, reference, grid, **options)
    outcomes, points = search.outcomes, search.grid.points

    def rank(point: Point) -> tuple[int, float, Point]:
        return _STANDING.get(outcomes[point].status, 2), outcomes[point].task_us, point

    def leaders() -> list[Point]:
        return [point for point in sorted(outcomes, key=rank)[:_LEADERS] if outcomes[point].status == OK]

    def time(candidates: Iterable[Point]) -> bool:
        new = sorted(set(candidates) - outcomes.keys(), reverse=True)
        search.evaluate(new, len(new), "timing", timing_only=True)
        return bool(new)

    with search.running(order=rank) as ranked:
        time(points() if exhaustive or len(search.grid) <= _SMALL_GRID else _spread(search.grid))
        while leaders() or time(points()):
            while time(near for point in leaders() for near in _neighbours(search.grid, point)):
                pass
            winner = leaders()[:1]
            search.evaluate(winner, 1, "checking values")
            if winner == leaders()[:1]:
                break
    return ranked


def _spread(grid: Grid) -> Iterator[Point]:
    """The upper half of each axis, coarsely: small tiles and few cores are slow on the card, and slow to emulate."""
    lasts = [len(values) - 1 for values in grid.axes.values()]
    return itertools.product(*({last // 2, 3 * last // 4, last} for last in lasts))


def _neighbours(grid: Grid, point: Point) -> Iterator[Point]:
    """Two steps along any axis, or one along each of two, as when a tile halves to make room for a second buffer."""
    sizes = [len(values) for values in grid.axes.values()]
    for a, b in itertools.combinations_with_replacement(range(len(sizes)), 2):
        for step_a, step_b in itertools.product((-1, 0, 1), repeat=2):
            near = list(point)
            near[a] += step_a
            near[b] += step_b
            if all(0 <= index < size for index, size in zip(near, sizes, strict=True)):
                yield tuple(near)
