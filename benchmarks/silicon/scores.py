"""The errors as tables in Markdown, and whether they meet the model's targets."""

from collections.abc import Iterable, Sequence
from statistics import median
from typing import NamedTuple

from silicon.cases import PIPES, Result, misranked, ranked_pairs

_PIPE_TARGETS = {"V": 0.02, "M": 0.02, "MTE2": 0.10}


class Score(NamedTuple):
    """`target` is empty where there is none."""

    quantity: str
    value: str
    target: str = ""
    met: bool = True


def scores(results: Sequence[Result]) -> list[Score]:
    errors = [abs(result.error()) for result in results]
    middle, close, wanted = median(errors), sum(error <= 0.1 for error in errors), len(errors) * 7 // 8
    worst = max((abs(result.error()) for result in results if result.case.exact), default=0)
    pairs, wrong = len(ranked_pairs(results)), len(misranked(results))
    found = [
        Score("Task time, median error", f"{middle:.1%}", "at most 4%", middle <= 0.04),
        Score("Task time, cases within 10%", f"{close} of {len(errors)}", f"at least {wanted}", close >= wanted),
        Score("Task time, worst exact case", f"{worst:.1%}", "at most 20%", worst <= 0.2),
        Score(
            "Exact pairs over 10% apart, ranked rightly",
            f"{pairs - wrong} of {pairs}",
            "all",
            not wrong,
        ),
    ]
    for pipe in PIPES:
        if busy := [abs(result.error(pipe)) for result in results if pipe in result.case.measured]:
            limit = _PIPE_TARGETS.get(pipe)
            score = Score(f"{pipe} busy time, median error of {len(busy)}", f"{median(busy):.1%}")
            found.append(score._replace(target=f"at most {limit:.0%}", met=median(busy) <= limit) if limit else score)
    return found


def score_table(found: Iterable[Score]) -> str:
    rows = [[score.quantity, score.value, score.target + " (missed)" * (not score.met)] for score in found]
    return _table(["Quantity", "Fit", "Target"], rows)


def case_table(results: Iterable[Result]) -> str:
    rows = [
        [
            result.case.name + "*" * (not result.case.exact),
            str(result.share) if result.share < 1 else "all",
            f"{result.case.measured['task']:.1f}",
            f"{result.predicted['task']:.1f}",
            *(f"{result.error(key):+.1%}" if key in result.case.measured else "" for key in ("task", *PIPES)),
        ]
        for result in results
    ]
    return _table(["Case", "Share run", "Measured µs", "Predicted µs", "Error", *PIPES], rows)


def _table(header: list[str], rows: list[list[str]]) -> str:
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    lines = [[row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in (header, rule, *rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
