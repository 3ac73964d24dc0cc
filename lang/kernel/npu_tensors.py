"""torch's npu tensors and streams as the arguments of a launch. The device itself is in `cpp/torch/`."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.hardware.dtypes import bfloat16
from ascemu.emulator.memory import intervals
from ascemu.host import Device, DeviceBuffer, Stream, current_device, lasting


class RealNpu(Protocol):
    """What a launch needs to know of torch's "npu" device."""

    def stream(self, given: Any) -> Stream:
        """What one of torch's streams is here. None stands for its current one."""

    def knows(self, stream: Stream) -> bool:
        """Whether torch can wait for it."""

    def storage(self, tensor: Any) -> DeviceBuffer:
        """The bytes of a tensor's whole storage."""

    def site_packages(self) -> Path:
        """The folder that holds the `torch_npu` package."""


#: Set once "npu" is a real device of torch's.
backend: RealNpu | None = None


def is_resident(value: object) -> bool:
    """Whether it is a tensor in GM."""
    return backend is not None and isinstance(value, sys.modules["torch"].Tensor) and value.device.type == "npu"


def is_stream(value: object) -> bool:
    """Whether it is one of torch's."""
    return backend is not None and isinstance(value, sys.modules["torch"].Stream)


def names_stream(value: object) -> bool:
    """Whether a launch can take it for its stream."""
    return value is None or isinstance(value, Stream) or is_stream(value)


def dtype_of(tensor: Any) -> np.dtype[Any]:
    name = str(tensor.dtype).removeprefix("torch.")
    if name != "bfloat16" and name not in np.sctypeDict:
        raise UsageError(f"the device has no elements of type {tensor.dtype}")
    return bfloat16.numpy if name == "bfloat16" else np.dtype(name)


def stream_for(given: Any, arguments: Iterable[object]) -> Stream:
    """Where a launch goes: on the stream that it is given, or else with its arguments.

    With npu tensors that is torch's current stream, unless the program has chosen another device than theirs.
    """
    arguments = list(arguments)
    if isinstance(given, Stream):
        return given
    if backend is not None and given is not None and given.stream_id:
        return backend.stream(given)
    owner = next((Device.of(value) for value in arguments if isinstance(value, Stream | DeviceBuffer)), None)
    if backend is not None and (given is not None or any(map(is_resident, arguments))):
        stream = backend.stream(given)
        if (owner or lasting.chosen() or stream.device) is stream.device and (owner or not lasting.difference()):
            return stream
    return (owner or current_device()).default_stream


def _mirror(to: DeviceBuffer, source: DeviceBuffer) -> None:
    """Copy bytes between two devices, with the knowledge of which are written."""
    span = intervals.span(source.offset, source.offset + source.nbytes)
    missing = intervals.intersection(source.allocation.written.missing(), span).shifted(to.offset - source.offset)
    to.raw[:] = source.raw
    to.allocation.written.add_range(to.offset, to.offset + to.nbytes)
    if missing.size:
        to.allocation.written.remove(missing, sites.UNKNOWN)


class Residents:
    """The npu tensors of one launch.

    On a stream that torch does not know, it borrows them: it starts after torch's stream, and the host waits for it.
    On another device it borrows a copy of each storage.
    """

    def __init__(self, stream: Stream) -> None:
        self._stream, self._device = stream, Device.of(stream)
        self.are_borrowed = False
        self._storages: dict[int, DeviceBuffer] = {}
        self._copies: list[tuple[DeviceBuffer, DeviceBuffer]] = []

    def _storage(self, tensor: Any) -> DeviceBuffer:
        """All of a tensor's storage, so that views and repeated arguments alias."""
        assert backend is not None
        if not tensor.untyped_storage().nbytes():
            return self._device.empty(1, np.uint8)[:0]
        own = backend.storage(tensor)
        if own.address not in self._storages:
            self._storages[own.address] = own
            if not backend.knows(self._stream):
                self.are_borrowed = True
                backend.stream(None).synchronize()
            if own.device is not self._device:
                copy = self._storages[own.address] = self._device.empty(own.nbytes, np.uint8)
                if self._device.machine.gm.holds(own.nbytes):
                    _mirror(copy, own)
                else:
                    copy.allocation.written.add_range(0, own.nbytes)
                self._copies.append((own, copy))
        return self._storages[own.address]

    def buffer(self, tensor: Any) -> DeviceBuffer:
        """Flat, from a tensor's pointer on. These are its elements if it is contiguous."""
        start = tensor.storage_offset() * tensor.element_size()
        return self._storage(tensor)[start : start + tensor.nbytes].view(dtype_of(tensor))

    def give_back(self) -> None:
        """Once the launch is over."""
        copies, self._copies = self._copies, []
        for own, copy in copies if self._device.machine.values else ():
            _mirror(own, copy)

    def run_now(self) -> None:
        """While there is no other stream to overlap with, run the launch at once, so that it raises at its own line.

        To the checks the host has not waited, as it would not on a card.
        """
        if self._storages and len(self._device.streams) == 1:
            self._device.scheduler.catch_up(self._stream.queue, sites.caller())
            self._device.raise_errors()
