"""Selections, assertions, advice and exports, for kernels that have helpers."""

import json
import re

import numpy as np
import pytest

import ascemu.lang as asc
from ascemu.tools.advice import Study, advise
from ascemu.tools.exports import perfetto
from ascemu.tools.record import DeviceRecord, LaunchRecord, RunRecord
from ascemu.tools.report import page, source
from ascemu.tools.testing import assert_before, assert_double_buffered, expect_finding, select
from ascemu.tools.views import advice as views
from support import E, fence, findings, launch, ub

N, TILES = 2048, 8


def load(local, gm):
    asc.data_copy(local, gm, N)


def run(kernel):
    result = launch(kernel, np.ones(2 * TILES * N, np.float32))
    assert not findings(result)
    return result


def two_loads(x):
    a, b = ub(asc.float32, N, N)
    for i in range(TILES):
        load(a, x[2 * i * N :])  # even
        load(b, x[(2 * i + 1) * N :])  # odd
        fence(E.MTE2_V)
        asc.add(a, a, b, N)
        fence(E.V_MTE2)


@pytest.fixture(scope="module")
def loaded():
    return run(two_loads)


def test_a_caller_selects_its_own_instructions_and_tiles_count_its_loop(loaded):
    assert len(select(loaded, line="data_copy(local")) == 2 * TILES
    odd = list(select(loaded, line="# odd"))
    assert [step.tile for step in odd] == list(range(TILES))
    caller = odd[0].site.callers[0]
    assert caller.function == "two_loads" and f" from {caller} " in str(odd[0])
    assert list(select(loaded, line=caller.line)) == list(select(loaded, line=str(caller))) == odd
    assert_before(select(loaded, line="# odd"), select(loaded, operation="add"), per="tile")
    with pytest.raises(AssertionError, match=rf"between test_tools.py:{caller.line - 1} and {caller}"):
        assert_before(select(loaded, line="# even"), select(loaded, line="# odd"), per="tile")


def test_text_that_an_instructions_own_line_has_selects_no_more(loaded):
    assert {step.operation for step in select(loaded, line="(a, ")} == {"Add"}


def test_a_finding_is_expected_at_a_caller(device):
    def kernel(x):
        a = ub(asc.float32, N)
        load(a, x)  # unordered
        asc.add(a, a, a, N)

    with expect_finding("race", line="# unordered"):
        launch(kernel, np.ones(N, np.float32), device=device)
    with pytest.raises(AssertionError, match="expected a finding"), expect_finding("race", line="# odd"):
        launch(kernel, np.ones(N, np.float32), device=device)


@pytest.mark.parametrize("overlaps", [True, False])
def test_ping_and_pong_through_one_helper_are_double_buffered(overlaps):
    def step(local, gm, flag):
        asc.wait_flag(E.V_MTE2, flag)
        load(local, gm)
        fence(E.MTE2_V)
        asc.add(local, local, local, N)
        asc.set_flag(E.V_MTE2, flag)

    def kernel(x):
        ping, pong = ub(asc.float32, N, N)
        for flag in (0, 1):
            asc.set_flag(E.V_MTE2, flag)
        for i in range(TILES):
            step(ping, x[2 * i * N :], 0)
            step(pong, x[(2 * i + 1) * N :], int(overlaps))
        for flag in (0, 1):
            asc.wait_flag(E.V_MTE2, flag)

    if overlaps:
        assert_double_buffered(run(kernel))
    else:
        with pytest.raises(AssertionError, match="not double-buffered"):
            assert_double_buffered(run(kernel))


def settle():
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)  # shared


def full_barrier():
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def barrier_advice(kernel):
    found = [one for one in advise(Study(LaunchRecord.of(run(kernel)))) if one.kind.endswith("barrier")]
    return {site.text.partition("# ")[2]: words for one in found for site, words in one.lines}


@pytest.mark.parametrize("needed", [True, False])
def test_a_shared_barrier_is_deleted_only_if_no_caller_needs_it(needed):
    def kernel(x):
        tiles = ub(asc.float32, *[N] * (2 * TILES))
        for i, local in enumerate(tiles):
            load(local, x[i * N :])
            settle()
        load(last := asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 8 * TILES * N, N), x)
        settle() if needed else fence(E.MTE2_V)
        asc.add(last, last, last, N)

    words = "replace it with a set and a wait of MTE2_V" if needed else "delete it"
    assert barrier_advice(kernel) == {"shared": words}


def test_a_function_that_is_only_a_barrier_is_advised_on_at_each_call():
    def kernel(x):
        tiles = ub(asc.float32, *[N] * (2 * TILES))
        for i, local in enumerate(tiles):
            load(local, x[i * N :])
            full_barrier()  # needless
        full_barrier()  # needed
        asc.add(local, local, local, N)

    advice = barrier_advice(kernel)
    assert advice["needless"] == "delete it" != advice.get("needed")


def test_advice_names_the_caller_that_loses_the_cycles():
    def gather(local, count):
        return sum(local.get_value(i) for i in range(count))

    def kernel(x):
        local = ub(asc.float32, N)
        asc.duplicate(local, 1, N)
        gather(local, 400)  # many
        gather(local, 20)  # few

    study = Study(LaunchRecord.of(run(kernel)))
    (advice,) = [one for one in advise(study) if one.kind == "scalar-loop"]
    assert [site.callers[0].text.partition("# ")[2] for site, _ in advice.lines] == ["many", "few"]
    assert advice.as_dict()["sites"][0]["callers"][0]["function"] == "kernel"
    assert "in kernel: gather(local, 400)" in "\n".join(views.advice_lines(study, [advice]))


def test_the_path_the_trace_and_the_page_carry_callers(loaded, tmp_path):
    record = LaunchRecord.of(loaded)
    study, (even, odd) = Study(record), (next(iter(select(loaded, line=mark))).site for mark in ("# even", "# odd"))
    assert odd.with_callers in [row[2] for row in views.path_rows(study)]

    cycles = source.Cycles(record, study)
    shares = cycles.by_caller(odd)
    assert shares == {site.callers[0].place: cycles.of(site.callers[0].place) for site in (even, odd)}
    assert cycles.of(odd) == pytest.approx(np.sum(list(shares.values()), axis=0))
    assert cycles.of(odd)[0] == record.busy_cycles["MTE2"]

    device = DeviceRecord(chip=record.chip, launches=[record], transfers=[], findings=[], suppressed=[])
    whole = RunRecord(program="p", chip=record.chip, devices=[device])
    perfetto.write(whole, tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    callers = [event["args"]["callers"][0] for event in events if event["name"] == "DataCopy"]
    assert callers == [f"{__file__}:{site.callers[0].line} in two_loads" for site in (even, odd)] * TILES
    page.write(whole, tmp_path / "page.html")
    text = (tmp_path / "page.html").read_text()
    assert re.search(rf'<tr class="caller">.*?from <a href="#" data-go="\d+"[^>]*>{odd.callers[0]}</a>', text)
    assert re.search(rf'"lines":\[\[\d+,"{odd}"\],\[\d+,"{odd.callers[0]}"\]', text)
