"""A process that runs C++, as Python sees it: its memory, its call stacks, what it has registered, and how it ends."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeVar

from ascemu import host
from ascemu.cpp.bridge import crash, targets, wire
from ascemu.cpp.bridge.channel import BASE, DESCRIBE, LIST, AccessFaulted, Channel, Gone
from ascemu.cpp.bridge.entries import Entries
from ascemu.cpp.bridge.stacks import Stacks
from ascemu.cpp.bridge.symbols import Described
from ascemu.cpp.bridge.tables import Tables
from ascemu.cpp.errors import Crash
from ascemu.emulator.block import Block
from ascemu.emulator.diagnostics import sites

T = TypeVar("T")


class Ended(Exception):
    """The program has exited of its own accord."""

    def __init__(self, status: int) -> None:
        self.status = status


class CppProcess(ABC):
    """Where a method takes a `block`, that names the thread of C++ that is meant, and None means the host's."""

    #: Whether it is Python's own process, so that Python's stack goes on where that of the C++ ends.
    is_pythons = False

    def __init__(self, child: Channel, device: host.Device, patience_seconds: int) -> None:
        self.child = child
        self.device = device
        self.patience_seconds = patience_seconds
        self.stacks = Stacks(lambda stack: self._ask(DESCRIBE, stack), self.described)
        self.tables = Tables(device, self.read)
        #: The enums and records that it has sent, by the address of the text that describes each.
        self.enums: dict[int, targets.Members] = {}
        self.records: dict[int, targets.Target] = {}
        #: Given the address and site of a bad access by the host; one that returns True has made it good.
        self.fault_hooks: list[Callable[[int, int], bool]] = []
        #: The site of the host's latest call.
        self.host_site = sites.UNKNOWN
        self.has_ended = False
        self.failure: Crash | None = None
        self._entries: Entries | None = None

    @abstractmethod
    def described(self, file: str) -> Described | None:
        """The debug information of a file that the process has loaded, if it may hold the user's code."""

    def offset_of(self, pointer: int) -> int | None:
        """Where a pointer of the child's lies in the device's arena, if it does."""
        return pointer - BASE if 0 <= pointer - BASE < self.device.machine.arena.size else None

    def pointer_to(self, offset: int) -> int:
        """The child's pointer for an offset into the arena."""
        return BASE + offset

    def read(self, pointer: int, size_bytes: int) -> bytes:
        """Bytes of the child's memory."""
        return self.exchange(None, self.child.read, pointer, size_bytes)

    def read_text(self, pointer: int) -> str:
        """A C string in the child's memory."""
        return self.exchange(None, self.child.read_text, pointer)

    def write(self, pointer: int, data: bytes | memoryview) -> None:
        """Store bytes in the child's memory."""
        self.exchange(None, self.child.write, pointer, data)

    def move(self, to: int, source: int, size_bytes: int) -> None:
        """Copy between two of the child's pointers, either of which may be to the device."""
        self.exchange(None, self.child.move, to, source, size_bytes)

    def _ask(self, command: int, about: int = 0) -> list[Any]:
        """The values with which the runtime answers a question."""
        return wire.plain_values(iter(self.exchange(None, self.child.ask, command, about)))

    def site(self, stack: int) -> int:
        """The site for one of the child's call stacks."""
        site = self.stacks.facts(stack).site
        if self.is_pythons:
            own, callers = (sites.location(part).frames if part else () for part in (site, sites.caller()))
            return sites.site_of_stack([*own, *(frame for frame in callers if not sites.is_library(frame.file))])
        return site

    def running_site(self, block: Block | None) -> int:
        """The site of a thread's latest call."""
        return block.site if block else self.host_site

    def entries(self, suffice: Callable[[Entries], bool] = lambda _: True) -> Entries:
        """What the process has registered. It is asked again unless those that are known `suffice`."""
        if self._entries is None or not suffice(self._entries):
            self._entries = Entries(self._ask(LIST))
        return self._entries

    def close(self) -> None:
        """End the process, whatever it was doing."""
        self.failure = self.failure or Crash("the process of this C++ code was ended before it could run")
        self.child.stop()
        self.stacks.close()

    def _require_running(self) -> None:
        if self.failure:
            raise self.failure

    def exchange(self, block: Block | None, method: Callable[..., T], *arguments: Any) -> T:
        """Call a method of `child`. If the process ends meanwhile, raise `Ended`, or a `Crash` that says how."""
        self._require_running()
        try:
            return method(*arguments)
        except AccessFaulted as interrupted:
            cause, detail, _ = wire.plain_values(iter(interrupted.words[1:]))
            raise self.crash(block, f"made a call that {crash.describe(cause, detail)}") from None
        except Gone:
            status = self.child.status()
            if (status or 0) >= 0 and not block:
                self.has_ended = True
                raise Ended(status or 0) from None
            if status is None:
                ending = "was running when its program was ended"
            else:
                ending = crash.describe(-status, 0) if status < 0 else crash.describe(crash.EXITED, status)
            raise self.crash(block, ending + "; this line made its last known call") from None

    def crash(self, block: Block | None, what: str, site: int = 0) -> Crash:
        """End the process because of what a thread did, by default in its latest call. Returns the error to raise."""
        site = site or self.running_site(block) or (block.run.site if block else sites.UNKNOWN)
        place = sites.location(site)
        where = f"{place.file}:{place.line}: " if site else ""
        who = f"{block} of the kernel {block.run.name}" if block else "the host program"
        self.failure = Crash(f"{where}{who} {what}")
        self.failure.site = site
        self.close()
        return self.failure

    def fault(self, block: Block | None, cause: int, detail: int, stack: int) -> None:
        """Act on the runtime's report of a signal, an exit or an endless loop."""
        site = self.site(stack)
        if not (cause > 0 and not block and any(hook(detail, site) for hook in self.fault_hooks)):
            raise self.crash(block, crash.describe(cause, detail), site)
