"""A running C++ program, joined to a device."""

from __future__ import annotations

import ast
import functools
import itertools
import types
from collections.abc import Callable, Sequence
from typing import Any

from ascemu import host
from ascemu.cpp import crash, registry, wire
from ascemu.cpp.build import Executable
from ascemu.cpp.child import BASE, START, Child, Gone, Interrupted
from ascemu.cpp.declarations import Function
from ascemu.cpp.errors import Crash
from ascemu.cpp.fiber import FAULT, Fiber
from ascemu.emulator import sites
from ascemu.emulator.architecture import CoreKind
from ascemu.emulator.block import Block
from ascemu.emulator.errors import Fault, UsageError
from ascemu.emulator.memory import Allocation

Prepared = tuple[Callable[..., Any], int, Function]


class Ended(Exception):
    """The program has exited of its own accord."""

    def __init__(self, status: int) -> None:
        self.status = status


def _trampoline() -> types.CodeType:
    tree = ast.parse("lambda *arguments, **keywords: target(*arguments, **keywords)", mode="eval")
    for node in ast.walk(tree):  # Without columns, a traceback underlines nothing in the C++ line.
        if isinstance(node, ast.expr):
            node.col_offset = node.end_col_offset = -1
    code: types.CodeType = compile(tree, "", "eval").co_consts[0]
    return code


_TRAMPOLINE = _trampoline()


def _from_line(site: int, target: Callable[..., Any]) -> Callable[..., Any]:
    """`target`, called from a frame that Python takes for that line of C++: `host` finds its caller by the stack."""
    place = sites.location(site)
    code = _TRAMPOLINE.replace(co_filename=place.file, co_firstlineno=max(place.line, 1), co_name="C++")
    return types.FunctionType(code, {"target": target})


