"""`ascemu compare`: two runs, or a run and a real card's profile, side by side."""

import argparse
from collections.abc import Mapping
from pathlib import Path
from typing import Final

from ascemu.tools.compare.matching import Launches, Matching, is_named, match
from ascemu.tools.compare.measurement import KERNEL, TASK, Measurement, medians
from ascemu.tools.compare.readers import read
from ascemu.tools.process.status import CLEAN, FAILED, BadUsage
from ascemu.tools.record import PIPE_ORDER
from ascemu.tools.text import counted, printable, table

_MOST_LISTED: Final = 10
_WIDEST_TITLE: Final = 60  # a longer one gets a line of its own

Times = Mapping[str, float]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("first", type=Path, metavar="FIRST", help="a file from --json, a profiler's CSV file, or a profile's folder")
    add("second", type=Path, metavar="SECOND", help="another")
    add("--kernel", metavar="NAME", action="append", help="compare only this kernel or operator; may be repeated")
    add("--shape", action="append", help="compare only launches with a tensor of this shape, such as 64x128; likewise")
    add(
        "--max-slowdown",
        type=float,
        metavar="PERCENT",
        help="exit with 1 if SECOND is slower by more than this, or lacks a kernel or a shape that FIRST has",
    )
    add("--gate", choices=(TASK, KERNEL), help="the time that this limits (default: the task's, if both have it)")
    add("--allow-missing", action="store_true", help="do not fail on what only FIRST has")


def main(options: argparse.Namespace) -> int:
    limit = options.max_slowdown
    if limit is not None and not limit >= 0:
        raise BadUsage("--max-slowdown is a percentage, 0 or more")
    if limit is None and (options.gate or options.allow_missing):
        raise BadUsage(f"{'--gate' if options.gate else '--allow-missing'} needs --max-slowdown")
    sides = _of_shapes(_of_kernels([read(options.first), read(options.second)], options.kernel), options.shape)
    found = match(*sides)
    if not found.pairs and (limit is None or options.allow_missing):
        found = _lone_pair(found)
    lines = [f"first:  {printable(str(options.first))}", f"second: {printable(str(options.second))}"]
    slower = 0
    for first, second in found.pairs:
        total = _total(first[0], second[0], options)
        a, b, how = _representatives(first, second, total)
        lines += ["", *_table(_title(first[0], second[0]) + how, a, b)]
        if limit is not None and b[total] > a[total] * (1 + limit / 100):
            lines.append(f"the second's {total} time is more than {limit:g}% longer")
            slower += 1
    for word, alone in (("first", found.only_first), ("second", found.only_second)):
        lines += ["", printable(f"only in the {word}: {_listed(alone)}")] * bool(alone)
    missing = 0 if limit is None or options.allow_missing else len(found.only_first)
    if faults := [f"{slower:,} slower"] * bool(slower) + [f"{missing:,} missing from the second"] * bool(missing):
        lines += ["", f"failed: {' and '.join(faults)}"]
    print(*lines, sep="\n")
    return FAILED if faults else CLEAN


def _of_kernels(sides: list[Launches], names: list[str] | None) -> list[Launches]:
    """A side with a single kernel keeps it, if the other does not know that name."""
    for name in names or ():
        if not any(is_named(launch, name) for side in sides for launch in side):
            raise BadUsage(f"--kernel {name} is not among {_names(sides[0])} and {_names(sides[1])}")
    known = [{launch.name for launch in side} for side in sides]
    return [
        [launch for launch in side if any(is_named(launch, name) for name in names)]
        if names and (len(own) > 1 or own <= others)
        else side
        for side, own, others in zip(sides, known, known[::-1], strict=True)
    ]


