"""Stands in for `torch_npu` where there is no real device: tensors made with `device="npu"` live in host memory.

Importing this module needs torch to be imported already; the emulator never imports torch itself.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from ascemu.emulator.diagnostics.errors import NotEmulated
from ascemu.lang.compat.lib import runtime

torch: Any = sys.modules["torch"]


class NpuDeviceName(str):
    """What `torch.device("npu")` gives."""

    type = "npu"


def _is_npu(device: object) -> bool:
    match = re.fullmatch(r"npu(?::(\d+))?", device) if isinstance(device, str) else None
    if match and int(match[1] or 0):
        raise NotEmulated(f"device {device}", "there is one device, npu:0")
    return match is not None


class NpuTensor(torch.Tensor):  # type: ignore[misc]
    """A CPU tensor that counts as being on the device, so that moving it to or from the CPU copies it."""


def _moved(tensor: Any, source: Any, to_npu: bool) -> Any:
    """`tensor`, which was made from `source`, on the other side."""
    if isinstance(source, torch.Tensor) and isinstance(source, NpuTensor) != to_npu:
        shares_memory = tensor.data_ptr() == source.data_ptr()
        tensor = tensor.clone() if shares_memory else tensor
    cls = NpuTensor if to_npu else torch.Tensor
    return tensor if type(tensor) is cls else tensor.as_subclass(cls)


class _NpuMode(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: tuple[Any, ...] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if function is torch.device and args and _is_npu(args[0]):
            name = ":".join(map(str, (*args, *kwargs.values())))
            return NpuDeviceName(name) if _is_npu(name) else function(*args, **kwargs)
        device = kwargs.get("device")
        if function is torch.Tensor.cpu:
            device = "cpu"
        elif function is torch.Tensor.to and len(args) > 1 and isinstance(args[1], str | torch.device):
            device = args[1]
            args = (args[0], "cpu", *args[2:]) if _is_npu(device) else args
        to_npu = _is_npu(device)
        result = function(*args, **(kwargs | {"device": "cpu"} if to_npu and "device" in kwargs else kwargs))
        if isinstance(result, torch.Tensor) and (to_npu or (device is not None and isinstance(result, NpuTensor))):
            stays = not to_npu and isinstance(device, torch.device) and function is not torch.Tensor.to
            return result if stays else _moved(result, args[0] if args else None, to_npu)
        return result


def _to_npu(tensor: Any, device: int | str = 0, non_blocking: bool = False) -> Any:
    return tensor.to(device if isinstance(device, str) else f"npu:{device}", non_blocking=non_blocking)


def _refuser(owner: str) -> Callable[[str], Any]:
    def refuse(name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(f"module {owner!r} has no attribute {name!r}")
        raise NotEmulated(f"{owner}.{name}")

    return refuse


def _checked(device: int | str | None) -> None:
    if device is not None and not _is_npu(device if isinstance(device, str) else f"npu:{device}"):
        raise ValueError(f"expected an NPU, not {device!r}")


def _on_device(function: Callable[[], Any]) -> Callable[..., Any]:
    def call(device: int | str | None = None) -> Any:
        _checked(device)
        return function()

    return call


npu = ModuleType("torch.npu")
vars(npu).update(
    is_available=lambda: True,
    device_count=runtime.device_count,
    current_device=runtime.current_device,
    set_device=_checked,
    synchronize=_on_device(runtime.synchronize_device),
    current_stream=_on_device(runtime.current_stream),
    get_device_name=_on_device(runtime.current_platform),
    manual_seed=torch.manual_seed,
    manual_seed_all=torch.manual_seed,
    __getattr__=_refuser("torch.npu"),
)
__getattr__ = _refuser("torch_npu")
__path__: list[str] = []  # so that a module of the real package is refused by its name


def _autoload() -> None:
    """torch calls this if the real package is installed."""


_ADDITIONS = (
    (torch, "npu", npu),
    (torch.Tensor, "npu", _to_npu),
    (torch.Tensor, "is_npu", property(lambda tensor: isinstance(tensor, NpuTensor))),
)
_modes: list[Any] = []


def enable() -> None:
    """Make torch accept `device="npu"` in this thread."""
    if not _modes:
        _modes.append(_NpuMode().__enter__())
        for owner, name, value in _ADDITIONS:
            setattr(owner, name, value)


def disable() -> None:
    """Leave torch as it was."""
    if _modes:
        _modes.pop().__exit__(None, None, None)
        for owner, name, _ in _ADDITIONS:
            delattr(owner, name)
