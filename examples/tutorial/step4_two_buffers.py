"""Step 4: two buffers for each tensor, in queues that set and wait for the flags."""

import numpy as np

import ascemu.lang as asc

LENGTH = 1 << 19
CORES = 16
TILE = 4096


@asc.jit
def add(x: asc.GlobalAddress, y: asc.GlobalAddress, z: asc.GlobalAddress):
    share = LENGTH // asc.get_block_num()
    first = asc.get_block_idx() * share
    x_gm, y_gm, z_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x + first)
    y_gm.set_global_buffer(y + first)
    z_gm.set_global_buffer(z + first)
    pipe = asc.TPipe()
    x_queue = asc.TQue(asc.TPosition.VECIN, 1)
    y_queue = asc.TQue(asc.TPosition.VECIN, 1)
    z_queue = asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(x_queue, 2, 4 * TILE)
    pipe.init_buffer(y_queue, 2, 4 * TILE)
    pipe.init_buffer(z_queue, 2, 4 * TILE)
    for at in range(0, share, TILE):
        x_local = x_queue.alloc_tensor(asc.float32)
        y_local = y_queue.alloc_tensor(asc.float32)
        asc.data_copy(x_local, x_gm[at:], TILE)
        asc.data_copy(y_local, y_gm[at:], TILE)
        x_queue.enque(x_local)
        y_queue.enque(y_local)

        x_local = x_queue.deque(asc.float32)
        y_local = y_queue.deque(asc.float32)
        z_local = z_queue.alloc_tensor(asc.float32)
        asc.add(z_local, x_local, y_local, TILE)
        z_queue.enque(z_local)
        x_queue.free_tensor(x_local)
        y_queue.free_tensor(y_local)

        z_local = z_queue.deque(asc.float32)
        asc.data_copy(z_gm[at:], z_local, TILE)
        z_queue.free_tensor(z_local)


if __name__ == "__main__":
    x = np.arange(LENGTH, dtype=np.float32)
    y = np.sqrt(x)
    z = np.zeros_like(x)
    add[CORES](x, y, z)
    assert np.array_equal(z, x + y)
