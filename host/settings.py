"""What the program that runs a user's program, such as `ascemu run` or pytest, decides for every device in it."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import attrs

from ascemu.emulator.checks.loops import PATIENCE_SECONDS
from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.emulator.hardware.chip import Chip
from ascemu.host.base_device import BaseDevice
from ascemu.host.launch import Launch

__all__ = ["Settings", "active", "applied"]

FRESH_MEMORY = ("poison", "zero")
#: A command that starts this process can set this variable to `module:function`. The function is called when the
#: process first needs its settings, and returns them.
PROVIDER = "ASCEMU_SETTINGS"
#: Such a command can also set this one, to a folder in which its processes leave word for it.
GATHERING = "ASCEMU_GATHERING"


def check_fresh_memory(choice: object) -> None:
    if choice not in FRESH_MEMORY:
        raise UsageError(f"fresh_memory is 'poison' or 'zero', not {choice!r}")


@attrs.define(kw_only=True)
class Settings:
    """`chip`, `auto_sync`, `fresh_memory` and `patience_seconds`, when given, overrule the program.

    `on_device` sees each device that it makes, and `on_launch` each launch on those as it is enqueued.
    """

    chip: Chip | str | os.PathLike[str] | None = None
    auto_sync: bool | None = None
    fresh_memory: str | None = None
    collect: bool = False
    timing_only: bool = False
    explain: bool = False
    gdb: bool = False  # whether C++ that Python loads runs under gdb
    suppress: tuple[str, ...] = ()
    patience_seconds: int | None = None
    on_device: Callable[[BaseDevice], object] | None = None
    on_launch: Callable[[Launch], object] | None = None
    default_device: BaseDevice | None = None
    entered: list[BaseDevice] = attrs.Factory(list)
    #: For a test's settings, those of the whole session.
    outlasted_by: "Settings | None" = None
    process: int = attrs.field(factory=os.getpid, init=False)

    def __attrs_post_init__(self) -> None:
        if self.fresh_memory is not None:
            check_fresh_memory(self.fresh_memory)

    def patience(self, asked_seconds: int = PATIENCE_SECONDS) -> int:
        """The patience of compiled code that asks for this much. Code that asks for no limit keeps that."""
        return asked_seconds if self.patience_seconds is None or not asked_seconds else self.patience_seconds


_stack: list[Settings] = []
#: Each sees every device of this process, whatever settings are applied.
watchers: list[Callable[[BaseDevice], object]] = []


def active() -> Settings:
    """The settings of the innermost `applied`, or else those of the whole process."""
    if not _stack:
        _stack.append(_of_the_process())
    return _stack[-1]


def _of_the_process() -> Settings:
    if not (provider := os.environ.get(PROVIDER)):
        return Settings()
    from pkgutil import resolve_name

    provided: Settings = resolve_name(provider)()
    return provided


@contextmanager
def applied(settings: Settings) -> Iterator[Settings]:
    """Runs code under `settings`, with a default device of its own.

    Where they choose no chip, automatic sync or fresh memory, the choice of the whole process applies.
    """
    active()
    for name in ("chip", "auto_sync", "fresh_memory"):
        if getattr(settings, name) is None:
            setattr(settings, name, getattr(_stack[0], name))
    settings.explain |= _stack[0].explain
    _stack.append(settings)
    try:
        yield settings
    finally:
        _stack.pop()


def note_refusal() -> None:
    """Tells the command that started this process that a failure is probably due to something not emulated."""
    with suppress(KeyError, OSError):
        Path(os.environ[GATHERING], "refusal").touch()
