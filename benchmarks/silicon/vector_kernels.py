"""The cases that stream through vector cores, and those that only load."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import attrs

import ascemu.lang as asc
from ascemu import host
from ascemu.emulator.hardware.dtypes import DataType
from silicon.workload import Workload, band

E = asc.HardEvent
HALF = asc.float16
COUNTER_MHZ = 50


def _ub(address: int, length: int, dtype: DataType = HALF) -> asc.LocalTensor:
    return asc.LocalTensor(dtype, asc.TPosition.VECCALC, address, length)


@contextmanager
def _free_slots(slots: int) -> Iterator[None]:
    """Every slot starts out released, and its last release is consumed at the end."""
    flags = list(itertools.product((E.V_MTE2, E.MTE3_V), range(slots)))
    for flag in flags:
        asc.set_flag(*flag)
    yield
    for flag in flags:
        asc.wait_flag(*flag)


@contextmanager
def _computing(slot: int) -> Iterator[None]:
    """The flags between a slot's loads and its store."""
    asc.set_flag(E.MTE2_V, slot)
    asc.wait_flag(E.MTE2_V, slot)
    asc.wait_flag(E.MTE3_V, slot)
    yield
    asc.set_flag(E.V_MTE2, slot)
    asc.set_flag(E.V_MTE3, slot)
    asc.wait_flag(E.V_MTE3, slot)


@attrs.frozen(kw_only=True)
class Add(Workload):
    """z = x + y on square matrices. A core walks its band of rows as a flat array."""

    tile: int
    slots: int = 1
    scalar: bool = False
    bypass: bool = False
    side: int = 8192

    def buffers(self) -> Sequence[tuple[int, DataType]]:
        return [(self.side**2, HALF)] * 3

    def kernel(self, x: asc.GlobalTensor, y: asc.GlobalTensor, z: asc.GlobalTensor) -> None:
        if self.bypass:
            x.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
            y.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
        slots = [[_ub((3 * slot + n) * 0x8000, self.tile) for n in range(3)] for slot in range(self.slots)]
        rows = band(self.side, self.cores, asc.get_block_idx())
        first = rows.start * self.side
        end = first + self.portion(len(rows) * self.side)
        with _free_slots(self.slots):
            for offset, slot in zip(range(first, end, self.tile), itertools.cycle(range(self.slots))):
                (a, b, c), count = slots[slot], min(self.tile, end - offset)
                asc.wait_flag(E.V_MTE2, slot)
                asc.data_copy(a, x[offset:], count)
                asc.data_copy(b, y[offset:], count)
                with _computing(slot):
                    if self.scalar:
                        for index in range(count):
                            c.set_value(index, a.get_value(index) + b.get_value(index))
                    else:
                        asc.add(c, a, b, count)
                asc.data_copy(z[offset:], c, count)
                asc.set_flag(E.MTE3_V, slot)


@attrs.frozen(kw_only=True)
class Banks(Workload):
    """A thousand Adds at fixed addresses of UB, timed by the kernel with the system counter."""

    src0: int
    src1: int
    dst: int
    cores: int = 1

    def buffers(self) -> Sequence[tuple[int, DataType]]:
        return [(4096, asc.float32), (4096, asc.float32), (1, asc.int64)]

    def kernel(self, x: asc.GlobalTensor, y: asc.GlobalTensor, ticks: asc.GlobalTensor) -> None:
        a, b, c = (_ub(address, 4096, asc.float32) for address in (self.src0, self.src1, self.dst))
        asc.data_copy(a, x, 4096)
        asc.data_copy(b, y, 4096)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        start, strides = asc.get_system_cycle(), asc.BinaryRepeatParams()
        for _ in range(self.portion(1000)):
            asc.add(c, a, b, 64, 64, strides)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        ticks.set_value(0, asc.get_system_cycle() - start)

    def timed_us(self, launch: host.Launch, buffers: Sequence[host.DeviceBuffer]) -> float:
        return float(buffers[2].numpy()[0] / COUNTER_MHZ / self.share)


