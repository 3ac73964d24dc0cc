"""What the host layer raises, beyond the emulator's own errors."""

from ascemu.emulator.diagnostics.errors import AscemuError
from ascemu.emulator.memory.allocations import OutOfMemory


class DeviceOutOfMemory(OutOfMemory):
    """The device has no room for an allocation."""


class HostOutOfMemory(OutOfMemory):
    """The host has no room for an allocation."""


class Exhausted(AscemuError, RuntimeError):
    """The device has as many streams, or events, as it can."""


class SynchronizeTimeout(AscemuError, TimeoutError):
    """The work was not over within the simulated time allowed."""


class DeviceStopped(AscemuError, RuntimeError):
    """A kernel has failed on a device that stops on failure, so it takes no more work."""
