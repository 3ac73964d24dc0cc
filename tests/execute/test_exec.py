"""`ascemu exec`: the compiler driver, programs that run by themselves, and one verdict for a whole command."""

import shutil
import sys
from pathlib import Path

import pytest

from ascemu.cpp.toolkit import flags
from ascemu.emulator.diagnostics.errors import NotEmulated

EXAMPLES = Path(__file__).parents[2] / "examples"
RIGHT = "Ascend910B1 13 20\n"  # 10 + 3 + the index


@pytest.fixture(scope="module")
def built(project):
    """`main.cpp` from the plain compiler, linked with a right kernel and a racy one in each kind of library."""
    done = project.shell(
        """
        c++ -std=c++11 -g -I"$ASCEND_HOME_PATH/include" -c main.cpp
        bisheng -lib kernel.asc -o libright.a --npu-arch=dav-2201
        c++ main.o libright.a -L"$ASCEND_HOME_PATH/lib64" -lascendcl -Wl,--gc-sections -o right
        bisheng -shared -fPIC -O2 -DRACE --npu-soc=ascend910b4 kernel.asc -o libracy.so
        bisheng main.o -L. -lracy -Wl,-rpath,'$ORIGIN' -o racy
        """
    )
    assert done.returncode == 0, done.stderr
    assert "no kernel ran" in done.stderr
    return project


def test_a_program_runs_by_itself(built):
    """It comes first, since a first run also links the kernels."""
    right, racy = built.run("./right", env={}), built.run("./racy", env={})
    assert (right.returncode, right.stdout, right.stderr) == (0, RIGHT, "")
    assert racy.returncode == 1 and "kernel.asc:{1}".format(*built.line("store")) in racy.stderr


def test_one_verdict_covers_every_program(built):
    done = built.shell(f"./right; ./racy; {sys.executable} {EXAMPLES / 'add.py'} >&2; echo on", "--report", "page.html")
    assert done.stdout == RIGHT + RIGHT.replace("B1", "B4") + "on\n"
    assert [(one["chip"][-2:], one["device"]) for one in done.summary["launches"]] == [("B1", 0), ("B4", 1), ("B1", 2)]
    assert built.found(done) == [("race", {built.line("second"), built.line("store")})]
    assert done.returncode == 1
    assert "DataCopy(to, a, 8)" in (built.folder / "page.html").read_text()


def test_a_trace_keeps_its_lines_between_processes(built):
    assert built.shell("./right", "--trace", "exec.json").returncode == 0
    alone = built.run(sys.executable, "-m", "ascemu.tools", "run", "--trace", "run.json", "main.cpp", "kernel.asc")
    assert alone.stdout == RIGHT
    first, second = (
        (built.folder / name).read_text().partition("traceEvents")[2] for name in ("exec.json", "run.json")
    )
    assert first and first == second


def test_the_projects_own_compiler_builds_its_tiling(project):
    flags = '-std=c++17 -Wall -Werror -I"$ASCEND_HOME_PATH/include"'
    done = project.shell(f"c++ {flags} tiling.cpp -ltiling_api -lregister -lplatform -o tiling; ./tiling")
    assert done.stdout == "5 48 64 32\n", done.stderr


def test_a_programs_own_status_and_host_lines(built):
    done = built.shell("./right 7 || echo $?")
    assert done.stdout == RIGHT + "7\n" and done.returncode == 0
    assert built.found(done) == [("leak", {built.line("allocation")})]
    assert "the command exited with status 7" in built.execute("./right", "7").stderr


def test_options_overrule_the_build(built):
    done = built.shell("./racy", "--chip", "Ascend910B2", "--suppress", "race")
    assert (done.returncode, done.stdout, done.summary["suppressed"]) == (0, RIGHT.replace("B1", "B2"), 1)


def test_the_automatic_sync_flag_takes_effect(built):
    done = built.shell("bisheng --cce-auto-sync=off main.o kernel.asc -o manual; ./manual")
    assert built.found(done) == [("race", {built.line("first"), built.line("second")})]


@pytest.mark.parametrize(("define", "kinds"), [("RACE", ["race"]), ("LATE", [])])
def test_a_stripped_program_keeps_its_kernels_lines_and_variables(built, define, kinds):
    done = built.shell(f"bisheng -D{define} -s main.o kernel.asc -o stripped; ./stripped")
    assert done.stdout == RIGHT
    assert built.found(done) == [(kind, {built.line("second"), built.line("store")}) for kind in kinds]


def test_a_crash_is_a_message_and_fails_the_command_even_if_its_script_goes_on(built):
    done = built.shell("bisheng -DCRASH main.o kernel.asc -o crash; ./crash || echo $?")
    assert (done.returncode, done.stdout) == (1, "1\n")
    assert "kernel.asc:{1}: aiv0".format(*built.line("crash")) in done.stderr.replace("block 0 on ", "")


HOSTED = """
import ctypes, numpy as np
from ascemu import host
from ascemu.cpp.toolkit import hosted
device = host.current_device()
program, x = hosted.attach(device), device.to_device(np.full(8, 10, np.float32))
pointer = ctypes.c_void_p(program.pointer_to(x.address))
ctypes.CDLL("./libracy.so").shift(None, pointer, pointer)
device.synchronize()
print(x.numpy()[7], ctypes.c_float.from_address(pointer.value).value)
"""


