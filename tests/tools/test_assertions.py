"""Selections and assertions, each with a kernel that passes and a twin that fails."""

import numpy as np
import pytest

import ascemu.lang as asc
from ascemu import host
from ascemu.host import settings
from ascemu.tools.testing import (
    assert_before,
    assert_cycles,
    assert_double_buffered,
    assert_overlap,
    expect_finding,
    is_before,
    select,
)
from support import E, fence, launch, ub


def pipeline(buffers=2, barrier=False, tiles=4, blocks=2):
    def kernel(x):
        pipe, queue = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1)
        pipe.init_buffer(queue, buffers, 8192)
        for _ in range(tiles):
            local = queue.alloc_tensor(asc.float32)
            asc.data_copy(local, x, 2048)
            queue.enque(local)
            local = queue.deque(asc.float32)
            asc.add(local, local, local, 2048)
            queue.free_tensor(local)
            if barrier:
                fence()

    return launch(kernel, np.ones(2048, np.float32), blocks=blocks)


def load_then_add(synchronised, device=None):
    def kernel(x):
        local, other = ub(asc.float32, 8, 8192)
        asc.data_copy(local, x, 8)
        for _ in range(10):
            asc.duplicate(other, 0.0, 8192)
        if synchronised:
            fence(E.MTE2_V)
        asc.add(local, local, local, 8)

    return launch(kernel, np.ones(8, np.float32), device=device)


@pytest.mark.parametrize(
    ("filters", "count"),
    [
        ({}, 16),
        ({"core": "aiv1"}, 8),
        ({"core": "aiv"}, 16),
        ({"core": "aic"}, 0),
        ({"block": 0, "pipe": ["V", "MTE3"]}, 4),
        ({"operation": "data_copy"}, 8),
        ({"operation": "Data"}, 0),
        ({"operation": "SetFlag MTE2_V"}, 8),
        ({"line": "asc.add("}, 8),
        ({"tile": range(1, 3), "block": 1}, 4),
        ({"tile": 4}, 0),
    ],
)
def test_select(filters, count):
    assert len(select(pipeline(), **filters)) == count


def test_steps_and_positions():
    adds = select(pipeline(), block=1, pipe="V")
    (last,) = select(adds, tile=-1)
    assert [last] == list(adds[-1]) == list(adds)[3:] and len(adds[1:3]) == 2
    assert (last.operation, last.core, last.block, last.pipe, last.tile) == ("Add", "aiv1", 1, "V", 3)
    for line in (last.site.line, f"test_assertions.py:{last.site.line}"):
        assert len(select(adds, line=line)) == 4
    assert not select(adds, line=f"assertions.py:{last.site.line}")
    with pytest.raises(IndexError):
        adds[4]


def test_having_run_first_is_not_a_guarantee():
    safe, lucky = load_then_add(True), load_then_add(False)
    assert_before(select(safe, pipe="MTE2"), select(safe, operation="Add"))
    with pytest.raises(AssertionError, match=r"only by luck.*SetFlag<MTE2_V>") as failure:
        assert_before(select(lucky, pipe="MTE2"), select(lucky, operation="Add"))
    lines = str(failure.value).splitlines()
    under = {lines[n][7:11].strip(): set(lines[n + 1].strip()) for n in range(len(lines)) if lines[n].endswith("|")}
    assert (under["MTE2"], under["V"]) == ({"A"}, {"B"})


def test_scopes():
    run = pipeline()
    loads, adds = select(run, pipe="MTE2"), select(run, pipe="V")
    assert [is_before(loads, adds, per=per) for per in ("tile", "block", "launch")] == [True, False, False]
    assert [is_before(select(loads, tile=0), adds, per=per) for per in ("block", "launch")] == [True, False]


