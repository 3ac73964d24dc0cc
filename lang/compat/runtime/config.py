"""pyasc's `asc.runtime.config`: which chip to run on. Both backends mean the emulator."""

from __future__ import annotations

import enum
import sys

from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.hardware.architecture import KernelType
from ascemu.lang.compat import npu
from ascemu.lang.compat.lib import runtime
from ascemu.lang.compat.platforms import Platform

__all__ = ["Backend", "KernelType", "Platform", "set_platform"]


class Backend(enum.Enum):
    Model = "Model"
    NPU = "NPU"


def set_platform(
    backend: Backend | str, soc_version: Platform | str | None = None, device_id: int | None = None, check: bool = True
) -> None:
    """Choose the default device's chip. Without `soc_version` it stays as it is. The runtime passes any `check`."""
    if getattr(backend, "value", backend) not in Backend.__members__:
        raise UsageError(f"the backends are Model and NPU, not {backend!r}")
    if Backend(backend) is Backend.Model:
        runtime.use_model()
    else:
        runtime.use_npu()
        if "torch" in sys.modules:
            npu.enable()
    if soc_version is not None:
        runtime.set_soc_version(soc_version)
    if device_id is not None:
        runtime.set_device(device_id)
