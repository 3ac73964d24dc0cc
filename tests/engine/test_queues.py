"""What queues do on the device: where their buffers lie, and which flags they emit."""

import numpy as np
import pytest

import ascemu.lang as asc
from ascemu.host import KernelType
from support import E, kinds, launch

F32, POS = asc.float32, asc.TPosition


def emitted(kernel, **options):
    result = launch(kernel, **options)
    assert kinds(result) == []
    return result.trace.blocks[0].column("name").tolist()


@pytest.mark.parametrize(
    ("make", "forth", "back", "cube"),
    [
        (lambda: asc.TQue(POS.VECIN, 1), "MTE2_V", "V_MTE2", False),
        (lambda: asc.TQue(POS.VECOUT, 1), "V_MTE3", "MTE3_V", False),
        (lambda: asc.TQueBind(POS.VECIN, POS.VECOUT, 1), "MTE2_MTE3", "MTE3_MTE2", False),
        (lambda: asc.TQue(POS.A1, 1), "MTE2_MTE1", "MTE1_MTE2", True),
        (lambda: asc.TQue(POS.CO1, 1), "M_FIX", "FIX_M", True),
        (lambda: asc.TQue(POS.C2PIPE2GM, 1), "MTE1_FIX", "FIX_MTE1", True),
        (lambda: asc.TQueBind(POS.GM, POS.A2, 1), "MTE2_M", "M_MTE2", True),
    ],
)
def test_events_follow_the_position(make, forth, back, cube):
    def kernel():
        queue = make()
        asc.TPipe().init_buffer(queue, 1, 512)
        for _ in range(2):
            queue.enque(queue.alloc_tensor(F32))
            queue.free_tensor(queue.deque(F32))

    names = emitted(kernel, kernel_type=KernelType.AIC_ONLY if cube else KernelType.AIV_ONLY)
    lap = [f"SetFlag {forth} 0", f"WaitFlag {forth} 0", f"SetFlag {back} 0", f"WaitFlag {back} 0"]
    assert [name for name in names if "M_MTE1" not in name] == [*lap, *lap, "PipeBarrier ALL"]


def test_buffers_are_rounded_up_and_taken_in_turn():
    addresses = []

    def kernel():
        pipe, queue, plain = asc.TPipe(), asc.TQue(POS.VECIN, 1), asc.TBuf()
        pipe.init_buffer(que=queue, num=2, len=33)
        pipe.init_buffer(buf=plain, len=1)
        for _ in range(3):
            queue.free_tensor(tensor := queue.alloc_tensor(F32))
            addresses.append(tensor.get_phy_addr())
        addresses.extend([plain.get(F32).get_phy_addr(), asc.pop_stack_buffer(F32).get_phy_addr(), tensor.get_size()])

    assert emitted(kernel)[:4] == ["SetFlag V_MTE2 0", "SetFlag V_MTE2 1", "WaitFlag V_MTE2 0", "SetFlag V_MTE2 0"]
    assert addresses == [0, 64, 0, 128, 160, 16]


def test_the_in_place_form_starts_with_its_free_flag_set():
    def kernel():
        queue, tensor = asc.TQue(POS.VECIN, 0), asc.LocalTensor(F32)
        asc.TPipe().init_buffer(queue, 1, 32)
        queue.alloc_tensor(tensor), queue.enque(tensor), queue.deque(tensor), queue.free_tensor(tensor)

    free, filled = ["SetFlag V_MTE2 0", "WaitFlag V_MTE2 0"], ["SetFlag MTE2_V 0", "WaitFlag MTE2_V 0"]
    assert emitted(kernel) == [*free, *filled, *free, "PipeBarrier ALL"]


def test_positions_given_to_enque_choose_the_event():
    def kernel():
        queue = asc.TQueBind(POS.VECIN, POS.VECOUT, 1)
        asc.TPipe().init_buffer(queue, 1, 32)
        queue.enque(queue.alloc_tensor(F32), POS.GM, POS.VECIN)
        queue.enque(queue.deque(F32, POS.GM, POS.VECIN), POS.VECOUT, POS.GM)
        queue.free_tensor(queue.deque(F32, POS.VECOUT, POS.GM))

    assert emitted(kernel)[:6:2] == ["SetFlag MTE2_V 0", "SetFlag V_MTE3 0", "SetFlag MTE3_MTE2 0"]


def test_event_ids_are_the_lowest_free():
    ids = []

    def kernel():
        pipe = asc.TPipe()
        ids.extend([pipe.alloc_event_id(E.V_S), pipe.fetch_event_id(E.V_S), pipe.alloc_event_id(E.V_S)])
        pipe.release_event_id(0, E.V_S)
        ids.extend([pipe.alloc_event_id(E.V_S), pipe.alloc_event_id(E.S_V), pipe.alloc_event_id(E.M_MTE1)])

    launch(kernel, kernel_type=KernelType.AIC_ONLY)
    assert ids == [0, 1, 1, 0, 0, 3]


@pytest.mark.parametrize("barrier", [True, False])
def test_reset_is_no_barrier(barrier):
    def kernel(x):
        pipe, first, second = asc.TPipe(), asc.TBufPool(), asc.TBufPool()
        pipe.init_buf_pool(first, 64)
        pipe.init_buf_pool(second, 64, first)
        first.init_buffer(buffer := asc.TBuf(), 64)
        asc.duplicate(buffer.get(F32), 0, 8)
        first.reset()
        barrier and asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        second.init_buffer(buffer, 64)
        asc.data_copy(buffer.get(F32), x, 8)

    assert kinds(launch(kernel, np.ones(8, np.float32))) == ([] if barrier else ["race"])
