"""Refuses by name what pyasc has and the emulator lacks."""

from collections.abc import Container
from typing import NoReturn

from ascemu.emulator.diagnostics.errors import NotEmulated

_ADVICE = {"asc.inline": "it embeds C++; run the kernel as Ascend C source instead"}


def refuse(module: str, name: str, pyasc_names: Container[str]) -> NoReturn:
    """For a module's `__getattr__`. A name that pyasc lacks too is an ordinary AttributeError."""
    if name in pyasc_names:
        raise NotEmulated(f"{module}.{name}", _ADVICE.get(f"{module}.{name}", ""))
    raise AttributeError(f"module {module!r} has no attribute {name!r}")
