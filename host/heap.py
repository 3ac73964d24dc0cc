"""A device's allocations: its GM, and the host memory that its streams can reach."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable

from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.launch import Process
from ascemu.emulator.machine import Machine
from ascemu.emulator.memory.allocations import Allocation, OutOfMemory
from ascemu.emulator.memory.tensor import FREED
from ascemu.emulator.streams.order import Mode, RangeAccess
from ascemu.emulator.streams.tasks import Marker, Scheduler, Task, TaskQueue
from ascemu.host.errors import DeviceOutOfMemory, HostOutOfMemory
from ascemu.host.unwritten import HostMemory


class MemoryLease:
    """The right to use some memory, shared by all the buffers that view it.

    `on_drop` is called if the last of them goes away before the lease has ended. `owned` is the allocation
    that its holder may free, if any, and `keeps` the lease of the larger memory that it is part of.
    """

    __slots__ = ("ended_at", "how_ended", "keeps", "last_uses", "on_drop", "owned")

    def __init__(
        self,
        on_drop: Callable[[], object] | None = None,
        owned: Allocation | None = None,
        keeps: MemoryLease | None = None,
    ) -> None:
        self.on_drop = on_drop
        self.owned = owned
        self.keeps = keeps
        self.ended_at = sites.UNKNOWN
        self.how_ended = ""
        self.last_uses: dict[TaskQueue, Marker] = {}

    def end(self, how: str, site: int) -> None:
        self.how_ended, self.ended_at, self.on_drop = how, site, None

    def __del__(self) -> None:
        if self.on_drop is not None:
            self.on_drop()


class Heap:
    """Neither allocating nor freeing waits for a stream."""

    def __init__(self, machine: Machine, scheduler: Scheduler) -> None:
        self._machine = machine
        self._scheduler = scheduler
        #: The allocations that stand for host memory.
        self.on_host: set[Allocation] = set()
        self.host_memory = HostMemory(machine)
        # The garbage collector may run at any moment, so all it does is append here.
        self._dropped: deque[tuple[int, Allocation]] = deque()
        # Freed memory whose pages still hold its values, each with the tick of its free.
        self._lingering: deque[tuple[int, Allocation]] = deque()

    @property
    def free_bytes(self) -> int:
        self.reap()
        return self._machine.gm.capacity_bytes - self._machine.gm.used_bytes

    def allocate(
        self, size_bytes: int, site: int, *, poison: bool = True, name: str = "", padded_bytes: int | None = None
    ) -> Allocation:
        """GM, rounded up to 32 bytes and followed by a spare block of 32 more, unless `padded_bytes` is given."""
        self.reap()
        gm = self._machine.gm
        if size_bytes + 64 > gm.capacity_bytes - gm.used_bytes:  # unfinished work may be all that holds some
            self._scheduler.run(lambda: not self._scheduler.busy)
            self.reap()
        try:
            allocation = gm.allocate(size_bytes, site, name, poison=poison)
        except OutOfMemory:
            total = self._machine.chip.hbm_bytes
            message = f"the device has no room for {size_bytes} bytes: {self.free_bytes} of {total} are free"
            raise DeviceOutOfMemory(message) from None
        self._reclaim(allocation)
        if padded_bytes is not None:
            gm.used_bytes += allocation.start + padded_bytes - allocation.padded_end
            allocation.padded_end = allocation.start + padded_bytes
        return allocation

    def allocate_on_host(self, size_bytes: int, site: int, *, poison: bool = True, name: str = "") -> Allocation:
        """Host memory lies in the arena too, where a C++ program can see it, but takes none of GM's capacity."""
        self.reap()
        gm = self._machine.gm
        name = name or f"the host memory allocated at {sites.describe(site)}"
        room = gm.capacity_bytes - gm.used_bytes
        gm.capacity_bytes += size_bytes + 64
        try:
            allocation = gm.allocate(size_bytes, site, name, poison=poison)
        except OutOfMemory:
            raise HostOutOfMemory(f"the host has no room for {size_bytes} bytes") from None
        finally:
            gm.capacity_bytes = gm.used_bytes + room
        self._reclaim(allocation)
        self.on_host.add(allocation)
        return allocation

    def lease(self, allocation: Allocation) -> MemoryLease:
        """A lease that, once dropped, frees the allocation after the work enqueued until then."""
        dropped, tick = self._dropped, self._scheduler.tick
        return MemoryLease(lambda: dropped.append((tick(), allocation)), allocation)

    def free(self, allocation: Allocation, site: int, *, linger: bool = False) -> None:
        """With `linger`, the work enqueued so far still finds the old values there, as it would on a card."""
        if allocation.state == FREED:
            raise UsageError(f"this memory was already freed at {sites.describe(allocation.changed_at)}")
        if not self._scheduler.settled:
            self._scheduler.host_touches("", site, [RangeAccess(Mode.FREE, site, [(allocation.start, allocation.end)])])
        values = allocation.bytes.copy() if linger and self._machine.gm.holds(allocation.size_bytes) else None
        self._release(allocation, site)
        if values is not None:
            allocation.bytes[:] = values
            allocation.lingers = True
            self._lingering.append((self._scheduler.tick(), allocation))

    def free_in_order(self, allocation: Allocation, queue: TaskQueue, what: str, site: int) -> None:
        """Free it when a stream has done what is enqueued there now. The other streams are not waited for."""

        def work() -> Process:
            self._release(allocation, site)
            yield from ()

        accesses = [RangeAccess(Mode.FREE, site, [(allocation.start, allocation.end)])]
        self._scheduler.enqueue(queue, Task(what, site, work, accesses.copy))

    def reap(self) -> None:
        """Free what Python has dropped and no unfinished task can name."""
        if not self._dropped and not self._lingering:
            return
        oldest = min((queue.tasks[0].tick for queue in self._scheduler.busy), default=self._scheduler.tick())
        while self._dropped and self._dropped[0][0] < oldest:
            _, allocation = self._dropped.popleft()
            if allocation.state != FREED:
                self._scheduler.log.forget(allocation.start, allocation.end)
                self._release(allocation, allocation.site)
        while self._lingering and self._lingering[0][0] < oldest:
            _, allocation = self._lingering.popleft()
            allocation.lingers = False
            self._machine.gm.arena.release(allocation.start, allocation.padded_end)

    def _reclaim(self, new: Allocation) -> None:
        """Pages that have a new owner are no longer the old one's to release."""
        for _, old in self._lingering:
            old.lingers = old.padded_end <= new.start or new.padded_end <= old.start
        self._lingering = deque((tick, old) for tick, old in self._lingering if old.lingers)

    def _release(self, allocation: Allocation, site: int) -> None:
        gm = self._machine.gm
        room = gm.capacity_bytes - gm.used_bytes
        gm.free(allocation, site)
        self._machine.memory_system.invalidate(allocation.start, allocation.end)
        if allocation in self.on_host:
            self.on_host.remove(allocation)
            self.host_memory.raw.discard(allocation)
            gm.capacity_bytes = gm.used_bytes + room
