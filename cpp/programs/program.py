"""A running C++ program, joined to a device."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from ascemu import host
from ascemu.cpp.bridge import crash, wire
from ascemu.cpp.bridge.calls import Call, Stacks
from ascemu.cpp.bridge.channel import BASE, LIST, START, Channel, Child, Gone, Interrupted
from ascemu.cpp.bridge.entries import Entries, Kernel
from ascemu.cpp.bridge.fiber import Fiber
from ascemu.cpp.bridge.symbols import Described
from ascemu.cpp.builds.image import Image
from ascemu.cpp.errors import Crash
from ascemu.emulator.block import Block
from ascemu.emulator.checks.loops import STAGNANT_INSTRUCTIONS
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.diagnostics.findings import NOTE, WARNING
from ascemu.emulator.hardware.architecture import CoreKind
from ascemu.emulator.launch import KernelRun
from ascemu.emulator.memory.allocations import Allocation

if TYPE_CHECKING:
    from ascemu.cpp.aclnn.library import Calls
    from ascemu.cpp.programs.launching import Work

T = TypeVar("T")
# A block may make 100 million summarised accesses for each second of patience, with nothing new in GM.
_WEIGHT = STAGNANT_INSTRUCTIONS / 1e8


class Ended(Exception):
    """The program has exited of its own accord."""

    def __init__(self, status: int) -> None:
        self.status = status


class _Texts(dict[int, str]):
    """The child's string constants, by address."""

    def __init__(self, read: Callable[[int], str]) -> None:
        self._read = read

    def __missing__(self, pointer: int) -> str:
        return self.setdefault(pointer, self._read(pointer))


