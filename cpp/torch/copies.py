"""`copy_` to, from and within the device, from which torch makes `.to`, `.cpu()`, `.clone()` and `.item()`."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch

from ascemu import host
from ascemu.cpp.torch import fallback
from ascemu.cpp.torch.card import card
from ascemu.cpp.torch.elements import is_dense


def _are_alike(first: Any, second: Any) -> bool:
    """Whether a copy of the bytes of one is a copy of its elements into the other."""
    if any(getattr(first, name) != getattr(second, name) for name in ("dtype", "shape")):
        return False
    if first.is_conj() != second.is_conj() or first.is_neg() != second.is_neg() or not is_dense(first):
        return False
    return all(a == b or size == 1 for a, b, size in zip(first.stride(), second.stride(), first.shape, strict=True))


def _memory(tensor: Any) -> Any:
    """The bytes of a dense tensor: a buffer or, if they are pageable, an array."""
    pointer, size_bytes = tensor.const_data_ptr(), tensor.nbytes
    if not tensor.is_cpu or card().is_pinned(pointer):
        return card().buffer(pointer, size_bytes)
    storage = torch.empty(0, dtype=torch.uint8, device="cpu").set_(tensor.untyped_storage())
    return np.asarray(storage.numpy())[tensor.storage_offset() * tensor.element_size() :][:size_bytes]


def _transfer(destination: Any, source: Any, non_blocking: bool) -> None:
    to, origin, stream = _memory(destination), _memory(source), card().stream()
    with card().waiting():
        stream.copy(to, origin)
        if not non_blocking:
            stream.synchronize()
    for end, writes in ((origin, False), (to, True)):
        if non_blocking and isinstance(end, host.HostBuffer):
            card().runtime.watch.add(stream, end, writes)


def copy(source: Any, destination: Any, non_blocking: bool = False) -> Any:
    """`aten::_copy_from`."""
    if source.shape != destination.shape:
        source = source.expand_as(destination)
    if not destination.numel():
        return destination
    on_device = not source.is_cpu and not destination.is_cpu
    if _are_alike(source, destination) and not (on_device and torch._C._is_alias_of(source, destination)):
        _transfer(destination, source, non_blocking or on_device)
    elif on_device:
        fallback.call(torch.ops.aten.copy_.default, (destination, source), {}, moves=source.dtype == destination.dtype)
    elif source.is_cpu:
        packed = torch.empty_like(destination, device="cpu").copy_(source)
        if _are_alike(packed, destination):
            _transfer(destination, packed, non_blocking)
        else:
            copy(packed.to(destination.device), destination)
    else:
        packed = torch.empty_like(destination, device=source.device)
        fallback.call(torch.ops.aten.copy_.default, (packed, source), {}, moves=False)
        if _are_alike(packed, destination):
            _transfer(destination, packed, non_blocking)
        else:
            destination.copy_(packed.cpu())
    return destination


def item(tensor: Any) -> Any:
    """`aten::_local_scalar_dense`."""
    return tensor.cpu().item()
