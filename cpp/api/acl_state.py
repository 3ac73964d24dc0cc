"""What the ACL runtime remembers of a C++ program: contexts, streams, events and each thread's last error."""

from __future__ import annotations

import enum
import itertools
import math
from collections import defaultdict

import attrs

from ascemu import host
from ascemu.cpp.api.acl_watch import PinnedWatch
from ascemu.cpp.programs.program import Program
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.findings import WARNING, Detail
from ascemu.emulator.memory.allocations import Allocation


class Code(enum.IntEnum):
    """The error codes that calls here can return, each called `ACL_ERROR_` and this name in C++."""

    NONE = 0
    INVALID_PARAM = 100000
    REPEAT_INITIALIZE = 100002
    RT_PARAM_INVALID = 107000
    RT_INVALID_DEVICEID = 107001
    RT_CONTEXT_NULL = 107002
    RT_STREAM_CONTEXT = 107003
    RT_EVENT_TIMESTAMP_INVALID = 107006
    RT_EVENT_TIMESTAMP_REVERSAL = 107007
    RT_FEATURE_NOT_SUPPORT = 207000
    RT_MEMORY_ALLOCATION = 207001
    RT_NO_EVENT_RESOURCE = 207007
    RT_NO_STREAM_RESOURCE = 207008
    RT_INTERNAL_ERROR = 507000
    RT_EVENT_NOT_COMPLETE = 507006
    RT_AICORE_TIMEOUT = 507014
    RT_AICORE_EXCEPTION = 507015
    RT_VECTOR_CORE_TIMEOUT = 507034
    RT_VECTOR_CORE_EXCEPTION = 507035
    RT_STREAM_SYNC_TIMEOUT = 507046
    RT_EVENT_SYNC_TIMEOUT = 507047


class Refused(Exception):
    """The call returns `code`. Programs seldom look, so it is a finding too, unless `kind` is None."""

    def __init__(self, code: Code, reason: str, kind: str | None = "bad-argument", severity: str = WARNING) -> None:
        super().__init__(reason)
        self.code, self.kind, self.severity = code, kind, severity


@attrs.define
class Thread:
    context: int = 0
    last_error: Code = Code.NONE
    message: str | None = None


@attrs.frozen
class EventRecord:
    event: host.Event
    flags: int
    #: Which of the three calls made it: "plain", "flagged" or "extended".
    family: str


class Runtime:
    """`thread` and `site` are those of the call that is running."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.device = program.device
        self.watch = PinnedWatch(program)
        self.threads: dict[int, Thread] = defaultdict(Thread)
        self.thread = Thread()
        self.site = sites.UNKNOWN
        self.initialized = False
        self.device_references = 0
        self.events: dict[int, EventRecord] = {}
        #: The call that made each live stream and event, and its context and site.
        self.origins: dict[int, tuple[str, int, int]] = {}
        self.allocations: dict[Allocation, str] = {}
        #: Stands for the registers through which cores synchronise, once the program has asked where they are.
        self.sync_area: host.DeviceBuffer | None = None
        self.failure_modes: set[int] = set()
        self._handles = itertools.count(0x1000, 0x100)
        self.default_context = self.new_handle()
        self.contexts: set[int] = set()
        self._failures_seen = len(self.device.failures)
        program.exit_hooks.append(self._report_leaks)
        if program.serving:  # the Python program around it has set the device
            self.device_references = 1
            self.contexts.add(self.default_context)
            self.threads = defaultdict(lambda: Thread(self.default_context))

    def new_handle(self) -> int:
        return next(self._handles)

    def context(self) -> int:
        if self.thread.context not in self.contexts:
            raise Refused(Code.RT_CONTEXT_NULL, "this thread has no context; call aclrtSetDevice first")
        return self.thread.context

    def stream(self, handle: int) -> host.Stream:
        """The stream that a call names, which must be one of the current context's."""
        context = self.context()
        if not handle:
            return self.device.default_stream
        if handle not in self.program.streams:
            raise Refused(Code.RT_STREAM_CONTEXT, "the stream was destroyed or never created")
        if self.origins.get(handle, ("", context))[1] != context:
            raise Refused(Code.RT_STREAM_CONTEXT, "the stream belongs to another context")
        return self.program.streams[handle]

    def event(self, handle: int) -> EventRecord:
        if handle not in self.events:
            raise Refused(Code.RT_PARAM_INVALID, "the event was destroyed or never created")
        return self.events[handle]

    def wait(self, waitables: list[host.Stream] | list[host.Event], timeout_ms: int, late: Code) -> None:
        """Synchronise, and refuse if that takes too long or a kernel has failed since the last time."""
        if timeout_ms != -1 and timeout_ms <= 0:
            raise Refused(Code.RT_PARAM_INVALID, f"a timeout is -1 or a positive number of ms, not {timeout_ms}")
        cycles_per_ms = self.device.chip.mhz * 1000
        deadline = math.inf if timeout_ms == -1 else self.device.now / cycles_per_ms + timeout_ms
        with self.watch.waiting(self.site):
            for waitable in waitables:
                try:
                    waitable.synchronize(max(deadline - self.device.now / cycles_per_ms, 0))
                except host.SynchronizeTimeout:
                    raise Refused(late, f"the work is not over after {timeout_ms} ms", None) from None
        if len(self.device.failures) > self._failures_seen:
            self._failures_seen = len(self.device.failures)
            raise self.failure()

    def failure(self) -> Refused:
        """How the latest failed launch looks to the program. It has a finding already."""
        run = self.device.failures[-1]
        hung = any(f.kind == "deadlock" and f.launch == run.number for f in self.device.findings)
        codes = (Code.RT_VECTOR_CORE_EXCEPTION, Code.RT_VECTOR_CORE_TIMEOUT)
        if run.kernel_type.cube_cores:
            codes = (Code.RT_AICORE_EXCEPTION, Code.RT_AICORE_TIMEOUT)
        return Refused(codes[hung], f"the kernel {run.name} {'hung' if hung else 'faulted'}", None)

    def streams_of(self, context: int) -> list[host.Stream]:
        own = [stream for h, stream in self.program.streams.items() if self.origins.get(h, ("", context))[1] == context]
        return [self.device.default_stream, *own]

    def destroy(self, handle: int) -> None:
        """Destroy a stream or an event."""
        self.origins.pop(handle, None)
        if handle in self.events:
            self.events.pop(handle).event.destroy()
        else:
            with self.watch.waiting(self.site):
                self.program.streams.pop(handle).destroy()

    def close_context(self, context: int) -> None:
        """Wait for its work, and release its streams and events."""
        self.contexts.discard(context)
        with self.watch.waiting(self.site):
            self.device.default_stream.synchronize()
        for handle in [handle for handle, (_, owner, _) in self.origins.items() if owner == context]:
            self.destroy(handle)

    def report(self, kind: str, severity: str, message: str, *related: int) -> None:
        self.device.machine.findings.report(kind, severity, (self.site, *related), message)

    def _report_leaks(self) -> None:
        leaks = [
            (allocation.site, f"{allocation.size_bytes} bytes from {call} are never freed")
            for allocation, call in self.allocations.items()
        ]
        leaks += [(site, f"what {call} made is never destroyed") for call, _, site in self.origins.values()]
        for site, message in leaks:
            detail = Detail(message, "release it before the program ends")
            self.device.machine.findings.report("leak", WARNING, (site,), detail)
