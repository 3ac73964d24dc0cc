"""Scalar loops from C++, checked and traced, over the same loops on plain arrays at -O2 without vectorisation.

Times are CPU time, the child process included. Each ratio is the median over interleaved rounds.
"""

import argparse
import ctypes
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from bridge import seconds

from ascemu import cpp, host
from ascemu.cpp.builds.toolchain import compiler

SOURCE = Path(__file__).with_name("scalar_loops.cpp")


def plain_library(folder: str) -> ctypes.CDLL:
    cxx, output = compiler(), f"{folder}/plain.so"
    scalar = ["-fno-vectorize", "-fno-slp-vectorize"] if cxx.is_clang else ["-fno-tree-vectorize"]
    subprocess.run([*cxx.language, "-O2", *scalar, "-DPLAIN", "-shared", SOURCE, "-o", output], check=True)
    return ctypes.CDLL(output)


def workloads(accesses: int) -> dict[str, list[Any]]:
    """Each loop's arguments: its inputs, its output and its size."""
    random, n = np.random.default_rng(0), round((accesses / 2) ** (1 / 3))
    a, b = random.integers(0, 9, (2, n, n)).astype(np.float32)
    values = random.integers(0, 256, 16384, np.int32)
    return {
        "Product": [a, b, np.zeros_like(a), n],
        "Histogram": [values, np.zeros(256, np.int32), accesses // (3 * values.size)],
    }


def ratio(plain: Any, module: cpp.Module, name: str, arguments: list[Any], rounds: int) -> float:
    *inputs, expected, size = arguments
    got = np.zeros_like(expected)

    def on_host() -> None:
        expected[...] = 0
        plain(*(ctypes.c_void_p(array.ctypes.data) for array in (*inputs, expected)), size)

    def emulated() -> None:
        with host.Device() as device, module:
            module[name][1](*inputs, got, size)
        assert not device.findings

    median = statistics.median(seconds(emulated) / seconds(on_host) for _ in range(rounds))
    np.testing.assert_array_equal(got, expected)
    return median


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--accesses", type=int, default=100_000_000)
    options, module = parser.parse_args(), cpp.load(SOURCE)
    with tempfile.TemporaryDirectory() as folder:
        library = plain_library(folder)
    for loop, arguments in workloads(options.accesses).items():
        for way in ("Tensor", "Pointer"):
            times = ratio(library[f"Plain{loop}"], module, way + loop, arguments, options.rounds)
            print(f"{loop} by {way.lower()}s over plain arrays: {times:.1f}")


if __name__ == "__main__":
    main()