class Program(ABC):
    """One process that holds the user's C++. A header's target receives this if it has a parameter named `program`."""

    #: Whether the child counts the accesses of an open run. Otherwise Python does, with the same result.
    takes_runs = True
    #: Whether it is Python's own process, so that Python's stack goes on where that of the C++ ends.
    is_pythons = False

    def __init__(
        self, child: Channel, device: host.Device, *, auto_sync: bool | None, patience_seconds: int, serve: bool
    ) -> None:
        self.child = child
        self.device = device
        self.auto_sync = auto_sync
        #: Whether Python has set the device up for it.
        self.serving = serve
        #: The streams, by the value of their `aclrtStream`. Null is the device's default one.
        self.streams: dict[int, host.Stream] = {}
        #: Given the address and site of a bad access by the host; one that returns True has made it good.
        self.fault_hooks: list[Callable[[int, int], bool]] = []
        #: Run when the program has exited.
        self.exit_hooks: list[Callable[[], object]] = []
        self.stacks = Stacks(self)
        self.calls: dict[int, Call] = {}
        self.host_calls: dict[int, Call] = {}
        self.texts = _Texts(lambda pointer: self._guarded(self.host, self.child.read_text, pointer))
        #: The buffers that Python has passed to the launcher that is running.
        self.lent: dict[Allocation, host.DeviceBuffer] = {}
        #: The kind of every later launch, once the program has called SetKernelMode.
        self.kernel_mode = ""
        #: The operator and signature behind each generated `aclnn` function that it is linked with.
        self.generated_calls: Calls = {}
        #: Its launches that have not been seen to end.
        self.runs: list[KernelRun] = []
        self.has_ended = False
        self.failure: Crash | None = None
        self.host = Fiber(self, 0, None)
        self.patience_seconds = patience_seconds
        self._kept: dict[object, Any] = {}
        self._entries: Entries | None = None
        self._others: dict[Image, Program] = {}
        self._running: dict[Block, tuple[Fiber, Work]] = {}
        self._is_wanted = True

    @abstractmethod
    def described(self, file: str) -> Described | None:
        """The debug information of a file that the process has loaded, if it may hold the user's code."""

    @abstractmethod
    def image_of(self, kernel: Kernel) -> Image:
        """The build that holds one of its kernels."""

    def runner_of(self, kernel: Kernel, image: Image, kind: CoreKind) -> Program:
        """The process in which a kernel's blocks run on one kind of core."""
        return self.serving_also(image.cube) if image.cube and kind is CoreKind.CUBE and not self.has_ended else self

    def kept(self, kind: Callable[[Program], T]) -> T:
        """This program's own instance of a class, made from the program when it is first asked for."""
        if kind not in self._kept:
            self._kept[kind] = kind(self)
        instance: T = self._kept[kind]
        return instance

    def offset_of(self, pointer: int) -> int | None:
        """Where a pointer of the child's lies in the device's arena, if it does."""
        return pointer - BASE if 0 <= pointer - BASE < self.device.machine.arena.size else None

    def pointer_to(self, offset: int) -> int:
        """The child's pointer for an offset into the arena."""
        return BASE + offset

    def read(self, pointer: int, size_bytes: int) -> bytes:
        """Bytes of the child's memory."""
        data: bytes = self._guarded(self.host, self.child.read, pointer, size_bytes)
        return data

    def write(self, pointer: int, data: bytes | memoryview) -> None:
        """Store bytes in the child's memory."""
        self._guarded(self.host, self.child.write, pointer, data)

    def move(self, to: int, source: int, size_bytes: int) -> None:
        """Copy between two of the child's pointers, either of which may be to the device."""
        self._guarded(self.host, self.child.move, to, source, size_bytes)

    def ask(self, command: int, about: int = 0) -> list[Any]:
        """The values with which the runtime answers a question."""
        return wire.values(self.host, iter(self._guarded(self.host, self.child.ask, command, about)))

    def site(self, stack: int) -> int:
        """The site for one of the child's call stacks."""
        return self.stacks.describe(stack)[1]

    def entries(self, suffice: Callable[[Entries], bool] = lambda _: True) -> Entries:
        """What the process has registered. It is asked again unless those that are known `suffice`."""
        if self._entries is None or not suffice(self._entries):
            self._entries = Entries(self.ask(LIST))
        return self._entries

    def remark_on(self, image: Image) -> None:
        """Report what a build's source does that is not part of any one kernel."""
        report = self.device.machine.findings.report
        for file, line, message in image.implied:
            detail = f"{message}. It runs here, but would not build for a card"
            report("not-ascend-c", WARNING, (sites.site_of(file, line),), detail)
        for place in image.uncounted:
            detail = "this function's statements could not be told apart, so its arithmetic takes no time"
            report("not-modelled", NOTE, (sites.site_of(*place),), detail)

    def start(self) -> list[Any]:
        """Let the program run until it is done for now, and return what it says then; or raise `Ended`."""
        return self.host.serve(self._guarded(self.host, self.child.release))

    def finish(self) -> None:
        """Tidy up after a program that has exited."""
        for hook in self.exit_hooks:
            hook()
        self.device.synchronize()

    def close(self) -> None:
        """End the process, whatever it was doing."""
        self.failure = self.failure or Crash("the process of this C++ code was ended before it could run")
        self.child.stop()
        self.stacks.close()
        for other in self._others.values():
            other.close()

    @property
    def is_idle(self) -> bool:
        """Whether none of its launches has still to run."""
        return all(run.done for run in self.runs)

    def release(self) -> None:
        """End the process as soon as its launches have run."""
        self._is_wanted = False
        if self.is_idle:
            self.close()

    def launch_ended(self, ended: KernelRun) -> None:
        self.runs = [run for run in self.runs if run is not ended and not run.done]
        if not self._is_wanted:
            self.release()

    def turn(self, fiber: Fiber, command: int, first: int, second: int, words: Sequence[int]) -> list[int]:
        """Let a fiber run, and return its messages."""
        batch: list[int] = self._guarded(fiber, self.child.run, command, fiber.number, first, second, words)
        return batch

    def _guarded(self, fiber: Fiber, exchange: Callable[..., Any], *arguments: Any) -> Any:
        if self.failure:
            raise self.failure
        if self.has_ended and self._running:
            raise Fault(
                "stream-race",
                f"the program exited before the kernel {next(iter(self._running)).run.name} had run, so its results "
                "were never there",
                "call aclrtSynchronizeStream before using the results and before exiting",
            )
        try:
            return exchange(*arguments)
        except Interrupted as interrupted:
            cause, detail, _ = wire.values(fiber, iter(interrupted.words[1:]))
            raise self.crash(fiber, fiber.site, f"made a call that {crash.describe(cause, detail)}") from None
        except Gone:
            status = self.child.status()
            if (status or 0) >= 0 and not fiber.block:
                self.has_ended = True
                raise Ended(status or 0) from None
            if status is None:
                ending = "was running when its program was ended"
            else:
                ending = crash.describe(-status, 0) if status < 0 else crash.describe(crash.EXITED, status)
            raise self.crash(fiber, fiber.site, ending + "; this line made its last known call") from None

    def crash(self, fiber: Fiber, site: int, what: str) -> Crash:
        """End the process because of what a fiber did, and return the error to raise."""
        block = fiber.block
        site = site or (block.run.site if block else sites.UNKNOWN)
        place = sites.location(site)
        where = f"{place.file}:{place.line}: " if site else ""
        who = f"{block} of the kernel {block.run.name}" if block else "the host program"
        self.failure = Crash(f"{where}{who} {what}")
        self.failure.site = site
        self.close()
        return self.failure

    def fault(self, fiber: Fiber, cause: int, detail: int, stack: int) -> None:
        """Act on the runtime's report of a signal, an exit or an endless loop."""
        site = self.site(stack)
        if not (cause > 0 and not fiber.block and any(hook(detail, site) for hook in self.fault_hooks)):
            raise self.crash(fiber, site or fiber.site, crash.describe(cause, detail))

    def serving_also(self, image: Image) -> Program:
        """The process that runs another image's kernels on this one's behalf."""
        if image not in self._others or self._others[image].failure:
            options: dict[str, Any] = {"auto_sync": None, "patience_seconds": self.patience_seconds}
            self._others[image] = BuiltProgram(image, ["kernels"], self.device, serve=True, **options)
            self._others[image].start()
        return self._others[image]

    def run_block(self, block: Block, address: int, work: Work) -> None:
        """Run a kernel's function for one block, on a fiber of its own."""
        taken = {fiber.number for fiber, _ in self._running.values()}
        fiber = Fiber(self, next(n for n in range(1, len(taken) + 2) if n not in taken), block)
        self._running[block] = fiber, work
        block.site, kind = block.run.site, 1 if block.core.kind is CoreKind.CUBE else 2
        block.scalar.runs.weight = self.patience_seconds and _WEIGHT / self.patience_seconds
        try:
            fiber.serve(self.turn(fiber, START, address, kind | block.chip.scalar_hidden_operations << 8, work.words))
        finally:
            del self._running[block]

    def fiber_of(self, block: Block) -> Fiber:
        return self._running[block][0]

    def work_of(self, block: Block) -> Work:
        """The launch that a running block belongs to."""
        return self._running[block][1]


class BuiltProgram(Program):
    """An executable that ascemu built, which runs its `main`; or, with `serve`, a library that waits to be called."""

    def __init__(
        self,
        image: Image,
        argv: Sequence[str],
        device: host.Device,
        *,
        auto_sync: bool | None,
        patience_seconds: int,
        serve: bool = False,
    ) -> None:
        self.image = image
        path, argv = (image.runner, [*argv, str(image.path)]) if serve else (image.path, argv)
        child = Child(path, argv, device.machine.arena, patience_seconds=patience_seconds, serve=serve)
        super().__init__(child, device, auto_sync=auto_sync, patience_seconds=patience_seconds, serve=serve)

    def described(self, file: str) -> Image | None:
        file = file or ("" if self.serving else str(self.image.path))
        return next((image for image in self.image if str(image.path) == file), None)

    def image_of(self, kernel: Kernel) -> Image:
        return next(image for image in self.image if kernel.key in image.uses)

    def start(self) -> list[Any]:
        for image in self.image:
            self.remark_on(image)
        return super().start()
