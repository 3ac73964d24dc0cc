"""Tells torch's dispatcher what runs each operator on npu. Allocation and views are in device.cpp."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NoReturn

import torch

from ascemu.cpp.torch import copies, fallback, recurrent
from ascemu.cpp.torch.card import card
from ascemu.emulator.diagnostics.errors import NotEmulated

_KEY = "PrivateUse1"
_CPU = torch.DispatchKeySet(torch.DispatchKey.CPU)
_aten = torch.ops.aten
_libraries: list[Any] = []  # Dropping one would undo its registrations.


def _grow(storage: Any, offset: int, size: list[int], stride: list[int] | None, item_bytes: int) -> None:
    """Make room before the CPU's kernel can, since that would copy behind the stream's back."""
    shaped = torch.empty_strided(size, stride, device="meta") if stride else torch.empty(size, device="meta")
    elements = shaped.untyped_storage().nbytes() // shaped.element_size()
    if elements and (offset + elements) * item_bytes > storage.nbytes():
        storage.resize_((offset + elements) * item_bytes)


def _resize(tensor: Any, size: list[int], *, memory_format: Any = None) -> Any:
    if list(tensor.shape) != list(size):
        _grow(tensor.untyped_storage(), tensor.storage_offset(), size, None, tensor.element_size())
    return _aten.resize_.default.redispatch(_CPU, tensor, size, memory_format=memory_format)


def _set(tensor: Any, storage: Any, offset: int, size: list[int], stride: list[int] | None = None) -> Any:
    _grow(storage.untyped(), offset, size, stride, tensor.element_size())
    return _aten.set_.source_Storage_storage_offset.redispatch(_CPU, tensor, storage, offset, size, stride or [])


def _record_stream(tensor: Any, stream: Any) -> None:
    with card().device.turns:
        card().record_stream(tensor.untyped_storage().data_ptr(), stream.stream_id)


def _on_cpu(operator: Any, /, *args: Any, **kwargs: Any) -> Any:
    return fallback.call(operator, args, kwargs)


def _by_name(name: str) -> Callable[..., Any]:
    operator = functools.cache(lambda: torch._library.utils.lookup_op(name))
    return lambda *args, **kwargs: fallback.call(operator(), args, kwargs)


def _refuse_autocast(*_: object, **__: object) -> NoReturn:
    raise NotEmulated('torch.autocast("npu")', "cast the tensors yourself")


def _whole_on_cpu() -> list[str]:
    """The operators that torch would otherwise take apart for a device, although the CPU has them whole."""
    has = torch._C._dispatch_has_kernel_for_dispatch_key
    names = torch._C._dispatch_get_registrations_for_dispatch_key("CompositeExplicitAutogradNonFunctional")
    return [*(name for name in names if has(name, "CPU")), "aten::convolution", "aten::convolution_backward"]


def register() -> None:
    aten, everything = torch.library.Library("aten", "IMPL"), torch.library.Library("_", "IMPL")
    _libraries.extend((aten, everything))
    kernels: dict[str, Callable[..., Any]] = {
        "_copy_from": copies.copy,
        "_local_scalar_dense": copies.item,
        "resize_": _resize,
        "set_": lambda tensor: tensor.set_(tensor.new_empty(0)),
        "set_.source_Storage_storage_offset": _set,
        "record_stream": _record_stream,
    }
    for name, kernel in (kernels | {name: _by_name(name) for name in _whole_on_cpu()}).items():
        aten.impl(name, kernel, _KEY)
    for key in (_KEY, f"Autograd{_KEY}"):
        aten.impl("_thnn_fused_lstm_cell", recurrent.lstm_cell, key)
        aten.impl("_thnn_fused_gru_cell", recurrent.gru_cell, key)
    for lazy in ("Conjugate", "Negative"):  # torch would resolve these by a copy, and so without end.
        aten.impl("_copy_from", torch.library.fallthrough_kernel, lazy)
    everything.fallback(_on_cpu, _KEY)
    everything.fallback(_refuse_autocast, f"Autocast{_KEY}")
