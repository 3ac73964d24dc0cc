"""Runs the Matmul object in a test, and computes what it should give."""

import ml_dtypes
import numpy as np

import ascemu.lang as asc
from ascemu.emulator.hardware import dtypes
from ascemu.emulator.hardware.architecture import KernelType
from ascemu.lang.adv import matmul as mm
from ascemu.lang.adv.matmul.enums import CubeFormat
from support import findings, launch

GM, ND, NZ = asc.TPosition.GM, CubeFormat.ND, CubeFormat.NZ
CUBE, MIXED, PAIRED = KernelType.AIC_ONLY, KernelType.MIX_AIC_1_2, KernelType.MIX_AIC_1_1
HALF, FLOAT, BF16, INT8, INT4, INT32 = (
    getattr(dtypes, name) for name in ("float16", "float32", "bfloat16", "int8", "int4", "int32")
)


def whole_numbers(seed, *shape):
    """Small enough that every type holds them, and their products' sums, exactly."""
    return np.random.default_rng(seed).integers(-4, 5, shape)


def stored(matrix, dtype, format=ND):
    """The bytes of `matrix` in GM. NZ is strips of 32-byte rows, padded to whole fractals."""
    if format == NZ:
        c0 = 256 // dtype.bits
        matrix = np.pad(matrix, [(0, -matrix.shape[0] % 16), (0, -matrix.shape[1] % c0)])
        matrix = matrix.reshape(len(matrix), -1, c0).transpose(1, 0, 2)
    if dtype is INT4:
        nibbles = matrix.ravel().astype(np.uint8) & 15
        return nibbles[0::2] | nibbles[1::2] << 4
    return np.ascontiguousarray(matrix.astype(ml_dtypes.bfloat16 if dtype is BF16 else dtype.name))


def tiling(m, n, k, base=(32, 32, 32), **fields):
    sizes = {"m": m, "n": n, "k_a": k, "k_b": k, "single_core_m": m, "single_core_n": n, "single_core_k": k}
    return mm.TCubeTiling(**sizes | dict(zip(("base_m", "base_n", "base_k"), base, strict=True)) | fields)


def matrix(dtype, format=ND, position=GM, **options):
    return mm.MatmulType(position, format, dtype, **options)


def registered(cube_tiling, a=HALF, b=None, c=FLOAT, bias=None, *, workspace=None, pipe=None, **options):
    """A Matmul object, in a running kernel. A bare dtype stands for an ND matrix in GM."""
    types = [t if t is None or isinstance(t, mm.MatmulType) else matrix(t) for t in (a, b or a, c, bias)]
    matmul = mm.Matmul(*types, **options)
    mm.register_matmul(pipe or asc.TPipe(), workspace and workspace.get_phy_addr(), matmul, cube_tiling)
    return matmul


def run(body, *arrays, kernel_type=CUBE, **options):
    """Launches `body`, which must draw no error or warning."""
    result = launch(body, *arrays, kernel_type=kernel_type, **options)
    assert not findings(result), "\n".join(map(str, findings(result)))
    return result


def system_workspace(device):
    return device.empty(16 << 20, np.uint8)
