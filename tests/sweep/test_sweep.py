import csv
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from ascemu import host
from ascemu.tools.cli import main
from ascemu.tools.sweep import sweep
from ascemu.tools.sweep.grid import Grid, parse_axes
from ascemu.tools.tune import tune
from sweep import planted

EXAMPLES = Path(__file__).parents[2] / "examples"


def swept(grid, run=planted.run, **options):
    return sweep(run, planted.doubled, grid, inputs=planted.inputs, **options)


def rows(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_fault_that_first_shows_at_the_third_tile():
    results = swept({"n": range(40, 0, -1), "fault": ["", "reuse"]})
    assert results.smallest_failure.case == {"n": 2 * planted.TILE + 1, "fault": "reuse"}
    assert results.smallest_failure.status == "finding" and "error: race" in results.smallest_failure.detail
    assert len(results) == 80 and len(results.failures) == 40 - 2 * planted.TILE


def test_a_fault_that_needs_a_ragged_tail_on_several_cores():
    grid = {"n": range(1, 16), "block_dim": [1, 3, 4], "chip": ["Ascend910B1", "Ascend910B4"], "fault": "ragged"}
    smallest = swept(grid).smallest_failure
    assert smallest.case == {"n": 7, "block_dim": 3, "chip": "Ascend910B1", "fault": "ragged"}
    assert smallest.status == "wrong" and "1 of 7 values differ, first at [6]: 0.0 for 14.0" in smallest.detail
    assert "nothing stores z[6]" in smallest.detail and "why z[6]" in smallest.detail


def test_the_chip_parameter_chooses_the_device():
    fast, slow = swept({"n": 64, "chip": ["Ascend910B1", "Ascend910B4"]})
    assert (fast.task_us, slow.task_us) == pytest.approx((fast.cycles / 1850 + 0.5, slow.cycles / 1500 + 0.5), abs=0.6)
    assert fast.task_us < slow.task_us


@pytest.mark.parametrize(("choice", "status"), [("poison", "wrong"), ("zero", "ok")])
def test_fresh_memory_reaches_the_workers(choice, status):
    assert [case.status for case in sweep(planted.leans_on_zeros, None, {"n": [4]}, fresh_memory=choice)] == [status]


def test_cases_that_crash_or_hang_take_no_other_with_them(tmp_path):
    ways = ["segfault", "=1+1", "exit", "hang", "raise", "skip", "refuse", "fine"]
    results = sweep(planted.misbehave, None, {"how": ways}, timeout_seconds=5, csv=tmp_path / "out.csv")
    expected = ["crashed", "ok", "crashed", "timeout", "error", "skipped", "not-emulated", "ok"]
    assert [outcome.status for outcome in results] == expected
    assert "SIGSEGV" in results[0].detail and "status 7" in results[2].detail and "1 / 0" in results[4].detail
    saved = rows(tmp_path / "out.csv")
    assert [row["status"] for row in saved] == expected and saved[1]["how"] == "'=1+1" and saved[0]["format"] == "1"


def cpp_add(x, block_dim):
    from ascemu import cpp

    z = np.zeros_like(x)
    cpp.load(EXAMPLES / "cpp" / "add_kernel.cpp").AddKernel[block_dim](x, x, z, x.size)
    return z


def test_a_kernel_in_cpp():
    results = swept({"n": [256, 264], "block_dim": [1, 2]}, cpp_add, workers=1)
    assert [outcome.status for outcome in results] == ["ok", "ok", "ok", "wrong"]


def test_an_interrupt_keeps_what_was_finished(tmp_path):
    out = tmp_path / "out.csv"
    cases = tmp_path / "cases.py"
    cases.write_text("import time\n\n\ndef run(n):\n    time.sleep(0 if n < 4 else 600)\n")
    command = [sys.executable, "-m", "ascemu.tools", "sweep", cases, "n=1..9", "--csv", out]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        wait_for(lambda: out.exists() and len(rows(out)) == 3)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[0] == "interrupted after 3 cases: 3 ok\n"
    assert process.returncode == 130 and [row["n"] for row in rows(out)] == ["1", "2", "3"]


def test_dask_gives_the_same_results_when_a_worker_is_killed(tmp_path):
    distributed = pytest.importorskip("distributed")
    marker = tmp_path / "marker"
    grid = {"n": range(1, 41), "fault": "reuse", "marker": str(marker)}
    local = swept(grid, planted.slowly)
    marker.write_text("")
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        address = cluster.scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--host", "127.0.0.1"]
        command += ["--no-nanny", "--no-dashboard", "--nthreads", "1", "--local-directory", tmp_path]
        workers = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            wait_for(lambda: len(cluster.scheduler.workers) == 2)
            killer = threading.Thread(target=lambda: (wait_for(lambda: len(marker.read_text()) > 8), workers[0].kill()))
            killer.start()
            remote = swept(grid, planted.slowly, scheduler=address)
            killer.join()
            assert len(cluster.scheduler.workers) == 1
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert remote == local and len(local.failures) == 24


def test_tuning_finds_what_an_exhaustive_search_does_in_fewer_cases():
    grid = {"n": 8192, "tile": [32, 64, 128, 256, 512, 1024, 4096, 32768], "block_dim": [1, 2, 4, 8, 16, 48]}
    climbed, everything = (
        tune(planted.run, planted.doubled, grid, inputs=planted.inputs, exhaustive=flag) for flag in (False, True)
    )
    assert len(climbed) < len(everything) == 48 and climbed[0].task_us <= 1.03 * everything[0].task_us
    assert {o.status for o in everything if o.case["tile"] == 32768} == {"does-not-fit"}
    assert everything[0] == everything.fastest


def test_a_winner_with_wrong_values_drops_out():
    grid = {"n": 256, "tile": [8, 16, 64], "fault": "large tiles"}
    results = tune(planted.run, planted.doubled, grid, inputs=planted.inputs)
    assert [(o.case["tile"], o.status) for o in results] == [(16, "ok"), (8, "ok"), (64, "wrong")]


def test_the_commands(capsys):
    example = str(EXAMPLES / "sweep_add.py")
    assert main(["sweep", example, "n=1,33"]) == 0
    assert main(["sweep", example, "n=64", "tile=8,65536", "dtype=float32"]) == 1
    assert main(["tune", example, "n=8192", "tile=1024,65536", "buffers=2", "block_dim=1,4"]) == 0
    out = capsys.readouterr().out
    assert (
        "8 cases: 8 ok" in out
        and "the smallest failure is n=64 dtype=float32 block_dim=1 tile=65536: does-not-fit" in out
    )
    assert "2 does-not-fit" in out and "over best" in out


def test_axes_as_typed():
    axes = parse_axes(["a=1..7:3, 2,", "b=3..30:x3", "c=8x8,2x3", "d = float16,True,1e-3"])
    assert Grid(axes).axes == {"a": [1, 2, 4, 7], "b": [3, 9, 27], "c": [(2, 3), (8, 8)], "d": ["float16", True, 0.001]}


@pytest.mark.parametrize(
    ("word", "cause"),
    [
        ("n", "NAME=VALUES"),
        ("n=", "no values"),
        ("n=5..1", "never gets"),
        ("n=1...5", "not a range"),
        ("n=0x10", "hexadecimal"),
        ("n=1..99999999999", "more than 1,000,000"),
        ("tiles=3", "no function takes the parameter tiles"),
        ("chip=Ascend1", "Ascend910B1"),
        ("--workers=0", "above 0"),
        ("--csv=/no/such/folder.csv", "cannot write"),
    ],
)
def test_bad_usage(word, cause, capsys):
    assert main(["sweep", str(EXAMPLES / "sweep_add.py"), word]) == 2
    assert cause in capsys.readouterr().err


def test_a_function_that_cannot_travel_is_refused():
    with pytest.raises(host.UsageError, match="top level of a file"):
        sweep(lambda n: n, None, {"n": [1]})
