"""Ctrl-C and SIGTERM. Either one ends the work as a KeyboardInterrupt, and neither cuts a file short."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Final

from ascemu.tools.process.status import INTERRUPTED, TERMINATED

_ECHO_SECONDS: Final = 1.0  # `timeout` and its like signal a process, and then its group

_terminated_at: float | None = None


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def _on_sigterm(number: int, frame: FrameType | None) -> None:
    global _terminated_at
    if _terminated_at is None or time.monotonic() - _terminated_at > _ECHO_SECONDS:
        _terminated_at = time.monotonic()
        raise KeyboardInterrupt("SIGTERM")


def catch_sigterm() -> None:
    """From now on it acts as Ctrl-C does, unless the process has a plan of its own for it."""
    if _is_main_thread() and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, _on_sigterm)


def release_sigterm() -> None:
    global _terminated_at
    _terminated_at = None
    if _is_main_thread() and signal.getsignal(signal.SIGTERM) is _on_sigterm:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


os.register_at_fork(after_in_child=release_sigterm)  # a pool of processes ends its workers with it


def exit_status(status: int) -> int:
    """A command's status, which after SIGTERM is the one that a shell would show."""
    return status if _terminated_at is None else TERMINATED


@contextmanager
def diverted(handler: Callable[[int], object]) -> Iterator[None]:
    """Within this, both signals call `handler` instead. One that the process ignores stays ignored."""

    def divert(number: int, frame: FrameType | None) -> None:
        global _terminated_at
        if number == signal.SIGTERM:
            _terminated_at = time.monotonic()
        handler(number)

    numbers = (signal.SIGINT, signal.SIGTERM) if _is_main_thread() else ()
    before = {n: signal.signal(n, divert) for n in numbers if signal.getsignal(n) not in (signal.SIG_IGN, None)}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


class Hold:
    """The signals that came while they were being held back."""

    def __init__(self) -> None:
        self._came: list[int] = []

    def note(self, number: int) -> None:
        self._came.append(number)
        if self._came.count(signal.SIGINT) > 1:
            raise KeyboardInterrupt

    def status(self, otherwise: int) -> int:
        return INTERRUPTED if self._came else otherwise


@contextmanager
def held() -> Iterator[Hold]:
    """For the last steps of a run, which keep its results. Only a second Ctrl-C stops them."""
    hold = Hold()
    with diverted(hold.note):
        yield hold
