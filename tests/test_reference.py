"""The reference pages have every option, field and kind of finding that the product has, and their examples hold."""

import json
import re
import runpy
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

from ascemu import host
from ascemu.emulator.diagnostics.findings import KINDS
from ascemu.tools.cli import COMMANDS, main

ROOT = Path(__file__).parents[1]

#: What findings.md says that its examples may assume.
KERNEL = """
import ascemu.lang as asc

@asc.jit
def kernel(x_address: asc.GlobalAddress, z_address: asc.GlobalAddress):
    x, z = asc.GlobalTensor(), asc.GlobalTensor()
    x.set_global_buffer(x_address, 64)
    z.set_global_buffer(z_address, 64)
    pipe, queue = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1)
    first, second = asc.TBuf(asc.TPosition.VECCALC), asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(first, 256)
    pipe.init_buffer(second, 256)
    pipe.init_buffer(queue, 1, 256)
    a, b = first.get(asc.float32), second.get(asc.float32)
    asc.data_copy(a, x, 64)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
"""


def page(name):
    return (ROOT / "docs" / "reference" / name).read_text("utf-8")


def sections(name, hashes):
    """The text under each heading of one level whose title is in backquotes."""
    pattern = rf"(?ms)^{hashes} `([^`]+)`\n(.*?)(?=^#{{1,{len(hashes)}}} |\Z)"
    return dict(re.findall(pattern, page(name)))


FINDINGS = sections("findings.md", "###")
EXAMPLES = {kind: found[1] for kind, text in FINDINGS.items() if (found := re.search(r"(?s)```diff\n(.*?)```", text))}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_and_its_section_name_the_same_options(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    headings = re.findall(r"(?m)^  (-\S.*?)(?:  |$)", capsys.readouterr().out)
    offered = set(re.findall(r"(?:^|, )(-[-\w]+)", ", ".join(headings))) - {"-h", "--help"}
    own_text = sections("cli.md", "##")[f"ascemu {command}"].partition("### What can be compared")[0]
    assert set(re.findall(r"`(--?[a-zA-Z][-\w]*)", own_text)) == offered


def test_the_fields_of_a_launch_in_json_are_those_listed(tmp_path):
    # Running a script takes over its process, as `python` does, so it gets one of its own.
    example = ROOT / "examples" / "missing_flag_repaired.py"
    subprocess.run([sys.executable, "-m", "ascemu.tools", "run", "--json", tmp_path / "run.json", example], check=True)
    (launch,) = json.loads((tmp_path / "run.json").read_text())["launches"]
    table = page("formats.md").partition("| Field | Holds |")[2].partition("\n\n")[0]
    assert {name for cell in re.findall(r"(?m)^\|(.*?)\|", table) for name in re.findall(r"\w+", cell)} == set(launch)


def test_every_kind_of_finding_has_a_link_an_example_and_a_repair():
    assert sorted(FINDINGS) == sorted(KINDS)
    assert [kind for kind in KINDS if f"[`{kind}`](#{kind})" not in page("findings.md")] == []
    assert [kind for kind, text in FINDINGS.items() if "**Repair:**" not in text] == []
    assert set(KINDS) - set(EXAMPLES) == {"trace-limit"}  # its example is in words, since it takes millions of steps


def findings_of(example, sign, file):
    """Runs the lines of a diff that have this sign or none, in the setting that its comment names."""
    code = "".join(line[2:] for line in example.splitlines(keepends=True) if line[0] in (sign, " "))
    with host.Device(collect=True, timing_only="--timing-only" in code) as device:
        if "# On the host" in code:
            file.write_text(code)
            runpy.run_path(str(file), {"np": np, "device": device, "stream": device.create_stream()})
        else:
            file.write_text(KERNEL + textwrap.indent(code, "    "))
            x, z = np.arange(64, dtype=np.float32), np.full(64, -1, np.float32)
            kernel = runpy.run_path(str(file))["kernel"]
            kernel[2 if "# Two blocks" in code else 1](device.to_device(x), device.to_device(z))
    return device.findings


@pytest.mark.parametrize("kind", [kind for kind, example in EXAMPLES.items() if "// C++" not in example])
def test_an_example_draws_its_finding_and_its_repair_is_clean(kind, tmp_path):
    assert kind in [finding.kind for finding in findings_of(EXAMPLES[kind], "-", tmp_path / "faulty.py")]
    left = findings_of(EXAMPLES[kind], "+", tmp_path / "repaired.py")
    assert [str(finding) for finding in left if finding.kind == kind or finding.severity != "note"] == []


@pytest.mark.parametrize("name", ["host.md", "tiling.md", "allocator.md"])
def test_the_python_on_a_page_about_the_host_runs_clean(name):
    names = {}
    exec("\n".join(re.findall(r"(?s)```python\n(.*?)```", page(name))), names)
    assert names["device"].findings == []
