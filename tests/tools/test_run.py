"""`ascemu run`: its statuses, its summary and its JSON."""

import json
import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_example_prints_its_own_output_then_a_summary_and_a_timeline(ascemu):
    result = ascemu("run", EXAMPLES / "add.py")
    assert (result.returncode, result.stdout) == (0, "all 262,144 sums equal NumPy's\n")
    row = next(line for line in result.stderr.splitlines() if line.startswith("add "))
    assert row.split()[1] == "8" and row.endswith("MTE2")
    lanes = [line for line in result.stderr.splitlines() if line.endswith("|")]
    assert [lane[7:11].strip() for lane in lanes] == ["S", "MTE2", "V", "MTE3"]
    assert {len(lane) for lane in lanes} == {100} and lanes[1].count("█") > lanes[2].count("█")


def test_the_broken_example_fails_and_its_repair_does_not(ascemu):
    broken = ascemu("run", EXAMPLES / "missing_flag.py")
    assert (broken.returncode, broken.stdout) == (1, "the values are right\n")
    assert "SetFlag<MTE3_V>" in broken.stderr and broken.stderr.endswith("ascemu: 1 error\n")
    repaired = ascemu("run", "-q", EXAMPLES / "missing_flag_repaired.py")
    assert (repaired.returncode, repaired.stderr) == (0, "")


def test_a_program_runs_as_python_would_run_it(ascemu, script, tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "neighbour_module.py").write_text("WORD = 'hi'")
    script("import neighbour_module as n; print(sys.argv, __name__, n.WORD)", "sub/p.py")
    result = ascemu("run", "sub/p.py", "--json", "-h", "x y")
    assert result.stdout == "['sub/p.py', '--json', '-h', 'x y'] __main__ hi\n"


@pytest.mark.parametrize(
    ("text", "status", "words"),
    [
        ("copy[1](x, z, 1)", 0, "no findings"),
        ("copy[1](x, z, 0)", 1, "error: race"),
        ("copy[1](x, z, 1); sys.exit(0)", 0, "1 launch"),
        ("copy[1](x, z, 0); sys.exit(0)", 1, "1 error"),
        ("copy[1](x, z, 1); sys.exit(3)", 1, "exited with status 3"),
        ("copy[1](x, z, 1); sys.exit('my words')", 1, "my words"),
        ("copy[1](x, z, 1); 1 / 0", 1, "ZeroDivisionError"),
        ("copy[1](x, z, 1); sys.exit(1)", 1, "no findings, but the program did not succeed"),
        ("copy[1](x, z, 1); copy[0](x, z, 1)", 1, "block_dim must be"),
        ("copy[1](x, z, 1); raise host.NotEmulated('Warp')", 3, "Warp is not emulated"),
        ("copy[1](x, z, 1); raise KeyboardInterrupt", 130, "KeyboardInterrupt"),
        ("d = host.Device(); copy[1, d.create_stream()](d.to_device(x), d.to_device(z), 0)", 1, "error: race"),
        ("import os; os.chdir('/'); copy[1](x, z, 0)", 1, "asc.data_copy(z_gm, local, 64)"),
    ],
)
def test_status_and_files_however_the_program_ends(ascemu, script, tmp_path, text, status, words):
    result = ascemu("run", "--json", "out/a.json", "--trace", "t.json", script(text).name)
    assert result.returncode == status and words in result.stderr
    assert [launch["kernel"] for launch in json.loads((tmp_path / "out/a.json").read_text())["launches"]] == ["copy"]
    assert any(event["name"] == "DataCopy" for event in json.loads((tmp_path / "t.json").read_text())["traceEvents"])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "name a command"),
        ("run", "PROGRAM"),
        ("run absent.py", "no file is named absent.py"),
        ("run .", "is a folder"),
        ("run --chip Ascend1 program.py", "Ascend910B4"),
        ("run --suppress rase program.py", "the kinds are race"),
        ("run --suppress a.py:x program.py", "KIND@FILE:LINE"),
        ("run -DN=1 program.py", "-D is for Ascend C"),
        ("run --json . program.py", "needs a file"),
        ("run --json program.py/a program.py", "cannot write"),
        ("run --json program.py program.py", "would overwrite"),
        ("run --json a --trace ./a program.py", "what --json writes"),
    ],
)
def test_bad_usage_is_refused_before_the_program_starts(ascemu, script, arguments, words):
    program = script("print('ran')")
    before = program.read_text()
    result = ascemu(*arguments.split())
    assert (result.returncode, result.stdout) == (2, "") and words in result.stderr
    assert program.read_text() == before


