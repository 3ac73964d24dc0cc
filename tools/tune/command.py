"""`ascemu tune`."""

import argparse

from ascemu.tools.process import status
from ascemu.tools.sweep import command as shared
from ascemu.tools.sweep.grid import spelt
from ascemu.tools.sweep.results import OK, WRONG
from ascemu.tools.text import printable_lines, table
from ascemu.tools.tune.climb import tune

_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_arguments(parser)
    parser.add_argument("--exhaustive", action="store_true", help="time every case")


def main(options: argparse.Namespace) -> int:
    outcomes, interrupted = shared.search(options, "TUNE", tune, exhaustive=options.exhaustive)
    clean = [outcome for outcome in outcomes if outcome.status == OK]
    print(shared.tally(outcomes, interrupted))
    if clean:
        rows = [
            [str(rank), *map(spelt, o.case.values()), f"{o.task_us:.2f}", f"{o.task_us / clean[0].task_us:.3f}"]
            for rank, o in enumerate(clean[:_SHOWN], 1)
        ]
        print("\n".join(table([["rank", *clean[0].case, "task_us", "over best"], *rows], left=0)))
        print("the winner's values were not checked" if interrupted else "the winner also ran clean with values")
        if wrong := next((outcome for outcome in outcomes if outcome.status == WRONG), None):
            print(printable_lines(f"a case dropped out: {wrong}"))
    elif outcomes:
        print(printable_lines(f"no case is clean; for example {outcomes[0]}"))
    return status.INTERRUPTED if interrupted else status.CLEAN if clean else status.FAILED
