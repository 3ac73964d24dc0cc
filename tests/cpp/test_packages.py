"""Operator packages: built by CMake, installed, and called from programs that the machine's own compiler built."""

import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ("cmake", "make", "c++"))), reason="needs cmake, make and c++"
)

EXAMPLES = Path(__file__).parents[2] / "examples" / "operators"
COMPILE = 'c++ -std=c++11 "$CALLER" -o call -I"$ASCEND_HOME_PATH/include" -L"$ASCEND_HOME_PATH/lib64"'
CONFIGURE = 'cmake -S project -B build -DHOST="$EXAMPLE/op_host" -DCMAKE_INSTALL_PREFIX="$PWD/installed"'


@pytest.fixture
def shell(tmp_path, source):
    """Runs a script under `ascemu exec`, beside a copy of the project in sources/package."""
    shutil.copytree(source("package").path, tmp_path / "project")
    names = {"EXAMPLE": str(EXAMPLES / "leaky_relu"), "CALLER": str(EXAMPLES / "call_leaky_relu.cpp")}

    def run(script, status=0):
        command = [sys.executable, "-m", "ascemu.tools", "exec", "--json", "run.json", "bash", "-ec", script]
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | names, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def test_the_example_is_installed_and_called(shell, tmp_path):
    printed = shell(
        'cmake -S "$EXAMPLE" -B build; cd build; make binary package; ./custom_opp_*.run\n'
        './custom_opp_*.run --install-path="$OLDPWD/my opp"; cd ..; mv build/*.run .; rm -r build'
    )
    assert printed.count("SUCCESS") == 2
    printed = shell(
        'api=$ASCEND_OPP_PATH/vendors/example/op_api; cat "$ASCEND_OPP_PATH/vendors/config.ini"\n'
        f'{COMPILE} -I"$api/include" -L"$api/lib" -lcust_opapi -lnnopbase -lascendcl\n'
        'LD_LIBRARY_PATH="$api/lib" ./call\n'
        f'{COMPILE} -I"$api/include" -include project/loaded.h -lascendcl -ldl\n'
        '"$api/../scripts/uninstall.sh"; test ! -e "$api"\n'
        'source "my opp/vendors/example/bin/set_env.bash"; ./call'
    )
    assert "load_priority=example\n" in printed
    assert printed.count("-2 -0.5 0 3\n") == 2

    (tmp_path / "real" / "opp").mkdir(parents=True)
    outside = {"PATH": os.environ["PATH"], "ASCEND_OPP_PATH": str(tmp_path / "real" / "opp")}
    done = subprocess.run([*tmp_path.glob("*.run")], env=outside, capture_output=True, text=True)
    assert done.returncode == 2 and "this package is for the emulator" in done.stderr
    assert not [*(tmp_path / "real" / "opp").iterdir()]


def test_a_library_has_its_options_and_keeps_its_sources(shell, tmp_path, source):
    kernel, marked = tmp_path / "project/kernels/scale/entry.cpp", source("package/kernels/scale/entry.cpp")
    kernel.write_text(f"{kernel.read_text()}// {random.Random(0).randbytes(1 << 18).hex()}\n")  # A large package.
    printed = shell(
        f'{CONFIGURE} -DTYPE=SHARED "-DASCEND_COMPUTE_UNIT=ascend950;ascend910b" -DSYNC=--cce-auto-sync=off\n'
        f"make -C build install; {COMPILE} -Iinstalled/include -Linstalled/lib -lcust_opapi -lascendcl\n"
        "LD_LIBRARY_PATH=installed/lib ./call",
        status=1,
    )
    assert printed.count("are left out of the package") == printed.count("are skipped: ascend950") == 1
    (race,) = json.loads((tmp_path / "run.json").read_text())["findings"]
    assert race["kind"] == "race"
    assert {(site["file"], site["line"]) for site in race["sites"]} == {
        (str(kernel), marked.line(mark)) for mark in ("scale", "shift")
    }

    printed = shell(
        f"{CONFIGURE} -DTYPE=STATIC -DSYNC=; make -C build install\n"
        f"{COMPILE} -Iinstalled/include installed/lib/libscaled.a -lascendcl\n"
        "sed -i s/SCALE/misspelt/ project/kernels/scale/entry.cpp; ./call"
    )
    assert "-23.75 -5.75 0.25 9.25\n" in printed
    assert f"{kernel} is not as it was when the package scaled was built" in printed

    printed = shell("make -C build binary", status=1)
    assert f"{kernel}:{marked.line('scale')}:" in printed and "misspelt" in printed
    assert "tiling.cpp:1" in shell("sed -i s/7/8/ project/tiling.cpp; make -C build binary", status=1)


def test_a_package_for_other_chips_is_refused(shell):
    printed = shell(f'{CONFIGURE} -DTYPE=RUN "-DASCEND_COMPUTE_UNIT=ascend310p;ascend950"', status=3)
    assert (
        'ASCEND_COMPUTE_UNIT is "ascend310p, ascend950", and only ascend910b and ascend910_93 are emulated' in printed
    )
