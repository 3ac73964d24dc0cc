"""How long `ascemu run` of the small Add takes, as a ratio to `python -c "import numpy"`.

Times are the CPU time of whole processes, with bytecode cached as an installation has it. The ratio is the median over
interleaved rounds.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

NUMPY = ["-c", "import numpy"]
ADD = ["-m", "ascemu.tools", "run", str(Path(__file__).parents[1] / "examples" / "add.py")]


def seconds(arguments: list[str], environment: dict[str, str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *arguments], env=environment, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
        # The first round fills the cache.
        _, *times = [(seconds(NUMPY, environment), seconds(ADD, environment)) for _ in range(rounds + 1)]
    numpy, add = map(statistics.median, zip(*times, strict=True))
    ratio = statistics.median(ours / theirs for theirs, ours in times)
    print(f"start-up: ascemu run {add:.3f} s, import numpy {numpy:.3f} s, ratio {ratio:.2f}")


if __name__ == "__main__":
    main()
