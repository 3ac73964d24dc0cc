"""Each hazard of the host has a program that trips it and a repaired twin."""

import numpy as np
import pytest
from host_support import ONES, after, move, on, only, stall

import ascemu.lang as asc
from ascemu import host
from support import fence, findings, kinds, ub

twins = pytest.mark.parametrize("repaired", [False, True])


def judge(device, repaired, kind, *lines):
    """Checks that there is no finding, or else one with these lines. Returns its text."""
    device.synchronize()
    if repaired:
        assert findings(device) == []
        return None
    finding, comments = only(device)
    assert (finding.kind, finding.severity, comments) == (kind, "error", set(lines))
    return str(finding)


@twins
def test_tiling_rewritten_before_the_kernel_reads_it(device, repaired):
    stream, slot, z = device.create_stream(), device.to_device(ONES), device.empty(8, np.float32)
    on(stream, move, slot, z)  # launch
    if repaired:
        stream.synchronize()
    device.copy(slot, 2 * ONES)  # rewrite
    judge(device, repaired, "stream-race", "launch", "rewrite", "move's load")
    assert z.numpy()[0] == (1 if repaired else 2)


@twins
@pytest.mark.parametrize("already_ran", [False, True])
def test_memory_freed_under_a_kernel(device, repaired, already_ran):
    stream, other, x, z = device.create_stream(), device.create_stream(), device.to_device(ONES), device.empty(8, "f4")
    on(stream, move, x, z)
    if already_ran:
        stall(other)
        other.synchronize()
    if repaired:
        stream.synchronize()
    x.free()  # free
    judge(device, repaired, "use-after-free", "move's load", "free")


@twins
def test_source_of_a_pending_upload_rewritten(device, repaired):
    stream, x, source = device.create_stream(), device.empty(8, np.float32), device.pinned(8, np.float32)
    source[:] = 1
    stall(stream)
    stream.copy(x, source)  # upload
    if repaired:
        stream.synchronize()
    source[:] = 2  # refill
    judge(device, repaired, "stream-race", "upload", "refill")
    assert x.numpy()[0] == (1 if repaired else 2)


@twins
def test_block_reused_while_another_stream_reads_it(device, repaired):
    a, b, z = device.create_stream(), device.create_stream(), device.empty(8, np.float32)
    allocator = host.StreamAllocator([a, b])
    tensor = allocator.allocate(32, a)  # allocation
    a.memset(tensor.buffer(), 0)
    after(a, b)
    stall(b)
    on(b, move, tensor.buffer(np.float32), z)  # reader
    if repaired:
        host.TensorData().wander_from(tensor, b)
    del tensor  # release
    reused = allocator.allocate(32, a)  # reuse
    a.memset(reused.buffer(), 1)  # writer
    text = judge(device, repaired, "stream-race", "allocation", "release", "reuse", "reader", "writer", "move's load")
    assert repaired or ("orders only the other direction" in text and "wander_from" in text)
    assert z.numpy().any() != repaired


@twins
def test_download_read_too_early(device, repaired):
    stream, z, result = device.create_stream(), device.empty(8, np.float32), device.pinned(8, np.float32)
    on(stream, move, device.to_device(ONES), z)
    stream.copy(result, z)  # download
    if repaired:
        stream.synchronize()
    first = result[0]  # read
    text = judge(device, repaired, "stream-race", "download", "read")
    assert first == 1 if repaired else np.isnan(first) and "synchronise stream 1" in text


@twins
def test_streams_share_memory_with_no_event_although_the_values_are_right(device, repaired):
    a, b = device.create_stream(), device.create_stream()
    x, y, z = device.to_device(ONES), device.empty(8, np.float32), device.empty(8, np.float32)
    on(a, move, x, y)  # producer
    if repaired:
        after(a, b)
    stall(b)
    on(b, move, y, z)  # consumer
    judge(device, repaired, "stream-race", "producer", "consumer", "move's load", "move's store")
    assert z.numpy().tolist() == [1] * 8


def test_order_passes_through_a_third_stream_and_through_the_host(device):
    a, b, c = (device.create_stream() for _ in range(3))
    x = device.empty(8, np.float32)
    a.memset(x, 0)
    after(a, b)
    after(b, c)
    c.memset(x, 1)
    c.synchronize()
    a.memset(x, 2)
    judge(device, True, "")


@twins
def test_only_the_bytes_touched_count(device, repaired):
    def every_other_block(z):
        local = ub(asc.float32, 16)
        asc.data_copy(local, z, 16)
        fence()
        asc.data_copy(z, local, asc.DataCopyParams(2, 1, 0, 2))  # store

    z = device.to_device(np.zeros(32, np.float32))
    on(device.create_stream(), every_other_block, z)
    device.create_stream().memset(z[16:24] if repaired else z[16:25], 0)  # memset
    text = judge(device, repaired, "stream-race", "store", "memset")
    assert repaired or "[96, 100)" in text


@pytest.mark.parametrize(
    ("index", "races"),
    [((0, 0), False), ((1, 0), True), ((..., 1), True), (slice(0, 3, 2), False), ([0, 2], False), ([2, 1], True)],
)
def test_an_index_touches_only_what_it_selects(device, index, races):
    pinned = device.pinned((3, 4), np.int32)
    device.create_stream().copy(device.empty(4, np.int32), pinned[1])
    pinned[index] = 0
    device.synchronize()
    assert kinds(device) == ["stream-race"] * races


@twins
def test_streams_that_wait_on_each_other(device, repaired):
    a, b = device.create_stream(), device.create_stream()
    from_a, from_b = device.create_event(resettable=True), device.create_event(resettable=True)
    a.wait(from_b)  # a waits
    a.record(from_a)
    if repaired:
        b.record(from_b)
    b.wait(from_a)  # b waits
    if not repaired:
        b.record(from_b)
    launch = on(a, lambda: None)
    a.synchronize()  # host
    judge(device, repaired, "deadlock", "a waits", "b waits", "host")
    assert launch.run.done == repaired


@twins
def test_polling_a_wait_that_follows_a_reset(device, repaired):
    a, b, event = device.create_stream(), device.create_stream(), device.create_event(resettable=True)
    a.record(event)
    a.reset(event)
    b.wait(event)  # wait
    if repaired:
        a.record(event)
    while not b.query():  # poll
        pass
    text = judge(device, repaired, "deadlock", "wait", "poll")
    assert repaired or "never recorded" in text


def test_a_race_raises_at_synchronise_and_repeats_fold(strict):
    x, a, b = strict.empty(8, np.uint8), strict.create_stream(), strict.create_stream()
    for _ in range(3):
        for stream in (a, b):
            stream.memset(x, 0)
    with pytest.raises(host.FindingsError, match="stream-race"):
        strict.synchronize()
    assert len(strict.findings) == 1 and strict.findings[0].count > 1
