"""The build cache is never stale and never stuck, and a module's process goes with it."""

import gc
import os
import threading
from pathlib import Path

import numpy as np
import pytest

from ascemu import cpp, host
from ascemu.cpp.builds import cache, compilation, objects, stamp, toolchain

KERNEL = '#include "value.h"\n__global__ __vector__ void K(__gm__ int* z) { z[0] = VALUE; }'


@pytest.fixture(autouse=True)
def _stamps_at_once(monkeypatch):
    """A stamp is not taken of files as new as a test's, which would leave it untested."""
    monkeypatch.setattr(stamp, "_COARSEST_CLOCK_NS", 0)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / 'a "folder" $HOME é'


@pytest.fixture
def write(folder):
    def write(name, text):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        return folder / name

    return write


@pytest.fixture
def commands(monkeypatch):
    """The compiler's commands."""
    seen = []
    for module in (compilation, objects):
        monkeypatch.setattr(module, "call", lambda command: seen.append(command) or toolchain.call(command))
    return seen


def value(module):
    z = np.zeros(1, np.int32)
    module.K[1](z)
    return z[0]


def children():
    return {pid for task in Path("/proc/self/task").iterdir() for pid in (task / "children").read_text().split()}


def test_only_a_change_runs_the_compiler(write, device, commands):
    main, other = write("main.cpp", "int f(); int main() { return f(); }"), write("f.cpp", "int f() { return 1; }")
    assert cpp.run([main, other]) == 1
    commands.clear()
    assert (cpp.run([main, other]), commands) == (1, [])
    write("f.cpp", "int f() { return 1; }  // the same code")
    assert cpp.run([main, other]) == 1
    assert all("-E" in command for command in commands)
    write("f.cpp", "int f() { return 2; }")
    assert cpp.run([main, other]) == 2
    assert sum(str(command[-1]).endswith(".o") for command in commands) == 1


@pytest.mark.parametrize(
    ("include", "changed"),
    [
        ('#include "sub/value.h"', "late/sub/value.h"),
        ('#include "sub/value.h"', "early/sub/value.h"),
        ('#include "sub/value.h"', "sub/value.h"),
        ("#define NAME <sub/value.h>\n#include NAME", "early/sub/value.h"),
        ('#if __has_include("new.h")\n#include "new.h"\n#else\n#define VALUE 1\n#endif', "early/new.h"),
        ("#include <found.h>", "searched/found.h"),
    ],
)
def test_a_header_that_changes_or_appears(folder, write, device, monkeypatch, include, changed):
    monkeypatch.setenv("CPLUS_INCLUDE_PATH", str(write("searched/found.h", "#define VALUE 1").parent))
    write("late/sub/value.h", "#define VALUE 1")
    main, folders = write("a.cpp", f"{include}\nint main() {{ return VALUE; }}"), [folder / "early", folder / "late"]
    assert cpp.run(main, include_dirs=folders) == 1
    write(changed, "#define VALUE 2")
    assert cpp.run(main, include_dirs=folders) == 2


def test_an_edit_in_the_middle_of_a_build(write, device, monkeypatch):
    main = write("a.cpp", "int in_mid_build; int main() { return 1; }")
    with monkeypatch.context() as patch:
        edit = lambda command: write("a.cpp", "int main() { return 22; }") and toolchain.call(command)  # noqa: E731
        patch.setattr(objects, "call", edit)
        patch.setattr(stamp, "_COARSEST_CLOCK_NS", 10**7)
        assert cpp.run(main) == 1
    assert cpp.run(main) == 22


def test_whatever_is_damaged_is_made_again(write, tmp_path, device, monkeypatch):
    monkeypatch.setenv("ASCEMU_CACHE_DIR", str(tmp_path / "cache"))
    source = write("k.cpp", KERNEL)
    for number in (1, 2):  # The second precompiles the headers.
        write("value.h", f"#define VALUE {number}")
        assert value(cpp.load(source)) == number
    assert any(cache.folder().glob("*.pch"))
    for number, is_note in ((3, False), (4, True)):
        for path in cache.folder().rglob("*"):
            if path.is_file() and (path.suffix == ".json") == is_note:
                data, mode = path.read_bytes(), path.stat().st_mode
                path.unlink()
                path.write_bytes(b"[]" if is_note else data[: len(data) // 2])
                path.chmod(mode)
        assert value(cpp.load(source)) == number - 1
        write("value.h", f"#define VALUE {number}")
        assert value(cpp.load(source)) == number


def test_the_oldest_files_go_when_the_cache_is_full(tmp_path, monkeypatch):
    monkeypatch.setenv("ASCEMU_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(cache, "KEPT_BYTES", 250)
    for age_days in range(4):
        (tmp_path / str(age_days)).write_bytes(bytes(100))
        os.utime(tmp_path / str(age_days), (0, 1e9 - age_days * 86400))
    cache.trim()
    assert sorted(path.name for path in tmp_path.glob("?")) == ["0", "1"]


def test_trimming_survives_a_folder_that_goes_meanwhile(tmp_path, monkeypatch):
    monkeypatch.setenv("ASCEMU_CACHE_DIR", str(tmp_path))
    doomed, scan = tmp_path / "scratch", os.scandir
    doomed.mkdir()

    def vanishing(path):
        if str(path) == str(doomed):
            doomed.rmdir()
        return scan(path)

    monkeypatch.setattr(os, "scandir", vanishing)
    cache.trim()
    assert not doomed.exists()


def test_a_dropped_module_ends_its_process_once_its_launches_have_run(write, device):
    write("value.h", "#define VALUE 5")
    gc.collect()
    before, z = children(), device.to_device(np.zeros(1, np.int32))
    cpp.load(write("k.cpp", KERNEL)).K[1](z)
    assert children() > before
    assert z.numpy()[0] == 5
    assert children() == before
    assert value(cpp.load(write("k.cpp", KERNEL))) == 5
    assert children() == before


def test_threads_with_devices_of_their_own_share_a_module(write):
    write("value.h", "#define VALUE 7")
    module, values = cpp.load(write("k.cpp", KERNEL)), []

    def work():
        for _ in range(4):
            with host.Device():
                values.append(value(module))

    threads = [threading.Thread(target=work) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert values == [7] * 12
