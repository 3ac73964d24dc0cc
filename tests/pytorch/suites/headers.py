"""What C++ can do with torch_npu's headers."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import torch_npu

from ascemu import host


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path, source = tmp_path_factory.mktemp("probe") / "libprobe.so", Path(__file__).with_name("probe.asc")
    homes = [os.path.dirname(package.__file__) for package in (torch, torch_npu)]
    flags = [flag for home in homes for flag in (f"-I{home}/include", f"-L{home}/lib")]
    subprocess.run(["bisheng", "-std=c++20", "-shared", *flags, source, "-ltorch_npu", "-o", path], check=True)
    return path


@pytest.fixture(scope="module")
def probe(library):
    torch.ops.load_library(library)
    return torch.ops.probe


def test_a_dropped_workspace_lasts_until_the_next_allocation(probe, finds):
    x = torch.tensor([3.0]).npu()
    with finds():
        assert probe.through_workspace(x, False).item() == 3
    with finds("use-after-free", "move"):
        probe.through_workspace(x, True)


def test_streams_and_events(probe, finds):
    with finds():
        assert probe.on_side_stream(torch.full((1,), 3.0, device="npu"), True).item() == 3
    x = torch.zeros(1).npu()
    with finds("stream-race", "move", "launch", "call", "fill"):
        y = probe.on_side_stream(x, False)  # @call
        y.zero_()  # @fill


@pytest.mark.parametrize(
    ("which", "message"),
    list(enumerate(["graph operator Relu is not", "format 29 is not", "Failing .* 161001", "npu:1 is not"])),
)
def test_refusals(probe, which, message):
    with pytest.raises(RuntimeError, match=message):
        probe.misuse(which)


def test_an_extension_does_not_pretend_to_run_on_another_chip(probe):
    x = torch.zeros(1).npu()
    with host.Device("Ascend910B4"), pytest.raises(RuntimeError, match="cannot have the chip Ascend910B4"):
        probe.through_workspace(x, False)


def test_an_extension_may_call_acl_before_the_first_tensor(library):
    code = f"import torch; torch.ops.load_library({str(library)!r}); print(torch.ops.probe.chip(), torch.ones(1).npu())"
    printed = subprocess.run([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True, check=True).stdout
    assert printed == "Ascend910B1 tensor([1.], device='npu:0')\n"
