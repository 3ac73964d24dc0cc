"""Whole programs, and the examples."""

import runpy
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from ascemu import cpp, host
from support import findings, kinds

EXAMPLES = Path(__file__).parents[2] / "examples" / "cpp"


@pytest.fixture(scope="module")
def file(source):
    return source("program.asc")


def test_launches_in_every_spelling_keep_their_lines(file, device, capfd):
    assert cpp.run(file.path, ["launches"]) == 0
    assert capfd.readouterr().out.splitlines() == [
        'K<<<1>>>() " __global__ <<<',
        "nested 0 3 1",
        "macro 0 4 1",
        "pointer 0 10 1",
        f"line {file.line('after')}, 2 calls",
    ]
    assert kinds(device) == []


@pytest.mark.parametrize(("arguments", "status"), [(["x", "0"], 0), (["x", "5"], 5), (["kill"], 9)])
def test_the_exit_status_is_the_programs(file, device, arguments, status):
    assert cpp.run(file.path, arguments) == status


def test_a_crash_on_the_host_names_its_line(file, device):
    with pytest.raises(cpp.Crash, match=f"program.asc:{file.line('segfault')}: the host program used a bad pointer"):
        cpp.run(file.path, ["segfault"])


def test_a_kernel_called_without_chevrons(file, device):
    with pytest.raises(cpp.Crash, match="called this kernel like a function"):
        cpp.run(file.path, ["call"])


def test_a_bad_launch_names_its_line(file, device):
    with pytest.raises(host.UsageError, match=f"program.asc:{file.line('zero')}: block_dim must be"):
        cpp.run(file.path, ["zero"])


def test_exiting_before_a_kernel_has_run(file, device):
    cpp.run(file.path, ["unfinished"])
    assert [(f.kind, f.sites[0].line) for f in findings(device, ("error",))] == [
        ("stream-race", file.line("unfinished"))
    ]


def test_the_example_of_two_files(device, capfd):
    assert cpp.run([EXAMPLES / "add_main.cpp", EXAMPLES / "add_kernel.cpp"]) == 0
    assert capfd.readouterr().out == "0 of 16384 sums are wrong\n"
    assert kinds(device) == []


@pytest.mark.parametrize(("name", "words"), [("add", "right sums on 4 cores"), ("scale", "scaled 1000 halves")])
def test_the_examples_that_start_from_python(device, capfd, name, words):
    runpy.run_path(str(EXAMPLES / f"{name}_from_python.py"))
    assert words in capfd.readouterr().out
    assert kinds(device) == []


def test_each_kind_of_core_runs_its_own_build_of_a_kernel_launched_by_name(source, device, capfd):
    assert cpp.run([source("two_sided_main.cpp").path, source("two_sided.cpp").path]) == 0
    assert capfd.readouterr().out == "-11 22\n"


def test_each_kind_of_core_runs_its_own_build_from_python(source, device):
    out = np.zeros(17, np.int32)
    with source("two_sided.cpp").load() as module:
        module.sides[1](1, out, struct.pack("ii", 10, 20), 2.0)
    assert out[::16].tolist() == [-11, 22]


@pytest.mark.skipif(not shutil.which("gdb"), reason="needs gdb")
def test_gdb_stops_in_a_kernel(tmp_path):
    (tmp_path / "a.asc").write_text(
        '#include "acl/acl.h"\n__global__ __vector__ void K(int given) {\n  printf("%d\\n", given);\n}\n'
        "int main() { aclInit(0), aclrtSetDevice(0); K<<<1>>>(41); aclrtResetDevice(0), aclFinalize(); }"
    )
    script = "from ascemu import cpp; raise SystemExit(cpp.run('a.asc', gdb=True))"
    typed = "break a.asc:3\ncontinue\nprint given + 1\ncontinue\nquit\n"
    done = subprocess.run([sys.executable, "-c", script], input=typed, cwd=tmp_path, capture_output=True, text=True)
    if "may forbid ptrace" in done.stderr:
        pytest.skip("this system forbids ptrace")
    assert "$1 = 42" in done.stdout
    assert done.returncode == 0
