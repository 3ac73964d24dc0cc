"""What TPipe, pools and the composite calls issue and leave behind, each beside a twin that differs in one thing."""

import re
from pathlib import Path

import numpy as np
import pytest

import ascemu.lang as asc
from ascemu.host import KernelType
from ascemu.lang.calling.framing import FRAMES
from support import E, fence, kinds, launch, only, ub

I32, P = asc.int32, asc.TPosition
UB_BYTES = 192 << 10
both = pytest.mark.parametrize("wrong", [False, True])


def zeros(count=64):
    return np.zeros(count, np.int32)


def buffer(owner, size_bytes=256, position=P.VECCALC):
    made = asc.TBuf(position)
    owner.init_buffer(made, size_bytes)
    return made


def queue(owner, position=P.VECIN, count=1, mask=0, depth=1):
    made = asc.TQue(position, depth, mask)
    owner.init_buffer(made, count, 256)
    return made


def pool(owner, size_bytes=1024, shared=None):
    made = asc.TBufPool()
    owner.init_buf_pool(made, size_bytes, shared)
    return made


def cycle(made):
    made.free_tensor(made.alloc_tensor(I32))


def store(z, tensor, value):
    asc.duplicate(tensor, value, 64)
    fence()
    asc.data_copy(z, tensor, 64)
    fence()


def names(result):
    return [result.trace.operations[row["code"]].name for row in result.trace.blocks[0].rows]


def test_the_manual_has_the_table_of_frames():
    text = (Path(__file__).parents[2] / "docs/reference/pipes.md").read_text().partition("| Call | Before |")[2]
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in re.findall(r"(?m)^\| `.*", text)]
    listed = {
        call.strip("`"): (*(tuple(re.findall(r"\w+", steps)) for steps in around), "mask" in left, "atomic" in left)
        for call, *around, left in rows
    }
    assert listed == FRAMES


@both
def test_tensors_outlive_destroy_but_not_reset(wrong):
    def kernel(z):
        pipe = asc.TPipe()
        tensor = buffer(pipe).get(I32)
        pipe.reset() if wrong else pipe.destroy()
        store(z, tensor, 7 + asc.get_tpipe_ptr().fetch_event_id(E.V_S))

    z = zeros()
    assert kinds(launch(kernel, z)) == ["use-after-free"] * wrong and (z == 7).all()


@both
def test_destroy_without_pipe_all_orders_nothing(wrong):
    def kernel(z):
        pipe = asc.TPipe()
        tensor = buffer(pipe).get(I32)
        asc.duplicate(tensor, 7, 64)
        pipe.destroy_without_pipe_all() if wrong else pipe.destroy()
        asc.data_copy(z, tensor, 64)

    assert kinds(launch(kernel, zeros())) == ["race"] * wrong


@pytest.mark.parametrize(("restart", "expected"), [("init", 8), ("reset", 7)])
def test_init_keeps_the_atomic_mode_and_reset_does_not(restart, expected):
    def kernel(z):
        pipe = asc.TPipe()
        asc.set_atomic_add(I32)
        pipe.destroy()
        getattr(pipe, restart)()
        store(z, ub(I32, 64), 7)
        asc.set_atomic_none()

    z = zeros() + 1
    assert kinds(launch(kernel, z)) == [] and (z == expected).all()


@both
def test_init_does_not_wait_for_free_events(wrong):
    def kernel():
        pipe = asc.TPipe()
        cycle(queue(pipe))
        if not wrong:
            pipe.destroy()
        pipe.init()
        cycle(queue(pipe))

    assert ("flag-misuse" in kinds(launch(kernel))) == wrong


@pytest.mark.parametrize("saturates", [False, True])
def test_a_new_pipe_leaves_saturation(saturates):
    seen = []

    def kernel():
        before = asc.get_saturation_flag(asc.SaturationMode.FLOAT)
        asc.set_saturation_flag(asc.SaturationMode.FLOAT, saturates)
        asc.TPipe().reset()
        seen.append(bool(asc.get_saturation_flag(asc.SaturationMode.FLOAT)))
        asc.set_saturation_flag(asc.SaturationMode.FLOAT, before)

    launch(kernel)
    assert seen == [saturates]


