"""Polling in its many forms is silent and orders what its writer had waited for. Reading again and again does not."""

import numpy as np
import pytest

import ascemu.lang as asc
from ascemu import host
from ascemu.emulator.hardware.chip import load_chip
from ascemu.emulator.sync.probing import IDLE_READS
from support import E, fence, findings, kinds, launch, marks, only, ub

I32 = asc.int32


def flush(tensor):
    asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, tensor)


def zeros(*sizes):
    return [np.zeros(size, np.int32) for size in sizes]


def dawdle(rounds):
    for _ in range(rounds):
        asc.duplicate(asc.LocalTensor(I32, asc.TPosition.VECIN, 1 << 17, 4096), 0, 4096)
    fence()


def put(gm, value, count=8):
    source = asc.LocalTensor(I32, asc.TPosition.VECIN, 1 << 16, count)
    fence()
    asc.duplicate(source, value, count)
    fence()
    asc.data_copy(gm, source, count)


def by_dma(gm, count=8, index=0):
    landing = ub(I32, count)
    asc.data_copy(landing, gm, count)
    fence(E.MTE2_S)
    return landing.get_value(index)


def cached(gm):
    flush(gm)
    return gm.get_value(0)


def bypassing(gm):
    return asc.read_gm_by_pass_dcache(gm.get_phy_addr())


READS = [by_dma, cached, bypassing]


def hand_over(wait, flag_words=8, late=0):
    """Block 0 stores data and then a flag. Block 1 waits, and reads the data. `late` says which one dawdles first."""
    seen = []

    def kernel(data, flag, other):
        if asc.get_block_idx() == late:
            dawdle(60)
        if asc.get_block_idx() == 0:
            put(data, 7)
            put(flag, 1, flag_words)
        else:
            wait(flag, other)
            seen.append(by_dma(data))

    return kinds(launch(kernel, *zeros(8, flag_words, 4096), blocks=2)), seen


def plain(read, flag, other):
    while not read(flag):
        pass


def primed(read, flag, other):
    value = read(flag)
    while not value:
        value = read(flag)


def bounded(read, flag, other):
    assert any(read(flag) for _ in range(1000))


def with_a_heartbeat(read, flag, other):
    while not read(flag):
        put(other, 1)


def twice_over(read, flag, other):
    for tile in range(2):
        plain(read, flag, other)
        put(other[8 * tile], 1)


@pytest.mark.parametrize("late", [0, 1])
@pytest.mark.parametrize("read", READS)
@pytest.mark.parametrize("loop", [plain, primed, bounded, with_a_heartbeat, twice_over])
def test_polling_is_recognised_in_any_loop(loop, read, late):
    assert hand_over(lambda *tensors: loop(read, *tensors), late=late) == ([], [7])


@pytest.mark.parametrize("late", [0, 1])
@pytest.mark.parametrize("words", [32, 4096])
def test_polling_is_recognised_for_a_large_flag_that_is_summed(words, late):
    def wait(flag, other):
        landing, floats, total = ub(I32, words, words, words)
        floats, total = floats.reinterpret_cast(asc.float32), total.reinterpret_cast(asc.float32)
        while True:
            asc.data_copy(landing, flag, words)
            fence(E.MTE2_V)
            asc.cast(floats, landing, asc.RoundMode.CAST_NONE, words)
            asc.reduce_sum(total, floats, landing.reinterpret_cast(asc.float32), words)
            fence()
            if total.get_value(0) == words:
                return

    assert hand_over(wait, words, late) == ([], [7])


@pytest.mark.parametrize("late", [0, 1])
@pytest.mark.parametrize("read", READS)
@pytest.mark.parametrize("times", [1, 2, 12, 14, 64, 200])
def test_a_counted_loop_is_no_poll(times, read, late):
    assert "cross-core-race" in hand_over(lambda flag, _: [read(flag) for _ in range(times)], late=late)[0]


@pytest.mark.parametrize("tiles", [13, 26])
def test_a_value_read_again_for_each_tile_is_no_poll(tiles):
    assert hand_over(lambda flag, z: [put(z[8 * n], bypassing(flag)) for n in range(tiles)], late=1)[0] == [
        "cross-core-race"
    ]


