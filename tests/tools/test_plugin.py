"""The pytest plugin, in projects of its own."""

import os
import re
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


def pytest(folder, *arguments):
    """The outcome of each test by name, and all that was printed."""
    command = [sys.executable, "-m", "pytest", "-v", "-p", "ascemu.tools.pytest_plugin", "-p", "no:cacheprovider"]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    result = subprocess.run([*command, *arguments], cwd=folder, env=environment, capture_output=True, text=True)
    return dict(re.findall(r"::test_(\w+) ([A-Z]+)", result.stdout)), result.stdout + result.stderr


def test_a_project_that_does_not_use_the_emulator_is_left_alone(tmp_path):
    (tmp_path / "asc.py").write_text("REAL = True")
    (tmp_path / "test_it.py").write_text(
        "import sys, asc\n"
        "def test_alone():\n"
        "    assert asc.REAL\n"
        "    assert not {'numpy', 'simpy', 'greenlet', 'rich', 'ascemu.host', 'ascemu.emulator'} & set(sys.modules)\n"
    )
    outcomes, printed = pytest(tmp_path)
    assert outcomes == {"alone": "PASSED"} and "ascemu" not in printed.split("collected")[1]


def test_devices_findings_and_settings(tmp_path, script):
    (tmp_path / "asc.py").write_text("raise ImportError('the real one')")
    (tmp_path / "conftest.py").write_text("import asc")
    text = """
        import pytest
        def queue(synchronised):
            device = host.current_device()
            return copy[1](device.to_device(x), device.to_device(z), synchronised)
        def test_clean(ascemu_device):
            assert queue(1).stream.device is ascemu_device and ascemu_device.chip.name == "Ascend910B4"
        def test_racy():
            copy[1](x, z, 0)
        def test_never_synchronised():
            queue(0)
        def test_fresh(ascemu_device):
            assert not ascemu_device.launches and not ascemu_device.findings
        def test_collected():
            with host.Device(collect=True):
                queue(0)
        def test_warned():
            copy[2](x, z, 1)
        @pytest.mark.ascemu(suppress="race", chip="Ascend910B2")
        def test_marked():
            assert queue(0).stream.device.chip.name == "Ascend910B2"
        @pytest.mark.ascemu(chips="Ascend910B2")
        def test_mismarked():
            pass
        @pytest.fixture(scope="module")
        def shared():
            with host.Device() as device:
                yield device
        def test_shared(shared):
            assert queue(1).stream.device is shared
    """
    script(text, "test_it.py")
    outcomes, printed = pytest(tmp_path, "--ascemu", "--ascemu-chip", "Ascend910B4", "--strict-markers")
    assert outcomes == dict.fromkeys(["clean", "fresh", "collected", "warned", "marked", "shared"], "PASSED") | {
        "racy": "FAILED",
        "never_synchronised": "FAILED",
        "mismarked": "ERROR",
    }
    assert "SetFlag<MTE2_MTE3>" in printed and "raise FindingsError" not in printed
    assert "warning: cross-core-race" in printed.split("= ascemu findings")[1]
    outcomes, printed = pytest(tmp_path, "--ascemu", "--ascemu-collect", "-k", "racy or never")
    assert list(outcomes.values()) == ["PASSED"] * 2 and "error: race" in printed.split("= ascemu findings")[1]


def test_fresh_memory(tmp_path, script):
    text = """
        import pytest
        def test_zeroed(ascemu_device):
            copy[1](ascemu_device.empty(64, np.float32), z, 1)
        @pytest.mark.ascemu(fresh_memory="poison")
        def test_poisoned(ascemu_device):
            test_zeroed(ascemu_device)
    """
    script(text, "test_it.py")
    outcomes, printed = pytest(tmp_path, "--ascemu", "--ascemu-fresh-memory", "zero")
    assert outcomes == {"zeroed": "PASSED", "poisoned": "FAILED"} and "warning: uninitialized" in printed


def test_the_example_passes(tmp_path):
    outcomes, printed = pytest(tmp_path, "-c", os.devnull, EXAMPLES / "test_pipeline.py")
    assert list(outcomes.values()) == ["PASSED"] * 5, printed


def test_an_exception_in_a_kernel_shows_only_the_users_frames(tmp_path):
    (tmp_path / "test_it.py").write_text(
        "import ascemu.lang as asc\n@asc.jit\ndef kernel():\n    [][0]\ndef test_it():\n    kernel[1]()\n"
    )
    outcomes, printed = pytest(tmp_path)
    assert outcomes == {"it": "FAILED"} and "IndexError" in printed and "launch.py" not in printed