def _of_shapes(sides: list[Launches], shapes: list[str] | None) -> list[Launches]:
    """A side with a single shape, or that gives none, keeps it."""

    def has(launch: Measurement, wanted: list[str]) -> bool:
        return launch.shapes is not None and not set(wanted).isdisjoint(launch.shapes.spellings)

    for shape in shapes or ():
        if not any(has(launch, [shape]) for side in sides for launch in side):
            raise BadUsage(f"--shape {shape} is that of no launch's tensor; write it like 64x128")
    return [
        [launch for launch in side if has(launch, shapes)]
        if shapes and len({launch.shapes for launch in side}) > 1
        else side
        for side in sides
    ]


def _lone_pair(found: Matching) -> Matching:
    """Nothing matches. With one launch's kind on each side, it is still plain what is to be compared."""
    if len(found.only_first) == len(found.only_second) == 1:
        return Matching([(found.only_first[0], found.only_second[0])], [], [])
    sides = _listed(found.only_first), _listed(found.only_second)
    raise BadUsage(f"the first has {sides[0]} and the second {sides[1]}; choose with --kernel and --shape")


def _some(items: list[str], separator: str) -> str:
    rest = len(items) - _MOST_LISTED
    return separator.join(items[:_MOST_LISTED]) + f" and {rest:,} more" * (rest > 0) or "nothing"


def _names(side: Launches) -> str:
    return _some(list(dict.fromkeys(launch.name or "a kernel with no name" for launch in side)), ", ")


def _listed(groups: list[Launches]) -> str:
    return _some([_title(group[0], unnamed="a kernel with no name") for group in groups], "; ")


def _title(*launches: Measurement, unnamed: str = "time") -> str:
    names = " / ".join(dict.fromkeys(launch.name for launch in launches if launch.name)) or unnamed
    shapes = " / ".join(dict.fromkeys(str(launch.shapes) for launch in launches if launch.shapes))
    return f"{names} [{shapes}]" if shapes else names


def _total(first: Measurement, second: Measurement, options: argparse.Namespace) -> str:
    """The time by which a pair is judged."""
    wanted = [options.gate] if options.gate else [TASK, KERNEL, *PIPE_ORDER * (options.max_slowdown is None)]
    for name in wanted:
        if name in first.times_us and name in second.times_us:
            return str(name)
    kind = "" if options.max_slowdown is None else f"{options.gate or 'total'} "
    raise BadUsage(f"the two have no {kind}time in common to compare for {_title(first, second, unnamed='the kernel')}")


def _representatives(first: Launches, second: Launches, total: str) -> tuple[Times, Times, str]:
    """Emulated launches are paired in order, and the pair that slowed most is shown. A card is too noisy for that."""
    if len(first) == len(second) == 1:
        return first[0].times_us, second[0].times_us, ""
    if not (first[0].is_emulated and second[0].is_emulated and (len(first) == len(second) or first[0].shapes)):
        return medians(first), medians(second), f" (medians of {len(first):,} and {counted(len(second), 'launch')})"
    pairs = [(a.times_us, b.times_us) for a, b in zip(first, second, strict=False)]
    pairs += [(first[-1].times_us, b.times_us) for b in second[len(first) :]]
    worst = max(range(len(pairs)), key=lambda n: pairs[n][1].get(total, 0) / (pairs[n][0].get(total) or 1e-9))
    return *pairs[worst], f" (launch {worst + 1:,}, the worst of {len(first):,} and {len(second):,})"


def _table(title: str, first: Times, second: Times) -> list[str]:
    is_long = len(title) > _WIDEST_TITLE
    rows = [["" if is_long else title, "first us", "second us", "change"]]
    for name in (TASK, KERNEL, *PIPE_ORDER):
        a, b = first.get(name), second.get(name)
        if a is not None or b is not None:
            times = ["-" if time is None else f"{time:,.3f}" for time in (a, b)]
            change = f"{round(b / a - 1, 3) + 0.0:+.1%}" if a and b is not None else "-"
            rows.append([name if name in (TASK, KERNEL) else f"{name} busy", *times, change])
    return [printable(title)] * is_long + table(rows)
