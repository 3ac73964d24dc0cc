"""A compiled file that no longer matches its sources is noticed, and so is a build of the wrong form."""

import os
import subprocess
import sys

import pytest

import builds

SUFFIX = ".cpython-311-x86_64-linux-gnu.so"
PXD = "native/ascemu/emulator/block.pxd"


def touch(root, name, time):
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    (root / name).touch()
    os.utime(root / name, (time, time))


@pytest.fixture
def root(tmp_path):
    """A checkout of empty files, with sources from time 100 and a build from time 200."""
    for module, source in builds.SOURCES.items():
        touch(tmp_path, source, 100)
        touch(tmp_path, module + SUFFIX, 200)
    for name in (PXD, "native/ascemu/emulator", "native/ascemu"):
        touch(tmp_path, name, 100)
    return tmp_path


def test_a_fresh_build_and_no_build_are_not_stale(root):
    touch(root, "host/device.py", 300)
    assert builds.stale(root) == []
    touch(root, "emulator/block.py", 300)
    for file in root.rglob("*.so"):
        file.unlink()
    assert builds.stale(root) == []


@pytest.mark.parametrize("source", ["emulator/block.py", PXD, "native/f16c.c"])
def test_a_changed_source(root, source):
    touch(root, source, 300)
    assert builds.stale(root) == [f"{source} has changed since it was compiled"]


@pytest.mark.parametrize("module", ["emulator/gone", "host/device", "tools/deep/down"])
def test_an_orphan(root, module):
    touch(root, "host/device.py", 100)
    touch(root, module + SUFFIX, 200)
    assert builds.stale(root) == [f"{module}{SUFFIX} is left over from a module that is no longer compiled"]


@pytest.mark.parametrize(
    ("name", "words"),
    [(PXD, "emulator has changed"), ("emulator/block.py", "left over"), (f"emulator/block{SUFFIX}", "is not compiled")],
)
def test_a_deleted_file(root, name, words):
    (root / name).unlink()
    (reason,) = builds.stale(root)
    assert words in reason


def test_every_listed_source_exists_and_every_declaration_has_its_module():
    declarations = builds.ROOT / "native" / "ascemu"
    declared = [file.relative_to(declarations).with_suffix(".py") for file in declarations.rglob("*.pxd")]
    assert [name for name in (*builds.SOURCES.values(), *declared) if not (builds.ROOT / name).exists()] == []


def test_pytest_refuses_to_run_on_the_other_form_of_build():
    other = "plain" if builds.modules_that_are_not("plain") else "compiled"
    command = [sys.executable, "-m", "pytest", "--collect-only", f"--require-build={other}", __file__]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == pytest.ExitCode.USAGE_ERROR and f"are not {other}: " in result.stderr
    assert "emulator/block" in result.stderr
