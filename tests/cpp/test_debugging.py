"""`why`, `non-finite` and gdb on a C++ kernel that Python drives."""

import shutil
import subprocess
import sys

import pytest

SCRIPT = """
import numpy as np
from ascemu import cpp
x, z = np.arange(32, dtype=np.float16), np.zeros(32, np.float16)
x[31] = 60000
cpp.load({path!r}{options}).Twice[2](x, z)
print("result " + str(z[18]))
"""


def run(source, tmp_path, *command, options="", typed=""):
    (tmp_path / "drive.py").write_text(SCRIPT.format(path=str(source.path), options=options))
    command = [sys.executable, *command, "drive.py"]
    done = subprocess.run(command, input=typed, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    if "may forbid ptrace" in done.stderr:
        pytest.skip("this system forbids ptrace")
    assert done.returncode == 0 and "result 4.0" in done.stdout, done.stdout + done.stderr
    return done


def test_why_and_non_finite(source, tmp_path):
    kernel = source("debugged.cpp")
    text = run(kernel, tmp_path, "-m", "ascemu.tools", "run", "-q", "--why", "z[18]", "--why", "z[1]").stderr
    first, second, note = text.split("\n\n", 2)
    assert "tile[2] = 4.0 from tile[2] = 2.0 and the scalar 2.0" in first and first.endswith("inputs: x[2] = 2.0")
    assert all(f"debugged.cpp:{kernel.line(mark)}" in first for mark in ("load", "call", "twice", "place"))
    assert f"debugged.cpp:{kernel.line('pointer')}" in second and second.endswith("inputs: x[5] = 5.0")
    assert "a pointer's store on aiv0 (block 0, iteration 0): tile[1] = 5.0" in second
    assert f"non-finite: Muls in block 0 on aiv0 overflows float16 at debugged.cpp:{kernel.line('twice')}" in note


@pytest.mark.skipif(not shutil.which("gdb"), reason="needs gdb")
@pytest.mark.parametrize(("command", "options"), [(("-m", "ascemu.tools", "run", "--gdb"), ""), ((), ", gdb=True")])
def test_gdb_prints_tensors(source, tmp_path, command, options):
    kernel = source("debugged.cpp")
    typed = f"break debugged.cpp:{kernel.line('stop')}\ncontinue\np tile\np rest\np xGm\np unset\ndelete\ncontinue\n"
    shown = run(kernel, tmp_path, *command, options=options, typed=typed).stdout
    assert "of 16 = {32, 34, 36," in shown  # after the Muls, which was still queued
    assert "of 4 = {56, 58, 60, inf}" in shown
    assert "of 32 = {0, 1, 2," in shown
    assert "points nowhere" in shown
