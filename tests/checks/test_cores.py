"""Order between cores: barriers, flags, and signals through GM."""

import numpy as np
import pytest

import ascemu.lang as asc
from ascemu.emulator.checks import loops
from ascemu.host import KernelType
from support import E, fence, findings, kinds, launch, marks, only, ub

I32 = asc.int32
BLOCKS = 4


def flush(tensor):
    asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, tensor)


def hardware(me, work, scratch):
    asc.sync_all()


def software(me, work, scratch):
    asc.sync_all(work, scratch)


def flags(me, work, scratch):
    asc.cross_core_set_flag(3, 0, asc.PipeID.PIPE_MTE3)
    asc.cross_core_wait_flag(3)


def pairwise(me, work, scratch):
    asc.ib_set(work, scratch, me, 0)
    asc.ib_wait(work, scratch, (me + 1) % BLOCKS, 0)


def grouped(me, work, scratch):
    barrier = asc.GroupBarrier(work.get_phy_addr(), BLOCKS, BLOCKS)
    barrier.arrive(me)
    barrier.wait(me)


def uncached_polling(me, work, scratch):
    fence(E.MTE3_S)
    asc.write_gm_by_pass_dcache(work.get_phy_addr(me), 1)
    while not asc.read_gm_by_pass_dcache(work.get_phy_addr((me + 1) % BLOCKS)):
        pass


def cached_polling(me, work, scratch):
    fence(E.MTE3_S)
    work.set_value(16 * me, 1)
    flush(work[16 * me])
    while not work.get_value(16 * ((me + 1) % BLOCKS)):
        flush(work[16 * ((me + 1) % BLOCKS)])


def dma_polling(me, work, scratch):
    asc.duplicate(scratch, 1, 8)
    fence()
    asc.data_copy(work[8 * me], scratch, 8)
    fence()
    while True:
        asc.data_copy(scratch, work, 8 * BLOCKS)
        fence()
        if all(scratch.get_value(8 * other) for other in range(BLOCKS)):
            return


def primed_polling(me, work, scratch):
    def peek():
        flush(work[16 * ((me + 1) % BLOCKS)])
        return work.get_value(16 * ((me + 1) % BLOCKS))

    fence(E.MTE3_S)
    work.set_value(16 * me, 1)
    flush(work[16 * me])
    seen = peek()
    while not seen:
        seen = peek()


def primed_dma_polling(me, work, scratch):
    def peek():
        asc.data_copy(scratch, work, 8 * BLOCKS)
        fence()
        return all(scratch.get_value(8 * other) for other in range(BLOCKS))

    asc.duplicate(scratch, 1, 8)
    fence()
    asc.data_copy(work[8 * me], scratch, 8)
    fence()
    seen = peek()
    while not seen:
        seen = peek()


def nothing(me, work, scratch):
    fence()


def wrong_pipe(me, work, scratch):
    asc.cross_core_set_flag(3, 0, asc.PipeID.PIPE_V)
    asc.cross_core_wait_flag(3)


def signal_before_the_store_completes(me, work, scratch):
    asc.write_gm_by_pass_dcache(work.get_phy_addr(me), 1)
    while not asc.read_gm_by_pass_dcache(work.get_phy_addr((me + 1) % BLOCKS)):
        pass


def exchange(meet):
    """Each block stores a row, later the higher its index, meets the others, and loads the next block's."""

    def kernel(rows, work, z):
        me = asc.get_block_idx()
        mine, theirs, scratch = ub(I32, 4096, 32, 64)
        for _ in range(1 + 20 * me):
            asc.duplicate(mine, me + 1, 4096)
        fence(E.V_MTE3)
        asc.data_copy(rows[32 * me], mine, 32)  # store
        meet(me, work, scratch)
        asc.data_copy(theirs, rows[32 * ((me + 1) % BLOCKS)], 32)  # load
        fence(E.MTE2_MTE3)
        asc.data_copy(z[32 * me], theirs, 32)

    z = np.zeros((BLOCKS, 32), np.int32)
    return launch(kernel, z.copy(), np.zeros(1024, np.int32), z, blocks=BLOCKS), z


