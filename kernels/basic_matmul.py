"""C = A B from the cube's basic instructions, with L1, L0A and L0B double-buffered, for any shape.

A block takes tiles of C in turn. For each it brings a long stretch of K into L1, feeds that to the cube in steps, and
accumulates in L0C. An operand may be stored either way round: what matters is whether K runs along its rows.
"""

import numpy as np

import ascemu.lang as asc
from ascemu import host
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.hardware.architecture import round_up
from ascemu.emulator.hardware.dtypes import Array, data_type

__all__ = ["basic_matmul", "basic_matmul_kernel"]

TILE_M = 128
TILE_N = 256
STEP_BYTES = 128  # of K for each Mmad, so that two tiles of B fill L0B
STEPS_IN_L1 = 4
FRACTAL_BYTES = 512
MAX_ROW_STRIDE = 65535


class Feeder:
    """Brings tiles of one operand from GM through L1 to the cube. A tile's `width` is its share of M or N."""

    def __init__(
        self, pipe: asc.TPipe, pointer: asc.GlobalAddress, is_a: bool, width: int, k: int, k_inner: bool, buffers: int
    ) -> None:
        self.gm = asc.GlobalTensor()
        self.gm.set_global_buffer(pointer)
        self.dtype, self.is_a, self.k_inner = pointer.dtype, is_a, k_inner
        self.row_stride = k if k_inner else width
        self.block = 32 // self.dtype.sizeof()
        self.square = max(self.block, 16)  # the side of what the hardware transposes
        self.l1 = asc.TQue(asc.TPosition.A1 if is_a else asc.TPosition.B1, 1)
        self.l0 = asc.TQue(asc.TPosition.A2 if is_a else asc.TPosition.B2, 1)
        step_bytes = (TILE_M if is_a else TILE_N) * STEP_BYTES
        pipe.init_buffer(self.l1, buffers, step_bytes * STEPS_IN_L1)
        pipe.init_buffer(self.l0, buffers, step_bytes)

    def fetch(self, first: int, width: int, k_first: int, depth: int) -> None:
        """From GM to L1, where the tile lies as NZ."""
        row, rows, column, columns = (first, width, k_first, depth) if self.k_inner else (k_first, depth, first, width)
        self.width = width
        self.l1_rows = round_up(rows, 16 if self.k_inner else self.square)
        self.l1_columns = round_up(columns, self.square)
        tile, source = self.l1.alloc_tensor(self.dtype), self.gm[row * self.row_stride + column :]
        if self.row_stride <= MAX_ROW_STRIDE:
            asc.data_copy(tile, source, asc.Nd2NzParams(1, rows, columns, 0, self.row_stride, self.l1_rows, 1, 0))
        else:
            one_row = asc.Nd2NzParams(1, 1, columns, 0, columns, self.l1_rows, 1, 0)
            for index in range(rows):
                asc.data_copy(tile[index * self.block :], source[index * self.row_stride :], one_row)
        self.l1.enque(tile)
        self.tile = self.l1.deque(self.dtype)

    def step(self, k_first: int, depth: int) -> asc.LocalTensor:
        """From L1 to L0A or L0B."""
        dst = self.l0.alloc_tensor(self.dtype)
        width = round_up(self.width, 16)
        load = asc.LoadData3DParamsV2(l1_w=self.l1_rows, channel_size=self.l1_columns)
        if self.k_inner and self.is_a:
            load.m_extension, load.k_extension, load.k_start_pt = width, round_up(depth, self.block), k_first
            asc.load_data(dst, self.tile, load)
        elif self.k_inner:  # NZ of B's transpose is already ZN
            fractals = asc.ceildiv(depth, self.block) * width // 16
            asc.load_data(dst, self.tile[k_first * width :], asc.LoadData2DParams(0, fractals, 1))
        elif self.dtype.bits > 8:
            load.k_extension, load.m_extension, load.m_start_pt = width, round_up(depth, 16), k_first
            load.en_transpose = True
            asc.load_data(dst, self.tile, load)
        else:
            self._transpose_bytes(dst, k_first // 32, asc.ceildiv(depth, 32))
        self.l0.enque(dst)
        ready: asc.LocalTensor = self.l0.deque(self.dtype)
        return ready

    def _transpose_bytes(self, dst: asc.LocalTensor, first: int, deep: int) -> None:
        """Bytes are transposed in squares of 32, each of which becomes two fractals."""
        wide, squares_down = asc.ceildiv(self.width, 32), self.l1_rows // 32
        gap, fractal_gap, advance = (2 * deep - 1, deep - 1, 1) if self.is_a else (1, 0, 2 * wide)
        for index in range(deep):
            squares = asc.LoadData2dTransposeParams(first + index, wide, squares_down, gap, fractal_gap)
            asc.load_data_with_transpose(dst[index * advance * FRACTAL_BYTES :], self.tile, squares)


@asc.jit(kernel_type=host.KernelType.AIC_ONLY)
def basic_matmul_kernel(
    a: asc.GlobalAddress,
    b: asc.GlobalAddress,
    c: asc.GlobalAddress,
    m: int,
    n: int,
    k: int,
    transpose_a: bool,
    transpose_b: bool,
    buffers: int,
) -> None:
    """The blocks take the tiles of C in turn, and each accumulates its tile in L0C."""
    pipe = asc.TPipe()
    left = Feeder(pipe, a, True, m, k, not transpose_a, buffers)
    right = Feeder(pipe, b, False, n, k, transpose_b, buffers)
    results = asc.TQue(asc.TPosition.CO1, 1)
    pipe.init_buffer(results, 1, TILE_M * TILE_N * 4)
    c_gm = asc.GlobalTensor()
    c_gm.set_global_buffer(c)
    step = STEP_BYTES // a.dtype.sizeof()
    across = asc.ceildiv(n, TILE_N)

    for tile in range(asc.get_block_idx(), asc.ceildiv(m, TILE_M) * across, asc.get_block_num()):
        row, column = tile // across * TILE_M, tile % across * TILE_N
        rows, columns = min(TILE_M, m - row), min(TILE_N, n - column)
        # Whole fractals: an Mmad of one row would read A in another layout, and transposed bytes come in pairs of them.
        product = asc.MmadParams(round_up(rows, 16), round_up(columns, 16 if transpose_b else right.square))
        product.k_direction_align = transpose_a
        result = results.alloc_tensor(c.dtype)
        for k_first in range(0, k, step * STEPS_IN_L1):
            depth = min(step * STEPS_IN_L1, k - k_first)
            left.fetch(row, rows, k_first, depth)
            right.fetch(column, columns, k_first, depth)
            for offset in range(0, depth, step):
                product.k = min(step, depth - offset)
                product.cmatrix_init_val = k_first + offset == 0
                a_step, b_step = left.step(offset, product.k), right.step(offset, product.k)
                asc.mmad(result, a_step, b_step, product)
                if product.m * product.n < 10 * 256:  # a short Mmad can be overtaken by the next
                    asc.pipe_barrier(asc.PipeID.PIPE_M)
                left.l0.free_tensor(a_step)
                right.l0.free_tensor(b_step)
            left.l1.free_tensor(left.tile)
            right.l1.free_tensor(right.tile)
        results.enque(result)
        result = results.deque(c.dtype)
        asc.fixpipe(c_gm[row * n :][column:], result, asc.FixpipeParamsV220(columns, rows, product.m, n))
        results.free_tensor(result)


def basic_matmul(
    a: Array, b: Array, *, transpose_a: bool = False, transpose_b: bool = False, double_buffer: bool = True
) -> Array:
    """The product of two matrices of float16, bfloat16 or float32, as float32, or of int8, as int32.

    With `transpose_a`, `a` holds A's transpose; likewise for `b`.
    """
    if a.ndim != 2 or b.ndim != 2:
        raise UsageError(f"basic_matmul takes two matrices, not arrays of shapes {a.shape} and {b.shape}")
    (m, k), (b_rows, n) = (a.T if transpose_a else a).shape, (b.T if transpose_b else b).shape
    if k != b_rows:
        raise UsageError(f"A has {k} columns and B has {b_rows} rows")
    if a.dtype != b.dtype or a.dtype.name not in ("float16", "bfloat16", "float32", "int8"):
        raise UsageError(f"both matrices must be float16, bfloat16, float32 or int8, not {a.dtype} and {b.dtype}")
    result_type = np.int32 if data_type(a.dtype).is_int() else np.float32
    if not m * n * k:
        return np.zeros((m, n), result_type)
    device = host.current_device()
    operands, c = (device.to_device(a), device.to_device(b)), device.empty((m, n), result_type)
    blocks = min(asc.ceildiv(m, TILE_M) * asc.ceildiv(n, TILE_N), device.chip.cube_cores)
    basic_matmul_kernel[blocks](*operands, c, m, n, k, transpose_a, transpose_b, 2 if double_buffer else 1)
    device.synchronize()
    return c.numpy()
