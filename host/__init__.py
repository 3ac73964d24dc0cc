"""The host: devices, buffers, streams and launches, tiling, and memory shared between streams."""

from ascemu.emulator.diagnostics.errors import AscemuError, FindingsError, NotEmulated, UsageError
from ascemu.emulator.diagnostics.findings import Finding
from ascemu.emulator.hardware.architecture import KernelType
from ascemu.host.buffer import DeviceBuffer
from ascemu.host.copies import Transfer
from ascemu.host.device import Device, current_device
from ascemu.host.errors import DeviceOutOfMemory, DeviceStopped, Exhausted, HostOutOfMemory, SynchronizeTimeout
from ascemu.host.host_buffer import HostBuffer
from ascemu.host.launch import Launch
from ascemu.host.pool import DeviceTilingPool, HostTilingPool, TilingContext
from ascemu.host.stream import Event, Stream
from ascemu.host.structs import Field, Struct
from ascemu.host.tensor_data import Placement, StreamAllocator, TensorData
from ascemu.host.tiling import (
    CommonTilingData,
    cal_tiling_data,
    digamma_tmp_factor,
    digamma_tmp_size,
    largest_tile,
    split_elements,
)

__all__ = [
    "AscemuError",
    "CommonTilingData",
    "Device",
    "DeviceBuffer",
    "DeviceOutOfMemory",
    "DeviceStopped",
    "DeviceTilingPool",
    "Event",
    "Exhausted",
    "Field",
    "Finding",
    "FindingsError",
    "HostBuffer",
    "HostOutOfMemory",
    "HostTilingPool",
    "KernelType",
    "Launch",
    "NotEmulated",
    "Placement",
    "Stream",
    "StreamAllocator",
    "Struct",
    "SynchronizeTimeout",
    "TensorData",
    "TilingContext",
    "Transfer",
    "UsageError",
    "cal_tiling_data",
    "current_device",
    "digamma_tmp_factor",
    "digamma_tmp_size",
    "largest_tile",
    "split_elements",
]
