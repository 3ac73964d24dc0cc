import numpy as np
import pytest
from host_support import ONES, after, move, on, stall

from ascemu import host
from ascemu.emulator.state.diary import Argument
from support import kinds


def test_nothing_runs_until_the_host_waits(strict):
    stream, ran = strict.create_stream(), []
    on(stream, lambda: ran.append(1))
    on(stream, lambda: ran.append(2))
    assert ran == [] and strict.now == 0
    strict.default_stream.synchronize()
    assert ran == []
    stream.synchronize()
    assert ran == [1, 2]


def test_copies_take_their_time_and_share_a_link_each_way(strict):
    size = 2_500_000  # 100 us at 25 GB/s, and each copy has 5 us more
    pairs = [(strict.empty(size, np.uint8), strict.pinned(size, np.uint8)) for _ in range(3)]
    strict.create_stream().copy(*pairs[0])
    strict.create_stream().copy(*pairs[1])
    strict.create_stream().copy(*reversed(pairs[2]))
    strict.synchronize()
    spans = [(t.kind, t.stream, t.start / 1850, t.end / 1850) for t in strict.transfers]
    assert spans == [("upload", 1, 0, 105), ("upload", 2, 100, 205), ("download", 3, 0, 105)]


def test_a_pageable_copy_waits_for_its_stream_and_a_pinned_one_does_not(strict):
    stream, x, pinned = strict.create_stream(), strict.empty(8, np.float32), strict.pinned(8, np.float32)
    stall(stream)
    stream.copy(x, pinned)
    assert strict.now == 0
    back = np.zeros(8, np.float32)
    stream.copy(x, ONES)
    stream.copy(back, x)
    assert back.tolist() == [1] * 8 and strict.now == strict.transfers[-1].end and len(strict.transfers) == 4


def test_memset_views_and_copies_within_the_device(strict):
    stream, x, z = strict.create_stream(), strict.empty((4, 2), np.int16), strict.empty((4, 2), np.int16)
    strict.memset(x, 0)
    stream.memset(x[1], 1)
    stream.copy(x[2:], np.array([5, 6, 7], np.int16))
    stream.copy(z, x)
    assert z.numpy().tolist() == [[0, 0], [257, 257], [5, 6], [7, 0]]
    assert z[-1].view(np.uint8).numpy().tolist() == [7, 0, 0, 0]
    assert [t.kind for t in strict.transfers[:4]] == ["memset", "memset", "upload", "copy"]


def test_a_struct_travels_as_its_bytes(strict):
    tiling = host.cal_tiling_data(100, 5)
    assert host.CommonTilingData.unpack(strict.to_device(tiling).numpy()) == tiling


def test_events_time_and_order_streams(strict):
    a, b, start, end = strict.create_stream(), strict.create_stream(), strict.create_event(), strict.create_event()
    assert start.query()
    b.wait(end)  # unrecorded, so it passes
    early = on(b, lambda: None)
    a.record(start)
    stall(a, 2_500_000)
    a.record(end)
    b.wait(end)
    late = on(b, lambda: None)
    with pytest.raises(host.UsageError, match="not been reached"):
        start.elapsed_ms(end)
    end.synchronize()
    assert start.elapsed_ms(end) == pytest.approx(0.105)
    assert (early.start, late.start) == (0, 105 * 1850)


def test_a_wait_binds_to_the_record_of_its_time(strict):
    a, b, event = strict.create_stream(), strict.create_stream(), strict.create_event()
    a.record(event)
    b.wait(event)
    stall(a)
    a.record(event)
    event.destroy()
    assert on(b, lambda: None).start == 0


@pytest.mark.parametrize("thing", ["stream", "event"])
def test_polling_ends_and_then_orders_the_host(strict, thing):
    stream, event, x, back = (
        strict.create_stream(),
        strict.create_event(),
        strict.to_device(ONES),
        strict.pinned(8, "f4"),
    )
    stream.copy(back, x)
    stream.record(event)
    polls = 0
    while not (stream if thing == "stream" else event).query():
        polls += 1
    assert 5 <= polls <= 6 and back[7] == 1
    strict.synchronize()


def test_a_timeout_leaves_the_work_running(strict):
    stream = strict.create_stream()
    stall(stream, 2_500_000)
    with pytest.raises(host.SynchronizeTimeout):
        stream.synchronize(timeout_ms=0.1)
    stream.synchronize(timeout_ms=0.1)
    assert strict.now == 105 * 1850


@pytest.mark.parametrize("stop", [False, True])
def test_a_fault_surfaces_once_at_synchronise(stop):
    device, ran = host.Device(stop_on_failure=stop), []
    stream = device.create_stream()
    on(stream, lambda: 1 / 0)
    on(stream, lambda: ran.append(True))
    with pytest.raises(ZeroDivisionError):
        stream.synchronize()
    stream.synchronize()
    assert ran == ([] if stop else [True])
    if stop:
        with pytest.raises(host.DeviceStopped):
            on(stream, lambda: None)


def test_a_kernel_cannot_synchronise(strict):
    on(strict.default_stream, lambda: strict.synchronize())
    with pytest.raises(host.UsageError, match="a kernel cannot wait"):
        strict.synchronize()


def test_malloc_aligns_pads_and_runs_out(tiny):
    first, second = tiny.empty(1, np.uint8), tiny.empty(33, np.uint8)
    assert first.address % 64 == second.address % 64 == 0
    assert tiny.free_bytes == 65536 - 64 - 96
    pinned = tiny.pinned(1 << 20, np.uint8)
    with pytest.raises(host.DeviceOutOfMemory, match="65376 of 65536 are free"):
        tiny.empty(65376 - 31, np.uint8)
    for buffer in (tiny.empty(65376 - 32, np.uint8), first, second, pinned):
        buffer.free()
    assert tiny.free_bytes == 65536


