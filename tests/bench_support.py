"""A kernel that loads x and y, lets a test's own function work on them, and stores z."""

import numpy as np

import ascemu.lang as asc

COUNT = 128


class Bench:
    """`x`, `y` and `z` are in UB, and `x_gm`, `y_gm` and `z_gm` in GM."""

    def __init__(self, x, y, z):
        self.made = 0
        for name, pointer in (("x", x), ("y", y), ("z", z)):
            tensor = asc.GlobalTensor()
            tensor.set_global_buffer(pointer)
            setattr(self, f"{name}_gm", tensor)
            setattr(self, name, self.local(pointer.dtype))

    def local(self, dtype):
        self.made += 1
        return asc.LocalTensor(dtype, asc.TPosition.VECCALC, 1024 * self.made, COUNT)


def fence():
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


@asc.jit
def bench_kernel(x, y, z, body: asc.ConstExpr[object], stored: asc.ConstExpr[int]):
    bench = Bench(x, y, z)
    asc.data_copy(bench.x, bench.x_gm, COUNT)
    asc.data_copy(bench.y, bench.y_gm, COUNT)
    fence()
    body(bench)
    fence()
    if stored:
        asc.data_copy(bench.z_gm, bench.z, stored)


def run(body, x=None, y=None, dtype=np.float32, stored=COUNT, blocks=1):
    """Gives the launch and z. By default x counts from 0 and y from 1,000."""
    x = np.arange(COUNT, dtype=np.float32) if x is None else x
    y = np.arange(COUNT, dtype=np.float32) + 1000 if y is None else y
    z = np.zeros(COUNT, dtype)
    return bench_kernel[blocks](x, y, z, body, stored), z
