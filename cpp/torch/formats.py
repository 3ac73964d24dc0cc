"""torch_npu's tensor formats. Only those that leave a tensor as its shape and strides say can be had."""

from __future__ import annotations

from typing import Any, Final

from ascemu.emulator.diagnostics.errors import NotEmulated

_ND: Final = 2
_BY_RANK: Final = {4: 0, 5: 30}  # NCHW and NCDHW


def get_npu_format(tensor: Any) -> int:
    if not tensor.is_npu:
        raise ValueError(f"only a tensor on npu has a format, and this one is on {tensor.device}")
    return _BY_RANK.get(tensor.dim(), _ND)


def npu_format_cast(tensor: Any, acl_format: int) -> Any:
    if acl_format not in (get_npu_format(tensor), _ND, *_BY_RANK.values()):
        raise NotEmulated(f"the tensor format {acl_format}", "lay the data out in a plain tensor")
    return tensor