@both
def test_reset_on_a_cube_core_forgets_its_preset_flags(wrong):
    def kernel():
        pipe = asc.TPipe()
        pipe.reset() if wrong else (pipe.destroy(), pipe.init())
        cycle(queue(pipe, P.A2))

    assert kinds(launch(kernel, kernel_type=KernelType.AIC_ONLY)) == ["flag-misuse"] * wrong


def test_the_stack_and_tscm_lie_where_the_card_has_them():
    seen = []

    def vector():
        buffer(asc.TPipe(), 1000)
        seen.append(asc.pop_stack_buffer(asc.uint8).get_size())

    def cube():
        pipe, shared = asc.TPipe(), asc.TQueBind(P.GM, P.TSCM, 1, 4)
        pipe.init_buffer(shared, 1, 512)
        tensor = shared.alloc_tensor(I32)
        seen.extend([tensor.get_phy_addr(), buffer(pipe, 512, P.A1).get(I32).get_phy_addr()])
        shared.free_tensor(tensor)

    assert kinds(launch(vector)) == kinds(launch(cube, kernel_type=KernelType.AIC_ONLY)) == []
    assert seen == [UB_BYTES - 1024 - 128, (512 << 10) - 512, 0]


@pytest.mark.parametrize(("count", "expected"), [(1, []), (257, ["narrowing"])])
def test_the_number_of_buffers_has_eight_bits(count, expected):
    def kernel():
        pipe = asc.TPipe()
        queue(pipe, count=count)
        assert buffer(pipe).get(I32).get_phy_addr() == 256

    assert kinds(launch(kernel)) == expected


@pytest.mark.parametrize(
    ("mask", "addresses", "expected"),
    [
        (asc.TQueConfig(buffer_len=256, buffer_number=2), [0, 256], []),
        (asc.TQueConfig(buffer_number=1), [0, 0], ["bad-argument"]),
        (asc.TQueConfig(buffer_len=64), [0, 256], ["bad-argument"]),
        (1, [0, 256], ["bad-argument"]),
    ],
)
def test_a_queues_configuration(mask, addresses, expected):
    seen = []

    def kernel():
        made = queue(asc.TPipe(), count=2, mask=mask)
        for _ in range(2):
            tensor = made.alloc_tensor(I32)
            seen.append(tensor.get_phy_addr())
            made.free_tensor(tensor)

    result = launch(kernel)
    assert kinds(result) == expected and kinds(result, ("error",)) == [] and seen == addresses


@both
def test_a_tbuf_takes_a_queues_calls(wrong):
    def kernel(z):
        pipe = asc.TPipe()
        mine, other = buffer(pipe), buffer(pipe)
        mine.enque(mine.alloc_tensor(I32))
        tensor = mine.deque(I32)
        (other if wrong else mine).free_tensor(tensor)
        store(z, tensor, 3)

    z = zeros()
    result = launch(kernel, z)
    assert kinds(result) == ["queue-misuse"] * wrong and kinds(result, ("error",)) == [] and (z == 3).all()


@both
def test_a_pool_starts_at_zero_after_reset(wrong):
    seen = []

    def kernel():
        pipe = asc.TPipe()
        buffer(pipe, 512)
        home = pool(pipe)
        part = pool(pipe, shared=home)
        part.reset()
        if not wrong:
            pipe.init_buf_pool(part, 1024, home)
        seen.append(buffer(part).get(I32).get_phy_addr())

    assert kinds(launch(kernel)) == ["queue-misuse"] * wrong and seen == [0 if wrong else 512]


