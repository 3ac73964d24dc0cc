"""The timing model's error on the kernels that it was fitted to. Exits with 1 if a run of them all misses a target."""

import argparse
import fnmatch
import functools
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from silicon import cases, scores
from silicon.plot import plot

from ascemu.emulator.chip import DEFAULT_CHIP, load_chip
from ascemu.host import UsageError

ROOT = Path(__file__).resolve().parent.parent


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", default=["*"], metavar="CASE", help="names or patterns, such as 'copy_*'; default: all")
    add("--chip", default=DEFAULT_CHIP, help="a chip's name, or a chip file")
    add("--measured", type=Path, default=cases.MEASURED, help="your own times, in the columns of silicon/measured.csv")
    add("--whole", action="store_true", help="run the long cases in full, which takes from a minute to an hour each")
    add("--jobs", type=int, help="processes; default: one for each CPU")
    add("--plot", type=Path, default=ROOT / "build" / "accuracy.svg", help="where to write the plot")
    add("--docs", action="store_true", help="also put the tables and the plot in docs/timing.md")
    return parser


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    try:
        chip, known = load_chip(options.chip), cases.load_cases(options.measured)
    except (UsageError, OSError, ValueError) as error:
        parser.error(str(error))
    for pattern in options.patterns:
        if not fnmatch.filter(known, pattern):
            parser.error(f"no case matches {pattern}; the cases are {', '.join(known)}")
    chosen = [case for name, case in known.items() if any(fnmatch.fnmatch(name, p) for p in options.patterns)]
    complete = len(chosen) == len(cases.WORKLOADS)
    if options.docs and not complete:
        parser.error("--docs needs all the cases")
    if options.jobs is not None and options.jobs < 1:
        parser.error("--jobs must be at least 1")

    results = []
    with ProcessPoolExecutor(options.jobs) as pool:
        for result in pool.map(functools.partial(cases.run, chip=chip, whole=options.whole), chosen):
            results.append(result)
            print(f"{len(results)}/{len(chosen)} {result.case.name} {result.error():+.1%}", file=sys.stderr)
    found, picture = scores.scores(results), plot(results)
    tables = f"{scores.score_table(found)}\n\n{scores.case_table(results)}"
    options.plot.parent.mkdir(parents=True, exist_ok=True)
    options.plot.write_text(picture, "utf-8")
    print(f"{tables}\n\n* Measured through the vendor's Matmul library. The plot is {options.plot}.")
    if options.docs:
        page = ROOT / "docs" / "timing.md"
        text = re.sub(r"(?s)(<!-- accuracy -->\n).*(\n<!-- end -->)", rf"\1{tables}\2", page.read_text("utf-8"))
        page.write_text(text, "utf-8")
        page.with_suffix(".svg").write_text(picture, "utf-8")
    return int(complete and not all(score.met for score in found))


if __name__ == "__main__":
    sys.exit(main())
