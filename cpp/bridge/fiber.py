"""Python's stand-in for one thread of C++: the host program, or one block of a kernel."""

from collections.abc import Sequence
from typing import Any

from ascemu.cpp.bridge import calls, encoding, wire
from ascemu.cpp.bridge.channel import INVOKE, RESUME
from ascemu.cpp.bridge.decoding import Decoder, called
from ascemu.cpp.bridge.handles import HandleTable
from ascemu.cpp.bridge.process import CppProcess
from ascemu.cpp.bridge.truncation import Truncations
from ascemu.cpp.bridge.wire import END, INT
from ascemu.emulator.block import Block

DONE, FAULT = range(2)  # Every other message begins with the address of a call stack.


class Fiber:
    """Runs the calls that its C++ sends. `bound` holds the calls that fibers of its kind have made, by their stacks."""

    def __init__(
        self, process: CppProcess, number: int, block: Block | None, bound: dict[int, calls.BoundCall]
    ) -> None:
        self.process = process
        self.number = number
        self.block = block
        self.objects = HandleTable()
        self.decoder = Decoder(process, block, self.objects, self.invoke)
        self._bound = bound
        self._cuts = block.state(Truncations) if block else Truncations()

    def turn(self, command: int, first: int, second: int, words: Sequence[int]) -> list[int]:
        """Let the C++ run, and return the batch of messages that it sends."""
        return self.process.exchange(self.block, self.process.child.run, command, self.number, first, second, words)

    def invoke(self, function: wire.RemoteFunction, *arguments: Any) -> Any:
        """Call a C++ function on this fiber, which must be waiting for a reply."""
        words = [word for argument in arguments for word in encoding.encode(self.objects, argument)]
        site = self.process.running_site(self.block)
        result = self.serve(self.turn(INVOKE, function.invoker, function.address, words))
        self._move_to(site)
        return result[0] if result else None

    def _move_to(self, site: int) -> None:
        if self.block is None:
            self.process.host_site = site
        else:
            self.block.site = site

    def serve(self, batch: Sequence[int]) -> list[Any]:
        """Run batches of calls until the C++ is done, and return what it ends with."""
        while True:
            is_done, reply = self.run(batch)
            if is_done:
                return reply
            if self.block and (verdict := self.block.guard.called(len(batch), self.decoder.last_global)):
                raise self.process.crash(self.block, verdict)
            batch = self.turn(RESUME, 0, 0, reply)

    def run(self, batch: Sequence[int]) -> tuple[bool, list[Any]]:
        """Run one batch. Returns whether the C++ is done, and then what it ends with, or else the reply to it.

        A message is a stack, the call's arguments, and an END. The END's payload is the handle under which to keep
        the result, or -1 if C++ is waiting for the result, or 0 if there is none.
        """
        block, decoder, cuts = self.block, self.decoder, self._cuts.waiting
        words = iter(batch)
        reply: list[int] = []
        for stack in words:
            call = self._bound.get(stack)
            if call is None:
                if stack == DONE:
                    return True, decoder.values(words)
                if stack == FAULT:
                    self.process.fault(block, *wire.plain_values(words))
                    continue
                call = self._bound[stack] = calls.bind(self.process, stack, block)
            target, keywords, site, shapes = call
            self._move_to(site)
            arguments = []
            word = END
            for word in words:
                tag = word & 255
                if tag == INT:
                    arguments.append(word >> 8)
                elif tag == END:
                    break
                else:
                    arguments.append(decoder.value(word, words))
            if cuts and block and not shapes:
                self._cuts.check(block, site, arguments)
            result = called(target, arguments, keywords)
            if word > 0:
                self.objects[word >> 8] = result
            elif word:
                reply = encoding.reply(self.objects, result, shapes)
        return False, reply
