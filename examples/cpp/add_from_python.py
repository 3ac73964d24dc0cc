"""Launch a C++ kernel from Python, directly and through its C++ launcher."""

from pathlib import Path

import numpy as np

from ascemu import cpp, host

module = cpp.load(Path(__file__).with_name("add_kernel.cpp"))
x = np.arange(8 * 2048, dtype=np.float32)
y = np.full_like(x, 0.5)

with host.Device() as device:
    stream = device.create_stream()
    x_gm, y_gm, z_gm = device.to_device(x), device.to_device(y), device.empty(x.shape, np.float32)

    launch = module.AddKernel[8, stream](x_gm, y_gm, z_gm, x.size)
    stream.synchronize()
    np.testing.assert_array_equal(z_gm.numpy(), x + y)
    print(f"AddKernel took {launch.cycles} cycles on 8 cores")

    module.LaunchAdd(4, stream, z_gm, y_gm, x_gm, x.size)
    stream.synchronize()
    np.testing.assert_array_equal(x_gm.numpy(), x + 2 * y)
    print("LaunchAdd gave the right sums on 4 cores")
