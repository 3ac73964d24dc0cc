"""Step 1: a correct Add with small tiles, and a barrier wherever one might be needed."""

import numpy as np

import ascemu.lang as asc

LENGTH = 1 << 19
CORES = 16
TILE = 256


@asc.jit
def add(x: asc.GlobalAddress, y: asc.GlobalAddress, z: asc.GlobalAddress):
    share = LENGTH // asc.get_block_num()
    first = asc.get_block_idx() * share
    x_gm, y_gm, z_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x + first)
    y_gm.set_global_buffer(y + first)
    z_gm.set_global_buffer(z + first)
    x_local = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, TILE)
    y_local = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 4 * TILE, TILE)
    z_local = asc.LocalTensor(asc.float32, asc.TPosition.VECOUT, 8 * TILE, TILE)
    for at in range(0, share, TILE):
        asc.data_copy(x_local, x_gm[at:], TILE)
        asc.data_copy(y_local, y_gm[at:], TILE)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.add(z_local, x_local, y_local, TILE)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(z_gm[at:], z_local, TILE)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)


if __name__ == "__main__":
    x = np.arange(LENGTH, dtype=np.float32)
    y = np.sqrt(x)
    z = np.zeros_like(x)
    add[CORES](x, y, z)
    assert np.array_equal(z, x + y)
