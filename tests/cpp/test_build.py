"""The compile step: its cache, and what it says when it fails."""

import subprocess

import pytest

from ascemu import cpp, host
from ascemu.cpp.builds.compilation import Compilation
from ascemu.cpp.builds.recipe import Recipe
from ascemu.cpp.source.rewrite import rewrite
from ascemu.cpp.source.unit import Unit


def test_only_a_change_compiles_again(tmp_path, device, monkeypatch):
    folder = tmp_path / 'a "folder" $HOME é'
    (folder / "include").mkdir(parents=True)
    main, header = folder / "main.cpp", folder / "include" / "value.h"
    main.write_text('#include "value.h"\nint main() { return VALUE + EXTRA; }')
    header.write_text("#define VALUE 1")

    def run():
        return cpp.run(main, include_dirs=[header.parent], defines=["EXTRA=10"])

    assert run() == 11
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        assert run() == 11
    header.write_text("#define VALUE 2")
    assert run() == 12
    (folder / "value.h").write_text("#define VALUE 3")
    assert run() == 13


def test_a_missing_compiler_says_what_to_install(tmp_path, monkeypatch):
    (tmp_path / "a.cpp").write_text("int main() {}")
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("CXX", raising=False)
    with pytest.raises(cpp.CompilerMissing, match=r"apt install g\+\+"):
        cpp.run(tmp_path / "a.cpp")


def test_missing_names_are_listed_together(tmp_path):
    (tmp_path / "a.cpp").write_text(
        "__global__ __vector__ void K() {\n AscendC::Teleport(1);\n AscendC::TPipe p; p.InitSpmBuffer(8);\n}\n"
        "int main() { aclrtLevitate(); }"
    )
    with pytest.raises(host.NotEmulated) as raised:
        cpp.run(tmp_path / "a.cpp")
    lines = {name: line for name, (_, line) in raised.value.names.items()}
    assert lines == {"AscendC::Teleport": 2, "AscendC::TPipe::InitSpmBuffer": 3, "aclrtLevitate": 5}
    assert "copy to a workspace" in str(raised.value)


@pytest.mark.parametrize(
    ("text", "error", "words"),
    [
        ("int main() {\n return counter; }", cpp.CompileError, r"a.cpp:2:.*counter"),
        ('#include "mine.h"', cpp.CompileError, r"a.cpp:1:.*mine.h"),
        ('\n#include "graph/graph.h"', cpp.MissingNames, r"a.cpp:2: graph/graph.h"),
        ("int f() { return 0; }", cpp.CompileError, "no main function"),
        ("int main() {\n K<<<1>>>; }", cpp.CompileError, "a.cpp:2: error: a launch is written"),
        ("\n__global__ __mix__(2, 1) void K() {}", cpp.CompileError, "a.cpp:2: error: __mix__ takes"),
        ("void K(GM_ADDR p) {\n GET_TILING_DATA(t, p); }", cpp.CompileError, "a.cpp:2: .*REGISTER_TILING_DEFAULT"),
    ],
)
def test_errors_are_at_the_users_line(tmp_path, text, error, words):
    (tmp_path / "a.cpp").write_text(text)
    with pytest.raises(error, match=words):
        cpp.run(tmp_path / "a.cpp")


@pytest.mark.parametrize(
    ("options", "words"), [({"defines": ["1A"]}, "NAME=VALUE"), ({"instantiate": ['K"); x']}, "Add<half, 8>")]
)
def test_bad_options_are_refused(options, words):
    with pytest.raises(host.UsageError, match=words):
        cpp.load(__file__, **options)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("__global__ void K() { Add(); } void Unused() { Mmad(); }", "AIV_ONLY"),
        ("struct A { void f() { Mmad(); } }; __global__ void K() { A().f(); }", "AIC_ONLY"),
        ("struct A { void f(); }; void A::f() { Mmad(VECIN); } __global__ void K() { A a; }", "MIX_AIC_1_2"),
        ("__global__ void K() { Matmul<> m; }", "MIX_AIC_1_2"),
        ("__ascemu_cube_only__ __global__ void K() { Matmul<> m; }", "AIC_ONLY"),
        ("__cube__ __global__ void K() {}", "AIC_ONLY"),
        ("__global__ __mix__(1, 1) void K() {}", "MIX_AIC_1_1"),
        ("__global__ void K() { KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0); }", "MIX_AIV_1_0"),
    ],
)
def test_the_kind_of_a_kernel(text, kind):
    assert rewrite(Unit(f'# 1 "a.cpp"\n{text}\n', lambda name: False)).kinds == {kind}


def test_every_declaration_of_every_family_compiles(tmp_path):
    (tmp_path / "a.cpp").write_text('#include "tiling/tiling_api.h"')
    compilation = Compilation(Recipe((str(tmp_path / "a.cpp"),)), tmp_path)
    unit = compilation._preprocess(str(tmp_path / "a.cpp"), for_cube=False)
    text = unit.restored(unit.text)
    (tmp_path / "a.ii").write_text(compilation.declare(text, set(compilation.catalogue.families)))
    command = [*compilation.cxx, "-std=gnu++17", "-w", "-fsyntax-only", tmp_path / "a.ii"]
    assert subprocess.run(command, capture_output=True, text=True).stderr == ""
