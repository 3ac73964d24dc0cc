"""A running C++ program, joined to a device."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from ascemu import host
from ascemu.cpp.bridge.calls import BoundCall
from ascemu.cpp.bridge.channel import START, Channel, Child
from ascemu.cpp.bridge.entries import KernelEntry
from ascemu.cpp.bridge.fiber import Fiber
from ascemu.cpp.bridge.process import CppProcess
from ascemu.cpp.builds.image import Image
from ascemu.emulator.block import Block
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.diagnostics.findings import NOTE, WARNING
from ascemu.emulator.hardware.architecture import CoreKind
from ascemu.emulator.launch import KernelRun
from ascemu.emulator.memory.allocations import Allocation
from ascemu.emulator.state.launch import LaunchState

T = TypeVar("T")


class Program(CppProcess):
    """A process with the builds that it has loaded and the launches that it has made.

    The Python that a header calls receives this if it has a parameter named `program`.
    """

    #: Whether the child counts the accesses of an open run. Otherwise Python does, with the same result.
    takes_runs = True

    def __init__(
        self, child: Channel, device: host.Device, *, auto_sync: bool | None, patience_seconds: int, serve: bool
    ) -> None:
        super().__init__(child, device, patience_seconds)
        self.auto_sync = auto_sync
        #: Whether Python has set the device up for it.
        self.serving = serve
        #: The streams, by the value of their `aclrtStream`. Null is the device's default one.
        self.streams: dict[int, host.Stream] = {}
        #: Run when the program has exited.
        self.exit_hooks: list[Callable[[], object]] = []
        #: The program that launches its kernels: itself, unless it runs blocks on another's behalf.
        self.principal = self
        self.host_calls: dict[int, BoundCall] = {}
        #: The buffers that Python has passed to the launcher that is running.
        self.lent: dict[Allocation, host.DeviceBuffer] = {}
        #: The kind of every later launch, once the program has called SetKernelMode.
        self.kernel_mode = ""
        #: Its launches that have not been seen to end.
        self.runs: list[KernelRun] = []
        self.host = Fiber(self, 0, None, self.host_calls)
        self._kernel_calls: dict[int, BoundCall] = {}
        self._kept: dict[object, Any] = {}
        self._others: dict[Image, Program] = {}
        self._running: dict[Block, Fiber] = {}
        self._is_wanted = True

    @abstractmethod
    def image_of(self, kernel: KernelEntry) -> Image:
        """The build that holds one of its kernels."""

    def runner_of(self, kernel: KernelEntry, image: Image, kind: CoreKind) -> Program:
        """The process in which a kernel's blocks run on one kind of core."""
        return self.serving_also(image.cube) if image.cube and kind is CoreKind.CUBE and not self.has_ended else self

    def kept(self, kind: Callable[[Program], T]) -> T:
        """This program's own instance of a class, made from the program when it is first asked for."""
        if kind not in self._kept:
            self._kept[kind] = kind(self)
        instance: T = self._kept[kind]
        return instance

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
        return self.host.serve(self.exchange(None, self.child.release))

    def finish(self) -> None:
        """Tidy up after a program that has exited."""
        for hook in self.exit_hooks:
            hook()
        self.device.synchronize()

    def close(self) -> None:
        super().close()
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

    def launch_ended(self, ended: LaunchState) -> None:
        self.runs = [run for run in self.runs if run is not ended and not run.done]
        if not self._is_wanted:
            self.release()

    def _require_running(self) -> None:
        super()._require_running()
        if self.has_ended and self._running:
            raise Fault(
                "stream-race",
                f"the program exited before the kernel {next(iter(self._running)).run.name} had run, so its results "
                "were never there",
                "call aclrtSynchronizeStream before using the results and before exiting",
            )

    def serving_also(self, image: Image) -> Program:
        """The process that runs another image's kernels on this one's behalf."""
        if image not in self._others or self._others[image].failure:
            options: dict[str, Any] = {"auto_sync": None, "patience_seconds": self.patience_seconds}
            self._others[image] = BuiltProgram(image, ["kernels"], self.device, serve=True, **options)
            self._others[image].principal = self
            self._others[image].start()
        return self._others[image]

    def run_block(self, block: Block, address: int, words: Sequence[int]) -> None:
        """Run a kernel's function for one block, on a fiber of its own. `words` are its tiling key and arguments."""
        taken = {fiber.number for fiber in self._running.values()}
        number = next(n for n in range(1, len(taken) + 2) if n not in taken)
        fiber = self._running[block] = Fiber(self, number, block, self._kernel_calls)
        block.site, kind = block.run.site, 1 if block.core.kind is CoreKind.CUBE else 2
        block.guard.patience_seconds = self.patience_seconds
        try:
            fiber.serve(fiber.turn(START, address, kind | block.chip.scalar_hidden_operations << 8, words))
        finally:
            del self._running[block]

    def fiber_of(self, block: Block) -> Fiber:
        return self._running[block]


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

    def image_of(self, kernel: KernelEntry) -> Image:
        return next(image for image in self.image if kernel.key in image.uses)

    def start(self) -> list[Any]:
        for image in self.image:
            self.remark_on(image)
        return super().start()
