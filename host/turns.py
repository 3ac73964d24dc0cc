"""Who may use a device: any thread of the process that made it, one call at a time."""

from __future__ import annotations

import functools
import os
import threading
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, TypeVar

from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.machine import Machine

_P = ParamSpec("_P")
_R = TypeVar("_R")
_Owner = TypeVar("_Owner", bound=Any)


class Turns:
    """A re-entrant lock on one device.

    A block can go on only in the thread that started it. So while several threads use the device, a call does not
    return until the blocks that it has started are over.
    """

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._process = os.getpid()
        self._lock = threading.RLock()
        self._depth = 0
        self._last: threading.Thread | None = None
        self._others: set[threading.Thread] = set()  # those that have asked for a turn after another's

    @property
    def is_inherited(self) -> bool:
        """Whether this process is a fork, whose mapping of the device's memory is still its parent's."""
        return os.getpid() != self._process

    def require_own_process(self) -> None:
        if self.is_inherited:
            raise UsageError(
                "this device was made before the process forked, and its memory is the parent's; "
                "make a Device and its buffers in this process, and hand it arrays"
            )

    def __enter__(self) -> None:
        self.require_own_process()
        thread, last = threading.current_thread(), self._last
        if last is not None and last is not thread:
            self._others.update((last, thread))
        self._lock.acquire()
        if self._machine.running and self._last not in (None, thread):
            self._lock.release()
            raise UsageError(
                "a kernel on this device is part-way through in another thread; "
                "synchronise the device there first, or give each thread a Device of its own"
            )
        self._last = thread
        self._depth += 1

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        machine = self._machine
        try:
            if self._depth == 1 and self._others and kind is not KeyboardInterrupt:
                self._others -= {thread for thread in self._others.copy() if not thread.is_alive()}
                if machine.running and self._others - {self._last}:
                    machine.run_until(lambda: not machine.running)
        finally:
            self._depth -= 1
            self._lock.release()


def takes_turn(method: Callable[Concatenate[_Owner, _P], _R]) -> Callable[Concatenate[_Owner, _P], _R]:
    """For a method of a device, or of something that has a `device`."""

    @functools.wraps(method)
    def in_turn(self: _Owner, /, *arguments: _P.args, **options: _P.kwargs) -> _R:
        with getattr(self, "device", self).turns:
            return method(self, *arguments, **options)

    return in_turn
