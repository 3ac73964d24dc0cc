"""Copies and memsets that the host asks for: their checks, their effect and their time."""

from __future__ import annotations

from typing import Any, TypeGuard

import numpy as np

from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.hardware.dtypes import Array
from ascemu.emulator.launch import Process
from ascemu.emulator.memory import intervals
from ascemu.emulator.memory.tensor import FREED
from ascemu.emulator.streams.order import Mode, RangeAccess
from ascemu.emulator.streams.tasks import Task, TaskQueue
from ascemu.host._validate import whole
from ascemu.host.base_device import BaseDevice
from ascemu.host.buffer import BaseBuffer, as_dtype
from ascemu.host.structs import Struct


def as_array(value: Any) -> Array:
    """Pageable data as a contiguous array. A struct or bytes are uint8."""
    if isinstance(value, Struct | bytes | bytearray):
        return np.frombuffer(bytes(value), np.uint8)
    array = np.asarray(value, order="C")
    as_dtype(array.dtype)
    return array


def _is_in_gm(end: object) -> TypeGuard[BaseBuffer]:
    return isinstance(end, BaseBuffer) and end.in_gm


def _bytes(end: BaseBuffer | Array) -> Array:
    return (end.raw if isinstance(end, BaseBuffer) else end).reshape(-1).view(np.uint8)


class Copy:
    """All of `source` to the start of `destination`, or a byte value to all of it."""

    def __init__(self, device: BaseDevice, destination: Any, source: BaseBuffer | Array | int, site: int) -> None:
        if not isinstance(destination, BaseBuffer) and not (
            isinstance(destination, np.ndarray) and destination.flags.c_contiguous and destination.flags.writeable
        ):
            raise UsageError("a copy's destination is a buffer, or a NumPy array that is contiguous and writable")
        self._device, self._site = device, site
        self._destination: BaseBuffer | Array = destination
        self._source = source
        self._ends = [destination] if isinstance(source, int) else [source, destination]
        for end in self._ends:
            if isinstance(end, BaseBuffer):
                device.require_own(end, BaseBuffer)
                end.check_alive(site)
        types = [as_dtype(end.dtype) for end in self._ends]
        if types[0] != types[-1] and np.uint8 not in types:
            raise UsageError(f"a copy moves bytes, and will not convert {types[0]} to {types[1]}; use view or astype")
        self.size_bytes: int = self._ends[0].nbytes
        if self.size_bytes > destination.nbytes:
            raise UsageError(
                f"the source has {self.size_bytes} bytes, and the destination room for {destination.nbytes}"
            )
        on_device = tuple(_is_in_gm(end) for end in self._ends)
        kinds: dict[tuple[bool, ...], str] = {(False, True): "upload", (True, False): "download"}
        self.kind = "memset" if isinstance(source, int) else kinds.get(on_device, "copy")
        self._on_host, self._within_gm = not any(on_device), all(on_device)

    @classmethod
    def between(cls, device: BaseDevice, destination: Any, source: Any, site: int) -> Copy:
        return cls(device, destination, source if isinstance(source, BaseBuffer) else as_array(source), site)

    @classmethod
    def fill(cls, device: BaseDevice, destination: Any, value: int, site: int) -> Copy:
        return cls(device, destination, whole("a memset's byte value", value, 0, 255), site)

    def block(self) -> None:
        """Act at once, awaiting no stream, and hold the host for as long as it takes."""
        if not self.size_bytes:
            return
        scheduler = self._device.scheduler
        if not scheduler.settled:
            scheduler.host_touches(f"the blocking {self.kind}", self._site, self._accesses())
        self._move()
        if not self._on_host:
            scheduler.sleep(self._reserve(None))

    def enqueue(self, queue: TaskQueue) -> None:
        """Run in the stream's order. With pageable memory the host waits for the stream, and then for the copy."""
        if self._on_host and self.kind == "copy":
            raise UsageError("a stream cannot copy from host memory to host memory")
        if not self.size_bytes:
            return
        task = Task(f"the {self.kind}", self._site, lambda: self._run(queue), self._accesses().copy)
        self._device.submit(queue, task, [end.lease for end in self._ends if isinstance(end, BaseBuffer)])
        if not all(isinstance(end, BaseBuffer) and end.pinned for end in self._ends):
            self._device.scheduler.drain([queue], self._site)

    def _run(self, queue: TaskQueue) -> Process:
        yield self._device.machine.env.timeout(self._reserve(queue.id))
        if not any(isinstance(end, BaseBuffer) and end.allocation.state == FREED for end in self._ends):
            self._move()

    def _accesses(self) -> list[RangeAccess]:
        return [
            RangeAccess(mode, self._site, [(end.address, end.address + self.size_bytes)])
            for mode, end in ((Mode.READ, self._source), (Mode.WRITE, self._destination))
            if isinstance(end, BaseBuffer)
        ]

    def _reserve(self, stream: int | None) -> int:
        return self._device.link.reserve(self.kind, stream, self.size_bytes, self._site, in_gm=self._within_gm)

    def _move(self) -> None:
        """Bytes that were unwritten in the source are so in the destination, unless a download has reported them."""
        source, missing = self._source, intervals.NOTHING
        if isinstance(source, BaseBuffer) and self.kind == "download":
            self._device.hazards.check_written(
                source.allocation, source.offset, source.offset + self.size_bytes, self._site
            )
        if isinstance(source, BaseBuffer) and self.kind != "download" and isinstance(self._destination, BaseBuffer):
            host_memory = self._device.heap.host_memory
            with host_memory.reading(source.allocation, source.offset, source.offset + self.size_bytes) as missing:
                self._move_values()
            missing = missing.shifted(-source.offset)
        else:
            self._move_values()
        if isinstance(self._destination, BaseBuffer):
            self._destination.allocation.changed_cycle = self._device.now
            self._record(self._destination, missing)

    def _move_values(self) -> None:
        source, destination, machine = self._source, self._destination, self._device.machine
        gm = machine.gm
        known = not _is_in_gm(source) or not gm.skipped.overlaps(source.address, source.address + self.size_bytes)
        if self._on_host or gm.holds(self.size_bytes):
            _bytes(destination)[: self.size_bytes] = source if isinstance(source, int) else _bytes(source)
        elif isinstance(source, int) and source == 0:  # a workspace may hold flags that must start at zero
            assert _is_in_gm(destination)
            gm.zero(destination.address, destination.address + self.size_bytes)
        else:
            known = False
        if _is_in_gm(destination):
            gm.skipped.mark(destination.address, destination.address + self.size_bytes, not known)
            machine.memory_system.invalidate(destination.address, destination.address + self.size_bytes)

    def _record(self, destination: BaseBuffer, missing: intervals.Runs) -> None:
        written, gm = destination.allocation.written, self._device.machine.gm
        written.add(intervals.complement(missing, 0, self.size_bytes).shifted(destination.offset))
        if not missing.size:
            return
        written.remove(missing.shifted(destination.offset), self._site)
        if self.kind == "upload" and gm.holds(self.size_bytes):  # the host's poison may not be the device's
            for start, end in zip(missing.starts.tolist(), missing.ends.tolist(), strict=True):
                _bytes(destination)[start:end] = gm.fresh_byte


