"""What C++ costs: W3 from C++ over W3 from Python, and building and running a program over compiling it.

Times are CPU time, child processes included. Each ratio is the median over interleaved rounds.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import numpy as np
from speed import WORKLOADS, emulated, inputs

from ascemu import cpp, host
from ascemu.cpp.builds import compilation, toolchain
from ascemu.cpp.builds.recipe import Recipe

HERE = Path(__file__).resolve().parent
PROGRAM = [str(HERE.parent / "examples" / "cpp" / name) for name in ("add_main.cpp", "add_kernel.cpp")]


def seconds(job: Callable[[], object]) -> float:
    """A child counts once it has ended."""
    start = sum(os.times()[:4])
    job()
    return sum(os.times()[:4]) - start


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


def build_ratios(rounds: int) -> tuple[float, float]:
    """`ascemu run` of a new program, and of one that is in the cache, over the compiler's commands alone."""
    run = [sys.executable, "-c", "from ascemu.tools.cli import main; raise SystemExit(main())", "run", *PROGRAM]
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, ASCEMU_CACHE_DIR=cache):
        with mock.patch.object(compilation, "call", wraps=toolchain.call) as calls:
            compilation.Compilation(Recipe(tuple(PROGRAM)), Path(cache)).link()
        fresh, cached = [], []
        for _ in range(rounds):
            for folder in Path(cache).glob("build-*"):
                shutil.rmtree(folder)
            alone = seconds(lambda: [toolchain.call(*call.args) for call in calls.call_args_list])
            for ratios in (fresh, cached):
                ratios.append(seconds(lambda: subprocess.run(run, check=True, capture_output=True)) / alone)
    return statistics.median(fresh), statistics.median(cached)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    print(f"W3 from C++ over W3 from Python: {bridge_ratio(rounds):.2f}")
    print("ascemu run of the C++ Add over the compiler alone: {:.1f} new, {:.1f} cached".format(*build_ratios(rounds)))


if __name__ == "__main__":
    main()