def test_json_agrees_with_the_launch_and_has_every_device(ascemu, script):
    text = """
        for _ in range(2):
            with host.Device("Ascend910B2"):
                launch = copy[1](x, z, 0)
        import json; print(json.dumps([launch.cycles, launch.task_us, launch.launch_overhead_us, launch.pipes_us]))
    """
    result = ascemu("run", "--chip", "Ascend910B2C", "--json", "a.json", program := script(text))
    document = json.loads(Path("a.json").read_text())
    assert (document["format"], document["chip"], len(document["launches"])) == (1, "Ascend910B2C", 2)
    fields = [document["launches"][1][key] for key in ("cycles", "task_us", "launch_overhead_us", "pipes_us")]
    assert fields == json.loads(result.stdout)
    assert "chip other than" in document["launches"][0]["uncalibrated"][0] and "range: a chip other" in result.stderr
    like, extra = (document["launches"][0][key] for key in ("error_range", "first_launch_extra_us"))
    shares = f"{1 + like['lowest']:.0%} to {1 + like['highest']:.0%}"
    assert f"on vector kernels under 10 us it gave {shares} of a card's task time" in result.stderr
    assert f"its first launch takes about {extra:.0f} us more" in result.stderr
    (finding,) = document["findings"]
    assert (finding["kind"], finding["severity"], finding["count"]) == ("race", "error", 2)
    assert finding["sites"] == [{"file": str(program), "line": line, "callers": []} for line in (8, 11)]


@pytest.mark.parametrize(("rule", "status"), [("race", 0), ("race@program.py:8", 0), ("program.py:9", 1), ("leak", 1)])
def test_suppress(ascemu, script, rule, status):
    result = ascemu("run", "--suppress", rule, script("copy[1](x, z, 0)"))
    assert result.returncode == status and ("1 suppressed" in result.stderr) == (status == 0)


def test_auto_sync_can_be_switched_off(ascemu, script):
    program = script("""
        @asc.jit
        def twice():
            t = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, 64)
            asc.duplicate(t, 1.0, 64)
            asc.add(t, t, t, 64)
        twice[1]()
    """)
    assert [ascemu("run", "--auto-sync", mode, program).returncode for mode in ("on", "off")] == [0, 1]


def test_timing_only_keeps_the_time_and_skips_the_values(ascemu, script):
    program = script("print(copy[1](x, z, 1).cycles, np.array_equal(x, z))")
    full, quick = ascemu("run", program).stdout.split(), ascemu("run", "--timing-only", program).stdout.split()
    assert (full[1], quick) == ("True", [full[0], "False"])


@pytest.mark.parametrize(("choice", "status", "printed"), [("poison", 1, "nan\n"), ("zero", 0, "0.0\n")])
def test_fresh_memory(ascemu, script, choice, status, printed):
    program = script("copy[1](host.current_device().empty(64, np.float32), z, 1); print(z[0])")
    result = ascemu("run", "--fresh-memory", choice, program)
    assert (result.returncode, result.stdout) == (status, printed) and ": uninitialized" in result.stderr


def test_a_traceback_has_the_users_frames_only(ascemu, script):
    program = script("""
        @asc.jit
        def broken(n):
            print([1][n])
        broken[2](5)
    """)
    errors = ascemu("run", program).stderr
    frames = [line.split(", ")[:2] for line in errors.splitlines() if line.startswith("  File")]
    assert frames == [[f'  File "{program}"', f"line {line}"] for line in (16, 15)]
    assert "block 0" in errors and "broken (stopped)" in errors
    assert "launch.py" in ascemu("run", "--full-traceback", program).stderr


