"""z = x + y on eight vector cores. Run it with `ascemu run examples/add.py`.

Each core takes its share in tiles. Three queues with two buffers each let the load of one tile overlap the sum and the
store of the one before.
"""

import numpy as np

import ascemu.lang as asc

CORES = 8
TILES = 8
TILE_LENGTH = 4096


@asc.jit
def add(x: asc.GlobalAddress, y: asc.GlobalAddress, z: asc.GlobalAddress, buffers: asc.ConstExpr[int]):
    first = asc.get_block_idx() * TILES * TILE_LENGTH
    x_gm, y_gm, z_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x + first)
    y_gm.set_global_buffer(y + first)
    z_gm.set_global_buffer(z + first)

    pipe = asc.TPipe()
    x_queue = asc.TQue(asc.TPosition.VECIN, 1)
    y_queue = asc.TQue(asc.TPosition.VECIN, 1)
    z_queue = asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(x_queue, buffers, TILE_LENGTH * x.dtype.sizeof())
    pipe.init_buffer(y_queue, buffers, TILE_LENGTH * y.dtype.sizeof())
    pipe.init_buffer(z_queue, buffers, TILE_LENGTH * z.dtype.sizeof())

    for tile in range(TILES):
        x_local = x_queue.alloc_tensor(x.dtype)
        y_local = y_queue.alloc_tensor(y.dtype)
        asc.data_copy(x_local, x_gm[tile * TILE_LENGTH :], TILE_LENGTH)
        asc.data_copy(y_local, y_gm[tile * TILE_LENGTH :], TILE_LENGTH)
        x_queue.enque(x_local)
        y_queue.enque(y_local)

        x_local = x_queue.deque(x.dtype)
        y_local = y_queue.deque(y.dtype)
        z_local = z_queue.alloc_tensor(z.dtype)
        asc.add(z_local, x_local, y_local, TILE_LENGTH)
        z_queue.enque(z_local)
        x_queue.free_tensor(x_local)
        y_queue.free_tensor(y_local)

        z_local = z_queue.deque(z.dtype)
        asc.data_copy(z_gm[tile * TILE_LENGTH :], z_local, TILE_LENGTH)
        z_queue.free_tensor(z_local)


if __name__ == "__main__":
    x = np.arange(CORES * TILES * TILE_LENGTH, dtype=np.float32)
    y = np.sqrt(x)
    z = np.zeros_like(x)
    add[CORES](x, y, z, buffers=2)
    assert np.array_equal(z, x + y)
    print(f"all {z.size:,} sums equal NumPy's")