def test_loads_that_the_scalar_unit_never_waits_for_are_no_poll():
    def wait(flag, other):
        for _ in range(13):
            asc.data_copy(ub(I32, 8), flag, 8)
            asc.pipe_barrier(asc.PipeID.PIPE_MTE2)
        fence()

    assert hand_over(wait, late=1)[0] == ["cross-core-race"]


@pytest.mark.parametrize("waits", [True, False])
def test_a_flag_vouches_only_for_what_its_writer_waited_for(waits):
    def kernel(data, flag):
        if asc.get_block_idx() == 0:
            ones = ub(I32, 8)
            asc.duplicate(ones, 1, 8)
            fence()
            asc.data_copy(data, ones, 8)  # store
            waits and asc.pipe_barrier(asc.PipeID.PIPE_MTE3)
            asc.data_copy(flag, ones, 8)
        else:
            plain(cached, flag, None)
            put(flag, 0)  # the flag itself has arrived either way
            asc.data_copy(ub(I32, 8), data, 8)  # load

    found = findings(launch(kernel, *zeros(8, 8), blocks=2))
    assert [sorted(marks(finding)) for finding in found] == [["load", "store"]] * (not waits)


@pytest.mark.parametrize("read", READS)
@pytest.mark.parametrize("awaited", [1, 2])
def test_a_poll_gains_nothing_from_a_value_that_it_did_not_wait_for(awaited, read):
    def kernel(data, flag):
        if asc.get_block_idx() == 0:
            put(flag, 1)
            put(data, 7)
            put(flag, 2)
        else:
            dawdle(60)
            while read(flag) < awaited:
                pass
            by_dma(data)

    assert kinds(launch(kernel, *zeros(8, 8), blocks=2)) == ["cross-core-race"] * (awaited == 1)


@pytest.mark.parametrize("awaited", [0, 1])
def test_nor_from_a_flag_that_it_loads_and_does_not_look_at(awaited):
    def kernel(data, flags):
        me = asc.get_block_idx()
        if me < 2:
            put(data[8 * me], 7)
            put(flags[8 * me], 1)
        else:
            dawdle(60)
            while not by_dma(flags, 16, 8 * awaited):
                pass
            by_dma(data)

    assert kinds(launch(kernel, *zeros(16, 16), blocks=3)) == ["cross-core-race"] * awaited


@pytest.mark.parametrize("late", [0, 1])
def test_two_flags_read_on_two_lines(late):
    def kernel(flags):
        me = asc.get_block_idx()
        if me < 2:
            dawdle(100 * (me == late))
            put(flags[16 * me], 1)
        while me == 2:
            first = bypassing(flags)
            second = bypassing(flags[16])
            if first and second:
                return

    assert kinds(launch(kernel, *zeros(32), blocks=3)) == []


@pytest.mark.parametrize("read", READS)
def test_a_barrier_on_one_atomic_counter(read):
    seen = []

    def kernel(data, counter):
        me = asc.get_block_idx()
        for turn in range(3):
            dawdle(10 * ((me + turn) % 4))
            put(data[32 * turn + 8 * me], turn + 1)
            asc.set_atomic_add(I32)
            put(counter, 1)
            asc.set_atomic_none()
            fence()
            while read(counter) < 4 * (turn + 1):
                pass
            seen.append(by_dma(data[32 * turn + 8 * ((me + 1) % 4)]))

    counter = np.zeros(8, np.int32)
    assert kinds(launch(kernel, np.zeros(96, np.int32), counter, blocks=4)) == []
    assert sorted(seen) == [1] * 4 + [2] * 4 + [3] * 4 and counter[0] == 12


def test_two_blocks_take_turns_through_the_cache():
    def kernel(flags):
        me = asc.get_block_idx()
        for turn in range(1, 20):
            while flags.get_value(16 * (1 - me)) < turn - 1 + me:
                flush(flags[16 * (1 - me)])
            flags.set_value(16 * me, turn)
            flush(flags[16 * me])

    assert kinds(launch(kernel, *zeros(32), blocks=2)) == []