def test_many_launches_and_findings_do_not_flood(ascemu, script):
    kernels = "".join(f"@asc.jit\ndef k{n}():\n    asc.set_flag(asc.HardEvent.V_S, 9)\nk{n}[1]()\n" for n in range(30))
    program = script(kernels + "for _ in range(40): copy[1](x, z, 0)")
    brief, whole = ascemu("run", program).stderr, ascemu("run", "--all", program).stderr
    assert "copy (mean of 40)" in brief and "and 21 more findings (21 bad-argument)" in brief
    assert brief.count("\nerror: ") == 10 and "error: race (40 times)" in brief
    assert whole.count("\nerror: ") == 31 and whole.count("\ncopy ") == 40


def test_a_device_that_the_program_drops_is_freed_and_still_reported(ascemu, script):
    program = script("""
        import gc, weakref
        def once():
            with host.Device() as device:
                copy[1](x, z, 0)
            return weakref.ref(device)
        devices = [once() for _ in range(3)]
        gc.collect()
        print([device() for device in devices[:2]])
    """)
    result = ascemu("run", program)
    assert result.stdout == "[None, None]\n" and "3 launches" in result.stderr and "(3 times)" in result.stderr


def test_names_cannot_control_the_terminal(ascemu, script):
    program = script(r"""
        name = "[red]\x1b[2J\n"
        host.Launch(host.current_device().default_stream, name, lambda block: copy(*(None,) * 3), 1).wait()
    """)
    errors = ascemu("run", program).stderr
    assert "\x1b" not in errors and r"[red]\x1b[2J\n" in errors


def test_ascend_c_with_headers_macros_sources_and_arguments(ascemu, cpp_compiler):
    Path("include").mkdir()
    Path("include/words.h").write_text("int twice(int n);")
    Path("twice.cpp").write_text("int twice(int n) { return 2 * n; }")
    Path("main.asc").write_text(
        '#include <cstdio>\n#include "words.h"\n'
        'int main(int, char** argv) { std::printf("%d %s\\n", twice(N), argv[1]); return N == 21 ? 0 : 5; }'
    )
    result = ascemu("run", "-I", "include", "-DN=21", "main.asc", "twice.cpp", "word")
    assert (result.returncode, result.stdout) == (0, "42 word\n")
    broken = ascemu("run", "-DN=21", "main.asc")
    assert broken.returncode == 1 and "words.h" in broken.stderr and "Traceback" not in broken.stderr


def test_estimated_steps_are_marked(ascemu, script):
    text = """
        @asc.jit
        def counting(estimated):
            local = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, 64)
            if estimated:
                asc.adv.arange(local, 0.0, 1.0, 64)
            else:
                asc.duplicate(local, 0.0, 64)
        counting[1](int(sys.argv[1]))
    """
    for estimated in (0, 1):
        summary = ascemu("run", "--trace", "t.json", "--json", "a.json", script(text), estimated).stderr
        assert ("time is estimated" in summary) == ('"estimated":true' in Path("t.json").read_text()) == estimated
        assert json.loads(Path("a.json").read_text())["launches"][0]["estimated_share"] == pytest.approx(estimated, 0.5)


def test_a_long_run_shows_progress_on_a_terminal_and_wipes_it(script):
    program = script("""
        from ascemu.tools.run import progress
        progress.time = type("Clock", (), {"monotonic": iter(range(10**9, 10**10)).__next__})
        copy[600](x, z, 1)
        print("after", file=sys.stderr)
    """)
    main, child = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    with subprocess.Popen([sys.executable, "-m", "ascemu.tools", "run", program], stderr=child, env=environment):
        os.close(child)
        shown = b""
        with suppress(OSError):  # Linux's way of saying that the other end has closed
            while chunk := os.read(main, 65536):
                shown += chunk
    os.close(main)
    assert b"/600 blocks" in shown and b"\x1b[2Kafter" in shown
