"""z = x + y for any length and type. The host works out a tiling, and the kernel reads it from a block of the pool."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import ascemu.lang as asc
from ascemu import host
from ascemu.emulator.hardware.architecture import round_up
from ascemu.emulator.hardware.dtypes import Array, DataType, data_type
from ascemu.host._validate import whole

__all__ = ["add", "launch_add"]
from ascemu.kernels._tiles import order, scratch_tensor

_BUFFER_NUM = 2
# Loads, sums and stores overlap only between tiles, so a long share is never one tile.
_MIN_TILES, _MIN_TILE_BYTES = 4, 2048

Sum = Callable[[asc.LocalTensor, asc.LocalTensor, asc.LocalTensor, int], None]


def _native(pipe: asc.TPipe, tile_length: int) -> Sum:
    return asc.add


def _unsigned(pipe: asc.TPipe, tile_length: int) -> Sum:
    def total(z: asc.LocalTensor, x: asc.LocalTensor, y: asc.LocalTensor, count: int) -> None:
        signed = DataType(z.dtype.name.removeprefix("u"))
        asc.add(z.reinterpret_cast(signed), x.reinterpret_cast(signed), y.reinterpret_cast(signed), count)

    return total


def _widened(pipe: asc.TPipe, tile_length: int) -> Sum:
    left, right = scratch_tensor(pipe, asc.float32, tile_length), scratch_tensor(pipe, asc.float32, tile_length)

    def total(z: asc.LocalTensor, x: asc.LocalTensor, y: asc.LocalTensor, count: int) -> None:
        asc.cast(left, x, asc.RoundMode.CAST_NONE, count)
        asc.cast(right, y, asc.RoundMode.CAST_NONE, count)
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        asc.add(left, left, right, count)
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        asc.cast(z, left, asc.RoundMode.CAST_RINT, count)
        asc.pipe_barrier(asc.PipeID.PIPE_V)

    return total


def _paired(pipe: asc.TPipe, tile_length: int) -> Sum:
    """Bytes are added two to an int16: the high ones apart from the low ones, so that no carry crosses."""
    low_mask, high_mask, high = (scratch_tensor(pipe, asc.int16, tile_length // 2) for _ in range(3))
    asc.duplicate(low_mask, 0xFF, tile_length // 2)
    asc.duplicate(high_mask, ~0xFF, tile_length // 2)
    asc.pipe_barrier(asc.PipeID.PIPE_V)

    def total(z: asc.LocalTensor, x: asc.LocalTensor, y: asc.LocalTensor, count: int) -> None:
        z, x, y = (tensor.reinterpret_cast(asc.int16) for tensor in (z, x, y))
        steps = [
            (asc.bitwise_and, high, x, high_mask),
            (asc.add, high, high, y),
            (asc.bitwise_and, high, high, high_mask),
        ]
        steps += [(asc.add, z, x, y), (asc.bitwise_and, z, z, low_mask), (asc.bitwise_or, z, z, high)]
        for operation, *tensors in steps:
            operation(*tensors, (count + 1) // 2)
            asc.pipe_barrier(asc.PipeID.PIPE_V)

    return total


def _scalar(pipe: asc.TPipe, tile_length: int) -> Sum:
    """The vector unit has no 64-bit sum. The queues order only the vector pipe, so flags bring the scalar unit in."""

    def total(z: asc.LocalTensor, x: asc.LocalTensor, y: asc.LocalTensor, count: int) -> None:
        order(pipe, asc.HardEvent.V_S)
        for index in range(count):
            z.set_value(index, z.dtype.convert(x.get_value(index) + y.get_value(index)))
        order(pipe, asc.HardEvent.S_V)

    return total


class _Method(NamedTuple):
    prepare: Callable[[asc.TPipe, int], Sum]
    scratch: tuple[str, ...] = ()  # the type of each tile-sized buffer that it needs


_METHODS = {
    **dict.fromkeys(("float16", "float32", "int16", "int32"), _Method(_native)),
    **dict.fromkeys(("uint16", "uint32"), _Method(_unsigned)),
    **dict.fromkeys(("int8", "uint8"), _Method(_paired, ("int8",) * 3)),
    **dict.fromkeys(("int64", "uint64"), _Method(_scalar)),
    "bfloat16": _Method(_widened, ("float32",) * 2),
}


class _Share(host.Struct):
    start_offset = host.Field(np.uint64)
    cal_num = host.Field(np.uint64)
    tile_length = host.Field(np.uint64)


@functools.cache
def _tiling_class(vector_cores: int) -> type[host.Struct]:
    class AddTiling(host.Struct):
        shares = host.Field(_Share, length=vector_cores)

    return AddTiling


def _add_share(x: asc.GlobalAddress, y: asc.GlobalAddress, z: asc.GlobalAddress, share: _Share) -> None:
    dtype, length, tile_length = z.dtype, int(share.cal_num), int(share.tile_length)
    x_gm, y_gm, z_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    for tensor, pointer in ((x_gm, x), (y_gm, y), (z_gm, z)):
        tensor.set_global_buffer(pointer + share.start_offset, length)
    pipe = asc.TPipe()
    in_x, in_y = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECIN, 1)
    out_z = asc.TQue(asc.TPosition.VECOUT, 1)
    for queue in (in_x, in_y, out_z):
        pipe.init_buffer(queue, _BUFFER_NUM, tile_length * dtype.sizeof())
    total = _METHODS[dtype.name].prepare(pipe, tile_length)
    for offset in range(0, length, tile_length):
        count = min(tile_length, length - offset)
        row = asc.DataCopyExtParams(1, count * dtype.sizeof())
        odd_byte = count * dtype.sizeof() % 2  # it is added together with the byte after it
        padding = asc.DataCopyPadExtParams(dtype, True, 0, odd_byte)
        x_local, y_local = in_x.alloc_tensor(dtype), in_y.alloc_tensor(dtype)
        asc.data_copy_pad(x_local, x_gm[offset:], row, padding)
        asc.data_copy_pad(y_local, y_gm[offset:], row, padding)
        in_x.enque(x_local)
        in_y.enque(y_local)

        x_local, y_local, z_local = in_x.deque(dtype), in_y.deque(dtype), out_z.alloc_tensor(dtype)
        total(z_local, x_local, y_local, count)
        out_z.enque(z_local)
        in_x.free_tensor(x_local)
        in_y.free_tensor(y_local)

        z_local = out_z.deque(dtype)
        asc.data_copy_pad(z_gm[offset:], z_local, row)
        out_z.free_tensor(z_local)


@asc.jit
def add_kernel(x: asc.GlobalAddress, y: asc.GlobalAddress, z: asc.GlobalAddress, tiling: asc.GlobalAddress) -> None:
    _add_share(x, y, z, asc.get_tiling_data(_Share, tiling + asc.get_block_idx() * _Share.sizeof()))


def _check(operands: list[Any], cores: int | None, device: host.Device) -> int:
    """The most cores to use."""
    if len({(operand.shape, operand.dtype) for operand in operands}) > 1:
        given = " and ".join(f"{operand.dtype}{list(operand.shape)}" for operand in operands)
        raise host.UsageError(f"add needs one shape and one type, not {given}")
    if operands[0].dtype.name not in _METHODS:
        raise host.UsageError(f"the device cannot add {operands[0].dtype}; add takes {', '.join(_METHODS)}")
    return device.chip.vector_cores if cores is None else whole("cores", cores, 1, device.chip.vector_cores)


class _Shared:
    """The pool of the calls on a device that bring none."""

    context: host.TilingContext | None = None


def launch_add(
    x: host.DeviceBuffer,
    y: host.DeviceBuffer,
    z: host.DeviceBuffer,
    stream: host.Stream | None = None,
    *,
    cores: int | None = None,
    context: host.TilingContext | None = None,
) -> host.Launch | None:
    """Enqueue z = x + y on at most `cores` vector cores. With no elements there is no launch.

    The tiling goes through `context`, or else through a guarded one that the device keeps.
    """
    for operand in (x, y, z):
        if not isinstance(operand, host.DeviceBuffer):
            raise host.UsageError(f"launch_add takes device buffers, not {type(operand).__name__}; add takes arrays")
    device, dtype = host.Device.of(z), data_type(z.dtype).numpy
    cores = _check([x, y, z], cores, device)
    if not z.size:
        return None
    split = host.split_elements(z.size, cores, dtype.itemsize)
    fitting = host.largest_tile(device.chip.ub_bytes, [*[dtype] * 3 * _BUFFER_NUM, *_METHODS[dtype.name].scratch])
    longest = max(split.counts) * dtype.itemsize
    wanted = round_up(min(longest, max(-(-longest // _MIN_TILES), _MIN_TILE_BYTES)), 32) // dtype.itemsize
    tile_length = min(fitting, wanted)
    shares = [_Share(start_offset=at, cal_num=n, tile_length=tile_length) for at, n in zip(*split, strict=True)]
    tiling = _tiling_class(device.chip.vector_cores)(shares=shares)

    if context is None:
        shared = device.state(_Shared)
        if shared.context is None:
            block_bytes = round_up(tiling.sizeof(), 512)
            shared.context = host.TilingContext(device, block_bytes=block_bytes, guarded=True, pinned=True)
        context = shared.context
    stream = stream or device.default_stream
    launch: host.Launch = add_kernel[split.used_cores, stream](x, y, z, context.upload(context.setup(tiling), stream))
    return launch


def add(x: Any, y: Any, *, cores: int | None = None) -> Array:
    """The sum of two arrays of one shape and type, computed on the current device. Integers wrap around."""
    device, x, y = host.current_device(), np.asarray(x), np.asarray(y)
    _check([x, y], cores, device)
    if not x.size:
        return np.empty(x.shape, x.dtype)
    z = device.empty(x.shape, x.dtype)
    launch_add(device.to_device(x), device.to_device(y), z, cores=cores)
    return z.numpy()
