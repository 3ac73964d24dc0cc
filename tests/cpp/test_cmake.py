"""The toolkit's CMake packages, through projects that `ascemu exec` builds and runs."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ascemu.cpp.toolkit import folder
from ascemu.emulator.hardware.chip import chip_names

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ("cmake", "make", "c++"))), reason="needs cmake, make and c++"
)

EXAMPLE = Path(__file__).parents[2] / "examples" / "cmake"
NINJA = "-GNinja" if shutil.which("ninja") else ""


class Project:
    """A copy of one, in a folder with a space in its name."""

    def __init__(self, original, tmp_path):
        self.path = shutil.copytree(original, tmp_path / "my project", ignore=shutil.ignore_patterns("build"))

    def run(self, script, status=0):
        command = [sys.executable, "-m", "ascemu.tools", "exec", "--json", "run.json", "bash", "-ec", script]
        done = subprocess.run(command, cwd=self.path, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        self.result = json.loads((self.path / "run.json").read_text())
        return done.stdout + done.stderr

    def edit(self, name, old, new):
        text = (self.path / name).read_text()
        assert old in text
        (self.path / name).write_text(text.replace(old, new))

    def place(self, name, text):
        (line,) = [n for n, line in enumerate((self.path / name).read_text().splitlines(), 1) if text in line]
        return name, line

    def places(self, kind):
        sites = (site for found in self.result["findings"] if found["kind"] == kind for site in found["sites"])
        return {(Path(site["file"]).name, site["line"]) for site in sites}


def test_the_example_passes_alike_in_every_mode(tmp_path):
    project = Project(EXAMPLE, tmp_path)
    printed = project.run("for mode in cpu sim npu; do bash run.sh $mode Ascend910B4; done")
    assert printed.count("0 of 4096 values are wrong") == 3
    assert "3 launches on Ascend910B4" in printed
    assert len({launch["cycles"] for launch in project.result["launches"]}) == 1
    assert project.result["findings"] == []


@pytest.mark.parametrize("mode", ["cpu", "npu"])
def test_faults_planted_in_the_example_fail_the_command_at_their_lines(tmp_path, mode):
    project = Project(EXAMPLE, tmp_path)
    project.edit("ramp.cpp", "Order<HardEvent::MTE3_V>();", "")
    project.edit("main.cpp", "aclrtFree(yDevice);", "")
    assert "0 of 4096 values are wrong" in project.run(f"bash run.sh {mode}", status=1)
    assert project.places("race") == {project.place("ramp.cpp", text) for text in ("DataCopy(yGm", "Muls(", "Relu(")}
    if mode == "npu":  # The machine's own compiler built this file.
        assert project.places("leak") == {project.place("main.cpp", "aclrtMalloc(&yDevice")}


@pytest.mark.parametrize("generator", ["", NINJA][: 1 + bool(NINJA)])
def test_the_language_builds_each_kind_of_library_and_follows_headers(tmp_path, source, generator):
    project = Project(source("language").path, tmp_path)
    printed = project.run(
        f"cmake -B build {generator}; cmake --build build; build/with_archive\n"
        "mssanitizer -t racecheck build/with_library\n"
        "sed -i s/7/8/ value.h; cmake --build build --target with_archive; msopprof build/with_archive\n"
        "nm -D build/libloadable.so"
    )
    assert re.findall(r"filled with (\d+)", printed) == ["7", "107", "8"]
    assert " T Fill\n" in printed and "despite -t racecheck" in printed
    assert (project.path / "build/include/in_library/aclrtlaunch_fill.h").is_file()
    assert len([*project.path.glob("OPPROF_*")]) == 1


@pytest.mark.parametrize("options", ["-DRUN_MODE=npu", f"-DRUN_MODE=cpu {NINJA}"])
def test_the_older_functions_reach_the_kernel_and_its_launch_function(tmp_path, source, options):
    project = Project(source("older").path, tmp_path)
    printed = project.run(
        f"cmake -B build -DSOC_VERSION=ascend910b3 {options}; cmake --build build -j 2; build/main\n"
        "sed -i 's/OFFSET = 0/OFFSET = 10/' inc/pair.h; cmake --build build; build/main\n"
        "cmake --install build --prefix out"
    )
    assert re.findall("seen (.*)", printed) == ["1106 62 9 4 on Ascend910B3", "1116 62 9 4 on Ascend910B3"]
    installed = sorted(file.name for file in (project.path / "out").rglob("*.*"))
    assert installed == ["aclrtlaunch_generic.h", "aclrtlaunch_mix.h", "aclrtlaunch_plain.h", "libkernels.so"]
    assert (
        "aclrtlaunch_generic is not emulated"
        in (project.path / "out/include/kernels/aclrtlaunch_generic.h").read_text()
    )


OLDER = "include($ENV{ASCEND_HOME_PATH}/ascendc_devkit/tikcpp/samples/cmake/ascendc.cmake)"
LANGUAGE = "find_package(ASC)\nenable_language(ASC)"


@pytest.mark.parametrize(
    ("text", "status", "message"),
    [
        (f"set(CMAKE_ASC_ARCHITECTURES dav-3510)\n{LANGUAGE}", 3, "the architecture dav-3510 is not emulated; give"),
        (f"set(CMAKE_ASC_ENABLE_SIMT ON)\n{LANGUAGE}", 3, "CMAKE_ASC_ENABLE_SIMT is not emulated"),
        (f"set(CMAKE_ASC_RUN_MODE gpu)\n{LANGUAGE}", 1, "CMAKE_ASC_RUN_MODE is cpu, sim or npu, not 'gpu'"),
        ("find_package(AICPU REQUIRED)", 3, "the AICPU language is not emulated"),
        ("find_package(ASC)\nascendc_fatbin_library(k k.cpp)", 3, "ascendc_fatbin_library(k) is not emulated"),
        (OLDER, 1, "SOC_VERSION is not set"),
        (
            f"set(SOC_VERSION Ascend310P3)\n{OLDER}",
            3,
            f"SOC_VERSION 'Ascend310P3' is not emulated; choose one of {', '.join(chip_names())}\n",
        ),
    ],
)
def test_bad_input_is_named_in_one_line(tmp_path, text, status, message):
    (tmp_path / "empty").mkdir()
    project = Project(tmp_path / "empty", tmp_path)
    (project.path / "CMakeLists.txt").write_text(f"cmake_minimum_required(VERSION 3.16)\nproject(P NONE)\n{text}\n")
    assert f"ascemu: {message}" in project.run("cmake -B build", status)


def test_cpu_mode_names_another_chip(tmp_path):
    assert "the SoC version Ascend310P3 is not emulated" in Project(EXAMPLE, tmp_path).run(
        "bash run.sh cpu Ascend310P3", 3
    )


def test_the_packages_are_wherever_projects_look():
    root = folder.ensured()
    for place in ("compiler", "tools", "toolkit/tools", "."):
        assert (root / place / "tikcpp/ascendc_kernel_cmake/ascendc.cmake").is_file()
    for place in ("tikicpulib", "cpudebug"):
        assert (root / "tools" / place / "lib/cmake/tikicpulib-config.cmake").is_file()
