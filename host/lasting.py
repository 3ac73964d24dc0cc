"""The one device that lasts as long as the process. It holds what outlives a test, such as torch's tensors."""

from __future__ import annotations

from ascemu.emulator.hardware.chip import load_chip
from ascemu.host import settings
from ascemu.host.base_device import BaseDevice
from ascemu.host.device import Device, default_device

_made: list[Device] = []


def existing() -> Device | None:
    return _made[0] if _made else None


def device() -> Device:
    """The program's default device, as it is when this is first called. A test's own does not count."""
    if not _made:
        active = settings.active()
        with settings.applied(active.outlasted_by or active):
            _made.append(default_device())
        if active.outlasted_by:
            _made[0].machine.findings.suppress_only(active.suppress)
    return _made[0]


def chosen() -> BaseDevice | None:
    """The current device, if there is one yet."""
    active = settings.active()
    return active.entered[-1] if active.entered else active.default_device


def difference() -> str:
    """What the current device has, or would have, that the lasting one lacks. Empty if they would run alike."""
    ours, other, active = device(), chosen(), settings.active()
    chip = other.chip if other else load_chip(active.chip or ours.chip)
    fresh_memory = other.fresh_memory if other else active.fresh_memory or ours.fresh_memory
    has_values = other.machine.values if other else not active.timing_only
    if chip != ours.chip:
        return f"the chip {chip.name}"
    if fresh_memory != ours.fresh_memory:
        return f"fresh_memory={fresh_memory!r}"
    return "" if has_values == ours.machine.values else f"timing_only={not has_values}"
