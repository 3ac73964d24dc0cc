import itertools

import numpy as np
import pytest

import ascemu.lang as asc
from ascemu import host
from ascemu.emulator.checks import loops
from support import E, fence, findings, kinds, launch, marks, only, ub


def stream(x, tiles):
    a = ub(asc.float32, 8)
    for tile in tiles:
        asc.data_copy(a, x[8 * tile], 8)
        fence(E.MTE2_V)
        asc.adds(a, a, 1, 8)
        fence(E.V_MTE2)


@pytest.mark.parametrize("advances", [True, False])
def test_a_loop_that_gets_nowhere_is_stopped(advances, monkeypatch):
    monkeypatch.setattr(loops, "STAGNANT_INSTRUCTIONS", 2000)
    result = launch(lambda x: stream(x, range(1000) if advances else itertools.cycle(range(3))), np.ones(8000, "f4"))
    assert kinds(result) == ([] if advances else ["deadlock"])


def test_a_loop_that_runs_off_its_buffer_is_stopped(monkeypatch):
    monkeypatch.setattr(loops, "STRAY_ACCESSES", 50)
    result = launch(lambda x: stream(x, itertools.count()), np.ones(80, "f4"))
    assert "endless loop: it has made 50 accesses" in findings(result)[-1].message


def test_polling_outlasts_any_amount_of_work_by_the_signaller(monkeypatch):
    monkeypatch.setattr(loops, "FUTILE_READS", 500)

    def kernel(x, flag):
        if asc.get_block_idx():
            stream(x, range(1000))
            fence()
            asc.write_gm_by_pass_dcache(flag.get_phy_addr(), 1)
        while not asc.read_gm_by_pass_dcache(flag.get_phy_addr()):
            pass

    assert kinds(launch(kernel, np.ones(8000, "f4"), np.zeros(1, "i4"), blocks=2)) == []


def test_a_trace_past_its_limit_keeps_its_totals_and_its_checks():
    def kernel(x):
        stream(x, range(500))
        asc.data_copy(x[8 * asc.get_block_idx() + 4000], ub(asc.float32, 8), 8)  # late

    whole, limited = host.Device(collect=True), host.Device(collect=True)
    limited.machine.trace_limit = 1000
    full, cut = (launch(kernel, np.ones(4016, "f4"), blocks=2, device=device) for device in (whole, limited))
    assert len(full.trace) == 2 * 3001 and len(cut.trace) < 2000 and only(cut, "trace-limit").severity == "note"
    assert sum(block.dropped for block in cut.trace) == len(full.trace) - len(cut.trace)
    assert (cut.cycles, cut.pipes_us) == (full.cycles, full.pipes_us)
    assert {marks(finding)[1] for finding in findings(cut)} == {"late"}


@pytest.mark.parametrize(("accesses", "expected"), [(8000, []), (30000, ["deadlock"])])
def test_scalar_loops_are_given_longer(accesses, expected, monkeypatch):
    monkeypatch.setattr(loops, "STAGNANT_INSTRUCTIONS", 2000)

    def kernel():
        tile = ub(asc.int32, 8)
        for index in range(accesses):
            tile.set_value(index % 8, index)

    assert kinds(launch(kernel)) == expected
