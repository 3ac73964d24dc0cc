"""The host: devices, buffers, streams and launches, tiling, and memory shared between streams."""

from ascemu.emulator.diagnostics.errors import AscemuError, FindingsError, NotEmulated, UsageError
from ascemu.emulator.diagnostics.findings import Access, Finding, Moment
from ascemu.emulator.diagnostics.stacks import Frame, Site
from ascemu.emulator.hardware.architecture import KernelType
from ascemu.emulator.hardware.chip import Chip
from ascemu.emulator.provenance.explanation import Elements, ExplainedStep, Explanation
from ascemu.emulator.trace import Trace
from ascemu.host.device import Device, current_device
from ascemu.host.device_buffer import DeviceBuffer
from ascemu.host.errors import DeviceOutOfMemory, DeviceStopped, Exhausted, HostOutOfMemory, SynchronizeTimeout
from ascemu.host.host_buffer import HostBuffer
from ascemu.host.launch import Launch
from ascemu.host.link import Transfer
from ascemu.host.pool import DeviceTilingPool, HostTilingPool, TilingContext
from ascemu.host.stream import Event, Stream
from ascemu.host.structs import Field, Struct
from ascemu.host.tensor_data import Placement, StreamAllocator, TensorData
from ascemu.host.tiling import (
    CommonTilingData,
    CoreSplit,
    TmpFactor,
    TmpSize,
    cal_tiling_data,
    digamma_tmp_factor,
    digamma_tmp_size,
    largest_tile,
    split_elements,
)

__all__ = [
    "Access",
    "AscemuError",
    "Chip",
    "CommonTilingData",
    "CoreSplit",
    "Device",
    "DeviceBuffer",
    "DeviceOutOfMemory",
    "DeviceStopped",
    "DeviceTilingPool",
    "Elements",
    "Event",
    "Exhausted",
    "Explanation",
    "Field",
    "Finding",
    "FindingsError",
    "Frame",
    "HostBuffer",
    "HostOutOfMemory",
    "HostTilingPool",
    "KernelType",
    "Launch",
    "Moment",
    "NotEmulated",
    "Placement",
    "Site",
    "ExplainedStep",
    "Stream",
    "StreamAllocator",
    "Struct",
    "SynchronizeTimeout",
    "TensorData",
    "TilingContext",
    "TmpFactor",
    "TmpSize",
    "Trace",
    "Transfer",
    "UsageError",
    "cal_tiling_data",
    "current_device",
    "digamma_tmp_factor",
    "digamma_tmp_size",
    "largest_tile",
    "split_elements",
]
