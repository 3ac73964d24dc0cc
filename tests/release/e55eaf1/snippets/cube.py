import numpy as np
from ascemu.kernels.basic_matmul import basic_matmul

a, b = np.ones((100, 70), np.float16), np.ones((70, 300), np.float16)
assert (basic_matmul(a, b) == 70).all()
