"""Attaches gdb to a program before its first line runs."""

from __future__ import annotations

import contextlib
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from ascemu.cpp.errors import CppError


def find() -> str:
    """The path of gdb."""
    path = shutil.which("gdb")
    if path is None:
        raise CppError("gdb was not found. Install it with `apt install gdb` or `dnf install gdb`.")
    return path


def _is_traced(pid: int) -> bool:
    return "TracerPid:\t0\n" not in Path(f"/proc/{pid}/status").read_text()


@contextlib.contextmanager
def attached(gdb: str | None, pid: int) -> Iterator[None]:
    """Run the body with gdb, if given, attached to a process and in charge of the terminal."""
    if gdb is None:
        yield
        return
    greeting = r"echo The program has not started. Set breakpoints, then type `continue`.\n"
    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():  # Ctrl-C is for gdb.
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, lambda *_: None))
        process = subprocess.Popen([gdb, "-quiet", "-pid", str(pid), "-ex", greeting])
        while not _is_traced(pid):
            if process.poll() is not None:
                raise CppError("gdb could not attach to the program; this system may forbid ptrace.")
            time.sleep(0.02)
        stack.callback(process.wait)
        yield
