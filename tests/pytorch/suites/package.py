"""The Python of `torch_npu`."""

import contextlib
import importlib

import pytest
import torch
import torch_npu
from torch_npu.testing import testcase

from ascemu import host

NAN, INF = float("nan"), float("inf")


@pytest.mark.parametrize(
    ("name", "use"),
    [
        ("torch_npu.npu_rms_norm", lambda: torch_npu.npu_rms_norm),
        ("torch.npu.NPUGraph", lambda: torch.npu.NPUGraph),
        ("torch_npu.profiler", lambda: importlib.import_module("torch_npu.profiler")),
        ("torch_npu.npu.amp", lambda: importlib.import_module("torch_npu.npu.amp")),
        ("format 29", lambda: torch_npu.npu_format_cast(torch.ones(16, 16).npu(), 29)),
        ("autocast", torch.autocast("npu")(lambda: torch.ones(2, 2).npu() @ torch.ones(2, 2).npu())),
    ],
)
def test_the_rest_is_refused_by_name(name, use):
    with pytest.raises(host.NotEmulated, match=name):
        use()


def with_errors(count, error):
    x = torch.ones(20000)
    x[:count] += error
    return x.npu(), torch.ones(20000)


@pytest.mark.parametrize(
    ("method", "x", "y", "passes"),
    [
        ("assertRtolEqual", *with_errors(20000, 5e-5), True),
        ("assertRtolEqual", *with_errors(2, 1), True),
        ("assertRtolEqual", *with_errors(3, 2e-4), False),
        ("assertRtolEqual", *with_errors(1, NAN), False),
        ("assertRtolEqual", torch.tensor([1024.0]).half(), torch.tensor([1025.0]).half(), True),
        ("assertRtolEqual", torch.tensor([1024.0]).half(), torch.tensor([1026.0]).half(), False),
        ("assertRtolEqual", torch.ones(1).bfloat16(), torch.ones(1).bfloat16() + 0.01, False),
        ("assertRtolEqual", torch.ones(1).bfloat16(), torch.ones(1), False),
        ("assertRtolEqual", torch.ones(2), torch.ones(1), False),
        ("assertRtolEqual", [torch.ones(2)], [[1, 1]], True),
        ("assertEqual", {"a": torch.tensor([1, NAN]).npu()}, {"a": torch.tensor([1 + 1e-6, NAN])}, True),
        ("assertEqual", [torch.ones(1).npu(), "a"], [1.001, "a"], False),
        ("assertEqual", torch.tensor([2**60]), torch.tensor([2**60 + 1]), False),
        ("assertEqual", INF, INF, False),
        ("assertNotEqual", torch.ones(2), torch.zeros(2), True),
    ],
)
def test_the_test_cases_comparisons(method, x, y, passes):
    with contextlib.nullcontext() if passes else pytest.raises(AssertionError):
        getattr(testcase.TestCase(), method)(x, y)
