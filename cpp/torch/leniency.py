"""What a card refuses, but programs written for the stand-in for torch_npu could do. For those it is a warning."""

from __future__ import annotations

import functools
from typing import Any

import torch

from ascemu.cpp.torch.card import card
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.findings import WARNING, Detail
from ascemu.lang import compat


def _warn(what: str, repair: str) -> None:
    detail = Detail(f"{what}. It runs here, but would raise an exception on a card", repair)
    card().device.machine.findings.report("bad-argument", WARNING, (sites.caller(),), detail)


def mixed_devices(operator: str, parameter: str, device: Any) -> None:
    what = f"{operator} is given tensors on npu:0, and its argument {parameter} is on {device}"
    if not compat.is_installed():
        raise RuntimeError(f"Expected all tensors to be on the same device, but {what}")
    _warn(what, "move one of them with .npu() or .cpu()")


def allow_numpy() -> None:
    """`.numpy()` of an npu tensor gives a copy, which is read-only since a write to it would be lost."""
    strict = torch.Tensor.numpy

    def numpy(tensor: Any, *, force: bool = False) -> Any:
        if force or not tensor.is_npu or not compat.is_installed():
            return strict(tensor, force=force)
        _warn("a tensor on npu:0 is read as a NumPy array", "call .cpu() first")
        array = strict(tensor.cpu())
        array.flags.writeable = False
        return array

    torch.Tensor.numpy = numpy


def allow_comparison() -> None:
    """`torch.testing.assert_close` of an npu tensor and a CPU one compares their values."""
    strict = torch.testing.assert_close

    @functools.wraps(strict)
    def assert_close(actual: Any, expected: Any, **options: Any) -> None:
        __tracebackhide__ = True
        kinds = {tensor.device.type for tensor in (actual, expected) if isinstance(tensor, torch.Tensor)}
        if kinds == {"npu", "cpu"} and options.get("check_device", True) and compat.is_installed():
            _warn("assert_close compares a tensor on npu:0 with one on the CPU", "call .cpu() first")
            options["check_device"] = False
        strict(actual, expected, **options)

    torch.testing.assert_close = assert_close
