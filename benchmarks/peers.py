"""The tiled Add here, in Triton's interpreter and in Pallas's TPU interpret mode, as CPU time a tile in one run.

The peers come with the `peers` extra. They compute values only, with no timeline, and Pallas's race detection is off.
They are slow, so they run at most `PEER_TILES` tiles of each workload, after a first call that compiles.
"""

import importlib.util
import os
import sys
from collections.abc import Callable

import numpy as np
from speed import WORKLOADS, Workload, emulated, inputs, ratio

PEER_TILES = 256


def in_triton(work: Workload) -> Callable[[], object]:
    os.environ["TRITON_INTERPRET"] = "1"
    import torch
    import triton
    import triton.language as tl

    globals()["tl"] = tl  # the interpreter looks for it among the kernel's globals
    torch.set_num_threads(1)

    @triton.jit
    def add(x, y, z, length: tl.constexpr):
        lanes = tl.program_id(0) * length + tl.arange(0, length)
        tl.store(z + lanes, tl.load(x + lanes) + tl.load(y + lanes))

    x, y = map(torch.from_numpy, inputs(work))
    z = torch.empty_like(x)
    add[(work.tiles,)](x, y, z, work.tile_length)
    assert torch.equal(z, x + y)
    return lambda: add[(work.tiles,)](x, y, z, work.tile_length)


def in_pallas(work: Workload) -> Callable[[], object]:
    os.environ["JAX_PLATFORMS"] = "cpu"
    import jax
    from jax.experimental import pallas
    from jax.experimental.pallas import tpu

    def kernel(x, y, z):
        z[...] = x[...] + y[...]

    x, y = (array.reshape(-1, 128) for array in inputs(work))
    tile = pallas.BlockSpec((work.tile_length // 128, 128), lambda index: (index, 0))
    layout = {"grid": (work.tiles,), "in_specs": [tile, tile], "out_specs": tile}
    result = jax.ShapeDtypeStruct(x.shape, x.dtype)
    add = jax.jit(pallas.pallas_call(kernel, result, interpret=tpu.InterpretParams(), **layout))
    assert np.array_equal(add(x, y), x + y)
    return lambda: np.asarray(add(x, y))


def main() -> None:
    for peer, package, make in (("Triton's interpreter", "triton", in_triton), ("Pallas", "jax", in_pallas)):
        if importlib.util.find_spec(package) is None:
            print(f"{peer} is left out: `make bench PEERS=1` installs it", file=sys.stderr)
            continue
        for name, work in WORKLOADS.items():
            part = work._replace(tiles=min(work.tiles, PEER_TILES))
            factor = ratio(make(part), emulated(work), 9 if name == "W1" else 3) * work.tiles / part.tiles
            print(f"{name}: {factor:.1f} times faster than {peer}", flush=True)


if __name__ == "__main__":
    main()
