"""The emulator's speed on the tiled Add, as ratios to a NumPy loop that does the same copies and adds tile by tile.

Times are process CPU time, from launch to synchronise with the buffers already on the device, checks and trace on.
Each ratio is the median over interleaved rounds.
"""

import argparse
import statistics
import time
import tracemalloc
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import ascemu.lang as asc
from ascemu import host
from ascemu.kernels.add import tiled_add_kernel


class Workload(NamedTuple):
    dtype: str
    cores: int
    tiles: int
    tile_length: int


WORKLOADS = {
    "W1": Workload("float32", 8, 128, 128),
    "W2": Workload("float16", 48, 4096, 16384),
    "W3": Workload("float16", 48, 16384, 4096),
}


def seconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


def inputs(work: Workload) -> tuple[Any, Any]:
    sample = np.random.default_rng(0).standard_normal((2, 7 * work.tile_length)).astype(work.dtype)
    return np.resize(sample[0], work.tiles * work.tile_length), np.resize(sample[1], work.tiles * work.tile_length)


def tile_loop(work: Workload) -> Callable[[], object]:
    x, y = inputs(work)
    z, step = np.ones_like(x), work.tile_length
    a, b, c = np.empty((3, step), work.dtype)

    def job() -> None:
        for start in range(0, len(x), step):
            a[:] = x[start : start + step]
            b[:] = y[start : start + step]
            np.add(a, b, out=c)
            z[start : start + step] = c

    return job


def emulated(work: Workload, **options: bool) -> Callable[[], host.Launch]:
    device = host.Device(**options)
    x, y = map(device.to_device, inputs(work))
    z = device.empty(x.shape, work.dtype)

    def job() -> host.Launch:
        launch: host.Launch = tiled_add_kernel[work.cores, device.default_stream](x, y, z, z.size, work.tile_length, 2)
        device.synchronize()
        return launch

    return job


@asc.jit
def strided_kernel(x: Any, z: Any, tile_rows: int) -> None:
    """Each block doubles a 64-column band of a float32 matrix, in tiles of 64 x 64."""
    columns = 64 * asc.get_block_num()
    x_gm, z_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x + 64 * asc.get_block_idx())
    z_gm.set_global_buffer(z + 64 * asc.get_block_idx())
    pipe = asc.TPipe()
    source, result = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(source, 2, 64 * 64 * 4)
    pipe.init_buffer(result, 2, 64 * 64 * 4)
    load, store = asc.DataCopyParams(64, 8, columns // 8 - 8, 0), asc.DataCopyParams(64, 8, 0, columns // 8 - 8)
    for row in range(tile_rows):
        tile = source.alloc_tensor(x.dtype)
        asc.data_copy(tile, x_gm[row * 64 * columns :], load)
        source.enque(tile)
        tile = source.deque(x.dtype)
        doubled = result.alloc_tensor(x.dtype)
        asc.add(doubled, tile, tile, 64 * 64)
        result.enque(doubled)
        source.free_tensor(tile)
        doubled = result.deque(x.dtype)
        asc.data_copy(z_gm[row * 64 * columns :], doubled, store)
        result.free_tensor(doubled)


def strided(tile_rows: int, **options: bool) -> Callable[[], object]:
    device = host.Device(**options)
    x = device.to_device(np.ones((64 * tile_rows, 64 * 48), np.float32))
    z = device.empty(x.shape, np.float32)

    def job() -> None:
        strided_kernel[48, device.default_stream](x, z, tile_rows)
        device.synchronize()

    return job


def ratio(job: Callable[[], object], baseline: Callable[[], object], rounds: int) -> float:
    job(), baseline()
    return statistics.median(seconds(job) / seconds(baseline) for _ in range(rounds))


def bytes_per_instruction(work: Workload) -> float:
    job = emulated(work)
    job()
    tracemalloc.start()
    launch = job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / len(launch.trace)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    for name, work in WORKLOADS.items():
        many = rounds * (20 if name == "W1" else 1)
        job = emulated(work)
        figure = ratio(job, tile_loop(work), many)
        tile_us = statistics.median(seconds(job) for _ in range(many)) / work.tiles * 1e6
        print(f"{name}: {figure:.2f} x the NumPy tile loop ({tile_us:.0f} us a tile)", flush=True)
    w3 = WORKLOADS["W3"]
    print(f"W3: {bytes_per_instruction(w3):.0f} bytes an instruction at the peak")
    for name, work in WORKLOADS.items():
        many = rounds * (20 if name == "W1" else 1)
        print(f"{name}: checks cost {ratio(emulated(work), emulated(work, checks=False), many):.2f} x", flush=True)
    print(f"strided: checks cost {ratio(strided(100), strided(100, checks=False), rounds):.2f} x")
    tenth = w3._replace(tiles=w3.tiles // 10 // 48 * 48)
    whole = tenth._replace(tiles=10 * tenth.tiles)
    print(f"W3: ten times the tiles take {ratio(emulated(whole), emulated(tenth), rounds):.1f} x")
    print(f"strided: ten times the tiles take {ratio(strided(300), strided(30), rounds):.1f} x")


if __name__ == "__main__":
    main()
