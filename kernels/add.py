"""z = x + y. `add` takes any length and type; the two kernels here have simpler tilings, and are the benchmarks."""

from typing import Any

import ascemu.lang as asc
from ascemu.host import DeviceBuffer, Launch, Stream
from ascemu.kernels.add_any import add, launch_add

__all__ = ["add", "classic_add_kernel", "launch_add", "launch_classic_add", "tiled_add_kernel"]

TILE_NUM = 8
BUFFER_NUM = 2


class KernelAdd:
    """Each block takes an equal share as 8 x 2 tiles. It is right only when N is a multiple of 128 x block_dim."""

    def init(self, x: asc.GlobalAddress, y: asc.GlobalAddress, z: asc.GlobalAddress, total_length: int) -> None:
        block_length = total_length // asc.get_block_num()
        self.tile_length = block_length // (TILE_NUM * BUFFER_NUM)
        self.dtype = x.dtype
        self.x_gm, self.y_gm, self.z_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
        for tensor, pointer in ((self.x_gm, x), (self.y_gm, y), (self.z_gm, z)):
            tensor.set_global_buffer(pointer + block_length * asc.get_block_idx(), block_length)
        self.pipe = asc.TPipe()
        self.in_queue_x = asc.TQue(asc.TPosition.VECIN, BUFFER_NUM)
        self.in_queue_y = asc.TQue(asc.TPosition.VECIN, BUFFER_NUM)
        self.out_queue_z = asc.TQue(asc.TPosition.VECOUT, BUFFER_NUM)
        for queue in (self.in_queue_x, self.in_queue_y, self.out_queue_z):
            self.pipe.init_buffer(queue, BUFFER_NUM, self.tile_length * self.dtype.sizeof())

    def process(self) -> None:
        for progress in range(TILE_NUM * BUFFER_NUM):
            self.copy_in(progress)
            self.compute()
            self.copy_out(progress)

    def copy_in(self, progress: int) -> None:
        x_local = self.in_queue_x.alloc_tensor(self.dtype)
        y_local = self.in_queue_y.alloc_tensor(self.dtype)
        asc.data_copy(x_local, self.x_gm[progress * self.tile_length :], self.tile_length)
        asc.data_copy(y_local, self.y_gm[progress * self.tile_length :], self.tile_length)
        self.in_queue_x.enque(x_local)
        self.in_queue_y.enque(y_local)

    def compute(self) -> None:
        x_local = self.in_queue_x.deque(self.dtype)
        y_local = self.in_queue_y.deque(self.dtype)
        z_local = self.out_queue_z.alloc_tensor(self.dtype)
        asc.add(z_local, x_local, y_local, self.tile_length)
        self.out_queue_z.enque(z_local)
        self.in_queue_x.free_tensor(x_local)
        self.in_queue_y.free_tensor(y_local)

    def copy_out(self, progress: int) -> None:
        z_local = self.out_queue_z.deque(self.dtype)
        asc.data_copy(self.z_gm[progress * self.tile_length :], z_local, self.tile_length)
        self.out_queue_z.free_tensor(z_local)


@asc.jit
def classic_add_kernel(x: asc.GlobalAddress, y: asc.GlobalAddress, z: asc.GlobalAddress, total_length: int) -> None:
    """Add in the usual three stages. `total_length` must be a multiple of 128 x block_dim."""
    op = KernelAdd()
    op.init(x, y, z, total_length)
    op.process()


def launch_classic_add(
    block_dim: int, stream: Stream | None, x: DeviceBuffer, y: DeviceBuffer, z: DeviceBuffer
) -> Launch:
    """Enqueues `classic_add_kernel` on all the elements of `z`."""
    launch: Launch = classic_add_kernel[block_dim, stream](x, y, z, z.size)
    return launch


@asc.jit
def tiled_add_kernel(x: Any, y: Any, z: Any, total_length: int, tile_length: int, buffer_num: int) -> None:
    """Blocks take equal shares of whole 32-byte blocks, in tiles of `tile_length`. The last tile may be short."""
    dtype = x.dtype
    unit = 32 // dtype.sizeof()
    units = (total_length + unit - 1) // unit
    share = (units + asc.get_block_num() - 1) // asc.get_block_num() * unit
    first = asc.get_block_idx() * share
    end = min(first + share, total_length)
    x_gm, y_gm, z_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x)
    y_gm.set_global_buffer(y)
    z_gm.set_global_buffer(z)
    pipe = asc.TPipe()
    in_x = asc.TQue(asc.TPosition.VECIN, 1)
    in_y = asc.TQue(asc.TPosition.VECIN, 1)
    out_z = asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(in_x, buffer_num, tile_length * dtype.sizeof())
    pipe.init_buffer(in_y, buffer_num, tile_length * dtype.sizeof())
    pipe.init_buffer(out_z, buffer_num, tile_length * dtype.sizeof())
    for offset in range(first, end, tile_length):
        count = min(tile_length, end - offset)
        whole = count % unit == 0
        x_local = in_x.alloc_tensor(dtype)
        y_local = in_y.alloc_tensor(dtype)
        if whole:
            asc.data_copy(x_local, x_gm[offset:], count)
            asc.data_copy(y_local, y_gm[offset:], count)
        else:
            row = asc.DataCopyExtParams(1, count * dtype.sizeof())
            asc.data_copy_pad(x_local, x_gm[offset:], row, asc.DataCopyPadExtParams(dtype))
            asc.data_copy_pad(y_local, y_gm[offset:], row, asc.DataCopyPadExtParams(dtype))
        in_x.enque(x_local)
        in_y.enque(y_local)

        x_local = in_x.deque(dtype)
        y_local = in_y.deque(dtype)
        z_local = out_z.alloc_tensor(dtype)
        asc.add(z_local, x_local, y_local, count)
        out_z.enque(z_local)
        in_x.free_tensor(x_local)
        in_y.free_tensor(y_local)

        z_local = out_z.deque(dtype)
        if whole:
            asc.data_copy(z_gm[offset:], z_local, count)
        else:
            asc.data_copy_pad(z_gm[offset:], z_local, row)
        out_z.free_tensor(z_local)