@pytest.mark.parametrize(
    "meet",
    [
        hardware,
        software,
        flags,
        pairwise,
        grouped,
        uncached_polling,
        cached_polling,
        dma_polling,
        primed_polling,
        primed_dma_polling,
    ],
)
def test_a_meeting_orders_values_and_time(meet):
    result, z = exchange(meet)
    assert [str(finding) for finding in findings(result)] == []
    assert z[:, 0].tolist() == [2, 3, 4, 1]
    copies = [block.rows[block.column("name") == "DataCopy"] for block in result.trace]
    assert all(copies[me][-2]["start"] > copies[(me + 1) % BLOCKS][0]["end"] for me in range(BLOCKS))


@pytest.mark.parametrize("meet", [nothing, wrong_pipe, signal_before_the_store_completes])
def test_less_than_a_meeting_is_a_race(meet):
    finding = only(exchange(meet)[0], "cross-core-race")
    assert sorted(marks(finding)) == ["load", "store"] and "argument rows" in finding.message


@pytest.mark.parametrize("peeks", [True, False])
def test_a_function_that_polls_for_one_caller_can_race_for_another(peeks):
    def read(flags, index):
        return asc.read_gm_by_pass_dcache(flags.get_phy_addr(index))

    def kernel(flags):
        if asc.get_block_idx() == 0:
            asc.write_gm_by_pass_dcache(flags.get_phy_addr(0), 1)
            flags.set_value(32, 1)
            return
        while not read(flags, 0):
            pass
        if peeks:
            read(flags, 32)

    assert bool(kinds(launch(kernel, np.zeros(64, np.int32), blocks=2))) == peeks


@pytest.mark.parametrize("polls", [True, False])
def test_a_signal_that_is_long_there_is_still_told_from_a_race(polls):
    def kernel(flag):
        if asc.get_block_idx() == 0:
            flag.set_value(0, 1)
            flush(flag)
            return
        asc.duplicate(ub(I32, 40000), 0, 40000)
        fence()
        while not flag.get_value(0) and polls:
            flush(flag)

    assert kinds(launch(kernel, np.zeros(16, np.int32), blocks=2)) == ([] if polls else ["cross-core-race"])


def test_blocks_take_turns():
    def kernel(work, total):
        value, scratch = ub(I32, 8, 8 * BLOCKS + 8)
        asc.init_determine_compute_workspace(work, scratch)
        for _ in range(2):
            asc.wait_pre_block(work, scratch)
            asc.data_copy(value, total, 8)
            fence()
            asc.muls(value, value, 10, 8)
            asc.adds(value, value, asc.get_block_idx() + 1, 8)
            fence()
            asc.data_copy(total, value, 8)
            asc.notify_next_block(work, scratch)

    total = np.zeros(8, np.int32)
    assert kinds(launch(kernel, np.full(8 * BLOCKS, 77, np.int32), total, blocks=BLOCKS)) == []
    assert total[0] == 12341234


def test_the_software_barrier_needs_a_zeroed_workspace(device):
    launch(lambda work: asc.sync_all(work, ub(I32, 16)), device.empty(16, np.int32), blocks=2, device=device)
    assert "zero the workspace" in only(device, "uninitialized").repair


def test_init_output_fills_gm():
    def kernel(z):
        asc.TPipe().init_buffer(asc.TBuf(), 196608 - 128 - 64)
        asc.init_output(z, 37, 5)

    z = np.zeros(40, np.int32)
    assert kinds(launch(kernel, z)) == [] and z.tolist() == [5] * 37 + [0] * 3


@pytest.mark.parametrize(("blocks", "hangs"), [(48, False), (49, True)])
def test_a_barrier_needs_every_block_on_a_core(blocks, hangs):
    result = launch(lambda: asc.sync_all(), blocks=blocks)
    assert kinds(result) == ["deadlock"] * hangs
    if hangs:
        assert (
            "aiv block 48 did not" in only(result, "deadlock").message
            and "at most 48" in only(result, "deadlock").repair
        )


