"""Kernels as their authors write them, with ragged tails and workspaces. Correct ones are right and silent."""

import numpy as np
import pytest

import ascemu.lang as asc
from ascemu import host
from support import E, kinds

F32, HALF, POS, PIPE = asc.float32, asc.float16, asc.TPosition, asc.PipeID


@asc.jit
def gm(pointer: asc.GlobalAddress):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(pointer)
    return tensor


def vector_barrier():
    asc.pipe_barrier(PIPE.PIPE_V)


def fence(event):
    event_id = asc.get_tpipe_ptr().fetch_event_id(event)
    asc.set_flag(event, event_id)
    asc.wait_flag(event, event_id)


def load(queue, source, rows):
    tile = queue.alloc_tensor(source.dtype)
    asc.data_copy_pad(tile, source, rows, asc.DataCopyPadExtParams(source.dtype))
    queue.enque(tile)
    return queue.deque(source.dtype)


def store(queue, target, tile, rows):
    queue.enque(tile)
    tile = queue.deque(target.dtype)
    asc.data_copy_pad(target, tile, rows)
    queue.free_tensor(tile)


@asc.jit
def layer_norm(x: asc.GlobalAddress, z: asc.GlobalAddress, rows: int, columns: int):
    pipe, inputs, outputs = asc.TPipe(), asc.TQue(POS.VECIN, 2), asc.TQue(POS.VECOUT, 2)
    buffers = asc.TBuf(), asc.TBuf(), asc.TBuf()
    pipe.init_buffer(inputs, 2, columns * 2)
    pipe.init_buffer(outputs, 2, columns * 2)
    for buffer in buffers:
        pipe.init_buffer(buffer, columns * 4)
    values, squares, work = (buffer.get(F32) for buffer in buffers)
    extent = asc.DataCopyExtParams(1, columns * 2)
    for row in range(asc.get_block_idx(), rows, asc.get_block_num()):
        tile = load(inputs, gm(x)[row * columns :], extent)
        asc.cast(values, tile, asc.RoundMode.CAST_NONE, columns)
        inputs.free_tensor(tile)
        vector_barrier()
        asc.reduce_sum(squares, values, work, columns)
        fence(E.V_S)
        asc.adds(values, values, squares.get_value(0) * -1 / columns, columns)
        vector_barrier()
        asc.mul(squares, values, values, columns)
        vector_barrier()
        asc.reduce_sum(squares, squares, work, columns)
        fence(E.V_S)
        asc.duplicate(work, squares.get_value(0) / columns + 1e-5, 1)
        vector_barrier()
        asc.sqrt(work, work, 1)
        fence(E.V_S)
        asc.muls(values, values, 1.0 / work.get_value(0), columns)
        vector_barrier()
        tile = outputs.alloc_tensor(HALF)
        asc.cast(tile, values, asc.RoundMode.CAST_NONE, columns)
        vector_barrier()
        store(outputs, gm(z)[row * columns :], tile, extent)


@pytest.mark.parametrize(("shape", "auto_sync"), [((11, 77), True), ((11, 77), False), ((3, 1), False)])
def test_layer_norm_of_ragged_rows(shape, auto_sync):
    x = np.random.default_rng(0).normal(size=shape).astype(np.float16)
    with host.Device(auto_sync=auto_sync) as device:
        z = device.empty(shape, np.float16)
        layer_norm[4](x, z, *shape)
        exact = x.astype(float) - x.astype(float).mean(1, keepdims=True)
        np.testing.assert_allclose(z.numpy(), exact / np.sqrt(exact.var(1, keepdims=True) + 1e-5), atol=2e-3)
    assert kinds(device) == []


