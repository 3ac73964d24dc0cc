"""`insert_sync` orders what pyasc orders, and nothing more."""

import numpy as np
import pytest

import ascemu.lang as asc
from support import kinds

TILE = 2048
X = np.arange(64 * TILE, dtype=np.float32)  # as separate buffers, these tiles would not fit UB


def tensor_at(pointer):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(pointer)
    return tensor


def doubled(kernel, *args, **options):
    z = np.zeros_like(X)
    kernel[1](X, z, *args, **options)
    return z


@asc.jit
def automatic(x, z, fault: asc.ConstExpr):
    for i in range(X.size // TILE):
        a = asc.LocalTensorAuto(x.dtype, TILE)
        b = asc.LocalTensorAuto(x.dtype, (2, TILE // 2))
        if fault == "in and out":
            b = a
        if fault == "view":
            asc.data_copy(a[0:], tensor_at(x)[i * TILE :], TILE)
        else:
            asc.data_copy(a, tensor_at(x)[i * TILE :], TILE)
        asc.add(b, a, a, TILE)
        asc.data_copy(count=TILE, src=b, dst=tensor_at(z)[i * TILE :])


def test_automatic_tensors_need_no_sync_and_are_reused(device):
    np.testing.assert_array_equal(doubled(automatic, None), 2 * X)
    assert not device.findings


@pytest.mark.parametrize(("fault", "options"), [("view", {}), ("in and out", {}), (None, {"insert_sync": False})])
def test_what_pyasc_leaves_unordered_is_a_race(device, fault, options):
    doubled(automatic, fault, **options)
    assert kinds(device) == ["race"]


@asc.jit
def with_queues(x, z, enque: asc.ConstExpr):
    pipe, source, result = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(source, 2, 4 * TILE)
    pipe.init_buffer(result, 2, 4 * TILE)
    for i in range(X.size // TILE):
        a, b = source.alloc_tensor(x.dtype), result.alloc_tensor(x.dtype)
        asc.data_copy(a, tensor_at(x)[i * TILE :], TILE)
        if enque:
            source.enque(a)
            a = source.deque(x.dtype)
        asc.add(b, a, a, TILE)
        asc.data_copy(tensor_at(z)[i * TILE :], b, TILE)
        source.free_tensor(a)
        result.free_tensor(b)


@pytest.mark.parametrize("enque", [False, True])
@pytest.mark.parametrize(("insert_sync", "expected"), [(True, []), (False, ["race"])])
def test_queues_get_their_enque_and_deque(device, enque, insert_sync, expected):
    np.testing.assert_array_equal(doubled(with_queues, enque, insert_sync=insert_sync), 2 * X)
    assert kinds(device) == expected


@pytest.mark.parametrize(("insert_sync", "expected"), [(False, []), (True, ["race"])])
def test_the_kernels_own_flags_are_deleted(device, insert_sync, expected):
    @asc.jit
    def kernel(x, z):
        static = asc.LocalTensor(x.dtype, asc.TPosition.VECIN, 0, TILE)
        asc.data_copy(static, tensor_at(x), TILE)
        asc.set_flag(asc.HardEvent.MTE2_MTE3, 0)
        asc.wait_flag(asc.HardEvent.MTE2_MTE3, 0)
        asc.data_copy(tensor_at(z), static, TILE)

    doubled(kernel, insert_sync=insert_sync)
    assert kinds(device) == expected


def test_scalar_accesses_are_ordered_without_auto_sync(device):
    @asc.jit(auto_sync=False)
    def kernel(x, z):
        a, b = asc.LocalTensorAuto(x.dtype, 8), asc.LocalTensorAuto(x.dtype, 8)
        asc.TPipe()  # merged with the one that the automatic tensors use
        asc.data_copy(a, tensor_at(x), 8)
        a.set_value(0, a.get_value(7))
        asc.add(b, a, a, 8)
        asc.data_copy(tensor_at(z), b, 8)

    assert doubled(kernel)[:3].tolist() == [14, 2, 4]
    assert kinds(device) == []


def test_an_unrolled_loop_makes_a_tensor_each_time(device):
    @asc.jit
    def kernel(out: asc.ConstExpr, n):
        for _ in asc.static_range(2):
            out.append(asc.LocalTensorAuto(asc.int8, 32).get_phy_addr())
        while n > 0:
            out.append(asc.LocalTensorAuto(asc.int8, 32).get_phy_addr())
            n -= 1

    kernel[1](out := [], 2)
    assert out == [0, 32, 64, 64]
