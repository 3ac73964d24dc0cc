"""Programs that use an operator project: its generated aclnn calls, and its kernel unit tests."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from ascemu import cpp, host
from ascemu.cpp.builds.toolchain import compiler
from ascemu.emulator.diagnostics.errors import UsageError
from support import findings

AXPY = Path(__file__).with_name("sources") / "axpy"
COUNTING = np.arange(12.0)


@pytest.fixture
def run(source, capfd):
    def run(scenario):
        with host.Device(collect=True) as device:
            assert cpp.run(source("aclnn_calls.cpp").path, [scenario], operators=[AXPY]) == 0
        return capfd.readouterr().out, findings(device)

    return run


@pytest.mark.parametrize(
    ("scenario", "expected"),
    [
        ("plain", 3 * COUNTING[:6] + 1000.5),
        ("offset", 3 * COUNTING[4:10] + 1000.5),
        ("transposed", 3 * COUNTING.reshape(3, 4)[:2, 1:].T.ravel() + 1000.5),
        ("unwritten between", 3 * COUNTING.reshape(3, 4)[:2, 1:].T.ravel() + 1000.5),
        ("shifts", 3 * COUNTING[:6] + 1030.5),
        ("second version", 3 * COUNTING[:6] + 30.5),
        ("repeated", 3 * (100 + COUNTING[:6]) + 1000.5),
        ("in place", COUNTING * np.tile([1, 2, 1], 4)),
        ("list", [2, 3, 13]),
    ],
)
def test_values(run, scenario, expected):
    printed, found = run(scenario)
    assert list(map(float, printed.split())) == list(expected)
    assert found == []


@pytest.mark.parametrize(
    ("scenario", "status", "cause", "kind", "severity"),
    [
        ("null", 161001, "x is null", "bad-argument", "warning"),
        ("half", 161002, "does not take x: float16", "bad-argument", "warning"),
        ("negative", 561002, "the bias is negative", "bad-argument", "warning"),
        ("strided list", 561000, "xs is not contiguous", "bad-argument", "warning"),
        ("destroyed", 161002, "x was destroyed at", "use-after-free", "error"),
        ("used up", 161002, "was used up or destroyed at", "use-after-free", "error"),
        ("small workspace", 161002, "GetWorkspaceSize asked for 16777280", "out-of-bounds", "error"),
        ("host memory", 161002, "not the device's memory", "out-of-bounds", "error"),
        ("beyond", 161002, "the strides of x lead beyond", "out-of-bounds", "error"),
    ],
)
def test_a_failure_names_its_cause(run, scenario, status, cause, kind, severity):
    printed, found = run(scenario)
    assert printed.startswith(f"{status} aclnn") and cause in printed
    assert [(f.kind, f.severity) for f in found if cause in f.message] == [(kind, severity)]
    assert {Path(f.sites[0].file).name for f in found} == {"aclnn_calls.cpp"}


def test_destroying_a_used_executor_is_only_a_warning(run):
    printed, found = run("ended twice")
    assert printed == run("plain")[0]
    assert [(f.kind, f.severity) for f in found] == [("use-after-free", "warning")]


def test_an_absent_tensor_keeps_its_index(run):
    assert "3 inputs, one without a shape" in run("negative")[0]


def test_a_strided_output_is_an_error_at_the_launch(run, source):
    (found,) = run("strided output")[1]
    assert (found.severity, found.sites[0].line) == ("error", source("aclnn_calls.cpp").line("launch"))


@pytest.mark.parametrize(("scenario", "kind"), [("unsynchronised", "stream-race"), ("unwritten", "uninitialized")])
def test_the_launch_is_checked_like_any_other(run, scenario, kind):
    assert kind in {f.kind for f in run(scenario)[1]}


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ('#include "aclnnop/aclnn_by_hand.h"\nint main() {}', "aclnnop/aclnn_by_hand.h"),
        ('extern "C" int aclnnByHand();\nint main() { return aclnnByHand(); }', "aclnnByHand"),
    ],
)
def test_a_hand_written_api_is_refused_by_name(device, tmp_path, text, name):
    (tmp_path / "main.cpp").write_text(text)
    with pytest.raises(cpp.MissingNames, match="load_operator") as caught:
        cpp.run(tmp_path / "main.cpp")
    assert list(caught.value.names) == [name]


def test_cmake_chooses_the_inner_form(device, tmp_path):
    project = shutil.copytree(AXPY, tmp_path / "axpy")
    (project / "CMakeLists.txt").write_text("add_modules_sources(OPTYPE axpy ACLNNTYPE aclnn_inner)")
    (tmp_path / "main.cpp").write_text(
        '#include "aclnnInner_twice.h"\n#include "opdev/op_errno.h"\n'
        "int main() { return aclnnInnerTwiceGetWorkspaceSize(nullptr, nullptr, nullptr) == ACLNN_ERR_PARAM_NULLPTR; }"
    )
    assert cpp.run(tmp_path / "main.cpp", operators=project) == 1


@pytest.mark.parametrize(
    ("case", "status", "verdict"),
    [("Wrong", 1, "[  FAILED  ] 1"), *[(case, 0, "[  PASSED  ] 1") for case in ("Right", "Tiled", "Miscounted")]],
)
def test_a_kernel_unit_test(device, capfd, case, status, verdict):
    if not subprocess.check_output([*compiler().command, "-print-file-name=libgtest.a"]).startswith(b"/"):
        pytest.skip("needs GoogleTest")
    test = AXPY / "tests/ut/op_kernel/test_axpy.cpp"
    assert cpp.run(test, [f"--gtest_filter=*{case}"], operators=[AXPY]) == status
    assert verdict in capfd.readouterr().out
    assert findings(device) == []


def test_a_library_is_linked_by_its_bare_name(device, source):
    with pytest.raises(UsageError, match="linked by its name"):
        cpp.run(source("aclnn_calls.cpp").path, link=["-o/tmp/x"])
