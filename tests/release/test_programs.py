"""The examples, the manual's snippets, the C++ names and the command lines of release e55eaf1 still work.

An example that is unchanged in `examples/` is run by that example's own test, and not again here.
"""

import hashlib
import re
import runpy
from pathlib import Path

import pytest

from ascemu import cpp
from ascemu.tools import cli

RELEASE = Path(__file__).with_name("e55eaf1")
OPTIONS = [line.split() for line in (RELEASE / "options.txt").read_text().splitlines()]


def test_each_example_is_unchanged_or_has_a_copy(workshop):
    recorded = [line.split() for line in (RELEASE / "examples.sha256").read_text().splitlines()]
    files = [(digest, workshop / "examples" / name, name) for digest, name in recorded]
    lost = [name for digest, file, name in files if hashlib.sha256(file.read_bytes()).hexdigest() != digest]
    assert not lost, f"keep the release's version in {RELEASE / 'examples'}: git show e55eaf1:examples/{lost[0]}"


@pytest.mark.parametrize("name", sorted(str(file.relative_to(RELEASE)) for file in RELEASE.glob("examples/**/*.py")))
def test_the_examples_that_have_changed_since(python, name):
    python(f"pytest -q {name}" if "test_" in name else f"ascemu.tools run -q {name}")


@pytest.mark.parametrize("page", sorted(file.stem for file in RELEASE.glob("snippets/*.py")))
def test_the_snippets(workshop, device, request, page):
    if page == "cpp":
        request.getfixturevalue("cpp_compiler")
    names = runpy.run_path(str(RELEASE / "snippets" / f"{page}.py"))
    names.get("test_add", lambda: None)()
    device = names.get("device", device)
    device.synchronize()
    assert device.now > 0 and [finding for finding in device.findings if finding.severity != "note"] == []


@pytest.mark.parametrize("command", sorted({line[0] for line in OPTIONS}))
def test_the_options_of_each_command(command, capfd):
    with pytest.raises(SystemExit, match="0"):
        cli.main([command, "--help"])
    listed = re.findall(r"^  (-.*?)(?:  |$)", capfd.readouterr().out, re.M)
    takes_value = {
        option: not entry.split()[-1].startswith("-")
        for entry in listed
        for option in re.findall(r"(?:^|, )(-[\w-]+)", entry)
    }
    recorded = {option: bool(value) for name, option, *value in OPTIONS if name == command}
    assert {option: takes_value.get(option) for option in recorded} == recorded


def test_a_run_with_every_option_for_python(python, workshop):
    options = "--chip chip.toml --auto-sync off --suppress race@program.py:15 --timing-only --advice --all"
    assert "move" in python(f"ascemu.tools run {options} --full-traceback --report r.html --svg r.svg program.py")
    assert "<svg" in (workshop / "r.svg").read_text("utf-8") and "move" in (workshop / "r.html").read_text("utf-8")


def test_the_plugin(python, workshop):
    (workshop / "test_old.py").write_text(
        "import runpy, pytest\n"
        "@pytest.mark.ascemu(chip='Ascend910B4', auto_sync=False, suppress=['leak'], timing_only=True)\n"
        "def test_marked(ascemu_device):\n"
        "    assert ascemu_device.chip.name == 'Ascend910B4'\n"
        "def test_racy(ascemu_device):\n"
        "    runpy.run_path('program.py')\n"
        "    finding = ascemu_device.findings[0]\n"
        "    site, access = finding.sites[1], finding.accesses[1]\n"
        "    assert (ascemu_device.chip.name, site.file[-10:], site.line) == ('Ascend910B3', 'program.py', 15)\n"
        "    assert (access.core, access.pipe, access.operation, access.writes) == ('aiv0', 'MTE3', 'DataCopy', 0)\n"
        "    assert (access.tensor, access.start, access.end, access.iteration) == ('local', 0, 256, 0)\n"
    )
    assert "2 passed" in python("pytest -q --ascemu --ascemu-chip Ascend910B3 --ascemu-collect test_old.py")


def test_the_cpp_headers_macros_and_names(tmp_path, device, cpp_compiler):
    forms = {
        "header": '#include "{name}"',
        "macro": "#ifndef {name}\n#error {name}\n#endif",
        "namespace": "namespace n{number} {{ using namespace {name}; }}",
        "name": "#ifndef {bare}\nnamespace n{number} {{ using {name}; }}\n#endif",  # a constant may now be a macro
    }
    recorded = enumerate(line.split() for line in (RELEASE / "cpp.txt").read_text().splitlines())
    lines = [forms[kind].format(name=name, bare=name.rpartition(":")[2], number=n) for n, (kind, name) in recorded]
    (tmp_path / "all.cpp").write_text("\n".join([*lines, "int main() { return 7; }"]))
    assert cpp.run(tmp_path / "all.cpp") == 7
