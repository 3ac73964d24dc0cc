"""A device, as the host program sees it."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from ascemu.emulator import sites
from ascemu.emulator.chip import DEFAULT_CHIP, Chip, load_chip
from ascemu.emulator.errors import FindingsError
from ascemu.emulator.findings import Finding
from ascemu.emulator.machine import Machine
from ascemu.host import settings
from ascemu.host.buffer import DeviceBuffer
from ascemu.host.launch import Launch
from ascemu.host.stream import Event, Stream


class Device:
    """One emulated card. An error finding raises at the next synchronise, unless the device is told to `collect`."""

    def __init__(
        self,
        chip: Chip | str | os.PathLike[str] = DEFAULT_CHIP,
        *,
        collect: bool = False,
        auto_sync: bool = True,
        suppress: Iterable[str] = (),
        checks: bool = True,
        timing_only: bool = False,
    ) -> None:
        outer = settings.active()
        self.chip = load_chip(outer.chip or load_chip(chip))
        self.collect = collect or outer.collect
        self.auto_sync = auto_sync
        self.machine = Machine(
            self.chip, values=not (timing_only or outer.timing_only), checks=checks, suppress=suppress
        )
        self.machine.findings.suppress += outer.suppress
        self.launches: list[Launch] = []
        self._unchecked: list[Launch] = []
        self._streams: list[Stream] = []
        self.default_stream = self.create_stream()
        if outer.on_device is not None:
            outer.on_device(self)

    def __enter__(self) -> "Device":
        settings.active().entered.append(self)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        settings.active().entered.remove(self)
        if kind is None:
            self.synchronize()

    @property
    def findings(self) -> list[Finding]:
        return list(self.machine.findings.reported)

    def create_stream(self) -> Stream:
        self._streams.append(Stream(self))
        return self._streams[-1]

    def create_event(self) -> Event:
        return Event()

    def empty(self, shape: int | Sequence[int], dtype: Any) -> DeviceBuffer:
        """A buffer that holds poison."""
        return DeviceBuffer(self, shape, dtype, sites.caller(), poison=True)

    def to_device(self, array: Any) -> DeviceBuffer:
        array = np.asarray(array)
        buffer = DeviceBuffer(self, array.shape, array.dtype, sites.caller(), poison=False)
        buffer.view()[...] = array
        buffer.allocation.written.add_range(0, array.nbytes)
        return buffer

    def synchronize(self) -> None:
        self.wait_until(lambda: all(stream.query() for stream in self._streams))

    def track(self, launch: Launch) -> None:
        self.launches.append(launch)
        self._unchecked.append(launch)

    def wait_until(self, finished: Callable[[], bool]) -> None:
        """Runs the device until something holds, then raises what went wrong meanwhile."""
        self.machine.run_until(finished)
        errors = self.machine.findings.take_errors()
        ended = [launch for launch in self._unchecked if launch.run.done]
        self._unchecked = [launch for launch in self._unchecked if not launch.run.done]
        for launch in ended:
            if launch.run.error is not None:
                raise launch.run.error
        if errors and not self.collect:
            raise FindingsError(errors)


def current_device() -> Device:
    """The device of the innermost `with`, or else a default one."""
    active = settings.active()
    if active.entered:
        return active.entered[-1]
    if active.default_device is None:
        active.default_device = Device()
    return active.default_device
