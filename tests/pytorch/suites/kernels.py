"""npu tensors as the arguments of Python kernels, of `cpp.load` and of operators."""

from pathlib import Path

import pytest
import torch

import ascemu.lang as asc
from ascemu import cpp, host

EXAMPLES = Path(__file__).parents[3] / "examples"


@asc.jit
def move(dst, src):
    a, b = asc.GlobalTensor(), asc.GlobalTensor()
    a.set_global_buffer(dst)
    b.set_global_buffer(src)
    a.set_value(0, b.get_value(0))  # @move


def test_views_alias_and_nothing_is_copied(ascemu_npu):
    x = torch.arange(4, device="npu")
    transfers = len(ascemu_npu.transfers)
    assert move[1](x[1:], x[3:]) is ascemu_npu.launches[-1] and len(ascemu_npu.transfers) == transfers
    assert x.tolist() == [0, 3, 2, 3]


def test_a_kernel_knows_what_is_unwritten(finds):
    with finds("uninitialized", "move"):
        move[1](torch.empty(1, device="npu"), torch.empty(1, device="npu"))


@pytest.mark.parametrize("repaired", [False, True])
def test_a_kernel_goes_on_the_current_stream(repaired, finds):
    x, y, side = torch.ones(1).npu(), torch.zeros(1).npu(), torch.npu.Stream()
    with finds() if repaired else finds("stream-race", "move", "sum"):
        with torch.npu.stream(side):
            move[1](y, x)
        if repaired:
            side.synchronize()
        assert y.sum().item() == 1 or not repaired  # @sum


def test_temporaries_last_until_their_kernels_have_run(finds):
    side = torch.npu.Stream()
    with finds(), torch.npu.stream(side):
        y = torch.zeros(5, device="npu")
        for n in range(5):
            move[1, side](y[n:], torch.tensor([n + 0.5]).pin_memory().npu(non_blocking=True))
        assert y.tolist() == [0.5, 1.5, 2.5, 3.5, 4.5]


def test_another_device_borrows_the_tensors(finds):
    x = torch.empty(3, device="npu")
    x[1] = 7
    with host.Device("Ascend910B4") as other:
        assert move[1](x, x[1:]) in other.launches
    assert x[:2].tolist() == [7, 7]
    with finds("unwritten-output"):
        x.cpu()


def test_a_stream_that_torch_does_not_know_is_waited_for(ascemu_npu, finds):
    with finds():
        x = torch.arange(2, device="npu")
        move[1, ascemu_npu.create_stream()](x, x[1:])
        assert x.tolist() == [1, 1]


def test_ascend_c_kernels_and_launchers(finds):
    module = cpp.load(EXAMPLES / "cpp" / "add_kernel.cpp")
    x, z = torch.arange(32.0).npu(), torch.empty(2, 16, device="npu")
    with finds():
        module.AddKernel[1](x, x[16:], z[0], 16)
        module.LaunchAdd(1, torch.npu.current_stream(), x, x, z[1], 16)
        assert z.tolist() == [[2 * n + 16 for n in range(16)], [2 * n for n in range(16)]]
    with finds("out-of-bounds"):
        module.AddKernel[1](x, x, z[1], 32)
    with pytest.raises(host.UsageError, match="points to float32, but is given float16"):
        module.AddKernel[1](x, x, z.half(), 16)


def test_an_operator(finds):
    leaky_relu = cpp.load_operator(EXAMPLES / "operators" / "leaky_relu")
    x = torch.randn(8, 24)
    with finds():
        assert torch.equal(leaky_relu(x.T, slope=0.5), torch.nn.functional.leaky_relu(x.T, 0.5))
        y, out = leaky_relu(x.npu().T, slope=0.5), torch.zeros(8, 48, device="npu")
        assert y.is_npu and torch.equal(y.cpu(), torch.nn.functional.leaky_relu(x.T, 0.5))
        leaky_relu(x.npu(), slope=0.5, y=out[:, ::2])
        assert torch.equal(out[:, ::2], y.T) and not out[:, 1::2].any()
