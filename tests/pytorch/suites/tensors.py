"""Values, which must be the CPU's, and which bytes count as written."""

import copy
import io

import pytest
import torch
from torch import nn

X = torch.arange(24.0).view(2, 3, 4) - 7


def assigned(x, index, value):
    x[index] = value
    return x


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.permute(2, 0, 1)[1:, :, ::2],
        lambda x: x.transpose(0, 2).reshape(-1).unfold(0, 4, 3).clone(),
        lambda x: (x % 5 + 2 ** x.abs().clamp(max=3), x.int() & 3, x.half() * 0.1, x.bfloat16(), x > 0),
        lambda x: x.sort(dim=1, descending=True),
        lambda x: x[x > 3],
        lambda x: x[:, torch.tensor([2, 0])],
        lambda x: x[0] @ x[1].T,
        lambda x: torch.cat([x, x[:0], x.flip(0)]),
        lambda x: assigned(x, (..., 1), torch.ones(3, dtype=torch.int8)),
        lambda x: assigned(x, 0, x[1]),
        lambda x: torch.add(x, 1, out=x.new_empty(0)),
        lambda x: x.resize_(40)[:24],
        lambda x: x.new_empty(0).set_(x.untyped_storage(), 2, (3,), (5,)),
        lambda x: torch.view_as_complex(x.view(12, 2)).conj(),
        lambda x: torch.view_as_complex(x.view(12, 2)).conj().imag.clone(),
        lambda x: (torch.tril_indices(3, 3, device=x.device), torch.eye(3, device=x.device), x.new_tensor([1, 2])),
        lambda x: (x[1, 2, 3].item(), x.tolist(), torch.equal(x, x)),
        copy.deepcopy,
    ],
)
def test_an_operator_gives_what_it_gives_on_the_cpu(function, finds):
    with finds():
        torch.testing.assert_close(function(X.npu()), function(X.clone()), rtol=0, atol=0, check_device=False)


def test_a_tensor_is_in_gm_until_it_is_dropped(ascemu_npu):
    torch.npu.empty_cache()
    used, free = torch.npu.memory_allocated(), ascemu_npu.free_bytes
    x = torch.ones(1000, device="npu")
    assert str(x[:2]) == "tensor([1., 1.], device='npu:0')"
    assert torch.npu.memory_allocated() - used == 4096 <= free - ascemu_npu.free_bytes
    del x
    torch.npu.empty_cache()
    assert (torch.npu.memory_allocated(), ascemu_npu.free_bytes) == (used, free)
    with pytest.raises(torch.OutOfMemoryError):
        torch.empty(1 << 40, device="npu")


@pytest.mark.parametrize(
    "layer", [lambda: nn.Sequential(nn.Conv1d(3, 2, 2), nn.BatchNorm1d(2)), lambda: nn.LSTM(4, 2), lambda: nn.GRU(4, 2)]
)
def test_a_model_trains_as_on_the_cpu(layer, finds):
    def trained(device):
        torch.manual_seed(0)
        model = layer().to(device)
        model(X.to(device))[0].square().sum().backward()
        return [(weight - weight.grad).cpu() for weight in model.parameters()]

    with finds():
        torch.testing.assert_close(trained("npu"), trained("cpu"))


def test_save_and_load():
    torch.save(X.npu()[1], file := io.BytesIO())
    loaded = torch.load(io.BytesIO(file.getvalue()))
    assert loaded.is_npu and torch.equal(loaded.cpu(), X[1])


def test_what_a_card_refuses():
    with pytest.raises(RuntimeError, match="same device"):
        X.npu() + X
    with pytest.raises(TypeError, match="npu:0"):
        X.npu().numpy()
    with pytest.raises(NotImplementedError, match="npu:1 is not emulated"):
        X.to("npu:1")


def half_written():
    x = torch.empty(4, 4, device="npu")  # @made
    x[:, :2] = 1
    return x


@pytest.mark.parametrize(
    "moved",
    [
        lambda x: x,
        lambda x: x.clone(),
        lambda x: x.T.contiguous().T,
        lambda x: torch.cat([x, x])[2:6],
        lambda x: x[torch.tensor([3, 1])],
        lambda x: assigned(torch.empty_like(x), (slice(None), torch.tensor([0, 1])), 1),
    ],
)
def test_unwritten_elements_stay_so_wherever_they_are_moved(moved, finds):
    with finds():
        x = moved(half_written())
        assert x[:, :2].sum().item() == 2 * len(x) and x[:, :2].cpu().all()
    with finds("unwritten-output", "download"):
        x[0, 2].cpu()  # @download


def test_computing_with_unwritten_elements_is_reported(finds):
    with finds("unwritten-output", "made", "sum"):
        half_written().sum()  # @sum
    with finds():
        ones = torch.ones(4, 4, device="npu")
        assert torch.addmm(half_written(), ones, ones, beta=0).eq(4).all() and half_written().zero_().sum() == 0
