"""The npu device. torch keeps a device for good, so each suite under suites/ runs in a process of its own."""

import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SUITES = Path(__file__).with_name("suites")
EXAMPLE = Path(__file__).parents[2] / "examples" / "extension"
ASCEMU = [sys.executable, "-m", "ascemu.tools"]
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--rootdir=.", "-c", os.devnull]
pytestmark = pytest.mark.skipif(importlib.util.find_spec("torch") is None, reason="torch is not installed")


@pytest.fixture
def run(tmp_path, cpp_compiler):
    def run(*command, status=0, cwd=tmp_path, **variables):
        environment = {**os.environ, **variables}
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=600)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def test_the_device_its_kernels_and_its_headers(run):
    suites = ["tensors.py", "streams.py", "kernels.py", "package.py", "headers.py"]
    # The suites draw error findings on purpose, so the command fails although they pass.
    output = run(*ASCEMU, "exec", "-q", *PYTEST, "--confcutdir=.", *suites, cwd=SUITES, status=1)
    assert re.search(r"(?m)^\d+ passed in", output) and "the command exited" not in output, output


def test_a_finding_fails_the_test_that_caused_it_and_no_other(run):
    output = run(*PYTEST, "--confcutdir=.", "--ascemu", "-rA", "plugin.py", cwd=SUITES, status=1)
    verdicts = re.findall(r"(?m)^(PASSED|FAILED|ERROR) \S*::(\w+)", output)
    assert len(verdicts) == 10
    assert all(verdict == ("FAILED" if name.startswith("test_fails") else "PASSED") for verdict, name in verdicts), (
        output
    )
    listed = output.partition("= ascemu findings =")[2].partition("short test summary")[0]
    assert "test_warns" in listed and "more" not in listed


def test_without_a_compiler_tensors_stay_in_host_memory(run, tmp_path):
    (tmp_path / "t.py").write_text(
        "import torch_npu, torch\nprint(torch.ones(1).npu().device)\nimport torch_npu.testing"
    )
    output = run(*ASCEMU, "run", "-q", "t.py", CXX="no-such-compiler", status=3)
    assert output.startswith("cpu\n") and "torch_npu.testing is not emulated" in output


def test_a_python_without_ascemu_can_still_import_torch(run):
    code = "import sys; sys.modules['ascemu'] = None; import torch; print(torch.ones(1)); import torch_npu"
    output = run(*ASCEMU, "exec", sys.executable, "-c", code, status=1)
    assert output.startswith("tensor([1.])") and "which must be installed for" in output


def test_the_example_passes_and_a_race_in_it_fails_at_its_lines(run, tmp_path):
    project, site = shutil.copytree(EXAMPLE, tmp_path / "extension"), tmp_path / "site"
    pip = [sys.executable, "-m", "pip", "install", "--no-build-isolation", "--no-index", "--no-deps", "--target", site]
    run(*ASCEMU, "exec", *pip, ".", cwd=project, CPPFLAGS="-O0 -g1 -DTORCH_ASSERT_ONLY_METHOD_OPERATORS")
    found = {"cwd": project, "PYTHONPATH": os.pathsep.join([str(site), *filter(None, [os.environ.get("PYTHONPATH")])])}
    assert "6 passed" in (output := run(*ASCEMU, "exec", *PYTEST, **found)) and "ascemu: no findings" in output

    source = project / "csrc" / "kernels.asc"
    source.write_text(text := re.sub(r"outputs.EnQue.*|out = outputs.DeQue.*", "", source.read_text()))
    run(*ASCEMU, "exec", "bisheng", "-shared", source, "-o", site / "scaled_add" / "libscaled_add.so")
    output = run(*ASCEMU, "exec", "--json", "found.json", *PYTEST, "-k", "values", status=1, **found)
    assert "2 failed, 1 passed" in output
    race = json.loads((project / "found.json").read_text())["findings"][0]
    lines = {text.splitlines()[site["line"] - 1].strip() for site in race["sites"]}
    assert race["kind"] == "race" and lines >= {"Add(out, out, in, count);", "DataCopyPad(zGm[first], out, bytes);"}
