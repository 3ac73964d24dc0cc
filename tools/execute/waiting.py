"""Waiting for a command, and ending all of it when we are told to stop."""

import os
import signal
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Final, NamedTuple

from ascemu.tools.process import interrupts
from ascemu.tools.process.status import BadUsage

_GRACE_SECONDS: Final = 0.5


class Ending(NamedTuple):
    """`code` is the command's status, or minus the signal that ended it."""

    code: int
    is_interrupted: bool


def wait_for(command: Sequence[str], environment: Mapping[str, str]) -> Ending:
    """Runs a command. Ctrl-C and SIGTERM reach every process of it, since a shell passes neither on."""
    came: list[int] = []
    timers: list[threading.Timer] = []

    def pass_on(number: int) -> None:
        came.append(number)
        if number == signal.SIGTERM:
            _signal_descendants(number)
        elif not _has_terminal():  # It may have been sent to the whole group, which is then on its way out.
            timers.append(threading.Timer(_GRACE_SECONDS, _signal_descendants, [number]))
            timers[-1].start()

    with interrupts.diverted(pass_on):
        try:
            code = subprocess.Popen(command, env=environment, close_fds=False).wait()
        except OSError as error:
            raise BadUsage(f"cannot run {command[0]}: {error.strerror}") from None
        for timer in timers:
            timer.cancel()
    # A debugger takes Ctrl-C and goes on, so that alone does not count.
    return Ending(code, signal.SIGTERM in came or bool(came and code) or code in (-signal.SIGINT, 128 + signal.SIGINT))


def _has_terminal() -> bool:
    """Whether we are in a terminal's foreground, to all of which it sends Ctrl-C by itself."""
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False


def _signal_descendants(number: int) -> None:
    """Parents first, so that no script starts its next step."""
    children: dict[int, list[int]] = {}
    for status in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError, IndexError):  # it has just ended
            parent = int(status.read_bytes().rpartition(b")")[2].split()[1])
            children.setdefault(parent, []).append(int(status.parent.name))
    family = children.get(os.getpid(), [])
    for pid in family:
        family += children.pop(pid, [])
        with suppress(OSError):
            os.kill(pid, number)
