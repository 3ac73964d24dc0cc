"""The matrix products of the `catlass` cases: tiles dealt out to cores in turn, each loaded one chunk of K ahead."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import attrs

import ascemu.lang as asc
from ascemu import host
from ascemu.emulator.hardware.architecture import round_up
from ascemu.emulator.hardware.dtypes import DataType
from silicon.workload import Workload

E = asc.HardEvent
SLOTS = (0, 1)
EMPTIED = 2  # a slot of GM is announced by the cross-core flag of its number, and given back by this plus its number


class Tile(NamedTuple):
    row: int
    column: int
    height: int
    width: int


class Chunk(NamedTuple):
    """A tile's part of K, in one of L1's slots. `number` counts a core's tiles."""

    number: int
    tile: Tile
    start: int
    is_first: bool
    is_last: bool
    slot: int


@attrs.frozen(kw_only=True)
class TiledMatmul(Workload):
    """C = A B, with A and C in rows. `chunk` is a tile with the part of K that L1 holds, and `step` that of an Mmad.

    Tiles are numbered across strips of `strip` tiles, which lie along M or, if `upright`, along N; every other strip
    runs backwards. With `staggered` each core starts at its own chunk of K.
    """

    shape: tuple[int, int, int]
    chunk: tuple[int, int, int] = (128, 256, 256)
    step: int = 64
    dtype: DataType = asc.float16
    b_layout: Literal["columns", "fractals", "rows"] = "columns"
    strip: int = 3
    upright: bool = False
    staggered: bool = True
    cores: int = 20

    kernel_type = host.KernelType.AIC_ONLY

    def buffers(self) -> Sequence[tuple[int, DataType]]:
        m, n, k = self.shape
        return [(m * k, self.dtype), (k * n, self.dtype), (m * n, self.dtype)]

    def tiles(self, core: int) -> list[Tile]:
        (m, n, _), (height, width, _) = self.shape, self.chunk
        rows, columns = range(0, m, height), range(0, n, width)
        cut, along = (columns, rows) if self.upright else (rows, columns)
        corners = [
            (outer, inner) if self.upright else (inner, outer)
            for number, first in enumerate(range(0, len(cut), self.strip))
            for outer in along[:: -1 if number % 2 else 1]
            for inner in cut[first : first + self.strip]
        ]
        mine = corners[core :: self.cores]
        return [Tile(row, column, min(height, m - row), min(width, n - column)) for row, column in mine]

    def chunks(self, core: int) -> Iterator[Chunk]:
        starts = range(0, self.shape[2], self.chunk[2])
        turn = core % len(starts) * self.staggered
        order, slots = [*starts[turn:], *starts[:turn]], itertools.cycle(SLOTS)
        for (number, tile), start in itertools.product(enumerate(self.tiles(core)), order):
            yield Chunk(number, tile, start, start == order[0], start == order[-1], next(slots))

    def kernel(self, a: asc.GlobalTensor, b: asc.GlobalTensor, *rest: asc.GlobalTensor) -> None:
        (height, width, depth), size = self.chunk, self.dtype.sizeof()
        left_bytes, right_bytes = height * depth * size, depth * width * size
        lefts = [asc.LocalTensor(self.dtype, asc.TPosition.A1, n * left_bytes, height * depth) for n in SLOTS]
        rights = [
            asc.LocalTensor(self.dtype, asc.TPosition.B1, 2 * left_bytes + n * right_bytes, depth * width)
            for n in SLOTS
        ]
        free = [*itertools.product((E.MTE1_MTE2, E.M_MTE1), range(4)), (E.FIX_M, 0)]
        for flag in free:
            asc.set_flag(*flag)
        for ready, ahead in itertools.pairwise([None, *self.chunks(asc.get_block_idx()), None]):
            if ahead is not None:
                self._fetch(ahead, a, b, lefts[ahead.slot], rights[ahead.slot])
            if ready is not None:
                self._multiply(ready, lefts[ready.slot], rights[ready.slot], rest[0])
        for flag in free:
            asc.wait_flag(*flag)

    def _fetch(
        self, chunk: Chunk, a: asc.GlobalTensor, b: asc.GlobalTensor, left: asc.LocalTensor, right: asc.LocalTensor
    ) -> None:
        (_, n, k), (height, width, depth), tile = self.shape, self.chunk, chunk.tile
        asc.wait_flag(E.MTE1_MTE2, chunk.slot)
        asc.data_copy(left, a[tile.row * k + chunk.start :], asc.Nd2NzParams(1, tile.height, depth, 0, k, height, 1, 0))
        asc.set_flag(E.MTE2_MTE1, chunk.slot)
        asc.wait_flag(E.MTE1_MTE2, 2 + chunk.slot)
        if self.b_layout == "columns":
            columns = asc.Nd2NzParams(1, tile.width, depth, 0, k, width, 1, 0)
            asc.data_copy(right, b[tile.column * k + chunk.start :], columns)
        elif self.b_layout == "rows":
            rows = asc.Nd2NzParams(1, depth, tile.width, 0, n, depth, 1, 0)
            asc.data_copy(right, b[chunk.start * n + tile.column :], rows)
        else:
            stripes = asc.DataCopyParams(tile.width // 16, depth, k - depth, 0)
            asc.data_copy(right, b[tile.column * k + 16 * chunk.start :], stripes)
        asc.set_flag(E.MTE2_MTE1, 2 + chunk.slot)

    def _multiply(self, chunk: Chunk, left: asc.LocalTensor, right: asc.LocalTensor, c: asc.GlobalTensor) -> None:
        (height, _, depth), size = self.chunk, self.dtype.sizeof()
        m, n, c0 = round_up(chunk.tile.height, 16), round_up(chunk.tile.width, 16), 32 // size
        has_unit_flag = self.kernel_type is host.KernelType.AIC_ONLY
        sums = asc.LocalTensor(asc.int32 if size == 1 else asc.float32, asc.TPosition.CO1, 0, 0x8000)
        if chunk.is_first and not has_unit_flag:
            asc.wait_flag(E.FIX_M, 0)
        for k, slot in zip(range(0, depth, self.step), itertools.cycle(SLOTS)):
            ends = k + self.step == depth
            l0a = asc.LocalTensor(self.dtype, asc.TPosition.A2, slot * 0x8000, 0x8000 // size)
            l0b = asc.LocalTensor(self.dtype, asc.TPosition.B2, slot * 0x8000, 0x8000 // size)
            for side, first_id in enumerate((0, 2)):
                asc.wait_flag(E.M_MTE1, first_id + slot)
                if not k:
                    asc.wait_flag(E.MTE2_MTE1, first_id + chunk.slot)
                if side:
                    self._load_right(l0b, right, k, n)
                else:
                    stripe = asc.LoadData2DParams(0, self.step // c0, height // 16)
                    for row in range(0, m, 16):
                        asc.load_data(l0a[row * self.step :], left[k * height + row * c0 :], stripe)
                if ends:
                    asc.set_flag(E.MTE1_MTE2, first_id + chunk.slot)
            asc.set_flag(E.MTE1_M, 0)
            asc.wait_flag(E.MTE1_M, 0)
            product = asc.MmadParams(m, n, self.step)
            product.cmatrix_init_val = chunk.is_first and not k
            product.unit_flag = (2 + (chunk.is_last and ends)) * has_unit_flag
            asc.mmad(sums, l0a, l0b, product)
            if m * n < 10 * 16 * 16:
                asc.pipe_barrier(asc.PipeID.PIPE_M)
            asc.set_flag(E.M_MTE1, 2 + slot)
            asc.set_flag(E.M_MTE1, slot)
        if chunk.is_last:
            self.store(chunk, sums, c)

    def _load_right(self, l0b: asc.LocalTensor, right: asc.LocalTensor, k: int, n: int) -> None:
        (_, width, depth), c0 = self.chunk, 32 // self.dtype.sizeof()
        if self.b_layout == "columns" and n == width:
            asc.load_data(l0b, right[k * width :], asc.LoadData2DParams(0, self.step // c0 * n // 16, 1))
            return
        for within in range(0, self.step, c0):
            target, start = l0b[within * n :], k + within
            if self.b_layout == "columns":
                asc.load_data(target, right[start * width :], asc.LoadData2DParams(0, n // 16, 1))
            elif c0 == 16:
                asc.load_data(target, right[start * c0 :], asc.LoadData2DParams(0, n // 16, depth // 16, 0, 0, True))
            else:
                squares = asc.LoadData2dTransposeParams(0, n // 32, depth // 32, 1)
                asc.load_data_with_transpose(target, right[start * c0 :], squares)

    def store(self, chunk: Chunk, sums: asc.LocalTensor, c: asc.GlobalTensor) -> None:
        tile, n = chunk.tile, self.shape[1]
        mode = asc.QuantModes.F322F16 if self.dtype is asc.float16 else asc.QuantModes.NoQuant
        params = asc.FixpipeParamsV220(tile.width, tile.height, round_up(tile.height, 16), n, mode)
        params.unit_flag = 3
        asc.fixpipe(c[tile.row * n + tile.column :], sums, params)


@attrs.frozen(kw_only=True)
class ScaledMatmul(TiledMatmul):
    """The same in int8. Tiles pass through two slots of GM to vector cores, which scale their columns and rows."""

    chunk: tuple[int, int, int] = (128, 256, 512)
    step: int = 128
    dtype: DataType = asc.int8
    b_layout: Literal["columns", "fractals", "rows"] = "rows"
    upright: bool = True
    cores: int = 24

    kernel_type = host.KernelType.MIX_AIC_1_2

    def buffers(self) -> Sequence[tuple[int, DataType]]:
        (m, n, k), slots = self.shape, 2 * self.cores * 128 * 256
        return [(m * k, asc.int8), (k * n, asc.int8), (slots, asc.int32), *((size, asc.half) for size in (n, m, m * n))]

    def _slot(self, core: int, number: int) -> int:
        return (number % 2 * self.cores + core) * 128 * 256

    def kernel(self, a: asc.GlobalTensor, b: asc.GlobalTensor, *rest: asc.GlobalTensor) -> None:
        if asc.ascend_is_aic():
            super().kernel(a, b, *rest)
            for number in range(len(self.tiles(asc.get_block_idx())))[-2:]:
                asc.cross_core_wait_flag(EMPTIED + number % 2)
        else:
            self._scale(*rest)

    def store(self, chunk: Chunk, sums: asc.LocalTensor, c: asc.GlobalTensor) -> None:
        if chunk.number >= 2:
            asc.cross_core_wait_flag(EMPTIED + chunk.number % 2)
        asc.set_flag(E.M_FIX, 0)
        asc.wait_flag(E.M_FIX, 0)
        asc.fixpipe(c[self._slot(asc.get_block_idx(), chunk.number) :], sums, asc.FixpipeParamsV220(256, 128, 128, 256))
        asc.set_flag(E.FIX_M, 0)
        asc.cross_core_set_flag(chunk.number % 2, 2, asc.PipeID.PIPE_FIX)

    def _scale(self, *tensors: asc.GlobalTensor) -> None:
        """Each vector core takes every other band of 32 rows, with two sets of buffers in turn."""
        slots, by_column, by_row, z = tensors
        area, n, (core, half) = 32 * 256, self.shape[1], divmod(asc.get_block_idx(), 2)
        staged = [(area, asc.int32), (256, asc.half), (32, asc.half), (area, asc.half)]
        shared = [(size, asc.float32) for size in (area, 256, area, 32, 256)]
        local = list(_in_ub([*staged, *staged, *shared]))
        wide, columns, scaled, rows, spread = local[8:]
        free = [*itertools.product([E.V_MTE2], range(6)), (E.MTE3_V, 0), (E.MTE3_V, 1)]
        for flag in free:
            asc.set_flag(*flag)
        for number, tile in enumerate(self.tiles(core)):
            asc.cross_core_wait_flag(number % 2)
            for stage, top in enumerate(range(32 * half, 128, 64)):
                *inputs, result = local[4 * stage : 4 * stage + 4]
                sources = (
                    slots[self._slot(core, number) + top * 256 :],
                    by_column[tile.column :],
                    by_row[tile.row + top :],
                )
                shapes = (32, 1024), (1, 512), (1, 64)
                for event_id, target, source, shape in zip(itertools.count(3 * stage), inputs, sources, shapes):
                    asc.wait_flag(E.V_MTE2, event_id)
                    asc.data_copy_pad(
                        target, source, asc.DataCopyExtParams(*shape), asc.DataCopyPadExtParams(target.dtype)
                    )
                    asc.set_flag(E.MTE2_V, event_id)
                widened = (wide, area), (columns, 256), (rows, 32)
                for event_id, narrow, (target, count) in zip(itertools.count(3 * stage), inputs, widened):
                    asc.wait_flag(E.MTE2_V, event_id)
                    asc.cast(
                        target, narrow, asc.RoundMode.CAST_RINT if target is wide else asc.RoundMode.CAST_NONE, count
                    )
                    asc.set_flag(E.V_MTE2, event_id)
                asc.pipe_barrier(asc.PipeID.PIPE_V)
                for left in range(0, 256, 64):
                    asc.mul(
                        scaled[left:], wide[left:], columns[left:], 64, 32, asc.BinaryRepeatParams(1, 1, 1, 32, 32, 0)
                    )
                asc.brcb(spread, rows, 4, asc.BrcbRepeatParams())
                asc.pipe_barrier(asc.PipeID.PIPE_V)
                for row in range(0, 32, 8):
                    band = scaled[256 * row :]
                    asc.mul(band, band, spread[8 * row :], 64, 32, asc.BinaryRepeatParams(32, 32, 1, 1, 1, 0))
                asc.pipe_barrier(asc.PipeID.PIPE_V)
                asc.wait_flag(E.MTE3_V, stage)
                asc.cast(result, scaled, asc.RoundMode.CAST_RINT, area)
                asc.set_flag(E.V_MTE3, stage)
                asc.wait_flag(E.V_MTE3, stage)
                rows_out = asc.DataCopyExtParams(32, 512, 0, 2 * (n - 256))
                asc.data_copy_pad(z[(tile.row + top) * n + tile.column :], result, rows_out)
                asc.set_flag(E.MTE3_V, stage)
            asc.cross_core_set_flag(EMPTIED + number % 2, 2, asc.PipeID.PIPE_MTE3)
        for flag in free:
            asc.wait_flag(*flag)


def _in_ub(arrays: Sequence[tuple[int, DataType]]) -> Iterator[asc.LocalTensor]:
    """Tensors that follow each other from address 0."""
    address = 0
    for length, dtype in arrays:
        yield asc.LocalTensor(dtype, asc.TPosition.VECCALC, address, length)
        address += length * dtype.sizeof()