@asc.jit
def softmax(x: asc.GlobalAddress, z: asc.GlobalAddress, rows: int, columns: int):
    """Eight rows at a time, each of at most one repeat, with the padding between them computed on and not stored."""
    pitch = asc.ceildiv(columns, 8)
    pipe, inputs, outputs, scratch = asc.TPipe(), asc.TQue(POS.VECIN, 1), asc.TQue(POS.VECOUT, 1), asc.TBuf()
    pipe.init_buffer(inputs, 2, 8 * pitch * 32)
    pipe.init_buffer(outputs, 2, 8 * pitch * 32)
    pipe.init_buffer(scratch, 32 + 256)
    totals, spread = scratch.get(F32, 8), scratch.get_with_offset(64, 32, F32)
    by_row = asc.BinaryRepeatParams(1, 1, 0, pitch, pitch, 1)
    for first in range(asc.get_block_idx() * 8, rows, asc.get_block_num() * 8):
        count = min(8, rows - first)
        extent = asc.DataCopyExtParams(count, columns * 4)
        tile, out = load(inputs, gm(x)[first * columns :], extent), outputs.alloc_tensor(F32)
        asc.whole_reduce_max(totals, tile, columns, count, 1, 1, pitch, asc.ReduceOrder.ORDER_ONLY_VALUE)
        asc.brcb(spread, totals, 1, asc.BrcbRepeatParams(1, 8))
        asc.sub(out, tile, spread, columns, count, by_row)
        inputs.free_tensor(tile)
        asc.exp(out, out, count * pitch * 8)
        asc.whole_reduce_sum(totals, out, columns, count, 1, 1, pitch)
        asc.brcb(spread, totals, 1, asc.BrcbRepeatParams(1, 8))
        asc.div(out, out, spread, columns, count, by_row)
        store(outputs, gm(z)[first * columns :], out, extent)


@pytest.mark.parametrize("shape", [(43, 37), (3, 64), (9, 3)])
def test_softmax_of_ragged_rows(shape):
    x = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    with host.Device() as device:
        z = device.empty(shape, np.float32)
        softmax[2](x, z, *shape)
        np.testing.assert_allclose(z.numpy(), np.exp(x) / np.exp(x).sum(1, keepdims=True), rtol=1e-5)
    assert kinds(device) == []


@asc.jit
def shares(x: asc.GlobalAddress, z: asc.GlobalAddress, sums: asc.GlobalAddress, n: int, meet: asc.ConstExpr):
    """x / x.sum(), with each block's sum exchanged through a workspace."""
    blocks, block = asc.get_block_num(), asc.get_block_idx()
    length = asc.ceildiv(n, blocks)
    count = min(length, n - block * length)
    pipe, work = asc.TPipe(), asc.TBuf()
    inputs, partial, outputs = asc.TQue(POS.VECIN, 1), asc.TQue(POS.VECIN, 1), asc.TQue(POS.VECOUT, 1)
    for queue in (inputs, partial, outputs):
        pipe.init_buffer(queue, 1, length * 4)
    pipe.init_buffer(work, 256)
    extent = asc.DataCopyExtParams(1, count * 4)
    tile, out = load(inputs, gm(x)[block * length :], extent), outputs.alloc_tensor(F32)
    asc.reduce_sum(out, tile, work.get(F32), count)
    store(outputs, gm(sums)[block:], out, asc.DataCopyExtParams(1, 4))
    meet()
    total, out = load(partial, gm(sums), asc.DataCopyExtParams(1, blocks * 4)), outputs.alloc_tensor(F32)
    asc.reduce_sum(total, total, work.get(F32), blocks)
    asc.muls(out, tile, 1.0 / total.get_value(0), count)
    partial.free_tensor(total)
    inputs.free_tensor(tile)
    store(outputs, gm(z)[block * length :], out, extent)


def flag_after(pipe):
    def meet():
        asc.cross_core_set_flag(3, 0, pipe)
        asc.cross_core_wait_flag(3)

    return meet


@pytest.mark.parametrize(
    ("meet", "correct"),
    [
        (asc.sync_all, True),
        (flag_after(PIPE.PIPE_MTE3), True),
        (flag_after(PIPE.PIPE_V), False),
        (lambda: fence(E.MTE3_MTE2), False),
    ],
    ids=["SyncAll", "flag", "flag on the wrong pipe", "fence within the core"],
)
def test_sums_exchanged_through_a_workspace(meet, correct):
    x = np.random.default_rng(0).random(1003, np.float32)
    with host.Device(collect=True) as device:
        z = device.empty(x.size, np.float32)
        shares[5](x, z, device.empty(5, np.float32), x.size, meet)
        if correct:
            np.testing.assert_allclose(z.numpy(), x / x.sum(), rtol=1e-5)
    assert kinds(device) == [] if correct else "cross-core-race" in kinds(device)
