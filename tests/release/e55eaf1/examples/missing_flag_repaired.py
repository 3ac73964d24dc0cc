"""`missing_flag.py` with its repair: the next sum waits until the store has read `z_local`."""

import numpy as np

import ascemu.lang as asc

TILES = 4
TILE_LENGTH = 1024


@asc.jit
def double(x: asc.GlobalAddress, z: asc.GlobalAddress):
    x_gm, z_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x)
    z_gm.set_global_buffer(z)
    x_local = asc.LocalTensor(x.dtype, asc.TPosition.VECIN, 0, TILE_LENGTH)
    z_local = asc.LocalTensor(z.dtype, asc.TPosition.VECOUT, TILE_LENGTH * x.dtype.sizeof(), TILE_LENGTH)
    for tile in range(TILES):
        asc.data_copy(x_local, x_gm[tile * TILE_LENGTH :], TILE_LENGTH)
        asc.set_flag(asc.HardEvent.MTE2_V, 0)
        asc.wait_flag(asc.HardEvent.MTE2_V, 0)
        asc.add(z_local, x_local, x_local, TILE_LENGTH)
        asc.set_flag(asc.HardEvent.V_MTE2, 0)
        asc.wait_flag(asc.HardEvent.V_MTE2, 0)
        asc.set_flag(asc.HardEvent.V_MTE3, 0)
        asc.wait_flag(asc.HardEvent.V_MTE3, 0)
        asc.data_copy(z_gm[tile * TILE_LENGTH :], z_local, TILE_LENGTH)
        asc.set_flag(asc.HardEvent.MTE3_V, 0)
        asc.wait_flag(asc.HardEvent.MTE3_V, 0)


if __name__ == "__main__":
    x = np.arange(TILES * TILE_LENGTH, dtype=np.float32)
    z = np.zeros_like(x)
    double[1](x, z)
    assert np.array_equal(z, 2 * x)
    print("the values are right")