def test_a_dropped_buffer_lasts_until_its_work_is_over(tiny):
    stream, z = tiny.create_stream(), tiny.empty(8, np.float32)
    for _ in range(5):
        on(stream, lambda x, z: move(x, z), tiny.to_device(ONES), z)
        stream.memset(tiny.empty(40_000, np.uint8), 0)
    assert z.numpy().tolist() == [1] * 8


def test_stream_ids_are_reused_up_to_the_limit(strict):
    streams = [strict.create_stream() for _ in range(1983)]
    with pytest.raises(host.Exhausted, match="1984"):
        strict.create_stream()
    launch = on(streams[6], lambda: None)
    streams[6].destroy()
    assert launch.run.done and strict.create_stream().id == 7


def test_a_pinned_buffer_acts_as_an_array(strict):
    pinned, array = strict.pinned((3, 4), np.int32), np.zeros((3, 4), np.int32)
    for target in (pinned, array):
        target[...] = 2
        target[1][2:] = [5, 6]
        target[:, 0] = [7, 8, 9]
        target += 1
    assert np.array_equal(pinned, array) and pinned[1, 3] == 7 and (pinned * 2)[2, 0] == 20
    with pytest.raises(ValueError, match="read-only"):
        pinned[:, 1][0] = 1


def test_unwritten_bytes_are_followed_to_the_host(device):
    x, z = device.empty(16, np.float32), device.empty(16, np.float32)
    device.copy(x, ONES)
    device.copy(z, x)
    z[:8].numpy()
    assert kinds(device) == []
    assert np.isnan(z.numpy()[8:]).all()
    assert kinds(device) == ["unwritten-output"] and "[32, 64)" in device.findings[0].message


def destroyed(thing):
    thing.destroy()
    return thing


def freed(buffer):
    buffer.free()
    return buffer


@pytest.mark.parametrize(
    ("call", "text"),
    [
        (lambda d, s, x: d.empty(0, np.float32), "at least 1, not 0"),
        (lambda d, s, x: d.pinned((-2, -2), np.float32), "at least 1, not -2"),
        (lambda d, s, x: d.empty(2, object), "holds numbers"),
        (lambda d, s, x: s.copy(x, np.ones(9, np.float32)), "36 bytes, and the destination room for 32"),
        (lambda d, s, x: s.copy(x, np.ones(2)), "will not convert float64"),
        (lambda d, s, x: s.copy(np.ones(16, np.float32)[::2], x), "contiguous"),
        (lambda d, s, x: s.copy(d.pinned(8, np.float32), ONES), "host memory to host memory"),
        (lambda d, s, x: s.copy(host.Device().empty(8, np.float32), x), "another device"),
        (lambda d, s, x: s.copy(freed(d.empty(8, np.float32)), x), "was freed at test_streams"),
        (lambda d, s, x: s.memset(x, 256), "from 0 to 255"),
        (lambda d, s, x: freed(d.empty(8, np.float32)).free(), "already freed at test_streams"),
        (lambda d, s, x: x[2:].free(), "whole buffer"),
        (lambda d, s, x: x[::2], "step must be 1"),
        (lambda d, s, x: x[:3].view(np.int64), "cannot be viewed"),
        (lambda d, s, x: destroyed(s).memset(x, 0), "stream was destroyed at test_streams"),
        (lambda d, s, x: destroyed(s).destroy(), "stream was destroyed"),
        (lambda d, s, x: on(destroyed(s), move, x, x), "stream was destroyed"),
        (lambda d, s, x: on(s, move, x, d.pinned(8, np.float32)), "argument z is in host memory"),
        (lambda d, s, x: d.default_stream.destroy(), "default stream"),
        (lambda d, s, x: s.wait(destroyed(d.create_event())), "event was destroyed"),
        (lambda d, s, x: after(host.Device().default_stream, s), "another device"),
        (lambda d, s, x: s.reset(d.create_event()), "resettable"),
        (lambda d, s, x: d.create_event().elapsed_ms(d.create_event()), "not been recorded"),
        (lambda d, s, x: s.synchronize(-1), "at least 0"),
    ],
)
def test_bad_input_enqueues_nothing(strict, call, text):
    with pytest.raises(host.UsageError, match=text) as error:
        call(strict, strict.create_stream(), strict.empty(8, np.float32))
    assert str(error.value).startswith(("test_streams.py:", "host_support.py:"))
    strict.synchronize()
    assert not strict.transfers and not strict.launches


def test_a_launch_describes_buffers_by_shape_and_bare_pointers_by_their_allocation(strict):
    x, other = strict.empty((3, 8), np.float16), strict.empty(100, np.float32)
    pointer = Argument("y", other.allocation, other.address + 32, other.address + 400)
    launch = host.Launch(strict.default_stream, "k", lambda block: None, 1, arguments={"x": x[1:]}, pointers=[pointer])
    assert launch.argument_shapes() == {"x": ((2, 8), "float16"), "y": ((400,), "bytes")}


def test_buffers_streams_and_events_name_their_device(strict):
    stream = strict.create_stream()
    owned = [stream, strict.create_event(), strict.empty(8, np.int8)[2:], strict.pinned(8, np.int8)]
    assert all(each.device is strict for each in owned) and strict.streams == [strict.default_stream, stream]
    stream.destroy()
    assert strict.streams == [strict.default_stream]
