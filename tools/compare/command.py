"""`ascemu compare`: two runs, or a run and a real card's profile, side by side."""

import argparse
from pathlib import Path

from ascemu.tools.compare.measurement import KERNEL, TASK, Measurement
from ascemu.tools.compare.readers import read
from ascemu.tools.record import PIPE_ORDER
from ascemu.tools.status import CLEAN, FAILED, BadUsage
from ascemu.tools.text import printable, table

Pair = tuple[Measurement, Measurement]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("first", type=Path, metavar="FIRST", help="a file from --json, a PipeUtilization.csv, or a profile's folder")
    add("second", type=Path, metavar="SECOND", help="another")
    add("--kernel", metavar="NAME", help="compare only this kernel of a run that has several")
    add("--max-slowdown", type=float, metavar="PERCENT", help="exit with 1 if SECOND is slower by more than this")


def main(options: argparse.Namespace) -> int:
    limit = options.max_slowdown
    if limit is not None and not limit >= 0:
        raise BadUsage("--max-slowdown is a percentage, 0 or more")
    sides = _chosen(read(options.first), read(options.second), options.kernel)
    lines, status = [f"first:  {printable(str(options.first))}", f"second: {printable(str(options.second))}"], CLEAN
    pairs = _pairs(*sides)
    for first, second in pairs:
        shared = [name for name in (TASK, KERNEL, *PIPE_ORDER) if name in first.times_us and name in second.times_us]
        if not shared or (limit is not None and shared[0] not in (TASK, KERNEL)):
            raise BadUsage(f"the two have no {'total ' * bool(shared)}time in common to compare")
        lines += ["", *_table(first, second)]
        if limit is not None and second.times_us[shared[0]] > first.times_us[shared[0]] * (1 + limit / 100):
            lines.append(f"the second's {shared[0]} time is more than {limit:g}% longer")
            status = FAILED
    for index, word in enumerate(("first", "second")):
        if alone := [str(one.name) for one in sides[index] if all(one is not pair[index] for pair in pairs)]:
            lines += ["", printable(f"only in the {word}: {', '.join(alone)}")]
    print(*lines, sep="\n")
    return status


def _chosen(first: list[Measurement], second: list[Measurement], kernel: str | None) -> list[list[Measurement]]:
    if kernel is None:
        return [first, second]
    sides = [[one for one in side if one.name == kernel or len(side) == 1] for side in (first, second)]
    if not all(sides) or all(one.name != kernel for one in first + second):
        raise BadUsage(f"--kernel {kernel} is not among {_names(first)} and {_names(second)}")
    return sides


def _pairs(first: list[Measurement], second: list[Measurement]) -> list[Pair]:
    """Kernels go together by name, unless each side has just one."""
    if len(first) == len(second) == 1:
        return [(first[0], second[0])]
    others = {one.name: one for one in second}
    if pairs := [(one, others[one.name]) for one in first if one.name in others]:
        return pairs
    raise BadUsage(f"the first has {_names(first)} and the second {_names(second)}; choose with --kernel")


def _names(side: list[Measurement]) -> str:
    return ", ".join(one.name or "a kernel with no name" for one in side[:10]) + (", ..." if len(side) > 10 else "")


def _table(first: Measurement, second: Measurement) -> list[str]:
    title = " / ".join(dict.fromkeys(filter(None, (first.name, second.name)))) or "time"
    if first.launches > 1 or second.launches > 1:
        title += f" (means of {first.launches} and {second.launches} launches)"
    rows = [[title, "first us", "second us", "change"]]
    for name in (TASK, KERNEL, *PIPE_ORDER):
        a, b = first.times_us.get(name), second.times_us.get(name)
        if a is not None or b is not None:
            times = ["-" if time is None else f"{time:,.3f}" for time in (a, b)]
            change = f"{round(b / a - 1, 3) + 0.0:+.1%}" if a and b is not None else "-"
            rows.append([name if name in (TASK, KERNEL) else f"{name} busy", *times, change])
    return table(rows)
