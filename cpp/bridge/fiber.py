"""Python's stand-in for one thread of C++: the host program, or one block of a kernel."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ascemu.cpp.bridge import crash, wire
from ascemu.cpp.bridge.channel import INVOKE, RESUME
from ascemu.cpp.bridge.truncation import Cuts
from ascemu.cpp.bridge.wire import DECODERS, HANDLE, INT
from ascemu.emulator.block import Block
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.memory.tensor import Tensor
from ascemu.lang import GlobalTensor, LocalTensor

if TYPE_CHECKING:
    from ascemu.cpp.programs.program import Program

DONE, FAULT = range(2)  # Every other message begins with the address of a call stack.
# Patience is counted in words rather than timed, so that two runs stop at the same call.
_WORDS_PER_SECOND, _WORDS_PER_TURN = 1_000_000, 10
_ADDRESSES_KEPT = 1 << 16


class _Objects(dict[int, Any]):
    def __missing__(self, handle: int) -> Any:
        raise UsageError(
            "this uses a tensor, queue or other object that was not made on this core: "
            "make it inside the kernel, not as a global, a static or an argument"
        )


class Fiber:
    """Runs the calls that its C++ sends. `objects` holds the Python objects behind its handles."""

    def __init__(self, program: Program, number: int, block: Block | None) -> None:
        self.program: Program = program
        self.number = number
        self.block = block
        self.objects: dict[int, Any] = _Objects()
        self.global_tensors: dict[tuple[int, int, int], GlobalTensor] = {}
        self.placed_tensors: dict[tuple[int, int], LocalTensor] = {}
        self.cuts = Cuts()
        #: The line of the call that is running.
        self.site = 0
        #: The tensor in GM that was last named. A block that comes to new addresses is making progress.
        self.last_global: Tensor | None = None
        self._reached: set[int] = set()
        self._idle_words = 0
        self._lent: dict[int, int] = {}

    def handle_of(self, item: object) -> int:
        """A handle by which C++ can refer to a Python object: the one that it has, if any."""
        if id(item) not in self._lent:
            for handle, held in self.objects.items():
                if held is item:
                    return handle
            self._lent[id(item)] = -len(self._lent) - 1
            self.objects[self._lent[id(item)]] = item
        return self._lent[id(item)]

    def invoke(self, entry: wire.Function, *arguments: Any) -> Any:
        """Call a C++ function on this fiber, which must be waiting for a reply."""
        words = [word for argument in arguments for word in wire.encode(self, argument)]
        site = self.site
        result = self.serve(self.program.turn(self, INVOKE, entry.invoker, entry.address, words))
        self.site = site
        if self.block:
            self.block.site = site
        return result[0] if result else None

    def _reply(self, shapes: Sequence[wire.Shape], result: Any) -> list[int]:
        results = result if len(shapes) > 1 else [result][: len(shapes)]
        return [word for pair in zip(results, shapes, strict=True) for word in wire.encode(self, *pair)]

    def _watch(self, words: int) -> None:
        """Stop a block that keeps calling but gets nowhere."""
        tensor = self.last_global
        if tensor is not None and tensor.room > 0 and tensor.address not in self._reached:
            if len(self._reached) >= _ADDRESSES_KEPT:
                self._reached.clear()
            self._reached.add(tensor.address)
            self._idle_words = 0
        self._idle_words += words + _WORDS_PER_TURN
        if self._idle_words > self.program.patience_seconds * _WORDS_PER_SECOND > 0:
            raise self.program.crash(self, self.site, crash.describe(crash.CIRCLING, 0))

    def serve(self, batch: Sequence[int]) -> list[Any]:
        """Run batches of calls until the C++ is done, and return what it ends with."""
        while True:
            is_done, reply = self.run(batch)
            if is_done:
                return reply
            if self.block:
                self._watch(len(batch))
            batch = self.program.turn(self, RESUME, 0, 0, reply)

    def run(self, batch: Sequence[int]) -> tuple[bool, list[Any]]:
        """Run one batch. Returns whether the C++ is done, and then what it ends with, or else the reply to it."""
        program, objects, block = self.program, self.objects, self.block
        calls = program.calls if block else program.host_calls
        cuts = self.cuts.waiting
        words = iter(batch)
        reply: list[int] = []
        for stack in words:
            if stack == DONE:
                return True, wire.values(self, words)
            if stack == FAULT:
                program.fault(self, *wire.values(self, words))
                continue
            known = calls.get(stack)
            if known is None:
                known = calls[stack] = program.stacks.call(stack, bool(block))
            call, self.site, shapes = known
            if block:
                block.site = self.site
            arguments = []
            for word in words:
                tag = word & 255
                if tag == HANDLE:
                    arguments.append(objects[word >> 8])
                elif tag == INT:
                    arguments.append(word >> 8)
                elif tag:
                    arguments.append(DECODERS[tag](self, word >> 8, words))
                else:
                    break
            if cuts and block and not shapes:
                self.cuts.check(block, self.site, arguments)
            # END carries the result's handle, or -1 if C++ is waiting, or 0.
            if word > 0:
                objects[word >> 8] = call(*arguments)
            elif word:
                reply = self._reply(shapes, call(*arguments))
            else:
                call(*arguments)
        return False, reply
