import csv
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from ascemu import host
from ascemu.tools.cli import main
from ascemu.tools.sweep import sweep
from ascemu.tools.sweep.grid import Grid, parse_axes
from ascemu.tools.sweep.tolerances import Tolerances, beyond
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


def test_a_kernel_in_cpp(cpp_compiler):
    results = swept({"n": [256, 264], "block_dim": [1, 2]}, cpp_add, workers=1)
    assert [outcome.status for outcome in results] == ["ok", "ok", "ok", "wrong"]


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_an_interrupt_keeps_what_was_finished(tmp_path, number, status):
    out = tmp_path / "out.csv"
    cases = tmp_path / "cases.py"
    cases.write_text("import time\n\n\ndef run(n):\n    time.sleep(0 if n < 4 else 600)\n")
    command = [sys.executable, "-m", "ascemu.tools", "sweep", cases, "n=1..9", "--csv", out]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        wait_for(lambda: out.exists() and len(rows(out)) == 3)
        process.send_signal(number)
        assert process.communicate(timeout=60)[0] == "interrupted after 3 cases: 3 ok\n"
    assert process.returncode == status and [row["n"] for row in rows(out)] == ["1", "2", "3"]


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


def test_a_wrong_case_is_shown_before_one_that_does_not_fit(tmp_path):
    grid = {"n": 64, "fault": ["", "large tiles"], "tile": [32, 32768]}
    results = swept(grid, workers=1)
    assert [o.status for o in results] == ["ok", "does-not-fit", "wrong", "does-not-fit"]
    assert results.smallest_failure.status == "wrong"
    options = {"inputs": planted.inputs, "workers": 1, "csv": tmp_path / "out.csv"}
    grid = {"n": 64, "fault": "large tiles", "tile": [32, 32768]}
    assert [o.status for o in tune(planted.run, planted.doubled, grid, **options)] == ["wrong", "does-not-fit"]


def test_a_case_that_was_only_timed_is_resumed_by_tuning_but_not_by_a_sweep(tmp_path):
    grid = {"n": 64, "tile": [32, 64], "fault": "large tiles"}
    options = {"inputs": planted.inputs, "workers": 1, "csv": tmp_path / "out.csv", "resume": True}
    assert tune(planted.run, None, grid, **options).resumed == 0
    assert tune(planted.run, None, grid, **options).resumed == 2
    results = sweep(planted.run, planted.doubled, grid, **options)
    assert results.resumed == 1 and sorted(o.status for o in results) == ["ok", "wrong"]


def test_a_sweep_resumes_from_its_file_however_that_ends(tmp_path):
    out, marker = tmp_path / "out.csv", tmp_path / "marker"
    grid = {"n": [1, 2, 3, 4], "word": "=a", "scale": 1.0, "marker": str(marker)}
    whole = sweep(planted.noted, None, grid, workers=1, csv=out)
    text = out.read_text()
    out.write_text(text[: text.rindex(",")].replace(",", ";").replace("1.0;", "1;"))  # cut short, and saved again
    marker.write_text("")
    resumed = sweep(planted.noted, None, grid | {"n": [2, 3, 4, 5]}, workers=1, csv=out, resume=True)
    assert marker.read_text() == "4 5 " and resumed.resumed == 2
    assert [o.status for o in resumed] == ["wrong", "ok", "ok", "ok"]
    assert resumed[0].detail == whole[1].detail.replace(",", ";") and "two\nlines" in resumed[0].detail
    assert [row["n"] for row in rows(out)] == ["2", "3", "4", "5", "1"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("my,own\n1,2\n", "no line has the headings"),
        ("m,status,cycles,task_us,detail,format\n", "its parameters are m, not n"),
        ("n,status,cycles,task_us,detail,format\n1,ok,5,1.0,,2\n", "line 2: its format is '2'"),
        ("n,status,cycles,task_us,detail,format\n1,fine,5,1.0,,1\n", "line 2: 'fine' is not a status"),
        ("n;status;cycles;task_us;detail;format\n1;ok;1.250;1,0;;1\n", "line 2: cycles is '1.250'"),
    ],
)
def test_a_file_that_cannot_be_resumed_is_left_as_it_is(tmp_path, text, cause):
    (tmp_path / "out.csv").write_text(text)
    with pytest.raises(host.UsageError, match=cause):
        sweep(planted.inputs, None, {"n": [1]}, csv=tmp_path / "out.csv", resume=True)
    assert (tmp_path / "out.csv").read_text() == text


def test_each_output_has_its_own_tolerance():
    functions = planted.values_and_counts, planted.exact_values_and_counts
    results = sweep(*functions, {"off": [0, 2, 3, 9]}, rtol=0, atol=(0.5, 2), workers=1)
    assert [o.detail[:8] for o in results] == ["", "", "output 1", "output 0"]


def test_a_single_tolerance_leaves_the_integers_beside_floats_exact():
    floats, integers, short = np.zeros(1), np.zeros(1, np.int8), np.zeros(1, ml_dtypes.bfloat16)
    assert Tolerances(0.1, 1).of([floats, integers], [floats, integers]) == [(0.1, 1), (0, 0)]
    assert Tolerances(0.1, 1).of([integers], [integers]) == [(0, 1)]
    assert Tolerances(None, [None, 2]).of([short, integers], [floats, integers]) == [(1 / 128, 1e-3), (0, 2)]
    with pytest.raises(host.UsageError, match="given for 2 outputs, and the case has 1"):
        Tolerances(None, [1, 2]).of([floats], [floats])


def test_integers_neither_wrap_nor_round():
    assert beyond(np.int8([127, 5, 4]), np.int8([-128, 4, 5]), 0, 1).tolist() == [True, False, False]
    assert beyond(np.uint64([2**64 - 1, 0]), np.uint64([2**64 - 3, 1]), 0, 1).tolist() == [True, False]
    assert beyond(np.array(3), np.array(5), 0, 1) and not beyond(np.array(3), np.array(4), 0, 1)


def test_torch_outputs_in_bfloat16(tmp_path, capsys):
    pytest.importorskip("torch")
    (tmp_path / "cases.py").write_text(
        "def reference():\n    import torch\n    return torch.linspace(1, 2, 9, requires_grad=True) / 3\n"
        "def run(factor):\n    return (reference() * factor).bfloat16()\n"
    )
    assert main(["sweep", str(tmp_path / "cases.py"), "factor=1,1.02", "--workers=1"]) == 1
    assert "2 cases: 1 ok, 1 wrong\nthe smallest failure is factor=1.02" in capsys.readouterr().out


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
        ("--atol=0,-1", "0 or more"),
        ("--resume", "needs the CSV file"),
        (f"--csv={EXAMPLES / 'add.py'}", "would overwrite add.py"),
        ("--csv=/no/such/folder.csv", "cannot write"),
    ],
)
def test_bad_usage(word, cause, capsys):
    assert main(["sweep", str(EXAMPLES / "sweep_add.py"), word]) == 2
    assert cause in capsys.readouterr().err


def test_a_function_that_cannot_travel_is_refused():
    with pytest.raises(host.UsageError, match="top level of a file"):
        sweep(lambda n: n, None, {"n": [1]})
