import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
RELEASE = Path(__file__).with_name("e55eaf1")


@pytest.fixture
def workshop(tmp_path, monkeypatch):
    """The current folder becomes one that holds the files which the release wrote, and its examples."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copytree(RELEASE / "examples", tmp_path / "examples", dirs_exist_ok=True)
    shutil.copytree(RELEASE / "files", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def python(workshop):
    """Runs a module with a command line, requires an exit status, and gives all that it printed."""

    def run(line, status=0):
        command = [sys.executable, "-m", *line.split()]
        result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8")
        assert result.returncode == status, result.stdout
        return result.stdout

    return run
