import numpy as np
import ascemu.lang as asc
from ascemu.host import matmul_tiling as mt      # pyasc's asc.lib.host

@asc.jit(matmul_cube_only=True)
def product(a, b, c, tiling, workspace):
    a_gm, b_gm, c_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    a_gm.set_global_buffer(a)
    b_gm.set_global_buffer(b)
    c_gm.set_global_buffer(c)
    half = asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.float16)
    matmul = asc.adv.Matmul(half, half, asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.float32))
    asc.adv.register_matmul(asc.TPipe(), workspace, matmul, tiling)
    matmul.set_tensor_a(a_gm)
    matmul.set_tensor_b(b_gm)
    matmul.iterate_all(c_gm)
    matmul.end()

tiler, tiling = mt.MatmulApiTiling(), mt.TCubeTiling()
tiler.set_a_type(mt.TPosition.GM, mt.CubeFormat.ND, mt.DataType.DT_FLOAT16)
tiler.set_b_type(mt.TPosition.GM, mt.CubeFormat.ND, mt.DataType.DT_FLOAT16)
tiler.set_shape(100, 300, 70)
assert tiler.get_tiling(tiling) == 0

c = np.zeros((100, 300), np.float32)
product[1](np.ones((100, 70), np.float16), np.ones((70, 300), np.float16), c, tiling, np.zeros(16 << 20, np.uint8))
assert (c == 70).all()
