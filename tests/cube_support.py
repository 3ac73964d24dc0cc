"""Fractal layouts written out with NumPy, and short ways to get data through a cube core."""

import numpy as np

import ascemu.lang as asc
from ascemu import host
from support import E, fence, launch

P = asc.TPosition


def cube(body, *arrays, **options):
    return launch(body, *arrays, kernel_type=host.KernelType.AIC_ONLY, **options)


def at(position, dtype=asc.half, address=0):
    """A tensor that reaches to the end of its memory."""
    return asc.LocalTensor(dtype, position, address)


def tiles(matrix, width=None, fill=0):
    """(fractal rows, fractal columns, 16, width), padded with `fill`."""
    width = width or 32 // matrix.itemsize
    padded = np.pad(matrix, [(0, -matrix.shape[0] % 16), (0, -matrix.shape[1] % width)], constant_values=fill)
    return padded.reshape(-1, 16, padded.shape[1] // width, width).transpose(0, 2, 1, 3)


def zz(matrix, **options):
    return tiles(matrix, **options).ravel()


def nz(matrix, **options):
    return tiles(matrix, **options).transpose(1, 0, 2, 3).ravel()


def zn(matrix, **options):
    return nz(matrix.T, **options)


def pack_nibbles(values):
    low, high = (values[..., half::2].astype(np.uint8) & 15 for half in (0, 1))
    return low | high << 4


def numbers(*shape, dtype=np.float16, limit=8, seed=0):
    return np.random.default_rng([seed, *shape]).integers(-limit, limit, shape).astype(dtype)


def put(position, gm, size_bytes, address=0):
    """Copies GM's bytes into L1, L0A or L0B, and waits for them."""
    tensor, source = at(position, asc.uint8, address), gm.reinterpret_cast(asc.uint8)
    if position in (P.A2, P.B2):
        asc.load_data(tensor, source, asc.LoadData2DParams(0, size_bytes // 512, 1))
    else:
        asc.data_copy(tensor, source, size_bytes)
    fence()
    return tensor.reinterpret_cast(gm.dtype)


def contents(position, dtype, count):
    """What a local memory holds, read without an instruction, since none reads L0A or L0B out."""
    return at(position, asc.DataType(np.dtype(dtype).name))._elements(count).copy()


def multiply(a, b, finish, *arrays, params=None):
    """Leaves A B at address 0 of L0C, then calls `finish(c, *tensors)`."""
    left, right = zz(a), zn(b)
    result_type = asc.int32 if a.dtype == np.int8 else asc.float32

    def kernel(a_gm, b_gm, *rest):
        c = at(P.CO1, result_type)
        sizes = params or asc.MmadParams(a.shape[0], b.shape[1], a.shape[1])
        asc.mmad(c, put(P.A2, a_gm, left.nbytes), put(P.B2, b_gm, right.nbytes), sizes)
        fence(E.M_FIX)
        finish(c, *rest)

    return cube(kernel, left, right, *arrays)


def store(gm, c, m, n, **fields):
    asc.fixpipe(gm, c, asc.FixpipeParamsV220(n, m, -(-m // 16) * 16, n, **fields))
