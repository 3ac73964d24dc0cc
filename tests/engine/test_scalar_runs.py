"""Long runs of scalar accesses in Python kernels: summarised, and otherwise as if each were checked by itself."""

import numpy as np
import pytest

import ascemu.lang as asc
from ascemu.emulator.scalar import runs as scalar_runs
from support import E, fence, findings, kinds, launch, ub


def transposing(x, y):
    tile = ub(asc.int32, 256)
    for i in range(128 * 128):
        tile.set_value(i % 256, x.get_value(i % 128 * 128 + i // 128))
        y.set_value(i, tile[i % 256 // 8 * 8].get_value(i % 8))


def test_a_run_is_a_few_rows_with_the_values_and_time_of_all_its_accesses(monkeypatch):
    x, launches = np.arange(128 * 128, dtype=np.int32), []
    for first in (scalar_runs.FIRST_ACCESSES, 1 << 62):
        monkeypatch.setattr(scalar_runs, "FIRST_ACCESSES", first)
        y = np.zeros_like(x)
        launches.append(launch(transposing, x, y))
        np.testing.assert_array_equal(y, x.reshape(128, 128).T.ravel())
    summarised, whole = launches
    assert (summarised.cycles, kinds(summarised)) == (whole.cycles, [])
    assert len(summarised.trace) < 200 and len(whole.trace) == 4 * x.size
    assert summarised.trace.blocks[0].column("accesses").sum() == 4 * x.size


@pytest.mark.parametrize("is_ordered", [False, True])
def test_a_runs_stores_race_with_a_later_copy(is_ordered):
    def kernel(y):
        tile = ub(asc.int32, 512)
        for i in range(512):
            tile.set_value(i, i)
        if is_ordered:
            fence(E.S_MTE3)
        asc.data_copy(y, tile[256], 256)

    assert kinds(launch(kernel, np.zeros(256, np.int32), auto_sync=False)) == ([] if is_ordered else ["race"])


@pytest.mark.parametrize("count", [256, 257])
def test_a_run_stops_at_the_first_bytes_in_flight_and_knows_its_iteration(count):
    def kernel(x):
        tile = ub(asc.int32, 512)
        asc.data_copy(tile[256], x, 256)
        for i in range(count):
            tile.set_value(i, i)

    found = findings(launch(kernel, np.zeros(256, np.int32), auto_sync=False))
    assert [race.accesses[1].iteration for race in found] == [256] * (count > 256)


@pytest.mark.parametrize("apart", [16000, 16384])
def test_lines_that_runs_wrote_back_are_checked_between_blocks(apart):
    def kernel(y):
        for i in range(16384):
            y.set_value(apart * asc.get_block_idx() + i, asc.get_block_idx())

    found = kinds(launch(kernel, np.full(32768, 9, np.int32), blocks=2))
    assert found == (["cache-line", "cross-core-race"] if apart < 16384 else [])
