import numpy as np
import pytest
from host_support import move, on, only, stall

from ascemu import host
from support import findings, kinds

pools = pytest.mark.parametrize("kind", [host.HostTilingPool, host.DeviceTilingPool])


def test_defaults(strict):
    context = host.TilingContext(strict)
    sizes = [(p.block_count, p.block_bytes, p.total_bytes) for p in (context.host_pool, context.device_pool)]
    assert sizes == [(128, 3 << 20, 384 << 20), (32, 3 << 20, 96 << 20)]
    assert context.setup(host.cal_tiling_data(8, 1)).nbytes == 512


@pools
def test_the_ring_and_its_life(tiny, kind):
    pool = kind(tiny, 3, 1024)
    with pytest.raises(host.UsageError, match="call init"):
        pool.get()
    pool.init()
    room, addresses = tiny.free_bytes, [pool.get().address for _ in range(4)]
    assert [address - addresses[0] for address in addresses] == [0, 1024, 2048, 0] and pool.index == 1
    with pytest.raises(host.UsageError, match="whole buffer"):
        pool.get().free()
    pool.init()
    assert (pool.index, pool.initialized, tiny.free_bytes) == (0, True, room)
    pool.destroy()
    pool.destroy()
    assert (pool.initialized, tiny.free_bytes) == (False, 65536)


@pools
@pytest.mark.parametrize("sizes", [(0, 512), (4, 0), (-1, 512)])
def test_bad_sizes(strict, kind, sizes):
    with pytest.raises(host.UsageError, match="at least 1"):
        kind(strict, *sizes)


@pytest.mark.parametrize(
    ("kind", "error"), [(host.HostTilingPool, host.HostOutOfMemory), (host.DeviceTilingPool, host.DeviceOutOfMemory)]
)
def test_out_of_memory(tiny, kind, error):
    pool = kind(tiny, 1024, 1 << 30)
    with pytest.raises(error):
        pool.init()
    assert (pool.initialized, tiny.free_bytes) == (False, 65536)


def test_the_callers_own_memory(strict):
    memory, returned = strict.empty(512, np.float32), []
    pool = host.DeviceTilingPool(strict, 2, 512, allocate=lambda _: memory, free=returned.append)
    pool.init()
    assert pool.get().address == memory.address
    pool.destroy()
    assert returned == [memory]
    with pytest.raises(host.DeviceOutOfMemory):
        host.DeviceTilingPool(strict, allocate=lambda _: None, free=returned.append).init()


@pytest.mark.parametrize("options", [{"host_blocks": 127}, {"device_blocks": 1025}, {"block_bytes": 100}])
def test_a_contexts_limits(strict, options):
    with pytest.raises(host.UsageError, match=next(iter(options))):
        host.TilingContext(strict, **options)


def test_a_tiling_must_fit(strict):
    context = host.TilingContext(strict, block_bytes=512)
    for data in (b"", bytes(513)):
        with pytest.raises(host.UsageError, match="from 1 to 512 bytes"):
            context.setup(data)
    assert context.host_pool.index == 0


def run(device, launches, **options):
    """Launch i copies its tiling, which is i, to row i. Returns what each saw."""
    stream, seen = device.create_stream(), device.empty((launches, 8), np.int32)
    context = host.TilingContext(device, block_bytes=512, **options)
    for _ in range(60):
        stream.memset(seen, 0)  # 300 us in all, with the link to the host left free
    for number in range(launches):
        block = context.setup(np.full(8, number, np.int32))  # setup
        tiling = context.upload(block, stream)  # upload
        on(stream, move, tiling.view(np.int32), seen[number])  # launch
    return seen.numpy()[:, 0].tolist()


def test_the_ring_is_overwritten_at_launch_33(device):
    assert run(device, 33, copy_stream=device.create_stream()) == [32, *range(1, 33)]
    finding, lines = only(device)
    assert (finding.kind, finding.count, lines) == ("stream-race", 1, {"upload", "launch", "move's load"})
    assert "block 0 of a ring of 32" in finding.message


@pytest.mark.parametrize(
    ("launches", "copy_stream", "guarded"), [(32, True, False), (33, True, True), (33, False, False)]
)
def test_the_ring_is_safe_when_short_guarded_or_on_one_stream(device, launches, copy_stream, guarded):
    options = {"copy_stream": device.create_stream() if copy_stream else None, "guarded": guarded}
    assert run(device, launches, **options) == list(range(launches))
    assert findings(device) == []


@pytest.mark.parametrize("guarded", [False, True])
def test_a_pinned_host_ring_runs_ahead_of_its_copies(device, guarded):
    assert run(device, 129, pinned=True, guarded=guarded)[0] == (0 if guarded else 128)
    assert kinds(device) == ([] if guarded else ["stream-race"])


@pytest.mark.parametrize(("between", "expected"), [(127, []), (128, ["use-after-free"])])
def test_setups_between_a_setup_and_its_upload(device, between, expected):
    context = host.TilingContext(device, block_bytes=512)
    block = context.setup(b"\1")
    for _ in range(between):
        context.setup(b"\2")
    assert context.upload(block, device.default_stream).numpy()[0] == 1 + len(expected)
    assert kinds(device) == expected


@pytest.mark.parametrize("guarded", [False, True])
def test_destroying_a_pool_under_a_copy(device, guarded):
    pool, stream = host.DeviceTilingPool(device, 2, 512, guarded=guarded), device.create_stream()
    pool.init()
    stall(stream)
    stream.memset(pool.get(), 0)
    pool.destroy()
    device.synchronize()
    assert kinds(device) == ([] if guarded else ["use-after-free"])
