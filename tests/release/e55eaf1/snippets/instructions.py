import numpy as np
import ascemu.lang as asc


@asc.jit
def forms(out: asc.GlobalAddress):
    x = asc.LocalTensor(asc.float32, asc.TPosition.VECOUT, 0, 32)
    asc.duplicate(x, 0.0, 32)                                     # a count
    asc.adds(x[8:], x[8:], 1.0, 24, 1, asc.UnaryRepeatParams())   # the first 24 lanes of one repeat
    asc.adds(x, x, 1.0, [0xFFFF0000, 0], 1, asc.UnaryRepeatParams())  # lanes 16 to 31
    asc.adds(x[24:], x[24:], 1.0, count=8)
    asc.create_vec_index(x, 0.0, 8)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    y = asc.GlobalTensor()
    y.set_global_buffer(out)
    asc.data_copy(y, x, 32)


y = np.zeros(32, np.float32)
forms[1](y)
