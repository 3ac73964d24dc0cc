"""The errors as tables in Markdown, and whether they meet the model's targets."""

import math
from collections.abc import Iterable, Iterator, Sequence
from statistics import median
from typing import NamedTuple

from ascemu.emulator.timing.likeness import ErrorRange
from silicon.cases import FITTED, LONG, PIPES, SET_ASIDE, Result, misranked, ranked_pairs

_PIPE_TARGETS = {"S": 0.3, "V": 0.02, "M": 0.02, "MTE2": 0.10}
_TITLES = {SET_ASIDE: "Ordinary kernels, set aside", FITTED: "Ordinary kernels, fitted", LONG: "Long kernels, fitted"}


class Score(NamedTuple):
    """`target` is empty where there is none."""

    quantity: str
    value: str
    target: str = ""
    met: bool = True


def _errors(results: Iterable[Result], quantity: str = "task") -> list[float]:
    return [abs(result.error(quantity)) for result in results if quantity in result.case.measured]


def _at_most(quantity: str, error: float, limit: float | None) -> Score:
    if limit is None:
        return Score(quantity, f"{error:.1%}")
    return Score(quantity, f"{error:.1%}", f"at most {limit:.0%}", error <= limit)


def _within(quantity: str, errors: Sequence[float], limit: float, wanted: int) -> Score:
    close = sum(error <= limit for error in errors)
    return Score(f"{quantity} within {limit:.0%}", f"{close} of {len(errors)}", f"at least {wanted}", close >= wanted)


def _ordinary(results: Sequence[Result]) -> Iterator[Score]:
    for group, limit in ((SET_ASIDE, 0.12), (FITTED, 0.08)):
        if members := [result for result in results if result.case.group == group]:
            kernels = len({result.case.kernel for result in members})
            quantity = f"Ordinary, {group}: median of {len(members)} cases of {kernels} kernels"
            yield _at_most(quantity, median(_errors(members)), limit)
    yield _within("Ordinary: cases", _errors(results), 0.3, math.ceil(0.9 * len(results)))
    if busy := _errors(results, "S"):
        yield _at_most(f"Ordinary, fitted: S busy time, median of {len(busy)}", median(busy), 0.3)


def _long(results: Sequence[Result]) -> Iterator[Score]:
    errors, pairs, wrong = _errors(results), len(ranked_pairs(results)), len(misranked(results))
    yield _at_most(f"Long, fitted: median of {len(errors)} cases", median(errors), 0.04)
    yield _within("Long: cases", errors, 0.1, len(errors) * 7 // 8)
    yield _at_most("Long: worst exact case", max(_errors(r for r in results if r.case.exact), default=0), 0.2)
    yield Score("Long: exact pairs over 10% apart, ranked rightly", f"{pairs - wrong} of {pairs}", "all", not wrong)
    for pipe in PIPES:
        if busy := _errors(results, pipe):
            yield _at_most(f"Long: {pipe} busy time, median of {len(busy)}", median(busy), _PIPE_TARGETS.get(pipe))


def scores(results: Sequence[Result]) -> list[Score]:
    """Errors are in task time, unless they name a pipe."""
    long = [result for result in results if result.case.group == LONG]
    ordinary = [result for result in results if result.case.group != LONG]
    return [*(_ordinary(ordinary) if ordinary else ()), *(_long(long) if long else ())]


def error_ranges(results: Sequence[Result]) -> list[ErrorRange]:
    """What a launch's summary quotes. The `bank` cases time a loop and not a task, so they are left out."""
    alike: dict[str, list[Result]] = {}
    for result in results:
        if result.case.kernel != "bank":
            alike.setdefault(result.likeness, []).append(result)
    return [
        ErrorRange(
            name,
            len(members),
            sum(result.case.group == SET_ASIDE for result in members),
            *(round(extreme(result.error() for result in members), 3) for extreme in (min, max)),
        )
        for name, members in sorted(alike.items())
    ]


def score_table(found: Iterable[Score]) -> str:
    rows = [[score.quantity, score.value, score.target + " (missed)" * (not score.met)] for score in found]
    return _table(["Quantity", "Error", "Target"], rows)


def range_table(ranges: Iterable[ErrorRange]) -> str:
    rows = [[name, str(count), str(apart), f"{low:+.0%}", f"{high:+.0%}"] for name, count, apart, low, high in ranges]
    return _table(["Kernels", "Cases", "Set aside", "Lowest error", "Highest error"], rows)


def case_table(results: Sequence[Result]) -> str:
    pipes = [pipe for pipe in PIPES if any(pipe in result.case.measured for result in results)]
    rows = [
        [
            result.case.name + "*" * (not result.case.exact),
            "one core" if result.case.workload.alike else str(result.share) if result.share < 1 else "all",
            f"{result.case.measured['task']:.1f}",
            f"{result.predicted['task']:.1f}",
            *(f"{result.error(key):+.1%}" if key in result.case.measured else "" for key in ("task", *pipes)),
        ]
        for result in results
    ]
    return _table(["Case", "Share run", "Measured µs", "Predicted µs", "Error", *pipes], rows)


def case_tables(results: Sequence[Result]) -> str:
    groups = {title: [result for result in results if result.case.group == group] for group, title in _TITLES.items()}
    return "\n\n".join(f"## {title}\n\n{case_table(members)}" for title, members in groups.items() if members)


def _table(header: list[str], rows: list[list[str]]) -> str:
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    lines = [[row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in (header, rule, *rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
