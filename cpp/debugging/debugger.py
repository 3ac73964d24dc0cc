"""Attaches gdb to a process before any of the user's code runs in it."""

from __future__ import annotations

import atexit
import contextlib
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from ascemu.cpp.errors import CppError

_PRINTERS = Path(__file__).with_name("printers.py")
_ENDS_WITH_IT = "python gdb.events.exited.connect(lambda _: gdb.post_event(lambda: gdb.execute('quit')))"

_sessions: list[contextlib.ExitStack] = []  # the one that has the terminal, if it outlasts a call
_attachments = 0


def find() -> str:
    """The path of gdb."""
    path = shutil.which("gdb")
    if path is None:
        raise CppError("gdb was not found. Install it with `apt install gdb` or `dnf install gdb`.")
    return path


def _is_traced(pid: int) -> bool:
    return "TracerPid:\t0\n" not in Path(f"/proc/{pid}/status").read_text()


@contextlib.contextmanager
def attached(gdb: str | None, pid: int, *commands: str) -> Iterator[None]:
    """Run the body with gdb, if given, attached to a process and in charge of the terminal."""
    global _attachments
    if gdb is None:
        yield
        return
    finish()
    greeting = r"echo None of your code has run yet. Set breakpoints, then type `continue`.\n"
    options = [word for command in (*commands, greeting) for word in ("-ex", command)]
    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():  # Ctrl-C is for gdb.
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, lambda *_: None))
        process = subprocess.Popen([gdb, "-quiet", "-pid", str(pid), "-x", _PRINTERS, *options])
        while not _is_traced(pid):
            if process.poll() is not None:
                raise CppError("gdb could not attach to the program; this system may forbid ptrace.")
            time.sleep(0.02)
        _attachments += 1
        stack.callback(process.wait)
        yield


def watch(pid: int, end: Callable[[], object]) -> None:
    """Attach gdb to a module's process until `finish`, which calls `end` to end that process."""
    session = contextlib.ExitStack()
    session.enter_context(attached(find(), pid, _ENDS_WITH_IT))
    session.callback(end)
    _sessions.append(session)


@atexit.register
def finish() -> bool:
    """End the process that gdb is watching, and so gdb. Returns whether gdb has been attached to anything."""
    while _sessions:
        _sessions.pop().close()
    return bool(_attachments)