@pytest.mark.parametrize(
    ("kernel_type", "expected"), [(KernelType.MIX_AIC_1_2, []), (KernelType.AIV_ONLY, ["bad-argument"])]
)
def test_a_barrier_across_cube_and_vector_cores(kernel_type, expected):
    assert kinds(launch(lambda: asc.sync_all(is_aiv_only=False), blocks=3, kernel_type=kernel_type)) == expected


@pytest.mark.parametrize(("writer_flushes", "reader_flushes"), [(True, True), (False, True), (True, False)])
def test_a_scalar_crosses_cores_only_if_both_flush(writer_flushes, reader_flushes):
    seen = []

    def kernel(shared):
        reader = asc.get_block_idx() == 1
        reader and shared.get_value(0)
        asc.sync_all()
        if not reader:
            shared.set_value(0, 7)
            writer_flushes and flush(shared)
        asc.sync_all()
        if reader:
            reader_flushes and flush(shared)
            seen.append(shared.get_value(0))
        asc.sync_all()

    result = launch(kernel, np.zeros(16, np.int32), blocks=2)
    assert (kinds(result), seen) == (([], [7]) if writer_flushes and reader_flushes else (["cache-line"], [0]))


@pytest.mark.parametrize("flushed", [True, False])
def test_dma_sees_a_scalar_store_only_after_a_flush(flushed):
    def kernel(x):
        x.set_value(0, 7)
        flushed and flush(x)
        fence()
        asc.data_copy(ub(I32, 8), x, 8)

    assert kinds(launch(kernel, np.zeros(8, np.int32))) == ([] if flushed else ["cache-line"])


@pytest.mark.parametrize("read", [lambda x: x.get_value(0), lambda x: asc.read_gm_by_pass_dcache(x.get_phy_addr())])
def test_endless_polling_is_stopped(read, monkeypatch):
    monkeypatch.setattr(loops, "FUTILE_READS", 2000)

    def kernel(x):
        while not read(x):
            pass

    assert "it has polled" in only(launch(kernel, np.zeros(8, np.int32), blocks=3), "deadlock").message


def test_a_loop_that_rereads_one_value_while_it_advances_is_left_alone(monkeypatch):
    monkeypatch.setattr(loops, "FUTILE_READS", 500)
    total = []

    def kernel(scale, x):
        total.append(sum(scale.get_value(0) * x.get_value(index) for index in range(3000)))

    assert kinds(launch(kernel, np.full(1, 2, np.int32), np.ones(3000, np.int32))) == [] and total == [6000]


@pytest.mark.parametrize(("set_id", "wait_id"), [(3, 3), (19, 19), (19, 3)])
def test_only_four_bits_of_a_flag_id_count(set_id, wait_id):
    def kernel():
        asc.cross_core_set_flag(set_id, 0, asc.PipeID.PIPE_V)
        asc.cross_core_wait_flag(wait_id)

    found = findings(launch(kernel, blocks=2))
    assert [(f.kind, f.severity) for f in found] == [("narrowing", "warning")] * ((set_id > 15) + (wait_id > 15))
    assert all("becomes 3" in f.message for f in found)


@pytest.mark.parametrize(("length", "expected"), [(256, []), (0, ["warning"])])
@pytest.mark.parametrize("offset", [0, 512])
def test_an_empty_view_does_not_run_into_its_own_buffer(length, expected, offset):
    def kernel():
        pipe, buffer = asc.TPipe(), asc.TBuf()
        pipe.init_buffer(buffer, 2048)
        asc.duplicate(buffer.get_with_offset(length, offset, I32), 1, 64)

    assert [finding.severity for finding in findings(launch(kernel))] == expected


@pytest.mark.parametrize(
    ("length", "used", "expected"), [(8, 8, []), (12, 8, ["warning"]), (12, 12, ["warning", "error"])]
)
def test_a_view_beyond_its_buffer_is_an_error_only_if_it_is_used_there(length, used, expected):
    def kernel():
        pipe, buffer = asc.TPipe(), asc.TBuf()
        pipe.init_buffer(buffer, 32)
        asc.duplicate(buffer.get(I32, length), 1, used)

    assert sorted([finding.severity for finding in findings(launch(kernel))], reverse=True) == expected
