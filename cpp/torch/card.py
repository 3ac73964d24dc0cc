"""The device behind torch's "npu": its streams, events and memory, by the numbers that torch knows them by."""

from __future__ import annotations

import contextlib
import itertools
import threading
from collections.abc import Iterator
from typing import Final

import numpy as np

from ascemu import host
from ascemu.cpp.api.acl_control import EVENT_FLAGS
from ascemu.cpp.api.acl_state import EventRecord, Runtime
from ascemu.cpp.toolkit import hosted
from ascemu.cpp.torch import library
from ascemu.cpp.torch.allocator import CachingAllocator
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.diagnostics.findings import NOTE
from ascemu.emulator.memory.allocations import Allocation
from ascemu.emulator.memory.tensor import FREED
from ascemu.host import lasting
from ascemu.host.buffer import BaseBuffer
from ascemu.host.heap import MemoryLease

_POOL_STREAMS: Final = 32  # Of each priority. After that many, torch hands out the first again.


class Card:
    """Each public method that takes and returns whole numbers answers the question of that name in device.cpp."""

    def __init__(self) -> None:
        self.device = lasting.device()
        self.program = hosted.attach(self.device)
        self.runtime = self.program.kept(Runtime)
        self.allocator = CachingAllocator(self.device)
        #: How many of torch's own operators have run.
        self.operators = 0
        # An event's id is its `aclrtEvent`. A stream's is its `aclrtStream`, except that the default one's is 0.
        self._default_handle = self._named(self.device.default_stream)
        self._pools = itertools.cycle(range(_POOL_STREAMS)), itertools.cycle(range(_POOL_STREAMS, 2 * _POOL_STREAMS))
        self._pooled: dict[int, int] = {}
        self._operators_before: dict[int, int] = {}  # each event's latest record

    def _named(self, stream: host.Stream) -> int:
        handle = self.runtime.new_handle()
        self.program.streams[handle] = stream
        return handle

    def stream(self, number: int | None = None) -> host.Stream:
        """The stream with an id, or else this thread's current one."""
        handle = (library.current_stream() if number is None else number) or self._default_handle
        if handle not in self.program.streams:
            raise UsageError(f"{handle:#x} is not a live stream")
        return self.program.streams[handle]

    def allocation_at(self, pointer: int) -> Allocation | None:
        address = self.program.offset_of(pointer)
        return None if address is None else self.device.machine.gm.find(address)

    def buffer(self, pointer: int, size_bytes: int) -> BaseBuffer:
        """The bytes at a tensor's pointer, in GM or pinned."""
        allocation = self.allocation_at(pointer)
        offset = -1 if allocation is None else pointer - self.program.pointer_to(allocation.start)
        if allocation is None or not 0 <= offset <= allocation.size_bytes - size_bytes:
            raise UsageError(f"the {size_bytes} bytes of a tensor at {pointer:#x} are not inside one allocation")
        if allocation.state == FREED:
            raise UsageError(f"this tensor's memory was freed at {sites.describe(allocation.changed_at)}")
        kind = host.HostBuffer if allocation in self.device.heap.on_host else host.DeviceBuffer
        return kind(self.device, allocation, MemoryLease(), (size_bytes,), np.uint8, offset)

    @contextlib.contextmanager
    def waiting(self) -> Iterator[None]:
        """Surrounds whatever lets the streams run."""
        with self.device.turns, self.runtime.watch.waiting(sites.caller()):
            yield

    def _collect(self) -> CachingAllocator:
        for handle in library.dropped():
            if (address := self.program.offset_of(handle)) is None:
                del self.runtime.events[handle], self._operators_before[handle]
            else:
                self.allocator.drop(address)
        return self.allocator

    def allocate(self, size_bytes: int) -> int:
        return self.program.pointer_to(self._collect().allocate(size_bytes, self.stream()).start)

    def allocate_pinned(self, size_bytes: int) -> int:
        return self.program.pointer_to(self._collect().allocate_pinned(size_bytes).start)

    def is_pinned(self, pointer: int) -> bool:
        return self.allocation_at(pointer) in self.device.heap.on_host

    def record_stream(self, pointer: int, stream: int) -> None:
        if (allocation := self.allocation_at(pointer)) is not None:
            self.allocator.record_stream(allocation, self.stream(stream))

    def copy(self, to: int, source: int, size_bytes: int) -> None:
        self.stream().copy(self.buffer(to, size_bytes), self.buffer(source, size_bytes))

    def empty_cache(self) -> None:
        self.synchronize()
        self._collect().empty_cache()

    def allocated_bytes(self) -> int:
        return self._collect().allocated.current

    def peak_allocated_bytes(self) -> int:
        return self.allocator.allocated.peak

    def reserved_bytes(self) -> int:
        return self._collect().reserved.current

    def peak_reserved_bytes(self) -> int:
        return self.allocator.reserved.peak

    def reset_peaks(self) -> None:
        for usage in (self._collect().allocated, self.allocator.reserved):
            usage.peak = usage.current

    def free_bytes(self) -> int:
        return self.device.heap.free_bytes

    def total_bytes(self) -> int:
        return self.device.chip.hbm_bytes

    def synchronize(self) -> None:
        with self.waiting():
            self.device.synchronize()

    def pooled_stream(self, is_urgent: int) -> int:
        place = next(self._pools[is_urgent])
        if place not in self._pooled:
            self._pooled[place] = self._named(self.device.create_stream())
        return self._pooled[place]

    def handle_of(self, stream: int) -> int:
        """C++ is about to launch on it, which it cannot do on any other device."""
        if difference := lasting.difference():
            raise UsageError(
                f"an extension runs on the device that holds torch's tensors, which lasts as long as the process, and "
                f"cannot have {difference} here; choose that for the whole run"
            )
        return stream or self._default_handle

    def query_stream(self, stream: int) -> bool:
        with self.waiting():
            return self.stream(stream).query()

    def synchronize_stream(self, stream: int) -> None:
        with self.waiting():
            self.stream(stream).synchronize()

    def record(self, event: int, stream: int) -> int:
        if not event:
            self._collect()
            event = self.runtime.new_handle()
            self.runtime.events[event] = EventRecord(self.device.create_event(), sum(EVENT_FLAGS.values()), "extended")
        self.stream(stream).record(self.runtime.events[event].event)
        self._operators_before[event] = self.operators
        return event

    def wait(self, event: int, stream: int) -> None:
        self.stream(stream).wait(self.runtime.events[event].event)

    def query_event(self, event: int) -> bool:
        with self.waiting():
            return self.runtime.events[event].event.query()

    def synchronize_event(self, event: int) -> None:
        with self.waiting():
            self.runtime.events[event].event.synchronize()

    def elapsed_ps(self, start: int, end: int) -> int:
        first, last = self.runtime.events[start], self.runtime.events[end]
        if self._operators_before[start] != self._operators_before[end]:
            message = (
                "torch's own operators ran between these events. They run on the CPU, and this time leaves them out"
            )
            self.device.machine.findings.report("not-modelled", NOTE, (sites.caller(),), message)
        return round(first.event.elapsed_ms(last.event) * 1e9)


_making: Final = threading.RLock()
_made: list[Card] = []


def is_made() -> bool:
    return bool(_made)


def card() -> Card:
    """It is made when it is first needed, so that a program can choose its chip after importing torch."""
    with _making:
        if not _made:
            _made.append(Card())
        return _made[0]


def answer(question: str, numbers: list[int]) -> int | None:
    if question == "is_pinned" and not _made:
        return False
    with card().device.turns:
        result: int | None = getattr(card(), question)(*numbers)
        return result
