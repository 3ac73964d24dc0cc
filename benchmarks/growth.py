"""What ten times the work costs, in the jobs whose accesses or findings could each be compared with all the others.

Times are process CPU time, and memory is the peak of what Python and NumPy allocate, checks and trace on. Each ratio of
times is the median over interleaved rounds.
"""

import argparse
import multiprocessing
import runpy
import statistics
import tempfile
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from speed import seconds

import ascemu.lang as asc
from ascemu import host

WINDOW = 4096


def ones(count: int) -> asc.LocalTensor:
    tensor = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, count)
    asc.duplicate(tensor, 1.0, count)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    return tensor


def in_gm(pointer: Any) -> asc.GlobalTensor:
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(pointer)
    return tensor


@asc.jit
def windows_in_ub(z: Any, steps: int) -> None:
    tile = ones(49152)
    for step in range(steps):
        asc.adds(tile[8 * step :], tile[8 * step :], 1.0, 2 * WINDOW)


@asc.jit
def growing_count(z: Any, steps: int) -> None:
    tile = ones(WINDOW)
    for step in range(steps):
        asc.adds(tile, tile, 1.0, step + 1)


@asc.jit
def atomic_overlap_add(z: Any, steps: int) -> None:
    tile, total = ones(WINDOW), in_gm(z)
    asc.set_atomic_add(asc.float32)
    for step in range(steps):
        asc.data_copy(total[step:], tile, WINDOW)
    asc.set_atomic_none()


@asc.jit
def windows_in_gm(z: Any, steps: int) -> None:
    tile, total = ones(WINDOW), in_gm(z)
    for step in range(steps):
        asc.data_copy(tile, total[step:], WINDOW)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(total[step:], tile, WINDOW)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def racing(folder: str, steps: int) -> Any:
    """A new kernel with so many lines that each race with the one before."""
    lines = [
        "import ascemu.lang as asc",
        "@asc.jit",
        "def kernel(z, steps):",
        "    source, tile = asc.GlobalTensor(), asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 64)",
        "    source.set_global_buffer(z)",
        *["    asc.data_copy(tile, source, 64)", "    asc.add(tile, tile, tile, 64)"] * (steps // 2),
    ]
    path = Path(tempfile.mkdtemp(dir=folder), "racing.py")
    path.write_text("\n".join(lines))
    return runpy.run_path(str(path))["kernel"]


def peak_bytes(job: Callable[[], object]) -> float:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


Measure = Callable[[Callable[[], object]], float]
JOBS: dict[str, Callable[[str, int], Any]] = {
    "overlapping windows in UB": lambda *_: windows_in_ub,
    "overlapping windows in GM": lambda *_: windows_in_gm,
    "a growing count": lambda *_: growing_count,
    "atomic overlap-add": lambda *_: atomic_overlap_add,
    "distinct findings": racing,
}


def cost(job: str, steps: int, measure: Measure) -> float:
    with tempfile.TemporaryDirectory() as folder, host.Device(collect=True) as device:
        kernel, z = JOBS[job](folder, steps), device.to_device(np.zeros(WINDOW + steps, np.float32))
        return measure(lambda: kernel[1](z, steps).wait())


def warm_cost(job: str, steps: int, measure: Measure) -> float:
    cost(job, 4, measure)
    return cost(job, steps, measure)


def growth(job: str, steps: int, measure: Measure) -> float:
    """Each size runs in a process of its own, so that neither finds the other's plans in a cache."""
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        small, large = (pool.apply(warm_cost, (job, size, measure)) for size in (steps, 10 * steps))
    return large / small


def fresh_memory(size_bytes: int) -> float:
    """The time to allocate GM, over that to fill as much with NumPy."""
    with host.Device() as device:
        return seconds(lambda: device.empty(size_bytes, np.uint8)) / seconds(lambda: np.full(size_bytes, 255, np.uint8))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--steps", type=int, default=100, help="in the smaller job")
    options = parser.parse_args()
    for job in JOBS:
        time = statistics.median(growth(job, options.steps, seconds) for _ in range(options.rounds))
        memory = growth(job, options.steps, peak_bytes)
        print(f"{job}: ten times the work takes {time:.1f} x the time and {memory:.1f} x the memory", flush=True)
    fresh = statistics.median(fresh_memory(1 << 28) for _ in range(options.rounds))
    print(f"allocating 256 MiB of GM, over filling as much: {fresh:.3f} x")


if __name__ == "__main__":
    main()