class Program:
    """What a binding with a parameter named `program` receives."""

    def __init__(
        self,
        executable: Executable,
        argv: Sequence[str],
        device: host.Device,
        *,
        auto_sync: bool | None,
        patience_seconds: int,
        serve: bool = False,
    ) -> None:
        self.executable = executable
        self.device = device
        self.auto_sync = auto_sync
        #: Whether it is a file loaded from Python, rather than a program that runs its `main`.
        self.serving = serve
        self.registry = registry.load(executable.families)
        #: The streams, by the value of their `aclrtStream`. Null is the device's default one.
        self.streams: dict[int, host.Stream] = {}
        #: Whatever a family keeps for the length of a program, under a key of its own.
        self.state: dict[object, Any] = {}
        #: Given the address and site of a bad access by the host; one that returns True has made it good.
        self.fault_hooks: list[Callable[[int, int], bool]] = []
        #: Run when the program has exited.
        self.exit_hooks: list[Callable[[], object]] = []
        self.calls: dict[tuple[int, int], Prepared] = {}
        self.host_calls: dict[tuple[int, int], Prepared] = {}
        #: The buffers that Python has passed to the launcher that is running.
        self.lent: dict[Allocation, host.DeviceBuffer] = {}
        #: The kind of every later launch, once the program has called SetKernelMode.
        self.kernel_mode = ""
        self.has_ended = False
        self.failure: Crash | None = None
        self.host = Fiber(self, 0, None)
        self.entries: dict[str, wire.Entry] = {}
        self.patience_seconds = patience_seconds
        self._cube: Program | None = None
        self._files: dict[int, str] = {}
        self._fibers: set[int] = set()
        arena = device.machine.arena
        self.child = Child(executable.path, argv, arena.fd, arena.size, patience_seconds=patience_seconds, serve=serve)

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

    def start(self) -> None:
        """Let the program run until it lists its functions, or raise `Ended`."""
        listed = self.host.serve(self._guarded(self.host, self.child.release))
        self.entries = {name: function.args[0] for name, function in zip(listed[::2], listed[1::2], strict=True)}

    def finish(self) -> None:
        """Tidy up after a program that has exited."""
        for hook in self.exit_hooks:
            hook()
        self.device.synchronize()

    def close(self) -> None:
        """End the process, whatever it was doing."""
        self.failure = self.failure or Crash("the process of this C++ code was ended before it could run")
        self.child.stop()
        if self._cube:
            self._cube.close()

    def turn(self, fiber: Fiber, command: int, first: int, second: int, words: Sequence[int]) -> list[int]:
        """Let a fiber run, and return its messages."""
        batch: list[int] = self._guarded(fiber, self.child.run, command, fiber.number, first, second, words)
        return batch

    def _guarded(self, fiber: Fiber, exchange: Callable[..., Any], *arguments: Any) -> Any:
        if self.failure:
            raise self.failure
        try:
            return exchange(*arguments)
        except Interrupted as interrupted:
            cause, detail, *_ = wire.values(fiber, iter(interrupted.words[2:]))
            raise self.crash(fiber, fiber.site, f"made a call that {crash.describe(cause, detail)}") from None
        except Gone:
            status = self.child.process.wait()
            if status >= 0 and not fiber.block:
                self.has_ended = True
                raise Ended(status) from None
            ending = crash.describe(-status, 0) if status < 0 else crash.describe(crash.EXITED, status)
            raise self.crash(fiber, fiber.site, ending + "; this line made its last known call") from None

    def crash(self, fiber: Fiber, site: int, what: str) -> Crash:
        """End the process because of what a fiber did, and return the error to raise."""
        block = fiber.block
        site = site or (block.run.site if block else sites.UNKNOWN)
        where = "{}:{}: ".format(*sites.location(site)) if site else ""
        who = f"{block} of the kernel {block.run.name}" if block else "the host program"
        self.failure = Crash(f"{where}{who} {what}")
        self.failure.site = site
        self.child.stop()
        return self.failure

    def site(self, where: int) -> int:
        """The site for a word that holds a file name's address and a line."""
        pointer = where >> 24
        if pointer not in self._files:
            self._files[pointer] = self._guarded(self.host, self.child.read_text, pointer)
        return sites.site_of(self._files[pointer], where & 0xFFFFFF)

    def prepare(self, fiber: Fiber, key: tuple[int, int]) -> Prepared:
        """What to call for one binding at one line, worked out once."""
        function, site = self.registry.function(key[0]), self.site(key[1])
        target = function.target
        if context := {name: self if name == "program" else site for name in function.context}:
            target = functools.partial(target, **context)
        if function.passed:
            target = _with_keywords(target, tuple(function.passed))
        if not fiber.block:
            target = _from_line(site, target)
        prepared = (self.calls if fiber.block else self.host_calls)[key] = (target, site, function)
        return prepared

    def control(self, fiber: Fiber, number: int, where: int, arguments: list[Any]) -> None:
        """Act on one of the runtime's own messages."""
        if number == FAULT:
            self._fault(fiber, *arguments)
        else:
            fiber.site = self.site(where)
            _from_line(fiber.site, self._launch)(fiber, *arguments)

    def _fault(self, fiber: Fiber, cause: int, detail: int, file: str | None, line: int, *frames: int) -> None:
        site = sites.site_of(file, line) if file else crash.user_site(self.executable, frames)
        if cause > 0 and not fiber.block and any(hook(detail, site) for hook in self.fault_hooks):
            return
        raise self.crash(fiber, site or fiber.site, crash.describe(cause, detail))

    def _launch(self, fiber: Fiber, name: str | None, kind: str, block_dim: int, stream: int, *rest: Any) -> None:
        closure, closure_type, closure_bytes, *pointers = rest
        if fiber.block:
            raise UsageError("a kernel cannot launch a kernel")
        if name is None:
            raise UsageError("only a __global__ function can be launched with <<<...>>>")
        if stream and stream not in self.streams:
            raise UsageError(f"{name} is launched on {stream:#x}, which is not a live stream")
        find = self.device.machine.gm.find
        allocations = {find(pointer - BASE): name for name, pointer in zip(pointers[::2], pointers[1::2], strict=True)}
        finished = itertools.count(1)

        def kernel(block: Block) -> None:
            if self._is_elsewhere(block):
                self.run_function(block, closure_type, wire.encode(fiber, closure_bytes))
            else:
                self._run_block(block, closure, 0, ())
            if next(finished) == block.run.block_count:
                self.child.discard(closure)

        host.Launch(
            self.streams[stream] if stream else self.device.default_stream,
            name,
            kernel,
            block_dim,
            site=fiber.site,
            kernel_type=host.KernelType[self.kernel_mode or kind],
            auto_sync=self.auto_sync,
            arguments={name: self.lent[held] for held, name in allocations.items() if held in self.lent},
            names={allocation: name for allocation, name in allocations.items() if allocation},
        )

    def _is_elsewhere(self, block: Block) -> bool:
        return self.executable.cube is not None and block.core.kind is CoreKind.CUBE and not self.has_ended

    def run_function(self, block: Block, name: str, words: Sequence[int]) -> None:
        """Run a listed function as a block, in the process whose build is for that kind of core."""
        runner = self
        if self.executable.cube and self._is_elsewhere(block):
            if self._cube is None or self._cube.failure:
                options: dict[str, Any] = {"auto_sync": None, "patience_seconds": self.patience_seconds}
                self._cube = Program(self.executable.cube, ["cube"], self.device, serve=True, **options)
                self._cube.start()
            runner = self._cube
        if name not in runner.entries:
            raise UsageError(f"the kernel {block.run.name} is not defined in the source as cube cores see it")
        runner._run_block(block, runner.entries[name].invoker, runner.entries[name].address, words)

    def _run_block(self, block: Block, first: int, second: int, words: Sequence[int]) -> None:
        """Run a block's C++ on a fiber of its own: a launch's closure, or a function with its arguments."""
        if self.has_ended:
            block.site = block.run.site
            raise Fault(
                "stream-race",
                f"the program exited before the kernel {block.run.name} had run, so its results were never there",
                "call aclrtSynchronizeStream before using the results and before exiting",
            )
        number = next(n for n in range(1, len(self._fibers) + 2) if n not in self._fibers)
        self._fibers.add(number)
        try:
            fiber = Fiber(self, number, block)
            fiber.serve(self.turn(fiber, START, first, second, words))
        finally:
            self._fibers.remove(number)


def _with_keywords(target: Callable[..., Any], keywords: tuple[str, ...]) -> Callable[..., Any]:
    """`target`, taking its last arguments under these keywords."""
    if len(keywords) == 1:
        keyword = keywords[0]
        return lambda *arguments: target(*arguments[:-1], **{keyword: arguments[-1]})
    count = len(keywords)
    return lambda *arguments: target(*arguments[:-count], **dict(zip(keywords, arguments[-count:], strict=True)))
