"""z = 2x for a length that suits nobody, split by the vendor's 328-byte tiling struct.

The tiling is computed on the host, packed into a block of the pool, copied on a stream and read by the kernel from GM.
"""

import numpy as np

import ascemu.lang as asc
from ascemu import host

TILE_LENGTH = 1024


@asc.jit
def double(x: asc.GlobalAddress, z: asc.GlobalAddress, tiling_gm: asc.GlobalAddress):
    tiling = asc.get_tiling_data(host.CommonTilingData, tiling_gm)
    first = tiling.start_offset[asc.get_block_idx()].cast(asc.int32)
    length = tiling.cal_num[asc.get_block_idx()].cast(asc.int32)
    x_gm, z_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x + first, length)
    z_gm.set_global_buffer(z + first, length)

    pipe = asc.TPipe()
    x_queue, z_queue = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(x_queue, 2, TILE_LENGTH * 4)
    pipe.init_buffer(z_queue, 2, TILE_LENGTH * 4)

    for offset in range(0, length, TILE_LENGTH):
        count = length - offset
        if count > TILE_LENGTH:
            count = TILE_LENGTH
        row = asc.DataCopyExtParams(1, count * 4)  # the last core's tail is not a whole 32-byte block
        x_local = x_queue.alloc_tensor(asc.float32)
        asc.data_copy_pad(x_local, x_gm[offset:], row, asc.DataCopyPadExtParams(asc.float32))
        x_queue.enque(x_local)

        x_local, z_local = x_queue.deque(asc.float32), z_queue.alloc_tensor(asc.float32)
        asc.muls(z_local, x_local, 2.0, count)
        z_queue.enque(z_local)
        x_queue.free_tensor(x_local)

        z_local = z_queue.deque(asc.float32)
        asc.data_copy_pad(z_gm[offset:], z_local, row)
        z_queue.free_tensor(z_local)


if __name__ == "__main__":
    values = np.arange(100_003, dtype=np.float32)
    with host.Device() as device:
        stream, context = device.create_stream(), host.TilingContext(device)
        x, z = device.to_device(values), device.empty(values.shape, np.float32)
        tiling = host.cal_tiling_data(values.size, min(device.chip.vector_cores, 40))  # the struct has 40 slots
        double[tiling.use_core_num, stream](x, z, context.upload(context.setup(tiling), stream))
        assert np.array_equal(z.numpy(), 2 * values)
    last = tiling.use_core_num - 1
    print(f"{len(tiling.pack())} bytes of tiling for {last + 1} cores; the last takes {tiling.cal_num[last]} elements")
