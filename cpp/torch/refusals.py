"""Refuses by name what torch_npu has and this does not."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import NoReturn

from ascemu.emulator.errors import NotEmulated


class MissingAttribute(NotEmulated, AttributeError):  # type: ignore[misc]
    """torch asks a device's module what it has with `hasattr`, so a refusal must be an AttributeError too."""


class MissingModule(NotEmulated, ImportError):  # type: ignore[misc]
    """A program that can do without the module catches it as it would on an older torch_npu."""


def refuser(owner: str) -> Callable[[str], NoReturn]:
    """A module's `__getattr__`."""

    def refuse(name: str) -> NoReturn:
        if name.startswith("__"):
            raise AttributeError(f"module {owner!r} has no attribute {name!r}")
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
