"""The process that runs the user's C++, and the frames exchanged with it."""

from __future__ import annotations

import contextlib
import os
import socket
import struct
import subprocess
import sys
import weakref
from array import array
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ascemu.emulator.memory.arena import Arena

#: Where the child maps the arena. A device pointer is this plus an arena offset.
BASE = 0x2000_0000_0000
RESUME, START, INVOKE, READ, WRITE, MOVE, PROTECT, DESCRIBE, LIST, QUIT = range(10)
_HEAD = struct.Struct("5q")
_PART_BYTES = 1 << 18
_RUNS_MAIN = {"ASCEMU_RUNS_MAIN": "1"}


class Gone(Exception):
    """The child closed its end: it has exited or been killed."""


class AccessFaulted(Exception):
    """The child faulted while its memory was being accessed. `words` is its report."""

    def __init__(self, words: list[int]) -> None:
        self.words = words


def stop(process: subprocess.Popen[bytes], owner: int, *channels: Any) -> None:
    """End a process, unless this is a fork of the one that started it."""
    if os.getpid() == owner:
        process.kill()
        process.wait()
    for channel in channels:
        with contextlib.suppress(OSError):
            channel.close()


class Channel:
    """A process at the other end of a socket. It and Python take turns, so it is idle whenever Python runs."""

    def __init__(self, channel: socket.socket, pid: int, arena: Arena, patience_seconds: int) -> None:
        self._channel, self.pid = channel, pid
        self._greeting = array("q", [BASE, arena.size, patience_seconds]).tobytes(), arena.fd

    def stop(self) -> None:
        """End the process, or leave it waiting for `quit`."""

    def status(self) -> int | None:
        """How the process ended, once it has gone: a negative signal or an exit status, if that can be known."""
        return None

    def quit(self, status: int) -> None:
        """Have the process exit, if it is still there."""
        with contextlib.suppress(Gone):
            self._send(_HEAD.pack(QUIT, 0, status, 0, 0))

    def _send(self, data: bytes | memoryview) -> None:
        try:
            self._channel.sendall(data)
        except OSError as error:
            raise Gone from error

    def _receive(self, size: int) -> bytes:
        data = b""
        try:
            while len(data) < size:
                part = self._channel.recv(size - len(data), socket.MSG_WAITALL)
                if not part:
                    raise Gone
                data += part
        except OSError as error:
            raise Gone from error
        return data

    def _frame(self) -> list[int] | bytes:
        size = int.from_bytes(self._receive(8), sys.byteorder, signed=True)
        return self._receive(~size) if size < 0 else memoryview(self._receive(8 * size)).cast("q").tolist()

    def _messages(self) -> list[int]:
        frame = self._frame()
        assert isinstance(frame, list)
        return frame

    def _memory(self) -> bytes:
        frame = self._frame()
        if isinstance(frame, list):
            raise AccessFaulted(frame)
        return frame

    def release(self) -> list[int]:
        """Let the program start, and return its first messages."""
        sys.stdout.flush()
        try:
            socket.send_fds(self._channel, [self._greeting[0]], [self._greeting[1]])
        except OSError as error:
            raise Gone from error
        return self._messages()

    def run(self, command: int, fiber: int, first: int, second: int, words: Sequence[int]) -> list[int]:
        """Give a fiber its turn, and return the messages that it sends."""
        sys.stdout.flush()
        self._send(array("q", [command, fiber, first, second, len(words), *words]).tobytes())
        return self._messages()

    def read(self, address: int, size: int) -> bytes:
        """Bytes of the child's memory."""
        self._send(_HEAD.pack(READ, 0, address, size, 0))
        return b"".join([self._memory() for _ in range(0, size or 1, _PART_BYTES)])

    def read_text(self, address: int) -> str:
        """A C string in the child's memory."""
        self._send(_HEAD.pack(READ, 0, address, -1, 0))
        parts = [self._memory()]
        while not parts[-1].endswith(b"\0"):
            parts.append(self._memory())
        return os.fsdecode(b"".join(parts)[:-1])

    def write(self, address: int, data: bytes | memoryview) -> None:
        """Store bytes in the child's memory."""
        view = memoryview(data).cast("B")
        for start in range(0, len(view), 1 << 16):  # The child takes in this much before it can fault.
            part = view[start : start + (1 << 16)]
            self._send(_HEAD.pack(WRITE, 0, address + start, len(part), 0) + part)
            self._memory()

    def move(self, to: int, source: int, size: int) -> None:
        """Have the child copy bytes between two of its addresses."""
        self._send(_HEAD.pack(MOVE, 0, to, source, size))
        self._memory()

    def protect(self, address: int, size: int, protection: int) -> None:
        """Change what the child may do with whole pages, as `mprotect` does."""
        self._send(_HEAD.pack(PROTECT, 0, address, size, protection))

    def ask(self, command: int, about: int = 0) -> list[int]:
        """The words that describe a stack, or that list the kernels and launchers."""
        self._send(_HEAD.pack(command, 0, about, 0, 0))
        return self._messages()


class Child(Channel):
    """An executable that Python starts. It runs its `main`, or with `serve` waits to be called."""

    def __init__(self, path: Path, argv: Sequence[str], arena: Arena, *, patience_seconds: int, serve: bool) -> None:
        ours, theirs = socket.socketpair()
        environment = {**os.environ, "ASCEMU_CHANNEL": str(theirs.fileno()), **({} if serve else _RUNS_MAIN)}
        with theirs:
            self.process = subprocess.Popen(argv, executable=path, env=environment, pass_fds=[theirs.fileno()])
        super().__init__(ours, self.process.pid, arena, patience_seconds)
        self._stop = weakref.finalize(self, stop, self.process, os.getpid(), ours)  # also when dropped, and at exit

    def stop(self) -> None:
        self._stop()

    def status(self) -> int:
        return self.process.wait()
