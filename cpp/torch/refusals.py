"""Refuses by name what torch_npu has and this does not."""

from __future__ import annotations

import functools
import importlib
import sys
from collections.abc import Callable
from importlib.machinery import PathFinder
from types import ModuleType

from ascemu.emulator.diagnostics.errors import NotEmulated


class MissingAttribute(NotEmulated, AttributeError):  # type: ignore[misc]
    """torch asks a device's module what it has with `hasattr`, so a refusal must be an AttributeError too."""


class MissingModule(NotEmulated, ImportError):  # type: ignore[misc]
    """A program that can do without the module catches it as it would on an older torch_npu."""


def refuser(owner: str) -> Callable[[str], ModuleType]:
    """A module's `__getattr__`. A package's modules are imported when they are named."""

    def refuse(name: str) -> ModuleType:
        if name.startswith("__"):
            raise AttributeError(f"module {owner!r} has no attribute {name!r}")
        if PathFinder.find_spec(f"{owner}.{name}", getattr(sys.modules.get(owner), "__path__", [])):
            return importlib.import_module(f"{owner}.{name}")
        raise MissingAttribute(f"{owner}.{name}")

    return refuse


@functools.cache
def refuse_other_modules(package: str) -> None:
    class Last:
        @staticmethod
        def find_spec(name: str, *_: object) -> None:
            if name.startswith(f"{package}."):
                raise MissingModule(f"the module {name}")

    sys.meta_path.append(Last)
