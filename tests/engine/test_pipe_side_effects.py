"""What pipes, pools and barriers leave or need as the vendor's do. Each case has a twin that differs in one thing."""

import numpy as np
import pytest

import ascemu.lang as asc
from ascemu.host import KernelType
from support import E, fence, kinds, launch, ub

I32, P = asc.int32, asc.TPosition


def zeros(count=64):
    return np.zeros(count, np.int32)


@pytest.mark.parametrize(("mode", "expected"), [(0, []), (4, ["narrowing"])])
def test_the_mode_of_a_cross_core_flag_has_two_bits(mode, expected):
    def kernel():
        asc.cross_core_set_flag(3, mode, asc.PipeID.PIPE_MTE3)
        asc.cross_core_wait_flag(3)

    assert kinds(launch(kernel, blocks=2)) == expected


@pytest.mark.parametrize(
    ("calls", "reset"),
    [
        ((), [True, False]),
        ((asc.wait_pre_block,), [False, False]),
        ((asc.wait_pre_block, asc.notify_next_block), [True, True]),
    ],
    ids=["InitDetermineComputeWorkspace", "WaitPreBlock", "NotifyNextBlock"],
)
def test_taking_turns_resets_the_mask_of_a_block_that_fills_a_slot(calls, reset):
    def kernel(z, work):
        scratch, probe = ub(I32, 64, 64)
        asc.duplicate(probe, 0, 64)
        if calls:
            asc.init_determine_compute_workspace(work, scratch)
        asc.set_vector_mask(4, I32)
        for call in calls or [asc.init_determine_compute_workspace]:
            call(work, scratch)
        asc.duplicate(probe, 1, asc.MASK_PLACEHOLDER, 1, 1, 8, is_set_mask=False)
        asc.reset_mask()
        if len(calls) == 1:
            asc.notify_next_block(work, scratch)
        fence()
        asc.data_copy(z[64 * asc.get_block_idx()], probe, 64)

    z = zeros((2, 64))
    assert kinds(launch(kernel, z, zeros(), blocks=2)) == []
    assert z.sum(1).tolist() == [64 if each else 4 for each in reset]


@pytest.mark.parametrize(("size", "expected"), [(1024, []), (992, ["out-of-bounds"])])
def test_a_group_barrier_needs_512_bytes_for_each_core(size, expected):
    def kernel(work):
        barrier = asc.GroupBarrier(work.get_phy_addr(), 2, 2)
        barrier.arrive(asc.get_block_idx())
        barrier.wait(asc.get_block_idx())

    assert kinds(launch(kernel, zeros(size // 4), blocks=2)) == expected


@pytest.mark.parametrize(("kernel_type", "expected"), [(KernelType.AIC_ONLY, []), (KernelType.AIV_ONLY, ["deadlock"])])
def test_a_cube_core_passes_a_group_barrier(kernel_type, expected):
    def kernel(work):
        asc.GroupBarrier(work.get_phy_addr(), 1, 1).wait(0)

    assert kinds(launch(kernel, zeros(128), kernel_type=kernel_type)) == expected


@pytest.mark.parametrize("waits", [False, True])
def test_init_output_does_not_wait_for_earlier_stores(waits):
    def kernel(y, z):
        asc.TPipe()
        free = asc.pop_stack_buffer(I32)
        asc.duplicate(free, 1, 64)
        fence(E.V_MTE3)
        asc.data_copy(y, free, 64)
        if waits:
            fence(E.MTE3_V)
        asc.init_output(z, 64, 5)

    assert kinds(launch(kernel, zeros(), zeros())) == ["race"] * (not waits)


@pytest.mark.parametrize(("size", "expected"), [(8, []), (2**32 + 8, ["narrowing"])])
def test_the_size_of_init_output_has_32_bits(size, expected):
    def kernel(z):
        asc.TPipe()
        asc.init_output(z, size, 5)

    z = zeros(16)
    assert kinds(launch(kernel, z)) == expected and z.tolist() == [5] * 8 + [0] * 8


@pytest.mark.parametrize(("offset", "expected"), [(160, []), (128, ["uninitialized"])])
def test_the_stack_stops_short_of_the_last_128_bytes_of_ub(offset, expected):
    def kernel(z):
        asc.TPipe()
        stack = asc.pop_stack_buffer(I32)
        asc.duplicate(stack, 1, stack.get_size())
        fence()
        asc.data_copy(z, asc.LocalTensor(I32, P.VECCALC, (192 << 10) - offset, 8), 8)

    assert kinds(launch(kernel, zeros(8))) == expected


@pytest.mark.parametrize(("position", "address"), [(P.TSCM, (512 << 10) - 512), (P.A1, 0)])
def test_only_a_queue_in_tscm_takes_the_top_of_l1(position, address):
    seen = []

    def kernel():
        queue = asc.TQueBind(P.GM, position, 1)
        asc.TPipe().init_buffer(queue, 1, 512)
        tensor = queue.alloc_tensor(I32)
        seen.append(tensor.get_phy_addr())
        queue.free_tensor(tensor)

    assert kinds(launch(kernel, kernel_type=KernelType.AIC_ONLY)) == [] and seen == [address]