@attrs.frozen(kw_only=True)
class Loads(Workload):
    """Reads a matrix in tiles, all to one local address. A core reads each of `slices` of its band `passes` times."""

    tile: tuple[int, int]
    shape: tuple[int, int] = (12288, 12288)
    passes: int = 1
    slices: int = 1
    bypass: bool = False
    cores: int = 48

    def buffers(self) -> Sequence[tuple[int, DataType]]:
        return [(self.shape[0] * self.shape[1], HALF)]

    def tile_rows(self) -> Sequence[int]:
        rows = band(self.shape[0], self.cores, asc.get_block_idx())
        return rows[: self.portion(len(rows)) : self.tile[0]]

    def kernel(self, x: asc.GlobalTensor) -> None:
        if self.bypass:
            x.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
        (height, width), pitch = self.tile, self.shape[1]
        position = asc.TPosition.VECIN if self.kernel_type is host.KernelType.AIV_ONLY else asc.TPosition.A1
        local = asc.LocalTensor(HALF, position, 0, height * width)
        for part, _, row in itertools.product(range(self.slices), range(self.passes), self.tile_rows()):
            columns = band(pitch, self.slices, part)
            for column in columns[::width]:
                self.load(local, x[row * pitch + column :], min(width, columns.stop - column))

    def load(self, local: asc.LocalTensor, source: asc.GlobalTensor, width: int) -> None:
        rows = asc.DataCopyExtParams(self.tile[0], 2 * width, 2 * (self.shape[1] - width))
        asc.data_copy_pad(local, source, rows, asc.DataCopyPadExtParams(HALF))


@attrs.frozen(kw_only=True)
class SharedLoads(Loads):
    """Every core reads the whole matrix: all in one order or, if `staggered`, each from its own band on."""

    staggered: bool

    def tile_rows(self) -> Sequence[int]:
        rows, first = range(0, self.shape[0], self.tile[0]), asc.get_block_idx() * self.staggered
        return [*rows[first:], *rows[:first]][: self.portion(len(rows))]


@attrs.frozen(kw_only=True)
class CubeLoads(Loads):
    """The same on cube cores, converting to NZ on the way into L1."""

    cores: int = 24

    kernel_type = host.KernelType.AIC_ONLY

    def load(self, local: asc.LocalTensor, source: asc.GlobalTensor, width: int) -> None:
        height = self.tile[0]
        asc.data_copy(local, source, asc.Nd2NzParams(1, height, width, 0, self.shape[1], height, 1, 0))


@attrs.frozen(kw_only=True)
class SharedCubeLoads(SharedLoads):
    """Both of those."""

    cores: int = 24

    kernel_type = host.KernelType.AIC_ONLY
    load = CubeLoads.load  # type: ignore[assignment]


@attrs.frozen(kw_only=True)
class ToFractals(Workload):
    """Row-major to NZ through UB, in tiles of 144 x 128 whose 8 stripes lie 145 blocks apart to avoid conflicts."""

    side: int = 8192

    def buffers(self) -> Sequence[tuple[int, DataType]]:
        return [(self.side**2, HALF)] * 2

    def kernel(self, x: asc.GlobalTensor, z: asc.GlobalTensor) -> None:
        side, (down, across) = self.side, divmod(asc.get_block_idx(), 8)
        slots = [(_ub(slot * 36864, 144 * 128), _ub(73728 + slot * 37120, 145 * 128)) for slot in range(2)]
        tiles = list(itertools.product(band(-(-side // 144), self.cores // 8, down), band(side // 128, 8, across)))
        with _free_slots(2):
            for (tile_row, tile_column), slot in zip(tiles[: self.portion(len(tiles))], itertools.cycle(range(2))):
                row, column, (plain, striped) = tile_row * 144, tile_column * 128, slots[slot]
                height = min(144, side - row)
                asc.wait_flag(E.V_MTE2, slot)
                asc.data_copy(plain, x[row * side + column :], asc.DataCopyParams(height, 8, side // 16 - 8, 0))
                with _computing(slot):
                    asc.copy(striped, plain, 128, height, asc.CopyRepeatParams(145, 1, 1, 8))
                stripes = asc.DataCopyParams(8, height, 145 - height, side - height)
                asc.data_copy(z[16 * row + side * column :], striped, stripes)
                asc.set_flag(E.MTE3_V, slot)
