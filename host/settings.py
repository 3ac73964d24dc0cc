"""What the program that runs a user's program, such as `ascemu run` or pytest, decides for every device in it."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import attrs

from ascemu.emulator.chip import Chip
from ascemu.emulator.errors import UsageError

if TYPE_CHECKING:
    from ascemu.host.device import Device
    from ascemu.host.launch import Launch

FRESH_MEMORY = ("poison", "zero")


def check_fresh_memory(choice: object) -> None:
    if choice not in FRESH_MEMORY:
        raise UsageError(f"fresh_memory is 'poison' or 'zero', not {choice!r}")


@attrs.define(kw_only=True)
class Settings:
    """`chip`, `auto_sync` and `fresh_memory`, when given, overrule the program.

    `on_device` sees each device that it makes, and `on_launch` each launch on those as it is enqueued.
    """

    chip: Chip | str | os.PathLike[str] | None = None
    auto_sync: bool | None = None
    fresh_memory: str | None = None
    collect: bool = False
    timing_only: bool = False
    suppress: tuple[str, ...] = ()
    on_device: "Callable[[Device], object] | None" = None
    on_launch: "Callable[[Launch], object] | None" = None
    default_device: "Device | None" = None
    entered: "list[Device]" = attrs.Factory(list)
    process: int = attrs.field(factory=os.getpid, init=False)

    def __attrs_post_init__(self) -> None:
        if self.fresh_memory is not None:
            check_fresh_memory(self.fresh_memory)


_stack = [Settings()]


def active() -> Settings:
    return _stack[-1]


@contextmanager
def applied(settings: Settings) -> Iterator[Settings]:
    """Runs code under `settings`, with a default device of its own."""
    _stack.append(settings)
    try:
        yield settings
    finally:
        _stack.pop()
