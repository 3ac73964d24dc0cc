"""The host: devices, buffers, streams and launches."""

from ascemu.emulator.architecture import KernelType
from ascemu.emulator.errors import AscemuError, FindingsError, NotEmulated, UsageError
from ascemu.emulator.findings import Finding
from ascemu.host.buffer import DeviceBuffer
from ascemu.host.device import Device, current_device
from ascemu.host.launch import Launch
from ascemu.host.stream import Event, Stream
from ascemu.host.tiling import cal_tiling_data, digamma_tmp_size

__all__ = [
    "AscemuError",
    "Device",
    "DeviceBuffer",
    "Event",
    "Finding",
    "FindingsError",
    "KernelType",
    "Launch",
    "NotEmulated",
    "Stream",
    "UsageError",
    "cal_tiling_data",
    "current_device",
    "digamma_tmp_size",
]
