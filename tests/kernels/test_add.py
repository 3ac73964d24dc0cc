import ml_dtypes
import numpy as np
import pytest

from ascemu import host
from ascemu.kernels.add import add, launch_add, launch_classic_add
from support import kinds

every_core_count = pytest.mark.parametrize("cores", [1, 7, 40, 48])


def operands(n, dtype=np.float32):
    rng, dtype = np.random.default_rng(n), np.dtype(dtype)
    if dtype.kind in "iu":
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, (2, n), dtype, endpoint=True)
    return rng.normal(size=(2, n)).astype(dtype)


@every_core_count
def test_every_length_to_300_is_exact_and_silent(device, cores):
    for n in range(301):
        x, y = operands(n)
        assert np.array_equal(add(x, y, cores=cores), x + y), n
    assert device.findings == []
    assert [launch.block_dim for launch in device.launches] == [max(1, min(n // 8, cores)) for n in range(1, 301)]


@every_core_count
@pytest.mark.parametrize("n", [65_537, 1_000_003])
def test_large_primes(device, cores, n):
    x, y = operands(n)
    assert np.array_equal(add(x, y, cores=cores), x + y)
    assert device.findings == [] and device.launches[0].block_dim == cores


@pytest.mark.parametrize("dtype", [*"bBhHiIlLef", ml_dtypes.bfloat16])
def test_every_type_with_and_without_automatic_sync(dtype):
    for n, auto_sync in ((1, True), (1009 if np.dtype(dtype).itemsize == 8 else 200_003, False)):
        with host.Device(auto_sync=auto_sync) as device:
            x, y = operands(n, dtype)
            assert np.array_equal(add(x, y, cores=2), x + y)
        assert device.findings == []


def test_more_launches_than_the_ring_has_blocks_on_two_streams(device):
    streams, (x, y) = [device.create_stream(), device.create_stream()], operands(70 * 9)
    buffers = [device.to_device(x), device.to_device(y), device.empty(x.size, x.dtype)]
    for part in range(70):
        launch_add(*(buffer[9 * part : 9 * part + 9] for buffer in buffers), streams[part % 3 == 0])
    assert launch_add(*(buffer[:0] for buffer in buffers)) is None
    assert np.array_equal(buffers[2].numpy(), x + y) and device.findings == []


def test_a_race_names_the_callers_line(device):
    x = device.to_device(np.ones(8, np.float32))
    launch_add(x, x, x, device.create_stream())
    device.memset(x, 0)
    device.synchronize()
    [finding] = device.findings
    assert "launch_add(x, x, x, device.create_stream())" in [site.text for site in finding.sites]


@pytest.mark.parametrize(
    ("x", "y", "cores", "text"),
    [
        (np.ones(2, "f"), np.ones(3, "f"), 1, "one shape"),
        (np.ones(2, "f"), np.ones(2, "e"), 1, "one type"),
        (np.ones(2), np.ones(2), 1, "cannot add float64"),
        (np.ones(0, "f"), np.ones(0, "f"), 49, "from 1 to 48"),
    ],
)
def test_bad_input(device, x, y, cores, text):
    with pytest.raises(host.UsageError, match=text):
        add(x, y, cores=cores)


@pytest.mark.parametrize(("n", "block_dim", "written"), [(2048, 8, 2048), (1000, 1, 896), (16385, 8, 16384)])
def test_the_classic_add_is_right_only_for_multiples_of_128_per_block(device, n, block_dim, written):
    x, y = operands(n)
    z = device.empty(n, np.float32)
    launch_classic_add(block_dim, None, device.to_device(x), device.to_device(y), z)
    assert np.count_nonzero(z.numpy() == x + y) == written
    assert ("unwritten-output" in kinds(device)) == (written < n)
