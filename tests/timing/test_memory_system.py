"""L2, HBM and bursts, as a kernel meets them. Expected figures are worked out from sizes and the chip's rates."""

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ascemu.lang as asc
from ascemu import host
from ascemu.emulator.hardware.architecture import GM
from ascemu.emulator.hardware.chip import load_chip
from ascemu.emulator.isa.instruction import READ, rows
from ascemu.emulator.timing.footprints import footprint
from ascemu.emulator.timing.l2 import L2
from support import fence, launch, ub

MIB = 1 << 20
TILE = 1 << 16
CHIP = attrs.evolve(load_chip(), l2_bytes=6 * MIB)


@pytest.fixture
def device():
    with host.Device(CHIP, timing_only=True, checks=False) as device:
        yield device


def sweep(buffer, *, store=False, bypass=False, blocks=1):
    """Loads or stores a whole buffer, a share on each block."""

    def kernel(x):
        if bypass:
            x.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
        t, share = ub(asc.uint8, TILE), buffer.nbytes // blocks
        for offset in range(0, share, TILE):
            place = x[asc.get_block_idx() * share + offset :]
            asc.data_copy(*((place, t) if store else (t, place)), TILE)

    return launch(kernel, buffer, device=buffer.device, blocks=blocks)


def crossed(buffer, **options):
    return sweep(buffer, **options).trace.hbm_bytes


def test_l2_lasts_between_launches(device):
    x = device.empty(4 * MIB, np.uint8)
    cold, warm = sweep(x), sweep(x)
    assert (cold.trace.hbm_bytes, warm.trace.hbm_bytes) == (4 * MIB, 0)
    assert warm.cycles < cold.cycles / 2


@pytest.mark.parametrize(("size", "again"), [(6, 0), (7, 7)])
def test_only_what_fits_stays(device, size, again):
    x = device.empty(size * MIB, np.uint8)
    assert [crossed(x), crossed(x)] == [size * MIB, again * MIB]


def test_a_bypass_neither_fills_nor_evicts(device):
    kept, streamed = device.empty(4 * MIB, np.uint8), device.empty(4 * MIB, np.uint8)
    traffic = [crossed(kept), crossed(streamed, bypass=True), crossed(kept), crossed(streamed)]
    assert traffic == [4 * MIB, 4 * MIB, 0, 4 * MIB]


def test_a_store_completes_in_l2_and_goes_to_hbm_once_later(device):
    z, other = device.empty(2 * MIB, np.uint8), device.empty(8 * MIB, np.uint8)
    assert [crossed(z, store=True), crossed(z), crossed(other), crossed(other)] == [0, 0, 10 * MIB, 8 * MIB]
    assert crossed(z, store=True, bypass=True) == 2 * MIB


def test_the_host_takes_what_it_overwrites_out_of_l2(device):
    x = device.empty(2 * MIB, np.uint8)
    sweep(x)
    x.numpy()
    assert crossed(x) == 0
    device.copy(x[1024:], np.zeros(4096, np.uint8))
    assert crossed(x) == 4096
    device.memset(x, 1)
    assert crossed(x) == 2 * MIB


def test_freed_memory_is_not_written_back(device):
    z, other = device.empty(2 * MIB, np.uint8), device.empty(8 * MIB, np.uint8)
    sweep(z, store=True)
    z.free()
    assert crossed(other) == 8 * MIB


def test_cores_share_the_bandwidth_of_hbm_and_of_l2():
    with host.Device(timing_only=True, checks=False) as device:
        x = device.empty(48 * MIB, np.uint8)
        rates = [x.nbytes / sweep(x, blocks=48).cycles * device.chip.mhz / 1000 for _ in range(2)]
    assert rates == pytest.approx([device.chip.hbm_gb_per_s, device.chip.l2_gb_per_s], rel=0.03)


def tiles(device, width, *, skew=0, blocks=1, shared=False):
    """Reads 64 rows of 4096 bytes on each block, past L2, in tiles of `width`. Returns the cycles and those lost."""

    def kernel(x):
        x.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
        first = skew + (0 if shared else asc.get_block_idx() * 64 * 8192)
        for column in range(0, 4096, width):
            shape = asc.DataCopyExtParams(64, width, 8192 - width)
            asc.data_copy_pad(
                ub(asc.uint8, 64 * width), x[first + column :], shape, asc.DataCopyPadExtParams(asc.uint8)
            )
        fence()

    result = launch(kernel, device.empty(blocks * 64 * 8192, np.uint8), device=device, blocks=blocks)
    return result.cycles, int(result.trace.blocks[0].rows["extra"].sum())


@pytest.mark.parametrize("layout", [{"width": 128}, {"width": 512, "skew": 32}])
def test_a_short_or_unaligned_burst_loses_the_time_that_it_is_said_to(device, layout):
    (good, none), (bad, lost) = tiles(device, 512), tiles(device, **layout)
    assert none == 0 and bad > 1.3 * good and lost == pytest.approx(bad - good, rel=0.25)


def test_cores_queue_on_one_line(device):
    """On the card 24 cores lose a quarter. So few that their turns fit in one's own time lose nothing."""
    assert tiles(device, 128, blocks=48, shared=True)[0] > 1.2 * tiles(device, 128, blocks=48)[0]
    assert tiles(device, 128, blocks=8, shared=True)[0] == tiles(device, 128, blocks=8)[0]


@given(st.integers(1, 40), st.integers(1, 3000), st.integers(0, 70000), st.integers(0, 511))
def test_a_footprint_has_the_lines_of_its_bytes(count, length, gap, skew):
    starts = [skew + row * (length + gap) for row in range(count)]
    expected = {byte // 512 for start in starts for byte in range(start, start + length)}
    pieces = footprint(rows(READ, GM, count, length, length + gap), skew).pieces
    found = [first + bit for first, lines, _ in pieces for bit in range(lines.bit_length()) if lines >> bit & 1]
    assert (found, sum(piece[2] for piece in pieces)) == (sorted(expected), len(expected))


@given(st.lists(st.tuples(st.integers(0, 8), st.booleans()), max_size=60))
def test_l2_agrees_with_a_list_of_tiles(accesses):
    """Tiles of 64 lines that do not overlap, some across the edge of a page, in a cache that holds four."""
    l2, held, dirty, written_back = L2(256, 10**9), [], set(), 0
    for tile, writes in accesses:
        assert l2.touch(1000 + 256 * tile, (1 << 64) - 1, 64, writes) == 64 * (tile not in held)
        held += [tile] * (tile not in held)
        dirty |= {tile} if writes else set()
        if len(held) > 4 and (oldest := held.pop(0)) in dirty:
            dirty.remove(oldest)
            written_back += 64
        assert (l2.used, l2.owed) == (64 * len(held), written_back)
