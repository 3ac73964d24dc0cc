"""The critical path, the forecast and the advice on barriers, over random programs."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from checks.test_race_oracle import as_steps

import ascemu.lang as asc
import oracle
import programs
from ascemu import host
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.hardware.architecture import PIPE_NAMES
from ascemu.host import settings
from ascemu.tools.advice import Study
from ascemu.tools.advice.barriers import safe_changes
from ascemu.tools.analysis.critical_path import FLAG, ISSUE, critical_path, stalls
from ascemu.tools.analysis.forecast import Forecast
from ascemu.tools.record import LaunchRecord
from shipped import SMALL_RUNS
from support import E, fence, launch, ub


def assert_seamless(trace):
    path = critical_path(trace)
    assert (path[0].start, path[-1].end) == (trace.start, trace.end)
    assert all(first.end == second.start for first, second in pairwise(path))
    for link in (link for link in path if link.what not in (ISSUE, FLAG)):
        row = trace.blocks[link.block].rows[link.row]
        assert row["start"] <= link.start < link.end <= row["end"]
    return path


@pytest.mark.parametrize("options", [{"max_blocks": 1}, {"max_blocks": 3, "meetings": 2, "early_waits": False}])
def test_the_critical_path_covers_the_launch_with_no_gap(options):
    runs = [programs.run(programs.random_programs(seed, **options))[0] for seed in range(50)]
    assert len([assert_seamless(run.trace) for run in runs if not run.run.failed]) > 25


def test_a_full_queue_puts_the_pipe_that_holds_up_issue_on_the_path():
    def kernel(x):
        loaded, filled = ub(asc.float32, 8, 8192)
        for _ in range(100):
            asc.duplicate(filled, 1.0, 8192)
        for _ in range(60):
            asc.data_copy(loaded, x, 8)
            asc.pipe_barrier(asc.PipeID.PIPE_MTE2)

    path = assert_seamless(launch(kernel, np.ones(8, np.float32)).trace)
    assert list(dict.fromkeys(link.what for link in path if link.what != ISSUE)) == ["Duplicate", "DataCopy"]


@pytest.mark.parametrize("slow", ["DataCopy", "Duplicate"])
def test_the_path_follows_the_slower_of_two_branches(slow):
    def kernel(x):
        loaded, filled = ub(asc.float32, 8192, 8192)
        asc.data_copy(loaded, x, 8192)
        for _ in range(40 if slow == "Duplicate" else 1):
            asc.duplicate(filled, 1.0, 8192)
        fence(E.MTE2_V)
        asc.add(filled, filled, loaded, 8192)

    trace = launch(kernel, np.ones(8192, np.float32)).trace
    assert {link.what for link in critical_path(trace)} - {ISSUE, FLAG} == {slow, "Add"}
    assert [stall[:2] for stall in stalls(trace.blocks[0])] == [("V", "MTE2")] * (slow == "DataCopy")


def test_the_path_goes_through_blocks_that_take_turns_and_through_other_cores():
    def uneven():
        for _ in range(20 if asc.get_block_idx() == 0 else 1):
            asc.duplicate(ub(asc.float32, 4096), 1.0, 4096)
        asc.sync_all()
        if asc.get_block_idx() == 2:
            asc.duplicate(ub(asc.float32, 4096), 1.0, 4096)

    def plain():
        asc.duplicate(ub(asc.float32, 4096), 1.0, 4096)

    assert list(dict.fromkeys(link.block for link in critical_path(launch(uneven, blocks=3).trace))) == [0, 2]
    assert len({link.block for link in critical_path(launch(plain, blocks=100).trace)}) == 3


@pytest.mark.parametrize("options", [{"max_blocks": 1}, {"max_blocks": 3, "meetings": 2, "early_waits": False}])
def test_with_nothing_changed_the_forecast_is_the_run(options):
    runs = [programs.run(programs.random_programs(seed, **options))[0] for seed in range(30)]
    errors = [Forecast(LaunchRecord.of(run)).error for run in runs if not run.run.failed]
    assert len(errors) > 15 and not any(errors)


@pytest.mark.parametrize("name", SMALL_RUNS)
def test_so_it_is_for_the_kernels_that_ship(name):
    runs = []
    with settings.applied(settings.Settings(on_launch=runs.append)), host.Device():
        SMALL_RUNS[name]()
    assert Forecast(LaunchRecord.of(runs[0])).error == 0


@pytest.mark.parametrize("blocks", [8, 60])
@pytest.mark.parametrize("state", ["cold", "warm", "half warm", "bypassed"])
def test_the_forecast_finds_out_what_l2_held(state, blocks):
    def kernel(x, y):
        for tensor, local in zip((x, y), ub(asc.float32, 4096, 4096), strict=True):
            if state == "bypassed":
                tensor.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
            for _ in range(2):
                asc.data_copy(local, tensor[4096 * asc.get_block_idx() :], 4096)
                fence()

    device = host.Device()
    x, y, other = (device.to_device(np.ones(4096 * blocks, np.float32)) for _ in range(3))
    if "warm" in state:
        launch(kernel, x, y if state == "warm" else other, blocks=blocks, device=device)
    assert Forecast(LaunchRecord.of(launch(kernel, x, y, blocks=blocks, device=device))).error == 0


def rewritten(blocks, changes):
    """The programs with barriers changed, and for each operation the place that it had."""
    result, places = [], {}
    for b, ops in enumerate(blocks):
        result.append([])
        for index, op in enumerate(ops):
            new = [op]
            if (site := sites.site_of("<program>", programs.line_of(b, index))) in changes:
                new = []
                for source, target in ((PIPE_NAMES[first], PIPE_NAMES[second]) for first, second in changes[site]):
                    flags = [programs.Op(kind, (source, target, 5)) for kind in ("set", "wait")]
                    new += [programs.Op("barrier", (source,))] if source == target else flags
            places[programs.line_of(b, len(result[b]))] = programs.line_of(b, index)
            result[b] += new
    return result, places


def races(blocks, auto_sync, places=None):
    steps, origin = as_steps(blocks, auto_sync)
    return {frozenset(places[origin[one]] if places else origin[one] for one in pair) for pair in oracle.races(steps)}


@pytest.mark.parametrize(
    ("auto_sync", "options"),
    [
        (False, {"max_blocks": 1}),
        (True, {"max_blocks": 1, "scalars": False}),
        (False, {"meetings": 1, "early_waits": False}),
    ],
)
def test_the_changes_to_barriers_never_create_a_race(auto_sync, options):
    """Judged by the brute-force oracle. Deleting every barrier instead must do harm, or the test would show nothing."""
    seen = Counter()
    for seed in range(40):
        blocks = programs.random_programs(seed, **options)
        for ops in blocks:
            for at in range(len(ops) - 1, 0, -(5 + seed % 5)):
                ops.insert(at, programs.Op("barrier", ("ALL",)))
        run, _ = programs.run(blocks, auto_sync=auto_sync)
        if run.run.failed:
            continue
        changes, before = safe_changes(Study(LaunchRecord.of(run))), races(blocks, auto_sync)
        needless = {site: () for site in changes if not changes[site]}
        for chosen in (changes, needless):
            after, places = rewritten(blocks, chosen)
            assert races(after, auto_sync, places) == before, seed
        every = [
            programs.line_of(b, i) for b, ops in enumerate(blocks) for i, op in enumerate(ops) if op.kind == "barrier"
        ]
        after, places = rewritten(blocks, {sites.site_of("<program>", line): () for line in every})
        seen.update(
            needless=len(needless),
            narrowed=len(changes) - len(needless),
            harmed=races(after, auto_sync, places) != before,
        )
    assert min(seen.values()) >= 10, seen


@pytest.mark.parametrize("reuser", [None, 0, 1])
def test_a_barrier_that_any_block_needs_for_gm_stays(reuser):
    def kernel(z):
        first, second = ub(asc.float32, 64, 64)
        own = z[128 * asc.get_block_idx() :]
        asc.duplicate(first, 1.0, 64)
        fence(E.V_MTE3)
        asc.data_copy(own, first, 64)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(second, own[0 if asc.get_block_idx() == reuser else 64 :], 64)

    run = launch(kernel, np.zeros(256, np.float32), blocks=2, device=host.Device())
    (handshakes,) = safe_changes(Study(LaunchRecord.of(run))).values()
    assert [PIPE_NAMES[pipe] for pair in handshakes for pipe in pair] == ([] if reuser is None else ["MTE3", "MTE2"])
