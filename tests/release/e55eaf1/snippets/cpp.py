import numpy as np
from ascemu import cpp

module = cpp.load("examples/cpp/add_kernel.cpp")
x, z = np.ones(2048, np.float32), np.empty(2048, np.float32)
launch = module.AddKernel[8](x, x, z, x.size)      # or module.AddKernel[8, stream](...)
module.LaunchAdd(8, None, x, x, z, x.size)         # a host function that launches it
