"""The timing model's error on kernels measured on cards. Exits with 1 if a run of them all misses a target."""

import argparse
import csv
import fnmatch
import functools
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from silicon import cases, scores
from silicon.plot import plot

from ascemu.emulator.hardware.chip import load_chip
from ascemu.emulator.timing import likeness
from ascemu.host import UsageError

ROOT = Path(__file__).resolve().parent.parent


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", default=["*"], metavar="CASE", help="names or patterns, such as 'copy_*'; default: all")
    add("--chip", help="a chip's name, or a chip file; default: the chip that each case was measured on")
    add("--measured", type=Path, help="your own times, in the columns of silicon/measured.csv")
    add("--whole", action="store_true", help="run the long cases in full, which takes from a minute to an hour each")
    add("--jobs", type=int, help="processes; default: one for each CPU")
    add("--plot", type=Path, default=ROOT / "build" / "accuracy.svg", help="where to write the plot")
    add("--docs", action="store_true", help="also rewrite the figures in the docs, and those that a summary quotes")
    return parser


def _put_in(name: str, tables: str) -> None:
    page = ROOT / "docs" / "reference" / name
    text = re.sub(r"(?s)(<!-- accuracy -->\n).*(<!-- end -->)", rf"\1{tables}\n\2", page.read_text("utf-8"))
    page.write_text(text, "utf-8")


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    try:
        chip = load_chip(options.chip) if options.chip else None
        known = cases.load_measured(options.measured) if options.measured else cases.load_cases()
    except (UsageError, OSError, ValueError) as error:
        parser.error(str(error))
    for pattern in options.patterns:
        if not fnmatch.filter(known, pattern):
            parser.error(f"no case matches {pattern}; the cases are {', '.join(known)}")
    chosen = [case for name, case in known.items() if any(fnmatch.fnmatch(name, p) for p in options.patterns)]
    complete = len(chosen) == len(cases.load_cases())
    if options.docs and (not complete or options.chip or options.measured):
        parser.error("--docs needs all the cases, as they were measured")
    if options.jobs is not None and options.jobs < 1:
        parser.error("--jobs must be at least 1")

    results = []
    with ProcessPoolExecutor(options.jobs) as pool:
        for result in pool.map(functools.partial(cases.run, chip=chip, whole=options.whole), chosen):
            results.append(result)
            print(f"{len(results)}/{len(chosen)} {result.case.name} {result.error():+.1%}", file=sys.stderr)
    found, picture = scores.scores(results), plot(results)
    totals, tables = scores.score_table(found), scores.case_tables(results)
    options.plot.parent.mkdir(parents=True, exist_ok=True)
    options.plot.write_text(picture, "utf-8")
    print(f"{tables}\n\n{totals}\n\n* Measured through the vendor's Matmul library. The plot is {options.plot}.")
    if options.docs:
        ranges = scores.error_ranges(results)
        _put_in("timing.md", f"{totals}\n\n{scores.range_table(ranges)}")
        _put_in("timing-cases.md", tables)
        (ROOT / "docs" / "images" / "timing.svg").write_text(picture, "utf-8")
        with likeness.ERRORS.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, lineterminator="\n").writerows([likeness.ErrorRange._fields, *ranges])
    return int(complete and not all(score.met for score in found))


if __name__ == "__main__":
    sys.exit(main())
