"""pyasc's `asc.runtime.config`: which chip to run on. Both backends mean the emulator."""

from __future__ import annotations

import enum
import sys

from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.hardware.architecture import KernelType

__all__ = ["Backend", "KernelType", "Platform", "set_platform"]


class Backend(enum.Enum):
    Model = "Model"
    NPU = "NPU"


class Platform(enum.Enum):
    Ascend910B1 = "Ascend910B1"
    Ascend910B2 = "Ascend910B2"
    Ascend910B2C = "Ascend910B2C"
    Ascend910B3 = "Ascend910B3"
    Ascend910B4 = "Ascend910B4"
    Ascend910B4_1 = "Ascend910B4-1"
    Ascend910_9362 = "Ascend910_9362"
    Ascend910_9372 = "Ascend910_9372"
    Ascend910_9381 = "Ascend910_9381"
    Ascend910_9382 = "Ascend910_9382"
    Ascend910_9391 = "Ascend910_9391"
    Ascend910_9392 = "Ascend910_9392"


def set_platform(
    backend: Backend | str, soc_version: Platform | str | None = None, device_id: int | None = None, check: bool = True
) -> None:
    """Choose the default device's chip. Without `soc_version` it stays as it is. The runtime passes any `check`."""
    from ascemu.lang.lib import runtime

    if getattr(backend, "value", backend) not in Backend.__members__:
        raise UsageError(f"the backends are Model and NPU, not {backend!r}")
    if Backend(backend) is Backend.Model:
        runtime.use_model()
    else:
        runtime.use_npu()
        if "torch" in sys.modules:
            from ascemu.lang.compat import enable_npu

            enable_npu()
    if soc_version is not None:
        runtime.set_soc_version(soc_version)
    if device_id is not None:
        runtime.set_device(device_id)
