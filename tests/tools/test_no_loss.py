"""No file is lost: not to an output's name, a full disk, a closed stream or a signal."""

import json
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from ascemu.tools.exports import results
from ascemu.tools.process import interrupts

COMMAND = [sys.executable, "-m", "ascemu.tools"]
SPINS = """
    copy[1](x, z, 1)
    @asc.jit
    def spin():
        print("spinning", flush=True)
        while True: pass
"""


def kernels(path="a.json"):
    return [(launch["kernel"], launch["stopped"]) for launch in json.loads(Path(path).read_text())["launches"]]


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "run --report kernel.h program.py",
        "run --json link program.py",
        "run --svg golden.bin program.py",
        "run --trace tool program.py",
        "run --json data.txt program.py data.txt",
        "run --json data.txt program.py --input=data.txt",
        "run --json shapes.json program.py",
        "run --profile card program.py",
        "exec --json kernel.h make",
        "exec --json shapes.json python program.py",
        "sweep program.py n=1 --csv shapes.json",
    ],
)
def test_an_output_never_replaces_a_source_or_an_input(ascemu, script, line):
    script("def run(n): return open('shapes.json').read()")
    Path("card").mkdir()
    for name in ("kernel.h", "golden.bin", "data.txt", "shapes.json", "card/PipeUtilization.csv", "tool"):
        Path(name).write_text("#!/bin/sh" if name == "tool" else "[1]")
    Path("link").symlink_to("kernel.h")
    before, result = contents(), ascemu(*line.split())
    assert result.returncode == 2 and "would overwrite" in result.stderr and contents() == before


def test_an_earlier_output_is_replaced_through_its_link_and_keeps_its_mode(ascemu, script):
    program = script("copy[1](x, z, 1)  # writes a.json")
    Path("a.json").symlink_to("kept")
    assert ascemu("run", "--json", "a.json", program).returncode == 0
    Path("kept").chmod(0o600)
    assert ascemu("run", "--json", "a.json", "--svg", os.devnull, program).returncode == 0
    assert Path("a.json").is_symlink() and Path("kept").stat().st_mode & 0o777 == 0o600
    assert kernels() == [("copy", False)]


def test_files_that_cannot_be_finished_leave_the_earlier_ones(ascemu, script):
    arguments = ["run", "--json", "a.json", "--trace", "t.json", "--profile", "p"]
    assert ascemu(*arguments, script("copy[1](x, z, 1)")).returncode == 0
    program = script("copy[8](x, z, 1)")
    before = contents()
    done = subprocess.run(
        [sys.executable, "-B", "-m", "ascemu.tools", *arguments, "--suppress", "race", limited(program)],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and done.stderr.count("File too large") == 3 and "Traceback" not in done.stderr
    assert {path: data for path, data in contents().items() if path.suffix != ".py"} == {
        path: data for path, data in before.items() if path.suffix != ".py"
    }


def limited(program):
    """Once the program has run, no file may grow beyond 400 bytes."""
    with program.open("a") as file:
        file.write(f"\nimport resource; resource.setrlimit({resource.RLIMIT_FSIZE}, (400, 400))\n")
    return program


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_waits_for_the_files(ascemu, script, monkeypatch, number, status):
    write = results.write
    monkeypatch.setattr(results, "write", lambda *given: (signal.raise_signal(number), write(*given)))
    assert ascemu("run", "--json", "a.json", script("copy[1](x, z, 1)")).returncode == status
    assert kernels() == [("copy", False)]


def test_a_second_ctrl_c_does_not_wait():
    with interrupts.held():
        signal.raise_signal(signal.SIGINT)
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize(
    ("start", "number", "status"),
    [
        ("run", signal.SIGINT, 130),
        ("run", signal.SIGTERM, 143),
        ("exec", signal.SIGINT, 130),
        ("exec", signal.SIGTERM, 143),
    ],
)
def test_one_signal_ends_a_run_which_writes_what_it_has(ascemu, script, request, start, number, status):
    if start == "exec":
        request.getfixturevalue("cpp_compiler")
    waits = "import threading; threading.Thread(target=threading.Event().wait).start()\n    " * (start == "run")
    program = script(f"{SPINS}    {waits}spin[4]()")
    program.write_text(program.read_text().replace(", asc\n", ", ascemu.lang as asc\n"))
    words = [program] if start == "run" else ["bash", "-c", '"$0" "$1"; echo went on', sys.executable, program]
    process = subprocess.Popen(
        [*COMMAND, start, "--json", "a.json", *words],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    try:
        assert process.stdout.readline() == "spinning\n"
        process.send_signal(number)
        out, errors = process.communicate(timeout=60)
    finally:
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
    assert (process.returncode, out) == (status, "") and "2 launches" in errors
    assert kernels() == [("copy", False), ("spin", True)]


@pytest.mark.parametrize("descriptor", [1, 2])
def test_a_run_needs_neither_stream(ascemu, script, descriptor):
    program = script("copy[1](x, z, 1); print('out'); print('errors', file=sys.stderr)")
    done = subprocess.run(["sh", "-c", f'"$@" {descriptor}>&-', "sh", *COMMAND, "run", "--json", "a.json", program])
    assert done.returncode == 0 and kernels() == [("copy", False)]


@pytest.mark.parametrize(
    ("line", "stream", "status"),
    [
        ("chips", "stdout", 1),
        ("run --json a.json program.py", "stdout", 1),
        ("run --json a.json program.py", "stderr", 0),
    ],
)
def test_a_pipe_with_no_reader_gets_a_message(ascemu, script, line, stream, status):
    script("copy[1](x, z, 1); print('x' * 100_000)")
    reader, writer = os.pipe()
    os.close(reader)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, stream: writer}
    done = subprocess.run([*COMMAND, *line.split()], text=True, **streams)
    os.close(writer)
    assert done.returncode == status and (line == "chips" or kernels() == [("copy", False)])
    if stream == "stdout":
        assert done.stderr.count("Broken pipe") == 1 and "standard output could not be written" in done.stderr
        assert "Traceback" not in done.stderr
