"""The guides' programs run, and their commands print what the guides show.

A block marked `python` is part of a whole program. One marked `py` is a fragment, and is not run.
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def blocks(guide, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs/guides" / guide).read_text("utf-8"), re.S)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a module in a folder that has the examples, and gives its exit status and all that it printed."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.setenv("COLUMNS", "100")  # The timeline is drawn as wide as the terminal.

    def run(*words):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        done = subprocess.run([sys.executable, "-m", *words], cwd=tmp_path, **streams)
        return done.returncode, done.stdout

    return run


def assert_shown(run, guide, command):
    """The first output that follows the command in the guide, whatever its folders and line breaks. `...` is a gap."""
    after = (ROOT / "docs/guides" / guide).read_text("utf-8").partition(f"{command}\n```")[2]
    shown = re.search(r"```text\n(.*?)```", after, re.S)[1]
    _, printed = run("ascemu.tools", *shlex.split(command)[1:])
    printed = " ".join(re.sub(r"(?<= )/\w\S*/", "", printed).split())
    for piece in shown.split("..."):
        assert " ".join(piece.split()) in printed


@pytest.mark.parametrize("command", ["ascemu run examples/add.py", "ascemu run -q examples/missing_flag.py"])
def test_the_summary_and_the_finding(run, command):
    assert_shown(run, "file.md", command)


def test_the_steps_of_a_wrong_value(run, tmp_path):
    (tmp_path / "add.py").write_text((ROOT / "examples/add.py").read_text().replace("x_gm[tile", "x_gm[tile // 2"))
    assert_shown(run, "debugging.md", "ascemu run -q --why 'z[5000]' add.py")


@pytest.mark.parametrize("guide", ["pyasc.md", "testing.md", "file.md", "operator.md", "sweeps.md"])
def test_the_program(run, guide, tmp_path, request):
    program = "\n".join(blocks(guide, "python"))
    if "import cpp" in program:
        request.getfixturevalue("cpp_compiler")
    (tmp_path / "cases.py").write_text(program)
    runner = ["pytest", "-q"] if "def test_" in program else ["ascemu.tools", "run"]
    status, printed = run(*runner, "cases.py")
    assert status == 0 and re.search(r"\d+ passed|1 launch", printed), printed
