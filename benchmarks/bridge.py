"""What C++ costs: W3 from C++ over W3 from Python, and building and running a program over compiling it.

Times are CPU time, child processes included. Each ratio is the median over interleaved rounds.
"""

import argparse
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from speed import WORKLOADS, emulated, inputs

from ascemu import cpp, host

HERE = Path(__file__).resolve().parent
PROGRAM = [str(HERE.parent / "examples" / "cpp" / name) for name in ("add_main.cpp", "add_kernel.cpp")]


def seconds(job: Callable[[], object]) -> float:
    """A child counts once it has ended."""

    def used() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start = used()
    job()
    return used() - start


def bridge_ratio(rounds: int) -> float:
    work = WORKLOADS["W3"]
    from_python, module, device = emulated(work), cpp.load(HERE / "bridge_add.cpp"), host.Device()
    x, y = map(device.to_device, inputs(work))
    z = device.empty(x.shape, work.dtype)

    def from_cpp() -> None:
        with module:
            module.TiledAdd[work.cores](x, y, z, z.size, work.tile_length).wait()

    ratio = statistics.median(seconds(from_cpp) / seconds(from_python) for _ in range(rounds))
    np.testing.assert_array_equal(z.numpy(), np.add(*inputs(work)))
    return ratio


def build_ratios(rounds: int) -> dict[str, float]:
    """`ascemu run` of the C++ Add in three states of the cache, over compiling a plain C++ program with <vector>."""
    run = [sys.executable, "-c", "from ascemu.tools.cli import main; raise SystemExit(main())", "run"]
    ratios: dict[str, list[float]] = {"empty cache": [], "both files edited": [], "cached": []}
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as folder:
            sources = [shutil.copy(path, folder) for path in PROGRAM]
            environment = {**os.environ, "ASCEMU_CACHE_DIR": f"{folder}/cache"}

            def call(*command: str, environment: dict[str, str] = environment) -> float:
                return seconds(lambda: subprocess.run(command, check=True, capture_output=True, env=environment))

            Path(folder, "plain.cpp").write_text("#include <vector>\nint main() { return std::vector<int>(1)[0]; }")
            plain = call("g++", f"{folder}/plain.cpp", "-o", f"{folder}/plain")
            ratios["empty cache"].append(call(*run, *sources) / plain)
            for edit in range(2):  # The first edit also precompiles the headers.
                for number, source in enumerate(sources):
                    with open(source, "a") as file:
                        print(f"int edit_{edit}_{number};", file=file)
                edited = call(*run, *sources)
            ratios["both files edited"].append(edited / plain)
            time.sleep(2)  # Files this new are preprocessed again.
            call(*run, *sources)
            ratios["cached"].append(call(*run, *sources) / plain)
    return {state: statistics.median(found) for state, found in ratios.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    print(f"W3 from C++ over W3 from Python: {bridge_ratio(rounds):.2f}")
    for state, times in build_ratios(rounds).items():
        print(f"ascemu run of the C++ Add, {state}, over g++ on a one-line program: {times:.1f}")


if __name__ == "__main__":
    main()