@pytest.mark.parametrize(("size", "expected"), [(256, []), (512, ["capacity"])])
def test_a_sharing_pool_has_all_that_it_shares(size, expected):
    def kernel(z):
        pipe = asc.TPipe()
        store(z, buffer(pool(pipe, 256, pool(pipe)), size).get(I32), 5)

    z = zeros()
    result = launch(kernel, z)
    assert kinds(result) == expected and kinds(result, ("error",)) == [] and (z == 5).all()


@both
def test_a_pipes_reset_does_not_wait_for_its_pools(wrong):
    def kernel():
        pipe = asc.TPipe()
        part = pool(pipe)
        cycle(queue(part))
        if not wrong:
            part.reset()
        pipe.reset()
        cycle(queue(pipe))

    assert kinds(launch(kernel)) == ["flag-misuse"] * wrong


@pytest.mark.parametrize(("depth", "expected"), [(1, []), (0, ["queue-misuse"])])
def test_a_pool_cannot_furnish_a_queue_of_depth_zero(depth, expected):
    assert kinds(launch(lambda: queue(pool(asc.TPipe()), depth=depth))) == expected


@pytest.mark.parametrize(("size", "expected"), [(384, []), (352, ["out-of-bounds"])])
def test_the_spm_buffer_spills_with_its_own_flags(size, expected):
    def kernel(z, work):
        pipe, (a, b) = asc.TPipe(), ub(I32, 64, 64)
        pipe.init_spm_buffer(work, size)
        asc.create_vec_index(a, 0, 64)
        pipe.write_spm_buffer(a, 64, 32)
        asc.duplicate(a, -1, 64)
        pipe.read_spm_buffer(b, asc.DataCopyParams(1, 8), 32)
        asc.data_copy(z, b, 64)

    z, work = zeros(), zeros(96)
    assert kinds(launch(kernel, z, work)) == expected
    assert z.tolist() == work[32:].tolist() == list(range(64))


@both
def test_init_output_leaves_its_stores_in_flight(wrong):
    def kernel(z):
        asc.TPipe()
        asc.init_output(z, 32, 5)
        if not wrong:
            fence(E.MTE3_V)
        asc.init_output(z[32], 32, 6)

    assert kinds(launch(kernel, zeros())) == ["race"] * wrong


def test_init_output_may_repeat_a_value_and_resets_the_mask():
    def kernel(y, z):
        asc.TPipe()
        asc.set_mask_count()
        asc.init_output(y, 5000, 5)
        asc.init_output(z, 64, 5)

    y, z = zeros(5000), zeros()
    result = launch(kernel, y, z)
    assert kinds(result) == [] and (y == 5).all() and (z == 5).all()
    assert names(result).count("DataCopyPad") == 3 + 1


@pytest.mark.parametrize(("flag", "expected"), [(3, []), (19, ["narrowing"])])
def test_a_cross_core_flag_has_four_bits(flag, expected):
    def kernel():
        asc.cross_core_set_flag(flag, 0, asc.PipeID.PIPE_MTE3)
        asc.cross_core_wait_flag(3)

    assert kinds(launch(kernel, blocks=2)) == expected


@both
def test_cube_cores_meet_in_sync_all(wrong):
    def kernel():
        if not (wrong and asc.ascend_is_aic() and asc.get_block_idx()):
            asc.sync_all()

    assert kinds(launch(kernel, blocks=2, kernel_type=KernelType.MIX_AIC_1_1)) == ["deadlock"] * wrong


@both
def test_software_sync_all_has_a_slot_for_each_block(wrong):
    def kernel(work):
        asc.sync_all(work, ub(I32, 32), is_aiv_only=wrong)

    assert ("flag-misuse" in kinds(launch(kernel, zeros(), blocks=2, kernel_type=KernelType.MIX_AIC_1_2))) == wrong


@pytest.mark.parametrize(("is_aiv_only", "slot"), [(True, 1), (False, 2)])
def test_where_ib_set_stores(is_aiv_only, slot):
    work = zeros()
    launch(lambda work: asc.ib_set(work, ub(I32, 8), 0, 1, is_aiv_only), work)
    assert np.flatnonzero(work).tolist() == [8 * slot]


