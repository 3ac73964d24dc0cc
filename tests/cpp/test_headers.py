"""Our headers as a whole: what they name exists, they compile together, and they keep out of the user's way."""

import inspect
import re

import pytest

from ascemu import cpp
from ascemu.cpp.bridge import targets
from ascemu.cpp.builds import headers
from support import findings

TEXTS = {path.relative_to(headers.INCLUDE).as_posix(): path.read_text() for path in headers.INCLUDE.rglob("*.h")}


def test_every_target_exists_and_takes_its_keywords():
    sources = (path.read_text() for path in headers.paths(headers.load()).values())  # the generated ones too
    named = {text for source in sources for text in re.findall(r'"((?:lang|host|cpp)\.[\w. ]*\w)"', source)}
    assert len(named) > 300
    for path, *keywords in map(str.split, named):
        target = targets.resolve(path)
        taken = inspect.signature(target).parameters if keywords else {}
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in taken.values()):
            assert set(keywords) <= taken.keys(), path


def test_every_header_compiles_under_macros_that_users_define(tmp_path, device):
    public = sorted(name for name in TEXTS if not name.startswith("ascemu/"))
    (tmp_path / "a.cpp").write_text("".join(f'#include "{name}"\n' for name in public) + "int main() { return FAULT; }")
    assert cpp.run(tmp_path / "a.cpp", defines=["FAULT=3", "DONE", "HANDLE", "GLOBAL", "VIEW", "TEXT"]) == 3


def test_a_header_declares_only_its_own_side(tmp_path, device):
    (tmp_path / "kernel.cpp").write_text(
        '#include "kernel_operator.h"\nstruct NpuArch { int aclError, platform_ascendc; };\n'
        "int aclrtMalloc = 2, matmul_tiling = 3; int ascemu() { return aclrtMalloc + matmul_tiling; }"
    )
    (tmp_path / "main.cpp").write_text(
        '#include "acl/acl.h"\nnamespace AscendC { int TPipe = 1, Add = 1; }\nenum CubeFormat { ND };\n'
        "int ascemu(); int main() { return ascemu() + AscendC::TPipe + AscendC::Add; }"
    )
    assert cpp.run([tmp_path / "main.cpp", tmp_path / "kernel.cpp"]) == 7


def test_cpu_debugging_brings_the_checked_c_functions(tmp_path, device):
    (tmp_path / "a.cpp").write_text(
        '#include "tikicpulib.h"\nint main() { char a; memcpy_s(&a, 1, "*", 1); return a; }'
    )
    assert cpp.run(tmp_path / "a.cpp") == ord("*")
    assert not findings(device)


def test_the_users_header_comes_before_ours_but_a_toolkits_does_not(tmp_path, device):
    for name, text in {"mine/kernel_utils.h": "#define MINE 4", "toolkit/kernel_operator.h": "#error real"}.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    (tmp_path / "a.cpp").write_text(
        '#include "kernel_operator.h"\n#include "kernel_utils.h"\nint main() { return MINE; }'
    )
    assert cpp.run(tmp_path / "a.cpp", include_dirs=[tmp_path / "toolkit", tmp_path / "mine"]) == 4


@pytest.mark.parametrize(("first", "lines"), [("", [2]), ('#include "kernel_operator.h"', [])])
def test_source_that_leaves_out_a_header_runs_with_a_warning(tmp_path, device, first, lines):
    (tmp_path / "a.cpp").write_text(f"{first}\nint main() {{ return int(AscendC::TPosition::A1); }}")
    assert cpp.run(tmp_path / "a.cpp") == 1
    assert [f.sites[0].line for f in findings(device) if f.kind == "not-ascend-c"] == lines