def test_telling_a_poll_takes_less_time_than_its_reads_would():
    def cycles(wait):
        def kernel(flag):
            dawdle(30 * asc.get_block_idx())
            wait(flag) if asc.get_block_idx() else put(flag, 1)

        return launch(kernel, *zeros(8), blocks=2).cycles

    telling = cycles(lambda flag: plain(by_dma, flag, None)) - cycles(by_dma)
    assert 0 < telling < IDLE_READS * load_chip().links["gm_to_ub"].latency_cycles / 3


def on_two_streams(first, second, *, ordered=False, blocks=(1, 1), **options):
    device = host.Device(collect=True)
    buffer = device.to_device(np.zeros(64, np.int32))

    def bound(body):
        def kernel(block):
            gm = asc.GlobalTensor()
            gm.set_global_buffer(asc.GlobalAddress(buffer.allocation, buffer.allocation.start, I32))
            body(gm)

        return kernel

    for body, count in zip((first, second, second), blocks, strict=False):
        host.Launch(device.create_stream(), "kernel", bound(body), count, **options)
        ordered and device.synchronize()
    device.synchronize()
    return device


@pytest.mark.parametrize(
    ("second", "ordered", "expected"),
    [
        (lambda gm: gm.set_value(15, 1), False, ["cache-line"]),
        (lambda gm: put(gm[8], 1), False, ["cache-line"]),
        (lambda gm: gm.set_value(0, 1), False, ["stream-race"]),
        (lambda gm: gm.set_value(15, 1), True, []),
        (lambda gm: gm.set_value(16, 1), False, []),
        (lambda gm: gm.get_value(15), False, []),
    ],
)
def test_streams_that_share_a_cache_line(second, ordered, expected):
    assert kinds(on_two_streams(lambda gm: gm.set_value(0, 1), second, ordered=ordered)) == expected


@pytest.mark.parametrize(
    ("mode", "dtype"), [(asc.set_atomic_add, I32), (asc.set_atomic_max, I32), (asc.set_atomic_add, asc.int16)]
)
def test_atomics_commute_only_with_their_own_kind(mode, dtype):
    def update(gm, mode=asc.set_atomic_add, dtype=I32):
        mode(dtype)
        put(gm, 1)
        asc.set_atomic_none()

    mixed = (mode, dtype) != (asc.set_atomic_add, I32)
    result = launch(lambda gm: update(gm, mode, dtype) if asc.get_block_idx() else update(gm), *zeros(8), blocks=2)
    assert kinds(result) == ["cross-core-race"] * mixed
    assert kinds(on_two_streams(update, lambda gm: update(gm, mode, dtype))) == ["stream-race"] * mixed


def meets(gm):
    asc.sync_all()  # meets


@pytest.mark.parametrize(
    ("second", "options", "warns"),
    [
        (meets, {"blocks": (25, 24)}, True),
        (meets, {"blocks": (17, 16, 16)}, True),
        (meets, {"blocks": (13, 12), "kernel_type": host.KernelType.MIX_AIC_1_2}, True),
        (meets, {"blocks": (24, 24)}, False),
        (meets, {"blocks": (25, 24), "ordered": True}, False),
        (meets, {"blocks": (25, 24), "batch_mode": True}, False),
        (lambda gm: None, {"blocks": (48, 48)}, False),
    ],
)
def test_launches_that_wait_for_all_their_cores_must_fit_together(second, options, warns):
    device = on_two_streams(meets, second, **options)
    assert [(f.kind, f.severity) for f in findings(device)] == [("deadlock", "warning")] * warns
    assert not warns or "meets" in marks(only(device, "deadlock"))


@pytest.mark.parametrize("batch_mode", [True, False])
def test_batch_mode_starts_all_blocks_at_once(batch_mode):
    device = on_two_streams(lambda gm: dawdle(600), lambda gm: None, blocks=(8, 48), batch_mode=batch_mode)
    first, second = (each.trace for each in device.launches)
    assert (second.start >= first.end) == batch_mode