@both
def test_turns_keep_their_round_in_ub(wrong):
    def kernel(work):
        scratch, other = ub(I32, 64, 64)
        asc.init_determine_compute_workspace(work, scratch)
        asc.duplicate(scratch if wrong else other, 0, 64)
        asc.wait_pre_block(work, scratch)
        asc.notify_next_block(work, scratch)

    assert kinds(launch(kernel, zeros(), blocks=2)) == ["flag-misuse"] * wrong


def group(work):
    return asc.GroupBarrier(work.get_phy_addr(), 1, 1)


@both
def test_a_group_barrier_owns_the_top_of_ub(wrong):
    def kernel(work):
        barrier = group(work)
        assert barrier.get_workspace_len() == 512
        fence()
        asc.duplicate(asc.LocalTensor(I32, P.VECCALC, UB_BYTES - 1600 - 256 * (not wrong), 64), 0, 64)
        fence()
        barrier.arrive(0)
        barrier.wait(0)

    assert kinds(launch(kernel, zeros(128))) == ["flag-misuse"] * wrong


@pytest.mark.parametrize(("arrives", "expected"), [(False, 8), (True, 7)])
def test_a_group_barrier_ends_the_atomic_mode(arrives, expected):
    def kernel(z, work):
        asc.set_atomic_add(I32)
        if arrives:
            group(work).arrive(0)
        store(z, ub(I32, 64), 7)

    z = zeros() + 1
    launch(kernel, z, zeros(128))
    assert (z == expected).all()


@pytest.mark.parametrize(("lines", "expected"), [("ENTIRE_DATA_CACHE", 9), ("SINGLE_CACHE_LINE", 0)])
def test_a_local_tensor_can_clean_the_whole_cache(lines, expected):
    def kernel(x, z):
        tensor = ub(I32, 8)
        x.set_value(0, 9)
        asc.data_cache_clean_and_invalid(asc.CacheLine[lines], asc.DcciDst.CACHELINE_OUT, tensor)
        fence()
        asc.data_copy(tensor, x, 8)
        fence()
        asc.data_copy(z, tensor, 8)

    z = zeros(8)
    launch(kernel, zeros(16), z)
    assert z[0] == expected


ACCESSES = {
    "is_scalar_read": lambda z, t: t.get_value(0),
    "is_scalar_write": lambda z, t: t.set_value(0, 1),
    "is_vector_read": lambda z, t: asc.adds(ub(I32, 8), t, 1, 8),
    "is_vector_write": lambda z, t: asc.duplicate(t, 1, 8),
    "is_mte_read": lambda z, t: asc.data_copy(z, t, 8),
    "is_mte_write": lambda z, t: asc.data_copy(t, z, 8),
}


@pytest.mark.parametrize("access", ACCESSES)
@pytest.mark.parametrize(
    ("block", "guarded", "trips"), [(2, 1, False), (3, 1, True), (4, 1, True), (5, 1, False), (3, 0, False)]
)
def test_a_guarded_range_stops_the_chosen_access(access, block, guarded, trips):
    def kernel(z):
        tensor = ub(I32, 64)
        asc.duplicate(tensor, 0, 64)
        fence()
        ACCESSES[access](z, tensor[8 * block])
        fence()
        chosen = {name: (name == access) == bool(guarded) for name in ACCESSES}
        asc.check_local_memory_ia(asc.CheckLocalMemoryIAParam(1, 2, 4, **chosen, is_enable=True))
        ACCESSES[access](z, tensor[8 * block])
        asc.check_local_memory_ia(asc.CheckLocalMemoryIAParam(1))

    assert kinds(launch(kernel, zeros(8))) == ["trap"] * trips


def test_a_guard_must_be_lifted():
    guard = asc.CheckLocalMemoryIAParam(0, 0, 4, is_mte_read=True, is_enable=True)
    assert "isEnable" in only(launch(lambda: asc.check_local_memory_ia(guard)), "leftover-state").repair
