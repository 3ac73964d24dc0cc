"""Work that could grow faster than the job: it is counted here, and its short cuts are held to the long way."""

import os
from collections import Counter

import numpy as np
import pytest

import ascemu.lang as asc
import programs
from ascemu import host
from ascemu.emulator.checks import gm_races
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.memory import arena, cells
from ascemu.emulator.state import ledger
from ascemu.lang.calling.origin import here
from support import E, fence, findings, kinds, launch, ub


def calls_of(monkeypatch, owner, name):
    calls, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: calls.append(None) or function(*arguments))
    return calls


def outcome(blocks, auto_sync):
    result, gm = programs.run(blocks, auto_sync=auto_sync)
    found = Counter({(f.kind, f.severity, *(site.line for site in f.sites)): f.count for f in findings(result)})
    return found, gm.tobytes(), [block.rows.tobytes() for block in result.trace]


@pytest.mark.parametrize("crowd", [0, 1])
def test_crowded_cells_give_the_findings_of_listed_ones(monkeypatch, crowd):
    cases = [(programs.random_programs(seed, max_blocks=1, length=20), seed % 2) for seed in range(40)]
    expected = [outcome(*case) for case in cases]
    monkeypatch.setattr(cells, "CROWD", crowd)
    assert [outcome(*case) for case in cases] == expected
    assert {"race", "uninitialized"} <= {key[0] for found, _, _ in expected for key in found}


@pytest.mark.parametrize("thick", [0, 1])
def test_thick_cells_of_gm_give_the_findings_of_thin_ones(monkeypatch, thick):
    cases = [programs.random_programs(seed, length=12, meetings=seed % 2, early_waits=False) for seed in range(30)]
    expected = [outcome(blocks, False) for blocks in cases]
    monkeypatch.setattr(gm_races, "THICK", thick)
    assert [outcome(blocks, False) for blocks in cases] == expected
    assert "cross-core-race" in {key[0] for found, _, _ in expected for key in found}


@pytest.mark.parametrize(
    "step",
    [
        lambda tile, i: asc.adds(tile[8 * i], tile[8 * i], 1.0, 8192),
        lambda tile, i: asc.adds(tile, tile, 1.0, 1000 + i),
        lambda tile, i: asc.adds(tile[8 * i], tile[8 * i], 1.0, 32, 128, asc.UnaryRepeatParams()),
    ],
)
def test_cells_do_not_list_ever_more_of_each_other(step):
    links = []

    def body(steps):
        tile = ub(asc.float32, 16384)
        asc.duplicate(tile, 0.0, 16384)
        for i in range(steps):
            step(tile, i)
        links.append(sum(len(cell.listed) for memory in memories() for cell in memory.cells.values()))

    def memories():
        return here()[0].core.memories.values()

    assert kinds(launch(lambda: body(50))) == kinds(launch(lambda: body(500))) == []
    assert 0 < links[1] <= 10 * links[0]


@pytest.mark.parametrize(("waits", "expected"), [(True, []), (False, ["race"])])
def test_a_store_waits_for_the_last_of_many_windows(waits, expected):
    def body(z):
        tile = ub(asc.float32, 2048)
        asc.duplicate(tile, 0.0, 2048)
        for i in range(100):
            if i == 99:
                fence(E.V_MTE3)
            asc.adds(tile[8 * i], tile[8 * i], 1.0, 1024)
        if waits:
            fence(E.V_MTE3)
        asc.data_copy(z, tile[800], 8)

    z = np.zeros(8, np.float32)
    assert kinds(launch(body, z)) == expected
    assert (z == 100).all()


@pytest.mark.parametrize("atomic", [True, False])
def test_overlapping_stores_are_not_compared_in_pairs(monkeypatch, atomic):
    def body(z):
        tile = ub(asc.float32, 512)
        asc.duplicate(tile, 1.0, 512)
        if atomic:
            asc.set_atomic_add(asc.float32)
        for i in range(steps):
            fence()
            asc.data_copy(z[i], tile, 512)
        asc.set_atomic_none()

    pairs, conflicts = [], gm_races._conflicts

    def counting(*arguments):
        meets, is_thick = conflicts(*arguments)
        pairs.append(sum(map(len, meets.values())))
        return meets, is_thick

    monkeypatch.setattr(gm_races, "_conflicts", counting)
    harmless = calls_of(monkeypatch, gm_races, "_harmless")
    judged = calls_of(monkeypatch, gm_races, "_judge")
    steps, z = 400, np.zeros(911, np.float32)
    assert kinds(launch(body, z)) == []
    np.testing.assert_array_equal(z, np.convolve(np.ones(400), np.ones(512)) if atomic else 1)
    assert max(*pairs, len(judged), len(harmless)) < 2 * gm_races.THICK * steps


@pytest.mark.parametrize(("blocks", "expected"), [(1, []), (2, ["cross-core-race"])])
def test_a_load_among_many_windows_races_only_with_another_block(blocks, expected):
    def body(z):
        tile = ub(asc.float32, 64)
        for i in range(60):
            asc.data_copy(tile, z[60 * asc.get_block_idx() + i], 64)
            fence()
            asc.data_copy(z[60 * asc.get_block_idx() + i], tile, 64)
            fence()

    assert kinds(launch(body, np.arange(200, dtype=np.float32), blocks=blocks), ["error"]) == expected


def test_many_findings_read_each_instruction_once(monkeypatch):
    def body(x):
        tile, block = ub(asc.float32, 64), here()[0]
        for line in range(1, 101):
            for _ in range(2):
                block.site = sites.site_of("lines", line)
                fence(E.MTE3_V)
                asc.data_copy(tile, x, 64)

    read = calls_of(monkeypatch, ledger.Ledger, "_add")
    result = launch(body, np.ones(64, np.float32))
    races = findings(result)
    assert [[access.iteration for access in race.accesses] for race in races] == [[0, 1], [1, 0]] * 99 + [[0, 1]]
    assert len(read) == len(result.trace) == 600


def committed(device):
    return os.fstat(device.machine.arena._fd).st_blocks * 512


linux = pytest.mark.skipif(not hasattr(os, "memfd_create"), reason="needs a file in memory")
BIG = 2 * arena.SHEET_BYTES + 100


@linux
@pytest.mark.parametrize(("fresh_memory", "byte"), [("poison", 255), ("zero", 0)])
def test_fresh_gm_takes_no_memory_and_still_holds_its_byte(fresh_memory, byte):
    with host.Device(fresh_memory=fresh_memory) as device:
        first, second = device.empty(BIG, np.uint8), device.empty(BIG, np.uint8)
        assert committed(device) < arena.SHEET_BYTES
        first.raw[5] = 7
        assert first.raw[5] == 7 and (np.delete(first.raw, 5) == byte).all() and (second.raw == byte).all()


@linux
def test_a_process_that_maps_the_arena_sees_poison_and_what_was_stored():
    with host.Device() as device:
        kept, freed = device.empty(BIG, np.uint8), device.empty(BIG, np.uint8)
        kept.raw[-1] = 7
        freed.free()
        fd = device.machine.arena.fd
        later = device.empty(BIG, np.uint8)
        assert os.pread(fd, BIG, kept.address) == b"\xff" * (BIG - 1) + b"\7"
        assert os.pread(fd, BIG, later.address) == b"\xff" * BIG
        assert not any(os.pread(fd, 4096, freed.address))
        os.pwrite(fd, b"\5", kept.address)
        assert kept.raw[0] == 5
