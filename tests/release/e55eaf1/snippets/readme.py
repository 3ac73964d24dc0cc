import numpy as np

from ascemu.kernels.add import tiled_add_kernel
from ascemu.tools.testing import assert_before, assert_double_buffered, select


def test_add():
    x, z = np.arange(65536, dtype=np.float32), np.zeros(65536, np.float32)
    launch = tiled_add_kernel[2](x, x, z, x.size, tile_length=4096, buffer_num=2)
    assert np.array_equal(z, x + x)
    assert_before(select(launch, pipe="V"), select(launch, pipe="MTE3"), per="tile")
    assert_double_buffered(launch)
