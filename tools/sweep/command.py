"""`ascemu sweep`, and what `ascemu tune` shares with it."""

import argparse
import os
import sys
import tokenize
from collections import Counter
from collections.abc import Callable
from typing import Any

from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.host.settings import FRESH_MEMORY
from ascemu.tools.process import status
from ascemu.tools.process.status import BadUsage
from ascemu.tools.sweep import results
from ascemu.tools.sweep.grid import parse_axes
from ascemu.tools.sweep.job import load_source
from ascemu.tools.sweep.results import Interrupted, Results
from ascemu.tools.sweep.search import sweep
from ascemu.tools.sweep.tolerances import Tolerance
from ascemu.tools.text import counted, printable_lines
from ascemu.tools.views import tracebacks

_KEYS_SHOWN = 20
_OPTIONS = ("rtol", "atol", "timeout_seconds", "workers", "scheduler", "csv", "resume", "fresh_memory")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", help="a Python file with run(), and perhaps reference() and inputs()")
    parser.add_argument("axes", nargs="*", metavar="NAME=VALUES", help="such as n=1..300 dtype=float16,float32")
    parser.add_argument("--csv", metavar="FILE", help="write every case's outcome")
    parser.add_argument("--resume", action="store_true", help="do not run again the cases that this file already has")
    for flag, kind in (("--rtol", "relative"), ("--atol", "absolute")):
        parser.add_argument(
            flag, type=tolerance, help=f"{kind} tolerance (default 1e-3), or one for each output: 0.01,0"
        )
    parser.add_argument(
        "--timeout", type=float, dest="timeout_seconds", metavar="SECONDS", help="per case (default 300)"
    )
    parser.add_argument("--fresh-memory", choices=FRESH_MEMORY, help="what unwritten memory holds (default poison)")
    parser.add_argument("--workers", type=int, metavar="N", help="local processes (default: one for each core)")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="use the Dask cluster at this address")


def tolerance(text: str) -> Tolerance:
    return [float(item) if item.strip() else None for item in text.split(",")] if "," in text else float(text)


def search(
    options: argparse.Namespace, table: str, method: Callable[..., Results], **more: Any
) -> tuple[Results, bool]:
    """Runs `method` on the file's functions, over its `table` and the command line's axes. True if interrupted."""
    path = os.path.abspath(options.file)
    if not path.endswith(".py") or not os.path.isfile(path):
        raise BadUsage(f"{options.file} is not a Python file; for C++, write one whose run() uses ascemu.cpp.load")
    try:
        with tokenize.open(path) as file:
            scope = vars(load_source(path, file.read()))
    except Exception as error:
        print(tracebacks.describe(error), file=sys.stderr)
        raise SystemExit(status.FAILED) from None
    if not callable(scope.get("run")):
        raise BadUsage(f"{options.file} defines no function run()")
    given = {name: value for name in _OPTIONS if (value := getattr(options, name)) is not None}
    try:
        axes = {**scope.get(table, {}), **parse_axes(options.axes)}
        if not axes:
            raise BadUsage(f"name the parameters as NAME=VALUES, or in a dictionary {table} in the file")
        return method(scope["run"], scope.get("reference"), axes, inputs=scope.get("inputs"), **given, **more), False
    except UsageError as error:
        raise BadUsage(error.message) from None
    except Interrupted as interrupt:
        return interrupt.results, True


def tally(outcomes: Results, interrupted: bool) -> str:
    counts = ", ".join(f"{count:,} {word}" for word, count in Counter(o.status for o in outcomes).most_common())
    cases = counted(len(outcomes), "case") + f" ({outcomes.resumed:,} from the CSV file)" * bool(outcomes.resumed)
    return f"{'interrupted after ' * interrupted}{cases}{': ' * bool(counts)}{counts}"


def _some(items: list[str]) -> str:
    rest = len(items) - _KEYS_SHOWN
    return ", ".join(items[:_KEYS_SHOWN]) + f" and {rest:,} more" * (rest > 0) or "none"


def main(options: argparse.Namespace) -> int:
    outcomes, interrupted = search(options, "SWEEP", sweep)
    print(tally(outcomes, interrupted))
    for operator, keys in outcomes.tiling_keys.items():
        reached = [f"{key} ({counted(cases, 'case')})" for key, cases in keys.reached.items()]
        others = "not run this time" if outcomes.resumed else "never run"
        print(f"{operator}: tiling keys reached: {_some(reached)}; {others}: {_some([*map(str, keys.never_run)])}")
    smallest = outcomes.smallest_failure
    if smallest is not None:
        print(printable_lines(f"the smallest failure{' so far' * interrupted} is {smallest}"))
    if interrupted:
        return status.INTERRUPTED
    if smallest is not None and all(outcome.status == results.NOT_EMULATED for outcome in outcomes.failures):
        return status.NOT_EMULATED
    return status.CLEAN if smallest is None else status.FAILED
