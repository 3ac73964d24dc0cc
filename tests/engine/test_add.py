"""The two Add kernels, end to end."""

import numpy as np
import pytest

from ascemu import host
from ascemu.emulator.memory import intervals
from ascemu.kernels.add import launch_classic_add, tiled_add_kernel
from support import kinds


def buffers(device, n, dtype):
    sample = (100 * np.random.default_rng(0).standard_normal((2, min(n, 100_003)))).astype(dtype)
    x, y = np.resize(sample[0], n), np.resize(sample[1], n)
    return np.resize(sample[0] + sample[1], n), (device.to_device(x), device.to_device(y), device.empty(n, dtype))


def test_the_classic_add_is_exact(device):
    expected, arguments = buffers(device, 8 * 2048, np.float32)
    launch_classic_add(8, None, *arguments)
    assert arguments[2].numpy().tobytes() == expected.tobytes() and device.findings == []


def test_the_classic_add_drops_what_the_hardware_drops(device):
    expected, arguments = buffers(device, 1000, np.float32)
    launch_classic_add(1, None, *arguments)
    z, index = arguments[2].numpy(), np.arange(1000)
    written = (index < 16 * 62) & (index % 62 < 56)
    assert written.sum() == 896 and np.array_equal(z[written], expected[written]) and np.isnan(z[~written]).all()
    assert kinds(device, ["error"]) == ["truncated-copy", "unwritten-output"]


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int32, np.int16])
@pytest.mark.parametrize(("n", "blocks", "tile"), [(1, 1, 16), (1001, 3, 128), (5000, 100, 32)])
def test_the_tiled_add_takes_a_short_last_tile_and_more_blocks_than_cores(dtype, n, blocks, tile, device):
    expected, arguments = buffers(device, n, dtype)
    launch = tiled_add_kernel[blocks](*arguments, n, tile, 2)
    assert arguments[2].numpy().tobytes() == expected.tobytes() and device.findings == []
    assert len({block.core for block in launch.trace}) == min(blocks, 48)


def test_the_tiled_add_is_exact_at_full_size(device):
    expected, arguments = buffers(device, 8192 * 8192, np.float16)
    tiled_add_kernel[48](*arguments, expected.size, 16384, 2)
    assert np.array_equal(arguments[2].numpy().view(np.uint16), expected.view(np.uint16)) and device.findings == []


def run(buffer_num):
    with host.Device() as device:
        return tiled_add_kernel[2](*buffers(device, 1 << 17, np.float32)[1], 1 << 17, 4096, buffer_num)


def overlap(launch):
    """The cycles in which the first core both loads and computes."""
    block = launch.trace.blocks[0]
    adds = block.rows[block.column("name") == "Add"]
    loads = block.rows[(block.column("name") == "DataCopy") & (block.column("pipe") == 4)]
    return intervals.intersection(*(intervals.merged(rows["start"], rows["end"]) for rows in (adds, loads))).size


def test_two_buffers_overlap_loads_with_compute():
    single, double = run(1), run(2)
    assert overlap(single) == 0 < overlap(double) and double.cycles < single.cycles


def test_two_runs_have_the_same_trace():
    first, second = ([block.rows.tobytes() for block in run(2).trace] for _ in range(2))
    assert first == second


def test_streams_share_the_cores(device):
    def pair(blocks):
        arguments = [buffers(device, 4096 * blocks, np.float32)[1] for _ in range(2)]
        launches = [tiled_add_kernel[blocks, device.create_stream()](*a, 4096 * blocks, 64, 2) for a in arguments]
        return [launch.trace for launch in launches]

    first, second = pair(24)
    assert first.start == second.start and not {b.core for b in first} & {b.core for b in second}
    first, second = pair(48)
    assert second.start == min(block.end for block in first)
