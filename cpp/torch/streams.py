"""`torch.npu`'s streams and events. torch's own classes do the work, through device.cpp."""

from __future__ import annotations

import ctypes
from typing import Any

import torch

from ascemu.cpp.torch import library
from ascemu.cpp.torch.card import card
from ascemu.emulator.diagnostics.errors import NotEmulated


def index_of(device: Any) -> int:
    """Checks that something which names a device names this one."""
    named = torch.device("npu", max(device, 0)) if isinstance(device, int) else torch.device(device or "npu")
    if named.type != "npu":
        raise ValueError(f"expected an NPU, not {device!r}")
    if named.index:
        raise NotEmulated(f"device {named}", "there is one device, npu:0")
    return 0


def _identity(number: int) -> dict[str, int]:
    return {"stream_id": number, "device_index": 0, "device_type": torch._C._autograd.DeviceType.PrivateUse1.value}


class Stream(torch.Stream):  # type: ignore[misc]
    def __new__(cls, device: Any = None, priority: int = 0, **identity: int) -> Any:
        index_of(device)
        return super().__new__(cls, **identity) if identity else super().__new__(cls, "npu", priority=priority)

    def __repr__(self) -> str:
        return f"<torch.npu.Stream device={self.device} id={self.stream_id:#x}>"

    @property
    def npu_stream(self) -> int:
        """Its `aclrtStream`."""
        return card().handle_of(self.stream_id)

    @property
    def _as_parameter_(self) -> ctypes.c_void_p:
        return ctypes.c_void_p(self.npu_stream)

    def record_event(self, event: Any = None) -> Any:
        event = Event() if event is None else event
        event.record(self)
        return event

    def wait_event(self, event: Any) -> None:
        event.wait(self)

    def synchronize(self, timeout_ms: float | None = None) -> None:
        """Not through the C++, so that what it raises keeps its type."""
        with card().waiting():
            card().stream(self.stream_id).synchronize(timeout_ms)


class ExternalStream(Stream):
    """A stream that `aclrtCreateStream` made."""

    def __new__(cls, stream_ptr: int, device: Any = None) -> Any:
        card().stream(stream_ptr)
        return super().__new__(cls, device, **_identity(stream_ptr))


class Event(torch.Event):  # type: ignore[misc]
    def __new__(cls, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False) -> Any:
        if interprocess:
            raise NotEmulated("an event shared between processes")
        event = super().__new__(cls, "npu", enable_timing=enable_timing, blocking=blocking)
        event.enable_timing = enable_timing
        return event

    def elapsed_time(self, end_event: Event) -> float:
        """In simulated milliseconds."""
        if not all(event.enable_timing and event.event_id for event in (self, end_event)):
            raise RuntimeError("both events must be made with enable_timing=True, and be recorded")
        return card().elapsed_ps(self.event_id, end_event.event_id) / 1e9

    def synchronize(self) -> None:
        if self.event_id:
            card().synchronize_event(self.event_id)


def current_stream(device: Any = None) -> Any:
    return Stream(device, **_identity(library.current_stream()))


def default_stream(device: Any = None) -> Any:
    return Stream(device, **_identity(0))


def set_stream(stream: Any) -> None:
    if stream is not None:
        torch.accelerator.set_stream(stream)


class StreamContext:
    """Makes a stream the current one. With None it does nothing."""

    def __init__(self, stream: Any) -> None:
        self.stream = stream
        self._previous: list[Stream] = []

    def __enter__(self) -> None:
        self._previous.append(current_stream())
        set_stream(self.stream)

    def __exit__(self, *_: object) -> None:
        set_stream(self._previous.pop())
