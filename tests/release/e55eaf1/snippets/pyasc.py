import numpy as np
import ascemu.lang as asc

@asc.jit
def halve(x: asc.GlobalAddress, n: int, step: asc.ConstExpr[int]):
    x_gm = asc.GlobalTensor()
    x_gm.set_global_buffer(x)
    for i in range(0, n, step):
        x_gm.set_value(i, x_gm.get_value(i) / 2)

x = np.array([-7, 7, 9], np.int32)
halve[1](x, 3, step=1)
assert x.tolist() == [-3, 3, 4]      # C's division
