"""The way of A or B to the cube: from GM into panels in L1, and block by block into L0A or L0B."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware import dtypes
from ascemu.emulator.hardware.architecture import BLOCK_BYTES, L0A, L0B, L1, MTE1, MTE2, round_up
from ascemu.host.matmul_tiling.problem import FRACTAL, ceil_div
from ascemu.lang import cube
from ascemu.lang.adv.matmul.enums import CubeFormat
from ascemu.lang.adv.matmul.job import Job, Source
from ascemu.lang.adv.matmul.memories import FRACTAL_BYTES, Guard, Handoff, Memories, view
from ascemu.lang.adv.matmul.tiling import Side
from ascemu.lang.memory.copy import DataCopyParams, data_copy
from ascemu.lang.memory.tensor import BaseTensor, LocalTensor

LONGEST_PITCH = 65535
SPARSE_INDEX_SHARE = 4
"""The index of a sparse block takes a quarter of the bytes of its values."""


class L1Block(NamedTuple):
    """A block in L1: an NZ matrix of `rows` rows whose first column is at `address`, from row `first_row` on."""

    address: int
    rows: int
    first_row: int = 0


class Panel:
    """A buffer in L1, and the blocks that it now holds of the panel `key`."""

    def __init__(self, guard: Guard) -> None:
        self.guard = guard
        self.key: Hashable = None
        self.blocks: dict[tuple[int, int], L1Block] = {}


class Input:
    """A or B on one cube core. "Outer" is the axis that is not K: M for A, N for B."""

    def __init__(self, memories: Memories, space: int, filled: Handoff) -> None:
        self.memories = memories
        self.space = space
        self.filled = filled
        self.panels = [Panel(memories.guard(MTE1, MTE2)) for _ in range(2)]
        self.current = self.panels[0]
        self.address = 0
        self.l0_key: Hashable = None
        self.l0_buffer = 0

    def forget(self) -> None:
        """Waits for every read of L1, so that it can be divided anew."""
        for panel in self.panels:
            panel.guard.acquire()
            panel.key = None
        self.current, self.l0_key = self.panels[0], None

    def fetch(self, job: Job, outer: int, step: int) -> L1Block:
        """Block (`outer`, `step`) in L1, copied there unless it already is."""
        source, side, _ = self._of(job)
        if isinstance(source.data, BaseTensor) and source.data.space == L1:
            row, column = _stored(source, outer * side.base, step * job.plan.base_k)
            _check_fractal(job, row, column)
            return L1Block(source.data.address + column * job.dtype.bits // 8 * source.pitch, source.pitch, row)
        key = (source.key, outer // side.step, step // side.step_k)
        panel = self.current
        if panel.key != key:
            other = self.panels[panel is self.panels[0]] if side.panels > 1 else panel
            panel.guard.release()
            panel = self.current = other
            if panel.key != key:
                panel.guard.acquire()
                panel.key, panel.blocks = key, {}
        if (outer, step) not in panel.blocks:
            self._fill(job, panel, outer, step)
            self.filled.send()
        panel.guard.used = True
        return panel.blocks[outer, step]

    def _of(self, job: Job) -> tuple[Source, Side, int]:
        return (job.a, job.plan.a, job.m) if self.space == L0A else (job.b, job.plan.b, job.n)

    def _fill(self, job: Job, panel: Panel, outer: int, step: int) -> None:
        """Copies one block into `panel`, or under MDL all of its blocks at once."""
        source, side, extent = self._of(job)
        base_k, c0 = job.plan.base_k, 256 // job.dtype.bits
        row_multiple = FRACTAL if source.k_inner else max(FRACTAL, c0)
        base_rows, base_columns = _stored(source, side.base, base_k)
        plain = source.copy_in is None and source.sparse_index is None and source.format != CubeFormat.VECTOR
        address = self.address + side.panel_bytes * (panel is self.panels[1])
        if job.whole_panels and plain and base_rows % row_multiple == base_columns % c0 == 0:
            outer, step, count, count_k = outer - outer % side.step, step - step % side.step_k, side.step, side.step_k
        else:
            address += (outer % side.step * side.step_k + step % side.step_k) * side.block_bytes
            count = count_k = 1
        size = min(count * side.base, extent - outer * side.base)
        size_k = min(count_k * base_k, job.k - step * base_k)
        row, column = _stored(source, outer * side.base, step * base_k)
        rows, columns = _stored(source, size, size_k)
        pitch = 1 if source.format == CubeFormat.VECTOR else round_up(rows, row_multiple)

        # Mmad is given more than these rows or columns: a lone row would make it a GEMV, and a padded C is filled.
        widened = size % FRACTAL == 1 and pitch > 1 if self.space == L0A else size % job.n_multiple
        if not isinstance(source.data, BaseTensor):
            self.memories.fill(address, count * count_k * side.block_bytes, job.dtype, source.data)
        else:
            if widened:
                self.memories.fill(address, count * count_k * side.block_bytes)
            block = L1Block(address, pitch)
            if source.copy_in is not None:
                l1 = self.memories.at(L1, address, dtypes.int8)
                source.copy_in(l1, source.data, *_stored(source, outer, step), rows, columns, *job.user_data)
            elif source.sparse_index is not None:
                self._copy_sparse(job, block, (row, column, rows, columns), side.block_bytes // 2)
            elif source.format == CubeFormat.NZ:
                self._copy_nz(job, source.data, source.pitch, block, (row, column, rows, columns))
            else:
                self._copy_nd(job, source.data, source.pitch, block, (row, column, rows, columns))
        for i in range(count):
            for j in range(count_k):
                first_row, first_column = _stored(source, i * side.base, j * base_k)
                start = address + first_column * job.dtype.bits // 8 * pitch
                panel.blocks[outer + i, step + j] = L1Block(start, pitch, first_row)

    def _copy_nd(self, job: Job, data: BaseTensor, pitch: int, block: L1Block, part: tuple[int, int, int, int]) -> None:
        row, column, rows, columns = part
        dtype = job.dtype
        if dtype is dtypes.int4:
            if (pitch | columns) & 1:
                raise Fault(
                    "bad-argument", f"rows of int4 must have an even length, not {pitch if pitch & 1 else columns}"
                )
            dtype, pitch, column, columns = dtypes.int8, pitch // 2, column // 2, columns // 2
        runs, run = 1, rows
        if pitch > LONGEST_PITCH and rows > 1:
            if not job.long_rows:
                message = f"a row of {pitch} elements is more than the {LONGEST_PITCH} that one copy can step over"
                raise Fault("bad-argument", message, "set intrinsics_check in the MatmulConfig")
            runs, run = rows, 1
        params = cube.Nd2NzParams(1, run, columns, 0, pitch if run > 1 else columns, block.rows, 1, 0)
        for index in range(runs):
            start = view(data, dtype, ((row + index) * pitch + column) * dtype.bits // 8)
            data_copy(self.memories.at(L1, block.address + index * BLOCK_BYTES, dtype), start, params)

    def _copy_nz(self, job: Job, data: BaseTensor, pitch: int, block: L1Block, part: tuple[int, int, int, int]) -> None:
        row, column, rows, columns = part
        _check_fractal(job, row, column)
        c0, rows = 256 // job.dtype.bits, round_up(rows, FRACTAL)
        strips = ceil_div(columns, c0)
        runs, run = (strips, 1) if pitch - rows > LONGEST_PITCH else (1, strips)
        params = DataCopyParams(run, rows, (pitch - rows) * (run > 1), block.rows - rows)
        for index in range(runs):
            start = view(data, dtypes.int8, ((column // c0 + index) * pitch + row) * BLOCK_BYTES)
            data_copy(
                self.memories.at(L1, block.address + index * block.rows * BLOCK_BYTES, dtypes.int8), start, params
            )

    def _copy_sparse(self, job: Job, block: L1Block, part: tuple[int, int, int, int], index_offset: int) -> None:
        """A sparse block is half its size; its index follows in the other half."""
        source, (row, column, rows, columns) = job.b, part
        assert isinstance(source.data, BaseTensor) and source.sparse_index is not None
        self._copy_nd(job, source.data, source.pitch // 2, block, (row, column // 2, rows, ceil_div(columns, 2)))
        row_bytes = BLOCK_BYTES // SPARSE_INDEX_SHARE
        start = view(source.sparse_index, dtypes.uint8, (column // 64 * source.index_rows + row) * row_bytes)
        length, gap = block.rows // SPARSE_INDEX_SHARE, (source.index_rows - block.rows) // SPARSE_INDEX_SHARE
        index = self.memories.at(L1, block.address + index_offset, dtypes.uint8)
        data_copy(index, start, DataCopyParams(ceil_div(columns, 64), length, gap, 0))

    def load(self, job: Job, block: L1Block, size: int, size_k: int) -> None:
        """Lays `size` by `size_k` of `block` into the next L0 buffer, in the order that Mmad reads."""
        source, side, _ = self._of(job)
        self.l0_buffer = (self.l0_buffer + 1) % side.l0_buffers
        at, dtype, c0 = self.memories.at, job.dtype, 256 // job.dtype.bits
        target = self.l0_buffer * side.block_bytes
        l0, first = self.l0_tensor(job), block.address + block.first_row * BLOCK_BYTES
        fractals, fractals_k = ceil_div(size, FRACTAL), ceil_div(size_k, c0)

        if source.sparse_index is not None:
            index = at(L1, first + side.block_bytes // 2, dtypes.uint8)
            params = cube.LoadData2DParams(repeat_times=fractals * ceil_div(size_k, 2 * c0))
            cube.load_data_with_sparse(l0, at(L1, first, dtype), index, params)
        elif source.format == CubeFormat.VECTOR:
            params = cube.LoadData2DParams(repeat_times=ceil_div(fractals_k, FRACTAL), src_stride=1)
            cube.load_data(l0, at(L1, first, dtype), params)
        elif source.k_inner and self.space == L0B:  # NZ of [N, K] is already L0B's order
            runs, run = (1, fractals * fractals_k) if fractals * FRACTAL == block.rows else (fractals_k, fractals)
            params = cube.LoadData2DParams(repeat_times=run, src_stride=1)
            for j in range(runs):
                strip = at(L1, first + j * block.rows * BLOCK_BYTES, dtype)
                cube.load_data(at(L0B, target + j * run * FRACTAL_BYTES, dtype), strip, params)
        elif source.k_inner or dtype.bits >= 16:  # the 3-D form with a 1 x 1 filter reorders a whole block
            rows, columns = _stored(source, size, size_k)
            columns = round_up(columns, c0 if source.k_inner else FRACTAL)
            window = cube.LoadData3DParamsV2(
                l1_h=1,
                l1_w=block.rows,
                channel_size=columns,
                k_extension=columns,
                m_extension=round_up(rows, FRACTAL),
                m_start_pt=block.first_row,
                en_transpose=not source.k_inner and self.space == L0A,
            )
            cube.load_data(l0, at(L1, block.address, dtype), window)
        else:  # narrow types are transposed in squares of c0 x c0, each of several fractals
            squares, each = ceil_div(size, c0), c0 // FRACTAL
            if self.space == L0B:
                turned = cube.LoadData2dTransposeParams(0, squares, block.rows // c0, each - 1, 0)
                runs, source_step, target_step = fractals_k, c0 * BLOCK_BYTES, squares * each
            else:
                turned = cube.LoadData2dTransposeParams(0, fractals_k, 1, 0, fractals_k - 1)
                runs, source_step, target_step = squares, block.rows * BLOCK_BYTES, fractals_k * each
            for j in range(runs):
                part = at(self.space, target + j * target_step * FRACTAL_BYTES, dtype)
                cube.load_data_with_transpose(part, at(L1, first + j * source_step, dtype), turned)

    def l0_tensor(self, job: Job) -> LocalTensor:
        """The L0 buffer that was loaded last."""
        return self.memories.at(self.space, self.l0_buffer * self._of(job)[1].block_bytes, job.dtype)


def _stored(source: Source, outer: int, k: int) -> tuple[int, int]:
    """A place or size along the outer axis and K, as the row and column of the stored matrix."""
    return (outer, k) if source.k_inner else (k, outer)


def _check_fractal(job: Job, row: int, column: int) -> None:
    c0 = 256 // job.dtype.bits
    if row % FRACTAL or column % c0:
        raise Fault(
            "misaligned",
            f"a block of an NZ matrix starts at row {row}, column {column}, inside a {FRACTAL} x {c0} fractal",
            f"make baseM, baseN and baseK multiples of {max(FRACTAL, c0)}",
        )
