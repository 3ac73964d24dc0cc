import numpy as np
from ascemu.kernels.digamma import digamma
from ascemu.kernels.softmax import softmax

x = np.float32([[1, 2, 3]])
assert np.allclose(digamma(x), [[-0.5772157, 0.4227843, 0.9227843]])
assert np.allclose(softmax(x), [[0.0900306, 0.2447285, 0.6652410]])

from ascemu.host import library_tiling

assert library_tiling.tmp_size("erf", (8, 128), 4) == (12288, 768)
scratch = library_tiling.softmax_tmp_size((64, 256), 4).min_bytes * 8
assert library_tiling.softmax_tiling((64, 256), 4, scratch).split_m == 8
