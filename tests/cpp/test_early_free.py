"""Memory that a kernel reads through a raw pointer, freed before the kernel ends."""

from pathlib import Path

import pytest

from ascemu.cpp.whole import run
from support import findings

PROGRAM = Path(__file__).with_name("sources") / "early_free.cpp"


@pytest.mark.parametrize("repaired", [False, True])
def test_the_free_is_reported_and_the_kernel_still_reads_the_values(device, capfd, repaired):
    assert run([PROGRAM], ["repaired"] * repaired) == 0
    assert capfd.readouterr().out.strip() == "42"
    marks = [(f.kind, f.severity, {site.text.partition("// @")[2] for site in f.sites}) for f in findings(device)]
    expected = [("use-after-free", "error", {"load", "free"}), ("use-after-free", "warning", {"launch", "free"})]
    assert sorted(marks) == ([] if repaired else expected)


@pytest.mark.parametrize("repaired", [False, True])
def test_a_workspace_freed_under_a_kernel_is_an_error_and_still_works(device, capfd, repaired):
    assert run([PROGRAM], ["workspace", str(int(repaired))]) == 0
    assert capfd.readouterr().out.strip() == "7"
    assert {(f.kind, f.severity) for f in findings(device)} == (set() if repaired else {("use-after-free", "error")})
    assert any(site.text.endswith("@pointer") for f in findings(device) for site in f.sites) != repaired