def test_host_code_in_pythons_process_uses_pythons_device(built):
    (built.folder / "hosted.py").write_text(HOSTED)
    done = built.execute(sys.executable, "hosted.py")
    assert done.stdout == "20.0 13.0\n"
    assert built.found(done) == [("race", {built.line("second"), built.line("store")})]
    site = done.summary["launches"][0]["site"]
    assert [(Path(place["file"]).name, place["line"]) for place in site["callers"]] == [("hosted.py", 8)]


def test_a_program_that_never_reports_is_not_passed_over(built):
    done = built.execute(sys.executable, "-c", "import os; from ascemu import host; host.Device(); os._exit(0)")
    assert done.returncode == 1 and "was ended before it could report" in done.stderr


def test_msprof_writes_a_profile_and_its_program_counts(built):
    done = built.shell("msprof op --output=prof --application='./right 0'")
    assert len(done.summary["launches"]) == 1
    assert any("Shift" in path.read_text() for path in (built.folder / "prof").glob("OPPROF_*/**/*.csv"))


@pytest.mark.skipif(not shutil.which("gdb"), reason="needs gdb")
def test_gdb_stops_in_a_built_programs_kernel(built):
    place = "break kernel.asc:{1}".format(*built.line("store"))
    done = built.shell(
        f"bisheng -O0 -g main.o kernel.asc -o slow; gdb -batch -ex '{place}' -ex run -ex 'p *x' -ex c slow"
    )
    if "ptrace" in done.stderr:
        pytest.skip("this system forbids ptrace")
    assert "$1 = 10" in done.stdout and RIGHT in done.stdout


def test_make_sees_the_headers_that_an_object_needs(built):
    (built.folder / "a b.h").write_text("")
    assert built.shell("bisheng -c -MD -include 'a b.h' kernel.asc").returncode == 0
    rule = (built.folder / "kernel.d").read_text()
    assert rule.startswith("kernel.o: ") and r"a\ project/a\ b.h" in rule


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("bisheng -c kernel.asc --npu-arch=dav-3510", "bisheng: the architecture dav-3510 is not emulated"),
        ("bisheng main.o libright.a -lhccl", "the library hccl is not emulated"),
    ],
)
def test_what_is_not_emulated_is_named_in_one_line(built, script, words):
    done = built.shell(script, "-q")
    assert done.returncode == 3 and words in done.stderr.splitlines()[0]


@pytest.mark.parametrize(
    "flag", ["--enable-simt", "--cce-unheard-of", "--npu-soc=Ascend310P1", "-fsanitize=address", "--cce-aicore-only"]
)
def test_flags_that_are_refused(flag):
    with pytest.raises(NotEmulated, match=flag.rpartition("soc=")[2]):
        flags.parse([flag, "a.asc"])


def test_flags_are_read_as_the_compiler_reads_them(tmp_path):
    (tmp_path / "more").write_text("-D 'A=b c' -UB")
    given = f"-DB -xasc a.txt -x none b.c c.o -Iinc -isystem sys -O0 -g -O2 -std=c++11 -lm @{tmp_path}/more"
    request = flags.parse(given.split())
    assert (request.sources, request.link) == ({"a.txt": "asc", "b.c": "c"}, ["a.txt", "b.c", "c.o", "-l", "m"])
    assert (request.include_dirs, request.defines, request.options) == (["inc", "sys"], ["A=b c"], [])
    assert not request.is_unoptimised


def test_a_real_toolkit_is_left_out(built):
    real = built.folder / "Ascend" / "latest"
    for name, text in {"ascend_toolkit_install.info": "", "bin/npu-tool": "#!/bin/sh", "include/x.h": "#error"}.items():
        (real / name).parent.mkdir(parents=True, exist_ok=True)
        (real / name).write_text(text)
        (real / name).chmod(0o755)
    (built.folder / "x.cpp").write_text('#if __has_include("x.h")\n#include "x.h"\n#endif\n')
    outer = {**built.environment, "ASCEND_HOME_PATH": str(real), "ASCEND_DRIVER": str(real)}
    outer["PATH"] += f":{real}/bin"
    script = f"! command -v npu-tool && ! env | grep Ascend/latest && bisheng -c -I'{real}/include' x.cpp"
    assert built.execute("bash", "-c", script, env=outer).returncode == 0


def test_a_damaged_toolkit_is_mended(built):
    assert built.shell('echo junk > "$ASCEND_HOME_PATH/set_env.sh"; rm "$ASCEND_HOME_PATH/bin/bisheng"').returncode == 0
    assert built.shell('. "$ASCEND_HOME_PATH/bin/setenv.bash"; bisheng --version').returncode == 0


def test_mistaken_commands(built):
    (built.folder / "run.sh").write_text("")
    assert "ascemu exec bash run.sh" in built.run(sys.executable, "-m", "ascemu.tools", "run", "run.sh").stderr
    assert "ascemu exec bash run.sh" in built.execute("run.sh").stderr
    done = built.execute("true", env={**built.environment, "CXX": "no-such-compiler"})
    assert done.returncode == 1 and len(done.stderr.splitlines()) == 1
