import csv
import struct
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascemu.host import tiling


def rows(name):
    """Outputs of the vendor's own calculators."""
    return list(csv.DictReader((Path(__file__).parent / "data" / name).read_text().splitlines()))


def test_common_tiling_table():
    table = rows("common_tiling.csv")
    assert len(table) == 100
    for row in table:
        n, used = int(row["total_elements"]), int(row["used_cores"])
        offsets, counts = ([*map(int, row[name].split()), *[0] * (40 - used)] for name in ("start_offsets", "counts"))
        data = tiling.cal_tiling_data(n, int(row["vector_cores"]))
        assert data.pack() == struct.pack("<82I", n, used, *offsets, *counts), row


def test_digamma_table():
    table = rows("digamma_tmp.csv")
    assert len(table) == 96
    for row in table:
        arch, (elements, size, reuse, *expected) = row.pop("arch"), map(int, row.values())
        scratch = tiling.digamma_tmp_size((elements,), size, bool(reuse), arch)
        assert [*scratch, *tiling.digamma_tmp_factor(size, arch)] == expected, (arch, row)


def test_zero_cores_is_logged(caplog):
    tiling.cal_tiling_data(64, 1)
    assert not caplog.records
    assert tiling.cal_tiling_data(64, 0).use_core_num == 1
    assert "0 vector cores" in caplog.text


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 2**40), st.integers(1, 70), st.sampled_from([1, 2, 4, 8, 12, 64]))
def test_a_split_covers_every_element_once(n, cores, size):
    offsets, counts = tiling.split_elements(n, cores, size)
    assert [*offsets, n] == [0, *np.cumsum(counts)]
    assert len(counts) <= cores and all(offset * size % 32 == 0 for offset in offsets)
    assert (max(counts) - min(counts)) * size < 2 * np.lcm(size, 32)


def test_largest_tile():
    assert tiling.largest_tile(196608, [np.float32] * 6) == 8192
    assert tiling.largest_tile(196608, [np.float32] * 6, scratch_bytes=1) == 8184
    assert tiling.largest_tile(1000, [np.float32, np.int8]) == 192
    assert tiling.largest_tile(1000, [np.float32], multiple=64) == 192

    def scratch(length):
        return tiling.digamma_tmp_size(length, 4).max_bytes

    assert tiling.largest_tile(196608, [np.float32] * 4, scratch) == 196608 // 44 // 8 * 8


@pytest.mark.parametrize(
    ("call", "arguments", "error", "text"),
    [
        (tiling.cal_tiling_data, (100, 48), ValueError, "slots for 40 cores, not 48"),
        (tiling.cal_tiling_data, (-1, 8), ValueError, "total_elements"),
        (tiling.cal_tiling_data, (2**32, 8), ValueError, "total_elements"),
        (tiling.cal_tiling_data, (8.0, 8), TypeError, "integer"),
        (tiling.cal_tiling_data, (8, -1), ValueError, "vector_cores"),
        (tiling.split_elements, (8, 0), ValueError, "cores"),
        (tiling.digamma_tmp_size, ((4, 0), 4), ValueError, "shape"),
        (tiling.digamma_tmp_size, ((-4, -4), 4), ValueError, "shape"),
        (tiling.digamma_tmp_size, (4, 8), ValueError, "2 or 4"),
        (tiling.digamma_tmp_size, (4, 4, False, "dav-1"), ValueError, "dav-2201"),
        (tiling.digamma_tmp_size, (2**30, 4), OverflowError, "32 bits"),
        (tiling.largest_tile, (64, [np.float32] * 3), ValueError, "needs 96 bytes"),
        (tiling.largest_tile, (64, []), ValueError, "at least one"),
    ],
)
def test_bad_input(call, arguments, error, text):
    with pytest.raises(error, match=text):
        call(*arguments)