class StridedCopy(Copy):
    """Between a packed buffer and a spread one on the device. `places` has the offset in `spread` of each packed byte.

    It takes the time of a plain copy of the packed bytes.
    """

    def __init__(self, packed: BaseBuffer, spread: BaseBuffer, places: Array, *, packs: bool, site: int) -> None:
        super().__init__(packed.device, packed, packed, site)
        sides = [(packed, np.arange(len(places))), (spread, places)]
        self._from, self._to = sides[::-1] if packs else sides
        self._ends[:] = self._from[0], self._to[0]

    def _accesses(self) -> list[RangeAccess]:
        accesses = []
        for mode, (end, places) in ((Mode.READ, self._from), (Mode.WRITE, self._to)):
            runs = intervals.merged(places, places + 1).shifted(end.address)
            accesses.append(
                RangeAccess(mode, self._site, list(zip(runs.starts.tolist(), runs.ends.tolist(), strict=True)))
            )
        return accesses

    def _move(self) -> None:
        (source, taken), (destination, put), machine = self._from, self._to, self._device.machine
        is_missing = np.zeros(source.nbytes, bool)
        memory = self._device.heap.host_memory
        with memory.reading(source.allocation, source.offset, source.offset + source.nbytes) as missing:
            _bytes(destination)[put] = _bytes(source)[taken]
        for start, end in zip(*missing.shifted(-source.offset), strict=True):
            is_missing[start:end] = True
        places, lost = put + destination.offset, put[is_missing[taken]] + destination.offset
        destination.allocation.written.add(intervals.merged(places, places + 1))
        destination.allocation.written.remove(intervals.merged(lost, lost + 1), self._site)
        start, end = destination.address, destination.address + destination.nbytes
        machine.gm.skipped.mark(start, end, machine.gm.skipped.overlaps(source.address, source.address + source.nbytes))
        machine.memory_system.invalidate(start, end)
