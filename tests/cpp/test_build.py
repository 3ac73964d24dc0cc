"""What the compile step says when it fails."""

import re

import pytest

from ascemu import cpp, host
from ascemu.tools.views.tracebacks import describe


def test_a_missing_compiler_says_what_to_install(tmp_path, monkeypatch):
    (tmp_path / "a.cpp").write_text("int main() {}")
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("CXX", raising=False)
    with pytest.raises(cpp.CompilerMissing, match=r"apt install g\+\+"):
        cpp.run(tmp_path / "a.cpp")


def test_missing_names_are_listed_together(tmp_path):
    (tmp_path / "a.cpp").write_text(
        '#include "kernel_operator.h"\n__global__ __vector__ void K() {\n AscendC::Teleport(1);\n'
        " AscendC::TPipe p; p.Levitate(8);\n asc_add(1);\n}\nint main() {}"
    )
    with pytest.raises(host.NotEmulated) as raised:
        cpp.run(tmp_path / "a.cpp")
    lines = {name: line for name, (_, line) in raised.value.names.items()}
    assert lines == {"AscendC::Teleport": 3, "AscendC::TPipe::Levitate": 4, "asc_add": 5}
    assert "asc_add: " in str(raised.value)
    assert re.findall(r'File ".*/(.*)"', describe(raised.value)) == ["test_build.py", "a.cpp"]


@pytest.mark.parametrize(
    ("text", "error", "words"),
    [
        ("int main() {\n return counter; }", cpp.CompileError, r"a.cpp:2:.*counter"),
        (
            '#include "kernel_operator.h"\nusing namespace AscendC;\nint main() { CopyTileIn(); }',
            cpp.CompileError,
            r"a.cpp:3:.*CopyTileIn",
        ),
        ('#include "mine.h"', cpp.CompileError, r"a.cpp:1:.*mine.h"),
        ('\n#include "graph/graph.h"', cpp.MissingNames, r"a.cpp:2: graph/graph.h"),
        ("int f() { return 0; }", cpp.CompileError, "no main function"),
        (
            "__global__ void K(int a) {\n if (a) {\n}\nint main() {}",
            cpp.CompileError,
            r"a.cpp:1: error: this '\{' has no partner",
        ),
        (
            "__global__ void K() {\n if (\n#ifdef WIDE\n true) {\n#endif\n}\n}",
            cpp.CompileError,
            r"a.cpp:2: error: this '\(' has no partner before the '\}' at .*a.cpp:6",
        ),
        ("int main() { return '{'; }\n}", cpp.CompileError, r"a.cpp:2: error: this '\}' has no partner"),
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
    ("options", "words"),
    [
        ({"defines": ["1A"]}, "NAME=VALUE"),
        ({"instantiate": ['K"); x']}, "Add<half, 8>"),
        ({"includes": [["a.h", "b.h"]]}, "a string or a path"),
    ],
)
def test_bad_options_are_refused(options, words):
    with pytest.raises(host.UsageError, match=words):
        cpp.load(__file__, **options)
