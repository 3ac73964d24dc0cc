"""Sees C++ touch pinned memory that a copy is still using, although its pointers are raw.

The pages that a pending copy covers are protected, so the first access faults, with its address and line. A page that
an upload covers only in part cannot be protected without breaking the use of the rest: those bytes are compared.
"""

from __future__ import annotations

import contextlib
import itertools
import mmap
from collections import defaultdict, deque
from collections.abc import Iterator

import attrs
import numpy as np

from ascemu import host
from ascemu.cpp.programs.program import Program
from ascemu.emulator.memory import intervals
from ascemu.emulator.streams.order import Mode, RangeAccess

_PAGE = mmap.PAGESIZE


@attrs.define(eq=False)
class _Pending:
    tick: int
    writes: bool
    pages: range
    #: For an upload, what its bytes outside those pages held when the host last had its turn, by address.
    edges: dict[int, bytes]


class PinnedWatch:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._scheduler = program.device.scheduler
        self._arena = program.device.machine.arena.bytes
        self._pending: dict[int, deque[_Pending]] = defaultdict(deque)  # by stream
        self._compared: dict[_Pending, None] = {}  # those with edges
        # How many pending copies read each page, and how many write it.
        self._users: tuple[dict[int, int], dict[int, int]] = ({}, {})
        program.fault_hooks.append(self._on_fault)

    def add(self, stream: host.Stream, buffer: host.HostBuffer, writes: bool) -> None:
        """The task just enqueued on `stream` reads or writes `buffer`."""
        if not self._program.device.machine.checks:
            return
        start, end = buffer.address, buffer.address + buffer.nbytes
        # An allocation starts a page and has its last page to itself.
        pages = range(-(-start // _PAGE), -(-end // _PAGE) if end == buffer.allocation.end else end // _PAGE)
        spans = [(start, pages.start * _PAGE), (pages.stop * _PAGE, end)] if pages else [(start, end)]
        edges = {} if writes else {a: self._arena[a:b].tobytes() for a, b in spans if a < b}
        pending = _Pending(stream.queue.tasks[-1].tick, writes, pages, edges)
        self._pending[stream.id].append(pending)
        if edges:
            self._compared[pending] = None
        self._count(pending, 1)

    @contextlib.contextmanager
    def waiting(self, site: int) -> Iterator[None]:
        """Surrounds a call during which streams may run, or memory may be copied."""
        for pending in self._compared:
            for start, before in pending.edges.items():
                changed = intervals.where(self._arena[start : start + len(before)] != np.frombuffer(before, np.uint8))
                if changed.size:
                    span = (start + int(changed.starts[0]), start + int(changed.ends[0]))
                    self._scheduler.host_touches(
                        "the host, before its call", site, [RangeAccess(Mode.WRITE, site, [span])]
                    )
        try:
            yield
        finally:
            self._release_known()
            for pending in self._compared:
                pending.edges = {a: self._arena[a : a + len(old)].tobytes() for a, old in pending.edges.items()}

    def forget(self, start: int, end: int) -> None:
        """Stop watching the copies that have pages in a range."""
        for pending in itertools.chain.from_iterable(self._pending.values()):
            pending.edges = {a: held for a, held in pending.edges.items() if not start <= a < end}
            if pending.pages.start * _PAGE < end and start < pending.pages.stop * _PAGE:
                self._count(pending, -1)
                pending.pages = range(0)

    def _release_known(self) -> None:
        for stream, queue in self._pending.items():
            while queue and queue[0].tick <= self._scheduler.host_clock.get(stream, 0):
                self._compared.pop(queue[0], None)
                self._count(queue.popleft(), -1)

    def _protection(self, page: int) -> int:
        readers, writers = self._users
        return 0 if page in writers else mmap.PROT_READ if page in readers else mmap.PROT_READ | mmap.PROT_WRITE

    def _count(self, pending: _Pending, change: int) -> None:
        users = self._users[pending.writes]
        for page in pending.pages:
            if count := users.pop(page, 0) + change:
                users[page] = count
        if self._program.failure is None and not self._program.has_ended:
            for protection, group in itertools.groupby(pending.pages, self._protection):
                pages = list(group)
                self._program.child.protect(self._program.pointer_to(pages[0] * _PAGE), len(pages) * _PAGE, protection)

    def _on_fault(self, pointer: int, site: int) -> bool:
        address = self._program.offset_of(pointer)
        if address is None or (protection := self._protection(address // _PAGE)) & mmap.PROT_WRITE:
            return False
        mode = Mode.WRITE if protection else Mode.ACCESS
        self._scheduler.host_touches("", site, [RangeAccess(mode, site, [(address, address + 1)])])
        self.forget(address, address + 1)
        return True
