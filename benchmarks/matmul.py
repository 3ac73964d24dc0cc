"""Emulating a float16 matmul through L1, L0 and Mmad, with checks and the trace on, against NumPy's float32 product.

python benchmarks/matmul.py [--size 2048] [--rounds 3]
"""

import argparse
import os
import time
from collections.abc import Callable

for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):  # before NumPy starts its threads
    os.environ[variable] = "1"

import numpy as np  # noqa: E402

from ascemu import host  # noqa: E402
from ascemu.kernels.basic_matmul import basic_matmul  # noqa: E402


def timed(work: Callable[[], np.ndarray]) -> tuple[float, np.ndarray]:
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=2048)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    a, b = np.random.default_rng(0).standard_normal((2, options.size, options.size)).astype(np.float16)
    wide_a, wide_b = a.astype(np.float32), b.astype(np.float32)

    def emulate() -> np.ndarray:
        """All that a user waits for: a new device, the copies both ways and the launch."""
        with host.Device("Ascend910B1"):
            return basic_matmul(a, b)

    native, emulated = [], []
    for _ in range(options.rounds):
        seconds, expected = timed(lambda: wide_a @ wide_b)
        native.append(seconds)
        seconds, result = timed(emulate)
        emulated.append(seconds)
        np.testing.assert_allclose(result, expected, atol=1e-2)
    print(f"{options.size}^3, CPU time, best of {options.rounds}")
    print(f"NumPy float32   {min(native):.3f} s")
    print(f"emulated        {min(emulated):.3f} s (first round {emulated[0]:.3f} s)")
    print(f"ratio           {min(emulated) / min(native):.1f}")


if __name__ == "__main__":
    main()
