"""Bank conflicts, from addresses and strides. A group is (address / 32) mod 16, and a bank a group within 64 KiB."""

import pytest

import ascemu.lang as asc
from ascemu import host
from support import launch

REPEATS = 8


def lost(body):
    (block,) = launch(body, device=host.Device(checks=False, timing_only=True)).trace
    return int(block.rows["extra"].sum())


def at(address, dtype=asc.float32):
    return asc.LocalTensor(dtype, asc.TPosition.VECCALC, address, 16384)


@pytest.mark.parametrize(
    ("src1", "mask", "dst_stride", "src_stride", "cycles"),
    [
        (0x10100, 64, 1, 1, 1),  # the sources are half a row of groups apart
        (0x10000, 64, 1, 1, 2),  # in the same groups
        (0, 64, 1, 1, 1),  # one tensor twice
        (0x10100, 64, 16, 1, 8),  # all writes in one group
        (0x10100, 64, 8, 1, 4),
        (0x10100, 64, 17, 1, 1),
        (0x10100, 16, 16, 1, 2),  # the mask leaves two blocks
        (0x10100, 64, 1, 16, 8),  # all of one source's reads in one group
        (0x10100, 64, 1, 0, 1),  # one block, broadcast
    ],
)
def test_a_repeat_takes_as_long_as_its_fullest_group(src1, mask, dst_stride, src_stride, cycles):
    strides = asc.BinaryRepeatParams(dst_stride, src_stride, 1, 8 * dst_stride, 8, 8)
    assert lost(lambda: asc.add(at(0x20000), at(0), at(src1), mask, REPEATS, strides)) == (cycles - 1) * REPEATS


@pytest.mark.parametrize(("dst", "clashes"), [(0x4020, True), (0x4000, False), (0x14020, False)])
def test_a_write_clashes_with_the_next_repeats_read_of_its_bank(dst, clashes):
    assert (lost(lambda: asc.abs(at(dst), at(0), 64 * REPEATS)) > 0) == clashes


def test_a_slow_operation_hides_a_conflict():
    assert lost(lambda: asc.div(at(0x20000), at(0), at(0x10000), 64 * REPEATS)) == 0


def test_a_narrow_source_has_fewer_blocks():
    strides = asc.UnaryRepeatParams(1, 16, 8, 64)
    source = lambda: at(0, asc.float16)  # noqa: E731
    assert lost(lambda: asc.cast(at(0x20000), source(), asc.RoundMode.CAST_NONE, 64, REPEATS, strides)) == 3 * REPEATS