@pytest.mark.parametrize("how", ["turns", "polling", "nothing"])
def test_order_between_cores_that_signal_through_gm(how):
    def kernel(work, z):
        value, scratch = ub(asc.int32, 8, 64)
        if how == "turns":
            asc.init_determine_compute_workspace(work, scratch)
            asc.wait_pre_block(work, scratch)
        while how == "polling" and asc.get_block_idx() and not asc.read_gm_by_pass_dcache(work.get_phy_addr()):
            pass
        asc.duplicate(value, 1, 8)
        fence()
        asc.data_copy(z[8 * asc.get_block_idx() :], value, 8)
        fence()
        if how == "turns":
            asc.notify_next_block(work, scratch)
        elif how == "polling" and not asc.get_block_idx():
            asc.write_gm_by_pass_dcache(work.get_phy_addr(), 1)

    run = launch(kernel, np.zeros(64, np.int32), np.zeros(16, np.int32), blocks=2)
    first, second = (select(run, block=block, line="asc.data_copy(z") for block in (0, 1))
    assert (is_before(first, second), is_before(second, first)) == (how != "nothing", False)


def test_nothing_to_compare_is_an_error_and_not_a_pass():
    run = pipeline()
    loads = select(run, pipe="MTE2")
    for call, words in (
        (lambda: assert_before(loads, select(run, operation="Mul")), "no instruction matches.*Add on V"),
        (lambda: assert_before(select(loads, tile=0), select(loads, tile=1), per="tile"), "no tile in common"),
        (lambda: assert_before(loads, select(run, operation="SetFlag")), "flags or barriers"),
        (lambda: assert_overlap(loads, select(pipeline())), "different launches"),
        (lambda: select(run, pipe="MTE"), "no pipe is named"),
    ):
        with pytest.raises(host.UsageError, match=words):
            call()


def test_overlap_on_another_core_does_not_count():
    def overlap(run, **options):
        assert_overlap(select(run, pipe="MTE2"), select(run, pipe="V"), **options)

    overlap(pipeline(), cycles=50)
    with pytest.raises(AssertionError, match="not 5,000"):
        overlap(pipeline(), cycles=5000)
    with pytest.raises(AssertionError, match="never overlap"):
        overlap(pipeline(buffers=1, blocks=48))


@pytest.mark.parametrize(
    ("options", "words"), [({"buffers": 1}, "same buffer"), ({"barrier": True}, "barrier"), ({"tiles": 1}, "two tiles")]
)
def test_double_buffering(options, words):
    assert_double_buffered(pipeline())
    with pytest.raises(AssertionError, match=words):
        assert_double_buffered(pipeline(**options))


def test_cycle_budget():
    run = pipeline()
    assert_cycles(run, at_most=run.cycles)
    with pytest.raises(AssertionError, match=r"(?s)over its budget.*MTE2 \|"):
        assert_cycles(run, at_most=run.cycles - 1)


def test_expect_finding():
    with settings.applied(settings.Settings()):
        device = host.current_device()
        for _ in range(2):
            with expect_finding("race", severity="error", line="asc.add(", match="write-after-write") as found:
                load_then_add(False, device)
            assert [finding.kind for finding in found] == ["race"]
        with pytest.raises(AssertionError, match="got none"), expect_finding("race"):
            load_then_add(True, device)
        for wrong in ({"severity": "warning"}, {"line": 1}, {"match": "write-after-read"}):
            with pytest.raises(AssertionError, match="got only"), expect_finding("race", **wrong):
                load_then_add(False, host.Device())
        with pytest.raises(host.UsageError, match="the kinds are"), expect_finding("rase"):
            pass
        with pytest.raises(host.FindingsError):
            load_then_add(False, device)


def test_expect_finding_does_not_hide_other_errors():
    def both():
        load_then_add(False, host.Device())
        launch(lambda: asc.wait_flag(E.V_S, 0), device=host.Device())

    with pytest.raises(host.FindingsError, match="deadlock"), expect_finding("race"):
        both()
    with expect_finding("race", also=["deadlock"]):
        both()
